// Reads one instruction: finds the form that its mnemonic fits, then the operands that the form asks for.
#include "ptx/loader.h"

#include <string.h>

enum { MAX_WORDS = 10, MAX_ARGUMENTS = 256 };

static const ptx_type word_type = {KIND_UNSIGNED, 32, 1, 0}, address_type = {KIND_UNSIGNED, 64, 1, 0},
                      predicate_type = {KIND_PREDICATE, 1, 1, 0};

// ---- Mnemonics ----

// What a modifier sets. One that is not here only chooses a form, or has no effect on one processor.
static const struct {
    const char *word;
    uint16_t flags;
    uint8_t rounding, comparison, operation, space, vector;
} meanings[] = {
    // clang-format off
    {"rz", .rounding = ROUND_ZERO}, {"rm", .rounding = ROUND_DOWN}, {"rp", .rounding = ROUND_UP},
    {"rni", .flags = FLAG_TO_INTEGRAL}, {"rzi", .flags = FLAG_TO_INTEGRAL, .rounding = ROUND_ZERO},
    {"rmi", .flags = FLAG_TO_INTEGRAL, .rounding = ROUND_DOWN},
    {"rpi", .flags = FLAG_TO_INTEGRAL, .rounding = ROUND_UP},
    {"ftz", .flags = FLAG_FTZ}, {"sat", .flags = FLAG_SATURATE}, {"relu", .flags = FLAG_RELU},
    {"NaN", .flags = FLAG_NAN}, {"approx", .flags = FLAG_APPROXIMATE}, {"full", .flags = FLAG_APPROXIMATE},
    {"cc", .flags = FLAG_SETS_CARRY}, {"clamp", .flags = FLAG_CLAMP},
    {"bar", .flags = FLAG_ALIGNED}, {"aligned", .flags = FLAG_ALIGNED},
    {"volatile", .flags = FLAG_POLLS}, {"relaxed", .flags = FLAG_POLLS}, {"acquire", .flags = FLAG_POLLS},
    {"eq", .comparison = IF_EQUAL}, {"equ", .comparison = IF_EQUAL | IF_UNORDERED},
    {"ne", .comparison = IF_LESS | IF_GREATER}, {"neu", .comparison = IF_LESS | IF_GREATER | IF_UNORDERED},
    {"lt", .comparison = IF_LESS}, {"ltu", .comparison = IF_LESS | IF_UNORDERED},
    {"le", .comparison = IF_LESS | IF_EQUAL}, {"leu", .comparison = IF_LESS | IF_EQUAL | IF_UNORDERED},
    {"gt", .comparison = IF_GREATER}, {"gtu", .comparison = IF_GREATER | IF_UNORDERED},
    {"ge", .comparison = IF_GREATER | IF_EQUAL}, {"geu", .comparison = IF_GREATER | IF_EQUAL | IF_UNORDERED},
    {"num", .comparison = IF_LESS | IF_EQUAL | IF_GREATER}, {"nan", .comparison = IF_UNORDERED},
    {"lo", .comparison = IF_LESS}, {"ls", .comparison = IF_LESS | IF_EQUAL},
    {"hi", .comparison = IF_GREATER, .flags = FLAG_HIGH}, {"hs", .comparison = IF_GREATER | IF_EQUAL},
    {"and", .operation = DO_AND}, {"or", .operation = DO_OR}, {"xor", .operation = DO_XOR},
    {"add", .operation = DO_ADD}, {"min", .operation = DO_MIN}, {"max", .operation = DO_MAX},
    {"inc", .operation = DO_INCREMENT}, {"dec", .operation = DO_DECREMENT},
    {"exch", .operation = DO_EXCHANGE}, {"cas", .operation = DO_CAS}, {"popc", .operation = DO_COUNT},
    {"all", .operation = DO_ALL}, {"any", .operation = DO_ANY}, {"uni", .operation = DO_UNIFORM},
    {"ballot", .operation = DO_BALLOT}, {"up", .operation = DO_UP}, {"down", .operation = DO_DOWN},
    {"bfly", .operation = DO_BUTTERFLY}, {"idx", .operation = DO_INDEX},
    {"global", .space = SPACE_GLOBAL}, {"shared", .space = SPACE_SHARED}, {"local", .space = SPACE_LOCAL},
    {"const", .space = SPACE_CONST}, {"param", .space = SPACE_PARAM},
    {"v2", .vector = 2}, {"v4", .vector = 4},
    // clang-format on
};

typedef struct {
    token words[MAX_WORDS];
    bool is_type[MAX_WORDS];
    size_t count;
} mnemonic_words;

static mnemonic_words split_mnemonic(loader *load, token mnemonic, instruction *in) {
    mnemonic_words split = {0};
    size_t type_count = 0;
    for (const char *at = mnemonic.text, *end = at + mnemonic.length; at <= end; split.count++) {
        if (split.count == MAX_WORDS)
            refuse(load, "unknown instruction '%.*s'", SPELL(mnemonic));
        const char *dot = memchr(at, '.', (size_t)(end - at));
        token word = split.words[split.count] =
            (token){.text = at, .length = (size_t)((dot ? dot : end) - at)};
        at += word.length + 1;
        split.is_type[split.count] = find_type(word, &in->source_type);
        if (split.is_type[split.count] && type_count++ == 0)
            in->type = in->source_type;
        for (size_t i = 0; i < COUNT_OF(meanings); i++) {
            if (spells(word, meanings[i].word)) {
                in->flags |= meanings[i].flags;
                in->rounding |= meanings[i].rounding;
                in->comparison |= meanings[i].comparison;
                in->operation |= meanings[i].operation;
                in->space |= meanings[i].space;
                in->vector = meanings[i].vector ? meanings[i].vector : in->vector;
            }
        }
    }
    return split;
}

static bool group_has(const char *group, token word) {
    for (;; group++) {
        size_t length = strcspn(group, "| ");
        if (length == word.length && memcmp(group, word.text, length) == 0)
            return true;
        group += length;
        if (*group != '|')
            return false;
    }
}

static bool fits(const mnemonic_words *split, const char *pattern) {
    bool is_used[MAX_WORDS] = {true};
    size_t used = 1;
    for (const char *group = pattern; *group; group += strcspn(group, " "), group += *group == ' ') {
        bool is_optional = *group == '?', is_matched = false, has_passed_type = false;
        size_t end = *group == '<' ? smaller(used + 1, split->count) : split->count;
        group += is_optional || *group == '<';
        for (size_t i = 1; i < end && !is_matched; i++) {
            if (is_used[i] || (split->is_type[i] && has_passed_type))
                continue;
            is_matched = is_used[i] = group_has(group, split->words[i]);
            has_passed_type |= split->is_type[i];
        }
        if (!is_matched && !is_optional)
            return false;
        used += is_matched;
    }
    return used == split->count;
}

static const instruction_form *find_form(loader *load, token mnemonic, const mnemonic_words *split) {
    static const instruction_form *const tables[] = {memory_forms, integer_forms, float_forms, control_forms,
                                                     sync_forms};
    bool knows_name = false;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const instruction_form *form = tables[i]; form->name; form++) {
            if (!spells(split->words[0], form->name))
                continue;
            knows_name = true;
            if (!fits(split, form->pattern))
                continue;
            if (form->sm > load->target)
                refuse(load, "'%.*s' needs .target sm_%u", SPELL(mnemonic), form->sm);
            if (form->version > load->version)
                refuse(load, "'%.*s' needs .version %u.%u", SPELL(mnemonic), form->version / 10,
                       form->version % 10);
            return form;
        }
    }
    refuse(load, "unknown %s '%.*s'", knows_name ? "modifiers or types in" : "instruction", SPELL(mnemonic));
}

// ---- Operands ----

typedef enum { EXACT, AT_LEAST } width_rule;

static uint32_t read_register(loader *load, ptx_type type, width_rule rule) {
    token name = expect_kind(load, TOKEN_WORD);
    uint32_t slot;
    const symbol *named = find_register(load, name, &slot);
    if (!named)
        refuse(load, "'%.*s' is not a declared register", SPELL(name));
    ptx_type declared = named->type;
    bool is_float = type.kind == KIND_FLOAT;
    bool kind_suits =
        declared.kind == KIND_BITS || type.kind == KIND_BITS || (declared.kind == KIND_FLOAT) == is_float;
    bool may_be_wider = rule == AT_LEAST && !(is_float && declared.kind == KIND_FLOAT);
    if (!kind_suits ||
        (may_be_wider ? width_of(declared) < width_of(type) : width_of(declared) != width_of(type)))
        refuse(load, "the type of '%.*s' does not suit the instruction", SPELL(name));
    return slot;
}

operand read_predicate(loader *load) {
    bool is_negated = accept(load, "!");
    return (operand){is_negated, read_register(load, predicate_type, EXACT)};
}

static operand read_source(loader *load, ptx_type type, width_rule rule) {
    if (type.kind == KIND_PREDICATE && spells(load->next, "!"))
        return read_predicate(load);
    if (accept(load, "WARP_SZ"))
        return (operand){32, SLOT_ZERO};
    if (load->next.kind != TOKEN_WORD)
        return (operand){expect_literal(load, type), SLOT_ZERO};
    return (operand){0, read_register(load, type, rule)};
}

// A special register is read by an instruction of its own, into a slot set aside for that.
static operand read_source_or_name(loader *load, const instruction *in, ptx_type type, width_rule rule) {
    unsigned bits;
    int special = find_special_register(load->next.text, load->next.length, &bits);
    if (special >= 0) {
        token name = take(load);
        if (type.bits > bits || type.kind == KIND_FLOAT)
            refuse(load, "the type of '%.*s' does not suit the instruction", SPELL(name));
        emit(load, (instruction){.execute = read_special,
                                 .guard = in->guard,
                                 .sources = {{(uint64_t)special, SLOT_ZERO}}});
        return (operand){0, SLOT_SPECIAL};
    }
    const symbol *named = find_symbol(load, load->next);
    if (!named || named->kind == SYMBOL_REGISTER)
        return read_source(load, type, rule);
    take(load);
    if (in->space != SPACE_GENERIC && in->space != named->space)
        refuse(load, "'%.*s' is in another state space", SPELL(named->name));
    operand address = address_of(load, named);
    address.constant += accept_offset(load);
    return address;
}

static void add_source(instruction *in, operand source) {
    in->sources[in->source_count++] = source;
}

static void add_destination(loader *load, instruction *in, ptx_type type, width_rule rule) {
    in->destinations[in->destination_count++] =
        accept(load, "_") ? SLOT_SINK : read_register(load, type, rule);
}

static void read_vector(loader *load, instruction *in, bool is_source, ptx_type type, width_rule rule) {
    expect(load, "{");
    for (unsigned i = 0; i < in->vector; i++) {
        if (i)
            expect(load, ",");
        if (is_source)
            add_source(in, read_source(load, type, rule));
        else
            add_destination(load, in, type, rule);
    }
    expect(load, "}");
}

// The operand of a mov that packs or unpacks
static void read_parts(loader *load, instruction *in, bool is_source) {
    unsigned count = 1;
    for (const char *at = load->rest; *at && *at != '}'; at++)
        count += *at == ',';
    if (in->type.kind != KIND_BITS || in->vector > 1 || (count != 2 && count != 4) ||
        in->type.bits / count < 8)
        refuse(load, "'%s' cannot move this vector", in->mnemonic);
    in->vector = (uint8_t)count;
    read_vector(load, in, is_source, (ptx_type){KIND_BITS, (uint8_t)(in->type.bits / count), 1, 0}, EXACT);
}

static operand read_variable_address(loader *load, instruction *in, const symbol *named) {
    take(load);
    operand address = address_of(load, named);
    if (in->space != SPACE_GENERIC && in->space != named->space)
        refuse(load, "'%.*s' is in another state space", SPELL(named->name));
    in->space = (uint8_t)(named->is_in_frame ? SPACE_LOCAL : named->space);
    uint64_t offset = accept_offset(load);
    if (named->is_in_frame && named->space == SPACE_PARAM && offset >= named->size)
        refuse(load, "an access outside '%.*s'", SPELL(named->name));
    address.constant += offset;
    return address;
}

static operand read_address(loader *load, instruction *in) {
    operand address = {0};
    expect(load, "[");
    const symbol *named = find_symbol(load, load->next);
    if (load->next.kind != TOKEN_WORD) {
        address.constant = expect_integer(load);
    } else if (named && named->kind == SYMBOL_VARIABLE) {
        address = read_variable_address(load, in, named);
    } else {
        named = find_register(load, load->next, &address.slot);
        in->has_short_address = named && named->type.bits == 32 && in->space > SPACE_GLOBAL;
        address.slot = read_register(load, in->has_short_address ? word_type : address_type, EXACT);
        address.constant = accept_offset(load);
        // Taking the address of a device function's parameter gives a local one.
        if (in->space == SPACE_PARAM && !load->function->is_kernel)
            in->space = SPACE_LOCAL;
    }
    expect(load, "]");
    return address;
}

static void read_label(loader *load) {
    token label = expect_kind(load, TOKEN_WORD);
    load->branches =
        must_reserve(load->branches, &load->branch_capacity, load->branch_count + 1, sizeof *load->branches);
    load->branches[load->branch_count++] = (open_branch){label, load->code_count};
}

static void read_operand(loader *load, instruction *in, char letter) {
    ptx_type type = in->type;
    if (letter == 'D' || letter == 'A')
        type.bits = (uint8_t)(type.bits * 2);
    else if (letter == 'b' || letter == 'c')
        type = in->source_type;
    else if (letter == 'u' || letter == 'w' || letter == 'n')
        type = word_type;
    else if (letter == 'g')
        type = address_type;
    else if (letter == 'p' || letter == 'q')
        type = predicate_type;
    width_rule rule = strchr("cev", letter) ? AT_LEAST : EXACT;
    bool is_source = !strchr("dDupex", letter), is_braced = spells(load->next, "{");

    if (letter == 'm')
        add_source(in, read_address(load, in));
    else if (letter == 'l')
        read_label(load);
    else if (strchr("ev", letter) && (in->vector > 1 || is_braced))
        read_vector(load, in, is_source, type, rule);
    else if (strchr("xy", letter) && is_braced)
        read_parts(load, in, is_source);
    else if (strchr("cy", letter))
        add_source(in, read_source_or_name(load, in, type, rule));
    else if (is_source)
        add_source(in, read_source(load, type, rule));
    else
        add_destination(load, in, type, rule);
}

static void read_operands(loader *load, instruction *in, const char *letters) {
    bool is_optional = false;
    for (const char *letter = letters; *letter; letter++) {
        if (*letter == '?') {
            is_optional = true;
        } else if (*letter == 'P') {
            if (accept(load, "|"))
                add_destination(load, in, predicate_type, EXACT);
        } else if (*letter == 'n' && load->rest[strcspn(load->rest, ",;")] != ',') {
            continue;
        } else if (!is_optional || !spells(load->next, ";")) {
            if (letter != letters)
                expect(load, ",");
            read_operand(load, in, *letter);
        }
    }
}

// ---- Calls ----

static ptx_range read_argument(loader *load) {
    token name = expect_kind(load, TOKEN_WORD);
    const symbol *named = find_symbol(load, name);
    if (!named || !named->is_in_frame || named->space != SPACE_PARAM)
        refuse(load, "'%.*s' is not a .param variable", SPELL(name));
    return (ptx_range){(uint32_t)named->address, (uint32_t)named->size};
}

// [(RESULT),] CALLEE [, (ARGUMENT...)] [, PROTOTYPE]
static void read_call(loader *load, instruction *in) {
    call_site *site = keep(load, sizeof *site);
    in->site = site;
    if (accept(load, "(")) {
        site->result = read_argument(load);
        expect(load, ")");
        expect(load, ",");
    }
    const symbol *named = find_symbol(load, load->next);
    site->callee = named ? named->function : NULL;
    add_source(in, read_source_or_name(load, in, address_type, EXACT));

    ptx_range arguments[MAX_ARGUMENTS];
    bool has_more = accept(load, ",");
    if (has_more && accept(load, "(")) {
        while (!accept(load, ")")) {
            if (site->argument_count == MAX_ARGUMENTS)
                refuse(load, "too many arguments");
            if (site->argument_count)
                expect(load, ",");
            arguments[site->argument_count++] = read_argument(load);
        }
        has_more = accept(load, ",");
    }
    size_t size = site->argument_count * sizeof *arguments;
    site->arguments = memcpy(keep(load, size), arguments, size);
    if (has_more == (site->callee != NULL))
        refuse(load, "a call has a prototype if and only if it is indirect");
    if (has_more)
        expect_kind(load, TOKEN_WORD);
    else if (!call_suits(site, site->callee))
        refuse(load, "the call does not match the declaration of '%s'", site->callee->name);
}

void emit(loader *load, instruction in) {
    in.line = load->previous_line;
    load->code = must_reserve(load->code, &load->code_capacity, load->code_count + 1, sizeof in);
    load->code[load->code_count++] = in;
}

// Of integer types only
static bool holds_every_value(ptx_type type, ptx_type other) {
    if (type.kind == other.kind)
        return type.kind != KIND_FLOAT && type.bits >= other.bits;
    return type.kind == KIND_SIGNED && other.kind == KIND_UNSIGNED && type.bits > other.bits;
}

void read_instruction(loader *load, token mnemonic, operand guard) {
    instruction in = {.guard = guard,
                      .mnemonic = keep_name(load, mnemonic),
                      .vector = 1,
                      .destinations = {SLOT_SINK, SLOT_SINK}};
    mnemonic_words split = split_mnemonic(load, mnemonic, &in);
    const instruction_form *form = find_form(load, mnemonic, &split);
    if (in.vector * width_of(in.type) > 128)
        refuse(load, "the vector of '%s' is wider than 128 bits", in.mnemonic);
    if ((in.flags & FLAG_SATURATE) && strcmp(form->name, "cvt") == 0 &&
        holds_every_value(in.type, in.source_type))
        refuse(load, "'%s' has nothing to saturate", in.mnemonic);
    if (form->execute == call_function)
        read_call(load, &in);
    else
        read_operands(load, &in, form->operands);
    if (in.space == SPACE_PARAM && strcmp(form->name, "st") == 0)
        refuse(load, "a kernel's parameters are read-only");
    expect(load, ";");
    in.compute = in.destination_count > 1 || in.vector > 1 ? NULL : form->compute;
    in.execute = form->execute;
    emit(load, in);
}
