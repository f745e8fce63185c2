#include "emit/expression.h"

#include <inttypes.h>
#include <string.h>

#include "emit/c_text.h"

enum { MAX_ARITY = 3 };

/* Narrow integers and masks live in i32 lanes. */
static Dtype lane_type(Dtype dtype) {
    return dtypes[dtype].size < 4 && !is_float(dtype) ? I32 : working_type(dtype);
}

const char *vector_type(const Printer *printer, Dtype dtype) {
    return format(printer->context, "%sx%d", dtypes[lane_type(dtype)].name, printer->lanes);
}

/* The vector that holds elements as they are in memory. */
static const char *memory_type(const Printer *printer, Dtype dtype) {
    const char *name = is_half(dtype) ? "u16" : dtypes[dtype == BOOL ? U8 : dtype].name;
    return format(printer->context, "%sx%d", name, printer->lanes);
}

const char *index_name(Context *context, int variable) {
    if (variable == ITERATION) return "iteration";
    if (variable > ITERATION) return format(context, "at%d", variable - FIRST_LOOKUP);
    return format(context, "i%d", variable);
}

const char *print_integer(Context *context, int64_t value) {
    return format(context, "%" PRId64, value);
}

void append_signed(Text *text, int64_t value, const char *factor) {
    if (!value && text->length) return;
    append(text, "%s", value < 0 ? (text->length ? " - " : "-") : text->length ? " + " : "");
    if (!factor || magnitude(value) != 1)
        append(text, "%" PRId64 "%s", magnitude(value), factor ? " * " : "");
    if (factor) append(text, "%s", factor);
}

static const char *name_size(Printer *printer, Size size) {
    int number = 0;
    EACH (known, printer->operands) {
        if (same_size(known->size, size)) return known->name;
        number += !known->buffer;
    }
    const char *name = format(printer->context, "size%d", number);
    PUSH(printer->context, printer->operands, (Operand){.name = name, .size = size});
    return name;
}

const char *print_size(Printer *printer, Size size) {
    const char *variables[MAX_NAMED_SIZES] = {0};
    for (int number = 0; number < MAX_NAMED_SIZES; number++)
        if (names_in(size) >> number & 1)
            variables[number] = name_size(printer, nth_named_size(ranges_in(size), number));
    const char *text = format_size(printer->context, size, variables);
    return strchr(text, ' ') ? format(printer->context, "(%s)", text) : text;
}

const char *print_affine(Printer *printer, Affine affine) {
    Text text = {.context = printer->context};
    for (int i = 0; i < MAX_VARIABLES; i++) {
        if (!affine.step[i] || (i < MAX_RANK && printer->nest->shape.size[i] <= 1)) continue;
        printer->variables |= axis_bit(i);
        append_signed(&text, affine.step[i], index_name(printer->context, i));
    }
    if (affine.shift) append_signed(&text, 1, print_size(printer, size_of_extent(affine.shift)));
    append_signed(&text, affine.offset, NULL);
    return text.bytes;
}

const Operand *operand_for(Printer *printer, const Buffer *buffer) {
    EACH (known, printer->operands)
        if (known->buffer == buffer) return known;
    Operand operand = {buffer, .start = buffer->count - 1};
    const Accesses accesses = accesses_of(printer->context, printer->nest);
    EACH (access, accesses)
        if ((*access)->buffer == buffer)
            operand.start = clamp((*access)->address.offset, 0, operand.start);
    EACH (write, printer->nest->writes) operand.written |= write->access.buffer == buffer;
    int number = 0;
    EACH (known, printer->operands) number += known->buffer && known->written == operand.written;
    operand.name = format(printer->context, "%s%d", operand.written ? "out" : "in", number);
    PUSH(printer->context, printer->operands, operand);
    return &printer->operands.items[printer->operands.count - 1];
}

const char *declare_operand(const Printer *printer, const Operand *operand) {
    if (!operand->buffer) return format(printer->context, "const int64_t %s", operand->name);
    return format(printer->context, "%s%s *%s", operand->written ? "" : "const ",
                  dtypes[operand->buffer->dtype].c_type, operand->name);
}

static int64_t copy_step(const Printer *printer, const Affine *affine) {
    const int axis = printer->vector_axis;
    return axis < 0 || printer->nest->shape.size[axis] == 1 ? 0 : affine->step[axis];
}

static int64_t lane_step(const Printer *printer, const Affine *affine) {
    return printer->lanes > 1 ? copy_step(printer, affine) : 0;
}

static Affine at_copy(const Printer *printer, Affine affine, Copy copy) {
    affine.offset += copy_step(printer, &affine) * copy.copy * printer->lanes;
    return affine;
}

const char *print_lanes(Printer *printer, Copy copy) {
    if (copy.lanes != LANES_LEFT) return print_integer(printer->context, copy.lanes);
    Affine left = {0};
    left.step[printer->vector_axis] = -1;
    add_offset(&left, size_at(printer->nest->shape, printer->vector_axis));
    return print_affine(printer, at_copy(printer, left, copy));
}

const char *print_element(Printer *printer, const Access *access, Copy copy) {
    if (printer->staged) return printer->staged;
    const Operand operand = *operand_for(printer, access->buffer);
    Affine address = at_copy(printer, access->address, copy);
    address.offset -= operand.start;
    return format(printer->context, "%s[%s]", operand.name, print_affine(printer, address));
}

const char *print_guards(Printer *printer, Guards guards) {
    Text text = {.context = printer->context};
    for (int i = 0; i < printer->nest->guards.count; i++) {
        const Guard *guard = &printer->nest->guards.items[i];
        if (guards >> i & 1)
            append_item(&text, " && ", "(uint64_t)(%s) < %s%s",
                        print_affine(printer, guard->position),
                        guard->size.extent ? "(uint64_t)" : "", print_size(printer, guard->size));
    }
    return text_string(&text);
}

bool differs_by_copy(const Printer *printer, const Term *term) {
    return printer->vector_axis >= 0 && has_axis(term->varies, printer->vector_axis);
}

const char *term_name(const Printer *printer, int term, Copy copy) {
    const bool several =
        copy.copies > 1 && differs_by_copy(printer, &printer->nest->terms.items[term]);
    return format(printer->context, several ? "t%d_%d" : "t%d", term, copy.copy);
}

const char *print_splat(const Printer *printer, Dtype dtype, Number value) {
    if (dtype == BOOL) value.whole = -value.whole;
    const char *number = c_number(printer->context, value, dtype);
    return printer->lanes == 1
               ? number
               : format(printer->context, "%s_splat(%s)", vector_type(printer, dtype), number);
}

/* A load whose lanes may pass the ends of a row, which `guard` gives. */
static const char *print_row_load(Printer *printer, const Term *term, const Guard *guard,
                                  Copy copy) {
    Context *context = printer->context;
    Access row = term->access;
    const bool is_uniform = !lane_step(printer, &row.address);
    if (!is_uniform) add_scaled(&row.address, &guard->position, -1);
    const char *type = vector_type(printer, term->dtype),
               *element = print_element(printer, &row, copy);
    const int64_t step = lane_step(printer, &guard->position);
    const char *size = print_size(printer, guard->size),
               *start = print_affine(printer, at_copy(printer, guard->position, copy)),
               *fill = c_number(context, term->number, term->dtype);
    /* Nothing outside the row is read, so lanes that are not in use may read what is inside. */
    return format(
        context, "%s_%s_row_%d(&%s, %s, %s, %" PRId64 ", %s)", type, is_uniform ? "splat" : "load",
        copy.lanes == LANES_LEFT ? printer->lanes : copy.lanes, element, size, start, step, fill);
}

static const char *print_plain_load(Printer *printer, const Term *term, Copy copy) {
    Context *context = printer->context;
    const Dtype dtype = term->access.buffer->dtype;
    const char *memory = memory_type(printer, dtype), *type = vector_type(printer, dtype);
    const char *value = print_element(printer, &term->access, copy);
    const int64_t step = lane_step(printer, &term->access.address);
    if (step == 1 && copy.lanes == LANES_LEFT)
        value =
            format(context, "%s_load_up_to(&%s, %s)", memory, value, print_lanes(printer, copy));
    else if (step && copy.lanes == LANES_LEFT)
        value = format(context, "%s_gather_up_to(&%s, %" PRId64 ", %s)", memory, value, step,
                       print_lanes(printer, copy));
    else if (step == 1 && copy.lanes == printer->lanes)
        value = format(context, "%s_load(&%s)", memory, value);
    else if (step == 1)
        value = format(context, "%s_load_%d(&%s)", memory, copy.lanes, value);
    else if (step)
        value = format(context, "%s_gather_%d(&%s, %" PRId64 ")", memory, copy.lanes, value, step);
    else if (printer->lanes > 1)
        value = format(context, "%s_splat(%s)", memory, value);
    if (dtypes[dtype].size < 4)
        value =
            format(context, "%s_from_%s(%s)", type, dtypes[dtype == BOOL ? U8 : dtype].name, value);
    if (dtype == BOOL)
        value = format(context, "%s_not_equal(%s, %s)", type, value,
                       print_splat(printer, I32, (Number){0}));
    return value;
}

static const char *print_load(Printer *printer, const Term *term, Copy copy) {
    const Nest *nest = printer->nest;
    const Guards along =
        printer->lanes > 1 ? guards_along(nest, term->guards, printer->vector_axis) : 0;
    const char *value =
        along ? print_row_load(printer, term, &nest->guards.items[__builtin_ctzll(along)], copy)
              : print_plain_load(printer, term, copy);
    if (term->guards == along) return value;
    return format(printer->context, "%s ? %s : %s", print_guards(printer, term->guards & ~along),
                  value, print_splat(printer, term->access.buffer->dtype, term->number));
}

void print_write(Printer *printer, const Write *write, Copy copy, Strings *lines) {
    Context *context = printer->context;
    const Dtype dtype = write->access.buffer->dtype;
    const char *memory = memory_type(printer, dtype),
               *value = term_name(printer, write->term, copy);
    if (is_half(dtype))
        value =
            format(context, "%s_to_%s(%s)", vector_type(printer, dtype), dtypes[dtype].name, value);
    else if (dtypes[dtype].size < 4)
        value = format(context, "%s_from_i32(%s%s)", memory, value, dtype == BOOL ? " & 1" : "");
    const char *element = print_element(printer, &write->access, copy), *line = NULL;
    const int64_t step = lane_step(printer, &write->access.address);
    if (step == 1 && copy.lanes == LANES_LEFT)
        line = format(context, "%s_store_up_to(&%s, %s, %s);", memory, element,
                      print_lanes(printer, copy), value);
    else if (step && copy.lanes == LANES_LEFT)
        line = format(context, "%s_scatter_up_to(&%s, %" PRId64 ", %s, %s);", memory, element, step,
                      print_lanes(printer, copy), value);
    else if (step == 1 && copy.lanes == printer->lanes)
        line = format(context, "%s_store(&%s, %s);", memory, element, value);
    else if (step == 1)
        line = format(context, "%s_store_%d(&%s, %s);", memory, copy.lanes, element, value);
    else if (step)
        line = format(context, "%s_scatter_%d(&%s, %" PRId64 ", %s);", memory, copy.lanes, element,
                      step, value);
    else if (printer->lanes > 1)
        line = format(context, "%s = %s_first(%s);", element, memory, value);
    else
        line = format(context, "%s = %s;", element, value);
    PUSH(context, *lines, line);
}

static const char *print_index(Printer *printer, const Term *term, Copy copy) {
    Context *context = printer->context;
    const char *type = vector_type(printer, term->dtype);
    const char *first = format(context, "%s_splat((%s)(%s))", type, dtypes[term->dtype].c_type,
                               print_affine(printer, at_copy(printer, term->access.address, copy)));
    const Number step = {.whole = lane_step(printer, &term->access.address)};
    if (!step.whole) return first;
    const char *ramp = format(context, "%s_ramp()", type);
    if (step.whole != 1)
        ramp =
            format(context, "%s_mul(%s, %s)", type, ramp, print_splat(printer, term->dtype, step));
    return format(context, "%s_add(%s, %s)", type, first, ramp);
}

static const char *wrap_narrow(const Printer *printer, Dtype dtype, const char *value) {
    if (dtype == U8) return format(printer->context, "%s & 255", value);
    return dtype == I8 ? format(printer->context, "((%s & 255) ^ 128) - 128", value) : value;
}

static const char *print_cast(const Printer *printer, Dtype from, Dtype to, const char *value) {
    Context *context = printer->context;
    const char *type = vector_type(printer, to);
    const bool to_half = is_half(to);
    if (from == to && !to_half) return value;
    if (from == BOOL) value = format(context, "(%s & 1)", value);
    if (lane_type(from) != lane_type(to))
        value = format(context, "%s_%sfrom_%s(%s)", type, to_half && from == F64 ? "odd_" : "",
                       dtypes[lane_type(from)].name, value);
    if (to_half)
        return format(context, "%s_from_%s(%s_to_%s(%s))", type, dtypes[to].name, type,
                      dtypes[to].name, value);
    if (!is_float(from) || dtypes[to].size > 1) return wrap_narrow(printer, to, value);
    return format(context, "%s_min(%s_max(%s, %s), %s)", type, type, value,
                  print_splat(printer, to, (Number){.whole = dtypes[to].low}),
                  print_splat(printer, to, (Number){.whole = dtypes[to].high}));
}

const char *print_function(const Printer *printer, Function function, Dtype dtype,
                           const char *const *operands) {
    Context *context = printer->context;
    const FunctionInfo *info = &functions[function];
    if (info->symbol && !is_integer(dtype))
        return info->arity == 1
                   ? format(context, "%s%s", info->symbol, operands[0])
                   : format(context, "%s %s %s", operands[0], info->symbol, operands[1]);
    Text text = {.context = context};
    for (int i = 0; i < info->arity && i < MAX_ARITY; i++)
        append_item(&text, ", ", "%s", operands[i]);
    const char *call =
        format(context, "%s_%s(%s)", vector_type(printer, dtype), info->name, text.bytes);
    return info->symbol || function == F_POW ? wrap_narrow(printer, dtype, call) : call;
}

static const char *print_apply(const Printer *printer, const Term *term, Copy copy) {
    const char *operands[MAX_ARITY] = {"", "", ""};
    Dtype from = term->dtype;
    for (int i = 0; i < term->operand_count; i++) {
        operands[i] = term_name(printer, term->operand[i], copy);
        from = working_type(printer->nest->terms.items[term->operand[i]].dtype);
    }
    if (term->function == F_QUANTIZE)
        return format(printer->context, "%s_quantize_%s(%s, %s)", vector_type(printer, F32),
                      dtypes[term->dtype].name, operands[0], operands[1]);
    /* A compiler may fuse some uses of a product and not others. Then x * s - max(x * s) is not 0
     * at the largest x, and its exponential may overflow. These helpers are never fused. */
    if (is_float(from) && (term->function == F_ADD || term->function == F_SUB))
        return format(printer->context, "%s_%s(%s, %s)", vector_type(printer, from),
                      functions[term->function].name, operands[0], operands[1]);
    return term->function == F_CAST ? print_cast(printer, from, term->dtype, operands[0])
                                    : print_function(printer, term->function, from, operands);
}

static const char *print_value(Printer *printer, const Term *term, Copy copy) {
    switch (term->kind) {
    case TERM_LITERAL: return print_splat(printer, term->dtype, term->number);
    case TERM_INDEX: return print_index(printer, term, copy);
    case TERM_LOAD: return print_load(printer, term, copy);
    case TERM_INSIDE:
        return format(printer->context, "%s_splat(-(%s))", vector_type(printer, BOOL),
                      print_guards(printer, term->guards));
    default: return print_apply(printer, term, copy);
    }
}

static const char *print_lookup(Printer *printer, const Term *term, Copy copy) {
    if (term->kind == TERM_LOAD) return print_element(printer, &term->access, copy);
    const char *position = print_affine(printer, term->access.address);
    if (term->kind == TERM_WINDOW)
        return format(printer->context, "%s / %" PRId64, position, term->number.whole);
    return format(printer->context, strchr(position, ' ') ? "(%s) * %s" : "%s * %s", position,
                  print_size(printer, size_of_extent(term->extent)));
}

void print_term(Printer *printer, int index, Use use, Copy copy, Strings *lines) {
    Context *context = printer->context;
    const Nest *nest = printer->nest;
    const Term *term = &nest->terms.items[index];
    if (term->kind == TERM_REDUCE || term->kind == TERM_PRODUCT) return;
    if (copy.copy && !differs_by_copy(printer, term)) return;
    for (int slot = 0; slot < nest->lookup_count && use & AS_LOOKUP; slot++) {
        if (nest->lookup_term[slot] != index) continue;
        const char *value = print_lookup(printer, term, copy);
        if (term->guards)
            value = format(context, "%s ? %s : 0", print_guards(printer, term->guards), value);
        PUSH(context, *lines,
             format(context, "const int64_t %s = %s;",
                    index_name(printer->context, FIRST_LOOKUP + slot), value));
    }
    if (use & AS_VALUE)
        PUSH(context, *lines,
             format(context, "const %s %s = %s;", vector_type(printer, term->dtype),
                    term_name(printer, index, copy), print_value(printer, term, copy)));
}

void use_address(const Nest *nest, const Affine *address, uint8_t *uses) {
    for (int slot = 0; slot < nest->lookup_count; slot++)
        if (address->step[FIRST_LOOKUP + slot]) uses[nest->lookup_term[slot]] |= AS_LOOKUP;
}

void use_operands(const Nest *nest, const Term *term, uint8_t *uses) {
    for (int i = 0; i < term->operand_count; i++) uses[term->operand[i]] |= AS_VALUE;
    use_address(nest, &term->access.address, uses);
    for (int i = 0; i < nest->guards.count; i++)
        if (term->guards >> i & 1) use_address(nest, &nest->guards.items[i].position, uses);
}

uint8_t *live_terms(Context *context, const Nest *nest) {
    uint8_t *uses = NEW_ARRAY(context, uint8_t, nest->terms.count);
    EACH (write, nest->writes) {
        uses[write->term] |= AS_VALUE;
        use_address(nest, &write->access.address, uses);
    }
    for (int index = nest->terms.count - 1; index >= 0; index--)
        if (uses[index]) use_operands(nest, &nest->terms.items[index], uses);
    return uses;
}
