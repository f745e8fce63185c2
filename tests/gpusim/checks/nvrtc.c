/* Usage: nvrtc OPTION... <SOURCE >PTX */
#include <nvrtc.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char text[16 << 20];
    nvrtcProgram program;
    if (!fread(text, 1, sizeof text - 1, stdin) ||
        nvrtcCreateProgram(&program, text, "source.cu", 0, NULL, NULL) != NVRTC_SUCCESS)
        return 1;
    if (nvrtcCompileProgram(program, argc - 1, (const char *const *)argv + 1) != NVRTC_SUCCESS) {
        nvrtcGetProgramLog(program, text);
        fputs(text, stderr);
        return 1;
    }
    return nvrtcGetPTX(program, text) != NVRTC_SUCCESS || puts(text) < 0;
}
