/* A model of what each request to memory costs, and of the least that it could.
 * GPUSIM_COUNTS names a file to which every launch adds its rows. */
#include "machine.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SECTOR_SIZE = 32, BANK_COUNT = 32, BANK_WIDTH = 4 };

static const char *counts_path(void) { return getenv("GPUSIM_COUNTS"); }

bool counting(void) { return counts_path() && *counts_path(); }

/* The different `unit`-byte pieces of memory in which the lanes' addresses lie. */
static int distinct_pieces(const Access *access, Mask mask, int unit, uint64_t *pieces) {
    int count = 0;
    EACH_LANE_IN(lane, mask) {
        uint64_t piece = access->addresses[lane] >> __builtin_ctz(unit);
        int i = count - 1;
        while (i >= 0 && pieces[i] != piece) i--;
        if (i < 0) pieces[count++] = piece;
    }
    return count;
}

/* Ideally, the different bytes that are wanted fill their sectors. */
static void count_sectors(const Access *access, Tally *tally) {
    uint64_t pieces[WARP_SIZE];
    int bytes = distinct_pieces(access, access->global, access->size, pieces) * access->size;
    tally->requests++;
    tally->count += distinct_pieces(access, access->global, SECTOR_SIZE, pieces);
    tally->ideal += (bytes + SECTOR_SIZE - 1) / SECTOR_SIZE;
}

/* Lanes are served in phases that ask for 128 bytes at most. A phase takes a wavefront for each
 * different word in its busiest bank, and so ideally one. */
static void count_wavefronts(const Access *access, Tally *tally) {
    int unit = access->size < BANK_WIDTH ? BANK_WIDTH : access->size;
    int phase_size = BANK_COUNT * BANK_WIDTH / unit;
    tally->requests++;
    for (int first = 0; first < WARP_SIZE; first += phase_size) {
        uint64_t pieces[WARP_SIZE];
        Mask phase = access->shared & (Mask)all_ones(phase_size) << first;
        int count = distinct_pieces(access, phase, unit, pieces);
        int loads[BANK_COUNT] = {0}, busiest = 0;
        for (int i = 0; i < count; i++) {
            int load = ++loads[pieces[i] % phase_size];
            if (load > busiest) busiest = load;
        }
        tally->count += busiest;
        tally->ideal += count > 0;
    }
}

void count_access(const Warp *warp, const Access *access) {
    const Block *block = warp->block;
    if (!block->costs || warp->instruction->flags & CONSTANT) return;
    Cost *cost = &block->costs[warp->instruction - block->launch->kernel->code.items];
    if (access->global) count_sectors(access, &cost->global);
    if (access->shared) count_wavefronts(access, &cost->shared);
}

/* A loop runs from the target of backward branches to the last of them. */
static int *find_loop_ends(const Kernel *kernel) {
    int *ends = allocate(kernel->code.count, sizeof *ends);
    for (int i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        if (is_branch(instruction) && instruction->target <= i) ends[instruction->target] = i + 1;
    }
    return ends;
}

static void write_loops(FILE *file, const Kernel *kernel, const int *loop_ends, int index) {
    int depth = 0;
    for (int head = 0; head <= index; head++)
        if (index < loop_ends[head])
            fprintf(file, "%s%d", depth++ ? "/" : "", kernel->code.items[head].line);
    if (!depth) fputc('-', file);
}

static void write_rows(FILE *file, const Block *block, int launch_number) {
    const Kernel *kernel = block->launch->kernel;
    int *loop_ends = find_loop_ends(kernel);
    for (int i = 0; i < kernel->code.count; i++) {
        const Instruction *instruction = &kernel->code.items[i];
        for (int shared = 0; shared < 2; shared++) {
            Tally tally = shared ? block->costs[i].shared : block->costs[i].global;
            if (!tally.requests) continue;
            fprintf(file, "%d\t%.*s\t%d\t", launch_number, SPELL(kernel->name), instruction->line);
            write_loops(file, kernel, loop_ends, i);
            fprintf(file, "\t%.*s\t%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
                    SPELL(instruction->mnemonic), shared ? "wavefronts" : "sectors", tally.requests,
                    tally.count, tally.ideal);
        }
    }
    free(loop_ends);
}

void write_counts(const Block *block) {
    static int launches;
    FILE *file = fopen(counts_path(), "a");
    if (file) {
        if (fseek(file, 0, SEEK_END) == 0 && ftell(file) == 0)
            fputs("launch\tkernel\tline\tloops\tinstruction\tunit\trequests\tcount\tideal\n", file);
        write_rows(file, block, ++launches);
    }
    if (!file || fclose(file) != 0)
        lane_fault(block->warps, 0, CUDA_ERROR_OPERATING_SYSTEM, "cannot write %s: %s",
                   counts_path(), strerror(errno));
}
