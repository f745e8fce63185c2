/* The order in which a depthwise layer goes over a channels-last image. It is bound by the caches
 * and not by arithmetic, so this follows from where the image's pixels and rows fall in them. */
#ifndef NNCC_CPU_DEPTHWISE_FORMS_H
#define NNCC_CPU_DEPTHWISE_FORMS_H

#include "cpu/pricing.h"

enum { FEW_SETS = 8 };

/* Only the last two depend on the batch size. */
typedef struct {
    int64_t pixel, row; /* in bytes */
    int64_t width;
    int64_t taps; /* the rows that a window spans, with those that dilation skips */
    int64_t sets; /* of the first-level cache, that a channel's pixels fall in */
    bool is_plane, is_strided;
    bool is_large;    /* whether even one would wait for what lies beyond the second-level cache */
    bool is_streamed; /* whether the batch would, and has rows enough for columns */
    bool is_distant;  /* whether the batch may have to come from memory */
} Image;

typedef struct {
    int form, vectors;
} FormChoice;

static inline bool has_room_for_patches(const Isa *isa) { return isa->registers >= 32; }

/* The image that `factor` would be, if its pixels were `pixel` bytes apart. */
Image describe_image(const Pricing *pricing, const Factor *factor, int64_t pixel);
/* The number of vectors across a tile never depends on the batch size, since it packs weights. */
FormChoice choose_form(const Isa *isa, const Image *image);
/* Whether the step before should leave a gap after each pixel. */
bool spreading_pays(const Image *image);

#endif
