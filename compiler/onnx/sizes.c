/* Arithmetic on shapes, followed element by element; see symbol.h. This is for the reader's sake:
 * where a function here declines, the node becomes tensors, whose values the spec asks for. */
#include <inttypes.h>
#include <string.h>

#include "onnx/site.h"

static bool set_elements(Site *site, Elements elements, int rank) {
    if (elements.count > LONGEST_LIST || rank > 1 || (rank == 0 && elements.count != 1))
        return false;
    site->result->is_listed = true;
    site->result->elements = elements;
    site->result->rank = rank;
    return true;
}

/* A long expression gets a variable, so that using it twice over does not double the text. */
static Element compound(const Site *site, const char *lua, bool may_be_negative) {
    enum { LONGEST_EXPRESSION = 80 };
    const bool is_short = strlen(lua) <= LONGEST_EXPRESSION;
    return (Element){is_short ? lua : assign(site, site->result->name, lua),
                     .is_compound = is_short, .may_be_negative = may_be_negative};
}

/* A weight is not looked into, since it may be passed later. */
static bool can_follow(const Symbol *symbol) { return symbol->is_listed && !symbol->is_weight; }

static bool is_whole_list(const Symbol *symbol) {
    return is_literal_list(symbol) && is_integer(symbol->dtype);
}

static int64_t whole_at(const Symbol *symbol, int index) {
    return symbol->elements.items[index].number.whole;
}

static bool is_first_axis(int64_t axis) { return axis == 0 || axis == -1; }

/* As Python reads a bound of a slice. */
static int64_t bound_within(int64_t bound, int64_t size) {
    return clamp(bound < 0 ? bound + size : bound, 0, size);
}

bool fold_shape(Site *site) {
    Context *context = site->context;
    const Symbol *x = input_symbol(site, 0);
    if (x->rank == UNKNOWN_RANK) return false;
    Elements sizes = {0};
    const int64_t end = bound_within(integer_attribute(site, "end", x->rank), x->rank);
    for (int64_t axis = bound_within(integer_attribute(site, "start", 0), x->rank); axis < end;
         axis++)
        PUSH(context, sizes,
             x->data ? integer_element(context, x->data->shape.size[axis])
             : x->is_listed
                 ? integer_element(context, x->elements.count)
                 : (Element){.lua = format(context, "%s:dim(%" PRId64 ")", x->lua, axis)});
    return set_elements(site, sizes, 1);
}

bool fold_gather(Site *site) {
    const Symbol *x = input_symbol(site, 0), *indices = input_symbol(site, 1);
    if (!can_follow(x) || x->rank != 1 || !is_whole_list(indices) ||
        !is_first_axis(integer_attribute(site, "axis", 0)))
        return false;
    Elements picked = {0};
    EACH (index, indices->elements) {
        const int64_t position = index->number.whole, count = x->elements.count;
        if (position < -count || position >= count) return false;
        PUSH(site->context, picked, x->elements.items[modulo(position, count)]);
    }
    return set_elements(site, picked, indices->rank);
}

/* Whether a setting is one known number; `*value` is left alone if there is no such setting. */
static bool read_single(const Site *site, int index, const char *name, int64_t *value) {
    const Symbol *setting = find_setting(site, index, name, I64);
    if (!setting) return true;
    if (!is_whole_list(setting) || setting->elements.count != 1) return false;
    *value = whole_at(setting, 0);
    return true;
}

bool fold_slice(Site *site) {
    const Symbol *x = input_symbol(site, 0);
    int64_t start = 0, end = 0, axis = 0, step = 1;
    if (!can_follow(x) || x->rank != 1 || !read_single(site, 1, "starts", &start) ||
        !read_single(site, 2, "ends", &end) || !read_single(site, 3, "axes", &axis) ||
        !read_single(site, 4, "steps", &step) || !is_first_axis(axis) || step != 1)
        return false;
    start = bound_within(start, x->elements.count);
    const int count = (int)larger(bound_within(end, x->elements.count) - start, 0);
    return set_elements(site, (Elements){count ? x->elements.items + start : NULL, count, count},
                        1);
}

bool fold_concat(Site *site) {
    Elements joined = {0};
    for (int i = 0; i < site->node->inputs.count; i++) {
        const Symbol *piece = input_symbol(site, i);
        if (!can_follow(piece) || piece->rank != 1 || piece->dtype != site->result->dtype)
            return false;
        EACH (element, piece->elements) PUSH(site->context, joined, *element);
    }
    return is_first_axis(required_integer(site, "axis")) && set_elements(site, joined, 1);
}

static bool fold_rank_change(Site *site, int from, int to) {
    const Symbol *x = input_symbol(site, 0);
    int64_t axis = 0;
    return can_follow(x) && x->rank == from && read_single(site, 1, "axes", &axis) &&
           is_first_axis(axis) && set_elements(site, x->elements, to);
}

bool fold_squeeze(Site *site) { return fold_rank_change(site, 1, 0); }
bool fold_unsqueeze(Site *site) { return fold_rank_change(site, 0, 1); }

bool fold_reshape(Site *site) {
    const Symbol *x = input_symbol(site, 0), *shape = input_symbol(site, 1);
    if (!can_follow(x) || !is_whole_list(shape)) return false;
    const int rank = shape->elements.count;
    if (rank == 1 && whole_at(shape, 0) != -1 && whole_at(shape, 0) != x->elements.count)
        return false;
    return set_elements(site, x->elements, rank);
}

bool fold_fill(Site *site) {
    const Symbol *shape = input_symbol(site, 0);
    const OnnxAttribute *value = find_attribute(site, "value");
    if (!is_whole_list(shape) || shape->elements.count != 1 || !value || !value->tensor)
        return false;
    const Symbol *filler = constant_symbol(site->context, "value", value->tensor);
    const int64_t count = whole_at(shape, 0);
    if (listed_count(filler) != 1 || count < 0 || count > LONGEST_LIST) return false;
    Elements copies = {0};
    while (copies.count < count) PUSH(site->context, copies, filler->elements.items[0]);
    site->result->dtype = filler->dtype;
    return set_elements(site, copies, 1);
}

bool fold_cast(Site *site) {
    const Symbol *x = input_symbol(site, 0);
    Dtype dtype = F32;
    if (!can_follow(x) || find_onnx_dtype(site->context, required_integer(site, "to"), &dtype) ||
        !is_literal_list(x))
        return false;
    Elements converted = {0};
    EACH (element, x->elements)
        PUSH(site->context, converted,
             literal_element(site->context, convert_number(element->number, x->dtype, dtype),
                             dtype));
    site->result->dtype = dtype;
    return set_elements(site, converted, x->rank);
}

typedef Element Combiner(const Site *site, const Element *operands);

/* The last two of the `count` inputs must be i64, which wraps as Lua's integers do. */
static bool fold_elementwise(Site *site, int count, Combiner *combine) {
    const Symbol *inputs[3];
    int length = 1;
    for (int i = 0; i < count; i++) {
        inputs[i] = input_symbol(site, i);
        const int own = inputs[i]->elements.count;
        if (!can_follow(inputs[i]) || inputs[i]->dtype != (i < count - 2 ? BOOL : I64) ||
            (own != 1 && length != 1 && own != length))
            return false;
        if (own != 1) length = own;
    }
    Elements results = {0};
    for (int position = 0; position < length; position++) {
        Element operands[3];
        for (int i = 0; i < count; i++)
            operands[i] = inputs[i]->elements.items[position % inputs[i]->elements.count];
        PUSH(site->context, results, combine(site, operands));
    }
    return set_elements(site, results, site->result->rank);
}

static bool compute(char symbol, int64_t a, int64_t b, int64_t *result) {
    if (symbol == '+') return !__builtin_add_overflow(a, b, result);
    if (symbol == '-') return !__builtin_sub_overflow(a, b, result);
    if (symbol == '*') return !__builtin_mul_overflow(a, b, result);
    if (b > 0) *result = symbol == '/' ? a / b : (a % b + (a % b < 0 ? b : 0));
    return b > 0;
}

static Element combine_numbers(const Site *site, const Element *operands) {
    Context *context = site->context;
    const Element a = operands[0], b = operands[1];
    const char *name = site->row->name;
    const char *symbol = same_text(name, "Add")   ? "+"
                         : same_text(name, "Sub") ? "-"
                         : same_text(name, "Mul") ? "*"
                         : same_text(name, "Div") ? "//"
                                                  : "%";
    int64_t whole = 0;
    if (a.is_literal && b.is_literal && compute(*symbol, a.number.whole, b.number.whole, &whole))
        return integer_element(context, whole);
    if (b.is_literal && b.number.whole == 1 && strchr("*/", *symbol)) return a;
    const bool negative = a.may_be_negative || b.may_be_negative;
    /* Lua rounds a quotient down, and ONNX toward zero. Lua also refuses a divisor of 0. */
    const bool may_be_zero = !b.is_literal || b.number.whole == 0;
    if (*symbol == '/' ? negative || may_be_zero : *symbol == '%' && may_be_zero)
        return compound(
            site,
            format(context, "%s(%s, %s)", *symbol == '/' ? "quotient" : "modulo", a.lua, b.lua),
            negative);
    return compound(
        site, format(context, "%s %s %s", bracketed(context, a), symbol, bracketed(context, b)),
        negative || *symbol == '-');
}

bool fold_arithmetic(Site *site) {
    return !integer_attribute(site, "fmod", 0) && fold_elementwise(site, 2, combine_numbers);
}

static Element compare(const Site *site, const Element *operands) {
    const Element a = operands[0], b = operands[1];
    const bool both_known = a.is_literal && b.is_literal;
    if (both_known || (b.is_literal && b.number.whole < 0 && !a.may_be_negative))
        return literal_element(
            site->context, (Number){.whole = both_known && a.number.whole == b.number.whole}, BOOL);
    return compound(site, format(site->context, "equals(%s, %s)", a.lua, b.lua), false);
}

bool fold_equal(Site *site) { return fold_elementwise(site, 2, compare); }

static Element select_one(const Site *site, const Element *operands) {
    Context *context = site->context;
    if (operands[0].is_literal) return operands[operands[0].number.whole ? 1 : 2];
    return compound(site,
                    format(context, "%s and %s or %s", operands[0].lua,
                           bracketed(context, operands[1]), bracketed(context, operands[2])),
                    operands[1].may_be_negative || operands[2].may_be_negative);
}

bool fold_where(Site *site) { return fold_elementwise(site, 3, select_one); }
