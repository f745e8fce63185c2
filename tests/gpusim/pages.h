/* The host's memory behind a region. Only the pages that are written take any, so a test can spread
 * a small tensor over many gigabytes. */
#ifndef GPUSIM_PAGES_H
#define GPUSIM_PAGES_H

#include <stddef.h>

void *allocate_filled(size_t size, unsigned char value);
/* `memory` may be null. */
void free_filled(void *memory);

#endif
