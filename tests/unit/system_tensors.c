/* Safetensors files, and moving tensors between their order and a kernel's strides. */
#include "scratch.h"
#include "system/safetensors.h"

/* `header` is JSON with ' for ". The data is `data_size` zeros. */
static const char *put_safetensors(const char *header, size_t data_size) {
    const uint64_t length = strlen(header);
    char *bytes = allocate(&scratch, sizeof length + length + data_size, 1);
    memcpy(bytes, &length, sizeof length);
    for (size_t i = 0; i < length; i++)
        bytes[sizeof length + i] = header[i] == '\'' ? '"' : header[i];
    return put_bytes("file", bytes, sizeof length + length + data_size);
}

static void refuses(const char *path, const char *cause) {
    Safetensors *file = NULL;
    fails_with(safetensors_open(path, &file), NNCC_ERROR_ARGUMENT, cause);
    safetensors_close(file);
}

static void test_round_trip(void) {
    const StoredTensor tensors[] = {
        {"z \"quoted\"", NNCC_U8, 1, {3}, "abc", 3},
        {"scalar", NNCC_F64, 0, {0}, &(double){2.5}, 8},
        {"empty", NNCC_F32, 2, {4, 0}, NULL, 0},
        {"matrix", NNCC_I32, 2, {1, 2}, (int32_t[]){-1, 7}, 8},
    };
    const char *path = scratch_path("written");
    Staging staging = {0};
    must(stage_safetensors(&staging, path, tensors, COUNT_OF(tensors)));
    must(staging_commit(&staging));

    Safetensors *file = NULL;
    must(safetensors_open(path, &file));
    is_integer(safetensors_count(file), COUNT_OF(tensors), "all tensors are written");
    is_text(safetensors_name(file, 0), "empty", "names are sorted");
    ok(safetensors_has(file, "matrix") && !safetensors_has(file, "other"), "and can be asked for");
    for (const StoredTensor *given = tensors; given < tensors + COUNT_OF(tensors); given++) {
        StoredTensor got;
        must(safetensors_get(file, given->name, &got));
        ok(got.dtype == given->dtype && got.rank == given->rank && got.size == given->size &&
               memcmp(got.shape, given->shape, sizeof got.shape) == 0 &&
               (got.size == 0 || memcmp(got.data, given->data, got.size) == 0) &&
               (uintptr_t)got.data % stored_dtypes[got.dtype].size == 0,
           "%s comes back the same, and aligned", given->name);
    }
    safetensors_close(file);

    const Bytes whole = contents_of(path);
    size_t refused = 0;
    for (size_t size = 0; size < whole.size; size++) {
        const nncc_status status = safetensors_open(put_bytes("cut", whole.data, size), &file);
        refused += status && (size <= sizeof(uint64_t) || strstr(last_error(), "is truncated"));
    }
    is_integer(refused, whole.size, "the file is refused if cut short anywhere");

    fails_with(stage_safetensors(&staging, path, (StoredTensor[]){tensors[0], tensors[0]}, 2),
               NNCC_ERROR_ARGUMENT, "already taken");
}

static void test_other_formats(void) {
    refuses(put_text("file", ""), "it is empty");
    refuses(put_text("file", "PK\3\4 archive/data.pkl"), "PyTorch checkpoint");
    refuses(put_text("file", "\x93NUMPY\1 v {'descr'"), "NumPy .npy");
    refuses(put_text("file", "version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer");
    refuses(put_text("file", "1.0, 2.0, 3.0\n"), "file' is not a safetensors file");
    refuses(put_bytes("file", "\x01\xE1\xF5\x05\0\0\0\0{}", 10),
            "has 100000001 bytes; the limit of safetensors is 100000000");

    Safetensors *file = NULL;
    is_integer(safetensors_open(put_safetensors(format(&scratch, "%-*s", 0x280, "{}"), 0), &file),
               NNCC_OK, "a header whose length begins as a pickle does is accepted");
    safetensors_close(file);
    is_integer(safetensors_open(put_safetensors("\t {}", 0), &file), NNCC_OK,
               "so is one that is padded in front");
    safetensors_close(file);
}

static void test_malformed_headers(void) {
    static const struct {
        const char *fields, *cause;
    } cases[] = {
        {"", "has no dtype"},
        {"'dtype':'U8\\u0000'", "has no dtype"},
        {"'dtype':", "malformed header at byte"},
        {"'dtype':'U8','dtype':'U8'", "duplicate"},
        {"'dtype':'U8','shape':[-1],'data_offsets':[0,4]", "not a list of sizes"},
        {"'dtype':'U8','shape':[4.0],'data_offsets':[0,4]", "not a list of sizes"},
        {"'dtype':'U8','shape':[4],'data_offsets':[4,0]", "not a range of bytes"},
        {"'dtype':'U8','shape':[4],'data_offsets':[0]", "not a range of bytes"},
        {"'dtype':'F32','shape':[4],'data_offsets':[0,4]", "4 bytes, but its shape needs 16"},
        {"'dtype':'U8','shape':[4294967296,4294967296],'data_offsets':[0,0]", "too large"},
        {"'dtype':'U8','shape':[3],'data_offsets':[1,4]", "follows a gap"},
        {"'dtype':'U8','shape':[3],'data_offsets':[0,3]", "after its last tensor"},
        {"'dtype':'X','shape':[],'data_offsets':[0,9223372036854775807]", "is truncated"},
        {"'dtype':'U8','shape':[3],'data_offsets':[0,3]},"
         "'u':{'dtype':'U8','shape':[2],'data_offsets':[2,4]",
         "overlaps"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        refuses(put_safetensors(format(&scratch, "{'t':{%s}}", cases[i].fields), 4),
                cases[i].cause);
}

static void test_unsupported_tensors(void) {
    Safetensors *file = NULL;
    StoredTensor tensor;
    must(safetensors_open(
        put_safetensors("{'__metadata__':{'format':'pt'},"
                        "'short':{'dtype':'I16','shape':[1],'data_offsets':[0,2]},"
                        "'deep':{'dtype':'U8','shape':[1,1,1,1,1,1,1,1,1],'data_offsets':[2,3]},"
                        "'fine':{'dtype':'BOOL','shape':[],'data_offsets':[3,4]}}",
                        4),
        &file));
    is_integer(safetensors_count(file), 3, "metadata is no tensor");
    is_integer(safetensors_get(file, "fine", &tensor), NNCC_OK, "others' faults do not matter");
    fails_with(safetensors_get(file, "short", &tensor), NNCC_ERROR_ARGUMENT, "dtype I16");
    fails_with(safetensors_get(file, "deep", &tensor), NNCC_ERROR_ARGUMENT, "has rank 9");
    fails_with(safetensors_get(file, "x", &tensor), NNCC_ERROR_ARGUMENT, "has no tensor 'x'");
    safetensors_close(file);
}

static void test_checking(void) {
    const nncc_argument argument = {"x", .dtype = NNCC_F32, .rank = 4, .shape = {1, 3, 8, 9}};
    StoredTensor tensor = stored_tensor_like(&argument);
    is_integer(tensor.size, 4 * 3 * 8 * 9, "an argument's dense size");
    is_integer(check_stored_tensor(&tensor, "f", &argument), NNCC_OK, "a match is accepted");

    tensor.dtype = NNCC_F16;
    check_stored_tensor(&tensor, "f", &argument);
    is_text(last_error(), "tensor 'x' is f16 [1, 3, 8, 9] in 'f', but is declared f32 [1, 3, 8, 9]",
            "a mismatch names both types");
    fails_with(check_stored_tensor(&(StoredTensor){"x", NNCC_F32, 4, .shape = {1, 8, 9, 3}}, "f",
                                   &argument),
               NNCC_ERROR_ARGUMENT, "the file's shape looks channels-last");
    fails_with(check_stored_tensor(&(StoredTensor){"x", NNCC_F32, 4, .shape = {1, 9, 3, 8}}, "f",
                                   &argument),
               NNCC_ERROR_ARGUMENT, "the declared shape looks channels-last");
}

/* Tensors of letters, with '.' for a gap. */
static void test_strides(void) {
    static const struct {
        const char *name;
        int32_t dtype, rank;
        int64_t shape[8], strides[8];
        const char *dense, *strided, *back;
    } cases[] = {
        {"scalar", NNCC_F32, 0, {0}, {0}, "abcd", "abcd", "abcd"},
        {"empty", NNCC_U8, 2, {0, 3}, {3, 1}, "", "", ""},
        {"dense", NNCC_U8, 2, {2, 3}, {3, 1}, "abcdef", "abcdef", "abcdef"},
        {"transposed", NNCC_U8, 2, {2, 3}, {1, 2}, "abcdef", "adbecf", "abcdef"},
        {"padded rows", NNCC_U8, 3, {2, 1, 2}, {4, 99, 1}, "abcd", "ab..cd", "abcd"},
        {"spaced pairs", NNCC_F16, 1, {2}, {2}, "abcd", "ab..cd", "abcd"},
        {"broadcast", NNCC_U8, 2, {2, 2}, {0, 1}, "abcd", "ab", "abab"},
        {"rank 8", NNCC_U8, 8, {2, 1, 1, 1, 1, 1, 1, 2}, {1, [7] = 3}, "abcd", "ac.bd", "abcd"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        nncc_argument argument = {.dtype = cases[i].dtype, .rank = cases[i].rank};
        memcpy(argument.shape, cases[i].shape, sizeof argument.shape);
        memcpy(argument.strides, cases[i].strides, sizeof argument.strides);
        char strided[16] = {0}, dense[16] = {0};
        memset(strided, '.', strlen(cases[i].strided));
        dense_to_strided(&argument, cases[i].dense, strided);
        is_text(strided, cases[i].strided, "%s: into the strides", cases[i].name);
        strided_to_dense(&argument, strided, dense);
        is_text(dense, cases[i].back, "%s: out of them", cases[i].name);
    }
}

int main(void) {
    test_round_trip();
    test_other_formats();
    test_malformed_headers();
    test_unsupported_tensors();
    test_checking();
    test_strides();
    return done_testing();
}
