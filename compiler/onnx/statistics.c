/* Reductions, softmax and normalization. */
#include <inttypes.h>

#include "onnx/site.h"

/* `count` axes go, unless they are kept. */
static void drop_axes(Site *site, int count) {
    if (integer_attribute(site, "keepdims", 1))
        add_option(site, "keep_dims = true");
    else if (count == UNKNOWN_RANK || count > site->result->rank)
        site->result->rank = UNKNOWN_RANK;
    else
        site->result->rank -= count;
}

/* No axes mean all of them, unless the node says that they mean none. */
static void add_reduced_axes(Site *site) {
    Symbol *axes = find_setting(site, 1, "axes", I64);
    const int count = axes ? listed_count(axes) : 0;
    const bool as_listed = integer_attribute(site, "noop_with_empty_axes", 0);
    if (as_listed || count > 0)
        add_option(site, "axes = %s", axes ? list_of(site, axes) : "{}");
    else if (count == UNKNOWN_RANK)
        add_option(site, "axes = unless_empty(%s)", list_of(site, axes));
    drop_axes(site, count || as_listed ? count : site->result->rank);
}

static const char *translate_reduce(Site *site) {
    add_reduced_axes(site);
    return layer_call(site, site->row->function, "%s", input_tensor(site, 0));
}

static const char *translate_named_reduce(Site *site) {
    add_reduced_axes(site);
    const char *reduction = site->row->function;
    return layer_call(site, has_word("min max", reduction) ? "extreme" : "nn.reduce", "%s, \"%s\"",
                      input_tensor(site, 0), reduction);
}

/* For a reduction that the language has for floats only. */
static const char *reduce_by_type(Site *site, const char *(*of_floats)(Site *site),
                                  const char *integer_helper) {
    if (is_float(site->result->dtype)) return of_floats(site);
    add_reduced_axes(site);
    return layer_call(site, integer_helper, "%s", input_tensor(site, 0));
}

static const char *translate_reduce_mean(Site *site) {
    return reduce_by_type(site, translate_reduce, "integer_mean");
}

static const char *translate_norm1(Site *site) {
    return reduce_by_type(site, translate_named_reduce, "integer_norm1");
}

static const char *translate_norm2(Site *site) {
    return reduce_by_type(site, translate_named_reduce, "integer_norm2");
}

static const char *translate_log_sum_exp(Site *site) {
    return reduce_by_type(site, translate_reduce, "integer_log_sum_exp");
}

static const char *translate_sum_square(Site *site) {
    add_reduced_axes(site);
    const char *x = input_tensor(site, 0);
    return layer_call(site, "nn.sum", "%s * %s", x, x);
}

static const char *translate_log_sum(Site *site) {
    return format(site->context, "%s:log()", translate_reduce(site));
}

static const char *translate_position(Site *site) {
    add_option(site, "axes = %" PRId64, integer_attribute(site, "axis", 0));
    drop_axes(site, 1);
    site->result->dtype = I64;
    const bool last = integer_attribute(site, "select_last_index", 0);
    return layer_call(site, last ? "last_index" : "nn.reduce_index", "%s, \"%s\"",
                      input_tensor(site, 0), site->row->function);
}

/* Before opset 13, the axis was the first of all those that are normalized. */
static const char *translate_softmax(Site *site) {
    if (site->importer->model->opset < 13)
        add_option(site, "axes = %s", axes_from(site, integer_attribute(site, "axis", 1)));
    else
        add_option(site, "axes = %" PRId64, integer_attribute(site, "axis", -1));
    return layer_call(site, site->row->function, "%s", input_tensor(site, 0));
}

static const char *translate_cumsum(Site *site) {
    add_option(site, "axis = %s", number_in(site, required_setting(site, 1, "axis", I64)));
    copy_flag(site, "exclusive", "exclusive");
    copy_flag(site, "reverse", "reverse");
    return call_on_inputs(site, 1);
}

static const char *translate_lp_normalization(Site *site) {
    const int64_t p = integer_attribute(site, "p", 2);
    if (p != 1 && p != 2) refuse_node(site, "its p must be 1 or 2, not %" PRId64, p);
    add_option(site, "axes = %" PRId64, integer_attribute(site, "axis", -1));
    return layer_call(site, "normalize", "%s, \"norm%d\"", input_tensor(site, 0), (int)p);
}

static const char *translate_standardize(Site *site) {
    Symbol *axes = numbers_attribute(site, "axes", I64);
    if (!axes || listed_count(axes))
        add_option(site, "axes = %s", axes ? list_of(site, axes) : "{ 0, 2, 3 }");
    add_real_option(site, "epsilon", real_attribute(site, "epsilon", 1e-9));
    return call_on_inputs(site, 1);
}

static double epsilon(const Site *site) { return real_attribute(site, "epsilon", 1e-5); }

static void add_epsilon(Site *site) { add_real_option(site, "epsilon", epsilon(site)); }

/* The first `count` inputs, with all but the first converted to `dtype`. */
static const char *with_parameters(const Site *site, int count, Dtype dtype) {
    Text operands = {.context = site->context};
    append(&operands, "%s", input_tensor(site, 0));
    for (int i = 1; i < count; i++) append(&operands, ", %s", input_as(site, i, dtype));
    return operands.bytes;
}

static const char *batch_norm_lacks(const Site *site) {
    for (int i = 1; i < site->node->outputs.count; i++)
        if (is_output_read(site, i) && !integer_attribute(site, "training_mode", 0))
            return "training before opset 14";
    return NULL;
}

static const char *translate_batch_norm(Site *site) {
    const Symbol *y = site->result;
    const char *operands = with_parameters(site, 5, working_type(y->dtype));
    add_epsilon(site);
    if (!integer_attribute(site, "spatial", 1)) add_option(site, "mode = \"per_activation\"");
    if (!integer_attribute(site, "training_mode", 0))
        return layer_call(site, y->rank >= 2 ? "nn.batch_norm" : "batch_norm", "%s", operands);
    add_real_option(site, "momentum", real_attribute(site, "momentum", 0.9));
    const char *all = assign(site, y->name, layer_call(site, "train_batch_norm", "%s", operands));
    define_output(site, 0, format(site->context, "%s.y", all), y->dtype, y->rank);
    for (int i = 1; i <= 2; i++) {
        const Dtype dtype = input_symbol(site, 2 + i)->dtype;
        const char *statistic = format(site->context, "%s.%s", all, i == 1 ? "mean" : "var");
        define_output(site, i, lua_cast(site->context, statistic, dtype), dtype, 1);
    }
    return NULL;
}

static const char *translate_layer_norm(Site *site) {
    Context *context = site->context;
    const char *x = input_tensor(site, 0);
    const char *axes = axes_from(site, integer_attribute(site, "axis", -1));
    if (is_output_read(site, 1) || is_output_read(site, 2)) {
        const Dtype dtype = type_attribute(site, "stash_type", F32);
        const char *both =
            assign(site, format(context, "%s_moments", site->result->name),
                   format(context, "moments(%s, %s, %s)", lua_cast(context, x, dtype), axes,
                          lua_single(context, epsilon(site))));
        define_output(site, 1, format(context, "%s.mean", both), dtype, site->result->rank);
        define_output(site, 2, format(context, "%s.inv_std", both), dtype, site->result->rank);
    }
    add_option(site, "scale = %s", input_tensor(site, 1));
    if (has_input(site, 2)) add_option(site, "bias = %s", input_tensor(site, 2));
    add_option(site, "axes = %s", axes);
    add_epsilon(site);
    return layer_call(site, "nn.layer_norm", "%s", x);
}

static const char *translate_rms_norm(Site *site) {
    add_option(site, "axes = %s", axes_from(site, integer_attribute(site, "axis", -1)));
    add_epsilon(site);
    site->result->dtype = input_symbol(site, 1)->dtype;
    const char *x = input_tensor(site, 0);
    return layer_call(site, "rms_norm", "%s, %s", x, input_tensor(site, 1));
}

static const char *translate_group_norm(Site *site) {
    if (same_text(site->row->name, "GroupNormalization"))
        add_option(site, "groups = %" PRId64, required_integer(site, "num_groups"));
    add_epsilon(site);
    return layer_call(site, "group_norm", "%s", with_parameters(site, 3, site->result->dtype));
}

static const char *translate_local_norm(Site *site) {
    add_option(site, "size = %" PRId64, required_integer(site, "size"));
    add_real_option(site, "alpha", real_attribute(site, "alpha", 1e-4));
    add_real_option(site, "beta", real_attribute(site, "beta", 0.75));
    add_real_option(site, "bias", real_attribute(site, "bias", 1));
    return layer_call(site, "local_norm", "%s", input_tensor(site, 0));
}

#define REDUCTION(name, translate, function, traits)                                               \
    { name, translate, function, "axes keepdims noop_with_empty_axes", traits, .more_inputs = 1 }

const OnnxOperator onnx_statistics[] = {
    REDUCTION("ReduceSum", translate_reduce, "nn.sum", TOTALS),
    REDUCTION("ReduceMean", translate_reduce_mean, "nn.mean", 0),
    REDUCTION("ReduceMin", translate_named_reduce, "min", 0),
    REDUCTION("ReduceMax", translate_named_reduce, "max", 0),
    REDUCTION("ReduceProd", translate_named_reduce, "prod", TOTALS),
    REDUCTION("ReduceL1", translate_norm1, "norm1", TOTALS),
    REDUCTION("ReduceL2", translate_norm2, "norm2", 0),
    REDUCTION("ReduceSumSquare", translate_sum_square, NULL, TOTALS),
    REDUCTION("ReduceLogSum", translate_log_sum, "nn.sum", IN_FLOATS),
    REDUCTION("ReduceLogSumExp", translate_log_sum_exp, "log_sum_exp", 0),
    {"ArgMin", translate_position, "min", .attributes = "axis keepdims select_last_index"},
    {"ArgMax", translate_position, "max", .attributes = "axis keepdims select_last_index"},
    {"Softmax", translate_softmax, "nn.softmax", .attributes = "axis"},
    {"LogSoftmax", translate_softmax, "nn.log_softmax", .attributes = "axis"},
    {"Hardmax", translate_softmax, "hardmax", .attributes = "axis"},
    {"CumSum", translate_cumsum, "nn.cumsum", "exclusive reverse", TOTALS, .more_inputs = 1},
    {"LpNormalization", translate_lp_normalization, NULL, "axis p", .traits = ANY_OPSET},
    {"MeanVarianceNormalization", translate_standardize, "standardize",
     .attributes = "axes epsilon"},
    {"BatchNormalization", translate_batch_norm, NULL, "epsilon momentum spatial training_mode",
     .more_inputs = 4, .lacks = batch_norm_lacks, .limits = "Training mode only from opset 14."},
    {"LayerNormalization", translate_layer_norm, NULL, "axis epsilon stash_type", .more_inputs = 2},
    {"RMSNormalization", translate_rms_norm, NULL, "axis epsilon stash_type", .more_inputs = 1},
    {"GroupNormalization", translate_group_norm, NULL, "epsilon num_groups stash_type",
     .more_inputs = 2},
    {"InstanceNormalization", translate_group_norm, NULL, "epsilon", .more_inputs = 2},
    {"LRN", translate_local_norm, .attributes = "alpha beta bias size"},
    {0},
};
