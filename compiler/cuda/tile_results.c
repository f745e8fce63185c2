/* How a tile's sums reach the nest's other terms. They go through shared memory a band of rows at a
 * time, so as to need little more of it than the factors did. A band lies in lines, along which the
 * result is contiguous, and each thread takes one run from every so-manyth line. */
#include "cuda/tiles.h"

enum {
    BAND = 64,
    PADDING = 8,
    BATCHED = 4,   /* lines, whose loads a thread has in flight together */
    MOST_EARLY = 2 /* tensors that are loaded so, since each takes registers */
};

typedef struct {
    Printer *printer;
    TileFactor sides[2];
    bool down; /* whether a line is a column */
    int run;
} Results;

/* Rows whose axes are contiguous in every tensor of the epilogue need no division. */
static void merge_rows(Results *results) {
    Printer *printer = results->printer;
    Affines affines = {0};
    EACH (term, printer->nest->terms) PUSH(printer->context, affines, &term->access.address);
    EACH (write, printer->nest->writes) PUSH(printer->context, affines, &write->access.address);
    printer->nest =
        merge_group(printer->context, printer->nest, &results->sides[LEFT].axes, affines);
}

static bool is_ragged(const TileFactor *side) {
    return common_factor(side->axes.size) % side->extent;
}

static Strings print_result_indices(const Results *results) {
    Context *context = results->printer->context;
    Strings lines = {0};
    for (int which = LEFT; which <= RIGHT; which++) {
        const TileFactor *side = &results->sides[which];
        const char *value =
            format(context, "first_%s + %s%s", side->position, which == LEFT ? "top + " : "",
                   (which == LEFT) == results->down ? "along" : "line");
        const Strings own =
            print_position(results->printer, side->axes, side->position, value, is_ragged(side));
        EACH (line, own) PUSH(context, lines, *line);
    }
    return lines;
}

/* A tensor such as a residual is different in every line, and so comes from far. The compiler would
 * not move its loads above the stores. Returns the run that each term then has, or null for none.
 */
static const char **describe_early_loads(const Results *results, Record *record) {
    Printer *printer = results->printer;
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const uint8_t *live = live_terms(context, nest);
    const char **runs = NEW_ARRAY(context, const char *, nest->terms.count);
    int count = 0;
    start_list(record, "early");
    for (int index = 0; index < nest->terms.count && count < MOST_EARLY; index++) {
        const Term *term = &nest->terms.items[index];
        bool is_early = live[index] == AS_VALUE && term->kind == TERM_LOAD && !term->guards &&
                        !(variables_of(&term->access.address) >> FIRST_LOOKUP) &&
                        (results->run == 1 || moves_at_once(printer, &term->access, results->run));
        for (int which = LEFT; which <= RIGHT; which++) {
            const int axis = fastest_axis(results->sides[which].axes);
            is_early &= axis >= 0 && term->access.address.step[axis];
        }
        if (!is_early) continue;
        const char *name = format(context, "early%d", count++);
        SET(add_record(record, "early"), FIELD("name", name),
            FIELD("type", dtypes[term->access.buffer->dtype].c_type),
            FIELD("value", print_run_load(printer, term, results->run)));
        runs[index] = format(context, "%s[turn]", name);
    }
    return count ? runs : NULL;
}

int describe_results(const BlockTile *block, Record *record) {
    Printer *printer = block->printer;
    Nest *whole = printer->nest;
    const Access *guide = result_of(whole);
    const TileFactor *sides = block->sides;
    const bool down = runs_along(&guide->address, sides[LEFT].axes, sides[RIGHT].axes);
    Results results = {printer,
                       {sides[LEFT], sides[RIGHT]},
                       down,
                       choose_run(printer, guide, fastest_axis(sides[down ? LEFT : RIGHT].axes))};
    const int band = (int)smaller(BAND, sides[LEFT].extent), columns = sides[RIGHT].extent;
    const int length = down ? band : columns, lines = band * columns / length,
              pitch = length + PADDING, spacing = block->threads * results.run / length;

    merge_rows(&results);
    const char **early = describe_early_loads(&results, record);
    set_strings(record, "early_indices", print_result_indices(&results));
    set_strings(record, "statements", print_epilogue(printer, results.run, early));
    set_strings(record, "indices", print_result_indices(&results));
    Text inside = {.context = printer->context};
    for (const TileFactor *side = sides; side < sides + 2; side++)
        if (is_ragged(side))
            append_item(&inside, " && ", "%s < %s", side->position,
                        print_positions(printer, side->axes.size));
    printer->nest = whole;

    SET(record, FIELD("row_stride", down ? 1 : pitch), FIELD("column_stride", down ? pitch : 1),
        FIELD("band", band), FIELD("band_lines", lines), FIELD("length", length),
        FIELD("pitch", pitch), FIELD("run", results.run), FIELD("spacing", spacing),
        FIELD("batched", early ? smaller(BATCHED, lines / spacing) : 1),
        FIELD("inside", inside.bytes));
    return lines * pitch * dtypes[whole->product->schedule->sum].size;
}
