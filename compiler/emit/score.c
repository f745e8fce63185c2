#include "emit/score.h"

#include <math.h>

void switch_to_score(Printer *printer, const Attention *attention) {
    Nest *nest = printer->nest = duplicate(printer->context, printer->nest, sizeof *printer->nest);
    const AttentionAxes axes = attention_axes(nest->shape);
    nest->terms.items = NULL;
    nest->terms.count = nest->terms.capacity = 0;
    EACH (entry, attention->score) {
        Term term = *entry;
        int64_t *step = term.access.address.step;
        step[axes.key] = step[axes.value];
        step[axes.value] = 0;
        if (term.kind == TERM_LOAD)
            term.access = nest->product->masks.items[term.number.whole - FIRST_MASK];
        PUSH(printer->context, nest->terms, term);
    }
}

/* For a condition that holds only below some key, that key for the query before `stop`; or null. */
static const char *print_bound(Printer *printer, const Term *condition) {
    const Term *terms = printer->nest->terms.items;
    const AttentionAxes axes = attention_axes(printer->nest->shape);
    if (condition->function != F_LESS) return NULL;
    const Term *index = &terms[condition->operand[0]], *limit = &terms[condition->operand[1]];
    const Axes positions = axis_bit(axes.query) | axis_bit(axes.key);
    if (index->kind != TERM_INDEX || index->access.address.step[axes.key] != 1 ||
        index->access.address.step[axes.query] > 0 ||
        (limit->kind != TERM_LITERAL &&
         (limit->kind != TERM_LOAD || variables_of(&limit->access.address) & positions)))
        return NULL;
    Affine rest = {limit->kind == TERM_LITERAL ? limit->number.whole : 0};
    add_scaled(&rest, &index->access.address, -1);
    const int64_t slope = rest.step[axes.query];
    rest.step[axes.key] = rest.step[axes.query] = 0;
    rest.offset -= slope;
    Text text = {.context = printer->context};
    if (slope) append_signed(&text, slope, "stop");
    const char *others = print_affine(printer, rest);
    if (!text.length || !same_text(others, "0")) append_item(&text, " + ", "(int64_t)(%s)", others);
    if (limit->kind == TERM_LOAD)
        append(&text, " + %s", print_element(printer, &limit->access, (Copy){0, 1, 1}));
    return text.bytes;
}

Strings print_key_bounds(Printer *printer, const Attention *attention) {
    const Term *terms = printer->nest->terms.items;
    Strings bounds = {0};
    for (const Term *term = &terms[attention->score.count - 1]; term->function == F_SELECT;
         term = &terms[term->operand[1]]) {
        const Term *otherwise = &terms[term->operand[2]];
        if (otherwise->kind != TERM_LITERAL || otherwise->number.real != -INFINITY) break;
        const char *bound = print_bound(printer, &terms[term->operand[0]]);
        if (bound) PUSH(printer->context, bounds, bound);
    }
    return bounds;
}
