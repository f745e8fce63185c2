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

static const char *lacks_in_packed_matmul(const Site *site) {
    const int64_t bits = integer_attribute(site, "bits", 4);
    if (bits != 2 && bits != 4 && bits != 8) return format(site->context, "%" PRId64 " bits", bits);
    return has_input(site, 4) ? "input 'g_idx'" : NULL;
}

static const char *translate_packed_matmul(Site *site) {
    if (has_input(site, 3) && input_symbol(site, 3)->dtype != U8)
        refuse_node(site, "its zero points must be packed integers, not floats");
    const char *x = input_tensor(site, 0), *packed = input_tensor(site, 1);
    const char *w = format(
        site->context,
        "packed_weights(%s, %s, { %" PRId64 ", %" PRId64 " }, %" PRId64 ", %" PRId64 ")", packed,
        format(site->context, "%s, %s", input_tensor(site, 2),
               has_input(site, 3) ? input_tensor(site, 3) : "nil"),
        required_integer(site, "N"), required_integer(site, "K"),
        integer_attribute(site, "bits", 4), required_integer(site, "block_size"));
    copy_input(site, 5, "bias");
    return layer_call(site, "nn.linear", "%s, %s", x, w);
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
    {"com.microsoft.QGemm", translate_linear_gemm, NULL, "alpha transA transB", .more_inputs = 8},
    {"com.microsoft.QLinearAdd", translate_linear_binary, "nn.add", "", BROADCASTS,
     .more_inputs = 7},
    {"com.microsoft.QLinearMul", translate_linear_binary, "nn.mul", "", BROADCASTS,
     .more_inputs = 7},
    {"com.microsoft.QLinearGlobalAveragePool", translate_linear_pool, NULL, "channels_last",
     .more_inputs = 4},
    {"com.microsoft.MatMulNBits", translate_packed_matmul, NULL,
     "K N accuracy_level bits block_size", .more_inputs = 5, .lacks = lacks_in_packed_matmul,
     .limits = "2, 4 or 8 bits, with packed zero points and no `g_idx`."},
    {0},
};
