/* nn.load */
#include "graph/build.h"
#include "ops/argument.h"
#include "spec/interpreter.h"

/* A tensor of a type or a rank that the language lacks is left out. */
static StoredTensors read_tensor_file(const Call *call) {
    const char *path = beside_spec(call->host, read_string(call, "path"));
    const Safetensors *file = load_tensors(call->context, call->graph->layer->location, path);
    note_file(call->host, path);
    return supported_tensors(call->context, file);
}

/* The one file that an imported spec loads is still in memory. */
Value build_load(Call *call) {
    const Import *import = ((const Interpreter *)call->host)->import;
    const StoredTensors tensors = import ? import->tensors : read_tensor_file(call);
    Table *table = NEW(call->context, Table);
    EACH (stored, tensors) {
        Shape shape = {0};
        for (int axis = 0; axis < stored->rank; axis++) add_axis(&shape, stored->shape[axis]);
        Node *node = constant(call->graph, (Dtype)stored->dtype, shape, stored->data);
        PUSH(call->context, table->fields, (Field){stored->name, tensor_value(node)});
    }
    return table_value(table);
}
