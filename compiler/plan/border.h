/* Turns a convolution's padding into a border of its image, for where a kernel cannot leave it out.
 */
#ifndef NNCC_PLAN_BORDER_H
#define NNCC_PLAN_BORDER_H

#include "graph/view.h"

/* A view of the first input that holds all that the windows reach. */
typedef struct {
    Shape shape;
    Coordinates at;
} Border;

/* For those of its space axes that are among `axes`. Gives `product`, which is a convolution in any
 * direction, the geometry that suits that view. */
Border take_border(Context *context, Node *product, Axes axes);

#endif
