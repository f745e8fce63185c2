#include "toolchain/system.h"

#include <string.h>

/* The first that fits is used. No row writes a date or an absolute path into a library. */
static const System systems[] = {
    {"_MSC_VER", false, "dll", "lib", "-shared -DNNCC_DLL -Wl,/Brepro"},
    {"_WIN32", false, "dll", "dll.a",
     "-shared -static-libgcc -Wl,--out-implib,@@.dll.a,--no-insert-timestamp"},
    {"__APPLE__", true, "dylib", NULL, "-shared -Wl,-install_name,@rpath/@@.dylib"},
    /* A module that imports nothing. Its host puts the tensors in its memory, past __heap_base. */
    {"__wasm__", false, "wasm", NULL,
     "-nostartfiles -Wl,--no-entry,--stack-first,-z,stack-size=1048576 "
     "-Wl,--export-dynamic,--export=__heap_base,--export-table,--strip-debug -lm"},
    {"__ARM_ARCH_PROFILE 77" /* 'M' */, .needs_pic = false},
    {NULL, true, "so", NULL, "-shared -Wl,-soname,@@.so -lm"},
};

const System *this_system(void) { return system_with(""); }

bool defines_macro(const char *macros, const char *macro) {
    static const char directive[] = "#define ";
    const size_t length = strlen(macro);
    while ((macros = strstr(macros, directive))) {
        macros += strlen(directive);
        if (!strncmp(macros, macro, length) && strchr(" \n", macros[length])) return true;
    }
    return false;
}

const System *system_with(const char *macros) {
    const System *system = systems;
    while (system->macro && !defines_macro(macros, system->macro)) system++;
    return system;
}
