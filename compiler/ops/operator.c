#include "ops/operator.h"

#include "base/text.h"
#include "graph/build.h"
#include "ops/argument.h"
#include "ops/weak.h"

const Operator *const operator_families[] = {
    arithmetic_operators, activation_operators,    convolution_operators, matmul_operators,
    pooling_operators,    normalization_operators, reduction_operators,   dropout_operators,
    recurrent_operators,  shape_operators,         index_operators,       gradient_operators,
    softmax_operators,    division_operators,      bitwise_operators,     coordinate_operators,
    cumsum_operators,     einsum_operators,        fourier_operators,     grid_sample_operators,
    top_k_operators,      quantization_operators,  attention_operators,   NULL};

const Operator *find_operator(const char *name) {
    for (const Operator *const *family = operator_families; *family; family++)
        for (const Operator *row = *family; row->name; row++)
            if (same_text(row->name, name)) return row;
    return NULL;
}

const Operator *read_activation(const Call *call) {
    const char *name = read_string(call, "activation");
    Strings names = {0};
    for (const Operator *row = activation_operators; row->name; row++) {
        if (!(row->traits & IS_ACTIVATION)) continue;
        if (same_text(row->name, name)) return row;
        PUSH(call->context, names, row->name);
    }
    refuse(call->graph, "there is no activation named '%s'%s", printable(call->context, name),
           suggestion(call->context, name, names));
}

/* With spaces between. */
static const char *known_options(const Call *call) {
    const unsigned traits = call->operation->traits;
    return format(call->context, "%s %s %s", call->operation->options,
                  traits & NAMES_ACTIVATION ? read_activation(call)->options : "",
                  traits & NOT_A_LAYER ? "" : "name is_inference_output");
}

static const char *note_options(const Call *call) {
    const Strings names = split_words(call->context, known_options(call));
    return format(call->context, "\nits options are: %s",
                  names.count ? join(call->context, names, ", ") : "none");
}

/* Returns a copy of the options, which `--set` may change. */
static Table bind_operands(Call *call, const Value *arguments, int count) {
    const Strings names = split_words(call->context, call->operation->operands);
    for (int i = 0; i < names.count && i < count; i++)
        set_field(call->context, &call->given, names.items[i], arguments[i]);
    while (count > names.count && arguments[count - 1].kind == NIL) count--;
    Table options = {0};
    if (count <= names.count) return options;
    const Value last = arguments[names.count];
    const bool has_options = last.kind == TABLE && !last.table->items.count;
    if (count > names.count + 1 || !has_options) {
        const Value surplus = has_options || last.kind == NIL ? arguments[count - 1] : last;
        refuse(call->graph, "after %s comes only a table of named options, not %s%s",
               join(call->context, names, ", "), describe(call->context, surplus),
               note_options(call));
    }
    EACH (field, last.table->fields) PUSH(call->context, options.fields, *field);
    return options;
}

static void apply_overrides(Call *call, Table *options, Overrides overrides) {
    const Value name = field_of(options, "name");
    if (name.kind != STRING || call->operation->traits & NOT_A_LAYER) return;
    EACH (override, overrides) {
        if (!same_text(override->layer, name.string)) continue;
        override->used = true;
        const bool replaces = same_text(override->option, "activation") &&
                              call->operation->traits & (IS_ACTIVATION | NAMES_ACTIVATION);
        set_field(call->context, replaces ? &call->given : options, override->option,
                  override->value);
        if (replaces && call->operation->traits & IS_ACTIVATION)
            call->operation = read_activation(call);
    }
}

static void bind_options(Call *call, const Table *options) {
    const char *known = known_options(call);
    EACH (field, options->fields) {
        if (!has_word(known, field->name))
            refuse(call->graph, "there is no option '%s'%s%s",
                   printable(call->context, field->name),
                   suggestion(call->context, field->name, split_words(call->context, known)),
                   note_options(call));
        set_field(call->context, &call->given, field->name, field->value);
    }
}

static void collect_tensors(Context *context, Value value, Nodes *tensors) {
    if (value.kind == TENSOR) PUSH(context, *tensors, value.tensor);
    if (value.kind != TABLE) return;
    EACH (item, value.table->items) collect_tensors(context, *item, tensors);
    EACH (field, value.table->fields) collect_tensors(context, field->value, tensors);
}

static Value build_in(Call *call, Dtype dtype) {
    const unsigned traits = call->operation->traits;
    if (!is_float(dtype) && !(traits & (dtype == BOOL ? ON_BOOLS : ON_INTEGERS)))
        refuse(call->graph, "it does not apply to %s tensors; convert with nn.cast%s",
               dtypes[dtype].name,
               call->operation->function == F_DIV && dtype != BOOL
                   ? ", or use // or nn.trunc_div for a whole quotient"
                   : "");
    call->dtype = dtype;
    return call->operation->build(call);
}

static bool all_whole(const Call *call) {
    int64_t whole = 0;
    EACH (field, call->given.fields) {
        const Value value = field->value;
        if (value.kind == REAL && !as_whole(value, &whole)) return false;
        if (value.kind == TENSOR && value.tensor->dtype != BOOL && !value.tensor->weak->i64)
            return false;
    }
    return (call->operation->traits & (ON_INTEGERS | GIVES_FRACTIONS)) == ON_INTEGERS;
}

/* The operands meet in the type of the first one that has a type of its own. With none, the result
 * is weak as they are. */
static Value build_elementwise(Call *call, Nodes tensors) {
    bool all_weak = true, any_f64 = false;
    EACH (tensor, tensors) {
        const Node *node = *tensor;
        if (!node->weak && node->dtype != BOOL) return build_in(call, node->dtype);
        all_weak &= node->weak != NULL;
        any_f64 |= node->dtype == F64;
    }
    const Strings names = split_words(call->context, call->operation->operands);
    const Value last = given(call, names.items[names.count - 1]);
    const bool on_bools = last.kind == TENSOR && last.tensor->dtype == BOOL;
    const Value usual = build_in(call, on_bools ? BOOL : any_f64 ? F64 : F32);
    if (!all_weak) return usual;
    if (call->operation->traits & STAYS_WHOLE && all_whole(call))
        return tensor_value(weak_whole(call->graph, build_in(call, I64).tensor));

    Weak forms = {usual.tensor, usual.tensor, NULL};
    if (!on_bools) {
        *(any_f64 ? &forms.f32 : &forms.f64) = build_in(call, any_f64 ? F32 : F64).tensor;
        if (all_whole(call)) forms.i64 = build_in(call, I64).tensor;
    }
    /* Whole numbers compare exactly. */
    Node *result = usual.tensor->dtype == BOOL && forms.i64 ? forms.i64 : usual.tensor;
    return tensor_value(result->weak ? result : make_weak(call->graph, result, forms));
}

/* A result is always a node of its own, so that it has its own gradient and its own layer. */
static void own_results(Call *call, Value *value, Layer *layer, int first_id) {
    if (value->kind == TABLE) {
        EACH (item, value->table->items) own_results(call, item, layer, first_id);
        EACH (field, value->table->fields) own_results(call, &field->value, layer, first_id);
    }
    if (value->kind != TENSOR) return;
    if (value->tensor->shape.rank > MAX_DECLARED_RANK)
        refuse(call->graph, "the result would have %d axes; the limit is %d",
               value->tensor->shape.rank, MAX_DECLARED_RANK);
    if (value->tensor->id < first_id && !value->tensor->weak)
        value->tensor = retype(call->graph, value->tensor, value->tensor->dtype);
    PUSH(call->context, layer->results, value->tensor);
}

static void record_layer(Call *call, Layer *layer, Table *options) {
    layer->operation = call->operation->traits & NAMES_ACTIVATION && !has(call, "dy")
                           ? read_activation(call)->name
                           : call->operation->name;
    const bool is_output = read_flag(call, "is_inference_output");
    if (has(call, "name")) layer->name = read_string(call, "name");
    set_field(call->context, options, "name", (Value){.kind = NIL});
    layer->options = options;
    if (!call->kernel) {
        if (is_output) refuse(call->graph, "is_inference_output belongs inside a kernel's body");
        return;
    }
    if (layer->name) claim_layer_name(call, layer->name);
    PUSH(call->context, call->kernel->layers, layer);
    if (!is_output) return;
    if (!layer->name || !layer->results.count)
        refuse(call->graph, "is_inference_output needs a result, and a name for it");
    declare_output(call, layer->name, layer->results.items[0]);
}

Value invoke(const Caller *caller, const Operator *operation, const Value *arguments, int count) {
    Graph *graph = caller->graph;
    Context *context = graph->context;
    Layer *layer = NEW(context, Layer);
    *layer = (Layer){operation->name, .location = caller->location};
    graph->layer = layer;

    Call call = {graph, context, caller->kernel, operation, .host = caller->host};
    Table *options = NEW(context, Table);
    *options = bind_operands(&call, arguments, count);
    apply_overrides(&call, options, caller->overrides);
    layer->operation = call.operation->name;
    bind_options(&call, options);
    collect_tensors(context, table_value(&call.given), &layer->inputs);

    const int first_id = graph->node_count;
    Value result = operation->traits & ELEMENTWISE ? build_elementwise(&call, layer->inputs)
                                                   : call.operation->build(&call);
    if (operation->traits & NOT_A_LAYER) return result;
    own_results(&call, &result, layer, first_id);
    record_layer(&call, layer, options);
    return result;
}
