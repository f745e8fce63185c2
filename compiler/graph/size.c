#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "graph/node.h"
#include "graph/polynomial.h"

struct Ranges {
    const Graph *graph;
    Context *context;
    Names extents, atoms; /* by their keys */
    LIST(Size) named;
};

Ranges *new_ranges(Graph *graph) {
    return duplicate(graph->context, &(Ranges){graph, .context = graph->context}, sizeof(Ranges));
}

static int64_t checked(const Ranges *ranges, long double value) {
    if (fabsl(value) >= 0x1p62L)
        refuse(ranges->graph, "a size could be too large to address (the limit is 2^62)");
    return (int64_t)value;
}

Size size_of_extent(const Extent *extent) {
    return extent ? (Size){larger((int64_t)extent->high, 2), extent} : fixed(0);
}

Range range_of_size(Size size) {
    if (!size.extent) return (Range){size.bound, size.bound};
    return (Range){(int64_t)size.extent->low, (int64_t)size.extent->high};
}

NamedSizes names_in(Size size) { return size.extent ? size.extent->names : 0; }

/* Polynomials */

static int compare_terms(const Monomial *a, const Monomial *b) {
    if (a->degree != b->degree) return a->degree - b->degree;
    for (int i = 0; i < a->degree; i++)
        if (a->atoms[i] != b->atoms[i]) return a->atoms[i]->number - b->atoms[i]->number;
    return 0;
}

static Polynomial terms_of(const Ranges *ranges, Size size) {
    Polynomial terms = {0};
    if (size.extent) return size.extent->terms;
    PUSH(ranges->context, terms, (Monomial){.factor = size.bound});
    return terms;
}

static void add_monomial(const Ranges *ranges, Polynomial *sum, Monomial term) {
    EACH (other, *sum) {
        if (compare_terms(other, &term)) continue;
        other->factor = checked(ranges, (long double)other->factor + (long double)term.factor);
        return;
    }
    PUSH(ranges->context, *sum, term);
}

static Monomial product_of(const Ranges *ranges, Monomial a, const Monomial *b) {
    if (a.degree + b->degree > MAX_DEGREE)
        refuse(ranges->graph, "a size is the product of more than %d ranged sizes", MAX_DEGREE);
    a.factor = checked(ranges, (long double)a.factor * (long double)b->factor);
    for (int i = 0; i < b->degree; i++) {
        int place = a.degree++;
        for (; place && a.atoms[place - 1]->number < b->atoms[i]->number; place--)
            a.atoms[place] = a.atoms[place - 1];
        a.atoms[place] = b->atoms[i];
    }
    return a;
}

/* The one Size for a sum of unlike terms. It is fixed if it can have only one value. */
static Size intern(Ranges *ranges, Polynomial sum) {
    Extent extent = {.ranges = ranges};
    EACH (term, sum)
        if (term->factor) PUSH(ranges->context, extent.terms, *term);
    SORT(extent.terms, a, b, compare_terms(&a, &b) > 0);
    Text key = {.context = ranges->context};
    EACH (term, extent.terms) {
        append(&key, " %" PRId64, term->factor);
        for (int i = 0; i < term->degree; i++) {
            append(&key, "*%d", term->atoms[i]->number);
            extent.names |= term->atoms[i]->names;
        }
    }
    if (!extent.names) return fixed(extent.terms.count ? extent.terms.items[0].factor : 0);
    const Extent *known = find_name(&ranges->extents, key.bytes);
    if (!known) {
        find_limits(&extent);
        checked(ranges, fmaxl(-extent.low, extent.high));
        known = duplicate(ranges->context, &extent, sizeof extent);
        add_name(ranges->context, &ranges->extents, key.bytes, known);
    }
    return known->low == known->high ? fixed((int64_t)known->low) : size_of_extent(known);
}

static Size atom_size(Ranges *ranges, const char *key, Atom atom) {
    const Atom *known = find_name(&ranges->atoms, key);
    if (!known) {
        atom.number = (int)ranges->atoms.count;
        known = duplicate(ranges->context, &atom, sizeof atom);
        add_name(ranges->context, &ranges->atoms, key, known);
    }
    return intern(ranges, (Polynomial){&(Monomial){1, 1, {known}}, 1, 1});
}

Size named_size(Ranges *ranges, const char *name, Range range) {
    const int number = ranges->named.count;
    const char *key = format(ranges->context, "=%s", name);
    const bool is_new = !find_name(&ranges->atoms, key);
    if (is_new && number == MAX_NAMED_SIZES)
        refuse(ranges->graph, "more than %d sizes have ranges", MAX_NAMED_SIZES);
    const Size size = atom_size(
        ranges, key,
        (Atom){ATOM_NAMED, key + 1, number, .range = range, .names = is_new ? 1U << number : 0});
    if (is_new) PUSH(ranges->context, ranges->named, size);
    return size;
}

Ranges *ranges_in(Size size) { return size.extent->ranges; }

Size nth_named_size(Ranges *ranges, int number) { return ranges->named.items[number]; }

const char *name_of_size(Size size) { return size.extent->terms.items[0].atoms[0]->name; }

/* Arithmetic */

static Ranges *ranges_of(Size a, Size b) { return (a.extent ? a : b).extent->ranges; }

static Size saturated(long double value) {
    return fixed(value >= 0x1p63L ? INT64_MAX : value <= -0x1p63L ? INT64_MIN : (int64_t)value);
}

Size size_add(Size a, Size b) {
    if (!a.extent && !b.extent) return saturated((long double)a.bound + (long double)b.bound);
    Ranges *ranges = ranges_of(a, b);
    const Polynomial sides[] = {terms_of(ranges, a), terms_of(ranges, b)};
    Polynomial sum = {0};
    for (int i = 0; i < 2; i++)
        EACH (term, sides[i]) add_monomial(ranges, &sum, *term);
    return intern(ranges, sum);
}

Size size_multiply(Size a, Size b) {
    if (!a.extent && !b.extent) return saturated((long double)a.bound * (long double)b.bound);
    if (is_exactly(a, 1) || is_exactly(b, 1)) return a.extent ? a : b;
    Ranges *ranges = ranges_of(a, b);
    const Polynomial left = terms_of(ranges, a), right = terms_of(ranges, b);
    Polynomial sum = {0};
    EACH (first, left)
        EACH (second, right) add_monomial(ranges, &sum, product_of(ranges, *first, second));
    return intern(ranges, sum);
}

Size size_plus(Size a, int64_t b) { return b ? size_add(a, fixed(b)) : a; }
Size size_times(Size a, int64_t b) { return size_multiply(a, fixed(b)); }

Size size_subtract(Size a, Size b) {
    if (!a.extent && !b.extent) return saturated((long double)a.bound - (long double)b.bound);
    return size_add(a, size_times(b, -1));
}

int64_t common_factor(Size size) {
    int64_t common = size.extent ? 0 : magnitude(size.bound);
    for (int i = 0; size.extent && i < size.extent->terms.count; i++)
        common = common_divisor(common, magnitude(size.extent->terms.items[i].factor));
    return common;
}

int64_t constant_term(Size size) {
    if (!size.extent) return size.bound;
    const Monomial *last = &size.extent->terms.items[size.extent->terms.count - 1];
    return last->degree ? 0 : last->factor;
}

/* A size and a divisor have one form for each function that their quotient can be. */
Size size_divide_down(Size a, int64_t b) {
    if (!a.extent) return fixed(divide_down(a.bound, b));
    Ranges *ranges = a.extent->ranges;
    Polynomial whole = {0}, rest = {0};
    int64_t common = b;
    EACH (term, a.extent->terms) {
        Monomial own = *term;
        if (!own.degree) continue;
        if (own.factor % b) {
            common = common_divisor(common, magnitude(own.factor));
            PUSH(ranges->context, rest, own);
            continue;
        }
        own.factor /= b;
        PUSH(ranges->context, whole, own);
    }
    const Size taken = intern(ranges, whole);
    EACH (term, rest) term->factor /= common;
    const int64_t constant = divide_down(constant_term(a), common);
    b /= common;
    if (rest.count == 1 && rest.items[0].factor == 1 && rest.items[0].degree == 1 &&
        rest.items[0].atoms[0]->kind == ATOM_QUOTIENT) {
        const Atom *inner = rest.items[0].atoms[0];
        const Size shifted = size_add(inner->operand, size_times(fixed(constant), inner->divisor));
        const int64_t both = checked(ranges, (long double)b * (long double)inner->divisor);
        return size_add(taken, size_divide_down(shifted, both));
    }
    /* Whole multiples of the divisor move, so that the operand starts within the first above 0. */
    a = size_plus(intern(ranges, rest), constant);
    const int64_t multiples = divide_down(range_of_size(a).low, b);
    a = size_plus(a, -multiples * b);
    if (range_of_size(a).high < b) return size_plus(taken, multiples);
    const Atom atom = {ATOM_QUOTIENT, .operand = a, b, {0, range_of_size(a).high / b}, names_in(a)};
    const char *key = format(ranges->context, "%p/%" PRId64, (const void *)a.extent, b);
    return size_add(size_plus(taken, multiples), atom_size(ranges, key, atom));
}

Size size_divide_up(Size a, int64_t b) {
    return a.extent ? size_divide_down(size_plus(a, b - 1), b) : fixed(divide_up(a.bound, b));
}

/* r - max(x, 0) is the smaller of r and r - x, whose ranges may be known better than its own. So it
 * takes apart up to that many such terms. */
static bool is_never_negative(Size size, int splits) {
    if (range_of_size(size).low >= 0) return true;
    for (int i = 0; splits && size.extent && i < size.extent->terms.count; i++) {
        Monomial term = size.extent->terms.items[i];
        if (term.degree != 1 || term.factor > 0 || term.atoms[0]->kind != ATOM_POSITIVE_PART)
            continue;
        const Size rest =
                       size_subtract(size, intern(size.extent->ranges, (Polynomial){&term, 1, 1})),
                   part = size_times(term.atoms[0]->operand, term.factor);
        return is_never_negative(rest, splits - 1) &&
               is_never_negative(size_add(rest, part), splits - 1);
    }
    return false;
}

bool is_at_most(Size a, Size b) {
    enum { MOST_SPLITS = 2 };
    if (!a.extent && !b.extent) return a.bound <= b.bound;
    if (range_of_size(a).high <= range_of_size(b).low) return true;
    return range_of_size(a).low <= range_of_size(b).high &&
           is_never_negative(size_subtract(b, a), MOST_SPLITS);
}

Size size_larger(Size a, Size b) {
    if (is_at_most(a, b)) return b;
    if (is_at_most(b, a)) return a;
    /* Of the two differences, the one whose first term is positive. */
    Size excess = size_subtract(a, b);
    if (excess.extent->terms.items[0].factor < 0) {
        excess = size_subtract(b, a);
        b = a;
    }
    Ranges *ranges = excess.extent->ranges;
    const Atom atom = {ATOM_POSITIVE_PART, .operand = excess,
                       .range = {0, range_of_size(excess).high}, names_in(excess)};
    const char *key = format(ranges->context, "%p+", (const void *)excess.extent);
    return size_add(b, atom_size(ranges, key, atom));
}

Size size_smaller(Size a, Size b) {
    if (is_at_most(a, b)) return a;
    return is_at_most(b, a) ? b : size_subtract(size_add(a, b), size_larger(a, b));
}

static bool divide_term(Monomial *term, const Monomial *by) {
    int kept = 0, matched = 0;
    for (int i = 0; i < term->degree; i++)
        if (matched < by->degree && term->atoms[i] == by->atoms[matched])
            matched++;
        else
            term->atoms[kept++] = term->atoms[i];
    if (matched < by->degree || term->factor % by->factor) return false;
    term->degree = kept;
    term->factor /= by->factor;
    return true;
}

/* Long division. */
bool divides_size(Size a, Size b, Size *quotient) {
    if (is_exactly(b, 0)) return false;
    if (!a.extent && !b.extent) {
        *quotient = fixed(a.bound / b.bound);
        return a.bound % b.bound == 0;
    }
    Ranges *ranges = ranges_of(a, b);
    Size sum = fixed(0);
    while (!is_exactly(a, 0)) {
        Monomial term = terms_of(ranges, a).items[0];
        if (!divide_term(&term, terms_of(ranges, b).items)) return false;
        const Size part = intern(ranges, (Polynomial){&term, 1, 1});
        sum = size_add(sum, part);
        a = size_subtract(a, size_multiply(part, b));
    }
    *quotient = sum;
    return true;
}

/* Values and text */

int64_t evaluate_extent(Size size, const int64_t *values) {
    if (!size.extent) return size.bound;
    int64_t sum = 0;
    EACH (term, size.extent->terms) {
        int64_t product = term->factor;
        for (int i = 0; i < term->degree; i++) {
            const Atom *atom = term->atoms[i];
            const int64_t operand = evaluate_extent(atom->operand, values);
            product *= atom->kind == ATOM_NAMED      ? values[atom->named]
                       : atom->kind == ATOM_QUOTIENT ? operand / atom->divisor
                                                     : larger(operand, 0);
        }
        sum += product;
    }
    return sum;
}

static const char *format_atom(Context *context, const Atom *atom, bool is_factor,
                               const char *const *variables) {
    if (atom->kind == ATOM_NAMED)
        return variables ? variables[atom->named] : printable(context, atom->name);
    const char *operand = format_size(context, atom->operand, variables);
    if (atom->kind == ATOM_POSITIVE_PART)
        return variables ? format(context, "(%s > 0 ? %s : 0)", operand, operand)
                         : format(context, "max(%s, 0)", operand);
    if (atom->operand.extent->terms.count > 1) operand = format(context, "(%s)", operand);
    return format(context, is_factor ? "(%s %s %" PRId64 ")" : "%s %s %" PRId64, operand,
                  variables ? "/" : "//", atom->divisor);
}

const char *format_size(Context *context, Size size, const char *const *variables) {
    if (!size.extent) return format(context, "%" PRId64, size.bound);
    Text text = {.context = context};
    EACH (term, size.extent->terms) {
        const bool shows_factor = !term->degree || magnitude(term->factor) != 1;
        const bool is_product =
            shows_factor || term->degree > 1 || (term->factor < 0 && !text.length);
        append(&text, "%s",
               term->factor < 0 ? (text.length ? " - " : "-")
               : text.length    ? " + "
                                : "");
        if (shows_factor) append(&text, "%" PRId64, magnitude(term->factor));
        for (int i = term->degree - 1; i >= 0; i--)
            append(&text, "%s%s", shows_factor || i < term->degree - 1 ? " * " : "",
                   format_atom(context, term->atoms[i], is_product, variables));
    }
    return text.bytes;
}
