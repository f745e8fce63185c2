#include "plan/nest.h"

#include <assert.h>
#include <string.h>

int64_t window_along(const Nest *nest, int axis) {
    EACH (term, nest->terms)
        if (term->kind == TERM_WINDOW && term->access.address.step[axis]) return term->number.whole;
    return 1;
}

bool same_access(const Access *a, const Access *b) {
    return a->buffer == b->buffer && same_affine(&a->address, &b->address);
}

Axes axes_in(const Nest *nest, const Affine *affine) {
    Axes axes = variables_of(affine) & long_axes(nest->shape);
    for (int i = 0; i < nest->lookup_count; i++)
        if (affine->step[FIRST_LOOKUP + i]) axes |= nest->terms.items[nest->lookup_term[i]].varies;
    return axes;
}

Axes axes_in_guards(const Nest *nest, Guards guards) {
    Axes axes = 0;
    for (int i = 0; i < nest->guards.count; i++)
        if (guards >> i & 1) axes |= axes_in(nest, &nest->guards.items[i].position);
    return axes;
}

static bool same_term(const Term *a, const Term *b) {
    return a->kind == b->kind && a->dtype == b->dtype && a->function == b->function &&
           memcmp(a->operand, b->operand, sizeof a->operand) == 0 &&
           a->number.whole == b->number.whole && a->guards == b->guards && a->extent == b->extent &&
           same_access(&a->access, &b->access);
}

int add_term(Context *context, Nest *nest, Term term) {
    for (int i = 0; i < nest->terms.count; i++)
        if (same_term(&nest->terms.items[i], &term)) return i;
    term.varies |= axes_in(nest, &term.access.address) | axes_in_guards(nest, term.guards);
    for (int i = 0; i < term.operand_count; i++) {
        const Term *operand = &nest->terms.items[term.operand[i]];
        term.varies |= operand->varies;
        term.sweeps = (int)larger(term.sweeps, operand->sweeps);
    }
    if (term.kind == TERM_REDUCE || term.kind == TERM_PRODUCT) {
        term.varies = long_axes(nest->shape) & ~nest->reduced;
        term.sweeps++;
    }
    PUSH(context, nest->terms, term);
    return nest->terms.count - 1;
}

int add_guard(Context *context, Nest *nest, Guard guard) {
    for (int i = 0; i < nest->guards.count; i++)
        if (memcmp(&nest->guards.items[i], &guard, sizeof guard) == 0) return i;
    assert(nest->guards.count < MAX_GUARDS);
    PUSH(context, nest->guards, guard);
    return nest->guards.count - 1;
}

int add_literal(Context *context, Nest *nest, Dtype dtype, Number number) {
    return add_term(context, nest, (Term){TERM_LITERAL, working_type(dtype), .number = number});
}

int add_load(Context *context, Nest *nest, Access access, Guards guards) {
    return add_term(
        context, nest,
        (Term){TERM_LOAD, working_type(access.buffer->dtype), .access = access, .guards = guards});
}

int add_apply(Context *context, Nest *nest, Function function, Dtype dtype, int a, int b, int c) {
    if (function != F_CAST) dtype = working_type(dtype);
    return add_term(
        context, nest,
        (Term){TERM_APPLY, dtype, function, {a, b, c}, .operand_count = functions[function].arity});
}

void add_write(Context *context, Nest *nest, Access access, int term) {
    /* Writing a half type rounds, so a cast just before it need not. */
    const Term *value = &nest->terms.items[term];
    if (value->function == F_CAST && value->dtype == access.buffer->dtype &&
        nest->terms.items[value->operand[0]].dtype == F32 && working_type(value->dtype) == F32)
        term = value->operand[0];
    EACH (write, nest->writes)
        if (same_access(&write->access, &access)) return;
    PUSH(context, nest->writes, (Write){access, term, axes_in(nest, &access.address)});
}

Guards guards_along(const Nest *nest, Guards guards, int axis) {
    Guards along = 0;
    for (int i = 0; i < nest->guards.count; i++)
        if (has_axis(axes_in(nest, &nest->guards.items[i].position), axis)) along |= (Guards)1 << i;
    return guards & along;
}

bool is_maskable(const Nest *nest, int axis) {
    EACH (term, nest->terms) {
        if (dtypes[term->dtype].size > 4) return false;
        const Guards along = guards_along(nest, term->guards, axis);
        if (!along) continue;
        const int64_t step = nest->guards.items[__builtin_ctzll(along)].position.step[axis],
                      stride = term->access.address.step[axis];
        if (term->kind != TERM_LOAD || dtypes[term->access.buffer->dtype].size != 4 ||
            along & (along - 1) || (stride && stride != step) || step < 1 || step > 2)
            return false;
    }
    return !nest->lookup_count;
}

Accesses reads_of(Context *context, Nest *nest) {
    Accesses reads = {0};
    if (nest->product) {
        PUSH(context, reads, &nest->product->left);
        PUSH(context, reads, &nest->product->right);
        if (nest->product->extra.buffer) PUSH(context, reads, &nest->product->extra);
        EACH (mask, nest->product->masks) PUSH(context, reads, mask);
    }
    EACH (term, nest->terms)
        if (term->kind == TERM_LOAD) PUSH(context, reads, &term->access);
    return reads;
}

Accesses accesses_of(Context *context, Nest *nest) {
    Accesses accesses = reads_of(context, nest);
    EACH (write, nest->writes) PUSH(context, accesses, &write->access);
    return accesses;
}

typedef LIST(Affine *) Expressions;

static bool can_merge(const Nest *nest, Expressions expressions, int outer, int inner) {
    const Axes pair = axis_bit(outer) | axis_bit(inner);
    if (outer == inner || nest->shape.size[outer] <= 1 || nest->shape.size[inner] <= 1 ||
        nest->shape.extent[inner] ||
        has_axis(nest->reduced, outer) != has_axis(nest->reduced, inner) ||
        (nest->product && has_axis(pair, vector_axis_of(nest))))
        return false;
    EACH (expression, expressions)
        if ((*expression)->step[outer] != (*expression)->step[inner] * nest->shape.size[inner])
            return false;
    return true;
}

void merge_axes(Context *context, Nest *nest) {
    if (nest->product && nest->product->schedule->method->has_fixed_axes) return;
    Expressions expressions = {0};
    const Accesses accesses = accesses_of(context, nest);
    EACH (access, accesses) PUSH(context, expressions, &(*access)->address);
    EACH (guard, nest->guards) PUSH(context, expressions, &guard->position);
    EACH (term, nest->terms)
        if (term->kind == TERM_INDEX || term->kind == TERM_WINDOW || term->kind == TERM_SCALED)
            PUSH(context, expressions, &term->access.address);

    const int rank = nest->shape.rank;
    for (int pair = 0; pair < rank * rank; pair++) {
        const int outer = pair / rank, inner = pair % rank;
        if (!can_merge(nest, expressions, outer, inner)) continue;
        set_size(&nest->shape, inner, size_over(nest->shape, axis_bit(outer) | axis_bit(inner)));
        set_size(&nest->shape, outer, fixed(1));
        EACH (expression, expressions) (*expression)->step[outer] = 0;
        EACH (term, nest->terms) term->varies &= ~axis_bit(outer);
        EACH (write, nest->writes) write->varies &= ~axis_bit(outer);
        pair = -1;
    }
}
