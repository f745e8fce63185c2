/* How a block copies a factor's slices. An address, like a guard, is the sum of an origin, which
 * each copy works out before the main loop, and of what a step's terms add. Where a step stays
 * within the fastest summed axis, the second part is the same for all threads. */
#include "cuda/narrow.h"
#include "cuda/tiles.h"

/* Names a copy's term within the step, in an origin. A factor's address has no lookups. */
enum { OWN_TERM = FIRST_LOOKUP };

typedef struct {
    Printer *printer;
    const TileFactor *side;
    Record *record;
    const char *name;
    AxisGroup depth;
    bool is_uniform; /* whether all threads add the same in a step */
    int origins;
} Copier;

static Affine origin_of(const Copier *copier, Affine affine) {
    if (copier->is_uniform && copier->depth.count)
        affine.step[OWN_TERM] = affine.step[fastest_axis(copier->depth)];
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (has_axis(copier->printer->nest->reduced, axis)) affine.step[axis] = 0;
    return affine;
}

/* Keeps an origin that has this `value`, and returns the whole of `affine` in a step. */
static const char *add_origin(Copier *copier, const char *type, const char *value,
                              const Affine *affine) {
    Printer *printer = copier->printer;
    const char *name = format(printer->context, "%s_origin%d", copier->name, copier->origins++);
    SET(add_record(copier->record, "origins"), FIELD("type", type), FIELD("name", name),
        FIELD("value", format(printer->context, "nncc_kept<%s>(%s)", type, value)));
    Affine added = {0};
    for (int i = 0; i < copier->depth.count; i++)
        added.step[copier->depth.axis[i]] = affine->step[copier->depth.axis[i]];
    if (!variables_of(&added)) return format(printer->context, "%s[turn]", name);
    return format(printer->context, "%s[turn] + (%s)", name, print_affine(printer, added));
}

static const char *print_source(Copier *copier, const Access *access) {
    Context *context = copier->printer->context;
    const Access origin = {access->buffer, origin_of(copier, access->address)};
    return add_origin(
        copier, format(context, "const %s *", dtypes[access->buffer->dtype].c_type),
        format(context, "&%s", print_element(copier->printer, &origin, (Copy){0, 1, 1})),
        &access->address);
}

static const char *print_index(Copier *copier, Affine index) {
    Printer *printer = copier->printer;
    return add_origin(copier, format(printer->context, "int%d_t", index_bits(printer)),
                      print_affine(printer, origin_of(copier, index)), &index);
}

/* Narrow weights */

/* Keeps a value from the start of a copy to its finish, and returns its name there. */
static const char *hold(Copier *copier, const char *type, const char *name, const char *value) {
    SET(add_record(copier->record, "held"), FIELD("type", type), FIELD("name", name),
        FIELD("value", value));
    return format(copier->printer->context, "copies.%s[turn]", name);
}

static const char *hold_parameter(Copier *copier, const char *type, const char *name,
                                  const char *value) {
    return value ? hold(copier, type, name,
                        format(copier->printer->context, "inside ? %s : 0", value))
                 : NULL;
}

static void describe_widening(Copier *copier, Dtype staged) {
    Context *context = copier->printer->context;
    NarrowWeight weight = print_narrow_weight(copier->printer);
    if (weight.is_high) weight.is_high = hold(copier, "bool", "is_high", weight.is_high);
    weight.scale = hold_parameter(copier, "float", "scales", weight.scale);
    weight.zero_point = hold_parameter(copier, "int32_t", "zero_points", weight.zero_point);
    SET(copier->record,
        FIELD("weight", format(context, "(uint%d_t)(%s)", index_bits(copier->printer),
                               print_index(copier, copier->side->access->address))),
        FIELD("source", format(context, "&%s", weight.byte)),
        FIELD("converted",
              print_conversion(context, print_widened(context, weight, "x"), F32, staged)));
}

/* Copies */

static const char *print_inside(Copier *copier, int step_depth) {
    Printer *printer = copier->printer;
    Context *context = printer->context;
    const int bits = index_bits(printer);
    Text inside = {.context = context};
    if (common_factor(copier->depth.size) % step_depth)
        append(&inside, "step * %d + place.term < %s", step_depth,
               print_positions(printer, copier->depth.size));
    for (int i = 0; i < printer->nest->guards.count; i++) {
        const Guard *guard = &printer->nest->guards.items[i];
        if (!(copier->side->guards >> i & 1)) continue;
        const char *position = print_index(copier, guard->position);
        append_item(&inside, " && ", "(uint%d_t)(%s) < %s", bits, position,
                    print_positions(printer, guard->size));
    }
    return inside.length ? inside.bytes : "true";
}

/* A tile that overhangs reads the last run again. The sums that those give are dropped. */
static Strings print_origin_indices(const Copier *copier, int run_across) {
    Printer *printer = copier->printer;
    Context *context = printer->context;
    const TileFactor *side = copier->side;
    const char *position = format(context, "first_%s + place.position", side->position);
    if (common_factor(side->axes.size) % side->extent)
        position = format(context, "nncc_smaller(%s, %s)", position,
                          print_positions(printer, size_plus(side->axes.size, -run_across)));
    Strings lines = print_position(printer, side->axes, side->position, position, false);
    if (has_axis(printer->variables, OWN_TERM))
        add_line(context, &lines, "const int%d_t %s = place.term;", index_bits(printer),
                 index_name(context, OWN_TERM));
    printer->variables &= ~axis_bit(OWN_TERM);
    return lines;
}

/* The factor's own view of the nest, which has as few summed axes as it can. */
static Nest *merge_depth(const BlockTile *block, const TileFactor *side, AxisGroup *depth) {
    Context *context = block->printer->context;
    const Nest *nest = block->printer->nest;
    Affines affines = {0};
    PUSH(context, affines, &side->access->address);
    for (int i = 0; i < nest->guards.count; i++)
        if (side->guards >> i & 1) PUSH(context, affines, &nest->guards.items[i].position);
    return merge_group(context, nest, depth, affines);
}

Copying describe_copies(const BlockTile *block, int which, Record *record) {
    Printer *printer = block->printer;
    Context *context = printer->context;
    const TileFactor *side = &block->sides[which];
    Copier copier = {printer, side, record, which == LEFT ? "left" : "right", block->depth};
    Nest *whole = printer->nest;
    printer->nest = merge_depth(block, side, &copier.depth);
    const int deepest = fastest_axis(copier.depth);
    copier.is_uniform =
        copier.depth.count <= 1 ||
        common_factor(size_at(printer->nest->shape, deepest)) % block->step_depth == 0;

    const Dtype stored = side->access->buffer->dtype,
                staged = is_byte(block->staged) ? stored : block->staged;
    const Schedule *schedule = whole->product->schedule;
    const bool along_depth =
        is_byte(staged) || runs_along(&side->access->address, copier.depth, side->axes);
    const int each = side->extent * block->step_depth / block->threads;
    const int limit = (int)smaller(each, WIDEST_ACCESS / dtypes[staged].size);
    const int run = longest_run(printer, side->access, side->guards,
                                along_depth ? deepest : fastest_axis(side->axes),
                                which == LEFT ? limit : limit_run(schedule, limit));
    SET(record, FIELD("name", copier.name), FIELD("type", which == LEFT ? "Left" : "Right"),
        FIELD("staged", dtypes[staged].c_type), FIELD("extent", side->extent),
        FLAG("along_depth", along_depth),
        /* Threads that all read one line meet no conflicts. */
        FLAG("swizzled", along_depth || block->tile->tensor_cores), FIELD("run", run),
        FIELD("turns", each / run), FIELD("threads", block->threads),
        FIELD("stored", dtypes[stored].c_type));
    start_list(record, "held");
    if (which == RIGHT && schedule->narrow)
        describe_widening(&copier, staged);
    else
        SET(record, FIELD("weight", (const char *)NULL),
            FIELD("source", print_source(&copier, side->access)),
            FIELD("converted",
                  stored == staged ? NULL : print_conversion(context, "x", stored, staged)));
    set_text(record, "inside", print_inside(&copier, block->step_depth));
    set_strings(record, "origin_indices", print_origin_indices(&copier, along_depth ? 1 : run));
    const char *term =
        format(context, "step * %d%s", block->step_depth, copier.is_uniform ? "" : " + place.term");
    set_strings(record, "step_indices", print_position(printer, copier.depth, "term", term, false));
    printer->nest = whole;
    return (Copying){each / run, print_aligned(printer, side->access->buffer, run)};
}
