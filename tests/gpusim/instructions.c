/* Matches an instruction with its row in the table, and reads its modifiers. */
#include "instructions.h"

static const Operation *const families[] = {
    integer_operations,  single_operations,  float_operations,
    transfer_operations, control_operations, warp_operations,
};

static const struct {
    const char *name;
    Type type;
} types[] = {
    {"b8", {UNSIGNED, 8, false}},        {"b16", {UNSIGNED, 16, false}},
    {"b32", {UNSIGNED, 32, false}},      {"b64", {UNSIGNED, 64, false}},
    {"u8", {UNSIGNED, 8, false}},        {"u16", {UNSIGNED, 16, false}},
    {"u32", {UNSIGNED, 32, false}},      {"u64", {UNSIGNED, 64, false}},
    {"s8", {SIGNED, 8, false}},          {"s16", {SIGNED, 16, false}},
    {"s32", {SIGNED, 32, false}},        {"s64", {SIGNED, 64, false}},
    {"f16", {FLOAT, 16, false}},         {"f16x2", {FLOAT, 16, true}},
    {"bf16", {BRAIN_FLOAT, 16, false}},  {"bf16x2", {BRAIN_FLOAT, 16, true}},
    {"f32", {FLOAT, 32, false}},         {"f64", {FLOAT, 64, false}},
    {"tf32", {TENSOR_FLOAT, 32, false}}, {"pred", {PREDICATE, 1, false}},
};

/* A modifier that a row allows and that is not here changes nothing, as with a cache hint. */
static const struct {
    const char *name;
    unsigned flags;
    Space space;
    int vector;
} modifiers[] = {
    {"eq", .flags = EQUAL},
    {"ne", .flags = LESS | GREATER},
    {"lt", .flags = LESS},
    {"le", .flags = LESS | EQUAL},
    {"gt", .flags = GREATER},
    {"ge", .flags = GREATER | EQUAL},
    {"lo", .flags = LESS},
    {"ls", .flags = LESS | EQUAL},
    {"hi", .flags = GREATER},
    {"hs", .flags = GREATER | EQUAL},
    {"equ", .flags = UNORDERED | EQUAL},
    {"neu", .flags = UNORDERED | LESS | GREATER},
    {"ltu", .flags = UNORDERED | LESS},
    {"leu", .flags = UNORDERED | LESS | EQUAL},
    {"gtu", .flags = UNORDERED | GREATER},
    {"geu", .flags = UNORDERED | GREATER | EQUAL},
    {"num", .flags = LESS | EQUAL | GREATER},
    {"nan", .flags = UNORDERED},
    {"rz", .flags = TOWARD_ZERO},
    {"rm", .flags = DOWNWARD},
    {"rp", .flags = UPWARD},
    {"rni", .flags = TO_INTEGER},
    {"rzi", .flags = TO_INTEGER | TOWARD_ZERO},
    {"rmi", .flags = TO_INTEGER | DOWNWARD},
    {"rpi", .flags = TO_INTEGER | UPWARD},
    {"ftz", .flags = FLUSH},
    {"sat", .flags = SATURATE},
    {"relu", .flags = RELU},
    {"NaN", .flags = KEEP_NAN},
    {"cc", .flags = SET_CARRY},
    {"trans", .flags = TRANSPOSE},
    {"and", .flags = WITH_AND},
    {"or", .flags = WITH_OR},
    {"xor", .flags = WITH_XOR},
    {"nc", .flags = NONCOHERENT},
    {"global", .space = GLOBAL},
    {"const", .flags = CONSTANT, .space = GLOBAL},
    {"shared", .space = SHARED},
    {"shared::cta", .space = SHARED},
    {"local", .space = LOCAL},
    {"param", .space = PARAMETER},
    {"v2", .vector = 2},
    {"v4", .vector = 4},
    {"x2", .vector = 2},
    {"x4", .vector = 4},
};

enum { MOST_WORDS = 16 };

/* A mnemonic, taken apart. */
typedef struct Words {
    Text name, modifiers[MOST_WORDS], types[MOST_WORDS];
    int modifier_count, type_count;
} Words;

static bool type_named(Text name, Type *type) {
    for (int i = 0; i < COUNT(types); i++) {
        if (!text_is(name, types[i].name)) continue;
        *type = types[i].type;
        return true;
    }
    return false;
}

bool find_type(Text name, Type *type) {
    return *name.start == '.' && type_named((Text){name.start + 1, name.length - 1}, type);
}

static Text first_word(const char *list) { return (Text){list, (int)strcspn(list, ". /")}; }

/* Looks no further than a "/". */
static bool is_listed(Text word, const char *list) {
    while (*list && *list != '/') {
        Text listed = first_word(list);
        if (same_text(word, listed)) return true;
        list += listed.length ? listed.length : 1;
    }
    return false;
}

static void apply_modifier(Instruction *instruction, Text word) {
    for (int i = 0; i < COUNT(modifiers); i++) {
        if (!text_is(word, modifiers[i].name)) continue;
        instruction->flags |= modifiers[i].flags;
        if (modifiers[i].vector) instruction->vector = modifiers[i].vector;
        /* The parser has set the space of a named variable; a call's parameters are local. */
        if (modifiers[i].space && !instruction->space) instruction->space = modifiers[i].space;
    }
}

static Words read_mnemonic(Instruction *instruction) {
    const char *at = instruction->mnemonic.start, *end = at + instruction->mnemonic.length;
    Words words = {.name = {at, 0}};
    instruction->vector = 1;
    for (int count = 0; at < end; count++) {
        const char *dot = memchr(at, '.', end - at);
        Text word = {at, (int)((dot ? dot : end) - at)};
        at += word.length + 1;
        Type type;
        if (count == MOST_WORDS) refuse(instruction->line, "too many modifiers");
        if (count == 0) {
            words.name = word;
        } else if (type_named(word, &type)) {
            for (int i = words.type_count; i < COUNT(instruction->types); i++)
                instruction->types[i] = type;
            words.types[words.type_count++] = word;
        } else {
            apply_modifier(instruction, word);
            words.modifiers[words.modifier_count++] = word;
        }
    }
    return words;
}

static bool modifiers_fit(const Operation *operation, const Words *words) {
    const char *required = operation->name + words->name.length;
    int missing = 0;
    for (const char *at = required; *at; at++) missing += *at == '.';
    for (int i = 0; i < words->modifier_count; i++) {
        if (is_listed(words->modifiers[i], required))
            missing--;
        else if (!is_listed(words->modifiers[i], operation->optional))
            return false;
    }
    return missing == 0;
}

static bool types_fit(const Operation *operation, const Words *words) {
    const char *list = *operation->types ? operation->types : NULL;
    for (int i = 0; i < words->type_count; i++) {
        if (!list || !is_listed(words->types[i], list)) return false;
        list = strchr(list, '/');
        if (list) list++;
    }
    return !list;
}

static bool operand_fits(char letter, const Operand *operand, int vector) {
    if (operand->is_address != (letter == 'a') || (operand->negated && letter != '!')) return false;
    switch (letter) {
    case 'v': return operand->count == vector;
    case 'p': return operand->count <= 2;
    case '2':
    case '4': return operand->count == letter - '0';
    default: return operand->count == 1;
    }
}

static bool operands_fit(const Operation *operation, const Instruction *instruction) {
    const char *letter = operation->operands;
    for (int i = 0; i < instruction->operand_count; i++, letter++) {
        letter += *letter == '?';
        if (!*letter || !operand_fits(*letter, &instruction->operands[i], instruction->vector))
            return false;
    }
    return !*letter || *letter == '?';
}

void decode(Instruction *instruction, int target) {
    Words words = read_mnemonic(instruction);
    const char *problem = "unknown instruction";
    for (int i = 0; i < COUNT(families); i++) {
        for (const Operation *row = families[i]; row->name; row++) {
            if (*row->name != *words.name.start || !same_text(first_word(row->name), words.name))
                continue;
            problem = "unknown modifier, type or operands in";
            if (!modifiers_fit(row, &words) || !types_fit(row, &words) ||
                !operands_fit(row, instruction))
                continue;
            if (target < row->since)
                refuse(instruction->line, "'%.*s' needs sm_%d", SPELL(instruction->mnemonic),
                       row->since);
            instruction->operation = row;
            return;
        }
    }
    refuse(instruction->line, "%s '%.*s'", problem, SPELL(instruction->mnemonic));
}
