#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */

#include "emit/constants.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "emit/c_text.h"

enum {
    LINE_LENGTH = 72,
    LARGEST_PRINTED = 16 << 10,
    LARGEST_PORTABLE = 1 << 20,
    /* Code reaches data within 2 GiB, and the rest of the program needs some of that. */
    LARGEST_IN_REACH = 1920 << 20,
    /* Far less, since a program may link several libraries. */
    LARGEST_NEAR_CODE = 64 << 20,
};

int64_t place_constant(Constants *constants, const Buffer *buffer) {
    Context *context = constants->context;
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(buffer->bytes, (size_t)bytes_of(buffer), buffer->dtype);
    const char *key =
        format(context, "%" PRIx64 ".%" PRIx64, (uint64_t)hash.high64, (uint64_t)hash.low64);
    const Buffer *known = find_name(&constants->by_content, key);
    if (known) return known->offset;
    Buffer *placed = duplicate(context, buffer, sizeof *buffer);
    placed->offset = constants->size;
    constants->size += round_up(bytes_of(buffer), BUFFER_ALIGNMENT);
    add_name(context, &constants->by_content, key, placed);
    PUSH(context, constants->buffers, placed);
    return placed->offset;
}

static const char *print_constant(Context *context, const Buffer *buffer, int64_t index) {
    if (!is_half(buffer->dtype))
        return c_number(context, read_number(buffer->bytes, index, buffer->dtype), buffer->dtype);
    uint16_t bits = 0;
    memcpy(&bits, (const char *)buffer->bytes + 2 * index, sizeof bits);
    return format(context, "0x%04x", bits);
}

static void describe_array(const Buffer *buffer, Record *record) {
    Strings lines = {0};
    for (int64_t index = 0; index < buffer->count;) {
        Text line = {.context = record->context};
        while (index < buffer->count && line.length < LINE_LENGTH)
            append_item(&line, " ", "%s,", print_constant(record->context, buffer, index++));
        PUSH(record->context, lines, line.bytes);
    }
    set_text(record, "element", dtypes[buffer->dtype].c_type);
    set_integer(record, "count", buffer->count);
    set_strings(record, "values", lines);
}

const char *checksum_text(Context *context, const void *bytes, size_t size) {
    return format(context, "%016" PRIx64, (uint64_t)XXH3_64bits(bytes, size));
}

static const char *extend_checksum(Context *context, XXH3_state_t *state, const Span *spans,
                                   int count) {
    for (int i = 0; i < count; i++) XXH3_64bits_update(state, spans[i].data, spans[i].size);
    return format(context, "%016" PRIx64, (uint64_t)XXH3_64bits_digest(state));
}

/* LIB.bin holds the block, the block's digest, padding and a signature. An assembler takes the
 * first file of that name that it finds, and can test nothing but its length. So the digest sets
 * the length of the padding, and is itself compared at run time for the one file in 65,536 that
 * passes. */
static void describe_file(const Constants *constants, Record *record, LibrarySource *source) {
    static const char signature[] = "nncc constants 1";
    enum { SIGNATURE_LENGTH = sizeof signature - 1 };
    Context *context = constants->context;
    const char *zeros = allocate(context, UINT16_MAX, 1);
    Spans file = {0};
    EACH (buffer, constants->buffers) {
        const size_t size = (size_t)bytes_of(*buffer);
        PUSH(context, file, (Span){(*buffer)->bytes, size});
        PUSH(context, file, (Span){zeros, -size % BUFFER_ALIGNMENT});
    }
    XXH3_state_t state = {0};
    XXH3_64bits_reset(&state);
    const char *digest = extend_checksum(context, &state, file.items, file.count);
    const size_t padding = (uint16_t)strtoull(digest, NULL, 16);
    const Span trailer[] = {
        {digest, CHECKSUM_LENGTH}, {zeros, padding}, {signature, SIGNATURE_LENGTH}};
    for (int i = 0; i < COUNT_OF(trailer); i++) PUSH(context, file, trailer[i]);

    source->constants = file;
    set_text(record, "constants_digest", digest);
    set_integer(record, "file_size",
                constants->size + CHECKSUM_LENGTH + (int64_t)padding + SIGNATURE_LENGTH);
    set_text(record, "checksum", extend_checksum(context, &state, trailer, COUNT_OF(trailer)));
}

void describe_constants(const Constants *constants, ConstantsSupport support, Record *record,
                        LibrarySource *source) {
    const int64_t size = source->constants_size = constants->size;
    if (size > LARGEST_IN_REACH && support != CONSTANTS_OF_ANY_SIZE)
        fail(constants->context, NOWHERE,
             "the constants take %" PRId64 " bytes, and a program for this target can link at most "
             "%d; pass them as arguments, with --weight-arguments for a model or nn.weight in a "
             "spec",
             size, LARGEST_IN_REACH);
    start_list(record, "arrays");
    set_text(record, "constants_digest", NULL);
    set_flag(record, "has_constants", size > 0);
    set_integer(record, "constants_size", size);
    set_flag(record, "keeps_constants_apart",
             size > LARGEST_NEAR_CODE && support == CONSTANTS_OF_ANY_SIZE);
    set_flag(record, "constants_exceed_reach", size > LARGEST_IN_REACH);
    if (size > (support == CONSTANTS_PORTABLE ? LARGEST_PORTABLE : LARGEST_PRINTED) &&
        support != CONSTANTS_AS_ARRAYS)
        describe_file(constants, record, source);
    else
        EACH (buffer, constants->buffers) describe_array(*buffer, add_record(record, "arrays"));
}
