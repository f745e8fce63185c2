/* Convolution and pooling. */
#include <inttypes.h>

#include "onnx/operators.h"

static bool all_same(Strings entries) {
    EACH (entry, entries)
        if (!same_text(*entry, entries.items[0])) return false;
    return entries.count > 0;
}

/* One number stands for all the axes, and `usual` is left unsaid. */
static void add_per_axis(Site *site, const char *option, Strings entries, const char *usual) {
    if (!entries.count) return;
    if (!all_same(entries) || *entries.items[0] == '{')
        add_option(site, "%s = %s", option, lua_list(site->context, entries));
    else if (!same_text(entries.items[0], usual))
        add_option(site, "%s = %s", option, entries.items[0]);
}

/* The attribute's entries, of which there are `each` for each space axis. */
static Strings space_attribute(const Site *site, const char *name, int each) {
    const Symbol *list = numbers_attribute(site, name, I64);
    const int rank = site->result->rank;
    Strings entries = {0};
    if (!list) return entries;
    if (!list->is_listed || list->elements.count % each ||
        (rank != UNKNOWN_RANK && list->elements.count != each * (rank - 2)))
        refuse_node(site, "the attribute '%s' needs %d for each space axis, but has %" PRId64, name,
                    each, count_of(list->data->shape));
    EACH (element, list->elements) PUSH(site->context, entries, element->lua);
    return entries;
}

static void copy_per_axis(Site *site, const char *attribute, const char *option,
                          const char *usual) {
    add_per_axis(site, option, space_attribute(site, attribute, 1), usual);
}

static void add_explicit_padding(Site *site) {
    const Strings pads = space_attribute(site, "pads", 2);
    Strings pairs = {0};
    for (int axis = 0; axis < pads.count / 2; axis++) {
        const char *before = pads.items[axis], *after = pads.items[pads.count / 2 + axis];
        PUSH(site->context, pairs,
             same_text(before, after) ? before
                                      : format(site->context, "{ %s, %s }", before, after));
    }
    add_per_axis(site, "pad", pairs, "0");
}

static const char *auto_pad(const Site *site) {
    return choice_attribute(site, "auto_pad", "NOTSET VALID SAME_UPPER SAME_LOWER");
}

static const char *list_or_empty(const Site *site, const char *name) {
    return lua_list(site->context, space_attribute(site, name, 1));
}

static void add_padding(Site *site, const char *window) {
    const char *mode = auto_pad(site);
    if (same_text(mode, "NOTSET")) add_explicit_padding(site);
    if (same_text(mode, "SAME_UPPER")) add_option(site, "pad = \"same\"");
    if (same_text(mode, "SAME_LOWER"))
        add_option(site, "pad = same_lower(%s, %s, %s, %s)", input_tensor(site, 0), window,
                   list_or_empty(site, "strides"), list_or_empty(site, "dilations"));
}

static void add_geometry(Site *site) {
    const int64_t groups = integer_attribute(site, "group", 1);
    if (groups != 1) add_option(site, "groups = %" PRId64, groups);
    copy_per_axis(site, "strides", "stride", "1");
    copy_per_axis(site, "dilations", "dilation", "1");
}

/* Returns the operands. */
static const char *start_convolution(Site *site) {
    const char *x = input_tensor(site, 0), *w = input_tensor(site, 1);
    if (site->result->rank == UNKNOWN_RANK) site->result->rank = input_symbol(site, 1)->rank;
    copy_input(site, 2, "bias");
    return format(site->context, "%s, %s", x, w);
}

const char *convolution_call(Site *site, const char *x, const char *w) {
    add_geometry(site);
    add_padding(site, format(site->context, "{ table.unpack(%s:shape(), 3) }", w));
    return layer_call(site, "nn.conv", "%s, %s", x, w);
}

static const char *translate_conv(Site *site) {
    start_convolution(site);
    return convolution_call(site, input_tensor(site, 0), input_tensor(site, 1));
}

static const char *translate_deconv(Site *site) {
    const char *operands = start_convolution(site), *mode = auto_pad(site);
    add_geometry(site);
    copy_per_axis(site, "output_padding", "output_pad", "0");
    Symbol *size = numbers_attribute(site, "output_shape", I64);
    if (!size && !starts_with(mode, "SAME")) {
        add_padding(site, NULL);
        return layer_call(site, "nn.deconv", "%s", operands);
    }
    if (size) add_option(site, "size = %s", list_of(site, size));
    if (!same_text(mode, "SAME_UPPER")) add_option(site, "odd_before = true");
    return layer_call(site, "deconv_to_size", "%s", operands);
}

static void add_pool_options(Site *site) {
    const Strings window = space_attribute(site, "kernel_shape", 1);
    if (!window.count) refuse_node(site, "it needs the attribute 'kernel_shape'");
    site->result->rank = window.count + 2;
    add_per_axis(site, "window", window, NULL);
    if (find_attribute(site, "strides"))
        copy_per_axis(site, "strides", "stride", NULL);
    else
        add_option(site, "stride = 1");
    copy_per_axis(site, "dilations", "dilation", "1");
    add_padding(site, lua_list(site->context, window));
    if (integer_attribute(site, "ceil_mode", 0) && same_text(auto_pad(site), "NOTSET"))
        add_option(site, "ceil = true");
}

static const char *translate_pool(Site *site) {
    add_pool_options(site);
    copy_flag(site, "count_include_pad", "count_pad");
    copy_integer(site, "p", "p");
    return call_on_inputs(site, 1);
}

static const char *translate_max_pool(Site *site) {
    if (is_output_read(site, 1)) {
        Site indices = *site;
        indices.is_named = true; /* The name is left for the maxima. */
        add_pool_options(&indices);
        copy_flag(&indices, "storage_order", "column_major");
        const char *call = layer_call(&indices, "max_pool_indices", "%s", input_tensor(site, 0));
        define_output(site, 1, assign(site, site->node->outputs.items[1], call), I64,
                      site->result->rank);
    }
    if (!is_output_read(site, 0)) return NULL;
    Symbol *x = input_symbol(site, 0);
    if (!is_byte(x->dtype)) return translate_pool(site);
    /* In the form of a quantized layer, which reads and writes the bytes with no copy. */
    add_pool_options(site);
    const char *y =
        layer_call(site, "nn.max_pool", "%s:dequantize(1)", tensor_of(site->importer, x));
    return format(site->context, "%s:quantize(1, { dtype = \"%s\" })", y, dtypes[x->dtype].name);
}

static const char *translate_global_lp_pool(Site *site) {
    add_option(site, "p = %" PRId64, integer_attribute(site, "p", 2));
    return call_on_inputs(site, 1);
}

static const char *translate_col2im(Site *site) {
    const char *x = input_tensor(site, 0);
    Symbol *size = required_setting(site, 1, "image_shape", I64);
    site->result->rank = changed_rank(listed_count(size), 1, 2);
    add_option(site, "window = %s", list_of(site, required_setting(site, 2, "block_shape", I64)));
    copy_per_axis(site, "strides", "stride", "1");
    copy_per_axis(site, "dilations", "dilation", "1");
    add_explicit_padding(site);
    return layer_call(site, "col2im", "%s, %s", x, list_of(site, size));
}

static const char *translate_global_pool(Site *site) {
    add_option(site, "axes = %s, keep_dims = true", axes_from(site, 2));
    return layer_call(site, "nn.reduce", "%s, \"%s\"", input_tensor(site, 0), site->row->function);
}

#define WINDOW "auto_pad dilations kernel_shape pads strides"
#define SPACE_LIMIT "1 to 3 space axes."

const OnnxOperator onnx_windows[] = {
    {"Conv", translate_conv, NULL, WINDOW " group", .more_inputs = 2, .limits = SPACE_LIMIT},
    {"ConvTranspose", translate_deconv, NULL, WINDOW " group output_padding output_shape",
     .more_inputs = 2, .limits = SPACE_LIMIT},
    {"AveragePool", translate_pool, "nn.avg_pool", WINDOW " ceil_mode count_include_pad",
     .limits = SPACE_LIMIT},
    {"MaxPool", translate_max_pool, "nn.max_pool", WINDOW " ceil_mode storage_order", IN_FLOATS,
     .limits = SPACE_LIMIT},
    {"LpPool", translate_pool, "nn.lp_pool", WINDOW " ceil_mode p", .limits = SPACE_LIMIT},
    {"Col2Im", translate_col2im, NULL, "dilations pads strides", TOTALS, .more_inputs = 2,
     .limits = SPACE_LIMIT " No `bool`."},
    {"GlobalLpPool", translate_global_lp_pool, "global_lp_pool", .attributes = "p"},
    {"GlobalAveragePool", translate_global_pool, "mean", "", .traits = ANY_OPSET},
    {"GlobalMaxPool", translate_global_pool, "max", "", .traits = ANY_OPSET},
    {0},
};
