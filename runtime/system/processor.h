/* What this machine's processor can do. */
#ifndef NNCC_SYSTEM_PROCESSOR_H
#define NNCC_SYSTEM_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

/* The name of the target that `native` stands for. */
const char *processor_target(void);
/* Some processors whose best target is `avx512_vnni` have this too, and some do not. */
bool processor_has_avx_vnni(void);

/* Good only for comparing: it differs wherever `-march=native` would. */
typedef struct {
    uint64_t words[8];
} ProcessorFeatures;

ProcessorFeatures processor_features(void);

#endif
