/* The general kernel, for any nest with no product. A team makes a pass over the reduced axes for
 * each round of reductions. A map is the case of no passes and teams of one. So is a scatter whose
 * indices are sure to be duplicates, but for one pass, since it must meet them in order. */
#include <math.h>

#include "cuda/teams.h"

enum {
    LARGEST_BLOCK = 512,
    USUAL_REGISTERS = 40,
    SUM_BLOCK = 256, /* turns, after which a sum moves up to a second accumulator */
};

typedef struct {
    Printer *printer;
    Teams teams;
    const uint8_t *live;
} General;

static bool is_reduced(const Nest *nest, Axes varies) { return (varies & nest->reduced) != 0; }

/* The access that moves the most; of equals, the last, which is a write if one is among them. */
static const Access *find_guide(Context *context, Nest *nest) {
    const Accesses accesses = accesses_of(context, nest);
    const Access *guide = &nest->writes.items[0].access;
    int64_t most = 0;
    EACH (access, accesses) {
        const int64_t count = count_over(nest->shape, axes_in(nest, &(*access)->address));
        if (count >= most) guide = *access;
        most = larger(most, count);
    }
    return guide;
}

static int count_passes(const Nest *nest) {
    int64_t passes = 0;
    EACH (write, nest->writes)
        passes =
            larger(passes, nest->terms.items[write->term].sweeps + is_reduced(nest, write->varies));
    return (int)passes;
}

/* Each pass is taken to do all of the nest's work. */
static Effort effort_of(Context *context, Nest *nest, const Teams *teams, int axis) {
    const int passes = count_passes(nest), rounds = passes ? passes : 1;
    Effort effort = {.passes = passes,
                     .registers = USUAL_REGISTERS,
                     .largest_team = repeating_axes(nest) ? 1 : LARGEST_BLOCK,
                     .largest_block = LARGEST_BLOCK};
    EACH (term, nest->terms) {
        effort.instructions += teams->run * rounds;
        if (term->kind == TERM_REDUCE) effort.totals += teams->along_reduced ? 1 : teams->run;
    }
    const Accesses accesses = accesses_of(context, nest);
    EACH (access, accesses) {
        const Affine *address = &(*access)->address;
        if (axis < 0 || !address->step[axis] ||
            (passes && !is_reduced(nest, axes_in(nest, address))))
            continue;
        /* Elements that lie apart take a sector each, or share one with their neighbours. */
        const int size = dtypes[(*access)->buffer->dtype].size;
        effort.bytes +=
            teams->run * size * (double)smaller(magnitude(address->step[axis]), SECTOR / size);
    }
    return effort;
}

/* Single elements make more threads of a step that has few. The model is too rough to give up wide
 * accesses for less than a load's wait, so they are charged that. */
static TeamChoices choices_for(Context *context, const Generation *generation, Nest *nest) {
    Printer printer = {context, nest, .lanes = 1, .vector_axis = -1};
    const Access *guide = find_guide(context, nest);
    const int axis = leading_axis(nest, guide);
    TeamChoices choices = {0};
    const Teams wide = arrange_teams(nest, guide, choose_run(&printer, guide, axis));
    offer_teams(context, generation, wide, effort_of(context, nest, &wide, axis), &choices);
    if (wide.run == 1 || wide.along_reduced) return choices;
    const int first = choices.count;
    const Teams single = arrange_teams(nest, guide, 1);
    offer_teams(context, generation, single, effort_of(context, nest, &single, axis), &choices);
    for (int i = first; i < choices.count; i++) choices.items[i].cycles += LATENCY;
    return choices;
}

/* The terms that no reduced axis affects, and that are known after `done` passes. */
static void print_outer_terms(const General *general, int done, Strings *lines) {
    const Nest *nest = general->printer->nest;
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        if (term->sweeps == done && !is_reduced(nest, term->varies))
            print_run_term(general->printer, index, general->live[index], general->teams.run,
                           lines);
    }
}

static bool reduces_in(const General *general, int index, int pass) {
    const Term *term = &general->printer->nest->terms.items[index];
    return general->live[index] && term->kind == TERM_REDUCE && term->sweeps == pass + 1;
}

static void print_inner_terms(const General *general, int pass, bool writes, Strings *lines) {
    const Nest *nest = general->printer->nest;
    uint8_t *uses = NEW_ARRAY(general->printer->context, uint8_t, nest->terms.count);
    EACH (write, nest->writes) {
        if (!writes || !is_reduced(nest, write->varies)) continue;
        uses[write->term] |= AS_VALUE;
        use_address(nest, &write->access.address, uses);
    }
    for (int index = nest->terms.count; index--;) {
        const Term *term = &nest->terms.items[index];
        if (!is_reduced(nest, term->varies)) uses[index] = UNUSED;
        if (uses[index] || reduces_in(general, index, pass)) use_operands(nest, term, uses);
    }
    for (int index = 0; index < nest->terms.count; index++)
        print_run_term(general->printer, index, uses[index], general->teams.run, lines);
}

static void print_writes(const General *general, bool inner, Strings *lines) {
    const Nest *nest = general->printer->nest;
    EACH (write, nest->writes)
        if (is_reduced(nest, write->varies) == inner)
            print_run_write(general->printer, write, general->teams.run, lines);
}

/* Adds to the pass's `totals`, and to `lines` what each turn does to them. */
static void describe_reduction(const General *general, int index, Record *pass, Strings *lines) {
    const Printer *printer = general->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const bool blocked = term->function == F_ADD && is_float(term->dtype) &&
                         general->teams.turns / general->teams.team > SUM_BLOCK;
    const char *name = NULL;
    for (int number = 0; number < general->teams.run; number++) {
        const Copy copy = {number, general->teams.run, 1};
        if (!name || !general->teams.along_reduced) {
            Record *total = add_record(pass, "totals");
            name = format(context, "total_%s", term_name(printer, index, copy));
            set_text(total, "name", name);
            set_text(total, "term", term_name(printer, index, copy));
            set_text(total, "type", vector_type(printer, term->dtype));
            set_text(total, "start",
                     print_splat(printer, term->dtype, identity_of(term->function, term->dtype)));
            set_text(
                total, "combined",
                print_function(printer, term->function, term->dtype, (const char *[]){"a", "b"}));
            set_flag(total, "blocked", blocked);
        }
        const char *operands[] = {name, term_name(printer, term->operand[0], copy)};
        PUSH(context, *lines,
             format(context, "%s = %s;", name,
                    print_function(printer, term->function, term->dtype, operands)));
    }
    if (blocked)
        set_integer(
            pass, "period",
            larger(SUM_BLOCK, (int64_t)sqrt((double)general->teams.turns / general->teams.team)));
}

static void describe_pass(const General *general, int number, bool last, Record *pass) {
    start_list(pass, "totals");
    set_flag(pass, "period", false);
    Strings lines = {0}, after = {0};
    print_inner_terms(general, number, last, &lines);
    for (int index = 0; index < general->printer->nest->terms.count; index++)
        if (reduces_in(general, index, number)) describe_reduction(general, index, pass, &lines);
    /* All inner writes wait for the last pass, so that a tensor can be updated in place. */
    if (last) print_writes(general, true, &lines);
    set_strings(pass, "statements", lines);
    set_strings(pass, "indices", print_turn_indices(general->printer, &general->teams));
    print_outer_terms(general, number + 1, &after);
    set_strings(pass, "after", after);
}

/* Whether the one member that writes a team's result may replace what all of them read. */
static bool overwrites_outer_value(Context *context, Nest *nest) {
    const Accesses reads = reads_of(context, nest);
    EACH (write, nest->writes) {
        if (is_reduced(nest, write->varies)) continue;
        if (write->access.buffer->is_update) return true;
        EACH (read, reads)
            if ((*read)->buffer == write->access.buffer) return true;
    }
    return false;
}

static Launch plan_teams(Context *context, Nest *nest, Teams teams) {
    Launch launch = start_launch(context, "cuda.general", nest);
    Record *record = launch.record;
    start_list(record, "passes");
    const General general = {&launch.printer, teams, live_terms(context, nest)};
    if (teams.run > 1)
        launch.printer.vector_axis =
            fastest_axis(teams.along_reduced ? teams.reduced : teams.outer);
    const int passes = count_passes(nest);
    Strings before = {0}, writes = {0};
    print_outer_terms(&general, 0, &before);
    for (int pass = 0; pass < passes; pass++)
        describe_pass(&general, pass, pass == passes - 1, add_record(record, "passes"));
    print_writes(&general, false, &writes);
    set_strings(record, "before", before);
    set_strings(record, "writes", writes);
    set_flag(record, "overwrites", overwrites_outer_value(context, nest));
    describe_teams(&teams, &launch);
    launch.description =
        format(context, "%s, %s",
               passes ? format(context, "%d pass%s", passes, passes > 1 ? "es" : "") : "map",
               teams_name(context, &teams));
    finish_launch(&launch);
    return launch;
}

static Launch plan_general(Context *context, const Gpu *gpu, Nest *nest, const void *teams) {
    (void)gpu;
    return plan_teams(context, nest, *(const Teams *)teams);
}

void offer_general(Context *context, const Generation *generation, Nest *nest,
                   Schedules *schedules) {
    static const CudaMethod method = {{.kind = "loops"}, plan_general};
    const TeamChoices choices = choices_for(context, generation, nest);
    const double limit = HOPELESS * cheapest_teams(choices).cycles;
    EACH (teams, choices)
        if (teams->cycles <= limit)
            PUSH(context, *schedules,
                 (Schedule){&method.method, "direct", teams_name(context, teams),
                            .cycles = LAUNCH + teams->cycles, .detail = teams});
}

Launch plan_cheapest_general(Context *context, const Generation *generation, Nest *nest) {
    return plan_teams(context, nest, cheapest_teams(choices_for(context, generation, nest)));
}
