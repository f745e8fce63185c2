/* Bytes choose a spec: calls of the operators in the tables, with arguments that are mostly
 * plausible. It is left in input.lua, so a failure can be tried with the command. */
#include <string.h>

#include "compile.h"
#include "spec/interpreter.h"

/* A call that is refused leaves the kernel to go on. `x` is the tensor that a call is about, and
 * `new` declares one that suits it. */
static const char opening[] =
    "nn.kernel('k', function()\n"
    "local made, declared, x = {}, 0\n"
    "local function old(n) return made[#made - n % #made] end\n"
    "local function new(role, dtype, shape, memory)\n"
    "  declared = declared + 1\n"
    "  return nn[role]('t' .. declared, dtype, shape, memory)\n"
    "end\n"
    "local function size(axis) return x:dim(axis % math.max(x:rank(), 1)) end\n"
    "local function repeated(count, value, ...)\n"
    "  local list = { ... }\n"
    "  for _ = 1, count do list[#list + 1] = value end\n"
    "  return list\n"
    "end\n"
    "local function rotation(n)\n"
    "  local list = {}\n"
    "  for i = 1, x:rank() do list[i] = (i + n) % x:rank() end\n"
    "  return list\n"
    "end\n"
    "local function cell(gates, units)\n"
    "  return { w = new('weight', x:dtype(), { gates * units, size(2) }),\n"
    "           r = new('weight', x:dtype(), { gates * units, units }) }\n"
    "end\n"
    "local function keep(value)\n"
    "  if type(value) == 'userdata' then made[#made + 1] = value end\n"
    "  if type(value) == 'table' then for _, item in pairs(value) do keep(item) end end\n"
    "end\n"
    "local function try(n, call) x = old(n) keep(select(2, pcall(call))) end\n"
    "keep(new('input', 'f32', { 3, 2, 4 }))\n"
    "keep(new('input', 'f32', { 2, 3, 5, 4 }))\n";

/* The Lua for an operand or an option of one of these names. `<name>` stands for another rule. */
static const struct {
    const char *names, *forms;
} rules[] = {
    {"tensor", "old(<index>)|x|<like>|<like>|<fresh>|<real>|nn.fill(<dtype>, <shape>, <real>)"},
    {"wild", "<huge>|-<huge>|<real>|nil|true|''|'%s\\n'|{}|{ <wild> }|{ <wild>, <wild> }|print|"
             "{ x = <wild> }|<tensor>|<fresh>|<dtype>|<shape>|<op>|-1|0"},
    {"huge", "65537|(1 << 24)|(1 << 31)|(1 << 32) + 1|(1 << 40)|(1 << 61)|(1 << 62)|"
             "math.maxinteger|math.mininteger"},
    {"index count", "0|1|2|3|4|5|7"},
    {"small groups", "1|2|3"},
    {"length", "1|2|3|4|5|8|17|33|64|0|<large>"},
    {"large", "1000|4099|(1 << 16)|(1 << 20) + 1|(1 << 30)|(1 << 45)"},
    {"real value alpha beta alpha1 alpha2 epsilon exponent min max upper_bound factor rate",
     "1|0.5|2|0|-1|1e-40|1e300|0 / 0|1 / 0|-0.0|nn.scalar('s' .. <index>, <dtype>)"},
    {"p dropout", "0.5|0|1|0.1"},
    {"flip keep_dims ceil count_pad align_corners bidirectional is_inference_output", "true|false"},
    {"name", "'a' .. <index>|'*/ \"\\\\'"},
    {"dtype", "'f32'|'f32'|'f64'|'f16'|'bf16'|'i64'|'i32'|'i8'|'u8'|'bool'"},
    {"shape", "x:shape()|{ <length>, <length>, <length>, <length> }|{ <length>, <length> }|{}|"
              "{ <length> }|{ <length>, <length>, <length> }|{ size(0), -1 }|{ -1, <small> }|"
              "repeated(x:rank() - 2, <length>, size(0), size(1))|repeated(<index>, <small>, 2)"},
    {"role", "'input'|'weight'|'inout'"},
    {"memory", "nil|{ layout = <layout> }|nil|{ strides = <strides> }"},
    {"layout", "'channels_last'|'row_major'|'NHWC'"},
    {"strides", "repeated(x:rank(), <index>)|{ <length>, <length>, <length>, <length> }"},
    {"fresh", "new(<role>, <dtype>, <shape>, <memory>)"},
    {"like", "new(<role>, x:dtype(), x:shape(), <memory>)"},
    {"x a y logits result inout", "x|x|x|<tensor>"},
    {"dy", "x|<like>|<tensor>"},
    {"condition mask", "x:gt(0)|new('input', 'bool', x:shape())"},
    {"w", "new(<role>, x:dtype(), repeated(x:rank() - 2, <small>, <length>, size(1)))|"
          "new(<role>, x:dtype(), repeated(x:rank() - 2, 3, size(1), <small>))|"
          "new(<role>, x:dtype(), { <length>, size(-1) })|<tensor>|"
          "nn.fill(x:dtype(), repeated(x:rank() - 2, <small>, size(1), size(1)), <real>)"},
    {"b", "<tensor>|new(<role>, x:dtype(), { size(-1), <length> })"},
    {"bias scale mean var inv_std running_mean running_var",
     "new(<role>, x:dtype(), { size(1) })|new(<role>, x:dtype(), { size(-1) })|<tensor>"},
    {"indices labels lengths", "new(<role>, 'i32', { size(<index>) })|nn.iota('i64', <length>)|"
                               "nn.constant('i8', { 2 }, { <axis>, <axis> })|<fresh>"},
    {"values", "<tensor>|{ <real>, <real> }"},
    {"state", "new('inout', 'i64', { 2 })"},
    {"list xs", "{ x, <tensor> }|{ old(<index>) }|{ x, x, <like> }|made"},
    {"axis start stop step", "1|0|-1|2|3|-2"},
    {"axes", "<axis>|{ <axis>, <axis> }|{}|rotation(<index>)"},
    {"order", "rotation(<index>)|{ 1, 0, 3, 2 }|{ 0, 2, 1 }"},
    {"sizes", "{ 1, size(<index>) - 1 }|{ <index>, <index> }"},
    {"window stride dilation output_pad size", "<small>|repeated(x:rank() - 2, <length>)|<length>|"
                                               "{ <small>, <index> }"},
    {"pad", "<index>|<length>|'same'|'valid'|repeated(x:rank(), { <index>, <index> })|"
            "repeated(x:rank() - 2, { <index>, <index> })"},
    {"mode", "'constant'|'edge'|'reflect'|'wrap'|'nearest'|'linear'|'spatial'|'per_activation'"},
    {"op", "'sum'|'mean'|'prod'|'prod_nonzero'|'min'|'max'|'amax'|'norm1'|'norm2'"},
    {"algorithm", "'auto'|'direct'|'winograd'|'winograd' .. <index>|'fast'"},
    {"activation", "'relu'|'gelu'|'clip'|'pow'|nn.tanh|function(v) return <tensor> end"},
    {"approximate", "'tanh'|false"},
    {"layers", "{ cell(<gates>, <length>) }|repeated(2, cell(<gates>, size(2)))"},
    {"gates", "1|3|4"},
    {"cell", "'tanh'|'gru'|'lstm'|'relu'"},
    {"reset", "'before'|'after'"},
    {"body", "function() nn.output('inner', <tensor>) end"},
    {"path", "'input.lua'|'missing'"},
};

enum { MOST_CALLS = 16, DEEPEST_RULE = 6, WILD = 248 /* the least byte that picks a wild value */ };

typedef struct {
    Span rest;
    Text spec;
} Writer;

/* Zeros, which pick the first and plainest forms, follow the last byte. */
static unsigned next_byte(Writer *writer) {
    if (!writer->rest.size) return 0;
    const uint8_t *bytes = writer->rest.data;
    writer->rest = (Span){bytes + 1, writer->rest.size - 1};
    return *bytes;
}

static const char *forms_of(const char *name) {
    for (int i = 0; i < COUNT_OF(rules); i++)
        if (has_word(rules[i].names, name)) return rules[i].forms;
    return forms_of("tensor");
}

static void write_value(Writer *writer, const char *name, int depth);

static void write_form(Writer *writer, const char *form, int depth) {
    for (; *form && *form != '|'; form++) {
        const size_t length = strspn(form + 1, "abcdefghijklmnopqrstuvwxyz");
        if (*form != '<' || !length) {
            append_bytes(&writer->spec, form, 1);
            continue;
        }
        write_value(writer, format(writer->spec.context, "%.*s", (int)length, form + 1), depth + 1);
        form += length + 1;
    }
}

static void write_value(Writer *writer, const char *name, int depth) {
    unsigned choice = depth > DEEPEST_RULE ? 0 : next_byte(writer);
    if (choice >= WILD) {
        name = choice % 2 ? "wild" : "huge";
        choice = next_byte(writer);
    }
    const char *form = forms_of(name);
    unsigned count = 1;
    for (const char *next = form; *next; next++) count += *next == '|';
    for (choice %= count; choice; choice--) form = strchr(form, '|') + 1;
    write_form(writer, form, depth);
}

static const Operator *choose_operator(Writer *writer) {
    unsigned families = 0, rows = 0;
    while (operator_families[families]) families++;
    const Operator *family = operator_families[next_byte(writer) % (families + 1)];
    if (!family) family = declaration_operators;
    while (family[rows].name) rows++;
    return &family[next_byte(writer) % rows];
}

static void write_call(Writer *writer) {
    Text *spec = &writer->spec;
    const Operator *operation = choose_operator(writer);
    append(spec, "try(%u, function() return nn.%s(", next_byte(writer) % 4, operation->name);
    const Strings operands = split_words(spec->context, operation->operands);
    EACH (operand, operands) {
        write_value(writer, *operand, 0);
        append(spec, operand < &operands.items[operands.count - 1] ? ", " : "");
    }
    Strings options = split_words(spec->context, operation->options);
    if (!(operation->traits & NOT_A_LAYER)) PUSH(spec->context, options, "name");
    append(spec, options.count ? ", { " : "");
    EACH (option, options) {
        const bool is_needed = has_word("cell exponent shape size sizes window", *option);
        if ((next_byte(writer) % (is_needed ? 16 : 5) == 1) == is_needed) continue;
        append(spec, "%s = ", *option);
        write_value(writer, *option, 0);
        append(spec, ", ");
    }
    append(spec, "%s) end)\n", options.count ? "}" : "");
}

static void write_and_compile(Context *context, void *argument) {
    Writer writer = {*(const Span *)argument, {.context = context}};
    const unsigned choice = next_byte(&writer), ending = next_byte(&writer);
    append(&writer.spec, "%s", opening);
    write_form(&writer, "try(0, function() return <fresh> end)\n", 0);
    for (int i = 0; i < MOST_CALLS && writer.rest.size; i++) write_call(&writer);
    if (ending % 4 == 1)
        append(&writer.spec, "try(0, function() return nn.gradients(x, made) end)\n");
    append(&writer.spec, "for i = 0, %u do nn.output('y' .. i, old(i)) end\nend)\n", ending / 32);
    const char *path = put_file("input.lua", writer.spec.bytes, writer.spec.length);
    compile_or_refuse(context, (Compilation){path, .choice = choice});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context context = {0};
    REQUIRE(attempt(&context, write_and_compile, &(Span){data, size}) == SUCCESS);
    context_close(&context);
    return 0;
}
