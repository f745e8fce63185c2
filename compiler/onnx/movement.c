/* Constants, shapes, and the operators that move elements without changing them. */
#include <inttypes.h>

#include "onnx/site.h"

static Symbol *attribute_value(const Site *site) {
    const OnnxAttribute *value = site->node->attributes.items;
    if (site->node->attributes.count != 1 || !value->tensor)
        refuse_node(site, "it needs one attribute, with its value");
    return constant_symbol(site->context, site->result->name, value->tensor);
}

static const char *translate_constant(Site *site) {
    bind_output(site, 0, attribute_value(site));
    return NULL;
}

static const char *translate_fill(Site *site) {
    Symbol *shape = required_setting(site, 0, "shape", I64);
    const char *value = "0";
    site->result->dtype = F32;
    site->result->rank = listed_count(shape);
    if (site->node->attributes.count) {
        const OnnxTensor *data = attribute_value(site)->data;
        if (data->flaw || count_of(data->shape) != 1)
            refuse_node(site, "its value %s", data->flaw ? data->flaw : "must be one number");
        site->result->dtype = data->dtype;
        value = lua_number(site->context, read_number(data->bytes, 0, data->dtype), data->dtype);
    }
    return layer_call(site, "nn.fill", "\"%s\", %s, %s", dtypes[site->result->dtype].name,
                      list_of(site, shape), value);
}

static const char *translate_range(Site *site) {
    static const char *const names[] = {"start", "limit", "delta"};
    const Dtype dtype = site->result->dtype;
    Strings operands = {0};
    for (int i = 0; i < COUNT_OF(names); i++)
        PUSH(site->context, operands, number_in(site, required_setting(site, i, names[i], dtype)));
    site->result->rank = 1;
    return layer_call(site, "range", "\"%s\", %s", dtypes[dtype].name,
                      join(site->context, operands, ", "));
}

static const char *translate_shape(Site *site) {
    site->result->rank = 1;
    copy_integer(site, "start", "start");
    copy_integer(site, "end", "stop");
    const char *x = input_tensor(site, 0);
    return layer_call(site, "nn.slice", "nn.constant(\"i64\", { %s:rank() }, %s:shape())", x, x);
}

static const char *translate_size(Site *site) {
    return layer_call(site, "nn.fill", "\"i64\", {}, product(%s:shape())", input_tensor(site, 0));
}

static const char *translate_reshape(Site *site) {
    Context *context = site->context;
    const char *x = input_tensor(site, 0);
    Symbol *shape = required_setting(site, 1, "shape", I64);
    const char *sizes = list_of(site, shape);
    site->result->rank = listed_count(shape);
    if (integer_attribute(site, "allowzero", 0))
        return layer_call(site, "nn.reshape", "%s, %s", x, sizes);
    /* A size of 0 stands for the input's, and one that is computed may come to 0. */
    bool is_settled = shape->is_listed;
    Strings copied = {0};
    EACH (size, shape->elements) {
        const char *own = format(context, "%s:dim(%d)", x, copied.count);
        is_settled &= size->is_literal || same_text(size->lua, own);
        PUSH(context, copied, same_text(size->lua, "0") ? own : size->lua);
    }
    if (!is_settled) return layer_call(site, "nn.reshape", "%s, copy_zeros(%s, %s)", x, x, sizes);
    return layer_call(site, "nn.reshape", "%s, %s", x, lua_list(context, copied));
}

static const char *translate_flatten(Site *site) {
    site->result->rank = 2;
    return layer_call(site, "flatten", "%s, %" PRId64, input_tensor(site, 0),
                      integer_attribute(site, "axis", 1));
}

/* The row's function, of the first input and a list. */
static const char *call_with_list(Site *site, Symbol *list) {
    const char *x = input_tensor(site, 0);
    return layer_call(site, site->row->function, "%s, %s", x, list ? list_of(site, list) : "nil");
}

static const char *translate_squeeze(Site *site) {
    Symbol *axes = find_setting(site, 1, "axes", I64);
    site->result->rank =
        changed_rank(site->result->rank, -1, axes ? listed_count(axes) : UNKNOWN_RANK);
    return call_with_list(site, axes);
}

static const char *translate_unsqueeze(Site *site) {
    Symbol *axes = required_setting(site, 1, "axes", I64);
    site->result->rank = changed_rank(site->result->rank, 1, listed_count(axes));
    return call_with_list(site, axes);
}

static const char *translate_expand(Site *site) {
    Symbol *shape = required_setting(site, 1, "shape", I64);
    if (site->result->rank != UNKNOWN_RANK)
        site->result->rank =
            shape->is_listed ? (int)larger(site->result->rank, listed_count(shape)) : UNKNOWN_RANK;
    return call_with_list(site, shape);
}

static const char *translate_tile(Site *site) {
    return call_with_list(site, required_setting(site, 1, "repeats", I64));
}

static const char *translate_transpose(Site *site) {
    Symbol *order = numbers_attribute(site, "perm", I64);
    if (!order) return layer_call(site, "reverse_axes", "%s", input_tensor(site, 0));
    site->result->rank = listed_count(order);
    return call_with_list(site, order);
}

static const char *translate_concat(Site *site) {
    Strings pieces = {0};
    for (int i = 0; i < site->node->inputs.count; i++)
        PUSH(site->context, pieces, input_tensor(site, i));
    add_option(site, "axis = %" PRId64, required_integer(site, "axis"));
    return layer_call(site, "nn.concat", "%s", lua_list(site->context, pieces));
}

static const char *translate_split(Site *site) {
    const Symbol *first = site->result;
    const char *x = input_tensor(site, 0);
    const int count = site->node->outputs.count;
    Symbol *sizes = find_setting(site, 1, "split", I64);
    if (sizes && sizes->is_listed && sizes->elements.count != count)
        refuse_node(site, "it has %d sizes for %d outputs", sizes->elements.count, count);
    const int64_t claimed = integer_attribute(site, "num_outputs", count);
    if (claimed != count)
        refuse_node(site, "its num_outputs is %" PRId64 ", but it has %d", claimed, count);
    const int64_t axis = integer_attribute(site, "axis", 0);
    add_option(site, "axis = %" PRId64, axis);
    if (sizes)
        add_option(site, "sizes = %s", list_of(site, sizes));
    else
        add_option(site, "sizes = equal_parts(%s:dim(%" PRId64 "), %d)", x, axis, count);
    const char *pieces = assign(site, first->name, layer_call(site, "nn.split", "%s", x));
    for (int i = 0; i < count; i++)
        define_output(site, i, format(site->context, "%s[%d]", pieces, i + 1), first->dtype,
                      first->rank);
    return NULL;
}

/* Whether nn.slice means the same: it takes one axis, and reads a backward start as Python does. */
static bool is_plain_slice(const Site *site) {
    const Symbol *steps = find_setting(site, 4, "steps", I64);
    return listed_count(required_setting(site, 1, "starts", I64)) == 1 &&
           (!steps || (listed_count(steps) == 1 && !steps->elements.items[0].may_be_negative));
}

static const char *translate_slice(Site *site) {
    static const char *const settings[][2] = {
        {"starts", "start"}, {"ends", "stop"}, {"axes", "axis"}, {"steps", "step"}};
    const bool plain = is_plain_slice(site);
    required_setting(site, 2, "ends", I64);
    for (int i = 0; i < COUNT_OF(settings); i++) {
        Symbol *setting = find_setting(site, 1 + i, settings[i][0], I64);
        if (setting)
            add_option(site, "%s = %s", settings[i][plain],
                       plain ? number_in(site, setting) : list_of(site, setting));
    }
    return layer_call(site, plain ? "nn.slice" : "slice_axes", "%s", input_tensor(site, 0));
}

/* A position that the spec knows is a view, which costs nothing. */
static const char *translate_gather(Site *site) {
    const Symbol *indices = input_symbol(site, 1);
    const char *x = input_tensor(site, 0);
    site->result->rank = changed_rank(changed_rank(site->result->rank, -1, 1), 1, indices->rank);
    add_option(site, "axis = %" PRId64, integer_attribute(site, "axis", 0));
    return layer_call(site, indices->is_listed && indices->rank == 0 ? "pick" : "nn.gather",
                      "%s, %s", x, input_number(site, 1));
}

static const char *translate_pad(Site *site) {
    const char *x = input_tensor(site, 0);
    const char *mode = choice_attribute(site, "mode", "constant edge reflect wrap");
    const char *pads = list_of(site, required_setting(site, 1, "pads", I64));
    Symbol *axes = find_setting(site, 3, "axes", I64);
    if (axes) add_option(site, "axes = %s", list_of(site, axes));
    if (!same_text(mode, "constant"))
        add_option(site, "mode = \"%s\"", mode);
    else if (find_attribute(site, "value"))
        add_real_option(site, "value", real_attribute(site, "value", 0));
    else if (has_input(site, 2) && listed_count(input_symbol(site, 2)) != 0)
        add_option(site, input_symbol(site, 2)->rank == 0 ? "value = %s" : "value = %s:reshape {}",
                   input_number(site, 2));
    return layer_call(site, "pad", "%s, %s", x, pads);
}

static const char *translate_blocks(Site *site) {
    const int64_t block = required_integer(site, "blocksize");
    if (block < 1) refuse_node(site, "its blocksize must be at least 1, not %" PRId64, block);
    site->result->rank = 4;
    add_option(site, "mode = \"%s\"", choice_attribute(site, "mode", "DCR CRD"));
    return layer_call(site, site->row->function, "%s, %" PRId64, input_tensor(site, 0), block);
}

static const char *translate_triangle(Site *site) {
    const char *x = input_tensor(site, 0);
    if (integer_attribute(site, "upper", 1)) add_option(site, "upper = true");
    return layer_call(site, "triangle", "%s, %s", x,
                      has_input(site, 1) ? input_number(site, 1) : "0");
}

const OnnxOperator onnx_movement[] = {
    {"Constant", translate_constant, NULL, "value value_float value_floats value_int value_ints",
     ANY_OPSET, .limits = "No strings, and no sparse tensors."},
    {"ConstantOfShape", translate_fill, NULL, "value", .fold = fold_fill},
    {"Range", translate_range, NULL, "stash_type", .more_inputs = 2},
    {"Shape", translate_shape, NULL, "start end", READS_SHAPE, .fold = fold_shape},
    {"Size", translate_size, NULL, "", .traits = READS_SHAPE},
    {"Reshape", translate_reshape, NULL, "allowzero", .more_inputs = 1, .fold = fold_reshape},
    {"Flatten", translate_flatten, .attributes = "axis"},
    {"Squeeze", translate_squeeze, "squeeze", "axes", .more_inputs = 1, .fold = fold_squeeze},
    {"Unsqueeze", translate_unsqueeze, "unsqueeze", "axes", .more_inputs = 1,
     .fold = fold_unsqueeze},
    {"Expand", translate_expand, "expand", "", .more_inputs = 1},
    {"Tile", translate_tile, "tile", "", .more_inputs = 1},
    {"Transpose", translate_transpose, "nn.transpose", .attributes = "perm"},
    {"Concat", translate_concat, NULL, "axis", .more_inputs = ANY_NUMBER, .fold = fold_concat},
    {"Split", translate_split, NULL, "axis num_outputs split", .more_inputs = 1},
    {"Slice", translate_slice, NULL, "axes ends starts", .more_inputs = 4, .fold = fold_slice},
    {"Gather", translate_gather, NULL, "axis", .more_inputs = 1, .fold = fold_gather},
    {"Pad", translate_pad, NULL, "mode pads value", .more_inputs = 3},
    {"DepthToSpace", translate_blocks, "depth_to_space", .attributes = "blocksize mode"},
    {"SpaceToDepth", translate_blocks, "space_to_depth", .attributes = "blocksize mode"},
    {"Trilu", translate_triangle, NULL, "upper", .more_inputs = 1},
    {0},
};
