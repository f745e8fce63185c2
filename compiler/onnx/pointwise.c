/* Arithmetic, logic, activations and casts. */
#include <math.h>

#include "onnx/site.h"

static const char *pass_through(Site *site) {
    bind_output(site, 0, input_symbol(site, 0));
    return NULL;
}

/* The attributes that are given become options, since the defaults are the language's too. */
static const char *translate_unary(Site *site) {
    const Strings names = split_words(site->context, site->row->attributes);
    EACH (name, names)
        if (find_attribute(site, *name))
            add_real_option(site, *name, real_attribute(site, *name, 0));
    return layer_call(site, site->row->function, "%s", input_tensor(site, 0));
}

/* What the spec works out is kept in doubles, in which 10 times the f32 0.7 falls short of 7. So it
 * is rounded to its own type before it is made whole. */
static const char *rounded_input(const Site *site) {
    const Symbol *x = input_symbol(site, 0);
    const char *tensor = input_tensor(site, 0);
    if (x->at_run_time || x->data || !is_float(x->dtype)) return tensor;
    return lua_cast(site->context, tensor, x->dtype);
}

static const char *translate_rounding(Site *site) {
    return layer_call(site, site->row->function, "%s", rounded_input(site));
}

/* Two operands from `first` on. One may be a Lua number, which then takes the other's type. */
static const char *operand_pair(const Site *site, int first) {
    const bool both_listed =
        input_symbol(site, first)->is_listed && input_symbol(site, first + 1)->is_listed;
    const char *a = both_listed ? input_tensor(site, first) : input_number(site, first);
    return format(site->context, "%s, %s", a, input_number(site, first + 1));
}

static const char *translate_binary(Site *site) {
    return layer_call(site, site->row->function, "%s", operand_pair(site, 0));
}

static const char *translate_where(Site *site) {
    const char *condition = input_tensor(site, 0);
    return layer_call(site, "nn.where", "%s, %s", condition, operand_pair(site, 1));
}

/* The first `count` inputs, combined by a chain of methods. */
static const char *chain(const Site *site, int count) {
    Text text = {.context = site->context};
    append(&text, "%s", input_tensor(site, 0));
    for (int i = 1; i < count; i++)
        append(&text, ":%s(%s)", site->row->function, input_number(site, i));
    return text.bytes;
}

static const char *translate_variadic(Site *site) {
    const int last = site->node->inputs.count - 1;
    if (last <= 0) return pass_through(site);
    const char *others = chain(site, last);
    return layer_call(site, format(site->context, "nn.%s", site->row->function), "%s, %s", others,
                      input_number(site, last));
}

static const char *translate_mean(Site *site) {
    const int count = site->node->inputs.count;
    return layer_call(site, "nn.div", "%s, %d", chain(site, count), count);
}

static const char *translate_div(Site *site) {
    return layer_call(site, is_float(site->result->dtype) ? "nn.div" : "nn.trunc_div", "%s",
                      operand_pair(site, 0));
}

/* The exponent may have another type, and would lose too much as an f16 or a bf16. */
static const char *translate_power(Site *site) {
    const Symbol *exponent = input_symbol(site, 1);
    const Dtype dtype = site->result->dtype;
    if (!is_float(dtype) && exponent->dtype != dtype) {
        const char *integers = input_tensor(site, 0);
        return layer_call(site, "integer_power", "%s, %s", integers, input_tensor(site, 1));
    }
    const bool is_number = exponent->is_listed && exponent->rank == 0;
    const Dtype common = is_number || exponent->dtype == dtype ? dtype : working_type(dtype);
    const char *base = input_as(site, 0, common);
    const char *power = layer_call(site, "nn.power", "%s, %s", base,
                                   is_number ? input_number(site, 1) : input_as(site, 1, common));
    return common == dtype ? power : lua_cast(site->context, power, dtype);
}

static const char *translate_mod(Site *site) {
    if (integer_attribute(site, "fmod", 0))
        return layer_call(site, "nn.fmod", "%s", operand_pair(site, 0));
    return layer_call(site, is_float(site->result->dtype) ? "float_mod" : "nn.mod", "%s",
                      operand_pair(site, 0));
}

static const char *translate_is_nan(Site *site) {
    const char *x = input_tensor(site, 0);
    return layer_call(site, "nn.ne", "%s, %s", x, x);
}

static const char *translate_is_infinite(Site *site) {
    const bool above = integer_attribute(site, "detect_positive", 1);
    const bool below = integer_attribute(site, "detect_negative", 1);
    const char *x = input_tensor(site, 0);
    if (above && below) return layer_call(site, "nn.eq", "%s:abs(), math.huge", x);
    if (above || below) return layer_call(site, "nn.eq", "%s, %smath.huge", x, below ? "-" : "");
    return layer_call(site, "nn.fill", "\"bool\", %s:shape(), false", x);
}

static const char *translate_shift(Site *site) {
    if (!find_attribute(site, "direction")) refuse_node(site, "it needs the attribute 'direction'");
    const bool left = same_text(choice_attribute(site, "direction", "LEFT RIGHT"), "LEFT");
    return layer_call(site, left ? "nn.shift_left" : "nn.shift_right", "%s", operand_pair(site, 0));
}

static const char *translate_shrink(Site *site) {
    add_real_option(site, "threshold", real_attribute(site, "lambd", 0.5));
    add_real_option(site, "bias", real_attribute(site, "bias", 0));
    return call_on_inputs(site, 1);
}

static const char *translate_relu(Site *site) {
    if (is_float(site->result->dtype)) return translate_unary(site);
    return layer_call(site, "nn.maximum", "%s, 0", input_tensor(site, 0));
}

static const char *translate_leaky_relu(Site *site) {
    const double alpha = real_attribute(site, "alpha", 0.01);
    const char *x = input_tensor(site, 0);
    if (alpha < 0) return layer_call(site, "prelu", "%s, %s", x, lua_single(site->context, alpha));
    add_real_option(site, "alpha", alpha);
    return layer_call(site, "nn.relu", "%s", x);
}

static const char *translate_selu(Site *site) {
    return layer_call(site, "nn.mul", "%s:elu { alpha = %s }, %s", input_tensor(site, 0),
                      lua_single(site->context, real_attribute(site, "alpha", 1.6732632423543772)),
                      lua_single(site->context, real_attribute(site, "gamma", 1.0507009873554805)));
}

static const char *translate_gelu(Site *site) {
    if (same_text(choice_attribute(site, "approximate", "none tanh"), "tanh"))
        add_option(site, "approximate = \"tanh\"");
    return layer_call(site, "nn.gelu", "%s", input_tensor(site, 0));
}

static bool is_plain_bound(const Site *site, int index) {
    if (!has_input(site, index)) return true;
    const Symbol *bound = input_symbol(site, index);
    return is_literal_list(bound) && bound->rank == 0 && is_float(bound->dtype) &&
           !isnan(bound->elements.items[0].number.real);
}

static const char *translate_clip(Site *site) {
    const bool has_low = has_input(site, 1), has_high = has_input(site, 2);
    if (is_float(site->result->dtype) && is_plain_bound(site, 1) && is_plain_bound(site, 2)) {
        if (has_low) add_option(site, "min = %s", input_number(site, 1));
        if (has_high) add_option(site, "max = %s", input_number(site, 2));
        return translate_unary(site);
    }
    if (!has_low && !has_high) return pass_through(site);
    const char *x = input_tensor(site, 0);
    if (!has_high) return layer_call(site, "nn.maximum", "%s, %s", x, input_number(site, 1));
    if (has_low) x = format(site->context, "%s:maximum(%s)", x, input_number(site, 1));
    return layer_call(site, "nn.minimum", "%s, %s", x, input_number(site, 2));
}

static const char *cast_to(Site *site, Dtype dtype) {
    if (input_symbol(site, 0)->dtype == dtype) return pass_through(site);
    site->result->dtype = dtype;
    site->result->at_run_time = input_symbol(site, 0)->at_run_time;
    return layer_call(site, "nn.cast", "%s, \"%s\"", rounded_input(site), dtypes[dtype].name);
}

static const char *cast_lacks(const Site *site) {
    Dtype dtype = F32;
    const char *lacking = find_onnx_dtype(site->context, required_integer(site, "to"), &dtype);
    return lacking ? format(site->context, "to the type %s", lacking) : NULL;
}

static const char *translate_cast(Site *site) {
    Dtype dtype = F32;
    find_onnx_dtype(site->context, required_integer(site, "to"), &dtype);
    return cast_to(site, dtype);
}

static const char *translate_cast_like(Site *site) {
    return cast_to(site, input_symbol(site, 1)->dtype);
}

static bool is_known_zero(const Site *site, int index) {
    if (!has_input(site, index)) return false;
    const Symbol *symbol = input_symbol(site, index);
    return is_literal_list(symbol) && symbol->elements.count == 1 &&
           real_of(symbol->elements.items[0].number, symbol->dtype) == 0;
}

static const char *translate_dropout(Site *site) {
    if (has_input(site, 2) && !is_known_zero(site, 2) && !is_known_zero(site, 1))
        refuse_node(site, "training dropout is not supported; export the model for inference");
    if (is_output_read(site, 1)) {
        const Dtype dtype = site->importer->model->opset < 10 ? site->result->dtype : BOOL;
        const char *ones =
            format(site->context, "nn.fill(\"%s\", %s:shape(), %s)", dtypes[dtype].name,
                   input_tensor(site, 0), dtype == BOOL ? "true" : "1");
        define_output(site, 1, assign(site, site->node->outputs.items[1], ones), dtype,
                      site->result->rank);
    }
    return pass_through(site);
}

#define UNARY(name, function)                                                                      \
    { name, translate_unary, function, .attributes = "" }
#define WITH_ALPHA(name, function, others)                                                         \
    { name, translate_unary, function, "alpha" others, .limits = "`alpha` is not negative." }
#define BINARY(name, function, traits, folder)                                                     \
    { name, translate_binary, function, "", BROADCASTS | (traits), 1, .fold = (folder) }
#define ARITHMETIC(name, function) BINARY(name, function, 0, fold_arithmetic)
#define TEST(name, function, folder) BINARY(name, function, GIVES_BOOLS, folder)

const OnnxOperator onnx_pointwise[] = {
    ARITHMETIC("Add", "nn.add"),
    ARITHMETIC("Sub", "nn.sub"),
    ARITHMETIC("Mul", "nn.mul"),
    {"Div", translate_div, NULL, "", BROADCASTS, .more_inputs = 1, .fold = fold_arithmetic},
    {"Mod", translate_mod, NULL, "fmod", BROADCASTS, .more_inputs = 1, .fold = fold_arithmetic},
    {"Pow", translate_power, NULL, "", BROADCASTS, .more_inputs = 1},
    {"Sum", translate_variadic, "add", "", BROADCASTS, .more_inputs = ANY_NUMBER},
    {"Min", translate_variadic, "minimum", "", BROADCASTS, .more_inputs = ANY_NUMBER},
    {"Max", translate_variadic, "maximum", "", BROADCASTS, .more_inputs = ANY_NUMBER},
    {"Mean", translate_mean, "add", "", BROADCASTS, .more_inputs = ANY_NUMBER},
    TEST("Equal", "nn.eq", fold_equal),
    TEST("Less", "nn.lt", NULL),
    TEST("LessOrEqual", "nn.le", NULL),
    TEST("Greater", "nn.gt", NULL),
    TEST("GreaterOrEqual", "nn.ge", NULL),
    TEST("And", "nn.logical_and", NULL),
    TEST("Or", "nn.logical_or", NULL),
    TEST("Xor", "nn.logical_xor", NULL),
    {"Not", translate_unary, "nn.logical_not", "", .traits = ANY_OPSET},
    {"IsNaN", translate_is_nan, NULL, "", .traits = GIVES_BOOLS},
    {"IsInf", translate_is_infinite, NULL, "detect_negative detect_positive",
     .traits = GIVES_BOOLS},
    BINARY("BitwiseAnd", "nn.bitwise_and", 0, NULL),
    BINARY("BitwiseOr", "nn.bitwise_or", 0, NULL),
    BINARY("BitwiseXor", "nn.bitwise_xor", 0, NULL),
    UNARY("BitwiseNot", "nn.bitwise_not"),
    {"BitShift", translate_shift, NULL, "direction", BROADCASTS, .more_inputs = 1},
    {"Where", translate_where, NULL, "", BROADCASTS | SELECTS, .more_inputs = 2,
     .fold = fold_where},
    UNARY("Abs", "nn.abs"),
    {"Erf", translate_unary, "nn.erf", "", .traits = IN_FLOATS},
    UNARY("Sign", "sign"),
    UNARY("Neg", "nn.neg"),
    UNARY("Reciprocal", "nn.reciprocal"),
    UNARY("Sqrt", "nn.sqrt"),
    UNARY("Exp", "nn.exp"),
    UNARY("Log", "nn.log"),
    {"Ceil", translate_rounding, "nn.ceil", .attributes = ""},
    {"Floor", translate_rounding, "nn.floor", .attributes = ""},
    {"Round", translate_rounding, "nn.round", .attributes = ""},
    UNARY("Sin", "nn.sin"),
    UNARY("Cos", "nn.cos"),
    UNARY("Tan", "nn.tan"),
    UNARY("Asin", "nn.asin"),
    UNARY("Acos", "nn.acos"),
    UNARY("Atan", "nn.atan"),
    UNARY("Sinh", "nn.sinh"),
    UNARY("Cosh", "nn.cosh"),
    UNARY("Tanh", "nn.tanh"),
    UNARY("Asinh", "nn.asinh"),
    UNARY("Acosh", "nn.acosh"),
    UNARY("Atanh", "nn.atanh"),
    UNARY("Sigmoid", "nn.sigmoid"),
    UNARY("Softplus", "nn.softplus"),
    UNARY("Softsign", "nn.softsign"),
    UNARY("Mish", "nn.mish"),
    UNARY("HardSwish", "nn.hard_swish"),
    WITH_ALPHA("Elu", "nn.elu", ""),
    WITH_ALPHA("Celu", "nn.celu", ""),
    WITH_ALPHA("Swish", "nn.swish", ""),
    WITH_ALPHA("HardSigmoid", "nn.hard_sigmoid", " beta"),
    {"Selu", translate_selu, NULL, "alpha gamma", .limits = "`alpha` is not negative."},
    {"ThresholdedRelu", translate_unary, "nn.thresholded_relu", .attributes = "alpha"},
    {"Shrink", translate_shrink, "shrink", "bias lambd", .traits = IN_FLOATS},
    {"Relu", translate_relu, "nn.relu", .attributes = ""},
    {"LeakyRelu", translate_leaky_relu, .attributes = "alpha"},
    {"PRelu", translate_binary, "prelu", "", .more_inputs = 1},
    {"Gelu", translate_gelu, .attributes = "approximate"},
    {"Clip", translate_clip, "nn.clip", "min max", .more_inputs = 2},
    {"Cast", translate_cast, NULL, "to saturate round_mode", .fold = fold_cast,
     .lacks = cast_lacks},
    {"CastLike", translate_cast_like, NULL, "saturate round_mode", .more_inputs = 1},
    {"Identity", pass_through, NULL, "", .traits = ANY_OPSET},
    {"Dropout", translate_dropout, NULL, "ratio seed", .more_inputs = 2,
     .limits = "Not in training mode, unless the ratio is 0."},
    {0},
};
