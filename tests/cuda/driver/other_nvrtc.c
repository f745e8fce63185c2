/* Linked with NVRTC, this passes for another release of it. OTHER_MINOR is added to its minor
 * version, and it knows no architecture after OTHER_NEWEST. */
#include <nvrtc.h>
#include <stdlib.h>

static const int architectures[] = {75, 80, 86, 90};

static int setting(const char *name, int otherwise) {
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = MAJOR;
    *minor = MINOR + setting("OTHER_MINOR", 0);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
    *count = 0;
    for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
        *count += architectures[i] <= setting("OTHER_NEWEST", 90);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *known) {
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    for (int i = 0; i < count; i++) known[i] = architectures[i];
    return NVRTC_SUCCESS;
}
