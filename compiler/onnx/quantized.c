/* Quantized operators. Each QLinear one is a float operator between dequantizing and quantizing, as
 * it is in a QDQ model, and the planner makes the same integer step of both. */
#include <inttypes.h>

#include "onnx/operators.h"

/* The options that say how a scale and a zero point apply. A scalar needs no axis. */
static void add_granularity(Site *site) {
    copy_input(site, 2, "zero_point");
    if (input_symbol(site, 1)->rank)
        add_option(site, "axis = %" PRId64, integer_attribute(site, "axis", 1));
    const int64_t block = integer_attribute(site, "block_size", 0);
    if (block) add_option(site, "block = %" PRId64, block);
}

static const char *translate_quantize(Site *site) {
    const int64_t wanted = integer_attribute(site, "output_dtype", 0);
    const Symbol *zero_point = has_input(site, 2) ? input_symbol(site, 2) : NULL;
    const bool has_nibbles = wanted == ONNX_UINT4 || wanted == ONNX_INT4 ||
                             (zero_point && zero_point->data && zero_point->data->has_nibbles);
    site->result->dtype = zero_point               ? zero_point->dtype
                          : wanted == ONNX_INT4    ? I8
                          : wanted && !has_nibbles ? type_attribute(site, "output_dtype", U8)
                                                   : U8;
    Dtype precision = input_symbol(site, 1)->dtype;
    if (integer_attribute(site, "precision", 0)) precision = type_attribute(site, "precision", F32);
    if (!is_float(precision)) precision = F32;
    add_granularity(site);
    if (!zero_point) add_option(site, "dtype = \"%s\"", dtypes[site->result->dtype].name);
    if (has_nibbles) add_option(site, "bits = 4");
    const char *x = input_as(site, 0, precision);
    return layer_call(site, "nn.quantize", "%s, %s", x, input_as(site, 1, precision));
}

static const char *translate_dequantize(Site *site) {
    Dtype *dtype = &site->result->dtype;
    *dtype = input_symbol(site, 1)->dtype;
    if (integer_attribute(site, "output_dtype", 0))
        *dtype = type_attribute(site, "output_dtype", F32);
    add_granularity(site);
    const char *x = input_tensor(site, 0);
    return layer_call(site, "nn.dequantize", "%s, %s", x, input_as(site, 1, *dtype));
}

static const char *translate_dynamic_quantize(Site *site) {
    const char *results =
        assign(site, site->result->name,
               layer_call(site, "quantize_by_range", "%s", input_tensor(site, 0)));
    define_output(site, 0, format(site->context, "%s.y", results), U8, site->result->rank);
    define_output(site, 1, format(site->context, "%s.scale", results), F32, 0);
    define_output(site, 2, format(site->context, "%s.zero_point", results), U8, 0);
    return NULL;
}

static const char *translate_matmul_integer(Site *site) {
    copy_input(site, 2, "a_zero_point");
    copy_input(site, 3, "b_zero_point");
    site->result->dtype = I32;
    return translate_matmul(site);
}

static const char *translate_conv_integer(Site *site) {
    copy_input(site, 2, "x_zero_point");
    copy_input(site, 3, "w_zero_point");
    site->result->dtype = I32;
    return convolution_call(site, input_tensor(site, 0), input_tensor(site, 1));
}

/* "SCALE, ZERO_POINT", from that input and the next. */
static const char *parameters_at(const Site *site, int index) {
    const char *scale = input_as(site, index, F32);
    return format(site->context, "%s, %s", scale,
                  has_input(site, index + 1) ? input_tensor(site, index + 1) : "nil");
}

/* The input at `index`, by the parameters that follow it. As vectors, they run along `axis`. */
static const char *real_input(const Site *site, int index, int axis) {
    const char *x = input_tensor(site, index);
    return assign(
        site, input_symbol(site, index)->name,
        format(site->context, "to_real(%s, %s, %d)", x, parameters_at(site, index + 1), axis));
}

/* Quantizes `y` by the parameters at `index`. With no zero point, it has the first input's type. */
static const char *quantized_result(Site *site, const char *y, int index) {
    if (has_input(site, index + 1)) site->result->dtype = input_symbol(site, index + 1)->dtype;
    return format(site->context, "to_bytes(%s, %s, \"%s\")", y, parameters_at(site, index),
                  dtypes[site->result->dtype].name);
}

/* An i32 bias counts in the product of the scales of the two factors. */
static const char *real_bias(const Site *site, int index) {
    const char *bias = input_tensor(site, index), *scale = input_as(site, 1, F32);
    return format(site->context, "to_real(%s, %s * %s, nil, -1)", bias, scale,
                  input_as(site, 4, F32));
}

static const char *translate_linear_conv(Site *site) {
    const char *x = real_input(site, 0, 1), *w = real_input(site, 3, 0);
    if (has_input(site, 8)) add_option(site, "bias = %s", real_bias(site, 8));
    return quantized_result(site, convolution_call(site, x, w), 6);
}

static const char *translate_linear_matmul(Site *site) {
    const int left = input_symbol(site, 0)->rank, right = input_symbol(site, 3)->rank;
    site->result->rank = left >= 2 && right >= 2 ? (int)larger(left, right) : UNKNOWN_RANK;
    const char *a = real_input(site, 0, -2), *b = real_input(site, 3, -1);
    return quantized_result(site, layer_call(site, "nn.matmul", "%s, %s", a, b), 6);
}

static const char *translate_linear_gemm(Site *site) {
    Context *context = site->context;
    const bool by_rows = integer_attribute(site, "transB", 0);
    const char *a = real_input(site, 0, 0), *b = real_input(site, 3, !by_rows);
    if (integer_attribute(site, "transA", 0)) a = format(context, "%s:transpose { 1, 0 }", a);
    const char *y = layer_call(site, by_rows ? "nn.linear" : "nn.matmul", "%s, %s", a, b);
    if (has_input(site, 6)) y = format(context, "%s + %s", y, real_bias(site, 6));
    const double alpha = real_attribute(site, "alpha", 1);
    if (alpha != 1) y = format(context, "(%s) * %s", y, lua_single(context, alpha));
    if (has_input(site, 7)) return quantized_result(site, y, 7);
    site->result->dtype = F32;
    return y;
}

static const char *translate_linear_binary(Site *site) {
    const char *a = real_input(site, 0, 0), *b = real_input(site, 3, 0);
    return quantized_result(site, layer_call(site, site->row->function, "%s, %s", a, b), 6);
}

static const char *translate_linear_pool(Site *site) {
    const char *x = real_input(site, 0, 0);
    if (integer_attribute(site, "channels_last", 0))
        add_option(site, "axes = { table.unpack(axes_from(%s, 1), 1, %s:rank() - 2) }", x, x);
    else
        add_option(site, "axes = %s", axes_from(site, 2));
    add_option(site, "keep_dims = true");
    return quantized_result(site, layer_call(site, "nn.mean", "%s", x), 3);
}

static const char *translate_linear_softmax(Site *site) {
    const char *x = real_input(site, 0, 0);
    const int64_t axis = integer_attribute(site, "axis", -1);
    if (required_integer(site, "opset") < 13)
        add_option(site, "axes = %s", axes_from(site, axis));
    else
        add_option(site, "axes = %" PRId64, axis);
    return quantized_result(site, layer_call(site, "nn.softmax", "%s", x), 3);
}

/* Operators that hand their attributes to a float one, which their row's function names */

/* A new name in the model for `floats`, which stand for the input at `index`. */
static const char *name_floats(const Site *site, int index, const char *floats) {
    const Symbol *bytes = input_symbol(site, index);
    Names *symbols = &site->importer->symbols;
    const char *name = format(site->context, "input %d of %s", index, site->node->outputs.items[0]);
    while (find_name(symbols, name)) name = format(site->context, "%s'", name);
    Symbol *symbol = NEW(site->context, Symbol);
    *symbol = (Symbol){name, F32, bytes->rank, floats, .at_run_time = site->result->at_run_time};
    add_name(site->context, symbols, name, symbol);
    return name;
}

static void add_real_input(const Site *site, Strings *inputs, int index) {
    const char *name = name_floats(site, index, real_input(site, index, 0));
    PUSH(site->context, *inputs, name);
}

static const char *translate_in_floats(const Site *site, Strings inputs) {
    OnnxNode node = *site->node;
    node.inputs = inputs;
    Site floats = *site;
    floats.node = &node;
    floats.row = find_onnx_operator(site->row->function);
    return floats.row->translate(&floats);
}

static const char *translate_linear_unary(Site *site) {
    Strings inputs = {0};
    add_real_input(site, &inputs, 0);
    return quantized_result(site, translate_in_floats(site, inputs), 3);
}

static const char *lacks_in_linear_pool(const Site *site) {
    return integer_attribute(site, "channels_last", 0) ? "channels_last" : NULL;
}

static const char *translate_linear_concat(Site *site) {
    Strings inputs = {0};
    site->result->dtype = input_symbol(site, 2)->dtype;
    site->result->rank = input_symbol(site, 2)->rank;
    for (int i = 2; i < site->node->inputs.count; i += 3) add_real_input(site, &inputs, i);
    return quantized_result(site, translate_in_floats(site, inputs), 0);
}

static const char *translate_linear_where(Site *site) {
    Strings inputs = {0};
    PUSH(site->context, inputs, site->node->inputs.items[0]);
    add_real_input(site, &inputs, 1);
    add_real_input(site, &inputs, 4);
    return quantized_result(site, translate_in_floats(site, inputs), 7);
}

/* It has the inputs of LSTM, and then the parameters of its two sets of weights. */
static const char *translate_quantized_lstm(Site *site) {
    enum { FLOAT_INPUTS = 8 };
    const char *weights[2];
    for (int i = 0; i < 2; i++) {
        const char *w = input_tensor(site, 1 + i);
        weights[i] = name_floats(site, 1 + i,
                                 format(site->context, "real_gates(%s, %s)", w,
                                        parameters_at(site, FLOAT_INPUTS + 2 * i)));
    }
    Strings inputs = {0};
    for (int i = 0; i < FLOAT_INPUTS; i++)
        PUSH(site->context, inputs,
             i == 1 || i == 2 ? weights[i - 1] : site->node->inputs.items[i]);
    return translate_in_floats(site, inputs);
}

/* Weights in blocks */

static const char *lacks_in_packed(const Site *site) {
    const int64_t bits = integer_attribute(site, "bits", 4);
    if (bits != 2 && bits != 4 && bits != 8) return format(site->context, "%" PRId64 " bits", bits);
    return NULL;
}

static const char *lacks_in_packed_matmul(const Site *site) {
    return has_input(site, 4) ? "input 'g_idx'" : lacks_in_packed(site);
}

/* "SCALES, ZERO_POINTS", each in its own type. */
static const char *block_parameters(const Site *site) {
    const char *scales = input_tensor(site, 2);
    return format(site->context, "%s, %s", scales,
                  has_input(site, 3) ? input_tensor(site, 3) : "nil");
}

static const char *translate_block_gather(Site *site) {
    const Symbol *data = input_symbol(site, 0);
    const int64_t axis = integer_attribute(site, "quantize_axis", 1),
                  bits = integer_attribute(site, "bits", 4),
                  block = integer_attribute(site, "block_size", 128);
    const char *integers = input_tensor(site, 0), *table;
    if (data->dtype == I8 || (data->data && data->data->has_nibbles)) {
        copy_input(site, 3, "zero_point");
        add_option(site, "axis = %" PRId64 ", block = %" PRId64, axis, block);
        table = layer_call(site, "nn.dequantize", "%s, %s", integers, input_tensor(site, 2));
    } else {
        if (data->rank != 2 || (axis != 1 && axis != -1))
            refuse_node(site, "a table of u8 must be a matrix with blocks along its rows");
        table = format(site->context,
                       "packed_weights(%s, %s, { %s:dim(0), %s:dim(1) * %" PRId64 " }, %" PRId64
                       ", %" PRId64 ")",
                       integers, block_parameters(site), integers, integers, 8 / bits, bits, block);
    }
    site->result->dtype = input_symbol(site, 2)->dtype;
    site->result->rank =
        changed_rank(changed_rank(data->rank, -1, 1), 1, input_symbol(site, 1)->rank);
    add_option(site, "axis = %" PRId64, integer_attribute(site, "gather_axis", 0));
    return layer_call(site, "nn.gather", "%s, %s", table, input_tensor(site, 1));
}

static const char *translate_packed_matmul(Site *site) {
    const char *x = input_tensor(site, 0), *packed = input_tensor(site, 1);
    const char *w =
        format(site->context, "%s, %s, { %" PRId64 ", %" PRId64 " }, %" PRId64 ", %" PRId64, packed,
               block_parameters(site), required_integer(site, "N"), required_integer(site, "K"),
               integer_attribute(site, "bits", 4), required_integer(site, "block_size"));
    copy_input(site, 5, "bias");
    if (has_input(site, 3) && is_float(input_symbol(site, 3)->dtype))
        return layer_call(site, "linear_with_offsets", "%s, %s", x, w);
    return layer_call(site, "nn.linear", "%s, packed_weights(%s)", x, w);
}

#define CONV "auto_pad dilations group kernel_shape pads strides"
#define BYTES "8-bit and 4-bit integers"

const OnnxOperator onnx_quantized[] = {
    {"QuantizeLinear", translate_quantize, NULL, "axis block_size output_dtype precision saturate",
     .more_inputs = 2, .limits = "To " BYTES "."},
    {"DequantizeLinear", translate_dequantize, NULL, "axis block_size output_dtype",
     .more_inputs = 2, .limits = "From " BYTES ", and `i32`."},
    {"DynamicQuantizeLinear", translate_dynamic_quantize, NULL, "", .more_inputs = 0},
    {"MatMulInteger", translate_matmul_integer, NULL, "", BROADCASTS, .more_inputs = 3},
    {"ConvInteger", translate_conv_integer, NULL, CONV, .more_inputs = 3},
    {"QLinearConv", translate_linear_conv, NULL, CONV, .more_inputs = 8},
    {"QLinearMatMul", translate_linear_matmul, NULL, "", .more_inputs = 7},
    {"com.microsoft.QuantizeLinear", translate_quantize, NULL, "axis", .more_inputs = 2,
     .limits = "To " BYTES "."},
    {"com.microsoft.DequantizeLinear", translate_dequantize, NULL, "axis", .more_inputs = 2,
     .limits = "From " BYTES ", and `i32`."},
    {"com.microsoft.QGemm", translate_linear_gemm, NULL, "alpha transA transB", .more_inputs = 8},
    {"com.microsoft.QLinearAdd", translate_linear_binary, "nn.add", "", BROADCASTS,
     .more_inputs = 7},
    {"com.microsoft.QLinearMul", translate_linear_binary, "nn.mul", "", BROADCASTS,
     .more_inputs = 7},
    {"com.microsoft.QLinearGlobalAveragePool", translate_linear_pool, NULL, "channels_last",
     .more_inputs = 4},
    {"com.microsoft.QLinearSoftmax", translate_linear_softmax, NULL, "axis opset",
     .more_inputs = 4},
    {"com.microsoft.QLinearSigmoid", translate_linear_unary, "Sigmoid", "", .more_inputs = 4},
    {"com.microsoft.QLinearLeakyRelu", translate_linear_unary, "LeakyRelu", "alpha",
     .more_inputs = 4},
    {"com.microsoft.QLinearAveragePool", translate_linear_unary, "AveragePool",
     "auto_pad ceil_mode channels_last count_include_pad kernel_shape pads strides",
     .more_inputs = 4, .lacks = lacks_in_linear_pool,
     .limits = "1 to 3 space axes, and no `channels_last`."},
    {"com.microsoft.QLinearConcat", translate_linear_concat, "Concat", "axis",
     .more_inputs = ANY_NUMBER},
    {"com.microsoft.QLinearWhere", translate_linear_where, "Where", "", BROADCASTS | SELECTS,
     .more_inputs = 8},
    {"com.microsoft.DynamicQuantizeLSTM", translate_quantized_lstm, "LSTM",
     "activation_alpha activation_beta activations clip direction hidden_size input_forget",
     .more_inputs = 11, .limits = "It runs as `LSTM` in `f32`, and stores its weights as that."},
    {"com.microsoft.GatherBlockQuantized", translate_block_gather, NULL,
     "bits block_size gather_axis quantize_axis", .more_inputs = 3, .lacks = lacks_in_packed,
     .limits = "2, 4 or 8 bits. A table of `u8` is a matrix, with blocks along its rows."},
    {"com.microsoft.MatMulNBits", translate_packed_matmul, NULL,
     "K N accuracy_level bits block_size", .more_inputs = 5, .lacks = lacks_in_packed_matmul,
     .limits = "2, 4 or 8 bits, and no `g_idx`."},
    {0},
};
