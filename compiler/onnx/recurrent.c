/* RNN, GRU and LSTM. The helper `recurrent` brings their weights into the language's order. */
#include <strings.h>

#include "onnx/site.h"

enum { PEEPHOLES = 7 };

/* Whether each direction has the space-separated `activations`. */
static bool has_activations(const Site *site, const OnnxAttribute *given, const char *activations) {
    const Strings wanted = split_words(site->context, activations);
    for (int i = 0; i < given->strings.count; i++)
        if (strcasecmp(given->strings.items[i], wanted.items[i % wanted.count]) != 0) return false;
    return given->strings.count > 0;
}

/* Null if the language has no cell with the node's activations. */
static const char *find_cell(const Site *site) {
    static const char *const cells[][3] = {{"RNN", "Tanh", "tanh"},
                                           {"RNN", "Relu", "relu"},
                                           {"GRU", "Sigmoid Tanh", "gru"},
                                           {"LSTM", "Sigmoid Tanh Tanh", "lstm"}};
    const OnnxAttribute *given = find_attribute(site, "activations");
    for (int i = 0; i < COUNT_OF(cells); i++)
        if (same_text(cells[i][0], site->row->name) &&
            (!given || has_activations(site, given, cells[i][1])))
            return cells[i][2];
    return NULL;
}

static const char *recurrent_lacks(const Site *site) {
    if (has_input(site, PEEPHOLES)) return "peepholes";
    if (integer_attribute(site, "input_forget", 0)) return "coupled input and forget gates";
    return find_cell(site) ? NULL : "other activations";
}

static const char *translate_recurrent(Site *site) {
    static const char *const optional_inputs[] = {"bias", "lengths", "h0", "c0"};
    static const char *const results[] = {"y", "h", "c"};
    const char *x = input_tensor(site, 0), *w = input_tensor(site, 1), *r = input_tensor(site, 2);
    const char *cell = find_cell(site);
    add_option(site, "cell = \"%s\"", cell);
    if (same_text(cell, "gru") && !integer_attribute(site, "linear_before_reset", 0))
        add_option(site, "reset = \"before\"");
    const char *direction = choice_attribute(site, "direction", "forward reverse bidirectional");
    if (!same_text(direction, "forward")) add_option(site, "%s = true", direction);
    if (integer_attribute(site, "layout", 0)) add_option(site, "batch_first = true");
    for (int i = 0; i < COUNT_OF(optional_inputs); i++)
        if (has_input(site, 3 + i))
            add_option(site, "%s = %s", optional_inputs[i], input_tensor(site, 3 + i));

    const char *all = assign(site, *site->result->name ? site->result->name : cell,
                             layer_call(site, "recurrent", "%s, %s, %s", x, w, r));
    for (int i = 0; i < COUNT_OF(results); i++)
        define_output(site, i, format(site->context, "%s.%s", all, results[i]), site->result->dtype,
                      i == 0 ? 4 : 3);
    return NULL;
}

#define SHARED "activation_alpha activation_beta activations direction hidden_size layout"

const OnnxOperator onnx_recurrent[] = {
    {"RNN", translate_recurrent, NULL, SHARED, .more_inputs = 5, .lacks = recurrent_lacks,
     .limits = "`Tanh` or `Relu`, the same in both directions. No `clip`."},
    {"GRU", translate_recurrent, NULL, SHARED " linear_before_reset", .more_inputs = 5,
     .lacks = recurrent_lacks, .limits = "The default activations. No `clip`."},
    {"LSTM", translate_recurrent, NULL, SHARED " input_forget", .more_inputs = PEEPHOLES,
     .lacks = recurrent_lacks,
     .limits = "The default activations. No `clip`, `input_forget` or peepholes."},
    {0},
};
