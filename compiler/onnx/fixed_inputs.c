#include <inttypes.h>

#include "base/text.h"
#include "onnx/cut.h"
#include "ops/value.h"

bool is_fixed_input(const ImportOptions *options, const char *name) {
    EACH (constant, options->constants)
        if (same_text(constant->name, name)) return true;
    return false;
}

typedef LIST(Value) Values;

static void flatten(Context *context, Value value, Values *elements) {
    if (value.kind != TABLE)
        PUSH(context, *elements, value);
    else
        EACH (item, value.table->items) flatten(context, *item, elements);
}

static bool read_element(Value value, Dtype dtype, Number *number) {
    if (is_float(dtype)) {
        number->real = value.kind == REAL ? value.real : (double)value.integer;
        return value.kind == REAL || value.kind == INTEGER;
    }
    if (dtype == BOOL && value.kind == BOOLEAN) value = (Value){INTEGER, .integer = value.boolean};
    return as_whole(value, &number->whole) && number->whole >= dtypes[dtype].low &&
           number->whole <= dtypes[dtype].high;
}

/* A list gives one open size its value. Returns whether it then fills the shape. */
static bool fit_list(Shape *shape, int count) {
    int64_t known = 1, *open = NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->size[axis] >= 0)
            known = saturating_multiply(known, shape->size[axis]);
        else if (open)
            return false;
        else
            open = &shape->size[axis];
    }
    if (open) *open = known ? count / known : 0;
    return count_of(*shape) == count;
}

/* One number stands for every element. */
static bool can_fill(Shape shape) {
    enum { MOST_ELEMENTS = 1 << 24 };
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (shape.size[axis] < 0) return false;
        count = saturating_multiply(count, shape.size[axis]);
    }
    return count <= MOST_ELEMENTS;
}

static const char *describe_type(Context *context, const OnnxValue *input) {
    Text sizes = {.context = context};
    for (int axis = 0; axis < input->shape.rank; axis++) {
        const int64_t size = input->shape.size[axis];
        append_item(&sizes, ", ", "%s", size < 0 ? "?" : format(context, "%" PRId64, size));
    }
    return format(context, "%s[%s]", dtypes[input->dtype].name, text_string(&sizes));
}

static const OnnxTensor *fixed_tensor(const OnnxModel *model, const OnnxValue *input,
                                      const char *text) {
    Context *context = model->context;
    const char *name = printable(context, input->name);
    if (input->flaw) fail(context, model->location, "the input '%s' %s", name, input->flaw);
    const char *problem = format(context, "--constant %s=%s does not suit that input, which is %s",
                                 name, printable(context, text), describe_type(context, input));
    const Value value = parse_value(context, text);
    Values elements = {0};
    flatten(context, value, &elements);
    Shape shape = input->shape;
    if (value.kind == TABLE ? !fit_list(&shape, elements.count) : !can_fill(shape))
        fail(
            context, model->location,
            "%s\ngive all its elements, as in {1,2,3}; if it has two open sizes, give --inputs its "
            "shape too",
            problem);
    void *bytes = allocate(context, (size_t)count_of(shape), (size_t)dtypes[input->dtype].size);
    for (int64_t i = 0; i < count_of(shape); i++) {
        Number number = {0};
        if (!read_element(elements.items[i % elements.count], input->dtype, &number))
            fail(context, model->location, "%s", problem);
        write_number(bytes, i, input->dtype, number);
    }
    return duplicate(context, &(OnnxTensor){input->name, input->dtype, shape, .bytes = bytes},
                     sizeof(OnnxTensor));
}

void fix_inputs(OnnxModel *model, Assignments constants) {
    Context *context = model->context;
    OnnxGraph *graph = &model->graph;
    EACH (constant, constants) {
        const OnnxValue *input = find_value(graph->inputs, constant->name);
        if (!input) {
            Strings names = {0};
            EACH (other, graph->inputs) PUSH(context, names, printable(context, other->name));
            fail(context, model->location,
                 "--constant sets '%s', which is not an input of the model%s\nits inputs are: %s",
                 printable(context, constant->name), suggestion(context, constant->name, names),
                 names.count ? join(context, names, ", ") : "none");
        }
        remove_initializer(graph, input->name);
        PUSH(context, graph->initializers, fixed_tensor(model, input, constant->value));
    }
}
