#include "cuda/narrow.h"

#include <inttypes.h>

static const char *print_parameter(Printer *printer, const Access *parameter) {
    Context *context = printer->context;
    const NarrowMatrix *matrix = printer->nest->product->schedule->narrow;
    const char *name = operand_for(printer, parameter->buffer)->name;
    const Dtype dtype = parameter->buffer->dtype;
    return print_conversion(
        context,
        parameter->buffer->count == 1
            ? format(context, "*%s", name)
            : format(context, "%s[weight / %" PRId64 "]", name, matrix->run * matrix->block_runs),
        dtype, working_type(dtype));
}

NarrowWeight print_narrow_weight(Printer *printer) {
    Context *context = printer->context;
    const NestProduct *product = printer->nest->product;
    const NarrowMatrix *matrix = product->schedule->narrow;
    /* A position counts from the first byte, wherever the kernel's pointer starts. */
    const Operand operand = *operand_for(printer, product->right.buffer);
    const char *bytes = operand.start
                            ? format(context, "(%s - %" PRId64 ")", operand.name, operand.start)
                            : operand.name;
    NarrowWeight weight = {format(context, "%s[weight]", bytes),
                           .scale = print_parameter(printer, &product->extra)};
    if (product->masks.count) weight.zero_point = print_parameter(printer, product->masks.items);
    if (matrix->bits == 8) return weight;
    const int64_t run = matrix->run, half = run_bytes(matrix);
    weight.byte = format(context, "%s[weight / %" PRId64 " * %" PRId64 " + weight %% %" PRId64 "]",
                         bytes, run, half, half);
    weight.is_high = format(context, "weight %% %" PRId64 " >= %" PRId64, run, half);
    return weight;
}

const char *print_widened(Context *context, NarrowWeight weight, const char *integer) {
    if (weight.is_high) integer = format(context, "nncc_nibble(%s, %s)", integer, weight.is_high);
    return format(context, "f32x1_dequantize(%s, %s, %s)", integer,
                  weight.zero_point ? weight.zero_point : "0", weight.scale);
}

int limit_run(const Schedule *schedule, int limit) {
    const NarrowMatrix *matrix = schedule->narrow;
    if (!matrix) return limit;
    return (int)common_divisor(limit, matrix->bits == 8 ? matrix->run * matrix->block_runs
                                                        : run_bytes(matrix));
}
