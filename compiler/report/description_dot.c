/* A description, for Graphviz. Each kernel is drawn twice: as layers, and as steps and buffers.
 * Work is a box, and data an ellipse. */
#include <stdio.h>

#include "report/description.h"

typedef struct {
    Context *context;
    const char *title;
    Names drawn;
} Cluster;

static const char *quoted(Context *context, const char *string) {
    Text text = {.context = context};
    for (const char *next = string; *next; next++) {
        if (*next == '"' || *next == '\\' || *next == '\n') append(&text, "\\");
        if (*next == '&') /* labels may hold HTML's entities */
            append(&text, "&amp;");
        else
            append_bytes(&text, *next == '\n' ? "n" : next, 1);
    }
    return format(context, "\"%s\"", text_string(&text));
}

static Cluster open_cluster(Context *context, const json_t *kernel, const char *part) {
    const char *title = format(context, "%s: %s", shown_at(context, kernel, "name"), part);
    printf("  subgraph %s {\n    label = %s;\n",
           quoted(context, format(context, "cluster %s", title)), quoted(context, title));
    return (Cluster){context, .title = title};
}

/* Returns the node's identifier, and draws it if it is new. */
static const char *node(Cluster *cluster, const char *kind, const char *name, const char *shape,
                        const char *label) {
    Context *context = cluster->context;
    const char *id = quoted(context, format(context, "%s %s %s", cluster->title, kind, name));
    if (find_name(&cluster->drawn, id)) return id;
    add_name(context, &cluster->drawn, id, id);
    printf("    %s [shape = %s, label = %s];\n", id, shape, quoted(context, label));
    return id;
}

static void edge(const char *from, const char *to) { printf("    %s -> %s;\n", from, to); }

/* `key` names the field that says what sort of tensor it is. */
static const char *tensor_node(Cluster *cluster, const json_t *tensor, const char *key,
                               const char *shape) {
    Context *context = cluster->context;
    const char *name = shown_at(context, tensor, "name"), *kind = text_at(tensor, key);
    Text label = {.context = context};
    append(&label, "%s\n%s", name, kind);
    if (json_object_get(tensor, "shape"))
        append(&label, " %s%s", text_at(tensor, "dtype"), shown_at(context, tensor, "shape"));
    return node(cluster, same_text(key, "type") ? "layer" : kind, name, shape, text_string(&label));
}

static void draw_layers(Context *context, const json_t *kernel) {
    Cluster cluster = open_cluster(context, kernel, "layers");
    const Items arguments = items_at(context, kernel, "arguments");
    const Items layers = items_at(context, kernel, "layers");
    EACH (argument, arguments) tensor_node(&cluster, *argument, "role", "ellipse");
    EACH (layer, layers) tensor_node(&cluster, *layer, "type", "box");
    EACH (layer, layers) {
        const char *id = tensor_node(&cluster, *layer, "type", "box");
        const Items inputs = items_at(context, *layer, "inputs");
        EACH (input, inputs) edge(tensor_node(&cluster, *input, "kind", "ellipse"), id);
    }
    EACH (argument, arguments) {
        const json_t *source = json_object_get(*argument, "source");
        if (!source) continue;
        const char *from = tensor_node(&cluster, source, "kind", "ellipse");
        edge(from, tensor_node(&cluster, *argument, "role", "ellipse"));
    }
    puts("  }");
}

static void draw_steps(Cluster *cluster, const char *stage, Items steps) {
    Context *context = cluster->context;
    for (int i = 0; i < steps.count; i++) {
        const json_t *step = steps.items[i];
        const char *label = format(context, "%s %d: %s\n%s", stage, i, text_at(step, "kind"),
                                   names_at(context, step, "layers"));
        const char *id = node(cluster, stage, format(context, "%d", i), "box", label);
        const Items reads = items_at(context, step, "reads");
        const Items writes = items_at(context, step, "writes");
        EACH (read, reads) edge(tensor_node(cluster, *read, "region", "ellipse"), id);
        EACH (write, writes) edge(id, tensor_node(cluster, *write, "region", "ellipse"));
    }
}

void print_as_dot(Context *context, const json_t *description) {
    puts("strict digraph nncc {");
    const Items kernels = items_at(context, description, "kernels");
    EACH (kernel, kernels) {
        draw_layers(context, *kernel);
        Cluster cluster = open_cluster(context, *kernel, "steps");
        draw_steps(&cluster, "pack", items_at(context, *kernel, "pack_steps"));
        draw_steps(&cluster, "call", items_at(context, *kernel, "steps"));
        puts("  }");
    }
    puts("}");
}
