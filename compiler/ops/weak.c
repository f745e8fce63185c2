#include "ops/weak.h"

#include <inttypes.h>

#include "graph/build.h"

Node *make_weak(Graph *graph, Node *node, Weak forms) {
    node->weak = duplicate(graph->context, &forms, sizeof forms);
    return node;
}

Node *weak_number(Graph *graph, Value number) {
    const Shape one = {0};
    const Number real = {.real = number.kind == REAL ? number.real : (double)number.integer};
    Weak forms = {literal(graph, F32, one, real), literal(graph, F64, one, real), NULL};
    int64_t whole = 0;
    if (as_whole(number, &whole)) forms.i64 = literal(graph, I64, one, (Number){.whole = whole});
    return make_weak(graph, forms.f32, forms);
}

static Node *as_type(Graph *graph, Node *node, Dtype dtype) {
    return node->dtype == dtype ? node : cast(graph, node, dtype);
}

Node *weak_scalar(Graph *graph, Node *argument) {
    Weak forms = {as_type(graph, argument, F32), NULL, NULL};
    forms.f64 = as_type(graph, argument, F64);
    if (is_integer(argument->dtype)) forms.i64 = as_type(graph, argument, I64);
    return make_weak(graph, argument, forms);
}

Node *weak_whole(Graph *graph, Node *whole) {
    Node *usual = cast(graph, whole, F32);
    return make_weak(graph, usual, (Weak){usual, cast(graph, whole, F64), whole});
}

Node *weak_size(Graph *graph, Size size) {
    Node *usual = size_value(graph, F32, size);
    return make_weak(graph, usual,
                     (Weak){usual, size_value(graph, F64, size), size_value(graph, I64, size)});
}

Node *adapt(Graph *graph, Node *node, Dtype dtype) {
    const Weak *forms = node->weak;
    if (node->dtype == dtype) return node;
    if (!forms || dtype == BOOL || node->dtype == BOOL) return NULL;
    if (dtype == F64) return forms->f64;
    if (is_float(dtype)) return dtype == F32 ? forms->f32 : retype(graph, forms->f32, dtype);
    if (!forms->i64) return NULL;
    /* Only a number can be checked against a narrower type's range. */
    const int needed = node->primitive == ARGUMENT ? dtypes[node->dtype].size : dtypes[I32].size;
    if (node->stage != STAGE_BUILD && dtypes[dtype].size < needed) return NULL;
    const int64_t value = forms->i64->number.whole;
    if (forms->i64->primitive == LITERAL &&
        (value < dtypes[dtype].low || value > dtypes[dtype].high))
        refuse(graph, "%" PRId64 " does not fit in %s", value, dtypes[dtype].name);
    return as_type(graph, forms->i64, dtype);
}
