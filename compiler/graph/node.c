#include "graph/node.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "graph/ranged.h"

#define AS_NAME(id, name) #name,
const char *const primitive_names[] = {PRIMITIVES(AS_NAME)};
const char algorithm_names[] =
    "auto direct winograd winograd2 winograd3 winograd4 winograd5 winograd6";
const char *const role_names[] = {"input", "weight", "inout", "scalar", "output"};

void refuse(const Graph *graph, const char *form, ...) {
    va_list arguments;
    va_start(arguments, form);
    const char *cause = format_list(graph->context, form, arguments);
    va_end(arguments);
    fail(graph->context, graph->layer->location, "%s: %s", graph->layer->operation, cause);
}

/* The bytes that `detail` points to, where it is compared by content and not by identity. */
static size_t detail_size(const Node *node) {
    enum { SMALL_CONSTANT = 1024 };
    switch (node->primitive) {
    case VIEW: return (size_t)node->input[0]->shape.rank * sizeof(Affine);
    case ADJOINT: return (size_t)node->shape.rank * sizeof(Affine);
    case CONSTANT:
        return count_of(node->shape) <= SMALL_CONSTANT
                   ? (size_t)(count_of(node->shape) * dtypes[node->dtype].size)
                   : 0;
    case ALIAS: return sizeof(Affine);
    case STORE: return sizeof(Strides);
    case CONV:
    case CONV_DATA:
    case CONV_FILTER: return sizeof(Convolution);
    default: return 0;
    }
}

static bool same_node(const Node *a, const Node *b) {
    if (a->primitive != b->primitive || a->dtype != b->dtype || !same_shape(a->shape, b->shape) ||
        a->function != b->function || a->axis != b->axis || a->axes != b->axes ||
        a->number.whole != b->number.whole || a->loop != b->loop || a->stage != b->stage ||
        a->weight_type != b->weight_type || a->is_compact != b->is_compact ||
        a->is_precaution != b->is_precaution || a->input_count != b->input_count)
        return false;
    for (int i = 0; i < a->input_count; i++)
        if (a->input[i] != b->input[i]) return false;
    return detail_size(a) ? memcmp(a->detail, b->detail, detail_size(a)) == 0
                          : a->detail == b->detail || a->primitive == VIEW;
}

static Node **shared_slot(const Graph *graph, const Node *node) {
    uint64_t hash = (uint64_t)node->number.whole + (uint64_t)node->function * 64 + node->primitive;
    const uintptr_t place[] = {(uintptr_t)node->loop, (uintptr_t)node->axis, node->axes};
    hash = XXH3_64bits_withSeed(place, sizeof place, hash);
    hash = XXH3_64bits_withSeed(node->shape.size, sizeof node->shape.size, hash);
    hash = XXH3_64bits_withSeed(node->input, (size_t)node->input_count * sizeof(Node *), hash);
    if (detail_size(node))
        hash = XXH3_64bits_withSeed(node->detail, detail_size(node), hash);
    else if (node->primitive != VIEW)
        hash = XXH3_64bits_withSeed(&node->detail, sizeof node->detail, hash);
    for (;; hash++) {
        Node **slot = &graph->shared[hash % (uint64_t)graph->shared_capacity];
        if (!*slot || same_node(*slot, node)) return slot;
    }
}

static void make_room_to_share(Graph *graph) {
    if (2 * graph->shared_count < graph->shared_capacity) return;
    Node **old = graph->shared;
    const int old_capacity = graph->shared_capacity;
    graph->shared_capacity = 2 * old_capacity + 1023;
    graph->shared = NEW_ARRAY(graph->context, Node *, graph->shared_capacity);
    for (int i = 0; i < old_capacity; i++)
        if (old[i]) *shared_slot(graph, old[i]) = old[i];
}

static void check_limits(const Graph *graph, const Node *node) {
    if (graph->node_limit && graph->node_count >= graph->node_limit)
        refuse(graph, "the graph is past the limit of %" PRId64 " nodes; --max-nodes raises it",
               graph->node_limit);
    int64_t bytes = dtypes[node->dtype].size;
    for (int axis = 0; axis < node->shape.rank; axis++)
        bytes = saturating_multiply(bytes, larger(node->shape.size[axis], 1));
    if (bytes >= INT64_C(1) << 62)
        refuse(graph, "a tensor of shape %s is too large to address (the limit is 2^62 bytes)",
               format_shape(graph->context, node->shape));
}

Node *add_node(Graph *graph, Node model) {
    check_limits(graph, &model);
    for (int i = 0; i < model.input_count; i++) {
        const Node *input = model.input[i];
        if (input->stage > model.stage) model.stage = input->stage;
        if (input->loop && model.primitive != LOOP) model.loop = input->loop;
    }
    if (graph->ranges) settle_ranges(graph, &model);
    Node *simpler = graph->simplify ? graph->simplify(graph, &model) : NULL;
    if (simpler) return simpler;
    Node **slot = NULL;
    if (graph->simplify && model.primitive != PIECE) {
        make_room_to_share(graph);
        slot = shared_slot(graph, &model);
        if (*slot) return *slot;
    }
    Node *node = duplicate(graph->context, &model, sizeof model);
    node->input =
        duplicate(graph->context, model.input, (size_t)model.input_count * sizeof(Node *));
    node->id = graph->node_count++;
    node->layer = graph->layer;
    node->weak = NULL;
    node->visit = 0;
    if (slot) {
        *slot = node;
        graph->shared_count++;
    }
    return node;
}

Node *with_inputs(Graph *graph, const Node *node, Node **inputs) {
    Node model = *node;
    model.input = inputs;
    return add_node(graph, model);
}

typedef struct {
    Graph copy, *original;
} Loan;

/* The two share their nodes, and so the marks that visits leave on them. */
static void give_back(void *resource) {
    Loan *loan = resource;
    loan->original->visit = loan->copy.visit;
}

Graph *borrow_graph(Context *inner, Graph *graph) {
    Loan *loan = NEW(inner, Loan);
    *loan = (Loan){*graph, graph};
    loan->copy.context = inner;
    defer(inner, give_back, loan);
    return &loan->copy;
}

static int by_number(const void *a, const void *b) {
    return (*(Node *const *)a)->id - (*(Node *const *)b)->id;
}

typedef struct {
    Graph *graph;
    int first;
    const Loop *within; /* if set, the search stays in its body */
    Nodes found;
} Search;

static void reach(Search *search, Node *node) {
    if (node->id < search->first || node->visit == search->graph->visit) return;
    if (search->within && node->loop != search->within) return;
    node->visit = search->graph->visit;
    PUSH(search->graph->context, search->found, node);
}

static Nodes search_from(Search search, Nodes roots) {
    search.graph->visit++;
    EACH (root, roots) reach(&search, *root);
    for (int next = 0; next < search.found.count; next++) {
        const Node *node = search.found.items[next];
        for (int i = 0; i < node->input_count; i++) reach(&search, node->input[i]);
    }
    const Nodes found = search.found;
    if (found.count) qsort(found.items, (size_t)found.count, sizeof(Node *), by_number);
    return found;
}

Nodes reachable(Graph *graph, Nodes roots, int first) {
    return search_from((Search){graph, .first = first}, roots);
}

Nodes loop_body(Graph *graph, const Node *end) {
    return search_from((Search){graph, .within = end->iterations},
                       (Nodes){end->input, end->input_count, end->input_count});
}

int position_in(Nodes sorted, const Node *node) {
    if (!sorted.count) return -1;
    Node **found = bsearch(&node, sorted.items, (size_t)sorted.count, sizeof(Node *), by_number);
    return found ? (int)(found - sorted.items) : -1;
}

Nodes gather_bodies(Context *context, Nodes sorted) {
    Nodes order = {0}, waiting = {0};
    EACH (node, sorted) {
        if ((*node)->loop) {
            PUSH(context, waiting, *node);
            continue;
        }
        if ((*node)->primitive == LOOP) {
            int kept = 0;
            EACH (member, waiting) {
                if ((*member)->loop == (*node)->iterations)
                    PUSH(context, order, *member);
                else
                    waiting.items[kept++] = *member;
            }
            waiting.count = kept;
        }
        PUSH(context, order, *node);
    }
    return order;
}
