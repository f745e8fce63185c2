/* The CPU targets' names, and lists of them. */
#include <string.h>

#include "cpu/cpu.h"
#include "cpu/select.h"
#include "system/processor.h"

const char cpu_target_names[] =
    "native generic sse4 avx2 avx_vnni avx512 avx512_vnni neon neon_dot neon32 cortex_m wasm";

const char *cpu_architecture(const Target *target) { return isa_of(target)->architecture; }

static const Isa *find_isa(const char *name) {
    if (!same_text(name, "native")) return isa_named(name);
    name = processor_target();
    for (const Isa *isa = isas; isa->name; isa++)
        if (isa->without_bytes && same_text(isa->without_bytes, name) &&
            processor_has_dot_products(isa->name))
            return isa;
    return isa_named(name);
}

static bool is_listed(const Isa *isa, Strings names) {
    EACH (name, names)
        if (find_isa(*name) == isa) return true;
    return false;
}

static void check_member(Context *context, const char *list, const char *name) {
    const Strings members = split_words(context, cpu_target_names + strlen("native"));
    if (!find_isa(name) || same_text(name, "native"))
        fail_as(context, FAILURE_USAGE, NOWHERE,
                "there is no target '%s': a list for CPUs cannot hold '%s'%s\nit takes: %s",
                printable(context, list), printable(context, name),
                suggestion(context, name, members), join(context, members, ", "));
}

Targets find_cpu_targets(Context *context, const char *list) {
    const Strings names = split_at_commas(context, list);
    Targets targets = {0};
    const Isa *last = NULL;
    for (const Isa *isa = isas; isa->name; isa++) {
        if (!is_listed(isa, names)) continue;
        EACH (name, names)
            if (names.count > 1) check_member(context, list, *name);
        if (last && isa->architecture && !same_text(last->architecture, isa->architecture))
            fail_as(context, FAILURE_USAGE, NOWHERE,
                    "one library cannot hold both '%s', which is for %s, and '%s', which is for %s",
                    last->name, last->architecture, isa->name, isa->architecture);
        /* A member that is not optional always runs, so nothing after it would. */
        if (!last || is_optional(last)) PUSH(context, targets, new_cpu_target(context, isa));
        last = isa;
    }
    return targets;
}

bool cpu_target_runs_here(const Target *target) {
    const Isa *isa = isa_of(target), *native = isa_named(processor_target());
    if (isa->without_bytes)
        return cpu_target_runs_here(target->without_bytes) && processor_has_dot_products(isa->name);
    if (!isa->architecture) return true;
    bool runs = native->architecture && same_text(isa->architecture, native->architecture);
    for (int i = 0; i < REQUIRED_WORDS; i++) runs &= !(isa->required[i] & ~native->required[i]);
    return runs;
}
