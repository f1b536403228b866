#include "base/bounds.h"
#include "base/diagnose.h"
#include "expr/expr-tree.h"

enum { MAX_NODES = 1 << 16 };

typedef struct {
    Expr *expr;
    const ExprScope *scope;
    const char *text, *at;
    unsigned nesting;
    GError **error;
} Parser;

typedef struct {
    const char *sign;
    Operator op;
    int precedence;
} Infix;

enum { COMPARISON = 7 };

/* Longer signs come before their prefixes. */
static const Infix infixes[] = {
    {"||", OP_OR, 1},
    {"&&", OP_AND, 2},
    {"|", OP_BIT_OR, 3},
    {"^", OP_BIT_XOR, 4},
    {"&", OP_BIT_AND, 5},
    {"==", OP_EQUAL, 6},
    {"!=", OP_NOT_EQUAL, 6},
    {"=~", OP_MATCH, 6},
    {"!~", OP_NOT_MATCH, 6},
    {"<<", OP_SHIFT_LEFT, 8},
    {">>", OP_SHIFT_RIGHT, 8},
    {"<=", OP_LESS_EQUAL, COMPARISON},
    {">=", OP_GREATER_EQUAL, COMPARISON},
    {"<", OP_LESS, COMPARISON},
    {">", OP_GREATER, COMPARISON},
    {"IN", OP_IN, COMPARISON},
    {"SOME IN", OP_SOME_IN, COMPARISON},
    {"ORDERED IN", OP_ORDERED_IN, COMPARISON},
    {"+", OP_ADD, 9},
    {"-", OP_SUBTRACT, 9},
    {"*", OP_MULTIPLY, 10},
    {"/", OP_DIVIDE, 10},
    {"%", OP_REMAINDER, 10},
};

static ExprNode *parse_choice(Parser *parser);

static bool is_pure(Dimension dimension)
{
    return same_dimension(dimension, (Dimension){0});
}

static size_t position(Parser *parser)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    return (size_t)(parser->at - parser->text);
}

static ExprNode *locate(const Parser *parser, size_t offset)
{
    error_point_at(parser->error, parser->text, offset);
    return NULL;
}

static ExprNode *reject(const Parser *parser, size_t offset, const char *cause)
{
    g_set_error_literal(parser->error, THAPI_ERROR, ERROR_FAILED, cause);
    return locate(parser, offset);
}

static ExprNode *reject_as_too_deep(Parser *parser)
{
    g_set_error(parser->error, THAPI_ERROR, ERROR_LIMIT,
                _("the expression is nested deeper than the limit of %d"), MAX_EXPRESSION_NESTING);
    return locate(parser, position(parser));
}

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Takes `sign` if it is next. Words ignore case, and a blank stands for one or more. */
static bool take(Parser *parser, const char *sign)
{
    const char *at = parser->text + position(parser);
    for (; *sign; sign++, at++) {
        if (*sign == ' ' && g_ascii_isspace(*at))
            at += strspn(at + 1, " \t");
        else if (g_ascii_toupper(*at) != *sign)
            return false;
    }
    if (g_ascii_isalpha(at[-1]) && is_name_character(*at))
        return false;
    parser->at = at;
    return true;
}

static ExprNode *add_node(Parser *parser, ExprNode node)
{
    Expr *expr = parser->expr;
    for (size_t i = 0; i < G_N_ELEMENTS(node.operands); i++) {
        if (node.operands[i]) {
            node.varies |= node.operands[i]->varies;
            node.depth = MAX(node.depth, node.operands[i]->depth + 1);
        }
    }
    /* A long chain of || or a long list is deep too, but cheap: allow it more. */
    if (node.depth > 10 * MAX_EXPRESSION_NESTING || expr->nodes.length >= MAX_NODES)
        return reject_as_too_deep(parser);
    node.index = (uint32_t)expr->nodes.length;
    node.slot = NO_INDEX;
    ExprNode *added = g_new(ExprNode, 1);
    *added = node;
    return *vector_push(expr->nodes, added);
}

static ExprNode *add_constant(Parser *parser, size_t offset, ExprValue value, Unit unit)
{
    return add_node(parser, (ExprNode){.op = OP_CONSTANT,
                                       .type = value.type == EXPR_REAL ? EXPR_INTEGER : value.type,
                                       .dimension = dimension_of(unit),
                                       .offset = offset,
                                       .constant = value});
}

static ExprNode *parse_number(Parser *parser)
{
    size_t offset = position(parser);
    Quantity quantity;
    if (!quantity_scan(parser->at, &parser->at, &quantity, parser->error))
        return locate(parser, offset);
    ExprValue value = expr_real(quantity.value);
    if (parser->scope->is_formula && quantity.unit == UNIT_NANOSECONDS)
        value.real /= 1e9;
    else if (!parser->scope->is_formula && quantity.is_integer)
        value = expr_integer(quantity.integer);
    return add_constant(parser, offset, value, quantity.unit);
}

/* A backslash quotes only the closing quote, so regular expressions are written as they are. */
static ExprNode *parse_string(Parser *parser)
{
    size_t offset = position(parser);
    char quote = *parser->at++;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *parser->at != quote; parser->at++) {
        if (!*parser->at)
            return reject(parser, offset, _("the string is not closed"));
        if (parser->at[0] == '\\' && parser->at[1] == quote)
            parser->at++;
        else if (parser->at[0] == '\\' && parser->at[1] == '\\')
            g_string_append_c(text, *parser->at++);
        g_string_append_c(text, *parser->at);
    }
    parser->at++;
    const char *kept = g_string_chunk_insert(parser->expr->texts, text->str);
    return add_constant(parser, offset, expr_text(kept), UNIT_NONE);
}

static ExprNode *make_pattern(Parser *parser, ExprNode *node, bool whole)
{
    if (node->op != OP_CONSTANT || node->type != EXPR_TEXT)
        return reject(parser, node->offset, _("expected a regular expression in quotes"));
    GRegex *regex = pattern_compile(node->constant.text, whole, parser->error);
    if (!regex)
        return locate(parser, node->offset);
    node->constant = (ExprValue){.type = EXPR_PATTERN, .pattern = regex};
    node->type = EXPR_PATTERN;
    return node;
}

static ExprNode *parse_text(Parser *parser)
{
    ExprNode *node = parse_choice(parser);
    size_t offset = position(parser);
    if (!node || !*parser->at)
        return node;
    return reject(parser, offset,
                  *parser->at == '='   ? _("expected an operator; equality is ==")
                  : *parser->at == ')' ? _("this ) closes nothing")
                                       : _("expected an operator"));
}

static ExprNode *bind_name(Parser *parser, const char *word, size_t offset)
{
    ExprName name = {.type = EXPR_INTEGER};
    if (!parser->scope->bind(word, &name, parser->scope->data, parser->error))
        return locate(parser, offset);
    if (name.definition) {
        Parser inner = *parser;
        inner.text = inner.at = name.definition;
        ExprNode *node = parse_text(&inner);
        if (node)
            node->offset = offset;
        return node;
    }
    return add_node(parser, (ExprNode){.op = OP_NAME,
                                       .type = name.type,
                                       .dimension = dimension_of(name.unit),
                                       .varies = name.varies,
                                       .offset = offset,
                                       .name = name});
}

static bool holds_text(const ExprNode *node)
{
    if (node->op == OP_LIST)
        return holds_text(node->operands[0]);
    return node->type != EXPR_INTEGER;
}

/* Makes a name that is both a number and a text, such as a host, suit the other operand. */
static void read_as_text(ExprNode *node, const ExprNode *other)
{
    if (node->op == OP_NAME && node->name.has_text && holds_text(other)) {
        node->name.id = node->name.text_id;
        node->type = EXPR_TEXT;
    }
}

static const char *check_comparison(Operator op, ExprNode *left, ExprNode *right)
{
    bool takes_lists = op >= OP_IN && op <= OP_ORDERED_IN;
    bool orders = op >= OP_LESS && op <= OP_GREATER_EQUAL;
    read_as_text(left, right);
    read_as_text(right, left);
    if (!takes_lists && (left->type == EXPR_LIST || right->type == EXPR_LIST))
        return _("a list needs IN, SOME IN or ORDERED IN");
    if (holds_text(left) != holds_text(right))
        return _("this compares a number with text");
    if (orders && (left->type == EXPR_PATTERN || right->type == EXPR_PATTERN))
        return _("a pattern has no order");
    if (orders && left->op >= OP_LESS && left->op <= OP_GREATER_EQUAL)
        return _("comparisons do not chain; join them with &&");
    return NULL;
}

static ExprNode *add_infix(Parser *parser, Operator op, size_t offset, ExprNode *left,
                           ExprNode *right)
{
    ExprNode node = {.op = op, .type = EXPR_INTEGER, .offset = offset, .operands = {left, right}};
    if (op >= OP_MATCH && right->type != EXPR_PATTERN && !make_pattern(parser, right, false))
        return NULL;
    const char *mistake = NULL;
    if (op >= OP_EQUAL)
        mistake = check_comparison(op, left, right);
    else if (holds_text(left) || holds_text(right) || left->type == EXPR_LIST ||
             right->type == EXPR_LIST)
        mistake = _("this operator takes numbers or conditions");
    Dimension a = left->dimension;
    Dimension b = right->dimension;
    if (op == OP_MULTIPLY || op == OP_DIVIDE) {
        int sign = op == OP_MULTIPLY ? 1 : -1;
        node.dimension = (Dimension){a.time + sign * b.time, a.bytes + sign * b.bytes,
                                     a.energy + sign * b.energy};
    } else if (op >= OP_REMAINDER) {
        if (!mistake && !is_pure(a) && !is_pure(b) && !same_dimension(a, b) &&
            (left->op == OP_CONSTANT || left->op == OP_NAME) &&
            (right->op == OP_CONSTANT || right->op == OP_NAME))
            mistake = _("the two sides have different units");
        if (op < OP_EQUAL)
            node.dimension = is_pure(a) ? b : a;
    }
    return mistake ? reject(parser, offset, mistake) : add_node(parser, node);
}

/* Parses what follows an opening parenthesis: one expression, or a list. */
static ExprNode *parse_parenthesis(Parser *parser, size_t opening)
{
    ExprNode *item = parse_choice(parser);
    ExprNode *list = NULL;
    while (item) {
        bool goes_on = take(parser, ",");
        if (!goes_on && !take(parser, ")"))
            return *parser->at ? reject(parser, position(parser), _("expected an operator or )"))
                               : reject(parser, opening, _("this ( is not closed"));
        if (!goes_on && !list)
            return item;
        if (item->type == EXPR_LIST || (list && holds_text(list) != holds_text(item)))
            return reject(parser, item->offset, _("a list holds either numbers or texts"));
        list = add_node(parser, (ExprNode){.op = OP_LIST,
                                           .type = EXPR_LIST,
                                           .offset = opening,
                                           .operands = {item, list}});
        if (!goes_on || !list)
            return list;
        item = parse_choice(parser);
    }
    return NULL;
}

static ExprNode *parse_call(Parser *parser, const char *function, size_t offset)
{
    bool is_under = g_ascii_strcasecmp(function, "under") == 0;
    if (!is_under && g_ascii_strcasecmp(function, "FNAME") != 0)
        return reject(parser, offset, _("unknown function; there are under() and FNAME()"));
    ExprNode *argument = parse_parenthesis(parser, position(parser) - 1);
    if (!argument || !make_pattern(parser, argument, !is_under))
        return NULL;
    if (!is_under)
        return argument;
    ExprNode *stack = bind_name(parser, "STACK", offset);
    return stack ? add_infix(parser, OP_SOME_IN, offset, argument, stack) : NULL;
}

static ExprNode *parse_word(Parser *parser)
{
    size_t offset = position(parser);
    const char *start = parser->at;
    while (is_name_character(*parser->at) || (parser->scope->is_formula && *parser->at == '.'))
        parser->at++;
    g_autofree char *word = g_strndup(start, (size_t)(parser->at - start));
    if (take(parser, "("))
        return parse_call(parser, word, offset);
    bool is_true = g_ascii_strcasecmp(word, "true") == 0;
    if (is_true || g_ascii_strcasecmp(word, "false") == 0)
        return add_constant(parser, offset, expr_integer(is_true), UNIT_NONE);
    return bind_name(parser, word, offset);
}

static ExprNode *parse_operand(Parser *parser)
{
    size_t offset = position(parser);
    char next = *parser->at;
    if (g_ascii_isdigit(next) || next == '.')
        return parse_number(parser);
    if (next == '"' || next == '\'')
        return parse_string(parser);
    if (is_name_character(next))
        return parse_word(parser);
    if (take(parser, "("))
        return parse_parenthesis(parser, offset);
    if (!next || !strchr("!-~+", next))
        return reject(parser, offset, _("expected a name, a number or a string"));
    parser->at++;
    if (++parser->nesting > MAX_EXPRESSION_NESTING)
        return reject_as_too_deep(parser);
    ExprNode *operand = parse_operand(parser);
    parser->nesting--;
    if (operand && operand->type != EXPR_INTEGER)
        return reject(parser, offset, _("this operator takes numbers or conditions"));
    if (!operand || next == '+')
        return operand;
    return add_node(parser,
                    (ExprNode){.op = next == '!'   ? OP_NOT
                                     : next == '-' ? OP_NEGATE
                                                   : OP_COMPLEMENT,
                               .type = EXPR_INTEGER,
                               .dimension = next == '-' ? operand->dimension : (Dimension){0},
                               .offset = offset,
                               .operands = {operand}});
}

static const Infix *take_infix(Parser *parser, int least_precedence)
{
    const char *before = parser->at;
    for (size_t i = 0; i < G_N_ELEMENTS(infixes); i++) {
        if (take(parser, infixes[i].sign)) {
            if (infixes[i].precedence >= least_precedence)
                return &infixes[i];
            break;
        }
    }
    parser->at = before;
    return NULL;
}

static ExprNode *parse_infixes(Parser *parser, int least_precedence)
{
    ExprNode *left = parse_operand(parser);
    while (left) {
        size_t offset = position(parser);
        const Infix *infix = take_infix(parser, least_precedence);
        if (!infix)
            break;
        ExprNode *right = parse_infixes(parser, infix->precedence + 1);
        left = right ? add_infix(parser, infix->op, offset, left, right) : NULL;
    }
    return left;
}

static ExprNode *parse_branches(Parser *parser, ExprNode *condition)
{
    ExprNode *yes = parse_choice(parser);
    if (yes && !take(parser, ":"))
        return reject(parser, position(parser), _("expected the : of ?:"));
    ExprNode *no = yes ? parse_choice(parser) : NULL;
    if (!no)
        return NULL;
    if (condition->type != EXPR_INTEGER || yes->type != no->type || yes->type == EXPR_LIST)
        return reject(parser, no->offset, _("?: takes a condition, then two numbers or two texts"));
    return add_node(parser, (ExprNode){.op = OP_CHOOSE,
                                       .type = yes->type,
                                       .dimension = yes->dimension,
                                       .offset = condition->offset,
                                       .operands = {condition, yes, no}});
}

static ExprNode *parse_choice(Parser *parser)
{
    if (++parser->nesting > MAX_EXPRESSION_NESTING)
        return reject_as_too_deep(parser);
    ExprNode *node = parse_infixes(parser, 1);
    if (node && take(parser, "?"))
        node = parse_branches(parser, node);
    parser->nesting--;
    return node;
}

/* Gives a slot to each largest part that does not vary. */
static void assign_slots(Expr *expr, ExprNode *node)
{
    if (!node->varies) {
        if (node->op != OP_CONSTANT)
            node->slot = expr->slot_count++;
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(node->operands) && node->operands[i]; i++)
        assign_slots(expr, node->operands[i]);
}

Expr *expr_parse(const char *text, const ExprScope *scope, GError **error)
{
    g_autoptr(Expr) expr = g_new0(Expr, 1);
    expr->texts = g_string_chunk_new(64);
    Parser parser = {.expr = expr, .scope = scope, .text = text, .at = text, .error = error};
    expr->root = parse_text(&parser);
    if (!expr->root)
        return NULL;
    assign_slots(expr, expr->root);
    return g_steal_pointer(&expr);
}
