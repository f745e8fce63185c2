/* Attention, and rotary position embeddings. */
#include "onnx/site.h"

static void add_attention_options(Site *site) {
    static const char *const inputs[] = {"mask", "past_key", "past_value", "lengths"};
    static const char *const reals[] = {"scale", "softcap"};
    for (int i = 0; i < COUNT_OF(inputs); i++) copy_input(site, 3 + i, inputs[i]);
    for (int i = 0; i < COUNT_OF(reals); i++)
        if (find_attribute(site, reals[i]))
            add_real_option(site, reals[i], real_attribute(site, reals[i], 0));
    /* Before opset 24, a mask with one column is broadcast. */
    if (has_input(site, 3) && site->importer->model->opset >= 24)
        add_option(site, "pad_mask = true");
    copy_integer(site, "q_num_heads", "heads");
    copy_integer(site, "kv_num_heads", "kv_heads");
    copy_flag(site, "is_causal", "causal");
    if (integer_attribute(site, "left_window_size", -1) >= 0)
        copy_integer(site, "left_window_size", "left");
    if (integer_attribute(site, "right_window_size", -1) >= 0)
        copy_integer(site, "right_window_size", "right");
    /* A softmax is never computed in less than f32. */
    if (type_attribute(site, "softmax_precision", F32) == F64)
        add_option(site, "softmax_type = \"f64\"");
}

static const char *translate_attention(Site *site) {
    static const char *const stages[] = {"products", "capped", "scores", "weights"};
    Context *context = site->context;
    const Symbol *y = site->result;
    const int64_t stage = integer_attribute(site, "qk_matmul_output_mode", 0);
    if (stage < 0 || stage >= COUNT_OF(stages))
        refuse_node(site, "its qk_matmul_output_mode must be from 0 to 3");
    if (has_input(site, 4) != has_input(site, 5))
        refuse_node(site, "it needs both past_key and past_value, or neither");
    add_attention_options(site);
    const char *all = assign(site, *y->name ? y->name : "attention", call_on_inputs(site, 3));
    define_output(site, 0, format(context, "%s.y", all), y->dtype, y->rank);
    define_output(site, 1, format(context, "%s.key", all), y->dtype, 4);
    define_output(site, 2, format(context, "%s.value", all), input_symbol(site, 2)->dtype, 4);
    define_output(site, 3, format(context, "%s.%s", all, stages[stage]), y->dtype, 4);
    return NULL;
}

static const char *translate_rotary(Site *site) {
    copy_input(site, 3, "positions");
    copy_integer(site, "num_heads", "heads");
    if (integer_attribute(site, "rotary_embedding_dim", 0))
        copy_integer(site, "rotary_embedding_dim", "width");
    copy_flag(site, "interleaved", "interleaved");
    return call_on_inputs(site, 3);
}

const OnnxOperator onnx_attention[] = {
    {"Attention", translate_attention, "attention",
     "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size "
     "scale softcap softmax_precision",
     .more_inputs = 6},
    {"RotaryEmbedding", translate_rotary, "rotary_embedding",
     "interleaved num_heads rotary_embedding_dim", .more_inputs = 3},
    {0},
};
