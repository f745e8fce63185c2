#include "system/safetensors.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "system/files.h"
#include "system/formats.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "lengths and tensors are copied as they are, which needs a little-endian host"
#endif

enum { LENGTH_SIZE = sizeof(uint64_t), HEADER_LIMIT = 100000000 /* the format's own */ };
enum { UNKNOWN_DTYPE = -1 };

static const char metadata_key[] = "__metadata__", signature_key[] = "written_by";

/* The strings and `shape` belong to the file's header. */
typedef struct {
    const char *name, *dtype_name;
    const json_t *shape;
    int32_t dtype;
    int64_t begin, end;
} Entry;

struct Safetensors {
    char *path;
    Bytes bytes;
    json_t *header;
    const char *data; /* what follows the header */
    size_t data_size;
    Entry *entries;
    size_t count;
};

static nncc_status cut_short(const Safetensors *file, uint64_t needed) {
    return set_error(NNCC_ERROR_ARGUMENT,
                     "'%s' is truncated: it has %zu bytes, but needs at least %" PRIu64, file->path,
                     file->bytes.size, needed);
}

static nncc_status check_header_size(const char *path, uint64_t length) {
    if (length <= HEADER_LIMIT) return NNCC_OK;
    return set_error(NNCC_ERROR_ARGUMENT,
                     "the header of '%s' has %" PRIu64 " bytes; the limit of safetensors is %d",
                     path, length, HEADER_LIMIT);
}

static nncc_status parse_header(Safetensors *file) {
    const Bytes bytes = file->bytes;
    uint64_t length = 0;
    if (bytes.size >= LENGTH_SIZE) memcpy(&length, bytes.data, LENGTH_SIZE);
    /* The format's own reader allows blanks before the brace, though its description does not. */
    const char *text = bytes.size > LENGTH_SIZE ? bytes.data + LENGTH_SIZE : "";
    const bool has_brace = text[strspn(text, " \t\r\n")] == '{';
    /* A length can begin like another format's magic, so those are tried only after this test. */
    if (!has_brace || length > UINT32_MAX) {
        const char *description = describe_format((Span){bytes.data, bytes.size});
        return set_error(NNCC_ERROR_ARGUMENT, "'%s' is not a safetensors file: it is %s",
                         file->path, description ? description : "without a header");
    }
    if (check_header_size(file->path, length)) return NNCC_ERROR_ARGUMENT;
    if (length > bytes.size - LENGTH_SIZE) return cut_short(file, LENGTH_SIZE + length);

    json_error_t error;
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL; /* Metadata may be any text. */
    file->header = json_loadb(text, length, flags, &error);
    if (!file->header)
        return set_error(NNCC_ERROR_ARGUMENT, "'%s' has a malformed header at byte %d: %s",
                         file->path, LENGTH_SIZE + error.position, error.text);
    file->data = text + length;
    file->data_size = bytes.size - LENGTH_SIZE - length;
    return NNCC_OK;
}

static nncc_status bad_entry(const Safetensors *file, const Entry *entry, const char *problem) {
    return set_error(NNCC_ERROR_ARGUMENT, "tensor '%s' in '%s' %s", entry->name, file->path,
                     problem);
}

static bool is_list_of_sizes(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_integer(item) || json_integer_value(item) < 0) return false;
    }
    return json_is_array(list);
}

static int32_t find_dtype(const char *file_name) {
    for (int32_t dtype = 0; dtype < STORED_DTYPE_COUNT; dtype++)
        if (!strcmp(stored_dtypes[dtype].file_name, file_name)) return dtype;
    return UNKNOWN_DTYPE;
}

static nncc_status check_size(const Safetensors *file, const Entry *entry) {
    int64_t needed = (int64_t)stored_dtypes[entry->dtype].size;
    for (size_t axis = 0; axis < json_array_size(entry->shape); axis++)
        if (__builtin_mul_overflow(needed, json_integer_value(json_array_get(entry->shape, axis)),
                                   &needed))
            return bad_entry(file, entry, "has a shape too large to address");
    if (needed == entry->end - entry->begin) return NNCC_OK;
    return set_error(NNCC_ERROR_ARGUMENT,
                     "tensor '%s' in '%s' has %" PRId64 " bytes, but its shape needs %" PRId64,
                     entry->name, file->path, entry->end - entry->begin, needed);
}

static nncc_status parse_entry(const Safetensors *file, const json_t *fields, Entry *entry) {
    const json_t *dtype = json_object_get(fields, "dtype");
    entry->dtype_name = json_string_value(dtype);
    if (!entry->dtype_name || strlen(entry->dtype_name) != json_string_length(dtype))
        return bad_entry(file, entry, "has no dtype");
    entry->dtype = find_dtype(entry->dtype_name);

    entry->shape = json_object_get(fields, "shape");
    if (!is_list_of_sizes(entry->shape))
        return bad_entry(file, entry, "has a shape that is not a list of sizes");

    const json_t *offsets = json_object_get(fields, "data_offsets");
    entry->begin = json_integer_value(json_array_get(offsets, 0));
    entry->end = json_integer_value(json_array_get(offsets, 1));
    if (!is_list_of_sizes(offsets) || json_array_size(offsets) != 2 || entry->end < entry->begin)
        return bad_entry(file, entry, "has data_offsets that are not a range of bytes");
    return entry->dtype == UNKNOWN_DTYPE ? NNCC_OK : check_size(file, entry);
}

static nncc_status parse_entries(Safetensors *file) {
    file->entries = calloc(json_object_size(file->header) + 1, sizeof(Entry));
    if (!file->entries) return set_memory_error();
    for (void *item = json_object_iter(file->header); item;
         item = json_object_iter_next(file->header, item)) {
        const char *name = json_object_iter_key(item);
        if (!strcmp(name, metadata_key)) continue;
        Entry *entry = &file->entries[file->count++];
        entry->name = name;
        const nncc_status status = parse_entry(file, json_object_iter_value(item), entry);
        if (status) return status;
    }
    return NNCC_OK;
}

static int by_range(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static nncc_status check_ranges(Safetensors *file) {
    qsort(file->entries, file->count, sizeof(Entry), by_range);
    int64_t end = 0;
    for (const Entry *entry = file->entries; entry < file->entries + file->count; entry++) {
        if (entry->begin < end) return bad_entry(file, entry, "overlaps another tensor");
        if (entry->begin > end) return bad_entry(file, entry, "follows a gap in the data");
        end = entry->end;
    }
    if ((uint64_t)end > file->data_size)
        return cut_short(file, file->bytes.size - file->data_size + (uint64_t)end);
    if ((uint64_t)end < file->data_size)
        return set_error(NNCC_ERROR_ARGUMENT, "'%s' has %zu bytes after its last tensor",
                         file->path, file->data_size - (size_t)end);
    return NNCC_OK;
}

nncc_status safetensors_open(const char *path, Safetensors **file) {
    Safetensors *opened = calloc(1, sizeof *opened);
    *file = NULL;
    if (!opened) return set_memory_error();
    opened->path = strdup(path);
    nncc_status status = opened->path ? read_file(path, &opened->bytes) : set_memory_error();
    if (!status) status = parse_header(opened);
    if (!status) status = parse_entries(opened);
    if (!status) status = check_ranges(opened);
    if (status) {
        safetensors_close(opened);
        return status;
    }
    qsort(opened->entries, opened->count, sizeof(Entry), by_name);
    *file = opened;
    return NNCC_OK;
}

void safetensors_close(Safetensors *file) {
    if (!file) return;
    free(file->entries);
    json_decref(file->header);
    free(file->bytes.data);
    free(file->path);
    free(file);
}

const char *safetensors_path(const Safetensors *file) { return file->path; }

size_t safetensors_count(const Safetensors *file) { return file->count; }

const char *safetensors_name(const Safetensors *file, size_t index) {
    return file->entries[index].name;
}

static const Entry *find_entry(const Safetensors *file, const char *name) {
    return bsearch(&(Entry){.name = name}, file->entries, file->count, sizeof(Entry), by_name);
}

bool safetensors_has(const Safetensors *file, const char *name) { return find_entry(file, name); }

static json_t *metadata_of(const Safetensors *file) {
    return json_object_get(file->header, metadata_key);
}

bool safetensors_has_metadata(const Safetensors *file) { return metadata_of(file); }

const char *safetensors_signature(const Safetensors *file) {
    return json_string_value(json_object_get(metadata_of(file), signature_key));
}

nncc_status safetensors_get(const Safetensors *file, const char *name, StoredTensor *tensor) {
    *tensor = (StoredTensor){0};
    const Entry *entry = find_entry(file, name);
    if (!entry) return set_error(NNCC_ERROR_ARGUMENT, "'%s' has no tensor '%s'", file->path, name);
    if (entry->dtype == UNKNOWN_DTYPE)
        return set_error(NNCC_ERROR_ARGUMENT, "tensor '%s' in '%s' has the unsupported dtype %s",
                         name, file->path, entry->dtype_name);
    const size_t rank = json_array_size(entry->shape);
    if (rank > STORED_RANK_LIMIT)
        return set_error(NNCC_ERROR_ARGUMENT, "tensor '%s' in '%s' has rank %zu; the limit is %d",
                         name, file->path, rank, STORED_RANK_LIMIT);
    *tensor =
        (StoredTensor){entry->name, entry->dtype, (int32_t)rank, .data = file->data + entry->begin,
                       .size = (size_t)(entry->end - entry->begin)};
    for (size_t axis = 0; axis < rank; axis++)
        tensor->shape[axis] = json_integer_value(json_array_get(entry->shape, axis));
    return NNCC_OK;
}

nncc_status safetensors_load(const Safetensors *file, const nncc_argument *argument,
                             void *strided) {
    StoredTensor tensor;
    nncc_status status = safetensors_get(file, argument->name, &tensor);
    if (!status) status = check_stored_tensor(&tensor, file->path, argument);
    if (!status) dense_to_strided(argument, tensor.data, strided);
    return status;
}

/* A file that is being laid out. */
typedef struct {
    json_t *header;
    Span *next_span;
    json_int_t offset;
} Layout;

/* Takes over `shape`. */
static nncc_status add_entry(Layout *layout, const char *name, const char *dtype, json_t *shape,
                             Span data) {
    if (!strcmp(name, metadata_key) || json_object_get(layout->header, name)) {
        json_decref(shape);
        return set_error(NNCC_ERROR_ARGUMENT,
                         "the name '%s' is already taken in a safetensors file", name);
    }
    const json_int_t begin = layout->offset;
    layout->offset += (json_int_t)data.size;
    *layout->next_span++ = data;
    json_t *fields = json_pack("{s:s, s:o, s:[I, I]}", "dtype", dtype, "shape", shape,
                               "data_offsets", begin, layout->offset);
    return json_object_set_new(layout->header, name, fields)
               ? set_error(NNCC_ERROR_SYSTEM, "cannot describe tensor '%s' in JSON", name)
               : NNCC_OK;
}

static nncc_status add_tensor(Layout *layout, const StoredTensor *tensor) {
    json_t *shape = json_array();
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (!json_array_append_new(shape, json_integer(tensor->shape[axis]))) continue;
        json_decref(shape);
        return set_memory_error();
    }
    return add_entry(layout, tensor->name, stored_dtypes[tensor->dtype].file_name, shape,
                     (Span){tensor->data, tensor->size});
}

static nncc_status copy_entry(Layout *layout, const Safetensors *file, const Entry *entry) {
    return add_entry(layout, entry->name, entry->dtype_name, json_deep_copy(entry->shape),
                     (Span){file->data + entry->begin, (size_t)(entry->end - entry->begin)});
}

/* The elements of an unknown type are taken to be as wide as the tensor's size allows. */
static size_t width_of(const Entry *entry) {
    if (entry->dtype != UNKNOWN_DTYPE) return stored_dtypes[entry->dtype].size;
    size_t width = sizeof(uint64_t);
    while ((size_t)(entry->end - entry->begin) % width) width /= 2;
    return width;
}

typedef struct {
    json_t *metadata; /* or null */
    const StoredTensor *tensors;
    size_t count;
    const Safetensors *base; /* whose other tensors are kept; or null */
} Contents;

static bool is_replaced(const Contents *contents, const Entry *entry) {
    for (size_t i = 0; i < contents->count; i++)
        if (!strcmp(contents->tensors[i].name, entry->name)) return true;
    return false;
}

/* The format allows no padding between tensors, so the widest elements go first. */
static nncc_status lay_out(const Contents *contents, Layout layout) {
    if (contents->metadata && json_object_set(layout.header, metadata_key, contents->metadata))
        return set_memory_error();
    const Safetensors *base = contents->base;
    nncc_status status = NNCC_OK;
    for (size_t width = sizeof(uint64_t); width; width /= 2) {
        for (size_t i = 0; i < contents->count && !status; i++)
            if (stored_dtypes[contents->tensors[i].dtype].size == width)
                status = add_tensor(&layout, &contents->tensors[i]);
        for (size_t i = 0; base && i < base->count && !status; i++)
            if (width_of(&base->entries[i]) == width && !is_replaced(contents, &base->entries[i]))
                status = copy_entry(&layout, base, &base->entries[i]);
    }
    return status;
}

static nncc_status stage_contents(Staging *staging, const char *path, Contents contents) {
    enum { LENGTH, HEADER, PADDING, FIRST_TENSOR };
    /* The spans that replaced tensors leave over stay empty. */
    const size_t count = FIRST_TENSOR + contents.count + (contents.base ? contents.base->count : 0);
    json_t *header = json_object();
    Span *spans = calloc(count, sizeof *spans);
    nncc_status status = header && spans
                             ? lay_out(&contents, (Layout){header, spans + FIRST_TENSOR, 0})
                             : set_memory_error();
    char *text = status ? NULL : json_dumps(header, JSON_COMPACT);
    if (!status && !text) status = set_memory_error();
    if (!status) {
        spans[HEADER] = (Span){text, strlen(text)};
        spans[PADDING] = (Span){"       ", -spans[HEADER].size % LENGTH_SIZE};
        const uint64_t length = spans[HEADER].size + spans[PADDING].size;
        spans[LENGTH] = (Span){&length, LENGTH_SIZE};
        status = check_header_size(path, length);
        if (!status) status = stage_spans(staging, path, spans, count);
    }
    free(text);
    free(spans);
    json_decref(header);
    return status;
}

nncc_status stage_safetensors(Staging *staging, const char *path, const StoredTensor *tensors,
                              size_t count) {
    return stage_contents(staging, path, (Contents){NULL, tensors, count, NULL});
}

nncc_status stage_signed_safetensors(Staging *staging, const char *path, const char *signature,
                                     const StoredTensor *tensors, size_t count) {
    json_t *metadata = json_pack("{s:s}", signature_key, signature);
    if (!metadata) return set_memory_error();
    const nncc_status status =
        stage_contents(staging, path, (Contents){metadata, tensors, count, NULL});
    json_decref(metadata);
    return status;
}

nncc_status stage_updated_safetensors(Staging *staging, const char *path, const Safetensors *file,
                                      const StoredTensor *tensors, size_t count) {
    return stage_contents(staging, path, (Contents){metadata_of(file), tensors, count, file});
}
