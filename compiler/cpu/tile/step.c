/* One step of a tile's sum, as a flat list of loads, multiply-adds and prefetches. */
#include <inttypes.h>

#include "cpu/tile/tile.h"

bool reloads(const Tile *tile) {
    const TileShape *shape = &tile->all->tiling->shape;
    return shape->kernel->reload_left && shape->taps == 1;
}

typedef struct {
    const Tile *tile;
    const SumStep *step;
    const Printer *printer;
    const Microkernel *kernel;
    Record *segment;
} Lister;

static Record *add_operation(const Lister *lister, const char *kind, const char *name) {
    Record *operation = add_record(lister->segment, "operations");
    SET(operation, FIELD("kind", kind), FIELD("name", name));
    return operation;
}

static void add_prefetch(const Lister *lister, const char *pointer, int64_t bytes, int locality) {
    Text address = {.context = lister->printer->context};
    append(&address, "%s", pointer);
    append_signed(&address, bytes, NULL);
    set_integer(add_operation(lister, "prefetch", address.bytes), "locality", locality);
}

static void advance_streams(const Lister *lister) {
    const Tiles *all = lister->tile->all;
    EACH (stream, all->prefetches.streams) {
        const char *pointer = stream->is_left ? "left_ahead" : "right_ahead";
        for (int64_t bytes = 0; bytes < stream->step; bytes += all->isa->machine->line)
            add_prefetch(lister, pointer, bytes, stream->locality);
        set_integer(add_operation(lister, "advance", pointer), "bytes", stream->step);
    }
}

static const char *helper(const Lister *lister, const char *function) {
    return format(lister->printer->context, "%s_%s",
                  vector_type(lister->printer, lister->kernel->sum), function);
}

static const char *print_load(const Lister *lister, const char *function, int lanes,
                              const char *address) {
    Context *context = lister->printer->context;
    if (lanes < lister->printer->lanes) function = format(context, "%s_%d", function, lanes);
    return format(context, "%s(%s)", helper(lister, function), address);
}

static void define(const Lister *lister, Dtype dtype, const char *name, const char *value) {
    SET(add_operation(lister, "define", name), FIELD("type", vector_type(lister->printer, dtype)),
        FIELD("value", value));
}

static void assign(const Lister *lister, const char *name, const char *value) {
    set_text(add_operation(lister, "assign", name), "value", value);
}

/* name = function(name, operands) */
static void update(const Lister *lister, const char *name, const char *function,
                   const char *operands) {
    assign(lister, name, format(lister->printer->context, "%s(%s, %s)", function, name, operands));
}

static const char *right_name(const Lister *lister, int slot, int vector) {
    return format(lister->printer->context, "b%d%s", slot * lister->tile->vectors + vector,
                  reloads(lister->tile) ? "" : lister->step->suffix);
}

static void load_right(const Lister *lister, const MultiplyAdd *product, int vector) {
    const Printer *printer = lister->printer;
    const Microkernel *kernel = lister->kernel;
    const bool is_padded = printer->nest->product->schedule->arranged[RIGHT].in_panels;
    const int lanes = is_padded ? printer->lanes : lanes_of_vector(lister->tile, vector);
    const char *name = right_name(lister, product->slot, vector);
    const char *address = format(printer->context, "&b[%" PRId64 "]",
                                 lister->step->right + product->right +
                                     (int64_t)vector * printer->lanes * kernel->terms);
    const char *value = print_load(lister, kernel->load_right, lanes, address);
    if (!reloads(lister->tile))
        define(lister, kernel->sum, name, value);
    else if (lanes < printer->lanes)
        assign(lister, name, value);
    else
        update(lister, name, helper(lister, kernel->reload_right), address);
}

static const char *left_address(const Lister *lister, int64_t offset) {
    Context *context = lister->printer->context;
    Text element = {.context = context};
    append(&element, "a[%" PRId64 "]", offset);
    if (!lister->tile->all->table.pointer) return format(context, "&%s", element.bytes);
    append_signed(&element, lister->step->table, NULL);
    return format(context, "&values[%s]", element.bytes);
}

/* Returns the name of what it loads. That is the `number`th load of the step. */
static const char *load_left(const Lister *lister, int64_t offset, int number, int vector) {
    Context *context = lister->printer->context;
    const Microkernel *kernel = lister->kernel;
    const char *address = left_address(lister, offset + (int64_t)vector * lister->printer->lanes);
    if (reloads(lister->tile)) {
        update(lister, "a0", helper(lister, kernel->reload_left), address);
        return "a0";
    }
    const char *name = format(context, "a%d%s", number, lister->step->suffix);
    const int lanes = kernel->access == LEFT_BROADCAST ? lister->printer->lanes
                                                       : lanes_of_vector(lister->tile, vector);
    const char *value = print_load(lister, kernel->load_left, lanes, address);
    if (kernel->access == LEFT_PERMUTED)
        value = format(context, "%s_%d(%s, order%s)", helper(lister, "permute"),
                       lister->tile->all->group_size, value, lister->step->suffix);
    define(lister, kernel->sum, name, value);
    return name;
}

/* The multiply-adds from `first` up to `end` share a load of the left factor. */
static void multiply(const Lister *lister, const MultiplyAdd *first, const MultiplyAdd *end,
                     int number, int first_vector, int end_vector) {
    Context *context = lister->printer->context;
    const Microkernel *kernel = lister->kernel;
    const int64_t offset = lister->step->left + first->left;
    const bool from_memory =
        kernel->accumulate_from && end - first == 1 && lister->tile->vectors == 1;
    const char *a = from_memory ? left_address(lister, offset)
                                : load_left(lister, offset, number, first_vector);
    const char *accumulate =
        helper(lister, from_memory ? kernel->accumulate_from : kernel->accumulate);
    for (int vector = first_vector; vector < end_vector; vector++)
        for (const MultiplyAdd *product = first; product < end; product++)
            update(lister, sum_name(context, product->row, vector, lister->step->set), accumulate,
                   format(context, "%s, %s", a, right_name(lister, product->slot, vector)));
}

/* Each right factor is loaded just before its first use. */
static void list_vectors(const Lister *lister, int first_vector, int end_vector) {
    const Tiles *all = lister->tile->all;
    const MultiplyAdds products = lister->step->multiply_adds;
    const int64_t line = all->isa->machine->line / dtypes[lister->kernel->left].size;
    const int stride = lister->kernel->access == LEFT_BROADCAST ? 1 : lister->tile->vectors;
    uint32_t loaded = 0; /* a bit for each slot */
    int64_t next_line = INT64_MIN;
    int number = first_vector;
    for (const MultiplyAdd *first = products.items, *end = first, *last = first + products.count;
         first < last; first = end, number += stride) {
        if (first == products.items ? lister->step->has_barrier : first[-1].batch != first->batch)
            add_operation(lister, "barrier", "a");
        for (; end < last && end->left == first->left && end->batch == first->batch; end++) {
            for (int vector = first_vector; vector < end_vector && !(loaded >> end->slot & 1);
                 vector++)
                load_right(lister, end, vector);
            loaded |= 1U << end->slot;
        }
        if (all->prefetches.left_lead && !first_vector && first->left >= next_line) {
            add_prefetch(lister,
                         format(lister->printer->context, "(const char *)&a[%" PRId64 "]",
                                lister->step->left + first->left),
                         all->prefetches.left_lead, all->prefetches.left_locality);
            next_line = first->left + line;
        }
        multiply(lister, first, end, number, first_vector, end_vector);
    }
}

/* Paired taps. A register holds two 16-bit factors: those of two neighbouring loads of the left, or
 * the weights of the tap that it is named for and of the next. */

/* The last tap has no register of its own. */
static int pair_of(const Lister *lister, const MultiplyAdd *product) {
    return (int)smaller(product->slot, lister->tile->all->tiling->shape.taps - 2);
}

/* The one among those from `first` up to `end` that is for the same row, so many taps on; or null.
 */
static const MultiplyAdd *find_tap(const MultiplyAdd *first, const MultiplyAdd *end,
                                   const MultiplyAdd *product, int taps) {
    for (; first < end; first++)
        if (first->row == product->row && first->slot == product->slot + taps) return first;
    return NULL;
}

/* The multiply-adds from `first` up to `end` have one or two left factors. A row that takes both
 * needs one dual multiply, and any other picks a half of each register. */
static void multiply_pair(const Lister *lister, const MultiplyAdd *first, const MultiplyAdd *end) {
    Context *context = lister->printer->context;
    const int64_t low = lister->step->left + first->left, high = lister->step->left + end[-1].left;
    const char *a =
        format(context, "a%td%s", first - lister->step->multiply_adds.items, lister->step->suffix);
    define(lister, I32, a,
           low == high ? format(context, "a[%" PRId64 "]", low)
                       : format(context, "%s(a[%" PRId64 "], a[%" PRId64 "])",
                                helper(lister, "join_halves"), low, high));
    for (const MultiplyAdd *product = first; product < end; product++) {
        if (find_tap(first, end, product, -1)) continue;
        const int pair = pair_of(lister, product);
        const char *function =
            find_tap(first, end, product, 1)
                ? "accumulate_pairs"
                : format(context, "accumulate_%s_%s", product->left == first->left ? "low" : "high",
                         product->slot == pair ? "low" : "high");
        update(lister, sum_name(context, product->row, 0, lister->step->set),
               helper(lister, function), format(context, "%s, %s", a, right_name(lister, pair, 0)));
    }
}

static void list_pairs(const Lister *lister) {
    const MultiplyAdds products = lister->step->multiply_adds;
    uint32_t loaded = 0; /* a bit for each pair of weights */
    for (const MultiplyAdd *first = products.items, *end = first, *last = first + products.count;
         first < last; first = end) {
        while (end < last && end->left == first->left) end++;
        for (const MultiplyAdd *second = end; end < last && end->left == second->left;) end++;
        for (const MultiplyAdd *product = first; product < end; product++) {
            const int pair = pair_of(lister, product);
            if (loaded >> pair & 1 || find_tap(first, end, product, -1)) continue;
            loaded |= 1U << pair;
            define(lister, I32, right_name(lister, pair, 0),
                   format(lister->printer->context, "%s(&b[%" PRId64 "])",
                          helper(lister, "load_terms"),
                          lister->step->right + product->right + pair - product->slot));
        }
        multiply_pair(lister, first, end);
    }
}

void describe_step(const Tile *tile, const SumStep *step, Record *segment) {
    const Printer *printer = tile->all->printer;
    const TileShape shape = tile->all->tiling->shape;
    const Lister lister = {tile, step, printer, shape.kernel, segment};
    advance_streams(&lister);
    if (has_all(tile->all->isa, HAS_ENGINE)) add_operation(&lister, "anchor", "a");
    if (step->member)
        define(&lister, I32, format(printer->context, "order%s", step->suffix),
               format(printer->context, "%s_members_%d(%s)", vector_type(printer, I32),
                      tile->all->group_size, step->member));
    if (shape.is_paired) {
        list_pairs(&lister);
        return;
    }
    /* Lanewise vectors have no load in common, so they go one at a time and share registers. */
    const int together = is_lanewise(shape) ? 1 : tile->vectors;
    for (int vector = 0; vector < tile->vectors; vector += together)
        list_vectors(&lister, vector, vector + together);
}
