/* Usage: dispatch pack|call FILE
 * Writes calls.lua's packed weights to the file, or calls with those in it. Prints the status. */
#include <stdio.h>
#include <string.h>

#include "calls.h"

static float x[256 * 64], w[64 * 64], y[256 * 64];
static char workspace[LAYERS_WORKSPACE_SIZE(1)];
static _Alignas(16) char packed[LAYERS_PACKED_SIZE];

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const int packs = strcmp(argv[1], "pack") == 0;
    const nncc_context context = {.workspace = workspace, .workspace_size = sizeof workspace};
    FILE *file = fopen(argv[2], packs ? "wb" : "rb");
    if (!file || (!packs && fread(packed, sizeof packed, 1, file) != 1)) return 3;
    const nncc_status status = packs ? layers_pack(&context, packed, sizeof packed, w)
                                     : layers(&context, packed, x, 1, &(int32_t){0}, y);
    if (packs && fwrite(packed, sizeof packed, 1, file) != 1) return 3;
    puts(status == NNCC_OK                  ? "ok"
         : status == NNCC_ERROR_PACKED      ? "foreign"
         : status == NNCC_ERROR_UNSUPPORTED ? "unsupported"
                                            : nncc_status_text(status));
    return fclose(file) ? 3 : 0;
}
