#include "trial/accuracy.h"

#include <math.h>

static const double shares[DTYPE_COUNT] = {
    [F64] = 1e-11, [F32] = 1e-4, [F16] = 3e-3, [BF16] = 2e-2};

/* Of a product whose activations were rounded to 16 bits. */
#define ROUNDED_SHARE 1e-3

enum { SHORT_CHAIN = 4 };

/* The worst that has happened on any way to a node. */
typedef struct {
    double sums, share;
} Wear;

static bool is_product(const Node *node) {
    const Primitive primitive = node->primitive;
    return primitive == CONV || primitive == CONV_DATA || primitive == CONV_FILTER ||
           primitive == MATMUL;
}

static bool is_sum(const Node *node) {
    return is_product(node) || (node->primitive == REDUCE && node->function == F_ADD);
}

static bool rounds(const Node *node) {
    return is_sum(node) || node->primitive == OUTPUT ||
           (node->primitive == POINTWISE && node->function != F_RETYPE);
}

double *find_tolerances(Graph *graph, const Kernel *kernel) {
    const Nodes nodes = reachable(graph, kernel->outputs, 0);
    Wear *wears = NEW_ARRAY(graph->context, Wear, nodes.count);
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        Wear *wear = &wears[i];
        for (int j = 0; j < node->input_count; j++) {
            const Wear before = wears[position_in(nodes, node->input[j])];
            *wear = (Wear){fmax(wear->sums, before.sums), fmax(wear->share, before.share)};
        }
        if (is_sum(node)) wear->sums += node->loop ? (double)node->loop->count.bound : 1;
        if (rounds(node)) wear->share = fmax(wear->share, shares[node->dtype]);
        if (kernel->may_round && node->primitive == MATMUL)
            wear->share = fmax(wear->share, ROUNDED_SHARE);
        /* TF32 has the precision of f16. */
        if (kernel->allows_tf32 && is_product(node) && node->dtype == F32)
            wear->share = fmax(wear->share, shares[F16]);
    }
    double *tolerances = NEW_ARRAY(graph->context, double, kernel->outputs.count);
    for (int i = 0; i < kernel->outputs.count; i++) {
        const Wear wear = wears[position_in(nodes, kernel->outputs.items[i])];
        tolerances[i] = wear.share * sqrt(fmax(wear.sums / SHORT_CHAIN, 1));
    }
    return tolerances;
}

/* Of the finite elements. `hypot` keeps the squares of large doubles from overflowing. */
static double root_mean_square(const void *values, int64_t count, Dtype dtype) {
    const double scale = 1 / sqrt((double)count);
    double norm = 0;
    for (int64_t i = 0; i < count; i++) {
        const double value = read_number(values, i, dtype).real;
        if (isfinite(value)) norm = hypot(norm, value * scale);
    }
    return norm;
}

static double real_error(double got, double wanted, double typical, Dtype dtype) {
    if (got == wanted || (isnan(got) && isnan(wanted))) return 0;
    if (!isfinite(got) || !isfinite(wanted)) return INFINITY;
    /* Among subnormal numbers, one step is a large share that no rounding can avoid. */
    const double step = ldexp(1, (int)dtypes[dtype].low - dtypes[dtype].precision + 1);
    const double difference = fabs(got - wanted);
    return difference <= step ? 0 : difference / (fabs(wanted) + typical);
}

Distance distance_between(const Argument *argument, const void *a, const void *b) {
    const Dtype dtype = argument->dtype;
    const int64_t count = count_of(argument->shape);
    Distance distance = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        const double x = real_of(read_number(a, i, dtype), dtype),
                     y = b ? real_of(read_number(b, i, dtype), dtype) : 0;
        if (x == y || (isnan(x) && isnan(y)) || (!b && !isfinite(x))) continue;
        const double gap = isnan(x - y) ? INFINITY : fabs(x - y);
        distance = (Distance){fmax(distance.largest, gap),
                              hypot(distance.typical, gap / sqrt((double)count))};
    }
    return distance;
}

Comparison compare_tensors(const Argument *argument, const void *got, const void *wanted) {
    const Dtype dtype = argument->dtype;
    const int64_t count = count_of(argument->shape);
    const double typical = is_float(dtype) ? root_mean_square(wanted, count, dtype) : 0;
    Comparison worst = {0};
    for (int64_t i = 0; i < count; i++) {
        Comparison here = {0, i, read_number(got, i, dtype), read_number(wanted, i, dtype)};
        /* A bool's byte is read raw, since poison would pass for true. */
        if (dtype == BOOL) here.got = read_number(got, i, U8);
        if (is_float(dtype))
            here.error = real_error(here.got.real, here.wanted.real, typical, dtype);
        else if (here.got.whole != here.wanted.whole)
            here.error = INFINITY;
        if (here.error > worst.error) worst = here;
    }
    return worst;
}
