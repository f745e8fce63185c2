/* Turns the adjoint of a view, which scatters, into a sum that gathers.
 *
 * Each coordinate of an operator's view is an offset and at most two terms, of axes that no other
 * coordinate uses: i = u + c * n, as for a window's tap and position. Solving for u, element i sums
 * over n. Or, writing i = c * q + p, it sums over t with u = p + c * t and n = q - t, which is the
 * split by phase and has no terms at all where windows do not overlap. The shorter sum is used. */
#include <assert.h>

#include "graph/build.h"
#include "graph/view.h"
#include "plan/simplify/simplify.h"

typedef struct {
    int unit, wide; /* the axes of u and n, or -1 */
    int64_t scale;  /* c */
} Terms;

static Terms terms_of(const Affine *coordinate, Shape shape) {
    Terms terms = {-1, -1, 1};
    for (int axis = 0; axis < shape.rank; axis++) {
        const int64_t step = coordinate->step[axis];
        if (step == 1 && terms.unit < 0) {
            terms.unit = axis;
        } else if (step) {
            assert(terms.wide < 0);
            terms.wide = axis;
            terms.scale = step;
        }
    }
    return terms;
}

static Node *adjoint(Graph *graph, Node *x, Shape shape, const Coordinates *at) {
    const Affine *own = duplicate(graph->context, at->of, (size_t)shape.rank * sizeof(Affine));
    return add_node(graph, (Node){ADJOINT, x->dtype, shape, INPUTS(x), .coordinates = own});
}

/* From the start of the first of `count` runs to the end of the last. */
static Size span_with_step(Size count, int64_t step, Size run) {
    return size_larger(size_add(size_times(size_plus(count, -1), step), run), fixed(0));
}

/* Flips axes with negative steps and, where a coordinate has no step of 1, spreads out one axis so
 * that it has. Axes that no coordinate uses are summed. */
static Node *normalize(Graph *graph, Node *x, Coordinates *at, int rank) {
    Axes used = 0;
    for (int i = 0; i < rank; i++) {
        Affine *coordinate = &at->of[i];
        int wide_terms = 0;
        for (int axis = 0; axis < x->shape.rank; axis++) {
            int64_t *step = &coordinate->step[axis];
            if (*step < 0) {
                x = flip(graph, x, axis_bit(axis));
                add_offset(coordinate, size_times(size_plus(size_at(x->shape, axis), -1), *step));
                *step = -*step;
            }
            if (*step > 1 && wide_terms++) {
                Shape spread = x->shape;
                Coordinates apart = same_coordinates();
                set_size(&spread, axis, span_with_step(size_at(spread, axis), *step, fixed(1)));
                apart.of[axis].step[axis] = *step;
                for (int j = 0; j < spread.rank; j++)
                    if (spread.size[j] == 1) apart.of[j] = (Affine){0};
                x = adjoint(graph, x, spread, &apart);
                *step = 1;
            }
        }
        used |= variables_of(coordinate);
    }
    return sum(graph, x, ~used);
}

typedef struct {
    Node *x;
    Shape shape; /* of the view that is summed */
    Axes summed;
    Coordinates from; /* into x */
    Shape covered;    /* the part of the result that is reached, from each coordinate's offset */
} Gathering;

static int add_summed_axis(Gathering *gathering, Size size) {
    const int axis = add_size(&gathering->shape, size);
    gathering->summed |= axis_bit(axis);
    return axis;
}

static void invert(Graph *graph, Gathering *gathering, Terms terms) {
    if (terms.wide >= 0 && terms.unit < 0) { /* u gets an axis of size 1 to fall outside of */
        terms.unit = gathering->x->shape.rank;
        gathering->x = insert_axis(graph, gathering->x, terms.unit);
    }
    const Size units = terms.unit < 0 ? fixed(1) : size_at(gathering->x->shape, terms.unit);
    if (terms.wide < 0) {
        const int axis = add_size(&gathering->shape, units);
        if (terms.unit >= 0) gathering->from.of[terms.unit] = variable(axis);
        add_size(&gathering->covered, units);
        return;
    }
    Affine *u = &gathering->from.of[terms.unit], *n = &gathering->from.of[terms.wide];
    const Size count = size_at(gathering->x->shape, terms.wide),
               turns = size_divide_up(units, terms.scale);
    if (count.bound <= turns.bound) {
        const Size size = span_with_step(count, terms.scale, units);
        u->step[add_size(&gathering->shape, size)] = 1;
        const int over = add_summed_axis(gathering, count);
        u->step[over] = -terms.scale;
        n->step[over] = 1;
        add_size(&gathering->covered, size);
    } else {
        const Size reached = span_with_step(count, 1, turns);
        n->step[add_size(&gathering->shape, reached)] = 1;
        u->step[add_axis(&gathering->shape, terms.scale)] = 1;
        const int over = add_summed_axis(gathering, turns);
        u->step[over] = terms.scale;
        n->step[over] = -1;
        add_size(&gathering->covered, size_times(reached, terms.scale));
    }
}

Node *expand_adjoint(Graph *graph, const Node *model) {
    const int rank = model->shape.rank;
    Coordinates at, placed = same_coordinates();
    for (int axis = 0; axis < rank; axis++) at.of[axis] = model->coordinates[axis];
    Gathering gathering = {.x = normalize(graph, model->input[0], &at, rank)};
    for (int axis = 0; axis < rank; axis++) {
        invert(graph, &gathering, terms_of(&at.of[axis], model->input[0]->shape));
        add_offset(&placed.of[axis], size_times(start_of(&at.of[axis]), -1));
    }
    Node *terms = view(graph, gathering.x, gathering.shape, gathering.from.of);
    Node *covered = reshape(graph, sum(graph, terms, gathering.summed), gathering.covered);
    return view(graph, covered, model->shape, placed.of);
}
