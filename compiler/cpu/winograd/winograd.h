/* Winograd's algorithm on the CPU. A unit of work is a block of tiles and one panel of filters: the
 * block's inputs are transformed into scratch, each point is a matrix product, and the output
 * transform feeds the epilogue. Only x and y leave the cache. */
#ifndef NNCC_CPU_WINOGRAD_WINOGRAD_H
#define NNCC_CPU_WINOGRAD_WINOGRAD_H

#include "cpu/routine.h"
#include "plan/winograd.h"

enum { DOWN, ACROSS };

/* With more, or in a layer that is not narrow, unrolling the transforms gains nothing for the time
 * that it takes to compile. */
enum { FEW_POINTS = 36 };

typedef struct {
    Shape shape;         /* of the planar contraction */
    int64_t dilation[2]; /* a tile's outputs lie that far apart */
    int outputs;
    int64_t panel;
    bool plain_filters;
    double all_weights; /* as in a Problem */
} WinogradLayer;

/* winograd_blocking.c */

typedef struct {
    Winograd along[2];
    int64_t tiles_along[2];         /* in an image */
    int64_t tiles, block;           /* in all, and in a unit */
    int64_t points;                 /* in a tile */
    int64_t channels;               /* with the padding that they have in scratch */
    int input_lanes;                /* few channels take a narrower vector */
    bool is_narrow;                 /* whether the channels are few */
    int64_t input_plane, sum_plane; /* the floats of scratch for each point */
} Blocking;

/* The floats of a point's plane of scratch that holds so many. */
int64_t plane_size(int64_t floats);
Blocking choose_blocking(const Isa *isa, const WinogradLayer *layer);
/* The cycles for one image, given packed weights; infinite if the registers do not suffice. */
double winograd_cycles(const Isa *isa, WinogradLayer layer);

/* winograd_transforms.c: statements that take the array of vectors `x` to the array `y`. */

Strings print_input_transform(const Printer *printer, const Winograd *winograd);
Strings print_filter_transform(const Printer *printer, const Winograd *winograd);
Strings print_output_transform(const Printer *printer, const Winograd *winograd);
Strings print_output_transposed(const Printer *printer, const Winograd *winograd);
Strings print_filter_transposed(const Printer *printer, const Winograd *winograd);
/* One point of the filter's transform, as an expression in the `taps`. */
const char *print_filter_point(const Printer *printer, const Winograd *winograd, int point,
                               const char *const *taps);

/* winograd_products.c */

/* Gives `record` a routine for a product among planes of scratch: the variables `inputs`, `filters`
 * and `sums`. Its axes are these, and it may add to the sums that are there. */
enum { PLANE_POINT, PLANE_ROW, PLANE_FILTER, PLANE_TERM, PLANE_RANK };
typedef struct {
    Shape shape;
    Affine inputs, filters, sums;
    int64_t panel;
    bool streams, accumulates;
    const char *suffix; /* of the routine's name */
} PlaneProduct;
void describe_plane_product(const Isa *isa, const PlaneProduct *product, Record *record);
/* Gives `record` the products of one unit, from its inputs to its sums. */
void describe_products(const Printer *printer, const Isa *isa, const WinogradLayer *layer,
                       const Blocking *blocking, Record *record);

/* winograd_plain.c: the products of one unit, with plain filters. */

/* Infinite if the registers do not suffice. */
double plain_cycles(const Isa *isa, const WinogradLayer *layer, const Blocking *blocking);
void describe_plain(const Printer *printer, const Isa *isa, const WinogradLayer *layer,
                    const Blocking *blocking, Record *record);

/* winograd_guard.c */

/* Gives `record` its `guard` and `direct`. Returns the floats of scratch that they need. */
int64_t describe_guard(const Printer *printer, const Isa *isa, const WinogradLayer *layer,
                       const Blocking *blocking, Record *record);
/* Gives a filter gradient's `record` its `noise_weights`, for sums that take `roundings` additions.
 */
void describe_gradient_guard(const Printer *printer, const Winograd *winograd, int64_t roundings,
                             Record *record);

/* winograd.c */

/* Whether each window of a pooling that is folded in lies within one tile. */
bool has_whole_windows(const Nest *nest);
Routine plan_winograd(Context *context, const Isa *isa, Nest *nest);

/* winograd_gradient.c, for a contraction with a filter gradient's axes */

/* Gives a schedule that has its `outputs` the rest: its `panel`, `terms` and `cycles`. */
void price_gradient(const Isa *isa, Shape shape, Schedule *schedule);
Routine plan_winograd_gradient(Context *context, const Isa *isa, Nest *nest);

#endif
