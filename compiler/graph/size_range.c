/* How small and how large an extent can be. Adding up the ranges of its terms would miss that they
 * move together, as n and 2 * (n // 2) do. So each atom is also taken as a linear function of its
 * operand and a remainder. A polynomial that is linear in each variable has its extremes at the
 * corners of their ranges. */
#include <math.h>

#include "graph/polynomial.h"

enum { MOST_VARIABLES = 10 };

typedef struct {
    const Atom *items[MOST_VARIABLES];
    int count;
} Variables;

/* The place of a named size, or of another atom's remainder; or the count, if it has none yet. */
static int place_of(const Variables *variables, const Atom *atom) {
    int place = 0;
    while (place < variables->count && variables->items[place] != atom) place++;
    return place;
}

/* Returns false if there are too many, or a term is not linear in each. */
static bool collect_variables(const Extent *extent, Variables *variables) {
    EACH (term, extent->terms) {
        NamedSizes seen = 0;
        for (int i = 0; i < term->degree; i++) {
            const Atom *atom = term->atoms[i];
            const int place = place_of(variables, atom);
            if (seen & atom->names || place == MOST_VARIABLES) return false;
            seen |= atom->names;
            if (place < variables->count) continue;
            variables->items[variables->count++] = atom;
            if (atom->kind != ATOM_NAMED && !collect_variables(atom->operand.extent, variables))
                return false;
        }
    }
    return true;
}

/* `corner` has a bit for each variable that is at the top of its range. */
static long double value_at(const Extent *extent, const Variables *variables, unsigned corner) {
    long double sum = 0;
    EACH (term, extent->terms) {
        long double product = (long double)term->factor;
        for (int i = 0; i < term->degree; i++) {
            const Atom *atom = term->atoms[i];
            const bool is_top = corner >> place_of(variables, atom) & 1;
            const Extent *operand = atom->operand.extent;
            if (atom->kind == ATOM_NAMED)
                product *= (long double)(is_top ? atom->range.high : atom->range.low);
            else if (atom->kind == ATOM_QUOTIENT)
                product *= (value_at(operand, variables, corner) -
                            (long double)(is_top * (atom->divisor - 1))) /
                           (long double)atom->divisor;
            else
                product *= value_at(operand, variables, corner) - is_top * operand->low;
        }
        sum += product;
    }
    return sum;
}

void find_limits(Extent *extent) {
    const long double slack = 1e-6L; /* for rounding */
    EACH (term, extent->terms) {
        long double least = (long double)term->factor, most = least;
        for (int i = 0; i < term->degree; i++) {
            least *= (long double)term->atoms[i]->range.low;
            most *= (long double)term->atoms[i]->range.high;
        }
        extent->low += fminl(least, most);
        extent->high += fmaxl(least, most);
    }
    Variables variables = {0};
    if (!collect_variables(extent, &variables)) return;
    long double low = INFINITY, high = -INFINITY;
    for (unsigned corner = 0; corner < 1U << variables.count; corner++) {
        const long double value = value_at(extent, &variables, corner);
        low = fminl(low, value);
        high = fmaxl(high, value);
    }
    extent->low = fmaxl(extent->low, ceill(low - slack));
    extent->high = fminl(extent->high, floorl(high + slack));
}
