#include "toolchain/arithmetic.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Later flags cannot undo these under both gcc and clang. All but the first link in start-up code,
 * with which a shared library would change the floating-point mode of its host. */
static const char lasting_flags[] = "-fsingle-precision-constant -funsafe-math-optimizations "
                                    "-mdaz-ftz -mpc32 -mpc64 -mpc80";

Strings exact_c_command(Context *context, Strings command) {
    Strings exact = {0};
    EACH (word, command)
        if (!has_word(lasting_flags, *word))
            PUSH(context, exact, same_text(*word, "-Ofast") ? "-O3" : *word);
    /* In the other order, clang warns that it overrides the user's -ffp-contract=fast. */
    PUSH(context, exact, "-ffp-contract=on");
    PUSH(context, exact, "-fno-fast-math");
    PUSH(context, exact, "-DNNCC_ISO_CONTRACTION");
    return exact;
}

/* nvcc has no flag that undoes --use_fast_math. --fmad may stay, since the device code spells out
 * the additions that must not be fused. */
static Strings without_inexact_options(Context *context, Strings words) {
    Strings exact = {0};
    for (int i = 0; i < words.count; i++) {
        const char *word = words.items[i], *start = word + strspn(word, "-");
        const char *option = format(context, "%.*s", (int)strcspn(start, "="), start);
        const bool takes_value = has_word("ftz prec-div prec-sqrt", option);
        if (*word != '-' || !(takes_value || same_text(option, "use_fast_math")))
            PUSH(context, exact, word);
        else if (takes_value && !strchr(word, '='))
            i++;
    }
    return exact;
}

static void mend_variable(Context *context, const char *variable) {
    const char *value = getenv(variable);
    if (!value) return;
    const Strings words = split_words(context, value);
    const Strings exact = without_inexact_options(context, words);
    if (exact.count < words.count && setenv(variable, join(context, exact, " "), true))
        out_of_memory(context);
}

Strings exact_cuda_command(Context *context, Strings command) {
    mend_variable(context, "NVCC_PREPEND_FLAGS");
    mend_variable(context, "NVCC_APPEND_FLAGS");
    return without_inexact_options(context, command);
}
