/* A pooling whose windows do not overlap becomes part of the epilogue of the product before it.
 * Each result is combined with what its window's place already holds, so the unpooled image is
 * never stored. That needs each window to be on one thread, with its first place first and its last
 * last. */
#include "plan/passes.h"

typedef struct {
    Context *context;
    const Nest *pool;
    Write image; /* the product's own write */
    Nest nest;   /* the two together */
    /* In its variables: the pooling's axes, and the number of a position within its window. */
    Coordinates at;
    Affine place;
    int64_t places;
} Folder;

/* The long axis among `axes` along which `address` takes that step, or -1. */
static int axis_with_step(const Nest *nest, Axes axes, const Affine *address, int64_t step) {
    for (int axis = 0; axis < nest->shape.rank; axis++)
        if (has_axis(axes & long_axes(nest->shape), axis) && address->step[axis] == step)
            return axis;
    return -1;
}

/* Splits one of the product's axes into the pooling's `outer` one and its `tap`. Positions past the
 * last whole window are dropped. */
static bool split_axis(Folder *folder, int axis, int outer, int tap) {
    Nest *nest = &folder->nest;
    const int64_t window = folder->pool->shape.size[tap];
    if (nest->lookup_count == MAX_LOOKUPS) return false;
    nest->shape.size[axis] = window * folder->pool->shape.size[outer];
    nest->lookup_term[nest->lookup_count] = add_term(
        folder->context, nest,
        (Term){TERM_WINDOW, I64, .number.whole = window, .access.address = variable(axis)});
    folder->at.of[outer] = variable(FIRST_LOOKUP + nest->lookup_count++);
    folder->at.of[tap] = variable(axis);
    add_scaled(&folder->at.of[tap], &folder->at.of[outer], -window);
    add_scaled(&folder->place, &folder->at.of[tap], folder->places);
    folder->places *= window;
    return true;
}

/* Pairs the axes of the two nests by their steps through the image, which `read` has. */
static bool match_axes(Folder *folder, const Affine *read) {
    const Nest *pool = folder->pool;
    const Affine *written = &folder->image.access.address;
    const Shape shape = folder->nest.shape;
    Axes matched = 0;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        if (shape.size[axis] == 1 || has_axis(folder->nest.reduced, axis)) continue;
        const int tap = axis_with_step(pool, pool->reduced, read, written->step[axis]);
        const int64_t window = tap < 0 ? 1 : pool->shape.size[tap];
        const int outer = axis_with_step(pool, ~pool->reduced, read, window * written->step[axis]);
        if (outer < 0 || pool->shape.size[outer] != shape.size[axis] / window) return false;
        folder->at.of[outer] = variable(axis);
        if (tap >= 0 && !split_axis(folder, axis, outer, tap)) return false;
        matched |= axis_bit(outer) | (tap < 0 ? 0 : axis_bit(tap));
    }
    return matched == long_axes(pool->shape) && read->offset == written->offset;
}

static Access moved(const Folder *folder, Access access) {
    access.address = substitute(&access.address, folder->at.of, folder->pool->shape.rank);
    return access;
}

/* Holds at `count` places of a window, from the `first`. */
static Guards at_places(Folder *folder, int64_t first, int64_t count) {
    Guard guard = {folder->place, fixed(count)};
    guard.position.offset -= first;
    return (Guards)1 << add_guard(folder->context, &folder->nest, guard);
}

static int accumulate(Folder *folder, Function function, int value, Access result) {
    const Term so_far = {TERM_LOAD, F32, .number = identity_of(function, F32), .access = result,
                         .guards = at_places(folder, 1, folder->places - 1)};
    return add_apply(folder->context, &folder->nest, function, F32,
                     add_term(folder->context, &folder->nest, so_far), value, -1);
}

/* What follows the reduction is kept only at a window's last place. */
static void move_terms(Folder *folder) {
    Context *context = folder->context;
    const Nest *pool = folder->pool;
    Nest *nest = &folder->nest;
    const Access result = moved(folder, pool->writes.items[0].access);
    int *numbers = NEW_ARRAY(context, int, pool->terms.count), total = 0;
    for (int index = 0; index < pool->terms.count; index++) {
        Term term = pool->terms.items[index];
        for (int i = 0; i < term.operand_count; i++) term.operand[i] = numbers[term.operand[i]];
        term.access = moved(folder, term.access);
        term.varies = term.sweeps = 0;
        if (term.kind == TERM_REDUCE)
            numbers[index] = total = accumulate(folder, term.function, term.operand[0], result);
        else if (term.access.buffer == folder->image.access.buffer)
            numbers[index] = folder->image.term;
        else
            numbers[index] = add_term(context, nest, term);
    }
    int value = numbers[pool->writes.items[0].term];
    if (value != total) {
        const Term is_last = {TERM_INSIDE, BOOL,
                              .guards = at_places(folder, folder->places - 1, 1)};
        value =
            add_apply(context, nest, F_SELECT, F32, add_term(context, nest, is_last), value, total);
    }
    add_write(context, nest, result, value);
}

static bool writes_one_image(const Step *step) {
    const Nest *nest = &step->nest;
    return nest->writes.count == 1 && !step->loop && !nest->lookup_count &&
           nest->writes.items[0].access.buffer->dtype == F32 &&
           !(nest->writes.items[0].varies & nest->reduced);
}

/* One reduction in f32, with no guards or 64-bit values. What follows it must be cheap, since
 * that will be computed at every place. */
static bool is_plain_pooling(const Nest *nest) {
    enum { CHEAP = 4 };
    int reductions = 0, cost = 0;
    EACH (term, nest->terms) {
        if (dtypes[term->dtype].size > 4 || (term->kind == TERM_REDUCE && term->dtype != F32))
            return false;
        reductions += term->kind == TERM_REDUCE;
        if (term->kind == TERM_APPLY && term->sweeps) cost += functions[term->function].cost;
    }
    return reductions == 1 && cost <= CHEAP && !nest->guards.count;
}

/* The read of `image` in `nest`, if that and its one write are all the accesses that it has. */
static const Access *only_read(const Nest *nest, const Buffer *image) {
    if (image->region != IN_WORKSPACE || image->accesses != 2) return NULL;
    EACH (term, nest->terms)
        if (term->access.buffer == image) return &term->access;
    return NULL;
}

static bool try_folding(Context *context, const Target *target, Step *product, const Step *pool) {
    if (!product->nest.product || !writes_one_image(product) || !writes_one_image(pool) ||
        !is_plain_pooling(&pool->nest) || ranged_axes(product->nest.shape))
        return false;
    Folder folder = {context, &pool->nest, product->nest.writes.items[0], product->nest,
                     .places = 1};
    const Access *read = only_read(&pool->nest, folder.image.access.buffer);
    /* The other lists only grow, which leaves the product's own as they were. */
    folder.nest.writes = (Writes){0};
    if (!read || !match_axes(&folder, &read->address) || folder.places == 1) return false;
    move_terms(&folder);
    if (!target->folds_pooling(target, &folder.nest)) return false;
    product->nest = folder.nest;
    EACH (layer, pool->layers) note_layer(context, &product->layers, *layer);
    return true;
}

void fold_pooling(Context *context, const Target *target, Steps *steps) {
    if (!target->folds_pooling) return;
    EACH (step, *steps) {
        const Accesses accesses = accesses_of(context, &step->nest);
        EACH (access, accesses) (*access)->buffer->accesses++;
    }
    int kept = 0;
    EACH (step, *steps)
        if (!kept || !try_folding(context, target, &steps->items[kept - 1], step))
            steps->items[kept++] = *step;
    steps->count = kept;
}
