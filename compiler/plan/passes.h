/* The planner's passes, in the order in which they run. */
#ifndef NNCC_PLAN_PASSES_H
#define NNCC_PLAN_PASSES_H

#include "plan/lower/choose.h"

/* Graph to graph. The roots are OUTPUT and REPORT nodes. */

/* Drops what only differentiation needed, and rebuilds the rest through the simplifier. Products
 * of dequantized values become products of bytes, if the target has those. Narrow weights stay
 * narrow. */
Nodes simplify_graph(Graph *graph, const Target *target, bool optimizes_size, Nodes roots);
/* Lets an update by the gradient of a gather write only the rows that were read. Replaces those
 * roots, with nodes that the next pass simplifies. */
void make_updates_sparse(Graph *graph, Nodes roots);
/* Makes one node of each attention, if the target has a kernel for that. */
Nodes find_attention(Graph *graph, const Target *target, bool allows_tf32, Nodes roots);
/* Moves per-channel scales and shifts that follow a product, such as batch norm's, into its
 * weights and one bias. */
Nodes fold_scales(Graph *graph, Nodes roots);
/* Bounds the memory of long loops, but for the histories that are read. */
Nodes unroll_loops(Graph *graph, Nodes roots);
/* Computes large images in loops over bands of their rows, so that they are never whole. */
Nodes split_into_bands(Graph *graph, Nodes roots, Bands bands, Plan *plan);
/* Schedules products, and makes explicit what must be in memory and how it lies there. */
Nodes lower(Graph *graph, Nodes roots, const Chooser *chooser);

/* Steps to steps. */

/* Before their axes are merged, so that a convolution's still match its pooling's. */
void fold_pooling(Context *context, const Target *target, Steps *steps);
/* In a loop, copies a part of a buffer as soon as it is there. */
void hoist_copies(Context *context, Steps steps);
/* Lets each update write over its inout, unless the old value is still needed by then. */
void resolve_updates(Context *context, Steps *steps);
void add_finite_checks(Context *context, const Target *target, Steps *steps, Stage stage);
/* Gives each buffer its offset. Buffers whose lifetimes do not meet share workspace. */
void allocate_buffers(Context *context, Plan *plan);

/* A step that ends the call with `fault` if the one element of `flag` is set. */
Step fault_step(Context *context, Access flag, Fault fault, Layers layers);

#endif
