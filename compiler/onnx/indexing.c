/* Operators that take or give the indices of elements. */
#include <inttypes.h>

#include "onnx/site.h"

static const char *translate_gather_elements(Site *site) {
    copy_integer(site, "axis", "axis");
    return call_on_inputs(site, 2);
}

/* The result's rank depends on the last size of the indices, which only a constant shows here. */
static const char *translate_gather_nd(Site *site) {
    const Symbol *indices = input_symbol(site, 1);
    const int64_t batch = integer_attribute(site, "batch_dims", 0);
    int indexed = UNKNOWN_RANK;
    if (indices->data && indices->rank > 0)
        indexed = (int)(clamp(batch, 0, MAX_RANK) +
                        smaller(indices->data->shape.size[indices->rank - 1], MAX_RANK));
    site->result->rank = changed_rank(changed_rank(site->result->rank, -1, indexed), 1,
                                      changed_rank(indices->rank, -1, 1));
    if (batch) copy_integer(site, "batch_dims", "batch_rank");
    return call_on_inputs(site, 2);
}

static const char *translate_scatter_mean(Site *site) {
    if (site->result->dtype == BOOL) refuse_node(site, "bools have no mean");
    const char *x = input_tensor(site, 0), *indices = input_tensor(site, 1);
    if (has_word(site->row->attributes, "axis"))
        add_option(site, "axis = %" PRId64, integer_attribute(site, "axis", 0));
    return layer_call(site, "scatter_mean", "%s, %s, %s", x, indices, input_tensor(site, 2));
}

static const char *translate_scatter(Site *site) {
    const char *reduction = choice_attribute(site, "reduction", "none add mul min max mean");
    if (same_text(reduction, "mean")) return translate_scatter_mean(site);
    if (same_text(reduction, "add")) reduction = "sum";
    if (same_text(reduction, "mul")) reduction = "prod";
    copy_integer(site, "axis", "axis");
    if (!same_text(reduction, "none")) add_option(site, "reduce = \"%s\"", reduction);
    return call_on_inputs(site, 3);
}

static const char *translate_cache_update(Site *site) {
    add_option(site, "axis = %" PRId64, integer_attribute(site, "axis", -2));
    copy_input(site, 2, "starts");
    if (same_text(choice_attribute(site, "mode", "linear circular"), "circular"))
        add_option(site, "circular = true");
    return call_on_inputs(site, 2);
}

static const char *translate_top_k(Site *site) {
    const Symbol *values = site->result;
    const char *k = number_in(site, required_setting(site, 1, "k", I64));
    copy_integer(site, "axis", "axis");
    if (!integer_attribute(site, "largest", 1)) add_option(site, "smallest = true");
    const char *both = assign(site, *values->name ? values->name : "top",
                              layer_call(site, "nn.top_k", "%s, %s", input_tensor(site, 0), k));
    define_output(site, 0, format(site->context, "%s.values", both), values->dtype, values->rank);
    define_output(site, 1, format(site->context, "%s.indices", both), I64, values->rank);
    return NULL;
}

static const char *translate_one_hot(Site *site) {
    const char *indices = input_tensor(site, 0);
    Symbol *depth = required_setting(site, 1, "depth", input_symbol(site, 1)->dtype);
    site->result->dtype = input_symbol(site, 2)->dtype;
    site->result->rank = changed_rank(site->result->rank, 1, 1);
    add_option(site, "axis = %" PRId64, integer_attribute(site, "axis", -1));
    return layer_call(site, "one_hot", "%s, %s, %s", indices, number_in(site, depth),
                      input_tensor(site, 2));
}

static const char *translate_eye(Site *site) {
    site->result->dtype = type_attribute(site, "dtype", input_symbol(site, 0)->dtype);
    site->result->rank = 2;
    return layer_call(site, "eye", "\"%s\", %s:shape(), %" PRId64, dtypes[site->result->dtype].name,
                      input_tensor(site, 0), integer_attribute(site, "k", 0));
}

const OnnxOperator onnx_indexing[] = {
    {"GatherElements", translate_gather_elements, "nn.gather_elements", "axis", .more_inputs = 1},
    {"GatherND", translate_gather_nd, "nn.gather_nd", "batch_dims", .more_inputs = 1},
    {"Scatter", translate_scatter, "nn.scatter_elements", "axis", .more_inputs = 2},
    {"ScatterElements", translate_scatter, "nn.scatter_elements", "axis reduction",
     .more_inputs = 2},
    {"ScatterND", translate_scatter, "nn.scatter_nd", "reduction", .more_inputs = 2},
    {"TensorScatter", translate_cache_update, "update_cache", "axis mode", .more_inputs = 2},
    {"TopK", translate_top_k, NULL, "axis k largest sorted", .more_inputs = 1},
    {"OneHot", translate_one_hot, NULL, "axis", .more_inputs = 2},
    {"EyeLike", translate_eye, NULL, "dtype k", .traits = READS_SHAPE},
    {0},
};
