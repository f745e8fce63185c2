#include "emit/interface.h"

#include "emit/c_names.h"
#include "emit/c_text.h"

/* GCC's time to optimize an entry point grows with the square of its parameters: 2 s for 1,000. */
enum { MANY_ARGUMENTS = 256 };

KernelSizes public_sizes(const Plan *plan, int64_t scratch_per_thread) {
    KernelSizes sizes = {.workspace_per_thread = round_up(scratch_per_thread, BUFFER_ALIGNMENT)};
    if (plan->workspace_size || scratch_per_thread)
        sizes.workspace = plan->workspace_size + BUFFER_ALIGNMENT;
    EACH (argument, plan->kernel->arguments)
        if ((*argument)->role == ROLE_WEIGHT)
            sizes.packed = plan->packed_size + PACKED_HEADER + BUFFER_ALIGNMENT;
    return sizes;
}

/* Inside, an axis of size 1 has the stride 0. People and bindings expect the dense one. */
Shape shown_strides(const Argument *argument) {
    const Shape shape = argument->shape;
    const int64_t *own = argument->strides.of;
    Shape strides = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        const Shape rest = collapse_axes(shape, axis_range(0, axis));
        const int64_t stride =
            shape.size[axis] == 1 ? larger(span_of(rest, argument->strides), 1) : own[axis];
        Axes inside = 0;
        for (int other = 0; other < shape.rank; other++)
            if (own[other] && own[other] < stride) inside |= axis_bit(other);
        const bool follows_sizes =
            (argument->is_compact || shape.size[axis] == 1) && count_over(shape, inside) == stride;
        add_size(&strides, follows_sizes ? size_over(shape, inside) : fixed(stride));
    }
    return strides;
}

/* A bound may be larger than any real size. */
static Shape at_most(Shape sizes) {
    for (int axis = 0; axis < sizes.rank; axis++)
        set_size(&sizes, axis, fixed(range_of_size(size_at(sizes, axis)).high));
    return sizes;
}

static int64_t size_in_bytes(const Argument *argument) {
    const Shape shape = at_most(argument->shape);
    return (argument->is_compact ? count_of(shape) : span_of(shape, argument->strides)) *
           dtypes[argument->dtype].size;
}

/* Whether it has bytes, and no gap among them. Strides may show an element more than once. */
static bool is_dense(const Argument *argument) {
    const Shape shape = argument->shape;
    const int64_t span = span_of(shape, argument->strides);
    if (strides_vary(shape, argument->strides)) return argument->is_compact && span;
    /* The axes whose strides are within the part that has no gaps extend that part. */
    int64_t covered = 1;
    for (int64_t before = 0; covered != before;) {
        before = covered;
        covered = 1;
        for (int axis = 0; axis < shape.rank; axis++)
            if (argument->strides.of[axis] <= before)
                covered += (larger(shape.size[axis], 1) - 1) * argument->strides.of[axis];
    }
    return covered == span;
}

static void describe_argument(Record *record, const Argument *argument, const char *parameter) {
    Context *context = record->context;
    const DtypeInfo *dtype = &dtypes[argument->dtype];
    const Role role = argument->role;
    set_text(record, "name", argument->name);
    set_text(record, "parameter", parameter);
    set_text(record, "role", role_names[role]);
    set_text(record, "dtype", dtype->name);
    set_integer(record, "rank", argument->shape.rank);
    set_text(record, "shape",
             join_integers(context, at_most(argument->shape).size, argument->shape.rank));
    set_text(record, "strides",
             join_integers(context, at_most(shown_strides(argument)).size, argument->shape.rank));
    set_integer(record, "size", size_in_bytes(argument));
    set_flag(record, "is_dense", is_dense(argument));
    set_text(record, "declaration",
             format(context, "%s%s %s%s", role == ROLE_INPUT || role == ROLE_WEIGHT ? "const " : "",
                    dtype->c_type, role == ROLE_SCALAR ? "" : "*", parameter));
}

void describe_interface(Record *record, const Kernel *kernel, const char *name, KernelSizes sizes) {
    Context *context = record->context;
    set_text(record, "name", name);
    set_text(record, "macro", upper_case(context, name));
    set_text(record, "spec", c_comment(context, base_name(kernel->location.file)));
    set_integer(record, "workspace", sizes.workspace);
    set_integer(record, "per_thread", sizes.workspace_per_thread);
    set_integer(record, "packed", sizes.packed);
    int64_t largest = larger(sizes.workspace + sizes.workspace_per_thread, sizes.packed);
    EACH (argument, kernel->arguments) largest = larger(largest, size_in_bytes(*argument));
    set_integer(record, "largest_buffer", largest);
    start_list(record, "arguments");
    set_flag(record, "has_many_arguments", kernel->arguments.count > MANY_ARGUMENTS);
    const Strings parameters = parameter_names(context, kernel);
    for (int i = 0; i < kernel->arguments.count; i++)
        describe_argument(add_record(record, "arguments"), kernel->arguments.items[i],
                          parameters.items[i]);
}

void describe_header(Record *record, const Library *library) {
    set_text(record, "library", library->name);
    set_text(record, "abi", embedded_text("include/nncc/abi.h"));
}
