/* Helpers that are simpler to check alone than through the kernels that use them. */
#include <dlfcn.h>

#include "emit/helpers.h"
#include "scratch.h"

enum { MOST_LANES = 16 };

/* A family that no template knows gets the vector extensions alone. */
static void test_transpose(const char *family, int lanes) {
    const char *code = format(&scratch,
                              "void transpose(float *square) {\n"
                              "    f32x%d rows[%d];\n"
                              "    memcpy(rows, square, sizeof rows);\n"
                              "    f32x%d_transpose(rows);\n"
                              "    memcpy(square, rows, sizeof rows);\n"
                              "}\n",
                              lanes, lanes, lanes);
    const char *name = format(&scratch, "%s%d", family, lanes);
    put_text(format(&scratch, "%s.c", name),
             format(&scratch,
                    "#include <stdint.h>\n#include <string.h>\n"
                    "#define NNCC_INLINE static inline\n%s%s",
                    helpers_for(&scratch, open_templates(&scratch, embedded_files), family, code),
                    code));
    void *library = dlopen(
        compile_library(&scratch, this_system(), scratch_path(""), name, LIBRARY_SHARED), RTLD_NOW);
    if (!library) bail_out(dlerror());
    void (*transpose)(float *) = (void (*)(float *))dlsym(library, "transpose");

    float square[MOST_LANES * MOST_LANES];
    for (int i = 0; i < lanes * lanes; i++) square[i] = (float)i;
    transpose(square);
    int wrong = 0;
    for (int i = 0; i < lanes * lanes; i++)
        wrong += (int)square[i] != i % lanes * lanes + i / lanes;
    is_integer(wrong, 0, "%d %s lanes are transposed", lanes, family);
    dlclose(library);
}

int main(void) {
    scratch_path(""); /* starts the scratch context */
    for (int lanes = 1; lanes <= MOST_LANES; lanes *= 2) test_transpose("plain", lanes);
    test_transpose("generic", 4);
    is_text(tag_helpers(&scratch, "f32x8 i32x1_load_3(i0, u8) /* f32x8 */", "avx2"),
            "f32x8_avx2 i32x1_avx2_load_3(i0, u8) /* f32x8 */", "only helpers are tagged");
    return done_testing();
}
