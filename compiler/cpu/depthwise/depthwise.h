/* The depthwise kernel. Its vectors run along the groups of a convolution, so both factors are read
 * in vectors, and an element of the image is used again only as the window slides. It is bound by
 * the caches and not by arithmetic, so what matters is the order in which it walks the image:
 *
 *     for each image, and each band of its rows:
 *         for each block of tiles along the row:
 *             for each block of panels:
 *                 for each row of the band:
 *                     for each panel of the block:     (these two loops are one unit of work)
 *                         for each tile of the block:
 *                             sum the tile, and pass it through the epilogue
 *
 * A form is a choice of the sizes of those bands and blocks. */
#ifndef NNCC_CPU_DEPTHWISE_DEPTHWISE_H
#define NNCC_CPU_DEPTHWISE_DEPTHWISE_H

#include "cpu/pricing.h"
#include "cpu/tile/tile.h"

typedef struct Depthwise Depthwise;

typedef struct {
    const char *name;
    /* Sets the band and the size of a unit. Returns false if the nest does not allow the form. */
    bool (*fit)(const Isa *isa, const Nest *nest, Depthwise *depthwise);
    /* Whether a tile's rows run down the image, so that bands run across it. Only then is each row
     * of the image read in order, which is what a processor's prefetcher follows. */
    bool has_column_tiles;
    bool copies; /* whether a unit has a whole band, and first copies the pixels under it */
} Form;

/* A schedule's detail. */
struct Depthwise {
    const Form *form;
    Tiling tiling;
    int band_axis;  /* or -1, where there are no bands */
    int64_t band;   /* its rows */
    int group_size; /* if not 0, each vector runs through groups of so many channels */
};

/* forms.c */

enum { FORM_ROWS, FORM_STRIPS, FORM_COLUMNS, FORM_BLOCKS, FORM_COUNT };
extern const Form forms[FORM_COUNT];

/* Gives `depthwise`, which has its form and its tiling, the rest. Returns false if it cannot. */
bool fit_form(const Isa *isa, const Nest *nest, Depthwise *depthwise);

/* price.c */

/* Offers tiles whose vectors run along `axis`, which both factors vary along. */
void offer_depthwise(Pricing *pricing, int axis, int right);
/* Offers to fill vectors with several groups of a convolution, if those are narrow. */
void offer_joined_groups(Pricing *pricing);

/* walk.c: the cycles that it takes, beyond moving each of its tensors once, as every kernel must.
 */
double depthwise_cycles(const Isa *isa, const Nest *nest, const Depthwise *depthwise);

/* block_copy.c */

/* Sizes the blocks to the first-level cache. Returns false unless the left factor is a plane, under
 * a window that slides along the tiles' rows and along the band. */
bool fit_blocks(const Isa *isa, const Nest *nest, Depthwise *depthwise);
/* The pixels that one unit copies. */
Walk walk_block(const Nest *nest, const Depthwise *depthwise);
/* Fills the routine's `block` and its scratch, and has the tiles read their left factor there. Each
 * pixel prefetches what lies `lead` bytes on, unless that is 0. */
void describe_block_copy(Routine *routine, const Depthwise *depthwise, int64_t lead, Tiles *tiles);

/* routine.c */

extern const CpuMethod depthwise_method, joined_groups_method;
/* Makes a convolution's filter axis run through all its groups, which must have as many filters as
 * channels. The image then moves with that axis and not with the channel. */
void join_groups(Contraction *contraction, int filter_axis);

#endif
