/* Fourier transforms, their windows, and the mel scale. */
#include <inttypes.h>

#include "onnx/site.h"

static void copy_setting(Site *site, int index, const char *name, const char *option) {
    Symbol *setting = find_setting(site, index, name, I64);
    if (setting) add_option(site, "%s = %s", option, number_in(site, setting));
}

static const char *translate_dft(Site *site) {
    Symbol *axis = find_setting(site, 2, "axis", I64);
    const char *usual = site->importer->model->opset < 20 ? "1" : "-2";
    add_option(site, "axis = %s", axis ? number_in(site, axis) : usual);
    copy_setting(site, 1, "dft_length", "length");
    copy_flag(site, "inverse", "inverse");
    copy_flag(site, "onesided", "onesided");
    return call_on_inputs(site, 1);
}

static const char *translate_stft(Site *site) {
    add_option(site, "stride = %s", number_in(site, required_setting(site, 1, "frame_step", I64)));
    copy_input(site, 2, "window");
    copy_setting(site, 3, "frame_length", "length");
    if (integer_attribute(site, "onesided", 1)) add_option(site, "onesided = true");
    site->result->rank = 4;
    return call_on_inputs(site, 1);
}

static const char *output_type(const Site *site, int rank) {
    site->result->dtype = type_attribute(site, "output_datatype", F32);
    site->result->rank = rank;
    return dtypes[site->result->dtype].name;
}

static const char *cosine_window(Site *site, const char *coefficients) {
    const char *size = number_in(site, required_setting(site, 0, "size", I64));
    if (!integer_attribute(site, "periodic", 1)) add_option(site, "symmetric = true");
    return layer_call(site, "cosine_window", "\"%s\", %s, { %s }", output_type(site, 1), size,
                      coefficients);
}

static const char *translate_hann(Site *site) { return cosine_window(site, "0.5, -0.5"); }
static const char *translate_blackman(Site *site) {
    return cosine_window(site, "0.42, -0.5, 0.08");
}

/* Opset 29 made the coefficients attributes, and gave them other defaults. */
static const char *translate_hamming(Site *site) {
    Context *context = site->context;
    if (site->importer->model->opset < 29) return cosine_window(site, "25 / 46, -21 / 46");
    return cosine_window(site, format(context, "%s, %s",
                                      lua_single(context, real_attribute(site, "alpha", 0.54)),
                                      lua_single(context, -real_attribute(site, "beta", 0.46))));
}

static const char *translate_mel(Site *site) {
    static const char *const names[] = {"num_mel_bins", "dft_length", "sample_rate",
                                        "lower_edge_hertz", "upper_edge_hertz"};
    for (int i = 0; i < COUNT_OF(names); i++)
        add_option(site, "%s = %s", names[i],
                   number_in(site, required_setting(site, i, names[i], i < 3 ? I64 : F32)));
    return layer_call(site, "mel_matrix", "\"%s\"", output_type(site, 2));
}

#define WINDOW "output_datatype periodic"

const OnnxOperator onnx_signals[] = {
    {"DFT", translate_dft, "dft", "axis inverse onesided", .more_inputs = 2},
    {"STFT", translate_stft, "stft", "onesided", .more_inputs = 3},
    {"HannWindow", translate_hann, .attributes = WINDOW},
    {"HammingWindow", translate_hamming, .attributes = WINDOW " alpha beta"},
    {"BlackmanWindow", translate_blackman, .attributes = WINDOW},
    {"MelWeightMatrix", translate_mel, NULL, "output_datatype", .more_inputs = 4},
    {0},
};
