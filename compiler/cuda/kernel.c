#include "cuda/kernel.h"

static int64_t stride_rank(const Affine *address, int axis) {
    return address->step[axis] ? magnitude(address->step[axis]) : INT64_MAX;
}

AxisGroup group_axes(const Nest *nest, Axes axes, const Affine *address) {
    AxisGroup group = {.size = size_over(nest->shape, axes)};
    for (axes &= long_axes(nest->shape); axes; group.count++) {
        int slowest = __builtin_ctz(axes);
        for (int axis = slowest; axis < nest->shape.rank; axis++)
            if (has_axis(axes, axis) && stride_rank(address, axis) > stride_rank(address, slowest))
                slowest = axis;
        group.axis[group.count] = slowest;
        axes &= ~axis_bit(slowest);
    }
    return group;
}

bool runs_along(const Affine *address, AxisGroup first, AxisGroup second) {
    const int64_t near = first.count ? magnitude(address->step[fastest_axis(first)]) : 0;
    const int64_t far = second.count ? magnitude(address->step[fastest_axis(second)]) : 0;
    return near && (!far || near < far);
}

Nest *merge_group(Context *context, const Nest *nest, AxisGroup *group, Affines affines) {
    Nest *merged = duplicate(context, nest, sizeof *nest);
    const AxisGroup whole = *group;
    group->count = 0;
    for (int i = 0; i < whole.count; i++) {
        const int outer = fastest_axis(*group), inner = whole.axis[i];
        bool is_contiguous = outer >= 0 && !nest->shape.extent[inner];
        EACH (affine, affines)
            is_contiguous = is_contiguous && (*affine)->step[outer] ==
                                                 (*affine)->step[inner] * nest->shape.size[inner];
        if (is_contiguous) {
            set_size(&merged->shape, inner,
                     size_over(merged->shape, axis_bit(outer) | axis_bit(inner)));
            set_size(&merged->shape, outer, fixed(1));
            group->count--;
        }
        group->axis[group->count++] = inner;
    }
    return merged;
}

/* Half of what 32 bits hold, since the last block and the last turn count past the end. */
enum { NARROW_LIMIT = 1 << 30 };

static bool is_wide(const Nest *nest, const Affine *affine) {
    const Range start = range_of_size(start_of(affine));
    int64_t reach = larger(-start.low, start.high);
    for (int axis = 0; axis < nest->shape.rank; axis++)
        reach = saturating_add(
            reach, saturating_multiply(magnitude(affine->step[axis]), nest->shape.size[axis] - 1));
    return reach > NARROW_LIMIT;
}

int index_bits(const Printer *printer) {
    Nest *nest = printer->nest;
    bool wide = count_over(nest->shape, nest->reduced) > NARROW_LIMIT ||
                count_over(nest->shape, ~nest->reduced) > NARROW_LIMIT;
    const Accesses accesses = accesses_of(printer->context, nest);
    EACH (access, accesses) wide |= is_wide(nest, &(*access)->address);
    EACH (term, nest->terms) wide |= is_wide(nest, &term->access.address);
    EACH (guard, nest->guards) wide |= is_wide(nest, &guard->position);
    return wide ? 64 : 32;
}

Nest *in_elements(Context *context, const Nest *nest) {
    Nest *copy = duplicate(context, nest, sizeof *nest);
    if (nest->product && panel_of(nest)) {
        copy->product = duplicate(context, nest->product, sizeof *nest->product);
        copy->product->right.address.step[vector_axis_of(nest)] = 1;
    }
    return copy;
}

Launch start_launch(Context *context, const char *section, Nest *nest) {
    const Launch launch = {section, new_record(context),
                           .printer = {context, nest, .lanes = 1, .vector_axis = -1}};
    const int bits = index_bits(&launch.printer);
    set_text(launch.record, "count", format(context, "uint%d_t", bits));
    set_text(launch.record, "resident_blocks", "1");
    set_text(launch.record, "index", format(context, "int%d_t", bits));
    return launch;
}

void finish_launch(Launch *launch) {
    const Printer *printer = &launch->printer;
    Context *context = printer->context;
    Strings parameters = {0};
    EACH (operand, printer->operands) {
        /* The old and the new value of an inout are two operands in one place. */
        const Buffer *buffer = operand->buffer;
        const bool shared =
            buffer && buffer->region == IN_ARGUMENT && buffer->argument->role == ROLE_INOUT;
        Operand declared = *operand;
        if (buffer && !shared) declared.name = format(context, "__restrict__ %s", operand->name);
        PUSH(context, parameters, declare_operand(printer, &declared));
    }
    PUSH(context, parameters,
         has_axis(printer->variables, ITERATION) ? "long long iteration" : "long long");
    set_strings(launch->record, "parameters", parameters);
    set_integer(launch->record, "threads", launch->threads);
}

const char *print_positions(Printer *printer, Size size) {
    const char *text = print_size(printer, size);
    return size.extent ? format(printer->context, "(uint%d_t)%s", index_bits(printer), text) : text;
}

Strings print_indices(Printer *printer, AxisGroup group, const char *position) {
    Context *context = printer->context;
    const Shape shape = printer->nest->shape;
    const int bits = index_bits(printer);
    Strings lines = {0};
    Axes faster = 0;
    for (int i = 0; i < group.count; i++) faster |= axis_bit(group.axis[i]);
    for (int i = 0; i < group.count; i++) {
        const int axis = group.axis[i];
        faster &= ~axis_bit(axis);
        if (!has_axis(printer->variables, axis)) continue;
        printer->variables &= ~axis_bit(axis);
        Text value = {.context = context};
        append(&value, "%s", position);
        if (faster) append(&value, " / %s", print_positions(printer, size_over(shape, faster)));
        if (i) append(&value, " %% %s", print_positions(printer, size_at(shape, axis)));
        add_line(context, &lines, "const int%d_t %s = %s;", bits, index_name(context, axis),
                 value.bytes);
    }
    return lines;
}

Strings print_position(Printer *printer, AxisGroup group, const char *name, const char *value,
                       bool is_needed) {
    const Strings indices = print_indices(printer, group, name);
    Strings lines = {0};
    if (indices.count || is_needed)
        add_line(printer->context, &lines, "const auto %s = %s;", name, value);
    EACH (line, indices) PUSH(printer->context, lines, *line);
    return lines;
}

/* Whether every run along `axis` starts at a multiple of its length. */
static bool starts_runs(const Nest *nest, const Affine *affine, int axis, int run) {
    bool even = affine->step[axis] == 1 && common_factor(start_of(affine)) % run == 0;
    for (int other = 0; other < MAX_VARIABLES; other++)
        if (other != axis && (other >= MAX_RANK || nest->shape.size[other] > 1))
            even &= affine->step[other] % run == 0;
    return even;
}

static bool allows_run(Printer *printer, const Access *access, Guards guards, int axis, int run) {
    const Nest *nest = printer->nest;
    bool allowed = common_factor(size_at(nest->shape, axis)) % run == 0 &&
                   starts_runs(nest, &access->address, axis, run) &&
                   operand_for(printer, access->buffer)->start % run == 0;
    for (int i = 0; i < nest->guards.count; i++) {
        const Guard *guard = &nest->guards.items[i];
        if (guards >> i & 1 && guard->position.step[axis])
            allowed &= starts_runs(nest, &guard->position, axis, run) &&
                       common_factor(guard->size) % run == 0;
    }
    return allowed;
}

int longest_run(Printer *printer, const Access *access, Guards guards, int axis, int limit) {
    int run =
        axis < 0 ? 1 : (int)smaller(limit, WIDEST_ACCESS / dtypes[access->buffer->dtype].size);
    while (run > 1 && !allows_run(printer, access, guards, axis, run)) run /= 2;
    return run;
}

const char *print_aligned(Printer *printer, const Buffer *buffer, int run) {
    if (run == 1 || buffer->region != IN_ARGUMENT) return "true";
    return format(printer->context, "nncc_is_aligned<%d>(%s)", run,
                  operand_for(printer, buffer)->name);
}

const char *print_conversion(Context *context, const char *element, Dtype from, Dtype to) {
    if (from == to) return element;
    if (is_half(from)) element = format(context, "f32x1_from_%s(%s)", dtypes[from].name, element);
    return is_half(to) ? format(context, "f32x1_to_%s(%s)", dtypes[to].name, element) : element;
}

Axes repeating_axes(const Nest *nest) {
    Axes axes = 0;
    EACH (write, nest->writes) axes |= write->varies & ~axes_in(nest, &write->access.address);
    return axes & long_axes(nest->shape);
}

/* The copies of a run share their guards and their lookups, and all read before any writes. So runs
 * cannot lie along these. */
static Axes irregular_axes(const Nest *nest) {
    Guards guards = 0;
    EACH (term, nest->terms) guards |= term->guards;
    Axes axes = axes_in_guards(nest, guards) | repeating_axes(nest);
    for (int slot = 0; slot < nest->lookup_count; slot++)
        axes |= nest->terms.items[nest->lookup_term[slot]].varies;
    return axes;
}

int choose_run(Printer *printer, const Access *guide, int axis) {
    enum { LONG_BODY = 40 }; /* terms, past which copies cost more registers than they are worth */
    Nest *nest = printer->nest;
    if (axis < 0 || has_axis(irregular_axes(nest), axis)) return 1;
    int limit = nest->terms.count > LONG_BODY ? 4 : 8;
    const Accesses accesses = accesses_of(printer->context, nest);
    EACH (access, accesses)
        if ((*access)->address.step[axis] == 1)
            limit = (int)smaller(limit, WIDEST_ACCESS / dtypes[(*access)->buffer->dtype].size);
    const int run = longest_run(printer, guide, 0, axis, limit);
    if (run > 1) printer->vector_axis = axis;
    return run;
}

bool moves_at_once(Printer *printer, const Access *access, int run) {
    return run > 1 && longest_run(printer, access, 0, printer->vector_axis, run) == run;
}

/* "&in0[...], aligned" */
static const char *print_run_place(Printer *printer, const Access *access, int run) {
    const char *element = print_element(printer, access, (Copy){0, run, 1});
    return format(printer->context, "&%s, %s", element,
                  print_aligned(printer, access->buffer, run));
}

const char *print_run_load(Printer *printer, const Term *term, int run) {
    return format(printer->context, "nncc_load<%d>(%s%s%s)", run,
                  print_run_place(printer, &term->access, run), term->guards ? ", " : "",
                  print_guards(printer, term->guards));
}

/* A load takes its elements from the run `loaded`, unless that is null. */
static void print_copies(Printer *printer, int index, Use use, int run, const char *loaded,
                         Strings *lines) {
    for (int copy = 0; copy < run; copy++) {
        printer->staged = loaded ? format(printer->context, "%s.of[%d]", loaded, copy) : NULL;
        print_term(printer, index, use, (Copy){copy, run, 1}, lines);
    }
    printer->staged = NULL;
}

void print_run_term(Printer *printer, int index, Use use, int run, Strings *lines) {
    const Term *term = &printer->nest->terms.items[index];
    const char *loaded = NULL;
    if (use && term->kind == TERM_LOAD && moves_at_once(printer, &term->access, run)) {
        loaded = format(printer->context, "run%d", index);
        add_line(printer->context, lines, "const auto %s = %s;", loaded,
                 print_run_load(printer, term, run));
    }
    print_copies(printer, index, use, run, loaded, lines);
}

void print_run_write(Printer *printer, const Write *write, int run, Strings *lines) {
    Context *context = printer->context;
    const bool staged = moves_at_once(printer, &write->access, run);
    const char *name = format(context, "result%td", write - printer->nest->writes.items);
    if (staged)
        PUSH(context, *lines,
             format(context, "nncc_run<%s, %d> %s;", dtypes[write->access.buffer->dtype].c_type,
                    run, name));
    const int copies = run > 1 && has_axis(write->varies, printer->vector_axis) ? run : 1;
    for (int copy = 0; copy < copies; copy++) {
        printer->staged = staged ? format(context, "%s.of[%d]", name, copy) : NULL;
        print_write(printer, write, (Copy){copy, run, 1}, lines);
    }
    printer->staged = NULL;
    if (staged)
        PUSH(context, *lines,
             format(context, "nncc_store(%s, %s);", print_run_place(printer, &write->access, run),
                    name));
}

Strings print_epilogue(Printer *printer, int run, const char *const *loaded) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const uint8_t *live = live_terms(context, nest);
    Strings lines = {0};
    for (int index = 0; index < nest->terms.count; index++) {
        const Term *term = &nest->terms.items[index];
        if (loaded && loaded[index])
            print_copies(printer, index, live[index], run, loaded[index], &lines);
        else
            print_run_term(printer, index, live[index], run, &lines);
        for (int copy = 0; copy < run && term->kind == TERM_PRODUCT && live[index]; copy++)
            PUSH(context, lines,
                 format(context, "const %s %s = sum.of[%d];", vector_type(printer, term->dtype),
                        term_name(printer, index, (Copy){copy, run, 1}), copy));
    }
    EACH (write, nest->writes) print_run_write(printer, write, run, &lines);
    return lines;
}
