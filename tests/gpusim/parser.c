/* Reads PTX in two passes: the first places the variables and finds the functions, and the second
 * decodes each kernel, parsing a function's body anew wherever it is called. */
#include "program.h"

#include <ctype.h>
#include <stdlib.h>

/* The gap leaves every bank as it was, and catches an index that strays from its array. */
enum { SHARED_GAP = 1024, DEEPEST_CALL = 32, MOST_ARGUMENTS = 64 };

typedef struct Parser {
    Lexer lexer;
    Module *module;
    Kernel *kernel;
    int depth; /* of calls */
} Parser;

static const struct {
    const char *name;
    int index;
} special_registers[] = {
    {"%tid", THREAD_INDEX},
    {"%ntid", BLOCK_SIZE},
    {"%ctaid", BLOCK_INDEX},
    {"%nctaid", GRID_SIZE},
    {"%laneid", LANE_INDEX},
    {"%warpid", WARP_INDEX},
    {"%lanemask_eq", LANE_BIT},
    {"%lanemask_lt", LANES_BELOW},
    {"%lanemask_le", LANES_UP_TO},
    {"%lanemask_gt", LANES_ABOVE},
    {"%lanemask_ge", LANES_FROM},
    {"%dynamic_smem_size", DYNAMIC_SHARED_SIZE},
    {"_", DISCARD},
};

#define LITERAL(string) ((Text){string, sizeof(string) - 1})
/* No label in the source can have this name. */
#define RETURN_LABEL LITERAL("<return>")

/* Symbols */

/* Where `name` is among the symbol's numbered registers, 0 if it is its own name, or else -1. */
static int position_in(const Symbol *symbol, Text name) {
    if (!symbol->count) return same_text(symbol->name, name) ? 0 : -1;
    int length = symbol->name.length;
    if (name.length <= length || !isdigit((unsigned char)name.start[length]) ||
        memcmp(name.start, symbol->name.start, length) != 0)
        return -1;
    char *end;
    long number = strtol(name.start + length, &end, 10);
    return end == name.start + name.length && number < symbol->count ? (int)number : -1;
}

static Symbol take_symbol(Parser *parser) {
    int line = parser->lexer.line;
    Text name = take(&parser->lexer);
    for (int i = parser->module->symbols.count - 1; i >= 0; i--) {
        int position = position_in(&parser->module->symbols.items[i], name);
        if (position < 0) continue;
        Symbol symbol = parser->module->symbols.items[i];
        symbol.first += position;
        return symbol;
    }
    refuse(line, "unknown name '%.*s'", SPELL(name));
}

/* A shared variable takes room only in the kernels that use it. */
static uint64_t address_of(Kernel *kernel, const Symbol *symbol) {
    if (symbol->space != SHARED) return symbol->address;
    if (symbol->external) return DYNAMIC_SHARED_ADDRESS;
    uint64_t end = 0;
    EACH (Variable, variable, kernel->shared) {
        if (variable->name.start == symbol->name.start) return variable->address;
        end = variable->address + variable->size;
    }
    uint64_t address = align_up(end + SHARED_GAP, symbol->alignment);
    APPEND(kernel->shared, (Variable){symbol->name, address, symbol->size});
    kernel->shared_size = align_up(kernel->shared_size, symbol->alignment) + symbol->size;
    return address;
}

static int constant(Kernel *kernel, uint64_t value) {
    EACH (Constant, known, kernel->constants) {
        if (known->value == value) return known->index;
    }
    APPEND(kernel->constants, (Constant){kernel->register_count, value});
    return kernel->register_count++;
}

/* Declarations */

static Type take_type(Lexer *lexer) {
    Type type;
    if (!find_type(lexer->token, &type))
        refuse(lexer->line, "unknown type '%.*s'", SPELL(lexer->token));
    take(lexer);
    return type;
}

/* From after the state space up to any initializer. */
static Symbol parse_variable(Lexer *lexer, Space space, Type *type) {
    Symbol symbol = {.sort = VARIABLE, .space = space};
    if (take_if(lexer, ".align")) symbol.alignment = take_number(lexer, 0);
    *type = take_type(lexer);
    if (take_if(lexer, ".ptr")) {
        take_if(lexer, ".global");
        if (take_if(lexer, ".align")) take_number(lexer, 0);
    }
    symbol.name = take(lexer);
    symbol.size = size_of(*type);
    if (!symbol.size) refuse(lexer->line, "a predicate must be a register");
    if (!symbol.alignment) symbol.alignment = symbol.size;
    while (take_if(lexer, "[")) {
        symbol.external = !at_number(lexer);
        symbol.size *= symbol.external ? 0 : take_number(lexer, 0);
        expect(lexer, "]");
    }
    return symbol;
}

/* Places a variable at the end of an area, whose size grows. */
static Symbol declare_in(Parser *parser, Space space, size_t *area_size) {
    Type type;
    Symbol symbol = parse_variable(&parser->lexer, space, &type);
    symbol.address = align_up(*area_size, symbol.alignment);
    *area_size = symbol.address + symbol.size;
    APPEND(parser->module->symbols, symbol);
    return symbol;
}

static void declare_shared(Parser *parser) {
    Type type;
    Symbol symbol = parse_variable(&parser->lexer, SHARED, &type);
    APPEND(parser->module->symbols, symbol);
}

static uint64_t parse_initial_value(Parser *parser, Type type) {
    Lexer *lexer = &parser->lexer;
    if (at_number(lexer)) return take_number(lexer, size_of(type));
    bool generic = take_if(lexer, "generic");
    if (generic) expect(lexer, "(");
    Symbol symbol = take_symbol(parser);
    if (symbol.space != GLOBAL) refuse(lexer->line, "'%.*s' is not global", SPELL(symbol.name));
    if (generic) expect(lexer, ")");
    return symbol.address + (take_if(lexer, "+") ? take_number(lexer, 0) : 0);
}

static void declare_global(Parser *parser, bool read_only) {
    Lexer *lexer = &parser->lexer;
    Type type;
    Symbol symbol = parse_variable(lexer, GLOBAL, &type);
    Region *region = allocate_global(symbol.size);
    region->read_only = read_only;
    symbol.address = region->address;
    APPEND(parser->module->allocations, symbol.address);
    APPEND(parser->module->symbols, symbol);
    uint8_t *bytes = memset(define_bytes(region, symbol.address, symbol.size), 0, symbol.size);
    if (!take_if(lexer, "=")) return;
    bool braced = take_if(lexer, "{");
    size_t offset = 0;
    do {
        uint64_t value = parse_initial_value(parser, type);
        if (offset >= symbol.size) refuse(lexer->line, "too many initial values");
        memcpy(bytes + offset, &value, size_of(type));
        offset += size_of(type);
    } while (take_if(lexer, ","));
    if (braced) expect(lexer, "}");
}

static void declare_registers(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    bool is_predicate = take_type(lexer).kind == PREDICATE;
    do {
        Symbol symbol = {take(lexer), REGISTERS, .first = parser->kernel->register_count,
                         .is_predicate = is_predicate};
        if (take_if(lexer, "<")) {
            symbol.count = (int)take_number(lexer, 0);
            expect(lexer, ">");
        }
        parser->kernel->register_count += symbol.count ? symbol.count : 1;
        APPEND(parser->module->symbols, symbol);
    } while (take_if(lexer, ","));
}

/* Instructions */

static int take_special_register(Lexer *lexer) {
    for (int i = 0; i < COUNT(special_registers); i++) {
        if (!take_if(lexer, special_registers[i].name)) continue;
        int index = special_registers[i].index;
        if (index >= LANE_INDEX || take_if(lexer, ".x")) return index;
        if (take_if(lexer, ".y")) return index + 1;
        expect(lexer, ".z");
        return index + 2;
    }
    return -1;
}

static int parse_value(Parser *parser, Instruction *instruction, Operand *operand) {
    Lexer *lexer = &parser->lexer;
    if (at_number(lexer))
        return constant(parser->kernel, take_number(lexer, size_of(instruction->types[0])));
    if (take_if(lexer, "WARP_SZ")) return constant(parser->kernel, WARP_SIZE);
    int special = take_special_register(lexer);
    if (special >= 0) return special;
    Symbol symbol = take_symbol(parser);
    operand->is_predicate = symbol.is_predicate;
    if (symbol.sort == REGISTERS) return symbol.first;
    if (symbol.sort != VARIABLE) refuse(lexer->line, "function pointers are not simulated");
    instruction->space = symbol.space;
    uint64_t offset = take_if(lexer, "+") ? take_number(lexer, 0) : 0;
    return constant(parser->kernel, address_of(parser->kernel, &symbol) + offset);
}

static Operand parse_operand(Parser *parser, Instruction *instruction) {
    Lexer *lexer = &parser->lexer;
    Operand operand = {.negated = take_if(lexer, "!")};
    operand.is_address = take_if(lexer, "[");
    bool braced = take_if(lexer, "{");
    do {
        if (operand.count == LONGEST_VECTOR) refuse(lexer->line, "a vector is too long");
        operand.registers[operand.count++] = parse_value(parser, instruction, &operand);
    } while (take_if(lexer, braced ? "," : "|"));
    if (braced) expect(lexer, "}");
    if (operand.is_address) {
        if (take_if(lexer, "+")) {
            int64_t offset = (int64_t)take_number(lexer, 0);
            operand.offset = (int32_t)offset;
            if (operand.offset != offset) refuse(lexer->line, "an offset is too large");
        }
        expect(lexer, "]");
    }
    return operand;
}

static int emit(Parser *parser, Instruction instruction) {
    decode(&instruction, parser->module->target);
    return APPEND(parser->kernel->code, instruction);
}

static void emit_branch(Parser *parser, Instruction instruction, Text label) {
    int index = emit(parser, instruction);
    APPEND(parser->module->branches, (Label){label, index});
}

/* A function's body is the outermost scope, at whose end a `ret` lands. */
static void parse_scope(Parser *parser, bool outermost);

/* Reads "(a, b)", if it is there. */
static int parse_arguments(Parser *parser, Symbol *arguments) {
    int count = 0;
    if (!take_if(&parser->lexer, "(")) return 0;
    for (; !take_if(&parser->lexer, ")"); take_if(&parser->lexer, ",")) {
        if (count == MOST_ARGUMENTS) refuse(parser->lexer.line, "too many arguments");
        arguments[count++] = take_symbol(parser);
    }
    take_if(&parser->lexer, ",");
    return count;
}

/* Makes a function's parameters other names for the caller's variables. */
static void bind_parameters(Parser *callee, const Symbol *arguments, int count) {
    Lexer *lexer = &callee->lexer;
    if (!take_if(lexer, "(")) return;
    for (int i = 0; !take_if(lexer, ")"); i++, take_if(lexer, ",")) {
        expect(lexer, ".param");
        Type type;
        Symbol parameter = parse_variable(lexer, LOCAL, &type);
        if (i >= count || arguments[i].space != LOCAL)
            refuse(lexer->line, "a call has no argument for '%.*s'", SPELL(parameter.name));
        parameter.address = arguments[i].address;
        APPEND(callee->module->symbols, parameter);
    }
}

static void expand_call(Parser *parser, Instruction call) {
    Symbol results[MOST_ARGUMENTS], arguments[MOST_ARGUMENTS];
    int result_count = parse_arguments(parser, results);
    Symbol function = take_symbol(parser);
    take_if(&parser->lexer, ",");
    int argument_count = parse_arguments(parser, arguments);
    if (function.sort != FUNCTION || function.external)
        refuse(call.line, "'%.*s' is not a function of this module", SPELL(function.name));
    if (parser->depth == DEEPEST_CALL) refuse(call.line, "recursion is not simulated");

    call.mnemonic = LITERAL("bra");
    call.guard_negated = !call.guard_negated;
    int bypass = call.guard ? emit(parser, call) : -1;
    int symbol_count = parser->module->symbols.count;
    Parser callee = {function.definition, parser->module, parser->kernel, parser->depth + 1};
    bind_parameters(&callee, results, result_count);
    take(&callee.lexer);
    bind_parameters(&callee, arguments, argument_count);
    take_if(&callee.lexer, ".noreturn");
    parse_scope(&callee, true);
    parser->module->symbols.count = symbol_count;
    if (bypass >= 0) parser->kernel->code.items[bypass].target = parser->kernel->code.count;
}

static void parse_instruction(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Instruction instruction = {.line = lexer->line};
    if (take_if(lexer, "@")) {
        Operand guard = parse_operand(parser, &instruction);
        instruction.guard = guard.registers[0];
        instruction.guard_negated = guard.negated;
    }
    Text name = instruction.mnemonic = take(lexer);
    while (*lexer->token.start == '.') {
        find_type(lexer->token, &instruction.types[0]); /* for any decimal constant */
        instruction.mnemonic.length += take(lexer).length;
    }
    if (text_is(name, "call")) {
        expand_call(parser, instruction);
    } else if (text_is(name, "bra")) {
        emit_branch(parser, instruction, take(lexer));
    } else if (text_is(name, "ret")) {
        instruction.mnemonic = LITERAL("bra");
        emit_branch(parser, instruction, RETURN_LABEL);
    } else {
        for (; !text_is(lexer->token, ";"); take_if(lexer, ",")) {
            if (instruction.operand_count == MOST_OPERANDS)
                refuse(instruction.line, "too many operands");
            Operand operand = parse_operand(parser, &instruction);
            instruction.operands[instruction.operand_count++] = operand;
        }
        emit(parser, instruction);
    }
    expect(lexer, ";");
}

/* Scopes */

static void define_label(Parser *parser, Text name) {
    APPEND(parser->module->labels, (Label){name, parser->kernel->code.count});
}

/* Aims a closing scope's branches at its labels, and leaves the others to the scope around it. */
static void resolve_branches(Parser *parser, int first_branch, int first_label) {
    Module *module = parser->module;
    int kept = first_branch;
    for (int i = first_branch; i < module->branches.count; i++) {
        Label branch = module->branches.items[i];
        int j = first_label;
        while (j < module->labels.count && !same_text(module->labels.items[j].name, branch.name))
            j++;
        if (j < module->labels.count)
            parser->kernel->code.items[branch.index].target = module->labels.items[j].index;
        else
            module->branches.items[kept++] = branch;
    }
    module->branches.count = kept;
    module->labels.count = first_label;
}

static void parse_statement(Parser *parser) {
    Lexer *lexer = &parser->lexer, ahead = *lexer;
    Text first = take(&ahead);
    if (text_is(ahead.token, ":")) {
        define_label(parser, take(lexer));
        take(lexer);
    } else if (text_is(first, "{")) {
        parse_scope(parser, false);
    } else if (text_is(first, ".loc")) {
        skip_line(lexer);
    } else if (*first.start != '.') {
        parse_instruction(parser);
    } else {
        take(lexer);
        if (text_is(first, ".reg"))
            declare_registers(parser);
        else if (text_is(first, ".local") || text_is(first, ".param"))
            declare_in(parser, LOCAL, &parser->kernel->local_size);
        else if (text_is(first, ".shared"))
            declare_shared(parser);
        else if (text_is(first, ".pragma"))
            take(lexer);
        else
            refuse(lexer->line, "unknown directive '%.*s'", SPELL(first));
        expect(lexer, ";");
    }
}

static void parse_scope(Parser *parser, bool outermost) {
    Module *module = parser->module;
    int symbols = module->symbols.count, labels = module->labels.count;
    int branches = module->branches.count;
    expect(&parser->lexer, "{");
    while (!take_if(&parser->lexer, "}")) parse_statement(parser);
    if (outermost) define_label(parser, RETURN_LABEL);
    resolve_branches(parser, branches, labels);
    module->symbols.count = symbols;
    if (outermost && module->branches.count > branches) {
        Label branch = module->branches.items[branches];
        refuse(parser->kernel->code.items[branch.index].line, "unknown label '%.*s'",
               SPELL(branch.name));
    }
}

/* Kernels and modules */

static void parse_launch_bounds(Lexer *lexer, Kernel *kernel) {
    while (!text_is(lexer->token, "{")) {
        Text directive = take(lexer);
        int sizes[3] = {1, 1, 1};
        for (int i = 0; i < 3 && at_number(lexer); i++, take_if(lexer, ","))
            sizes[i] = (int)take_number(lexer, 0);
        if (text_is(directive, ".maxntid"))
            kernel->thread_limit = sizes[0] * sizes[1] * sizes[2];
        else if (text_is(directive, ".reqntid"))
            memcpy(kernel->required_block, sizes, sizeof sizes);
        else if (!text_is(directive, ".minnctapersm") && !text_is(directive, ".maxnreg"))
            refuse(lexer->line, "unknown directive '%.*s'", SPELL(directive));
    }
}

static void parse_kernel(Module *module, Lexer definition) {
    Kernel *kernel = allocate(1, sizeof *kernel);
    APPEND(module->kernels, kernel);
    Parser parser = {definition, module, kernel, 0};
    Lexer *lexer = &parser.lexer;
    *kernel = (Kernel){take(lexer), module, .register_count = FIXED_REGISTERS,
                       .thread_limit = THREAD_LIMIT};
    int symbol_count = module->symbols.count;
    expect(lexer, "(");
    for (; !take_if(lexer, ")"); take_if(lexer, ",")) {
        expect(lexer, ".param");
        Symbol symbol = declare_in(&parser, PARAMETER, &kernel->parameter_size);
        APPEND(kernel->parameters, (Variable){symbol.name, symbol.address, symbol.size});
    }
    parse_launch_bounds(lexer, kernel);
    parse_scope(&parser, true);
    emit(&parser, (Instruction){.mnemonic = LITERAL("exit"), .line = lexer->line});
    module->symbols.count = symbol_count;
    compact_registers(kernel);
    if (kernel->shared_size > DEFAULT_SHARED_LIMIT)
        refuse(definition.line, "%.*s has %zu bytes of static shared memory, over the limit of %d",
               SPELL(kernel->name), kernel->shared_size, DEFAULT_SHARED_LIMIT);
    kernel->dynamic_shared_limit = DEFAULT_SHARED_LIMIT - (int)kernel->shared_size;
}

/* Skips up to a semicolon or through a body in braces, and says whether it was a body. */
static bool skip_definition(Lexer *lexer) {
    while (!take_if(lexer, "{"))
        if (text_is(take(lexer), ";")) return false;
    for (int depth = 1; depth;) {
        char first = *take(lexer).start;
        depth += (first == '{') - (first == '}');
    }
    return true;
}

static void declare_function(Parser *parser, bool is_entry) {
    Lexer *lexer = &parser->lexer;
    Symbol symbol = {.sort = is_entry ? ENTRY : FUNCTION, .definition = *lexer};
    if (take_if(lexer, "("))
        while (!take_if(lexer, ")")) take(lexer);
    symbol.name = take(lexer);
    symbol.external = !skip_definition(lexer);
    APPEND(parser->module->symbols, symbol);
}

static void parse_target(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Text name = lexer->token;
    if (strncmp(name.start, "sm_", 3) != 0) refuse(lexer->line, "unknown target");
    parser->module->target = (int)strtol(name.start + 3, NULL, 10);
    if (parser->module->target > device->capability)
        refuse(lexer->line, "the target is %.*s but the device is sm_%d", SPELL(name),
               device->capability);
    skip_line(lexer);
}

static void parse_top_level(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Text directive = take(lexer);
    if (text_is(directive, ".version")) {
        take(lexer);
    } else if (text_is(directive, ".file")) {
        skip_line(lexer);
    } else if (text_is(directive, ".target")) {
        parse_target(parser);
    } else if (text_is(directive, ".address_size")) {
        expect(lexer, "64");
    } else if (text_is(directive, ".section") || text_is(directive, ".pragma")) {
        skip_definition(lexer);
    } else if (text_is(directive, ".func") || text_is(directive, ".entry")) {
        declare_function(parser, text_is(directive, ".entry"));
    } else if (text_is(directive, ".global") || text_is(directive, ".const")) {
        declare_global(parser, text_is(directive, ".const"));
        expect(lexer, ";");
    } else if (text_is(directive, ".shared")) {
        declare_shared(parser);
        expect(lexer, ";");
    } else if (!text_is(directive, ".visible") && !text_is(directive, ".extern") &&
               !text_is(directive, ".weak")) {
        refuse(lexer->line, "unknown directive '%.*s'", SPELL(directive));
    }
}

void parse_module(Module *module) {
    Parser parser = {start_lexer(module->source), module, NULL, 0};
    while (parser.lexer.token.length) parse_top_level(&parser);
    for (int i = 0; i < module->symbols.count; i++) {
        Symbol symbol = module->symbols.items[i];
        if (symbol.sort == ENTRY && !symbol.external) parse_kernel(module, symbol.definition);
    }
}

void free_module(Module *module) {
    EACH (Kernel *, kernel, module->kernels) {
        free((*kernel)->code.items);
        free((*kernel)->constants.items);
        free((*kernel)->parameters.items);
        free((*kernel)->shared.items);
        free(*kernel);
    }
    EACH (uint64_t, address, module->allocations) free_global(*address);
    free(module->allocations.items);
    free(module->kernels.items);
    free(module->symbols.items);
    free(module->labels.items);
    free(module->branches.items);
    free(module->source);
    free(module);
}
