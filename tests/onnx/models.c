/* The importer's meaning: small models are imported, run as specs and evaluated. */
#include <math.h>
#include <strings.h>

#include "graph/evaluate.h"
#include "notation.h"
#include "onnx/operators.h"
#include "scratch.h"
#include "spec/spec.h"

typedef struct {
    const char *title;
    Written model;
    Program program;
} Case;

static StoredTensor as_stored(const OnnxTensor *tensor) {
    StoredTensor stored = {tensor->name, (int32_t)tensor->dtype, tensor->shape.rank,
                           .data = tensor->bytes,
                           .size = (size_t)(count_of(tensor->shape) * dtypes[tensor->dtype].size)};
    memcpy(stored.shape, tensor->shape.size, sizeof stored.shape);
    return stored;
}

/* Open sizes come from the inputs, as with `nncc run`. */
static void run_model(Context *context, void *argument) {
    Case *test = argument;
    StoredTensors inputs = {0};
    EACH (input, test->model.inputs)
        if (input->shape.rank <= MAX_DECLARED_RANK) PUSH(context, inputs, as_stored(input));
    Staging *staging = start_staging(context);
    must(stage_safetensors(staging, scratch_path("inputs"), inputs.items, (size_t)inputs.count));
    must(staging_commit(staging));
    SpecOptions options = {.instruction_limit = 1 << 30, .memory_limit = 1 << 30};
    PUSH(context, options.samples, load_tensors(context, NOWHERE, scratch_path("inputs")));
    const char *path = put_bytes("model.onnx", test->model.bytes.data, test->model.bytes.size);
    test->program = run_specs(context, (Strings){&path, 1, 1}, &options);
}

/* The wanted values have five digits. */
static bool is_close(Number got, Number want, Dtype dtype) {
    if (!is_float(dtype)) return got.whole == want.whole;
    if (!isfinite(want.real)) return isnan(want.real) ? isnan(got.real) : got.real == want.real;
    return fabs(got.real - want.real) <= 1e-4 * fabs(want.real) + 1e-6;
}

static const char *difference(const Node *output, const void *values, const OnnxTensor *want) {
    if (!same_text(output->argument->name, want->name) || output->dtype != want->dtype ||
        !same_shape(output->shape, want->shape))
        return format(&scratch, "%s is %s %s", output->argument->name, dtypes[output->dtype].name,
                      format_shape(&scratch, output->shape));
    for (int64_t i = 0; i < count_of(want->shape); i++) {
        const Number got = read_number(values, i, want->dtype);
        if (!is_close(got, read_number(want->bytes, i, want->dtype), want->dtype))
            return format(&scratch, "element %d is %g", (int)i, real_of(got, want->dtype));
    }
    return "";
}

static void check_values(Case *test) {
    attempt(&scratch, run_model, test);
    if (!is_text(scratch.diagnostic.outcome ? scratch.diagnostic.message : "", "", "%s",
                 test->title))
        return;
    const Kernel *kernel = test->program.graph->kernels.items[0];
    void **arguments = NEW_ARRAY(&scratch, void *, kernel->arguments.count);
    EACH (argument, kernel->arguments)
        EACH (input, test->model.inputs)
            if (same_text(input->name, (*argument)->name))
                arguments[(*argument)->position] = (void *)input->bytes;
    const Evaluation evaluation = evaluate(test->program.graph, kernel->outputs, arguments);
    for (int i = 0; i < test->model.wanted.count; i++) {
        const OnnxTensor *want = &test->model.wanted.items[i];
        is_text(difference(kernel->outputs.items[i], evaluation.results[i], want), "", "%s: %s",
                test->title, want->name);
    }
}

static void check_refusal(Case *test) {
    is_integer(attempt(&scratch, run_model, test), FAILURE_INPUT, "refused: %s", test->title);
    contains(scratch.diagnostic.message, test->title, "and says so");
}

static void import_bytes(Context *context, void *bytes) {
    import_onnx(context, scratch_path("model.onnx"), *(Span *)bytes, &(ImportOptions){0});
}

/* Under the sanitizers, this also holds that no damage reads or writes out of bounds. */
static void check_damage(Case *test) {
    const size_t size = test->model.bytes.size;
    uint8_t *bytes = duplicate(&scratch, test->model.bytes.data, size);
    int unexplained = 0, accepted_cuts = 0;
    for (size_t at = 0; at < size; at++) {
        Context context = {0};
        accepted_cuts += attempt(&context, import_bytes, &(Span){bytes, at}) != FAILURE_INPUT;
        const uint8_t change = (uint8_t)(1 << at % 8);
        bytes[at] ^= change;
        unexplained += attempt(&context, import_bytes, &(Span){bytes, size}) > FAILURE_INPUT;
        bytes[at] ^= change;
        context_close(&context);
    }
    ok(!accepted_cuts && !unexplained, "%s: damage is the input's fault, and every cut is seen",
       test->title);
}

static void for_each_case(const char *path, void (*check)(Case *test)) {
    const Strings paragraphs = split_at(&scratch, contents_of(path).data, "\n\n");
    for (int i = 1; i < paragraphs.count; i++) {
        const char *text = paragraphs.items[i];
        check(&(Case){split_at(&scratch, text + strlen("# "), "\n").items[0],
                      .model = write_model(&scratch, text)});
    }
}

static int by_name(const void *a, const void *b) {
    return strcasecmp(((const OnnxOperator *)a)->name, ((const OnnxOperator *)b)->name);
}

static void test_tables(void) {
    const char *cases = contents_of("tests/onnx/operators.txt").data;
    LIST(OnnxOperator) rows = {0};
    for (const OnnxOperator *const *family = onnx_families; *family; family++)
        for (const OnnxOperator *row = *family; row->name; row++)
            if (*family != onnx_structure) PUSH(&scratch, rows, *row);
    qsort(rows.items, (size_t)rows.count, sizeof *rows.items, by_name);
    Strings names = {0}, limits = {0}, untested = {0};
    EACH (row, rows) {
        PUSH(&scratch, names, format(&scratch, "`%s`", row->name));
        if (row->limits)
            PUSH(&scratch, limits, format(&scratch, "| `%s` | %s |", row->name, row->limits));
        const char *dot = strrchr(row->name, '.'); /* The notation has a slash after a domain. */
        if (!strstr(cases, format(&scratch, dot ? "/%s " : "\n%s ", dot ? dot + 1 : row->name)))
            PUSH(&scratch, untested, row->name);
    }
    is_text(join(&scratch, untested, " "), "", "every operator has a case");
    const char *manual = contents_of("docs/onnx-operators.md").data;
    const Strings paragraphs = split_at(&scratch, strstr(manual, "## Operators"), "\n\n");
    is_text(join(&scratch, split_at(&scratch, paragraphs.items[1], "\n"), " "),
            join(&scratch, names, ", "), "the manual lists the operators");
    is_text(
        paragraphs.items[2],
        format(&scratch, "| operator | limits |\n| --- | --- |\n%s", join(&scratch, limits, "\n")),
        "and their limits");
}

/* Those operators have their cases, and their part of the manual, elsewhere. */
static void test_structure_table(void) {
    const char *cases = contents_of("tests/onnx/structure.txt").data;
    const char *manual = contents_of("docs/onnx.md").data;
    Strings missing = {0};
    for (const OnnxOperator *row = onnx_structure; row->name; row++)
        if (!strstr(cases, format(&scratch, "\n%s ", row->name)) ||
            !strstr(manual, format(&scratch, "`%s`", row->name)))
            PUSH(&scratch, missing, row->name);
    is_text(join(&scratch, missing, " "), "", "control flow and sequences have cases and a manual");
}

static void test_long_chain(void) {
    enum { LENGTH = 5000 };
    Text text = {.context = &scratch};
    append(&text, "input v0 f32[1] 0\nconst one f32[] 1\nwant v%d f32[1] %d\n", LENGTH, LENGTH);
    for (int i = LENGTH; i > 0; i--) append(&text, "Add:same v%d,one > v%d\n", i - 1, i);
    check_values(&(Case){"a long chain, backward", .model = write_model(&scratch, text.bytes)});
}

static void refuses_bytes(Text file, const char *message) {
    const Span bytes = {file.bytes, file.length};
    check_refusal(&(Case){message, .model = {.bytes = bytes}});
}

static void append_length(Text *file, size_t length) { /* always in four bytes */
    for (int i = 0; i < 4; i++) append(file, "%c", (int)(length >> 7 * i & 0x7F) | (i < 3) << 7);
}

static void test_costly_files(void) {
    enum { DEPTH = 100000, FIELD_SIZE = 5, NODES = 2000000 };
    /* A graph's node's attribute's graph's node's attribute's graph... */
    Text nested = {.context = &scratch}, crowded = {.context = &scratch};
    append(&nested, "\x08\x0A\x42\x02\x10\x17");
    for (int i = 0; i < DEPTH; i++) {
        append(&nested, "%c", i == 0 ? 0x3A : "\x32\x0A\x2A"[i % 3]);
        append_length(&nested, (size_t)(DEPTH - 1 - i) * FIELD_SIZE);
    }
    refuses_bytes(nested, "subgraphs are nested more than 32 deep");
    append(&crowded, "\x08\x0A\x3A");
    append_length(&crowded, 2 * NODES);
    for (int i = 0; i < NODES; i++) append_bytes(&crowded, "\x0A\x00", 2);
    refuses_bytes(crowded, "far more entries than a file of its size should");
}

int main(void) {
    scratch_path("");
    for_each_case("tests/onnx/operators.txt", check_values);
    for_each_case("tests/onnx/structure.txt", check_values);
    for_each_case("tests/onnx/refusals.txt", check_refusal);
    for_each_case("tests/onnx/operator_refusals.txt", check_refusal);
    for_each_case("tests/onnx/operators.txt", check_damage);
    for_each_case("tests/onnx/structure.txt", check_damage);
    test_long_chain();
    test_costly_files();
    test_tables();
    test_structure_table();
    return done_testing();
}
