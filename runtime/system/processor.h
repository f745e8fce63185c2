/* What this machine's processor can do. */
#ifndef NNCC_SYSTEM_PROCESSOR_H
#define NNCC_SYSTEM_PROCESSOR_H

#include <stdint.h>

/* The name of the target that `native` stands for. */
const char *processor_target(void);

/* Good only for comparing: it differs wherever `-march=native` would. */
typedef struct {
    uint64_t words[8];
} ProcessorFeatures;

ProcessorFeatures processor_features(void);

#endif
