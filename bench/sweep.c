#include "sweep.h"

#include <stdint.h>

#include "support.h"

/* The sizes of the layers of real image networks. A shape outside them is drawn again. */
static const double least_operations = 1e6, most_operations = 1e9, most_elements = 2e6;

typedef enum { DENSE, FIRST_LAYER, GROUPED, DEPTHWISE } Kind;

/* The kinds take turns, so that the mean depends little on the seed. */
static const Kind mix[] = {DENSE, DEPTHWISE, DENSE, GROUPED,     DENSE,
                           DENSE, DEPTHWISE, DENSE, FIRST_LAYER, DENSE};

typedef struct {
    Kind kind;
    int batch, channels, filters, groups, height, width, window, stride, dilation, pad;
    bool is_nchw;
} Shape;

/* From 0 to limit - 1, by Knuth's 64-bit linear congruence. Each call is a statement of its own,
 * since C leaves the order of operands open. */
static int below(uint64_t *state, int limit) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int)((*state >> 33) % (uint64_t)limit);
}

static bool one_in(uint64_t *state, int count) { return below(state, count) == 0; }

#define PICK(state, ...)                                                                           \
    ((const int[]){__VA_ARGS__})[below(state, LENGTH(((const int[]){__VA_ARGS__})))]

/* One time in three, any number within a quarter of the usual one. */
static int roughly(uint64_t *state, int usual) {
    return one_in(state, 3) ? usual - usual / 4 + below(state, usual / 2 + 1) : usual;
}

static int draw_channels(uint64_t *state) {
    return roughly(state, PICK(state, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512));
}

/* What the sweep is meant to cover is drawn once, so that the limits do not thin any of it out. */
static Shape draw_form(uint64_t *state, Kind kind) {
    Shape shape = {kind, .groups = 1, .dilation = 1};
    shape.window = shape.kind == DENSE     ? PICK(state, 1, 1, 3, 3, 3, 3, 5)
                   : shape.kind == GROUPED ? PICK(state, 1, 3, 3, 3, 5)
                                           : PICK(state, 3, 3, 3, 5, 5, 7);
    shape.stride = one_in(state, shape.kind == FIRST_LAYER ? 2 : 5) ? 2 : 1;
    if (shape.window == 3 && shape.stride == 1 && one_in(state, 10)) shape.dilation = 2;
    shape.pad = one_in(state, 8) ? 0 : shape.window / 2 * shape.dilation;
    shape.batch = one_in(state, 3) ? PICK(state, 2, 3, 4, 8) : 1;
    shape.is_nchw = one_in(state, 4);
    return shape;
}

static void draw_sizes(uint64_t *state, Shape *shape) {
    shape->height = roughly(state, PICK(state, 7, 10, 14, 20, 28, 40, 56, 80, 112));
    shape->channels = draw_channels(state);
    shape->filters = draw_channels(state);
    switch (shape->kind) {
    case DENSE: break;
    case FIRST_LAYER:
        shape->height = roughly(state, PICK(state, 32, 64, 96, 128, 224));
        shape->channels = PICK(state, 1, 3, 3, 4);
        shape->filters = roughly(state, PICK(state, 16, 32, 64));
        break;
    case GROUPED:
        shape->groups = PICK(state, 2, 3, 4, 8, 32);
        shape->channels = shape->groups * roughly(state, PICK(state, 4, 8, 16, 32, 64));
        shape->filters = shape->channels * PICK(state, 1, 1, 2);
        break;
    case DEPTHWISE: shape->groups = shape->filters = shape->channels; break;
    }
    shape->width = roughly(state, shape->height);
}

static int positions_along(const Shape *shape, int size) {
    const int room = size + 2 * shape->pad - (shape->window - 1) * shape->dilation - 1;
    return room < 0 ? 0 : room / shape->stride + 1;
}

static bool is_realistic(const Shape *shape) {
    const double inputs = (double)shape->batch * shape->channels * shape->height * shape->width;
    const double outputs = (double)shape->batch * shape->filters *
                           positions_along(shape, shape->height) *
                           positions_along(shape, shape->width);
    const int terms = shape->channels / shape->groups * shape->window * shape->window;
    const double operations = 2 * outputs * terms;
    return operations >= least_operations && operations <= most_operations &&
           inputs <= most_elements && outputs <= most_elements;
}

static const char *unless_one(const char *name, int value) {
    return value == 1 ? "" : formatted(" %s=%d", name, value);
}

static const char *parameters_of(const Shape *shape) {
    return formatted("window=%d channels=%d filters=%d size=%dx%d pad=%d%s%s%s%s%s", shape->window,
                     shape->channels, shape->filters, shape->height, shape->width, shape->pad,
                     unless_one("stride", shape->stride), unless_one("dilation", shape->dilation),
                     unless_one("groups", shape->groups), unless_one("batch", shape->batch),
                     shape->is_nchw ? " layout=nchw" : "");
}

const Row *sweep_rows(int seed, int count) {
    uint64_t state = (uint64_t)seed;
    Row *drawn = reserve(((size_t)count + 1) * sizeof *drawn);
    for (int index = 0; index < count; index++) {
        Shape shape = draw_form(&state, mix[index % LENGTH(mix)]);
        do draw_sizes(&state, &shape);
        while (!is_realistic(&shape));
        drawn[index] = (Row){NULL, LEAST_GOAL, "convolution", parameters_of(&shape)};
    }
    return drawn;
}
