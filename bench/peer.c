#include "peer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

enum { CANDIDATE_LIMIT = 64, HEAT_ROUNDS = 3 };
static const double heat_turn_seconds = 1e-3;

/* A candidate that takes this many times the best one's time in the heat is no finalist. */
static const double hopeless = 1.5;

/* Each side may be off by 1e-4 of an element's size plus that of the output's root mean square. */
static const double tolerance = 2e-4;

static dnnl_memory_t wrap(const Peer *peer, const_dnnl_memory_desc_t descriptor, void *data) {
    dnnl_memory_t memory;
    REQUIRE(dnnl_memory_create(&memory, descriptor, peer->problem.engine, data));
    return memory;
}

static dnnl_memory_t wrap_view(const Peer *peer, View view, float *values) {
    dnnl_memory_desc_t descriptor;
    REQUIRE(dnnl_memory_desc_create_with_strides(&descriptor, view.rank, view.shape, dnnl_f32,
                                                 view.strides));
    return wrap(peer, descriptor, values);
}

static const_dnnl_memory_desc_t format_of(dnnl_memory_t memory) {
    const_dnnl_memory_desc_t descriptor;
    REQUIRE(dnnl_memory_get_memory_desc(memory, &descriptor));
    return descriptor;
}

static Reorder make_reorder(const Peer *peer, dnnl_memory_t from, dnnl_memory_t to) {
    dnnl_primitive_desc_t descriptor;
    dnnl_primitive_t primitive;
    REQUIRE(dnnl_reorder_primitive_desc_create(&descriptor, format_of(from), peer->problem.engine,
                                               format_of(to), peer->problem.engine, NULL));
    REQUIRE(dnnl_primitive_create(&primitive, descriptor));
    return (Reorder){primitive, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}};
}

static void run_reorders(const Peer *peer, const Reorder *items, int count) {
    for (int index = 0; index < count; index++)
        REQUIRE(dnnl_primitive_execute(items[index].primitive, peer->stream,
                                       LENGTH(items->arguments), items[index].arguments));
}

static void reorder(const Peer *peer, dnnl_memory_t from, dnnl_memory_t to) {
    const Reorder once = make_reorder(peer, from, to);
    run_reorders(peer, &once, 1);
    REQUIRE(dnnl_stream_wait(peer->stream));
}

/* Makes each call move the tensor between `memory` and a copy of it in our format, if they differ.
 */
static void add_timed_reorder(Peer *peer, View view, dnnl_memory_t memory) {
    dnnl_memory_t outer = wrap_view(peer, view, view.values);
    if (dnnl_memory_desc_equal(format_of(outer), format_of(memory))) return;
    if (view.argument->role == NNCC_OUTPUT)
        peer->after.items[peer->after.count++] =
            make_reorder(peer, memory, wrap_view(peer, view, reserve(view.argument->size)));
    else
        peer->before.items[peer->before.count++] = make_reorder(peer, outer, memory);
}

/* Gives the argument memory in the format that the primitive wants. Null if it wants none. */
static dnnl_memory_t add_argument(Peer *peer, int argument) {
    const_dnnl_memory_desc_t descriptor =
        dnnl_primitive_desc_query_md(peer->problem.descriptor, dnnl_query_exec_arg_md, argument);
    const size_t size = dnnl_memory_desc_get_size(descriptor);
    if (size == 0) return NULL;
    dnnl_memory_t memory = wrap(peer, descriptor, reserve(size));
    peer->arguments[peer->argument_count++] = (dnnl_exec_arg_t){argument, memory};
    return memory;
}

/* For the implementation that the problem's descriptor is now at. */
static Peer *make_peer(const Problem *problem, const char *implementation) {
    Peer *peer = reserve(sizeof *peer);
    peer->problem = *problem;
    peer->name = formatted("%s %s", implementation, problem->layout->name);
    REQUIRE(dnnl_stream_create(&peer->stream, problem->engine, dnnl_stream_default_flags));
    REQUIRE(dnnl_primitive_create(&peer->primitive, problem->descriptor));
    for (int index = 0; index < problem->binding_count; index++) {
        const View view = problem->bindings[index].view;
        dnnl_memory_t memory = add_argument(peer, problem->bindings[index].argument);
        if (!memory) quit("%s does not take '%s'", peer->name, view.argument->name);
        if (view.argument->role != NNCC_OUTPUT)
            reorder(peer, wrap_view(peer, view, view.values), memory);
        if (problem->bindings[index].is_timed) add_timed_reorder(peer, view, memory);
    }
    if (peer->before.count || peer->after.count) peer->name = formatted("%s, moved", peer->name);
    add_argument(peer, DNNL_ARG_SCRATCHPAD);
    add_argument(peer, DNNL_ARG_WORKSPACE);
    add_argument(peer, DNNL_ARG_VARIANCE);
    return peer;
}

static void peer_run(void *state) {
    const Peer *peer = state;
    run_reorders(peer, peer->before.items, peer->before.count);
    REQUIRE(dnnl_primitive_execute(peer->primitive, peer->stream, peer->argument_count,
                                   peer->arguments));
    run_reorders(peer, peer->after.items, peer->after.count);
}

/* oneDNN's reference loops take seconds and never win. Its "ref" for recurrent layers is no such
 * loop: it calls the tuned matrix product. */
static bool is_reference(const Problem *problem, const char *implementation) {
    dnnl_primitive_kind_t kind;
    REQUIRE(dnnl_primitive_desc_query(problem->descriptor, dnnl_query_primitive_kind, 0, &kind));
    return kind != dnnl_rnn && strstr(implementation, "ref");
}

/* `unset` lacks only its layout and attributes. Gives the number of candidates. */
static int gather(const Family *family, Problem unset, Contender *candidates) {
    int count = 0;
    for (const Layout *layout = family->layouts; layout->name; layout++) {
        Problem problem = unset;
        problem.layout = layout;
        REQUIRE(dnnl_primitive_attr_create(&problem.attributes));
        REQUIRE(
            dnnl_primitive_attr_set_scratchpad_mode(problem.attributes, dnnl_scratchpad_mode_user));
        for (dnnl_status_t status = family->describe(&problem); status == dnnl_success;
             status = dnnl_primitive_desc_next_impl(problem.descriptor)) {
            const char *name;
            REQUIRE(
                dnnl_primitive_desc_query(problem.descriptor, dnnl_query_impl_info_str, 0, &name));
            if (is_reference(&problem, name)) continue;
            if (count == CANDIDATE_LIMIT) quit("oneDNN has over %d candidates", CANDIDATE_LIMIT);
            candidates[count++] = (Contender){.run = peer_run, .state = make_peer(&problem, name)};
        }
    }
    return count;
}

/* Noise only ever adds time, so of a few turns the best says the most. */
static double best_seconds(const Contender *candidate) {
    double best = INFINITY;
    for (int round = 0; round < HEAT_ROUNDS; round++) best = fmin(best, candidate->seconds[round]);
    return best;
}

static int faster_first(const void *a, const void *b) {
    const double difference = best_seconds(a) - best_seconds(b);
    return (difference > 0) - (difference < 0);
}

int peer_finalists(const Family *family, const Kernel *kernel, const Parameters *parameters,
                   bool verbose, Contender *finalists) {
    Problem problem = {.kernel = kernel, .parameters = parameters};
    REQUIRE(dnnl_engine_create(&problem.engine, dnnl_cpu, 0));
    Contender candidates[CANDIDATE_LIMIT];
    const int count = gather(family, problem, candidates);
    if (count == 0) quit("oneDNN has no tuned implementation of this");
    time_contenders(candidates, count, HEAT_ROUNDS, heat_turn_seconds);
    qsort(candidates, (size_t)count, sizeof *candidates, faster_first);
    int chosen = 0;
    for (int index = 0; index < count; index++) {
        const Peer *peer = candidates[index].state;
        const double seconds = best_seconds(&candidates[index]);
        if (verbose) printf("# %16s %10.2f  %s\n", "heat", 1e6 * seconds, peer->name);
        if (chosen < FINALIST_LIMIT && seconds <= hopeless * best_seconds(&candidates[0]))
            finalists[chosen++] = candidates[index];
    }
    return chosen;
}

static void compare_values(const Peer *peer, View ours, const float *theirs) {
    const size_t count = ours.argument->size / sizeof(float);
    double squares = 0;
    for (size_t index = 0; index < count; index++) squares += (double)theirs[index] * theirs[index];
    const double typical = sqrt(squares / (double)count);
    for (size_t index = 0; index < count; index++) {
        const double our = ours.values[index], their = theirs[index];
        /* Negated, so that a NaN fails. */
        if (!(fabs(our - their) <= tolerance * (fabs(their) + typical)))
            quit("'%s' differs at offset %zu: nncc has %.9g and oneDNN (%s) has %.9g",
                 ours.argument->name, index, our, peer->name, their);
    }
}

void peer_compare(const Peer *peer) {
    for (int index = 0; index < peer->problem.binding_count; index++) {
        const View view = peer->problem.bindings[index].view;
        if (view.argument->role != NNCC_OUTPUT) continue;
        float *theirs = reserve(view.argument->size);
        reorder(peer, peer->arguments[index].memory, wrap_view(peer, view, theirs));
        compare_values(peer, view, theirs);
    }
}
