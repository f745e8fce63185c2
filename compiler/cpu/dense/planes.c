/* A matrix product within another kernel's unit of work. It is a nest of its own. */
#include "cpu/dense/dense.h"

void describe_plane_product(const Isa *isa, const PlaneProduct *product, const char *name,
                            Record *parent) {
    enum { SUMS = 2 };
    static const char *const names[] = {[LEFT] = "inputs", [RIGHT] = "filters", [SUMS] = "sums"};
    Context *context = parent->context;
    const Microkernel *kernel = product->kernel ? product->kernel : float_microkernel(isa);
    Buffer buffers[] = {{IN_WORKSPACE, kernel->left, .count = 1},
                        {IN_WORKSPACE, kernel->right, .count = 1},
                        {IN_WORKSPACE, kernel->sum, .count = 1}};
    Dense dense = {.is_distant = product->is_distant};
    const Schedule schedule = {
        &dense_method.method,
        .vector_axis = PLANE_FILTER,
        .panel = product->panel,
        .arranged = {{.dtype = kernel->left}, {kernel->right, .in_panels = true}},
        .sum = kernel->sum,
        .terms = kernel->terms,
        .detail = &dense};
    NestProduct factors = {{&buffers[LEFT], product->inputs},
                           {&buffers[RIGHT], product->filters},
                           .schedule = &schedule};
    Nest nest = {product->shape, axis_bit(PLANE_TERM), .product = &factors};
    Ranges *ranges = new_ranges(duplicate(context, &(Graph){context}, sizeof(Graph)));
    Strings variables = {0};
    for (int axis = 0; axis < PLANE_RANK; axis++) {
        if (!product->counts[axis]) continue;
        PUSH(context, variables, product->counts[axis]);
        set_size(&nest.shape, axis,
                 named_size(ranges, product->counts[axis], (Range){0, nest.shape.size[axis]}));
    }
    const Access sums = {&buffers[SUMS], product->sums};
    int total = add_term(context, &nest, (Term){TERM_PRODUCT, .dtype = kernel->sum});
    if (product->accumulates)
        total = add_apply(context, &nest, F_ADD, kernel->sum, add_load(context, &nest, sums, 0),
                          total, -1);
    add_write(context, &nest, sums, total);
    dense.tiling = list_dense_tilings(context, isa, &nest, kernel).items[0];

    const char *function = format(context, "nncc_routine_%s", name);
    const Routine routine = plan_named_dense(context, isa, &nest, function);
    Text operands = {.context = context};
    EACH (operand, routine.printer.operands)
        append_item(&operands, ", ", operand->buffer ? "(void *)%s" : "&(int64_t){%s}",
                    operand->buffer ? names[operand->buffer - buffers]
                                    : name_of_size(operand->size));
    Record *record = nest_record(parent, name);
    set_record(record, "routine", routine.record);
    SET(record, FIELD("name", function), FIELD("operands", operands.bytes),
        FIELD("units", format_size(context, routine.units, variables.items)));
}
