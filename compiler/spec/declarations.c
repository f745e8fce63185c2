/* The calls that declare things or ask about them, and the table of all that need the
 * interpreter. */
#include <string.h>

#include "graph/build.h"
#include "graph/evaluate.h"
#include "graph/evaluate_sizes.h"
#include "graph/view.h"
#include "ops/argument.h"
#include "ops/control.h"
#include "ops/dropout.h"
#include "ops/weak.h"
#include "spec/interpreter.h"

static Value integer_value(int64_t integer) { return (Value){INTEGER, .integer = integer}; }

Value defined_value(const Call *call, const char *name, const char *alias, ValueKind kind) {
    const Interpreter *interpreter = call->host;
    const char *text = NULL;
    PUSH(call->context, *interpreter->parameter_names, name);
    if (alias) PUSH(call->context, *interpreter->parameter_names, alias);
    EACH (definition, interpreter->options->definitions) {
        if (!same_text(definition->name, name) && !(alias && same_text(definition->name, alias)))
            continue;
        definition->used = true;
        text = definition->text;
    }
    if (!text) return (Value){.kind = NIL};
    if (kind == STRING) return (Value){STRING, .string = text};
    const Value value = parse_value(call->context, text);
    const Value size =
        value.kind == STRING && (kind == INTEGER || (kind == NIL && strstr(text, "..")))
            ? parse_size(call, name, text)
            : (Value){.kind = NIL};
    if (size.kind != NIL) return size;
    int64_t whole = 0;
    if (kind == INTEGER && as_whole(value, &whole)) return integer_value(whole);
    if (kind == REAL && value.kind == INTEGER) return (Value){REAL, .real = (double)value.integer};
    if (kind == BOOLEAN && as_whole(value, &whole) && (whole == 0 || whole == 1))
        return (Value){BOOLEAN, .boolean = whole == 1};
    if (value.kind != NIL && (kind == NIL || kind == value.kind)) return value;
    refuse(call->graph, "-D %s=%s is not %s", printable(call->context, name),
           printable(call->context, text),
           kind == INTEGER   ? "a whole number, or a range such as 1..512"
           : kind == REAL    ? "a number"
           : kind == BOOLEAN ? "true or false"
           : kind == TABLE   ? "a list such as {1,2}"
                             : "a value");
}

static Value build_param(Call *call) {
    Interpreter *interpreter = call->host;
    const char *name = read_string(call, "name");
    const Value fallback = given(call, "default");
    if (fallback.kind == TENSOR || fallback.kind == CALLBACK)
        refuse_value(call, "default", "a number, a string, a boolean or a list", fallback);
    Value value =
        defined_value(call, name, NULL, fallback.kind == RANGED ? INTEGER : fallback.kind);
    if (value.kind == NIL) value = fallback;
    if (value.kind == NIL) value = field_of(&interpreter->parameters, name);
    if (value.kind == NIL)
        refuse(call->graph, "'%s' has no default; set it with -D %s=VALUE",
               printable(call->context, name), printable(call->context, name));
    set_field(call->context, &interpreter->parameters, name, value);
    return value;
}

static Value build_tensor(const Call *call, Role role) {
    const char *name = read_string(call, "name");
    const Dtype dtype = read_dtype(call, "dtype");
    return tensor_value(declare_input(call, name, role, dtype, read_declared_shape(call)));
}

static Value build_input(Call *call) { return build_tensor(call, ROLE_INPUT); }
static Value build_weight(Call *call) { return build_tensor(call, ROLE_WEIGHT); }
static Value build_inout(Call *call) { return build_tensor(call, ROLE_INOUT); }

static Value build_scalar(Call *call) {
    const Dtype dtype = read_dtype(call, "dtype");
    if (dtypes[dtype].size < 4)
        refuse_value(call, "dtype", "f32, f64, i32 or i64", given(call, "dtype"));
    Node *node = declare_input(call, read_string(call, "name"), ROLE_SCALAR, dtype, (Shape){0});
    return tensor_value(weak_scalar(call->graph, node));
}

static Value build_output(Call *call) {
    const char *name = read_string(call, "name");
    declare_output(call, name, read_tensor(call, "value"));
    return (Value){.kind = NIL};
}

static Value build_update(Call *call) {
    const Node *target = read_tensor(call, "inout");
    declare_update(call, target, read_typed(call, "value", target->dtype));
    return (Value){.kind = NIL};
}

static Number constant_element(const Call *call, Value value, Dtype dtype) {
    if (dtype == BOOL && value.kind == BOOLEAN) return (Number){.whole = value.boolean};
    if (!is_float(dtype))
        return (Number){
            .whole = to_integer(call, "each value", value, dtypes[dtype].low, dtypes[dtype].high)};
    if (value.kind != INTEGER && value.kind != REAL)
        refuse_value(call, "each value", "a number", value);
    return (Number){.real = value.kind == REAL ? value.real : (double)value.integer};
}

static Node *list_of_sizes(const Call *call, const Table *values, Dtype dtype) {
    Graph *graph = call->graph;
    Nodes pieces = {0};
    EACH (value, values->items) {
        Node *element =
            value->kind == RANGED
                ? cast(graph, size_value(graph, I64, size_of_extent(value->extent)), dtype)
                : cast(graph,
                       literal(graph, dtype, (Shape){0}, constant_element(call, *value, dtype)),
                       dtype);
        PUSH(call->context, pieces, insert_axis(graph, element, 0));
    }
    return concat(graph, pieces, 0);
}

static Value build_constant(Call *call) {
    const Dtype dtype = read_dtype(call, "dtype");
    const Shape shape = read_shape(call, "shape");
    const Table *values = read_list(call, "values", -1);
    const int count = values->items.count;
    if (ranged_axes(shape)) fixed_size(call->graph, shape, last_axis(ranged_axes(shape)));
    if (count != count_of(shape))
        refuse(call->graph, "the shape %s needs %lld values, not %d",
               format_shape(call->context, shape), (long long)count_of(shape), count);
    EACH (value, values->items)
        if (value->kind == RANGED)
            return tensor_value(reshape(call->graph, list_of_sizes(call, values, dtype), shape));
    void *bytes = allocate(call->context, (size_t)count, (size_t)dtypes[dtype].size);
    for (int i = 0; i < count; i++)
        write_number(bytes, i, dtype, constant_element(call, values->items.items[i], dtype));
    return tensor_value(constant(call->graph, dtype, shape, bytes));
}

static Value build_kernel(Call *call) {
    Interpreter *interpreter = call->host;
    const char *name = read_string(call, "name"), *shown = printable(call->context, name);
    const Value body = given(call, "body");
    if (body.kind != CALLBACK) refuse_value(call, "body", "a function", body);
    if (call->kernel)
        refuse(call->graph, "'%s' begins before the kernel '%s' has ended", shown,
               call->kernel->name);
    EACH (earlier, *interpreter->kernel_names)
        if (same_text(*earlier, name))
            refuse(call->graph, "there are two kernels named '%s'", shown);
    PUSH(call->context, *interpreter->kernel_names, name);
    const char *wanted = interpreter->options->kernel;
    if (wanted && !same_text(wanted, name)) return (Value){.kind = NIL};

    Kernel *kernel = interpreter->kernel = NEW(call->context, Kernel);
    *kernel = (Kernel){name, .location = call->graph->layer->location};
    interpreter->first_node = call->graph->node_count;
    body.callback->call(body.callback, NULL);
    if (!kernel->outputs.count)
        refuse(call->graph, "'%s' has no nn.output and no nn.update", shown);
    check_states_advance(call->graph, kernel);
    check_loop_scopes(call->graph, kernel->outputs, interpreter->first_node);
    Call inside = *call;
    inside.kernel = kernel;
    declare_sizes(&inside);
    interpreter->kernel = NULL;
    PUSH(call->context, call->graph->kernels, kernel);
    return (Value){.kind = NIL};
}

static Value build_dim(Call *call) {
    const Shape shape = read_tensor(call, "x")->shape;
    return size_as_value(size_at(shape, to_axis(call, "axis", given(call, "axis"), shape.rank)));
}

static Value build_rank(Call *call) { return integer_value(read_tensor(call, "x")->shape.rank); }

static Value build_dtype(Call *call) {
    return (Value){STRING, .string = dtypes[read_tensor(call, "x")->dtype].name};
}

static Value build_shape(Call *call) {
    const Shape shape = read_tensor(call, "x")->shape;
    Table *list = NEW(call->context, Table);
    for (int axis = 0; axis < shape.rank; axis++)
        PUSH(call->context, list->items, size_as_value(size_at(shape, axis)));
    return table_value(list);
}

static Value build_is_constant(Call *call) {
    Node *x = read_tensor(call, "x");
    const Size *sizes = x->stage == STAGE_BUILD ? NULL : evaluate_sizes(call->graph, x);
    bool is_constant = x->stage == STAGE_BUILD ? !ranged_axes(x->shape) : sizes != NULL;
    for (int64_t i = 0; sizes && i < count_of(x->shape); i++) is_constant &= !sizes[i].extent;
    return (Value){BOOLEAN, .boolean = is_constant};
}

static Value values_of_sizes(const Call *call, Node *x) {
    const Size *sizes = evaluate_sizes(call->graph, x);
    const Nodes sources = reachable(call->graph, single(&x), 0);
    Size culprit = {0};
    EACH (source, sources) {
        if ((*source)->primitive == ARGUMENT)
            refuse(call->graph,
                   "x depends on an argument of the kernel, so its values are not known");
        const Axes ranged = ranged_axes((*source)->shape);
        if (ranged) culprit = size_at((*source)->shape, last_axis(ranged));
        if ((*source)->primitive == SIZE) culprit = size_of_extent((*source)->extent);
    }
    if (!sizes && !culprit.extent)
        refuse(call->graph, "x is computed in each call, so its values are not known");
    if (!sizes)
        refuse_range(call->graph, "the values of x are not sums and products of sizes", culprit);
    Table *list = NEW(call->context, Table);
    for (int64_t i = 0; i < count_of(x->shape); i++)
        PUSH(call->context, list->items,
             x->dtype == BOOL ? (Value){BOOLEAN, .boolean = sizes[i].bound}
                              : size_as_value(sizes[i]));
    return table_value(list);
}

static Value build_values(Call *call) {
    Node *x = read_tensor(call, "x");
    if (x->stage != STAGE_BUILD || ranged_axes(x->shape)) return values_of_sizes(call, x);
    const Node *large = too_large_to_evaluate(call->graph, single(&x));
    if (large)
        refuse(call->graph, "it would work out a tensor of shape %s; the limit is %d elements",
               format_shape(call->context, large->shape), LARGEST_EVALUATED);
    const Evaluation evaluation = evaluate(call->graph, single(&x), NULL);
    if (evaluation.bad_index) refuse(call->graph, "x depends on an index that is out of range");
    Table *list = NEW(call->context, Table);
    for (int64_t i = 0; i < count_of(x->shape); i++) {
        const Number number = read_number(evaluation.results[0], i, working_type(x->dtype));
        PUSH(call->context, list->items,
             is_float(x->dtype) ? (Value){REAL, .real = number.real}
             : x->dtype == BOOL ? (Value){BOOLEAN, .boolean = number.whole}
                                : integer_value(number.whole));
    }
    return table_value(list);
}

#define DECLARATION(name, operands, options)                                                       \
    { #name, build_##name, operands, options, NOT_A_LAYER, F_NONE }

const Operator declaration_operators[] = {
    DECLARATION(param, "name default", ""),
    DECLARATION(kernel, "name body", ""),
    DECLARATION(input, "name dtype shape", "layout strides"),
    DECLARATION(weight, "name dtype shape", "layout strides"),
    DECLARATION(inout, "name dtype shape", "layout strides"),
    DECLARATION(scalar, "name dtype", ""),
    DECLARATION(constant, "dtype shape values", ""),
    DECLARATION(load, "path", ""),
    DECLARATION(load_json, "path", ""),
    DECLARATION(output, "name value", "layout strides"),
    DECLARATION(update, "inout value", ""),
    DECLARATION(dim, "x axis", ""),
    DECLARATION(rank, "x", ""),
    DECLARATION(dtype, "x", ""),
    DECLARATION(shape, "x", ""),
    DECLARATION(is_constant, "x", ""),
    DECLARATION(values, "x", ""),
    {"scan", build_scan, "states sequences body", .options = ""},
    {"cond", build_cond, "condition yes no", .options = ""},
    {0},
};
