/* What this machine's processor can do. */
#ifndef NNCC_SYSTEM_PROCESSOR_H
#define NNCC_SYSTEM_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

/* The name of the target that `native` stands for, but for products of bytes. */
const char *processor_target(void);
/* Whether it has what one of the targets `avx512_vnni`, `avx_vnni` and `neon_dot` adds to its base.
 */
bool processor_has_dot_products(const char *target);

/* Good only for comparing: it differs wherever `-march=native` would. */
typedef struct {
    uint64_t words[8];
} ProcessorFeatures;

ProcessorFeatures processor_features(void);

#endif
