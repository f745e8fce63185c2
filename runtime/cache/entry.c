/* An entry is lines of text:
 *
 *   the checksum of its key and of all that follows
 *   the checksum of the library
 *   a description
 *   DIGEST BASE REST, for each file: its path is REST, after the recipe's base of that number. A
 *   number past the last base stands for none, and the next for one of nncc's own modules. A digest
 *   of zeros stands for a file that is not there.
 */
#include "cache/entry.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/files.h"
#include "system/staging.h"

enum { HEAD_SIZE = DIGEST_LENGTH + 1 };

static DigestName checksum(const char *key, const char *body) {
    return digest_name(digest_text(digest_text((Digest){0}, key), body));
}

static Path file_path(const Recipe *recipe, size_t base, const char *rest) {
    return path_printf("%s%s", base < recipe->bases.count ? recipe->bases.items[base] : "", rest);
}

/* Only the tuning file is a base by itself, with no rest. It changes how fast a kernel is, and not
 * what it computes, so it is left out of `sources`. */
static nncc_status read_source(const char *path, const char *rest, Snapshot *sources,
                               Digest *digest) {
    const nncc_status status = digest_file(path, digest);
    return status || !*rest ? status : snapshot_add(sources, path, *digest);
}

/* Writing */

typedef struct {
    FILE *lines;
    const Recipe *recipe;
    struct timespec started;
    Snapshot *sources;
} Writer;

static nncc_status unsettled(const char *path) {
    return set_error(NNCC_PENDING, "'%s' changed during the compile", path);
}

/* A date in the future is another machine's clock, not a change. */
static bool changed_since(const char *path, struct timespec start) {
    struct stat file, link;
    if (stat(path, &file) || lstat(path, &link)) return false;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (is_later(file.st_ctim, start) && !is_later(file.st_ctim, now)) ||
           (is_later(link.st_ctim, start) && !is_later(link.st_ctim, now));
}

/* The date is looked at last, so that it vouches for the digest too. */
static nncc_status record_state(const Writer *writer, size_t base, const char *rest,
                                bool was_read) {
    const Path path = file_path(writer->recipe, base, rest);
    Digest digest;
    const nncc_status status = read_source(path.text, rest, writer->sources, &digest);
    if (status) return status;
    if ((was_read && same_digest(digest, (Digest){0})) || changed_since(path.text, writer->started))
        return unsettled(path.text);
    fprintf(writer->lines, "%s %zu %s\n", digest_name(digest).text, base, rest);
    return NNCC_OK;
}

/* Null unless the module came with nncc, and was found with no base's help. */
static const char *own_module_name(const Words *bases, const char *path) {
    const char *name = strstr(path, OWN_MODULES_FOLDER "/");
    if (!name) return NULL;
    name += strlen(OWN_MODULES_FOLDER "/");
    for (size_t base = 0; base < bases->count; base++) {
        const size_t length = strlen(bases->items[base]);
        if (path + length >= name && strncmp(path, bases->items[base], length) == 0) return NULL;
    }
    return name;
}

static nncc_status record_own_module(const Writer *writer, const char *path, const char *name) {
    const size_t count = writer->recipe->bases.count;
    nncc_status status = record_state(writer, count + 1, path, true);
    for (size_t tried = 0; tried < count && !status; tried++)
        status = record_state(writer, tried, name, false);
    return status;
}

/* A module was found under one base because the earlier ones lacked it, so that is recorded too.
 * Where bases nest, nothing tells which one it was found under, and each is recorded. */
static nncc_status record_file(const Writer *writer, const char *path) {
    const Words *bases = &writer->recipe->bases;
    const char *extension = strrchr(path, '.');
    const bool is_module =
        extension && strcmp(extension, ".lua") == 0 && strcmp(path, writer->recipe->spec.text) != 0;
    const char *own_name = is_module ? own_module_name(bases, path) : NULL;
    if (own_name) return record_own_module(writer, path, own_name);

    bool has_base = false;
    nncc_status status = NNCC_OK;
    for (size_t base = 0; base < bases->count && (is_module || !has_base); base++) {
        const size_t length = strlen(bases->items[base]);
        if (strncmp(path, bases->items[base], length) != 0) continue;
        has_base = true;
        for (size_t tried = is_module ? 0 : base; tried <= base && !status; tried++)
            status = record_state(writer, tried, path + length, tried == base);
    }
    return has_base ? status : record_state(writer, bases->count, path, true);
}

static nncc_status compose(const Recipe *recipe, Request request, const Product *product,
                           DigestName library, Snapshot *sources, Bytes *body) {
    const Writer writer = {open_memstream(&body->data, &body->size), recipe, product->started,
                           sources};
    if (!writer.lines) return set_memory_error();
    fprintf(writer.lines, "%s\n%s\n", library.text, recipe_describe(recipe, request).text);
    nncc_status status = NNCC_OK;
    for (size_t i = 0; i < product->files.count && !status; i++)
        status = record_file(&writer, product->files.items[i]);
    const bool failed = ferror(writer.lines);
    return fclose(writer.lines) || failed ? set_memory_error() : status;
}

/* The mode does not depend on the umask: the folder decides who may read. */
static nncc_status install(const char *from, const char *to) {
    store_mark_used(from);
    if (chmod(from, 0644) == 0 && rename(from, to) == 0) return NNCC_OK;
    return set_system_error(NNCC_ERROR_SYSTEM, errno, "write", to);
}

static nncc_status write_entry(const char *path, const char *key, Bytes body) {
    const DigestName head = checksum(key, body.data);
    const Span spans[] = {{head.text, DIGEST_LENGTH}, {"\n", 1}, {body.data, body.size}};
    return write_spans(path, spans, sizeof spans / sizeof *spans);
}

nncc_status entry_publish(const Store *store, const char *key, const Recipe *recipe,
                          Request request, const Product *product, CachedLibrary *library) {
    snapshot_clear(&library->sources);
    Digest digest;
    nncc_status status = digest_file(product->library.text, &digest);
    const DigestName name = digest_name(digest);
    const Path draft = path_printf("%s/entry", product->folder.text);
    library->path = store_path(store, name.text, ".so");

    Bytes body = {0};
    if (!status) status = compose(recipe, request, product, name, &library->sources, &body);
    if (!status) status = write_entry(draft.text, key, body);
    if (!status) status = install(product->library.text, library->path.text);
    if (!status) status = install(draft.text, store_path(store, key, ".entry").text);
    free(body.data);
    return status;
}

/* Reading */

typedef struct {
    Bytes bytes; /* which the rest point into */
    const char *library, *description;
    char *files;
} Entry;

static nncc_status damaged(const char *path) {
    return set_error(NNCC_ERROR_SYSTEM, "'%s' is damaged", path);
}

static char *take_line(char **cursor) {
    char *line = *cursor;
    *cursor += strcspn(line, "\n");
    if (**cursor) *(*cursor)++ = 0;
    return line;
}

/* The caller frees `entry->bytes.data`, whatever happens. */
static nncc_status read_entry(const Store *store, const char *key, Entry *entry) {
    const Path path = store_path(store, key, ".entry");
    *entry = (Entry){0};
    nncc_status status = check_private(path.text);
    if (!status) status = read_file(path.text, &entry->bytes);
    if (status) return status;
    char *cursor = entry->bytes.data;
    const char *head = take_line(&cursor);
    const bool is_whole = strcmp(head, checksum(key, cursor).text) == 0;
    entry->library = take_line(&cursor);
    entry->description = take_line(&cursor);
    entry->files = cursor;
    return is_whole ? NNCC_OK : damaged(path.text);
}

static nncc_status check_file(const Recipe *recipe, const char *line, Snapshot *sources) {
    if (strlen(line) <= HEAD_SIZE) return damaged(line);
    char *rest = NULL;
    const size_t base = strtoul(line + HEAD_SIZE, &rest, 10);
    /* A host that only reads the cache has no nncc, and so none of its modules. */
    if (base > recipe->bases.count && !*recipe->nncc.text) return NNCC_OK;
    rest += *rest == ' ';
    const Path path = file_path(recipe, base, rest);
    Digest digest;
    const nncc_status status = read_source(path.text, rest, sources, &digest);
    if (status || strncmp(line, digest_name(digest).text, DIGEST_LENGTH) == 0) return status;
    return set_error(NNCC_ERROR_SYSTEM, "'%s' is not as it was at the compile", path.text);
}

static nncc_status check_library(const char *path, const char *expected) {
    Digest digest;
    nncc_status status = check_private(path);
    if (!status) status = digest_file(path, &digest);
    return status || strcmp(digest_name(digest).text, expected) == 0 ? status : damaged(path);
}

nncc_status entry_find(const Store *store, const char *key, const Recipe *recipe,
                       CachedLibrary *library) {
    snapshot_clear(&library->sources);
    Entry entry;
    nncc_status status = read_entry(store, key, &entry);
    while (!status && *entry.files)
        status = check_file(recipe, take_line(&entry.files), &library->sources);
    if (!status) {
        library->path = store_path(store, entry.library, ".so");
        status = check_library(library->path.text, entry.library);
    }
    if (!status) {
        store_mark_used(store_path(store, key, ".entry").text);
        store_mark_used(library->path.text);
    }
    free(entry.bytes.data);
    return status;
}

nncc_status entry_describe(const Store *store, const char *key, Description *description,
                           Path *library) {
    Entry entry;
    const nncc_status status = read_entry(store, key, &entry);
    if (!status) {
        snprintf(description->text, sizeof description->text, "%s", entry.description);
        *library = store_path(store, entry.library, ".so");
    }
    free(entry.bytes.data);
    return status;
}
