#include "tuner/oracle.h"

#include "driver/diagnostic.h"
#include "report/description.h"
#include "trial/accuracy.h"
#include "trial/instance.h"
#include "trial/random.h"
#include "trial/reference.h"

/* About a second of the evaluator's. */
static const double most_evaluated_operations = 1e8;

static Tensors copy_tensors(Context *context, const Kernel *kernel, Tensors tensors) {
    Tensors copies = new_tensors(context, kernel);
    EACH (argument, kernel->arguments) {
        const void *tensor = tensors[(*argument)->position];
        if (tensor)
            copies[(*argument)->position] = duplicate(context, tensor, dense_size(*argument));
    }
    return copies;
}

static double count_operations(const Plan *plan) {
    double operations = 0;
    EACH (step, plan->pack) operations += step->nest.product ? step_operations(step) : 0;
    EACH (step, plan->call)
        operations += step_operations(step) * (step->loop ? (double)step->loop->count.bound : 1);
    return operations;
}

Oracle open_oracle(Context *context, const Options *options, const Model *model, Graph *graph,
                   const Plan *plan) {
    const Instance instance = usual_instance(context, options, model, plan->kernel);
    const Kernel *kernel = instance.kernel;
    if (kernel != plan->kernel) graph = instance.model.graph;
    const size_t size = (size_t)kernel->outputs.count * sizeof(double);
    Oracle oracle = {kernel,
                     .tolerances = duplicate(context, find_tolerances(graph, kernel), size)};
    if (count_operations(plan) <= most_evaluated_operations) {
        const Sample sample = draw_sample(graph, model, kernel, options->seed);
        oracle.given = copy_tensors(context, kernel, sample.given);
        oracle.wanted = copy_tensors(context, kernel, sample.wanted);
    } else {
        oracle.given = draw_given(context, model, kernel, usual_recipe, options->seed);
    }
    for (int i = 0; i < kernel->outputs.count; i++) {
        /* Two compiled results may each be off, and in opposite ways. */
        if (!oracle.wanted) oracle.tolerances[i] *= 2;
        if (options->tolerance >= 0) oracle.tolerances[i] = options->tolerance;
    }
    return oracle;
}

void trust_results(Context *context, Oracle *oracle, Tensors results) {
    const Kernel *kernel = oracle->kernel;
    if (oracle->wanted) {
        const char *fault = find_fault(context, oracle, results);
        if (!fault) return;
        fail(context, kernel->location,
             "%s: with the schedules in use, %s\nsee `nncc verify`, and --tolerance",
             printable(context, kernel->name), fault);
    }
    oracle->wanted = copy_tensors(context, kernel, results);
    EACH (output, kernel->outputs) {
        const Argument *argument = (*output)->argument;
        if (count_not_finite(argument, results[argument->position]))
            warn(context, argument->location,
                 "'%s' is not finite on this data, which makes a weak check; give data with --in",
                 argument->name);
    }
}

const char *find_fault(Context *context, const Oracle *oracle, Tensors results) {
    for (int i = 0; i < oracle->kernel->outputs.count; i++) {
        const Argument *output = oracle->kernel->outputs.items[i]->argument;
        const double error =
            compare_tensors(output, results[output->position], oracle->wanted[output->position])
                .error;
        if (error > oracle->tolerances[i])
            return format(context, "'%s' is off by %.2g, of %.2g allowed", output->name, error,
                          oracle->tolerances[i]);
    }
    return NULL;
}
