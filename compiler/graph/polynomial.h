/* What an Extent is made of. Only size.c and size_range.c look inside one. */
#ifndef NNCC_GRAPH_POLYNOMIAL_H
#define NNCC_GRAPH_POLYNOMIAL_H

#include "graph/size.h"

enum { MAX_DEGREE = 6 };

/* A variable of the polynomials. None is ever negative. */
typedef struct {
    enum { ATOM_NAMED, ATOM_QUOTIENT, ATOM_POSITIVE_PART } kind;
    const char *name; /* of a named size */
    int named;        /* and its number */
    Size operand;     /* of the others; a quotient's is not negative */
    int64_t divisor;
    Range range;
    NamedSizes names;
    int number;
} Atom;

typedef struct {
    int64_t factor;
    int degree;
    const Atom *atoms[MAX_DEGREE]; /* the highest number first */
} Monomial;

/* By degree and then by their atoms, the highest first. No factor is 0. */
typedef LIST(Monomial) Polynomial;

struct Extent {
    Ranges *ranges;
    Polynomial terms;
    NamedSizes names;
    long double low, high;
};

/* size_range.c: sets `low` and `high`. */
void find_limits(Extent *extent);

#endif
