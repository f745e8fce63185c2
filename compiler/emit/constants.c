#include "emit/constants.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "emit/c_text.h"

enum { LARGEST_PRINTED = 16 << 10, LINE_LENGTH = 72 };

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
    if (dtypes[buffer->dtype].size != 2)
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

void describe_constants(const Constants *constants, bool may_include_binary, Record *record,
                        LibrarySource *source) {
    set_flag(record, "has_constants", constants->size > 0);
    if (!may_include_binary || constants->size <= LARGEST_PRINTED) {
        EACH (buffer, constants->buffers) describe_array(*buffer, add_record(record, "arrays"));
        return;
    }
    char *block = allocate(constants->context, (size_t)constants->size, 1);
    EACH (buffer, constants->buffers)
        memcpy(block + (*buffer)->offset, (*buffer)->bytes, (size_t)bytes_of(*buffer));
    source->constants = block;
    source->constants_size = (size_t)constants->size;
    set_text(record, "checksum", checksum_text(constants->context, block, source->constants_size));
}
