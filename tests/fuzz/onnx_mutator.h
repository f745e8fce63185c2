/* Most changes to a model's bytes only break its framing. These change one field, and keep that. */
#ifndef NNCC_TESTS_FUZZ_ONNX_MUTATOR_H
#define NNCC_TESTS_FUZZ_ONNX_MUTATOR_H

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "fuzz.h"
#include "schema.pb-c.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

typedef struct {
    const ProtobufCFieldDescriptor *field;
    void *value;
    size_t *count; /* of the list that it is in, or null */
} Slot;

typedef struct {
    Context *context;
    unsigned seed;
    LIST(Slot) slots;
} Mutator;

static inline size_t value_size(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_MESSAGE: return sizeof(ProtobufCMessage *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_DOUBLE: return 8;
    default: return 4;
    }
}

static inline void find_slots(Mutator *mutator, ProtobufCMessage *message) {
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        char *value = (char *)message + field->offset;
        void *quantifier = (char *)message + field->quantifier_offset;
        const bool is_list = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t *count = is_list ? quantifier : NULL;
        if (!is_list && field->quantifier_offset && !*(protobuf_c_boolean *)quantifier) continue;
        for (size_t item = 0; item < (is_list ? *count : 1); item++) {
            void *at = is_list ? *(char **)value + item * value_size(field->type) : value;
            PUSH(mutator->context, mutator->slots, (Slot){field, at, count});
            if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                find_slots(mutator, *(ProtobufCMessage **)at);
        }
    }
}

static inline int draw(Mutator *mutator, int count) { return rand_r(&mutator->seed) % count; }

static inline int64_t draw_integer(Mutator *mutator) {
    static const int64_t edges[] = {-65537,    1000,      1 << 24,       1 << 30,   INT32_MAX,
                                    INT32_MIN, 1LL << 32, INT64_MAX / 2, INT64_MAX, INT64_MIN};
    return draw(mutator, 3) ? draw(mutator, 20) - 4 : edges[draw(mutator, COUNT_OF(edges))];
}

static inline void change_slot(Mutator *mutator) {
    static const float reals[] = {0, -1, 0.25F, 3, 1e-40F, 1e30F, INFINITY, NAN};
    const Slot slot = mutator->slots.items[draw(mutator, mutator->slots.count)];
    const ProtobufCType type = slot.field->type;
    const int64_t integer = draw_integer(mutator);
    ProtobufCBinaryData *bytes = slot.value;
    if (slot.count && *slot.count && !draw(mutator, 8)) {
        --*slot.count;
    } else if (type == PROTOBUF_C_TYPE_INT64 || type == PROTOBUF_C_TYPE_INT32) {
        memcpy(slot.value, &integer, value_size(type));
    } else if (type == PROTOBUF_C_TYPE_FLOAT) {
        *(float *)slot.value = reals[draw(mutator, COUNT_OF(reals))];
    } else if (!strcmp(slot.field->name, "raw_data") && bytes->len >= sizeof integer) {
        const size_t item = (size_t)draw(mutator, (int)(bytes->len / sizeof integer));
        memcpy(bytes->data + item * sizeof integer, &integer, sizeof integer);
    } else { /* It takes another's value, as an input takes another's name. */
        const int start = draw(mutator, mutator->slots.count);
        for (int i = 0; i < mutator->slots.count; i++) {
            const Slot other = mutator->slots.items[(start + i) % mutator->slots.count];
            if (other.field != slot.field) continue;
            memmove(slot.value, other.value, value_size(type));
            break;
        }
    }
}

static inline void *take_memory(void *context, size_t size) {
    return size > 1 << 20 ? NULL : allocate(context, 1, size);
}

static inline void keep_memory(void *context, void *memory) { (void)context, (void)memory; }

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    Context context = {0};
    Mutator mutator = {&context, .seed = seed};
    ProtobufCAllocator allocator = {take_memory, keep_memory, &context};
    Onnx__Model *model = draw(&mutator, 2) ? onnx__model__unpack(&allocator, size, data) : NULL;
    if (model) find_slots(&mutator, &model->base);
    if (mutator.slots.count) change_slot(&mutator);
    const bool changed = mutator.slots.count && onnx__model__get_packed_size(model) <= capacity;
    size = changed ? onnx__model__pack(model, data) : LLVMFuzzerMutate(data, size, capacity);
    context_close(&context);
    return size;
}

#endif
