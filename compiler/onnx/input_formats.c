#include "onnx/input_formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "onnx/cut.h"
#include "onnx/translate.h"

const char *find_input_format(Assignments formats, const char *input) {
    EACH (entry, formats)
        if (same_text(entry->name, input)) return entry->value;
    return NULL;
}

void check_input_formats(const OnnxModel *model, Assignments formats, OnnxValues inputs) {
    Context *context = model->context;
    Strings names = {0};
    EACH (input, inputs) PUSH(context, names, printable(context, input->name));
    EACH (entry, formats) {
        const char *name = printable(context, entry->name);
        if (find_input_format(formats, entry->name) != entry->value)
            fail_as(context, FAILURE_USAGE, NOWHERE, "--input-format names '%s' twice", name);
        if (!find_value(inputs, entry->name))
            fail(context, model->location,
                 "--input-format names '%s', which is not an input of the kernel%s\n"
                 "its inputs are: %s",
                 name, suggestion(context, entry->name, names),
                 names.count ? join(context, names, ", ") : "none");
    }
}

/* Reading a format */

typedef struct {
    const char *name;
    int channels;
    const char *slice; /* the options that give red, green and blue; or null */
} Pixel;

static const Pixel pixels[] = {{"rgb", 3, NULL},
                               {"bgr", 3, "step = -1"},
                               {"rgba", 4, "stop = 3"},
                               {"bgra", 4, "start = 2, step = -1"}};

/* The model gets (element * scale - mean) / std. */
static const struct {
    const char *name, *symbol;
} terms[] = {{"scale", "*"}, {"mean", "-"}, {"std", "/"}};
enum { TERM_COUNT = COUNT_OF(terms), STD = 2 };

typedef struct {
    Importer *importer;
    const OnnxValue *input;
    const char *dtype, *layout, *pixel, *axis, *term[TERM_COUNT]; /* as given, or null */
} Format;

PRINTF_LIKE(2) static _Noreturn void refuse_format(const Format *given, const char *form, ...) {
    Context *context = given->importer->context;
    va_list arguments;
    va_start(arguments, form);
    const char *cause = format_list(context, form, arguments);
    va_end(arguments);
    fail(context, given->importer->model->location, "--input-format of '%s': %s",
         printable(context, given->input->name), cause);
}

static const Pixel *find_pixel(const char *name) {
    for (int i = 0; name && i < COUNT_OF(pixels); i++)
        if (same_text(pixels[i].name, name)) return &pixels[i];
    return NULL;
}

static const char **field_for(Format *given, const char *key, bool has_value) {
    Dtype dtype = F32;
    for (int i = 0; i < TERM_COUNT && has_value; i++)
        if (same_text(key, terms[i].name)) return &given->term[i];
    if (has_value) return same_text(key, "axis") ? &given->axis : NULL;
    if (find_dtype(key, &dtype)) return &given->dtype;
    if (has_word("nhwc nchw channels_last channels_first", key)) return &given->layout;
    return find_pixel(key) ? &given->pixel : NULL;
}

static void read_item(Format *given, const char *item) {
    Context *context = given->importer->context;
    const size_t length = strcspn(item, "=");
    const char **field =
        field_for(given, format(context, "%.*s", (int)length, item), item[length] == '=');
    if (!field)
        refuse_format(given,
                      "'%s' is not a part of a format\nthose are a type such as u8; nhwc or nchw; "
                      "rgb, bgr, rgba or bgra; and scale=, mean=, std= and axis=, as in "
                      "mean=[0.485,0.456,0.406]",
                      printable(context, item));
    if (*field) refuse_format(given, "'%s' replaces an earlier part", printable(context, item));
    *field = item[length] ? item + length + 1 : item;
}

/* Commas part the items, except inside a list. */
static Format read_format(Importer *importer, const OnnxValue *input, const char *text) {
    Context *context = importer->context;
    Format given = {importer, .input = input};
    text = lower_case(context, join(context, split_words(context, text), ""));
    int depth = 0;
    for (const char *start = text, *next = text;; next++) {
        depth += (*next == '[' || *next == '{') - (*next == ']' || *next == '}');
        if (*next && (*next != ',' || depth > 0)) continue;
        read_item(&given, format(context, "%.*s", (int)(next - start), start));
        if (!*next) return given;
        start = next + 1;
    }
}

/* A number or a fraction, such as 1/255. NaN if it is neither. */
static double read_fraction(const char *text) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end != text && *end == '/') value /= strtod(end + 1, &end);
    return end == text || *end ? NAN : value;
}

/* As Lua. */
static Strings term_numbers(const Format *given, int term) {
    Context *context = given->importer->context;
    const char *text = given->term[term];
    if ((*text == '[' && ends_with(text, "]")) || (*text == '{' && ends_with(text, "}")))
        text = format(context, "%.*s", (int)strlen(text) - 2, text + 1);
    const Strings items = split_at_commas(context, text);
    EACH (item, items) {
        const double value = read_fraction(*item);
        if (!isfinite((float)value) || (term == STD && (float)value == 0))
            refuse_format(given, "%s takes a number%s, or a list of them, not '%s'",
                          terms[term].name, term == STD ? " other than 0" : "",
                          printable(context, given->term[term]));
        *item = lua_number(context, (Number){.real = value}, F64);
    }
    return items;
}

/* Channels */

/* Where a layout with the channels first has them. A single image may have no axis for its batch.
 */
static int first_channel_axis(const Format *given) { return given->input->shape.rank > 3; }

/* The model's. A file does not say which it is, but an image has few channels. */
static int channel_axis(const Format *given) {
    enum { MOST_CHANNELS = 4 };
    Context *context = given->importer->context;
    const Shape shape = given->input->shape;
    for (int axis = 0; given->axis && axis < shape.rank; axis++)
        if (same_text(given->axis, format(context, "%d", axis))) return axis;
    if (given->axis)
        refuse_format(given, "it has %d axes, counted from 0, and so no axis '%s'", shape.rank,
                      printable(context, given->axis));
    const int candidates[] = {first_channel_axis(given), shape.rank - 1};
    int found = 0, count = 0;
    for (int i = 0; i < COUNT_OF(candidates) && shape.rank >= 3; i++) {
        if (shape.size[candidates[i]] < 1 || shape.size[candidates[i]] > MOST_CHANNELS) continue;
        found = candidates[i];
        count++;
    }
    if (count != 1)
        refuse_format(given,
                      "its shape does not show which axis has the channels; add axis=NUMBER");
    return found;
}

static void require_channels(const Format *given, int count, const char *part) {
    const int64_t channels = given->input->shape.size[channel_axis(given)];
    if (channels >= 0 && channels != count)
        refuse_format(given, "%s is for %d channels, and the model takes %lld", part, count,
                      (long long)channels);
}

/* Converting */

static void convert(const Format *given, const char *variable, const char *expression) {
    Context *context = given->importer->context;
    add_statement(given->importer,
                  format(context, "--input-format of '%s'", printable(context, given->input->name)),
                  format(context, "%s = %s", variable, expression));
}

/* Declares the argument, and gives it the model's axes and channels. */
static void declare(const Format *given, Dtype dtype, Strings sizes, const char *variable) {
    Importer *importer = given->importer;
    Context *context = importer->context;
    const Pixel *pixel = find_pixel(given->pixel);
    const int from = given->layout || pixel || given->axis ? channel_axis(given) : 0;
    const int to = !given->layout                                  ? from
                   : has_word("nhwc channels_last", given->layout) ? sizes.count - 1
                                                                   : first_channel_axis(given);
    if (pixel) {
        require_channels(given, 3, pixel->name);
        sizes.items[from] = format(context, "%d", pixel->channels);
    }
    Strings declared = {NEW_ARRAY(context, const char *, sizes.count), sizes.count, sizes.count};
    Strings order = {0};
    for (int axis = 0; axis < sizes.count; axis++) {
        const int other = axis - (axis > from), place = axis == from ? to : other + (other >= to);
        declared.items[place] = sizes.items[axis];
        add_line(context, &order, "%d", place);
    }
    append_statement(&importer->declarations,
                     format(context, "%s = nn.input(\"%s\", \"%s\", %s)", variable,
                            claim_tensor(importer, given->input->name), dtypes[dtype].name,
                            lua_list(context, declared)));
    if (from != to)
        convert(given, variable,
                format(context, "%s:transpose %s", variable, lua_list(context, order)));
    if (pixel && pixel->slice)
        convert(given, variable,
                format(context, "%s:slice { axis = %d, %s }", variable, from, pixel->slice));
}

static void apply_term(const Format *given, int term, Dtype dtype, const char *variable) {
    Context *context = given->importer->context;
    const Strings numbers = term_numbers(given, term);
    const char *operand = numbers.items[0];
    if (numbers.count > 1) {
        require_channels(given, numbers.count, terms[term].name);
        Strings shape = {0};
        for (int axis = channel_axis(given); axis < given->input->shape.rank; axis++)
            add_line(context, &shape, "%d", shape.count ? 1 : numbers.count);
        operand = format(context, "nn.constant(\"%s\", %s, %s)", dtypes[dtype].name,
                         lua_list(context, shape), lua_list(context, numbers));
    }
    convert(given, variable, format(context, "%s %s %s", variable, terms[term].symbol, operand));
}

/* The node that gives the input's bytes their scale and zero point, or null. */
static const OnnxNode *find_dequantizer(const OnnxModel *model, const char *name) {
    const OnnxNodes nodes = needed_nodes(model, model->graph.nodes, model->graph.outputs);
    EACH (entry, nodes) {
        const OnnxNode *node = *entry;
        if (!node->inputs.count || !node->outputs.count || !same_text(node->inputs.items[0], name))
            continue;
        if (has_word("DequantizeLinear QLinearConv QLinearMatMul", node->type)) return node;
        if (has_word("Identity Transpose Reshape Flatten Squeeze Unsqueeze", node->type))
            name = node->outputs.items[0];
    }
    return NULL;
}

/* The arguments of `quantize` that the model's own first step undoes. */
static const char *quantization_of(const Format *given) {
    Importer *importer = given->importer;
    const OnnxNode *node = find_dequantizer(importer->model, given->input->name);
    const char *parameters[] = {NULL, "0"};
    for (int i = 1; node && i <= COUNT_OF(parameters) && i < node->inputs.count; i++) {
        if (!*node->inputs.items[i]) continue;
        Symbol *symbol = (Symbol *)find_name(&importer->symbols, node->inputs.items[i]);
        const bool is_number =
            symbol && symbol->data && !symbol->flaw && count_of(symbol->data->shape) == 1;
        parameters[i - 1] = is_number ? tensor_of(importer, symbol) : NULL;
    }
    if (!parameters[0] || !parameters[1])
        refuse_format(given,
                      "the model takes %s, and has no one scale and zero point for that among its "
                      "initializers; give only a type of bytes, a layout and an order of channels",
                      dtypes[given->input->dtype].name);
    return format(importer->context, "%s:cast(\"f32\"), { zero_point = %s, dtype = \"%s\" }",
                  parameters[0], parameters[1], dtypes[given->input->dtype].name);
}

void declare_in_format(Importer *importer, const OnnxValue *input, Strings sizes,
                       const char *variable, const char *text) {
    Context *context = importer->context;
    const Format given = read_format(importer, input, text);
    const Dtype wanted = input->dtype, real = wanted == F64 ? F64 : F32;
    Dtype dtype = wanted;
    if (given.dtype) find_dtype(given.dtype, &dtype);
    declare(&given, dtype, sizes, variable);

    bool is_normalized = false;
    for (int term = 0; term < TERM_COUNT; term++) is_normalized |= given.term[term] != NULL;
    if (is_normalized && !is_float(wanted) && !is_byte(wanted))
        refuse_format(&given, "the model takes %s, which cannot be normalized",
                      dtypes[wanted].name);
    const bool is_quantized = is_byte(wanted) && (is_normalized || is_float(dtype)),
               is_shifted = is_byte(wanted) && is_byte(dtype) && dtype != wanted;
    if ((is_normalized || is_quantized || is_shifted) && dtype != real)
        convert(&given, variable, lua_cast(context, variable, dtype = real));
    for (int term = 0; term < TERM_COUNT; term++)
        if (given.term[term]) apply_term(&given, term, real, variable);
    if (is_quantized)
        convert(&given, variable,
                format(context, "%s:quantize(%s)", variable, quantization_of(&given)));
    else if (is_shifted)
        convert(&given, variable,
                format(context, "(%s %s 128):quantize(1, { dtype = \"%s\" })", variable,
                       wanted == I8 ? "-" : "+", dtypes[wanted].name));
    else if (dtype != wanted)
        convert(&given, variable, lua_cast(context, variable, wanted));
}
