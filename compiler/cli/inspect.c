/* nncc inspect */
#include "cli/commands.h"
#include "report/description.h"

void command_inspect(Context *context, const Options *options) {
    if (options->json && options->dot) fail_usage(context, "give --json or --dot, not both");
    const Targets targets = choose_targets(context, options->target);

    /* Only the back end knows the sizes that a caller must provide. */
    Graph *graph = read_model(context, options).graph;
    const Generated generated = generate(graph, options, targets, OWN_LIBRARY, false);
    const json_t *description = describe_library(graph, &generated);
    if (options->json)
        print_document(description);
    else if (options->dot)
        print_as_dot(context, description);
    else
        print_as_text(context, description);
}
