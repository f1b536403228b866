/* tsdl.c: parses the metadata language of CTF 1.8. */
#include "base/bounds.h"
#include "base/id-map.h"
#include "trace/event-runs.h"

typedef struct {
    const char *text;
    size_t size; /* 0 at the end. A string keeps its quotes. */
} Token;

typedef struct {
    Description *description;
    const char *at;
    Token token; /* The next one. */
    unsigned nesting;
} Parser;

/* One line of a block: `key = value;` or `key := type;`. */
typedef struct {
    Token key, value;
    const Type *type;
} Entry;

static const Type *parse_type(Parser *parser, bool has_declarator);

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Returns the end of the comment or string at `at`, or `at` if none begins there. */
static const char *skip_quoted(const char *at)
{
    if (at[0] == '"') {
        for (at++; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
        return at + (*at == '"');
    }
    if (at[0] != '/' || (at[1] != '*' && at[1] != '/'))
        return at;
    const char *closing = at[1] == '*' ? "*/" : "\n";
    const char *end = strstr(at + 2, closing);
    return end ? end + strlen(closing) : at + strlen(at);
}

static Token advance(Parser *parser)
{
    Token taken = parser->token;
    const char *at = parser->at;
    while (g_ascii_isspace(*at) || (*at == '/' && skip_quoted(at) != at))
        at = *at == '/' ? skip_quoted(at) : at + 1;
    const char *end = at + (*at != '\0');
    if (*at == '"')
        end = skip_quoted(at);
    else if (at[0] == ':' && at[1] == '=')
        end++;
    else if (at[0] == '.' && at[1] == '.' && at[2] == '.')
        end += 2;
    else if (is_word_character(*at) || *at == '-' || *at == '+')
        while (is_word_character(*end) || (end[0] == '.' && end[1] != '.'))
            end++;
    parser->token = (Token){at, (size_t)(end - at)};
    parser->at = end;
    return taken;
}

static void seek(Parser *parser, const char *at)
{
    parser->at = at;
    advance(parser);
}

static bool is(Token token, const char *text)
{
    return token.size == strlen(text) && memcmp(token.text, text, token.size) == 0;
}

static bool is_word(Token token)
{
    return token.size > 0 && is_word_character(*token.text);
}

static bool take(Parser *parser, const char *text)
{
    if (!is(parser->token, text))
        return false;
    advance(parser);
    return true;
}

static uint64_t number_of(Token token)
{
    return token.size ? g_ascii_strtoull(token.text, NULL, 0) : 0;
}

static const char *text_of(Parser *parser, Token token)
{
    bool is_string = token.size >= 2 && *token.text == '"';
    const char *text = description_keep(parser->description, token.text + is_string,
                                        token.size - (is_string ? 2 : 0));
    if (!strchr(text, '\\') || g_str_has_suffix(text, "\\"))
        return text;
    g_autofree char *unescaped = g_strcompress(text);
    return description_keep(parser->description, unescaped, strlen(unescaped));
}

/* A field's name loses one leading underscore, and a path all but its last step. */
static const char *field_name(Parser *parser, Token token)
{
    const char *name = text_of(parser, token);
    const char *dot = strrchr(name, '.');
    name = dot ? dot + 1 : name;
    return name + (*name == '_');
}

static bool parse_entry(Parser *parser, Entry *entry)
{
    *entry = (Entry){.key = advance(parser), .value.text = ""};
    if (take(parser, ":=")) {
        entry->type = parse_type(parser, false);
        return entry->type && take(parser, ";");
    }
    if (!is_word(entry->key) || !take(parser, "="))
        return false;
    entry->value = advance(parser);
    return take(parser, ";");
}

static bool is_big_endian(Token order, bool otherwise)
{
    return is(order, "be") || is(order, "network") || (otherwise && !is(order, "le"));
}

static const Type *parse_scalar(Parser *parser, TypeKind kind)
{
    Type *type = description_new_type(parser->description, kind);
    type->is_big_endian = parser->description->is_big_endian;
    type->align_bits = 0;
    bool has_block = take(parser, "{");
    while (has_block && !take(parser, "}")) {
        Entry entry;
        if (!parse_entry(parser, &entry) || entry.type)
            return NULL;
        if (is(entry.key, "size") || is(entry.key, "exp_dig") || is(entry.key, "mant_dig"))
            type->bits += number_of(entry.value);
        else if (is(entry.key, "align"))
            type->align_bits = number_of(entry.value);
        else if (is(entry.key, "signed"))
            type->is_signed = strchr("1tT", *entry.value.text) != NULL;
        else if (is(entry.key, "base"))
            type->is_hex = number_of(entry.value) == 16 || strchr("xXhp", *entry.value.text);
        else if (is(entry.key, "byte_order"))
            type->is_big_endian = is_big_endian(entry.value, type->is_big_endian);
    }
    if (type->align_bits == 0)
        type->align_bits = type->bits % 8 == 0 ? 8 : 1;
    return type->bits > 0 || kind == TYPE_STRING ? type : NULL;
}

/* Reads the words of a type's name, such as "unsigned long". The last word before ';' or '[' is
 * left if it names a field. */
static const char *parse_type_name(Parser *parser, const char *prefix, bool has_declarator)
{
    g_autoptr(GString) name = g_string_new(prefix);
    while (is_word(parser->token)) {
        Token word = advance(parser);
        if (has_declarator && !is_word(parser->token)) {
            seek(parser, word.text);
            break;
        }
        g_string_append_len(g_string_append_c(name, ' '), word.text, (gssize)word.size);
    }
    return description_keep(parser->description, name->str, name->len);
}

static const Type *define(Parser *parser, const char *name, const Type *type)
{
    g_hash_table_insert(parser->description->named_types, (char *)name, (Type *)type);
    return type;
}

static const Type *look_up(const Parser *parser, const char *name)
{
    return g_hash_table_lookup(parser->description->named_types, name);
}

/* Reads the name that may follow struct, variant or enum. */
static const char *parse_tag(Parser *parser, const char *keyword)
{
    Token tag = is_word(parser->token) ? advance(parser) : (Token){"", 0};
    g_autofree char *name = g_strdup_printf("%s %.*s", keyword, (int)tag.size, tag.text);
    return description_keep(parser->description, name, strlen(name));
}

static const Type *parse_enumeration(Parser *parser)
{
    const char *name = parse_tag(parser, "enum");
    if (!is(parser->token, ":") && !is(parser->token, "{"))
        return look_up(parser, name);
    const Type *container = take(parser, ":") ? parse_type(parser, false) : look_up(parser, " int");
    if (!container || !take(parser, "{"))
        return NULL;
    Type *type = description_new_type(parser->description, TYPE_INTEGER);
    *type = *container;
    while (!take(parser, "}")) {
        Token token = advance(parser);
        if (token.size == 0)
            return NULL;
        if (is(token, "="))
            type->last_choice = MAX(type->last_choice, number_of(parser->token));
    }
    return define(parser, name, type);
}

/* Reads the "[LENGTH]" that may follow a name. */
static const Type *parse_dimensions(Parser *parser, const Type *type)
{
    while (type && take(parser, "[")) {
        Type *array = description_new_type(parser->description, TYPE_ARRAY);
        Token length = advance(parser);
        if (!is_word(length) || !take(parser, "]"))
            return NULL;
        if (g_ascii_isdigit(*length.text))
            array->length = number_of(length);
        else
            array->length_name = field_name(parser, length);
        array->element = type;
        array->align_bits = type->align_bits;
        type = array;
    }
    return type;
}

static bool parse_alias(Parser *parser)
{
    bool is_typedef = is(advance(parser), "typedef");
    const Type *type = parse_type(parser, is_typedef);
    if (!type || (!is_typedef && !take(parser, ":=")))
        return false;
    const char *name = parse_type_name(parser, "", false);
    type = parse_dimensions(parser, type);
    return type && define(parser, name, type) && take(parser, ";");
}

static bool is_at_alias(const Parser *parser)
{
    return is(parser->token, "typealias") || is(parser->token, "typedef");
}

static bool parse_members(Parser *parser, Type *compound)
{
    Member **end = &compound->members;
    while (!take(parser, "}")) {
        if (is_at_alias(parser)) {
            if (!parse_alias(parser))
                return false;
            continue;
        }
        const Type *base = parse_type(parser, true);
        do {
            Token name = advance(parser);
            const Type *type = is_word(name) ? parse_dimensions(parser, base) : NULL;
            if (!type)
                return false;
            end = description_add_member(parser->description, end, field_name(parser, name), type);
            if (compound->kind == TYPE_STRUCT)
                compound->align_bits = MAX(compound->align_bits, type->align_bits);
        } while (take(parser, ","));
        if (!take(parser, ";"))
            return false;
    }
    return true;
}

static const Type *parse_compound(Parser *parser, TypeKind kind)
{
    const char *name = parse_tag(parser, kind == TYPE_STRUCT ? "struct" : "variant");
    if (take(parser, "<") && !(is_word(advance(parser)) && take(parser, ">")))
        return NULL;
    if (!take(parser, "{"))
        return look_up(parser, name);
    Type *type = description_new_type(parser->description, kind);
    if (!parse_members(parser, type))
        return NULL;
    if (is(parser->token, "align") && parser->at[strspn(parser->at, " ")] == '(') {
        advance(parser);
        advance(parser);
        uint64_t align_bits = number_of(advance(parser));
        type->align_bits = MAX(type->align_bits, align_bits);
        if (!take(parser, ")"))
            return NULL;
    }
    return define(parser, name, type);
}

static const Type *parse_type(Parser *parser, bool has_declarator)
{
    const Type *type = NULL;
    if (++parser->nesting > MAX_METADATA_NESTING)
        return NULL;
    if (take(parser, "integer"))
        type = parse_scalar(parser, TYPE_INTEGER);
    else if (take(parser, "floating_point"))
        type = parse_scalar(parser, TYPE_REAL);
    else if (take(parser, "string"))
        type = parse_scalar(parser, TYPE_STRING);
    else if (take(parser, "struct"))
        type = parse_compound(parser, TYPE_STRUCT);
    else if (take(parser, "variant"))
        type = parse_compound(parser, TYPE_VARIANT);
    else if (take(parser, "enum"))
        type = parse_enumeration(parser);
    else
        type = look_up(parser, parse_type_name(parser, "", has_declarator));
    parser->nesting--;
    return type;
}

static void apply_entry(Parser *parser, Token block, const Entry *entry, StreamClass *stream)
{
    Description *description = parser->description;
    if (is(entry->key, "packet.header"))
        description->packet_header = entry->type;
    else if (is(entry->key, "packet.context"))
        stream->packet_context = entry->type;
    else if (is(entry->key, "event.header"))
        stream->event_header = entry->type;
    else if (is(entry->key, "event.context"))
        stream->event_context = entry->type;
    else if (entry->type)
        return;
    else if (is(entry->key, "id"))
        stream->id = number_of(entry->value);
    else if (is(block, "trace") && is(entry->key, "uuid"))
        description->uuid = text_of(parser, entry->value);
    else if (is(block, "trace") && is(entry->key, "byte_order"))
        description->is_big_endian = is_big_endian(entry->value, false);
    else if (is(block, "env") && is(entry->key, "hostname"))
        description->hostname = text_of(parser, entry->value);
    else if (is(block, "clock") && is(entry->key, "freq"))
        description->clock_hz = number_of(entry->value);
    else if (is(block, "clock") && is(entry->key, "offset_s"))
        description->clock_offset_s = (int64_t)number_of(entry->value);
    else if (is(block, "clock") && is(entry->key, "offset"))
        description->clock_offset_cycles = number_of(entry->value);
}

static bool parse_block(Parser *parser)
{
    Token block = advance(parser);
    StreamClass stream = {0};
    if (!take(parser, "{"))
        return false;
    while (!take(parser, "}")) {
        Entry entry = {0};
        if (is_at_alias(parser) ? !parse_alias(parser) : !parse_entry(parser, &entry))
            return false;
        apply_entry(parser, block, &entry, &stream);
    }
    if (is(block, "stream"))
        vector_push(parser->description->streams, stream);
    parser->description->clock_count += is(block, "clock");
    return take(parser, ";");
}

/* Returns the brace that closes the block in which `at` lies, or NULL. */
static const char *find_block_end(const char *at)
{
    for (size_t depth = 1;; at++) {
        at += strcspn(at, "{}\"/");
        if (!*at)
            return NULL;
        if (*at == '}' && --depth == 0)
            return at;
        depth += *at == '{';
        at = MAX(at, skip_quoted(at) - 1);
    }
}

/* Reads the entries of an event block up to its first type, and skims the rest. */
static bool locate_event(Parser *parser)
{
    EventDeclaration event = {.name = ""};
    if (!take(parser, "{"))
        return false;
    event.text = parser->token.text;
    while (!is(parser->token, "}")) {
        Token key = advance(parser);
        if (!take(parser, "="))
            break;
        Token value = advance(parser);
        if (is(key, "name"))
            event.name = text_of(parser, value);
        else if (is(key, "id"))
            event.id = number_of(value);
        else if (is(key, "stream_id"))
            event.stream_class = number_of(value);
        if (!take(parser, ";"))
            return false;
        event.text = parser->token.text;
    }
    const char *end = find_block_end(event.text);
    if (!end)
        return false;
    event.size = (size_t)(end - event.text);
    seek(parser, end + 1);
    vector_push(parser->description->events, event);
    return take(parser, ";");
}

static bool parse_declaration(Parser *parser)
{
    Token first = parser->token;
    if (take(parser, "event"))
        return locate_event(parser);
    if (is(first, "trace") || is(first, "env") || is(first, "clock") || is(first, "callsite"))
        return parse_block(parser);
    bool is_whole = is(first, "stream")   ? parse_block(parser)
                    : is_at_alias(parser) ? parse_alias(parser)
                                          : parse_type(parser, false) && take(parser, ";");
    Description *description = parser->description;
    description->digest =
        id_from_bytes(first.text, (size_t)(parser->token.text - first.text), description->digest);
    return is_whole;
}

/* Passes the sound event blocks that come next, and stops before any other. */
static void locate_run(Parser *parser)
{
    Description *description = parser->description;
    const char *known_end = event_run_recall(description, parser->token.text);
    if (known_end)
        seek(parser, known_end);
    const char *start = parser->token.text;
    size_t first = description->events.length;
    size_t count = first;
    while (take(parser, "event") && locate_event(parser))
        count++;
    description->events.length = count;
    const char *end = start;
    if (count > first) { /* The run ends with the semicolon after its last brace. */
        seek(parser,
             vector_last(description->events).text + vector_last(description->events).size + 1);
        end = parser->at;
        event_run_remember(description, first, start, end);
    }
    seek(parser, end);
}

void tsdl_parse(Description *description, DescriptionExtent extent)
{
    Parser parser = {.description = description};
    description->clock_hz = NS_PER_SECOND;
    seek(&parser, description->text->str);
    while (parser.token.size > 0) {
        if (extent == DESCRIBE_ALL && is(parser.token, "event"))
            locate_run(&parser);
        const char *start = parser.token.text;
        parser.nesting = 0;
        if (parser.token.size > 0 && !parse_declaration(&parser)) {
            description->is_damaged = true;
            const char *next = description->streams.length ? strstr(start, "\nevent {") : NULL;
            if (!next)
                return;
            seek(&parser, next);
        }
        if (extent == DESCRIBE_HEAD && description->events.length > 0)
            return;
    }
}

bool tsdl_parse_event(Description *description, const EventDeclaration *event, EventTypes *types)
{
    Parser parser = {.description = description};
    seek(&parser, event->text);
    while (!is(parser.token, "}")) {
        Entry entry = {0};
        if (is_at_alias(&parser) ? !parse_alias(&parser) : !parse_entry(&parser, &entry))
            return false;
        if (is(entry.key, "fields"))
            types->payload = entry.type;
        else if (is(entry.key, "context"))
            types->context = entry.type;
    }
    return true;
}
