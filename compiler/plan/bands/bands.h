/* Bands of rows, for when large images do not fit the workspace.
 *
 * The layers round a large image become the body of a loop. Each iteration computes the next few
 * rows of every one of them, so the image is never whole. A window also needs some rows from the
 * iterations before, and those are carried along as a state, so no row is computed twice.
 *
 * A layer therefore runs ahead of those that read it through windows. In the first and the last
 * iterations some layers are outside their images. What they compute there is of no use, and a
 * window that counts on padding gets that in its place. */
#ifndef NNCC_PLAN_BANDS_BANDS_H
#define NNCC_PLAN_BANDS_BANDS_H

#include "graph/view.h"
#include "plan/plan.h"

/* Row r of a node reads the rows from r * stride + low to r * stride + high of one input. */
typedef struct {
    int axis; /* of those rows in the input; or -1 if it needs all of the input */
    int64_t stride, low, high;
    bool is_padded; /* whether some of those rows are outside the input */
} Reach;

/* The nodes of one loop. */
typedef struct {
    LIST(struct Rows *) members; /* in order */
    int64_t iterations;
} Segment;

/* How a node is made. */
typedef struct Rows {
    Node *node;
    int axis;       /* along which it can be made in bands; or -1 */
    bool is_stored; /* a product or a reduction reads it, so it is in memory */
    bool is_whole;  /* something needs all of it at once */

    /* A segment needs only what has a lower phase, or an equal one and no segment. */
    int phase;
    Segment *segment; /* or null */
    bool escapes;     /* whether it is read outside its segment */
    /* Iteration i makes `height` rows from row `start + i * height`, which may be negative. */
    int64_t start, height;
} Rows;

typedef struct {
    Context *context;
    Nodes nodes;
    Rows *rows; /* by position in `nodes` */
} Banding;

static inline Rows *input_rows(const Banding *banding, const Rows *rows, int input) {
    return &banding->rows[position_in(banding->nodes, rows->node->input[input])];
}

/* Whether a node takes that input band by band, from its own loop. */
static inline bool is_streamed(const Banding *banding, const Rows *rows, int input) {
    return rows->segment && input_rows(banding, rows, input)->segment == rows->segment;
}

/* rows.c */
Reach reach_of(const Rows *rows, int input);
/* Sets `axis`, `is_stored` and `is_whole`. */
Banding find_rows(Graph *graph, Nodes roots);

/* segments.c: sets the rest. Returns the bytes of the largest image that smaller `least_bytes`
 * would put in bands, or 0. */
int64_t choose_segments(const Banding *banding, Bands bands);

#endif
