/* RNN, GRU and LSTM. The helper `recurrent` brings their weights into the language's order. */
#include <strings.h>

#include "onnx/site.h"

typedef struct {
    const char *name, *own_name;
    int parameters; /* how many of alpha and beta it takes */
    double defaults[2];
} Activation;

static const Activation *find_activation(const Site *site, const char *name) {
    static const Activation activations[] = {
        {"Relu", "relu", 0, {0}},
        {"Tanh", "tanh", 0, {0}},
        {"Sigmoid", "sigmoid", 0, {0}},
        {"Softsign", "softsign", 0, {0}},
        {"Softplus", "softplus", 0, {0}},
        {"LeakyRelu", "relu", 1, {0.01}},
        {"ThresholdedRelu", "thresholded_relu", 1, {1}},
        {"Elu", "elu", 1, {1}},
        {"Affine", "affine", 2, {1, 0}},
        {"ScaledTanh", "scaled_tanh", 2, {1, 1}},
        {"HardSigmoid", "hard_sigmoid", 2, {0.2, 0.5}},
    };
    for (int i = 0; i < COUNT_OF(activations); i++)
        if (strcasecmp(activations[i].name, name) == 0) return &activations[i];
    refuse_node(site, "there is no activation named '%s'", printable(site->context, name));
}

/* The list `activation_alpha` or `activation_beta`. Each activation that needs one takes the next.
 */
typedef struct {
    const char *option;
    const Symbol *list;
    int taken;
} Parameters;

static const char *format_activation(const Site *site, const char *name, Parameters parameters[2]) {
    Context *context = site->context;
    const Activation *activation = find_activation(site, name);
    Strings parts = {0};
    PUSH(context, parts, lua_string(context, activation->own_name));
    for (int i = 0; i < smaller(activation->parameters, 2); i++) {
        Parameters *own = &parameters[i];
        const bool is_given = own->list && own->taken < own->list->elements.count;
        const double value = is_given ? own->list->elements.items[own->taken++].number.real
                                      : activation->defaults[i];
        PUSH(context, parts, format(context, "%s = %s", own->option, lua_single(context, value)));
    }
    return parts.count == 1 ? parts.items[0] : lua_list(context, parts);
}

/* A list of `each` activations for each direction. */
static void add_activations(Site *site, int directions, int each) {
    const OnnxAttribute *given = find_attribute(site, "activations");
    if (!given) return;
    if (given->strings.count < directions * each)
        refuse_node(site, "it needs %d activations, but has %d", directions * each,
                    given->strings.count);
    Parameters parameters[] = {{"alpha", numbers_attribute(site, "activation_alpha", F32), 0},
                               {"beta", numbers_attribute(site, "activation_beta", F32), 0}};
    Strings lists = {0};
    for (int direction = 0; direction < directions; direction++) {
        Strings own = {0};
        for (int i = 0; i < each; i++)
            PUSH(site->context, own,
                 format_activation(site, given->strings.items[direction * each + i], parameters));
        PUSH(site->context, lists, lua_list(site->context, own));
    }
    add_option(site, "activations = %s", lua_list(site->context, lists));
}

/* The row's function is the cell. */
static const char *translate_recurrent(Site *site) {
    static const char *const optional_inputs[] = {"bias", "lengths", "h0", "c0", "peepholes"};
    static const char *const results[] = {"y", "h", "c"};
    const char *x = input_tensor(site, 0), *w = input_tensor(site, 1), *r = input_tensor(site, 2);
    const char *cell = site->row->function;
    const bool is_gru = same_text(cell, "gru");
    add_option(site, "cell = \"%s\"", cell);
    if (is_gru && !integer_attribute(site, "linear_before_reset", 0))
        add_option(site, "reset = \"before\"");
    const char *direction = choice_attribute(site, "direction", "forward reverse bidirectional");
    if (!same_text(direction, "forward")) add_option(site, "%s = true", direction);
    copy_flag(site, "layout", "batch_first");
    copy_flag(site, "input_forget", "coupled");
    if (find_attribute(site, "clip"))
        add_real_option(site, "clip", real_attribute(site, "clip", 0));
    add_activations(site, same_text(direction, "bidirectional") ? 2 : 1,
                    same_text(cell, "lstm") ? 3
                    : is_gru                ? 2
                                            : 1);
    for (int i = 0; i < COUNT_OF(optional_inputs); i++) copy_input(site, 3 + i, optional_inputs[i]);

    const char *all = assign(site, *site->result->name ? site->result->name : cell,
                             layer_call(site, "recurrent", "%s, %s, %s", x, w, r));
    for (int i = 0; i < COUNT_OF(results); i++)
        define_output(site, i, format(site->context, "%s.%s", all, results[i]), site->result->dtype,
                      i == 0 ? 4 : 3);
    return NULL;
}

#define SHARED "activation_alpha activation_beta activations clip direction hidden_size layout"
#define LIMITS "The `alpha` of `Elu`, `HardSigmoid` or `LeakyRelu` is not negative."

const OnnxOperator onnx_recurrent[] = {
    {"RNN", translate_recurrent, "tanh", SHARED, .more_inputs = 5, .limits = LIMITS},
    {"GRU", translate_recurrent, "gru", SHARED " linear_before_reset", .more_inputs = 5,
     .limits = LIMITS},
    {"LSTM", translate_recurrent, "lstm", SHARED " input_forget", .more_inputs = 7,
     .limits = LIMITS},
    {0},
};
