/* Sizes that may be known only at run time.
 *
 * A spec names a few sizes and gives each a range. Any other is a polynomial in those, in floors of
 * their quotients and in their positive parts: its extent. Equal polynomials are one Extent, so
 * they compare as pointers. Layouts, buffers and prices go by a size's bound, and only loops and
 * guards need its extent. */
#ifndef NNCC_GRAPH_SIZE_H
#define NNCC_GRAPH_SIZE_H

#include "base/arithmetic.h"
#include "base/context.h"

typedef struct {
    int64_t low, high; /* both included */
} Range;

struct Graph;
typedef struct Extent Extent;
/* The named sizes of one graph, and all the extents that were made from them. */
typedef struct Ranges Ranges;

enum { MAX_NAMED_SIZES = 32, LARGEST_RANGE = INT32_MAX };
typedef uint32_t NamedSizes; /* a bit for each, by the order in which they were named */

typedef struct {
    /* The size itself, if there is no extent. Otherwise it is never less than the size, nor than 2,
     * so that nothing takes the axis for one that broadcasts. */
    int64_t bound;
    const Extent *extent;
} Size;

static inline Size fixed(int64_t size) { return (Size){size, NULL}; }
static inline bool is_exactly(Size size, int64_t value) {
    return !size.extent && size.bound == value;
}
static inline bool same_size(Size a, Size b) { return a.bound == b.bound && a.extent == b.extent; }

/* Arithmetic that overflows is refused at the current layer of `graph`. */
Ranges *new_ranges(struct Graph *graph);
/* The same name always gives the same size. `range` has more than one value. */
Size named_size(Ranges *ranges, const char *name, Range range);
/* Those that a ranged size was made from. */
Ranges *ranges_in(Size size);
/* The named size with that number. */
Size nth_named_size(Ranges *ranges, int number);
/* Of a named size. */
const char *name_of_size(Size size);
NamedSizes names_in(Size size);

/* Fixed sizes saturate. Divisors are positive. */
Size size_add(Size a, Size b);
Size size_subtract(Size a, Size b);
Size size_multiply(Size a, Size b);
Size size_plus(Size a, int64_t b);
Size size_times(Size a, int64_t b);
Size size_divide_down(Size a, int64_t b);
Size size_divide_up(Size a, int64_t b);
Size size_larger(Size a, Size b);
Size size_smaller(Size a, Size b);
/* Whether `b` is a factor of `a` as a polynomial. */
bool divides_size(Size a, Size b, Size *quotient);
/* The greatest whole number that divides all its terms; 0 for 0. */
int64_t common_factor(Size size);
/* The term that depends on no size. */
int64_t constant_term(Size size);
Size size_of_extent(const Extent *extent);

/* No value of the size is outside this. */
Range range_of_size(Size size);
/* Whether that holds for every value of the named sizes. It may fail to see that it does. */
bool is_at_most(Size a, Size b);
static inline bool is_below(Size a, Size b) {
    return !same_size(a, b) && is_at_most(size_plus(a, 1), b);
}
/* `values` are those of the named sizes, by number. */
int64_t evaluate_extent(Size size, const int64_t *values);

/* As a spec would write it; or in C, if there are `variables` for the named sizes, by number. */
const char *format_size(Context *context, Size size, const char *const *variables);

#endif
