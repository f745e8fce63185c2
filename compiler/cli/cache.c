/* nncc cache */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cache/cache.h"
#include "cache/entry.h"
#include "cli/commands.h"
#include "driver/pipeline.h"
#include "report/json.h"

static Store locate(Context *context, const Options *options) {
    Store store;
    check_status(context, NOWHERE, store_locate(&store, options->cache_folder));
    return store;
}

typedef struct {
    const char *description, *used;
    int64_t bytes; /* of its library, which other entries may share */
} Row;

typedef LIST(Row) Rows;

static Row read_row(Context *context, const Store *store, const StoredFile *file) {
    char used[32] = "";
    struct tm parts;
    if (gmtime_r(&file->used.tv_sec, &parts)) strftime(used, sizeof used, "%FT%TZ", &parts);
    Description description;
    Path library;
    struct stat facts;
    const char *key = format(context, "%.*s", KEY_LENGTH, file->name);
    if (entry_describe(store, key, &description, &library) || stat(library.text, &facts))
        return (Row){"(damaged or partly removed)", format(context, "%s", used), 0};
    return (Row){printable(context, description.text), format(context, "%s", used), facts.st_size};
}

static void print_json(Context *context, const Store *store, Rows rows, int64_t bytes) {
    json_t *report = new_document(context);
    add_fields(report, json_pack("{s:o, s:I}", "folder", new_text(context, store->folder.text),
                                 "bytes", (json_int_t)bytes));
    json_t *entries = add_array(report, "entries");
    EACH (row, rows)
        json_array_append_new(entries, json_pack("{s:o, s:s, s:I}", "kernel",
                                                 new_text(context, row->description), "used",
                                                 row->used, "bytes", (json_int_t)row->bytes));
    print_document(report);
}

static void print_table(const Store *store, Rows rows, int64_t bytes) {
    printf("%s: %d %s, %" PRId64 " bytes\n", store->folder.text, rows.count,
           rows.count == 1 ? "entry" : "entries", bytes);
    if (rows.count) printf("\n%-20s %10s  %s\n", "last used", "bytes", "kernel");
    EACH (row, rows) printf("%-20s %10" PRId64 "  %s\n", row->used, row->bytes, row->description);
}

static void show(Context *context, const Options *options) {
    const Store store = locate(context, options);
    StoredFiles files;
    const nncc_status status = store_list(&store, "", &files);
    defer(context, free, files.items);
    check_status(context, NOWHERE, status);
    Rows rows = {0};
    int64_t bytes = 0;
    EACH (file, files) {
        if (file->kind == STORED_ENTRY) PUSH(context, rows, read_row(context, &store, file));
        bytes += (int64_t)file->size;
    }
    if (options->json)
        print_json(context, &store, rows, bytes);
    else
        print_table(&store, rows, bytes);
}

static void clear(Context *context, const Options *options) {
    const Store store = locate(context, options);
    check_status(context, NOWHERE, store_trim(&store, 0));
}

static void close_cache(void *cache) { cache_close(cache); }

/* As a host would open it, with the options that were given here for its flags. */
static const Cache *open_cache(Context *context, const Options *options, const char *spec) {
    Strings flags = {0};
    EACH (given, options->given) {
        if (has_word("--cache --kernel -D", given->name)) continue;
        const char *joint = given->value && starts_with(given->name, "--") ? "=" : "";
        PUSH(context, flags,
             format(context, "%s%s%s", given->name, joint, given->value ? given->value : ""));
    }
    PUSH(context, flags, NULL);
    const nncc_jit_options host = {
        .nncc = "/proc/self/exe", .cache = options->cache_folder, .flags = flags.items};
    Cache *cache = NEW(context, Cache);
    defer(context, close_cache, cache);
    check_status(context, NOWHERE, cache_open(cache, spec, &host));
    return cache;
}

static void fill(Context *context, const Options *options, const char *spec) {
    choose_targets(context, options->target);
    Options for_spec = *options;
    for_spec.operands = (Strings){.items = &spec, .count = 1};
    const Graph *graph = read_model(context, &for_spec).graph;
    const Cache *cache = open_cache(context, options, spec);
    LIST(nncc_param) parameters = {0};
    EACH (definition, options->spec.definitions)
        PUSH(context, parameters, (nncc_param){definition->name, .text = definition->text});

    EACH (kernel, graph->kernels) {
        const Request request = {(*kernel)->name, parameters.items, (size_t)parameters.count};
        const Description description = recipe_describe(&cache->recipe, request);
        Path library;
        bool compiled = false;
        const nncc_status status = cache_obtain(cache, request, &library, &compiled);
        if (status)
            fail_as(context, status == NNCC_ERROR_SYSTEM ? FAILURE_SYSTEM : FAILURE_INPUT, NOWHERE,
                    "cannot add %s\n%s", description.text, last_error());
        printf("%s %s\n", compiled ? "added" : "already has", description.text);
    }
}

void command_cache(Context *context, const Options *options) {
    const char *action = options->operands.items[0];
    const Strings specs = {options->operands.items + 1, .count = options->operands.count - 1};
    if (!has_word("show clear fill", action))
        fail_usage(context, "cache takes show, clear or fill, not '%s'",
                   printable(context, action));
    if (options->json && !same_text(action, "show"))
        fail_usage(context, "--json is for cache show, and not cache %s", action);
    if (same_text(action, "fill")) {
        if (!specs.count) fail_usage(context, "cache fill needs SPEC");
        EACH (spec, specs) fill(context, options, *spec);
        return;
    }
    /* Whoever names a spec or a kernel here means less than the whole cache. */
    const char *surplus = specs.count ? specs.items[0] : NULL;
    EACH (given, options->given)
        if (!has_word("--cache --json", given->name)) surplus = given->name;
    if (surplus)
        fail_usage(context, "cache %s acts on the whole cache, and does not expect '%s'", action,
                   printable(context, surplus));
    (same_text(action, "show") ? show : clear)(context, options);
}
