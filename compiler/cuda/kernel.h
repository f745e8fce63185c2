/* What every kernel is made from: orders of axes, indices from a thread's position, runs of
 * neighbouring elements that move in one access, and the statements for one position. */
#ifndef NNCC_CUDA_KERNEL_H
#define NNCC_CUDA_KERNEL_H

#include "base/text.h"
#include "cuda/launch.h"

/* Axes that are numbered as one, the last changing fastest. None has size 1. */
typedef struct {
    int count, axis[MAX_RANK];
    Size size;
} AxisGroup;

/* The shortest stride of `address` is last, and no stride is first. Ties keep the nest's order. */
AxisGroup group_axes(const Nest *nest, Axes axes, const Affine *address);
/* -1 for an empty group. */
static inline int fastest_axis(AxisGroup group) {
    return group.count ? group.axis[group.count - 1] : -1;
}

/* Whether `address` takes shorter strides along the first group than along the second. */
bool runs_along(const Affine *address, AxisGroup first, AxisGroup second);

typedef LIST(const Affine *) Affines;
/* Merges those neighbours in `group` that are contiguous in all of `affines`. Returns a copy of the
 * nest with the merged sizes, in which only those expressions keep their meaning. */
Nest *merge_group(Context *context, const Nest *nest, AxisGroup *group, Affines affines);

/* 32, or 64 if that will not do. */
int index_bits(const Printer *printer);
/* Its record has `count` and `index`: the unsigned type for positions and the signed one for
 * indices, of 32 bits if that will do. */
Launch start_launch(Context *context, const char *section, Nest *nest);
/* Gives the record its `threads` and `parameters`, once all else is printed. */
void finish_launch(Launch *launch);

/* As `print_size`, in the type of positions. */
const char *print_positions(Printer *printer, Size size);
/* Defines the indices of `group` from `position`, a number below its size. It leaves out those
 * that nothing printed since the last call for them has used, so print their users first. */
Strings print_indices(Printer *printer, AxisGroup group, const char *position);
/* The same, after a definition of `name` as `value` if they or `is_needed` call for one. */
Strings print_position(Printer *printer, AxisGroup group, const char *name, const char *value,
                       bool is_needed);

/* The most elements, a power of two up to `limit`, that `access` can move at once along `axis`:
 * each such run is aligned if its buffer is, and `guards` hold for all of it or none. */
int longest_run(Printer *printer, const Access *access, Guards guards, int axis, int limit);
/* The condition that a buffer is aligned for such runs. Only callers' tensors can fail it. */
const char *print_aligned(Printer *printer, const Buffer *buffer, int run);
/* An element as it is stored in one type, as it would be in another. Each is a half type, or needs
 * no conversion to be a value. */
const char *print_conversion(Context *context, const char *element, Dtype from, Dtype to);
/* Those along which a write stays in one place, as a scatter's does into an axis of size 1. */
Axes repeating_axes(const Nest *nest);
/* How many neighbours along `axis` one thread should compute, if `guide` matters most. That becomes
 * the printer's vector axis. */
int choose_run(Printer *printer, const Access *guide, int axis);

/* Whether a run of `access`, along the printer's vector axis, is one load or store. */
bool moves_at_once(Printer *printer, const Access *access, int run);

/* An expression for the run of a load that moves at once. */
const char *print_run_load(Printer *printer, const Term *term, int run);
/* As `print_term` and `print_write`, for all of a run. */
void print_run_term(Printer *printer, int index, Use use, int run, Strings *lines);
void print_run_write(Printer *printer, const Write *write, int run, Strings *lines);
/* The terms and writes of a nest with a product, from a run of its values named `sum`. Unless
 * `loaded` is null, it has for each term the run that holds its elements already, or null. */
Strings print_epilogue(Printer *printer, int run, const char *const *loaded);

/* For a product. Their details are a TileShape, a PatchShape, and nothing. */
extern const CudaMethod tiled_method, sliding_method, untiled_method;

/* A nest with no product has schedules from general.c. If it is a map that reads across the order
 * in which it writes, it has others from transpose.c. A scatter to several places has those of
 * scatter.c instead. None is offered that costs so many times the cheapest, which no error of the
 * model would explain. */
enum { HOPELESS = 8 };
void offer_scatters(Context *context, const Generation *generation, Nest *nest,
                    Schedules *schedules);
void offer_general(Context *context, const Generation *generation, Nest *nest,
                   Schedules *schedules);
void offer_transposes(Context *context, const Generation *generation, Nest *nest,
                      Schedules *schedules);
Launch plan_cheapest_general(Context *context, const Generation *generation, Nest *nest);

#endif
