/* Winograd's transforms along one axis, as statements on vectors. */
#include <math.h>

#include "cpu/winograd/winograd.h"

static const char *const x[MOST_POINTS] = {"x[0]", "x[1]", "x[2]", "x[3]",
                                           "x[4]", "x[5]", "x[6]", "x[7]"};

const char *input_vector(const Printer *printer, const Winograd *winograd) {
    return winograd->is_integer ? format(printer->context, "i16x%d", printer->lanes)
                                : vector_type(printer, F32);
}

/* Integer sums wrap, which C allows only if they are unsigned. */
const char *sum_vector(const Printer *printer, const Winograd *winograd) {
    return winograd->is_integer ? format(printer->context, "u32x%d", printer->lanes)
                                : vector_type(printer, F32);
}

/* The sum of weights[i] * names[i], for every `step`th i from `first`. */
static const char *combination(const Printer *printer, const Winograd *winograd,
                               const double *weights, const char *const *names, int first, int step,
                               int count) {
    Context *context = printer->context;
    const char *sum = NULL;
    int start = -1;
    for (int i = first; i < count; i += step)
        if (weights[i] == 1) sum = names[start = i];
    for (int i = first; i < count; i += step) {
        if (weights[i] == 0 || i == start) continue;
        const char *weight = winograd->is_integer
                                 ? print_integer(context, (int64_t)weights[i])
                                 : print_splat(printer, F32, number_of(weights[i], F32));
        if (!sum)
            sum = format(context, "%s * %s", weight, names[i]);
        else if (fabs(weights[i]) == 1)
            sum = format(context, "%s %c %s", sum, weights[i] < 0 ? '-' : '+', names[i]);
        else if (winograd->is_integer)
            sum = format(context, "%s %c %.0f * %s", sum, weights[i] < 0 ? '-' : '+',
                         fabs(weights[i]), names[i]);
        else
            sum = format(context, "%s_fma(%s, %s, %s)", vector_type(printer, F32), weight, names[i],
                         sum);
    }
    return sum;
}

static void add_transform(const char *name, const Winograd *winograd, int from, int to,
                          Strings statements, Record *parent) {
    SET(add_record(parent, "transforms"), FIELD("from", from), FIELD("to", to),
        FIELD("name", format(parent->context, "%s%d", name, winograd->points)),
        FIELD("statements", statements));
}

/* Each pair of points shares its even and its odd terms. */
void describe_to_points(const Printer *printer, const Winograd *winograd, const Matrix matrix,
                        int count, const char *name, Record *parent) {
    Context *context = printer->context;
    const char *type = input_vector(printer, winograd);
    Strings lines = {0};
    for (int i = 0; i < 2 * winograd->pairs; i += 2) {
        add_line(context, &lines, "const %s even%d = %s;", type, i,
                 combination(printer, winograd, matrix[i], x, 0, 2, count));
        add_line(context, &lines, "const %s odd%d = %s;", type, i,
                 combination(printer, winograd, matrix[i], x, 1, 2, count));
        add_line(context, &lines, "y[%d] = even%d + odd%d;", i, i, i);
        add_line(context, &lines, "y[%d] = even%d - odd%d;", i + 1, i, i);
    }
    for (int i = 2 * winograd->pairs; i < winograd->points; i++)
        add_line(context, &lines, "y[%d] = %s;", i,
                 combination(printer, winograd, matrix[i], x, 0, 1, count));
    add_transform(name, winograd, count, winograd->points, lines, parent);
}

const char *print_filter_point(const Printer *printer, const Winograd *winograd, int point,
                               const char *const *taps) {
    return combination(printer, winograd, winograd->filter[point], taps, 0, 1, winograd->taps);
}

/* A pair's sum serves the even values, and its difference the odd. */
void describe_from_points(const Printer *printer, const Winograd *winograd, const Matrix matrix,
                          int count, Record *parent) {
    Context *context = printer->context;
    const char *names[MOST_POINTS];
    Strings lines = {0};
    for (int i = 0; i < winograd->points; i++) {
        names[i] = i >= 2 * winograd->pairs
                       ? x[i]
                       : format(context, "%s%d", i % 2 ? "difference" : "sum", i / 2);
        if (i < 2 * winograd->pairs)
            add_line(context, &lines, "const %s %s = %s %c %s;", sum_vector(printer, winograd),
                     names[i], x[i - i % 2], i % 2 ? '-' : '+', x[i - i % 2 + 1]);
    }
    for (int j = 0; j < count; j++) {
        double weights[MOST_POINTS];
        for (int i = 0; i < winograd->points; i++)
            weights[i] = i >= 2 * winograd->pairs ? matrix[i][j]
                         : i % 2 == j % 2         ? matrix[i - i % 2][j]
                                                  : 0;
        add_line(context, &lines, "y[%d] = %s;", j,
                 combination(printer, winograd, weights, names, 0, 1, winograd->points));
    }
    add_transform("y", winograd, winograd->points, count, lines, parent);
}
