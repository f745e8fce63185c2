#include "tensor.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "support.h"

enum { HALF_FRACTION = 10, HALF_BIAS = 15, HALF_EXPONENTS = 32 };

static double half_value(uint16_t bits) {
    const int exponent = (bits >> HALF_FRACTION) % HALF_EXPONENTS;
    if (exponent == HALF_EXPONENTS - 1) return NAN;
    const double fraction = ldexp(bits % (1 << HALF_FRACTION), -HALF_FRACTION);
    const double size = ldexp(fraction + (exponent > 0), (exponent ? exponent : 1) - HALF_BIAS);
    return bits >> 15 ? -size : size;
}

static size_t size_of(const Tensor *tensor) { return tensor->count * tensor->element_size; }

static Tensor uploaded(Tensor tensor) {
    tensor.device = allocate_on_gpu(size_of(&tensor));
    REQUIRE(cuMemcpyHtoD((CUdeviceptr)tensor.device, tensor.host, size_of(&tensor)));
    return tensor;
}

Tensor random_tensor(size_t count, size_t element_size) {
    const Tensor tensor = {count, element_size, .host = reserve(count * element_size)};
    for (size_t i = 0; i < count; i++) {
        const int size = ((HALF_BIAS - 4) << HALF_FRACTION) + rand() % (4 << HALF_FRACTION);
        const uint16_t bits = (uint16_t)(rand() % 2 << 15 | size);
        if (element_size == sizeof bits)
            ((uint16_t *)tensor.host)[i] = bits;
        else
            ((float *)tensor.host)[i] = (float)half_value(bits);
    }
    return uploaded(tensor);
}

Tensor transposed_tensor(const Tensor *tensor, size_t rows, size_t columns) {
    const size_t size = tensor->element_size, plane = rows * columns;
    const Tensor copy = {tensor->count, size, .host = reserve(size_of(tensor))};
    for (size_t from = 0; from < tensor->count; from++) {
        const size_t to = from / plane * plane + from % columns * rows + from / columns % rows;
        memcpy((char *)copy.host + to * size, (const char *)tensor->host + from * size, size);
    }
    return uploaded(copy);
}

void poison_tensor(const Tensor *tensor) {
    REQUIRE(cuMemsetD8((CUdeviceptr)tensor->device, 0xFF, size_of(tensor)));
}

static double value_at(const Tensor *tensor, size_t index) {
    return tensor->element_size == sizeof(float) ? ((float *)tensor->host)[index]
                                                 : half_value(((uint16_t *)tensor->host)[index]);
}

double largest_difference(const Tensor *first, const Tensor *second) {
    REQUIRE(cuMemcpyDtoH(first->host, (CUdeviceptr)first->device, size_of(first)));
    REQUIRE(cuMemcpyDtoH(second->host, (CUdeviceptr)second->device, size_of(second)));
    double difference = 0, largest = 0;
    for (size_t i = 0; i < first->count; i++) {
        const double a = value_at(first, i), b = value_at(second, i);
        if (isnan(a - b)) return INFINITY;
        difference = fmax(difference, fabs(a - b));
        largest = fmax(largest, fabs(b));
    }
    return difference / largest;
}
