/* Device code, compiled by NVRTC once for each source, kind of GPU and version of NVRTC. */
#ifndef NNCC_CACHE_IMAGE_H
#define NNCC_CACHE_IMAGE_H

#include "system/nvrtc.h"

/* As `nvrtc_compile`, through the cache in `folder`, which is null for the default. A cache that
 * cannot be used only makes it slower. */
nncc_status image_obtain(const char *folder, const char *source, const Device *device,
                         Image **image);

#endif
