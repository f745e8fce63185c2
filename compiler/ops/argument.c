#include "ops/argument.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static void claim(const Call *call, Names *taken, const char *kind, const char *name) {
    const Layer *earlier = find_name(taken, name);
    if (earlier)
        refuse(call->graph, "the %s name '%s' is used twice; the first is at %s:%d", kind,
               printable(call->context, name), earlier->location.file, earlier->location.line);
    add_name(call->context, taken, name, call->graph->layer);
}

void claim_layer_name(const Call *call, const char *name) {
    claim(call, &call->kernel->layer_names, "layer", name);
}

static void claim_tensor_name(const Call *call, const char *name) {
    bool valid = *name && !same_text(name, "__metadata__");
    for (const char *c = name; *c; c++) valid &= isalnum((unsigned char)*c) || strchr("_./:-", *c);
    if (!valid)
        refuse(call->graph,
               "'%s' cannot be a tensor's name, which may hold letters, digits and "
               "_ . / : -",
               printable(call->context, name));
    claim(call, &call->kernel->tensor_names, "tensor", name);
}

static Strides read_layout(const Call *call, Shape shape) {
    static const char layouts[] = "row_major ncw nchw ncdhw channels_last nwc nhwc ndhwc";
    Call lowered = *call;
    if (has(call, "layout")) {
        const char *name = lower_case(call->context, read_string(call, "layout"));
        if (has_word("channels_first contiguous", name)) name = "row_major";
        lowered = call_with(call, "layout", (Value){STRING, .string = name});
    }
    const int layout = read_choice(&lowered, "layout", layouts);
    const bool channels_last = layout >= 4;
    const int rank = layout % 4 ? layout % 4 + 2 : shape.rank;
    if (rank != shape.rank || (channels_last && rank < 3))
        refuse(call->graph, "the layout '%s' does not suit a tensor of shape %s",
               read_string(call, "layout"), format_shape(call->context, shape));
    return channels_last ? with_innermost(shape, 1) : row_major(shape);
}

static Strides read_memory(const Call *call, Shape shape) {
    if (!has(call, "strides")) return read_layout(call, shape);
    if (has(call, "layout")) refuse(call->graph, "give a layout or strides, not both");
    const Table *list = read_list(call, "strides", shape.rank);
    Strides strides = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t stride =
            to_integer(call, "each stride", list->items.items[axis], 0, INT64_MAX);
        strides.of[axis] = shape.size[axis] == 1 ? 0 : stride;
    }
    return strides;
}

/* Whether moves along `axes`, each shorter than its axis, can add up to `distance`, or with `moved`
 * unset, can do so without all being 0. Taking the widest stride first leaves few moves to try:
 * one, where the axes nest. If `budget` runs out, the answer is a cautious yes. */
static bool can_reach(Shape shape, Strides strides, Axes axes, int64_t distance, bool moved,
                      int64_t *budget) {
    if (!axes) return moved && distance == 0;
    int widest = -1;
    for (int axis = 0; axis < shape.rank; axis++)
        if (has_axis(axes, axis) && (widest < 0 || strides.of[axis] > strides.of[widest]))
            widest = axis;
    axes &= ~axis_bit(widest);
    const int64_t stride = strides.of[widest], limit = shape.size[widest] - 1;
    if (stride == 0) return true;
    const int64_t rest = span_of(collapse_axes(shape, ~axes), strides) - 1;
    for (int64_t move = larger(divide_up(distance - rest, stride), moved ? -limit : 0);
         move <= smaller(divide_down(distance + rest, stride), limit); move++)
        if (--*budget < 0 ||
            can_reach(shape, strides, axes, distance - move * stride, moved || move, budget))
            return true;
    return false;
}

static bool overlaps_itself(Shape shape, Strides strides) {
    int64_t budget = 1 << 22;
    return count_of(shape) && can_reach(shape, strides, long_axes(shape), 0, false, &budget);
}

static const Argument *add_argument(const Call *call, const char *name, Role role, Dtype dtype,
                                    Shape shape) {
    Context *context = call->context;
    if (!call->kernel) refuse(call->graph, "it belongs inside the body of an nn.kernel");
    claim_tensor_name(call, name);
    if (role == ROLE_WEIGHT && ranged_axes(shape))
        fixed_size(call->graph, shape, last_axis(ranged_axes(shape)));
    const Strides strides = read_memory(call, shape);
    const char *listed = format_integers(context, strides.of, shape.rank);
    if (saturating_multiply(span_of(shape, strides), dtypes[dtype].size) >= INT64_C(1) << 62)
        refuse(call->graph, "'%s' of shape %s is too large to address (the limit is 2^62 bytes)",
               name, format_shape(context, shape));
    if ((role == ROLE_INOUT || role == ROLE_OUTPUT) && overlaps_itself(shape, strides))
        refuse(call->graph, "'%s' is written, but its elements overlap: shape %s with strides %s",
               name, format_shape(context, shape), listed);
    Argument *argument = NEW(context, Argument);
    *argument = (Argument){name,
                           role,
                           dtype,
                           shape,
                           strides,
                           call->kernel->arguments.count,
                           call->graph->layer->location,
                           .is_compact = !has(call, "strides") && strides_vary(shape, strides)};
    PUSH(context, call->kernel->arguments, argument);
    return argument;
}

Node *declare_input(const Call *call, const char *name, Role role, Dtype dtype, Shape shape) {
    const Argument *argument = add_argument(call, name, role, dtype, shape);
    return add_node(call->graph, (Node){ARGUMENT, dtype, shape, .argument = argument,
                                        .stage = role == ROLE_WEIGHT ? STAGE_PACK : STAGE_CALL});
}

static void write_to(const Call *call, const Argument *argument, Node *value) {
    PUSH(call->context, call->kernel->outputs,
         add_node(call->graph, (Node){OUTPUT, argument->dtype, argument->shape, INPUTS(value),
                                      .argument = argument, .is_compact = argument->is_compact,
                                      .stage = STAGE_CALL}));
}

void declare_output(const Call *call, const char *name, Node *value) {
    write_to(call, add_argument(call, name, ROLE_OUTPUT, value->dtype, value->shape), value);
}

static void declare_size(const Call *call, Size size) {
    const char *name = name_of_size(size);
    const Layer *tensor = find_name(&call->kernel->tensor_names, name);
    if (tensor) {
        call->graph->layer = tensor;
        refuse(call->graph,
               "the tensor '%s' has the name of a size with a range, which the kernel takes as an "
               "argument",
               name);
    }
    const Argument argument = {name,
                               ROLE_SCALAR,
                               I64,
                               .position = call->kernel->arguments.count,
                               .location = call->kernel->location,
                               .is_size = true,
                               .value = size};
    PUSH(call->context, call->kernel->arguments,
         duplicate(call->context, &argument, sizeof argument));
}

static void declare_new_sizes(const Call *call, Size size, NamedSizes *declared) {
    for (NamedSizes left = names_in(size) & ~*declared; left; left &= left - 1)
        declare_size(call, nth_named_size(call->graph->ranges, __builtin_ctz(left)));
    *declared |= names_in(size);
}

void declare_sizes(const Call *call) {
    if (!call->graph->ranges) return;
    NamedSizes declared = 0;
    for (int i = 0; i < call->kernel->arguments.count; i++) {
        const Shape shape = entry_shape(call->kernel->arguments.items[i]);
        for (int axis = 0; axis < shape.rank; axis++)
            declare_new_sizes(call, size_at(shape, axis), &declared);
    }
    const Nodes nodes = reachable(call->graph, call->kernel->outputs, 0);
    EACH (entry, nodes) {
        const Node *node = *entry;
        for (int axis = 0; axis < node->shape.rank; axis++)
            declare_new_sizes(call, size_at(node->shape, axis), &declared);
        for (int axis = 0; node->primitive == VIEW && axis < node->input[0]->shape.rank; axis++)
            declare_new_sizes(call, start_of(&node->coordinates[axis]), &declared);
        for (int axis = 0; node->primitive == ADJOINT && axis < node->shape.rank; axis++)
            declare_new_sizes(call, start_of(&node->coordinates[axis]), &declared);
        if (node->primitive == SIZE)
            declare_new_sizes(call, size_of_extent(node->extent), &declared);
    }
}

/* An inout may become longer along one axis, if a range bounds that. It then has the strides of
 * its longest shape, so that its old elements stay where they are. */
static void make_room(const Call *call, const Argument *argument, Shape shape) {
    const Shape old = argument->shape;
    Axes changed = 0;
    for (int axis = 0; axis < old.rank && old.rank == shape.rank; axis++)
        if (!same_size(size_at(old, axis), size_at(shape, axis))) changed |= axis_bit(axis);
    if (__builtin_popcount(changed) != 1) return;
    const bool grows = is_at_most(size_over(old, changed), size_over(shape, changed));
    if (!grows && changed & ranged_axes(old) & ranged_axes(shape))
        refuse(call->graph,
               "the new value of '%s' may be shorter along axis %d, and a cache cannot shrink\n"
               "its shape goes from %s to %s\n"
               "if it is cut to a sliding window, end the range of its old size at that window",
               argument->name, last_axis(changed), format_shape(call->context, old),
               format_shape(call->context, shape));
    if (!grows) return;
    if (!(changed & ranged_axes(shape)) && !call->graph->is_instance)
        refuse(call->graph,
               "the new value of '%s' must have shape %s, not %s; it can grow only along an axis "
               "whose size has a range, such as -D past=0..1023",
               argument->name, format_shape(call->context, old),
               format_shape(call->context, shape));
    const Strides dense = row_major(old);
    if (memcmp(&dense, &argument->strides, sizeof dense) != 0)
        refuse(call->graph, "'%s' can grow only if it is row-major", argument->name);
    Argument *grown = call->kernel->arguments.items[argument->position];
    grown->on_entry = duplicate(call->context, &old, sizeof old);
    grown->shape = shape;
    grown->strides = row_major(shape);
    grown->is_compact = false;
}

void declare_update(const Call *call, const Node *target, Node *value) {
    if (target->primitive != ARGUMENT)
        refuse(call->graph,
               "only a tensor declared by nn.inout can be updated, not a computed one");
    const Argument *argument = target->argument;
    if (argument->role != ROLE_INOUT)
        refuse(call->graph, "'%s' is declared by nn.%s; only an nn.inout can be updated",
               argument->name, role_names[argument->role]);
    const Layer *earlier = find_name(&call->kernel->updated_names, argument->name);
    if (earlier)
        refuse(call->graph, "'%s' is updated twice; the first is at %s:%d", argument->name,
               earlier->location.file, earlier->location.line);
    make_room(call, argument, value->shape);
    require_shape(call, format(call->context, "the new value of '%s'", argument->name), value,
                  argument->shape);
    add_name(call->context, &call->kernel->updated_names, argument->name, call->graph->layer);
    write_to(call, argument, value);
}
