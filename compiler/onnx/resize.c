/* Resize and Upsample. The helper `resize` works out the sizes and the positions. */
#include "onnx/site.h"

static const char *resize_mode(const Site *site) {
    return choice_attribute(site, "mode", "nearest linear bilinear cubic");
}

/* An empty tensor stands for an input that is left out. */
static void add_list_option(Site *site, int index, const char *name, Dtype dtype) {
    Symbol *setting = find_setting(site, index, name, dtype);
    if (setting && listed_count(setting) != 0)
        add_option(site, "%s = %s", name, list_of(site, setting));
}

static void add_resize_options(Site *site, bool nearest) {
    add_list_option(site, 2, "scales", F32);
    add_list_option(site, 3, "sizes", I64);
    add_list_option(site, -1, "axes", I64);
    if (find_attribute(site, "keep_aspect_ratio_policy"))
        copy_choice(site, "keep_aspect_ratio_policy", "aspect", "stretch not_larger not_smaller");
    if (!nearest) {
        copy_flag(site, "antialias", "antialias");
        copy_flag(site, "exclude_outside", "exclude_outside");
    }
    if (nearest)
        copy_choice(site, "nearest_mode", "rounding",
                    "round_prefer_floor round_prefer_ceil floor ceil");
    const char *coordinates =
        copy_choice(site, "coordinate_transformation_mode", "coordinates",
                    "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
                    "tf_half_pixel_for_nn tf_crop_and_resize");
    if (!same_text(coordinates, "tf_crop_and_resize")) return;
    add_list_option(site, 1, "roi", F32);
    add_real_option(site, "outside", real_attribute(site, "extrapolation_value", 0));
}

static const char *translate_resize(Site *site) {
    const bool nearest = same_text(resize_mode(site), "nearest");
    if (same_text(resize_mode(site), "cubic"))
        add_real_option(site, "cubic", real_attribute(site, "cubic_coeff_a", -0.75));
    if (site->importer->model->opset >= 11 && same_text(site->row->name, "Resize")) {
        add_resize_options(site, nearest);
    } else {
        add_list_option(site, 1, "scales", F32);
        add_option(site, "%scoordinates = \"asymmetric\"",
                   nearest ? "rounding = \"simple\", " : "");
    }
    return layer_call(site, "resize", "%s", input_tensor(site, 0));
}

const OnnxOperator onnx_resize[] = {
    {"Resize", translate_resize, NULL,
     "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
     "extrapolation_value keep_aspect_ratio_policy mode nearest_mode",
     .more_inputs = 3},
    {"Upsample", translate_resize, NULL, "mode scales", .more_inputs = 1},
    {0},
};
