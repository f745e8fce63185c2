/* Named sizes. One that has no value is noted, and the spec goes on until it uses a tensor. So the
 * refusal can list all those in a kernel's declarations. */
#include <stdlib.h>
#include <string.h>

#include "spec/interpreter.h"
#include "spec/size_expression.h"

static Value sampled_size(const Call *call, const char *tensor, int axis, int rank) {
    const Interpreter *interpreter = call->host;
    Value size = {.kind = NIL};
    EACH (file, interpreter->options->samples) {
        if (!safetensors_has(*file, tensor)) continue;
        StoredTensor stored;
        check_status(call->context, call->graph->layer->location,
                     safetensors_get(*file, tensor, &stored));
        if (stored.rank != rank)
            refuse(call->graph, "'%s' is declared with rank %d, but in %s its shape is %s", tensor,
                   rank, safetensors_path(*file),
                   format_integers(call->context, stored.shape, stored.rank));
        size = (Value){INTEGER, .integer = stored.shape[axis]};
    }
    return size;
}

/* From -D, or else from an earlier use. */
static Value known_size(const Call *call, const char *name, const char *alias) {
    const Interpreter *interpreter = call->host;
    const Value size = defined_value(call, name, alias, INTEGER);
    return size.kind == NIL ? field_of(&interpreter->parameters, name) : size;
}

/* NIL unless the name is arithmetic on sizes that have values. */
static Value computed_size(const Call *call, const char *name) {
    const Strings operands = expression_operands(call->context, name);
    Size *values = NEW_ARRAY(call->context, Size, operands.count), size;
    bool all_known = operands.count > 0;
    for (int i = 0; i < operands.count; i++)
        all_known &= as_size(known_size(call, operands.items[i], NULL), &values[i]);
    return all_known && evaluate_size(call->context, name, values, &size) ? size_as_value(size)
                                                                          : (Value){.kind = NIL};
}

static Value ranged_size(const Call *call, const char *name, const char *text, Range range) {
    const Table *values = ((const Interpreter *)call->host)->options->fixed_sizes;
    if (range.low > range.high || range.high > LARGEST_RANGE)
        refuse(call->graph,
               "-D %s=%s is not a range of sizes, whose first is at most its last, which is at "
               "most %d",
               printable(call->context, name), printable(call->context, text), LARGEST_RANGE);
    call->graph->is_instance = values;
    if (values && field_of(values, name).kind != NIL) return field_of(values, name);
    if (values) return size_as_value(fixed(range.high));
    if (!call->graph->ranges) call->graph->ranges = new_ranges(call->graph);
    return size_as_value(named_size(call->graph->ranges, name, range));
}

Value parse_size(const Call *call, const char *name, const char *text) {
    enum { DEEPEST = 8 };
    Interpreter *interpreter = call->host;
    const char *digits = "0123456789", *dots = text + strspn(text, digits);
    if (dots > text && starts_with(dots, "..") && dots[2] && !dots[2 + strspn(dots + 2, digits)])
        return ranged_size(call, name, text,
                           (Range){strtoll(text, NULL, 10), strtoll(dots + 2, NULL, 10)});
    if (interpreter->size_depth == DEEPEST) return (Value){.kind = NIL};
    interpreter->size_depth++;
    const Value size = computed_size(call, format(call->context, "(%s)", text));
    interpreter->size_depth--;
    return size;
}

static UnsetSize *find_unset(const Interpreter *interpreter, const char *name) {
    EACH (unset, interpreter->unset_sizes)
        if (same_text(unset->name, name)) return unset;
    return NULL;
}

static Value resolve_size(const Call *call, const char *name, const char *alias, int axis,
                          int rank) {
    Interpreter *interpreter = call->host;
    const char *tensor = read_string(call, "name");
    const Value computed = computed_size(call, name);
    Value size = known_size(call, name, alias);
    if (size.kind == NIL) size = sampled_size(call, tensor, axis, rank);
    if (size.kind == NIL) size = computed;
    if (size.kind != NIL) {
        set_field(call->context, &interpreter->parameters, name, size);
        return size;
    }
    if (!find_unset(interpreter, name))
        PUSH(call->context, interpreter->unset_sizes,
             (UnsetSize){name, alias, tensor, axis, call->graph->layer});
    return (Value){INTEGER, .integer = 1};
}

/* Whether the entry is `{ NAME, alias = ALIAS }`. */
static bool has_alias(Value size) {
    return size.kind == TABLE && size.table->items.count == 1 && size.table->fields.count == 1 &&
           size.table->items.items[0].kind == STRING &&
           field_of(size.table, "alias").kind == STRING;
}

Shape read_declared_shape(const Call *call) {
    const Table *sizes = read_list(call, "shape", -1);
    for (int axis = 0; axis < sizes->items.count; axis++) {
        Value *size = &sizes->items.items[axis];
        if (size->kind == STRING)
            *size = resolve_size(call, size->string, NULL, axis, sizes->items.count);
        else if (has_alias(*size))
            *size = resolve_size(call, size->table->items.items[0].string,
                                 field_of(size->table, "alias").string, axis, sizes->items.count);
    }
    return read_shape(call, "shape");
}

/* Whether setting the other sizes would give this one its value. */
static bool follows_from_others(const Interpreter *interpreter, const UnsetSize *size) {
    const Strings operands = expression_operands(interpreter->context, size->name);
    bool any_unset = false;
    EACH (name, operands) {
        const bool is_unset = find_unset(interpreter, *name);
        if (!is_unset && field_of(&interpreter->parameters, *name).kind == NIL) return false;
        any_unset |= is_unset;
    }
    return any_unset;
}

void refuse_unset_sizes(const Interpreter *interpreter) {
    Context *context = interpreter->context;
    Strings names = {0};
    Text options = {.context = context}, notes = {.context = context};
    EACH (size, interpreter->unset_sizes) {
        const char *name = printable(context, size->name);
        append(&notes, "\n'%s' is axis %d of '%s'", name, size->axis,
               printable(context, size->tensor));
        if (follows_from_others(interpreter, size)) {
            append(&notes, ", and follows from the others");
            continue;
        }
        const bool is_plain = same_text(name, shell_word(context, name)) && !strchr(name, '=');
        PUSH(context, names, name);
        append(&options, " -D %s=SIZE",
               size->alias && !is_plain ? printable(context, size->alias)
                                        : shell_word(context, size->name));
    }
    const Layer *first = interpreter->unset_sizes.items[0].declaration;
    fail(context, first->location,
         names.count == 1 ? "%s: the size '%s' has no value; set it with%s%s"
                          : "%s: the sizes '%s' have no values; set them with%s%s",
         first->operation, join(context, names, "', '"), text_string(&options), notes.bytes);
}
