/* Winograd's algorithm on the CPU. Only x and y leave the cache:
 *
 *     for each block of tiles:
 *         transform each tile of x into scratch, and let the guard judge it
 *         for each panel of filters:                       (one unit of work)
 *             for each point: a matrix product, of the block's tiles by the panel
 *             sum directly the outputs that the guard doubts
 *             transform each tile's sums, and pass them through the epilogue
 *
 * Bytes are transformed to i16 and summed in i32. That is exact, and so needs no guard. gradient.c
 * has the same loops for a filter's gradient. */
#ifndef NNCC_CPU_WINOGRAD_WINOGRAD_H
#define NNCC_CPU_WINOGRAD_WINOGRAD_H

#include "cpu/dense/dense.h"
#include "cpu/epilogue.h"
#include "cpu/winograd/matrices.h"

enum { DOWN, ACROSS };

/* With more points, or in a layer that is not narrow, unrolling the transforms gains nothing for
 * the time that it takes to compile. */
enum { FEW_POINTS = 36 };

/* A schedule's detail. A filter gradient's has only its `outputs`. */
typedef struct {
    Shape shape;         /* of the planar contraction */
    int64_t dilation[2]; /* a tile's outputs lie that far apart */
    int outputs;
    int64_t panel;
    /* Whether the kernel transforms the filters as it reads them. A panel of the right factor is
     * then [channel, tap, filter]. Otherwise it is [point, channel, filter], and the product's
     * `extra` is the filters as they were, in panels of [tap, channel, filter]. */
    bool plain_filters;
    bool is_integer;    /* Such a layer has no `extra`. */
    int terms;          /* neighbouring channels that each lane of a panel holds */
    double all_weights; /* as in a Problem */
} WinogradLayer;

Winograd winograd_along(const WinogradLayer *layer, int axis);
const Microkernel *microkernel_of(const Isa *isa, const WinogradLayer *layer);

/* exactness.c */

/* A bound on the magnitude of the results of a convolution of bytes. */
int64_t largest_result(const Node *convolution);

/* An integer layer's result is its transformed sums times `inverse`, then shifted right. */
typedef struct {
    uint32_t inverse;
    int shift;
} Unscaling;

Unscaling unscaling_of(const WinogradLayer *layer);

/* price.c: offers each size of tile, if the algorithm applies. */
void offer_winograd(Pricing *pricing);

/* lower.c. Each of x's space axes gets a guard, whether it is padded or not. */

Node *lower_winograd(Layouts *layouts, const Node *node, Contractions parts, Schedules schedules);
Node *lower_winograd_gradient(Layouts *layouts, const Node *node, Contractions parts,
                              Schedules schedules);

/* blocking.c */

typedef struct {
    const Isa *isa;
    const WinogradLayer *layer;
    const Microkernel *kernel;
    Winograd along[2];
    int64_t tiles_along[2];         /* in an image */
    int64_t tiles, block;           /* in all, and in a unit */
    int64_t points;                 /* in a tile */
    int64_t channels;               /* with the padding that they have in scratch */
    int input_lanes;                /* few channels take a narrower vector */
    bool is_narrow;                 /* whether the channels are few */
    int64_t input_plane, sum_plane; /* the elements of scratch for each point */
} Blocking;

/* Pads a point's plane of scratch to an odd number of cache lines. */
int64_t plane_size(const Isa *isa, int64_t elements, int element_size);
/* Of the register tiles of the points' products in f32. */
TileShape product_shape(const Isa *isa, int64_t panel);
Blocking choose_blocking(const Isa *isa, const WinogradLayer *layer);
/* For each vector of each point of a tile in two dimensions. */
double input_transform_cycles(const Isa *isa, const Winograd *winograd);
double output_transform_cycles(const Winograd *winograd);
/* The cycles for one image, given packed weights; infinite if the registers do not suffice. */
double winograd_cycles(const Isa *isa, WinogradLayer layer);

/* transforms.c. Those that describe add a function to the `transforms` of `parent`, for the section
 * `cpu.winograd_transforms`. Its name ends with the number of points. */

/* The vector types that the points of the inputs and of the sums are worked on in. */
const char *input_vector(const Printer *printer, const Winograd *winograd);
const char *sum_vector(const Printer *printer, const Winograd *winograd);
/* From `count` values to the points, by one of the algorithm's matrices. */
void describe_to_points(const Printer *printer, const Winograd *winograd, const Matrix matrix,
                        int count, const char *name, Record *parent);
/* From the points to `count` values, by the matrix transposed. Its name starts with "y". */
void describe_from_points(const Printer *printer, const Winograd *winograd, const Matrix matrix,
                          int count, Record *parent);
/* One point of the filter's transform, as an expression in the `taps`. */
const char *print_filter_point(const Printer *printer, const Winograd *winograd, int point,
                               const char *const *taps);

/* image.c */

typedef struct {
    const Winograd *winograd;
    Guard guard;
    int64_t step, dilation;
} TiledAxis;

/* An image whose tiles are transformed into planes of scratch, one for each point. */
typedef struct {
    const Access *access;
    bool is_dy; /* whose tiles have a pixel for each output, where x's have one for each point */
    int lanes;
    int64_t channels, last_channels; /* in a share of them, and in the last share */
    int64_t plane;
    bool is_unrolled;
    TiledAxis along[2];
} TiledImage;

/* Gives `parent` its record `x` or `dy`, for the section `cpu.winograd_image`. */
Record *describe_image(const Isa *isa, Printer *printer, const TiledImage *image, Record *parent);

/* plain_filters.c: the products of one unit, with plain filters. */

/* Infinite if the registers do not suffice. */
double plain_cycles(const Blocking *blocking);
void describe_plain(const Printer *printer, const Blocking *blocking, Record *record);

/* guard.c */

/* Gives `parent` its `guard` and `direct`. Returns the floats of scratch that they need. */
int64_t describe_guard(const Printer *printer, const Blocking *blocking, Record *parent);
/* Gives a filter gradient's `record` its `noise_weights`, for sums of `roundings` additions. */
void describe_gradient_guard(const Printer *printer, const Winograd *winograd, int64_t roundings,
                             Record *record);

/* forward.c, for a convolution or its data gradient */

extern const CpuMethod winograd_method;
const char *summarize_winograd(Context *context, const Isa *isa, const WinogradLayer *layer);

/* gradient.c, for a contraction with a filter gradient's axes */

extern const CpuMethod winograd_gradient_method;
/* Gives a schedule that has its detail the rest: its panel, split, summary and cycles. */
void price_gradient(const Pricing *pricing, Schedule *schedule);

#endif
