#include "pages.h"

#include "fault.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* The header holds the size of the whole. */
enum { HEADER = 16, PIECE = 4 << 20, LARGEST_FROM_HEAP = 64 * PIECE };

static FILE *open_piece(unsigned char value) {
    char line[1 << 12];
    memset(line, value, sizeof line);
    FILE *file = tmpfile();
    for (size_t done = 0; file && done < PIECE; done += sizeof line)
        if (fwrite(line, sizeof line, 1, file) != 1 || fflush(file) != 0) {
            fclose(file);
            return NULL;
        }
    return file;
}

/* Private copies of one piece, side by side. Null on failure. */
static char *map_pieces(size_t size, unsigned char value) {
    FILE *piece = open_piece(value);
    if (!piece) return NULL;
    char *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE, fileno(piece), 0);
    for (size_t offset = 0; start != MAP_FAILED && offset < size; offset += PIECE)
        if (mmap(start + offset, PIECE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED,
                 fileno(piece), 0) == MAP_FAILED) {
            munmap(start, size);
            start = MAP_FAILED;
        }
    fclose(piece);
    return start == MAP_FAILED ? NULL : start;
}

void *allocate_filled(size_t size, unsigned char value) {
    size += HEADER;
    char *start;
    if (size <= LARGEST_FROM_HEAP) {
        start = allocate(size, 1);
        memset(start, value, size);
    } else {
        size = align_up(size, PIECE);
        start = map_pieces(size, value);
        if (!start) fault(CUDA_ERROR_OUT_OF_MEMORY, "the host cannot map %zu bytes", size);
    }
    memcpy(start, &size, sizeof size);
    return start + HEADER;
}

void free_filled(void *memory) {
    if (!memory) return;
    char *start = (char *)memory - HEADER;
    size_t size;
    memcpy(&size, start, sizeof size);
    if (size <= LARGEST_FROM_HEAP)
        free(start);
    else
        munmap(start, size);
}
