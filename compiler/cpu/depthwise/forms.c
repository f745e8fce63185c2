#include "cpu/depthwise/forms.h"

#include <math.h>

#include "cpu/dense/price.h"

enum { FEWEST_SETS = 2, SOME_SETS = 16, WAYS = 8 }; /* of the first-level cache */
enum { SMALL_WINDOW = 3, LARGEST_IN_STRIPS = 5 };   /* in rows */

static int64_t window_height(const Contraction *contraction, const Factor *image) {
    const Affine *row = &image->at.of[image->node->shape.rank - 2];
    int64_t height = 1;
    for (int axis = 0; axis < contraction->shape.rank; axis++)
        if (has_axis(contraction->summed, axis))
            height += magnitude(row->step[axis]) * (contraction->shape.size[axis] - 1);
    return height;
}

Image describe_image(const Pricing *pricing, const Factor *factor, int64_t pixel) {
    enum { HIDING = 8 /* multiply-adds for each element that moves; more hide the wait */ };
    const Contraction *contraction = pricing->problem->contraction;
    const Shape shape = factor->node->shape;
    const double inputs = (double)count_of(shape),
                 results = (double)count_over(contraction->shape, ~contraction->summed),
                 intensity = (double)count_of(contraction->shape) / (inputs + results),
                 bytes = (inputs + results) * pricing->element_size,
                 room = LARGE_IMAGE * fmax(intensity / HIDING, 1);
    const int64_t width = shape.size[shape.rank - 1], taps = window_height(contraction, factor);
    return (Image){pixel,
                   saturating_multiply(pixel, width),
                   width,
                   taps,
                   sets_reached(pixel),
                   .is_plane = shape.rank == 4,
                   .is_strided = inputs >= 2 * results,
                   .is_large = bytes > room * (double)shape.size[0],
                   .is_streamed =
                       shape.rank >= 4 && bytes > room && shape.size[shape.rank - 2] > 2 * taps,
                   .is_distant = inputs * pricing->element_size > BEYOND_CACHES};
}

/* Whether the first-level cache loses a line before a window has moved down from it. */
static bool is_crowded(const Image *image) {
    return image->sets <= FEW_SETS && image->taps * image->width > image->sets * WAYS;
}

/* Only columns read and write each row in order, which is what a processor's prefetcher follows.
 * Otherwise whole rows are best, while those under the window stay in the first-level cache. A
 * strip loads each line once for a tile, so it minds less if they do not. */
static int usual_form(const Image *image) {
    enum { MISALIGNED = 4 /* the penalty where vectors straddle lines */ };
    if (image->is_streamed) return FORM_COLUMNS;
    const int64_t lines =
        (image->taps + 1) * image->width * (image->pixel % CACHE_LINE ? MISALIGNED : 1);
    const bool overflows =
        lines > image->sets * WAYS && (image->taps <= LARGEST_IN_STRIPS || image->sets < FEW_SETS);
    return overflows ? FORM_STRIPS : FORM_PLAIN;
}

/* Patches load least, which matters more under a large window, and where pixels are wide; but less
 * than reading in order does, if the image comes from memory. A patch has far more lines than a set
 * has ways, so where the sets are very few, a small window takes shorter patches of two vectors. A
 * large one is faster in blocks on some processors and slower on others, so that is for tuning. */
static FormChoice choose_with_patches(const Image *image) {
    enum { WIDE_PIXEL = 1024 };
    const bool is_small = image->taps <= SMALL_WINDOW;
    const int64_t very_few = image->is_strided ? 2 * FEWEST_SETS : FEWEST_SETS;
    const bool thrashes = is_crowded(image) && image->sets <= very_few && image->is_plane,
               reloads = !is_small || image->pixel >= WIDE_PIXEL,
               waits = image->is_distant && !thrashes && !image->is_strided &&
                       image->taps <= LARGEST_IN_STRIPS;
    const int form = usual_form(image);
    const bool keeps_form = form == FORM_PLAIN || !reloads || (form == FORM_COLUMNS && waits);
    return (FormChoice){keeps_form ? form : FORM_PATCHES, thrashes && is_small ? 2 : 1};
}

/* A large window has the arithmetic to pay for a block's copy, and for a strip's scattered reads.
 * Its tiles need all their registers for one vector. */
static FormChoice choose_for_large_window(const Image *image) {
    if (is_crowded(image))
        return image->is_plane ? (FormChoice){FORM_BLOCKS, 1} : (FormChoice){FORM_STRIPS, 2};
    const int form = usual_form(image);
    const bool conflicts =
        share_set(image->row) || (form == FORM_COLUMNS && image->sets <= SOME_SETS);
    return (FormChoice){conflicts ? FORM_STRIPS : form, 1};
}

/* A small one is bound by its loads. The sooner a line is lost, the wider and shorter the tile, so
 * that it takes whole lines, and no more of them from one set than that has ways. */
static FormChoice choose_for_small_window(const Image *image) {
    const bool rows_collide = share_set(image->row);
    if (image->is_strided && (rows_collide || image->sets < FEW_SETS))
        return (FormChoice){FORM_COLUMNS, 4};
    if (is_crowded(image) && image->sets <= FEWEST_SETS && image->is_plane)
        return (FormChoice){image->is_distant ? FORM_COLUMNS : FORM_BLOCKS, 2};
    if (rows_collide) return (FormChoice){FORM_COLUMNS, 2};
    const bool loses_lines =
        image->is_strided || image->sets <= SOME_SETS || sets_reached(image->row) <= FEWEST_SETS;
    return (FormChoice){usual_form(image),
                        is_crowded(image) || (image->is_large && loses_lines) ? 2 : 1};
}

bool spreading_pays(const Image *image) {
    return is_crowded(image) && (image->sets < FEW_SETS || image->taps > SMALL_WINDOW);
}

FormChoice choose_form(const Isa *isa, const Image *image) {
    if (has_room_for_patches(isa)) return choose_with_patches(image);
    return (image->taps > SMALL_WINDOW ? choose_for_large_window : choose_for_small_window)(image);
}
