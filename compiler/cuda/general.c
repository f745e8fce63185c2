/* The general kernel, for any nest with no product. Each position of the outer axes, or each run of
 * them, has a team of threads. The team shares out the inner axes in each pass, and then combines
 * its totals in a fixed order. A map is the case of no passes and teams of one. */
#include <inttypes.h>
#include <math.h>

#include "cuda/kernel.h"

enum {
    USUAL_THREADS = 256,
    LARGEST_TEAM = 512,
    FULL_DEVICE = 1 << 16, /* threads that keep a large GPU busy */
    FEWEST_TURNS = 8,      /* that are worth another member */
    MOST_TURNS = 1 << 12,  /* past which a team grows even on a full device, for accuracy */
    SUM_BLOCK = 256,       /* turns, after which a sum moves up to a second accumulator */
};

typedef struct {
    Printer *printer;
    AxisGroup outer, inner;
    int run;
    bool along_inner;         /* whether memory, and so runs and a team's members, lie that way */
    int64_t positions, turns; /* counted in runs */
    int team, threads;
    const uint8_t *live;
} Teams;

static bool is_inner(const Nest *nest, Axes varies) { return (varies & nest->inner) != 0; }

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

static bool scatters(const Nest *nest) {
    return variables_of(&nest->writes.items[0].access.address) >> FIRST_LOOKUP != 0;
}

static int choose_team(const Teams *teams) {
    const Nest *nest = teams->printer->nest;
    if (scatters(nest)) return 1; /* which meets duplicate indices in order */
    int team = 1, largest = LARGEST_TEAM;
    if (teams->along_inner) {
        const int64_t row = nest->shape.size[fastest_axis(teams->inner)] / teams->run;
        while (team < WARP && 4 * team <= row) team *= 2;
    } else { /* A block needs several neighbouring teams, to use whole sectors. */
        for (int neighbours = 1; neighbours < smaller(teams->positions, 8); neighbours *= 2)
            largest /= 2;
    }
    while (team < largest && 2 * team * FEWEST_TURNS <= teams->turns &&
           (teams->positions < FULL_DEVICE / team || teams->turns / team > MOST_TURNS))
        team *= 2;
    return team;
}

static Teams form_teams(Printer *printer) {
    Nest *nest = printer->nest;
    const Access *guide = find_guide(printer->context, nest);
    Teams teams = {printer, group_axes(nest, ~nest->inner, &guide->address),
                   group_axes(nest, nest->inner, &guide->address),
                   .live = live_terms(printer->context, nest)};
    const int fastest = fastest_axis(group_axes(nest, ~0U, &guide->address));
    teams.along_inner = fastest >= 0 && has_axis(nest->inner, fastest);
    teams.run = choose_run(printer, guide, fastest);
    teams.positions = teams.outer.size / (teams.along_inner ? 1 : teams.run);
    teams.turns = teams.inner.size / (teams.along_inner ? teams.run : 1);
    teams.team = choose_team(&teams);
    /* Smaller blocks spread a small step over more of the device. */
    const int least = teams.along_inner ? teams.team : (int)smaller(8 * teams.team, LARGEST_TEAM);
    teams.threads = (int)larger(USUAL_THREADS, least);
    while (teams.threads > WARP && teams.threads / 2 / teams.team >= teams.positions)
        teams.threads /= 2;
    return teams;
}

static const char *scaled(const Teams *teams, const char *name, bool by_run) {
    return by_run && teams->run > 1 ? format(teams->printer->context, "%s * %d", name, teams->run)
                                    : name;
}

/* The terms that no inner axis affects, and that are known after `done` passes. */
static void print_outer_terms(const Teams *teams, int done, Strings *lines) {
    const Nest *nest = teams->printer->nest;
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        if (term->passes == done && !is_inner(nest, term->varies))
            print_run_term(teams->printer, index, teams->live[index], teams->run, lines);
    }
}

static bool reduces_in(const Teams *teams, int index, int pass) {
    const Term *term = &teams->printer->nest->terms.items[index];
    return teams->live[index] && term->kind == TERM_REDUCE && term->passes == pass + 1;
}

static void print_inner_terms(const Teams *teams, int pass, bool writes, Strings *lines) {
    const Nest *nest = teams->printer->nest;
    uint8_t *uses = NEW_ARRAY(teams->printer->context, uint8_t, nest->terms.count);
    EACH (write, nest->writes) {
        if (!writes || !is_inner(nest, write->varies)) continue;
        uses[write->term] |= AS_VALUE;
        use_address(nest, &write->access.address, uses);
    }
    for (int index = nest->terms.count; index--;) {
        const Term *term = &nest->terms.items[index];
        if (!is_inner(nest, term->varies)) uses[index] = UNUSED;
        if (uses[index] || reduces_in(teams, index, pass)) use_operands(nest, term, uses);
    }
    for (int index = 0; index < nest->terms.count; index++)
        print_run_term(teams->printer, index, uses[index], teams->run, lines);
}

static void print_writes(const Teams *teams, bool inner, Strings *lines) {
    const Nest *nest = teams->printer->nest;
    EACH (write, nest->writes)
        if (is_inner(nest, write->varies) == inner)
            print_run_write(teams->printer, write, teams->run, lines);
}

/* Adds to the pass's `totals`, and to `lines` what each turn does to them. */
static void describe_reduction(const Teams *teams, int index, Record *pass, Strings *lines) {
    const Printer *printer = teams->printer;
    Context *context = printer->context;
    const Term *term = &printer->nest->terms.items[index];
    const bool blocked =
        term->function == F_ADD && is_float(term->dtype) && teams->turns / teams->team > SUM_BLOCK;
    const char *name = NULL;
    for (int number = 0; number < teams->run; number++) {
        const Copy copy = {number, teams->run, 1};
        if (!name || !teams->along_inner) {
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
        set_integer(pass, "period",
                    larger(SUM_BLOCK, (int64_t)sqrt((double)teams->turns / teams->team)));
}

static void describe_pass(const Teams *teams, int number, bool last, Record *pass) {
    Strings lines = {0}, after = {0};
    print_inner_terms(teams, number, last, &lines);
    for (int index = 0; index < teams->printer->nest->terms.count; index++)
        if (reduces_in(teams, index, number)) describe_reduction(teams, index, pass, &lines);
    /* All inner writes wait for the last pass, so that a tensor can be updated in place. */
    if (last) print_writes(teams, true, &lines);
    set_strings(pass, "statements", lines);
    set_strings(
        pass, "indices",
        print_indices(teams->printer, teams->inner, scaled(teams, "turn", teams->along_inner)));
    print_outer_terms(teams, number + 1, &after);
    set_strings(pass, "after", after);
}

Launch plan_general(Context *context, Nest *nest) {
    Launch launch = start_launch(context, "cuda.general", nest);
    Record *record = launch.record;
    const Teams teams = form_teams(&launch.printer);
    int passes = 0;
    bool updates = false;
    EACH (write, nest->writes) {
        const bool inner = is_inner(nest, write->varies);
        passes = (int)larger(passes, nest->terms.items[write->term].passes + inner);
        updates |= !inner && write->access.buffer->is_update;
    }
    Strings before = {0}, writes = {0};
    print_outer_terms(&teams, 0, &before);
    for (int pass = 0; pass < passes; pass++)
        describe_pass(&teams, pass, pass == passes - 1, add_record(record, "passes"));
    print_writes(&teams, false, &writes);
    set_strings(record, "before", before);
    set_strings(record, "writes", writes);
    set_strings(record, "indices",
                print_indices(&launch.printer, teams.outer,
                              scaled(&teams, "position", !teams.along_inner)));
    set_flag(record, "updates", updates);
    set_integer(record, "positions", teams.positions);
    set_integer(record, "turns", teams.turns);
    set_integer(record, "team", teams.team);
    const int teams_in_block = teams.threads / teams.team,
              spacing = teams.along_inner ? 1 : teams_in_block;
    set_integer(record, "teams", teams_in_block);
    set_integer(record, "spacing", spacing);

    launch.threads = teams.threads;
    launch.blocks = divide_up(teams.positions, teams_in_block);
    if (teams.team > 1 && teams.team * spacing > WARP)
        launch.shared_size = teams.threads * (int)sizeof(double);
    launch.description = passes ? format(context, "%d pass%s, teams of %d, runs of %d", passes,
                                         passes > 1 ? "es" : "", teams.team, teams.run)
                                : format(context, "map, runs of %d", teams.run);
    finish_launch(&launch);
    return launch;
}
