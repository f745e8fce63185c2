/* Sampling an image on a grid. */
#include "onnx/site.h"

/* Opset 20 dropped the "bi" from the names of the modes. */
static const char *translate_grid_sample(Site *site) {
    const char *mode = choice_attribute(site, "mode", "linear nearest cubic bilinear bicubic");
    add_option(site, "mode = \"%s\"", starts_with(mode, "bi") ? mode + 2 : mode);
    copy_choice(site, "padding_mode", "padding", "zeros border reflection");
    copy_flag(site, "align_corners", "align_corners");
    return call_on_inputs(site, 2);
}

static const char *translate_affine_grid(Site *site) {
    const char *theta = input_tensor(site, 0);
    Symbol *size = required_setting(site, 1, "size", I64);
    site->result->rank = listed_count(size);
    copy_flag(site, "align_corners", "align_corners");
    return layer_call(site, "affine_grid", "%s, %s", theta, list_of(site, size));
}

const OnnxOperator onnx_sampling[] = {
    {"GridSample", translate_grid_sample, "nn.grid_sample", "align_corners mode padding_mode",
     IN_FLOATS, .more_inputs = 1},
    {"AffineGrid", translate_affine_grid, NULL, "align_corners", .more_inputs = 1},
    {0},
};
