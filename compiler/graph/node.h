/* The graph of primitives. Nodes never change once made, and each is numbered after its inputs, so
 * the order of numbers is a topological one and a pass builds new nodes instead of editing. */
#ifndef NNCC_GRAPH_NODE_H
#define NNCC_GRAPH_NODE_H

#include "base/names.h"
#include "graph/function.h"
#include "graph/shape.h"

typedef struct Node Node;
typedef struct Graph Graph;
typedef LIST(Node *) Nodes;

/* clang-format off */
#define PRIMITIVES(ROW)                                                                            \
    ROW(ARGUMENT, argument)                                                                        \
    ROW(CONSTANT, constant)   /* `bytes`, dense and row-major; or `recipe` */                       \
    ROW(LITERAL, literal)     /* `number` everywhere */                                            \
    ROW(IOTA, iota)           /* each element's row-major position, as i32 or i64 */               \
    ROW(SIZE, size)           /* the value of `extent`, likewise */                                \
    ROW(POINTWISE, pointwise) /* `function` of inputs that all have the result's shape */          \
    ROW(VIEW, view)           /* the input at `coordinates`, or `number` outside it */             \
    ROW(ADJOINT, adjoint)     /* adds each input element into the result at `coordinates` */       \
    ROW(RESHAPE, reshape)                                                                          \
    ROW(CONCAT, concat)       /* along `axis` */                                                   \
    ROW(REDUCE, reduce)       /* by `function` over `axes`, which stay at size 1 */                \
    ROW(CONV, conv)           /* y from x and w */                                                 \
    ROW(CONV_DATA, conv_data) /* dx from dy and w */                                               \
    ROW(CONV_FILTER, conv_filter) /* dw from x and dy */                                           \
    ROW(MATMUL, matmul)       /* the right input has the left's batch axes, or none */             \
    ROW(GATHER, gather)       /* x at i64 indices, which are in range, along `axis` */             \
    ROW(SCATTER, scatter)     /* x, rank-1 indices, values; replaces, or combines by `function` */ \
    /* A loop's body is the nodes that depend on its items and states. */                          \
    ROW(ITEM, item)           /* this iteration's slice of a sequence's first axis */              \
    ROW(STATE, state)         /* the input at first, then the last iteration's result `axis` */    \
    ROW(LOOP, loop)           /* its inputs are the body's results */                              \
    ROW(HISTORY, history)     /* a loop's result `axis` from every iteration */                    \
    /* These three have the value of their first input. */                                         \
    ROW(CUSTOM, custom)       /* gradients go by `rule` to the other inputs instead */             \
    ROW(CHECK, check)         /* an index is out of range if the second input is true */           \
    ROW(OUTPUT, output)       /* written to `argument` */                                          \
    /* Only the planner makes the rest. */                                                         \
    ROW(STORE, store)         /* the input, in memory with `strides` */                            \
    ROW(PIECE, piece)         /* the input, in the memory of this node's consumer */               \
    ROW(REPORT, report)       /* a flag that, if set, ends the call with an index error */         \
    ROW(ALIAS, alias)         /* the input's memory, read at `address` */                          \
    ROW(NARROW, narrow)       /* a right factor of narrow weights; see plan/narrow_matrix.h */     \
    ROW(ATTENTION, attention) /* see plan/attention.h */                                           \
    ROW(PRODUCT, product)     /* a scheduled convolution or matrix product */
/* clang-format on */

#define AS_ENUMERATOR(id, name) id,
typedef enum { PRIMITIVES(AS_ENUMERATOR) } Primitive;
#undef AS_ENUMERATOR

/* When a value can be known: as the library is built, as weights are packed, or in a call. */
typedef enum { STAGE_BUILD, STAGE_PACK, STAGE_CALL } Stage;

/* In the order of NNCC_INPUT... in abi.h. */
typedef enum { ROLE_INPUT, ROLE_WEIGHT, ROLE_INOUT, ROLE_SCALAR, ROLE_OUTPUT } Role;

typedef struct {
    const char *name;
    Role role;
    Dtype dtype;
    Shape shape;
    Strides strides;
    int position;
    Location location;
    /* Whether it is dense for its real sizes where that is not so for their bounds. The strides
     * then give only the order of its axes. */
    bool is_compact;
    /* Of an inout that some kernel makes longer: its shape as a call starts. Otherwise null. */
    const Shape *on_entry;
    /* Of the scalars that end a kernel's arguments, and give its named sizes their values. */
    bool is_size;
    Size value;
} Argument;

static inline Shape entry_shape(const Argument *argument) {
    return argument->on_entry ? *argument->on_entry : argument->shape;
}

/* One call of an operator in a spec. Every node points to the layer that it serves. */
typedef struct {
    const char *operation;
    const char *name;            /* null unless the spec gave one */
    const struct Table *options; /* see ops/value.h */
    Location location;
    Nodes inputs, results;
    int mark; /* 0, but in the copies by which the planner tells a layer's products apart */
} Layer;

enum { MAX_SPACE_RANK = 3 };

/* Output position o reads the input at o * stride + tap * dilation - before. */
typedef struct {
    int64_t stride[MAX_SPACE_RANK], dilation[MAX_SPACE_RANK], before[MAX_SPACE_RANK];
    int64_t groups;
    int64_t algorithm; /* its position in `algorithm_names` */
} Convolution;

/* With spaces between. The first leaves the choice to the planner. */
extern const char algorithm_names[];
enum { ALGORITHM_AUTO, ALGORITHM_DIRECT };

/* Loops do not nest. */
typedef struct {
    Size count; /* if it is ranged, at least 1 */
    /* Set by the planner: the first so many results keep a history of their last value alone. */
    int overwritten;
} Loop;

/* Sets gradients[i], for each input i after the first of a CUSTOM node, given the node's own. */
typedef void CustomRule(Graph *graph, Node *node, Node *gradient, Node **gradients);

struct Node {
    Primitive primitive;
    Dtype dtype;
    Shape shape;
    Node **input;
    int input_count;

    Function function;
    int axis;
    Axes axes;
    Number number;
    union {
        const void *detail;
        const void *bytes;
        const Node *recipe; /* of a deferred CONSTANT; see evaluate_constant.h */
        /* Of a SCATTER or a CONCAT, once lowered: the inout that it is the new value of. */
        const Argument *argument;
        const Extent *extent;
        const Affine *coordinates;
        const Affine *address;
        const Convolution *convolution;
        const Strides *strides;
        const Loop *iterations; /* of LOOP */
        const struct Product *product;
        const struct NarrowMatrix *narrow;
        const struct Attention *attention;
    };
    CustomRule *rule;
    bool is_compact; /* of an OUTPUT, a STORE or an ALIAS; as in an Argument */
    /* Of a select: whether it only clears values that will have a weight of 0. */
    bool is_precaution;
    Dtype weight_type; /* of a product: if this is a half type, its second input is exact in that */
    int recipe_size;   /* in nodes; 0 unless there is a recipe */

    int id;
    Stage stage;
    const Loop *loop; /* the loop whose body holds this node */
    const Layer *layer;
    const struct Weak *weak; /* see ops/weak.h */
    unsigned visit;          /* for `reachable` */
};

/* A dropout's use of a random state. */
typedef struct {
    Node *state;
    const Layer *layer;
} Draw;

/* One C function. */
typedef struct {
    const char *name;
    Location location;
    LIST(Argument *) arguments;
    LIST(Layer *) layers;
    LIST(Draw) draws;
    Nodes outputs;       /* OUTPUT nodes, updates included */
    Nodes exact_outputs; /* the same before its weights were narrowed, if they were */
    bool may_round;      /* whether what narrow weights multiply may be rounded to 16 bits */
    bool allows_tf32;    /* whether the factors of f32 products may be rounded to that */
    Names tensor_names, layer_names, updated_names; /* each to the Layer that used it */
} Kernel;

struct Graph {
    Context *context;
    LIST(Kernel *) kernels;
    Ranges *ranges;     /* null if no size has one */
    bool is_instance;   /* whether sizes that have ranges were given one value each */
    const Layer *layer; /* given to new nodes */
    int node_count;
    int64_t node_limit; /* 0 for none */
    unsigned visit;
    /* The planner sets this, and is then offered each node before it is made: it may adjust the
     * model, or return a node to use instead. Equal nodes are then shared too, which they cannot
     * be while a spec runs, since equal tensors may have different gradients. */
    Node *(*simplify)(Graph *graph, Node *model);
    Node **shared;
    int shared_count, shared_capacity;
};

extern const char *const primitive_names[];
extern const char *const role_names[];

/* Copies `model` and its list of inputs. The node is in its inputs' loop, and its stage is no
 * earlier than theirs. */
Node *add_node(Graph *graph, Node model);
/* `node` with other inputs, in the current layer. */
Node *with_inputs(Graph *graph, const Node *node, Node **inputs);
#define INPUTS(...)                                                                                \
    .input = (Node *[]){__VA_ARGS__}, .input_count = COUNT_OF(((Node *[]){__VA_ARGS__}))

/* `graph`, such that the nodes which are added to it end with `inner`. Until then, the original
 * must not be used. */
Graph *borrow_graph(Context *inner, Graph *graph);

/* Fails at the current layer's line, under its operator's name. */
PRINTF_LIKE(2) _Noreturn void refuse(const Graph *graph, const char *form, ...);

/* The roots and all that they depend on, by number, leaving out those numbered below `first`. */
Nodes reachable(Graph *graph, Nodes roots, int first);
/* The body of the LOOP node `end`, by number. */
Nodes loop_body(Graph *graph, const Node *end);
/* Where `node` is in a list that is sorted by number, or -1. */
int position_in(Nodes sorted, const Node *node);
/* The same nodes, with each loop's body moved to just before its LOOP node. */
Nodes gather_bodies(Context *context, Nodes sorted);

static inline Nodes single(Node **node) { return (Nodes){node, 1, 1}; }

#endif
