/* All that `inspect` knows, as the document that --json prints; docs/command.md gives its form. The
 * text and the drawing are made from the document, so the three cannot disagree. */
#ifndef NNCC_REPORT_DESCRIPTION_H
#define NNCC_REPORT_DESCRIPTION_H

#include "driver/pipeline.h"
#include "report/json.h"

json_t *describe_library(Graph *graph, const Generated *generated);

void print_as_text(Context *context, const json_t *description);
void print_as_dot(Context *context, const json_t *description);

/* What the parts of `describe_library` share. */
typedef struct {
    Context *context;
    json_t **producers; /* by node: the description of the layer that it is a result of */
    Names names;        /* of layers and buffers, by address */
    int buffer_count;
} Describer;

const char *name_of(const Describer *describer, const void *thing);
const char *give_name(Describer *describer, const void *thing, const char *name);

/* Adds "layers" and "trainable_parameters" to a kernel's description, and names the layers. */
void describe_layers(Describer *describer, const Kernel *kernel, json_t *description);
/* Adds to an array. The layers must have their names. */
void describe_steps(Describer *describer, Steps steps, json_t *array);

/* For one run of the step. A product counts two for each term. */
double step_operations(const Step *step);
/* The bytes that it reads and writes. */
double step_traffic(Context *context, Step *step);

#endif
