/* Matrix products. */
#include <math.h>
#include <string.h>

#include "onnx/operators.h"

const char *translate_matmul(Site *site) {
    const int left = input_symbol(site, 0)->rank, right = input_symbol(site, 1)->rank;
    if (site->result->rank > 0 && (left == 1 || right == 1)) site->result->rank--;
    const char *a = input_tensor(site, 0);
    return layer_call(site, "nn.matmul", "%s, %s", a, input_tensor(site, 1));
}

/* From opset 29, A may be a vector or a batch of matrices. */
static const char *left_operand(Site *site) {
    const char *a = input_tensor(site, 0);
    if (site->importer->model->opset < 29) site->result->rank = 2;
    if (!integer_attribute(site, "transA", 0)) return a;
    return format(site->context,
                  site->result->rank == 2 ? "%s:transpose { 1, 0 }" : "swap_last_axes(%s)", a);
}

static const char *scaled(const Site *site, const char *tensor, double factor) {
    if (factor == 1) return tensor;
    return format(site->context, "%s * %s", tensor, lua_single(site->context, factor));
}

/* Whether C has one element for each row of B, as a linear layer's bias has. */
static bool has_plain_bias(const Site *site) {
    const OnnxTensor *b = input_symbol(site, 1)->data, *c = input_symbol(site, 2)->data;
    return b && c && c->shape.rank == 1 && c->shape.size[0] == b->shape.size[0];
}

/* Whether a factor can multiply integers as they are, and is written without rounding. */
static bool is_small_whole(double factor) {
    return factor == trunc(factor) && fabs(factor) <= 0x1p24;
}

static const char *translate_gemm(Site *site) {
    const double alpha = real_attribute(site, "alpha", 1), beta = real_attribute(site, "beta", 1);
    const bool by_rows = integer_attribute(site, "transB", 0);
    const char *a = left_operand(site);
    const char *b = input_tensor(site, 1);
    const char *function = by_rows ? "nn.linear" : "nn.matmul";
    const char *c = has_input(site, 2) && beta != 0 ? input_tensor(site, 2) : NULL;
    if (!is_float(site->result->dtype) && !(is_small_whole(alpha) && is_small_whole(beta)))
        return format(site->context, "blend_integers(%s, %s, %s, %s)",
                      layer_call(site, function, "%s, %s", a, b), c ? c : "0",
                      lua_single(site->context, alpha), lua_single(site->context, beta));
    if (c) c = scaled(site, c, beta);
    if (c && by_rows && alpha == 1 && has_plain_bias(site)) {
        add_option(site, "bias = %s", c);
        c = NULL;
    }
    const char *y = scaled(site, layer_call(site, function, "%s, %s", a, b), alpha);
    return c ? format(site->context, "%s + %s", y, c) : y;
}

/* The rank is plain to see where the result's term is letters alone. */
static const char *translate_einsum(Site *site) {
    Context *context = site->context;
    const OnnxAttribute *attribute = find_attribute(site, "equation");
    if (!attribute || attribute->strings.count != 1)
        refuse_node(site, "it needs the attribute 'equation', as one string");
    const char *equation = attribute->strings.items[0], *arrow = strstr(equation, "->");
    site->result->rank = arrow && !strpbrk(arrow, ". \t")
                             ? (int)smaller((int64_t)strlen(arrow + 2), MAX_RANK)
                             : UNKNOWN_RANK;
    Strings operands = {0};
    for (int i = 0; i < site->node->inputs.count; i++)
        PUSH(context, operands, input_tensor(site, i));
    return layer_call(site, "nn.einsum", "%s, %s", lua_string(context, equation),
                      lua_list(context, operands));
}

const OnnxOperator onnx_products[] = {
    {"MatMul", translate_matmul, NULL, "", BROADCASTS | TOTALS, .more_inputs = 1},
    {"Gemm", translate_gemm, NULL, "alpha beta transA transB", TOTALS, .more_inputs = 2},
    {"Einsum", translate_einsum, NULL, "equation", TOTALS, .more_inputs = ANY_NUMBER},
    {0},
};
