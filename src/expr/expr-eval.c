#include "base/id-map.h"
#include "expr/expr-tree.h"

#include <math.h>

struct Evaluator {
    const Expr *expr;
    ExprResolver resolve;
    const void *subject;
    ExprValue *folding;     /* The slots being filled, during expr_fold(). */
    const ExprValue *slots; /* The slots being read, during expr_finish(). */
    ExprList *lists;        /* By node: the cell of a list written in the expression. */
    IdMap matches;          /* (pattern, address of a text or of a caller's list) to the answer. */
    VECTOR(GRegex *) patterns;
};

static ExprValue evaluate(Evaluator *evaluator, const ExprNode *node);

Evaluator *evaluator_new(const Expr *expr, ExprResolver resolve)
{
    Evaluator *evaluator = g_new0(Evaluator, 1);
    evaluator->expr = expr;
    evaluator->resolve = resolve;
    evaluator->lists = g_new0(ExprList, expr->nodes.length);
    return evaluator;
}

void evaluator_free(Evaluator *evaluator)
{
    if (!evaluator)
        return;
    id_map_clear(&evaluator->matches);
    vector_free(evaluator->patterns);
    g_free(evaluator->lists);
    g_free(evaluator);
}

/* An address leaves the top 16 bits free for the number of a pattern. */
static uint64_t match_key(Evaluator *evaluator, GRegex *pattern, const void *address)
{
    size_t number = 0;
    while (number < evaluator->patterns.length && evaluator->patterns.at[number] != pattern)
        number++;
    if (number == evaluator->patterns.length)
        vector_push(evaluator->patterns, pattern);
    return (uint64_t)number << 48 ^ (uintptr_t)address;
}

static bool matches(Evaluator *evaluator, GRegex *pattern, const char *text)
{
    uint64_t key = match_key(evaluator, pattern, text);
    uint32_t answer = id_map_get(&evaluator->matches, key);
    if (answer == NO_INDEX) {
        answer = g_regex_match(pattern, text, 0, NULL) != FALSE;
        id_map_set(&evaluator->matches, key, answer);
    }
    return answer;
}

static ALWAYS_INLINE int order(ExprValue a, ExprValue b)
{
    if (a.type == EXPR_INTEGER && b.type == EXPR_INTEGER)
        return COMPARE(a.integer, b.integer);
    if (a.type == EXPR_TEXT)
        return strcmp(a.text, b.text);
    return COMPARE(expr_as_real(a), expr_as_real(b));
}

static bool equal(Evaluator *evaluator, ExprValue a, ExprValue b)
{
    if (a.type == EXPR_ABSENT || b.type == EXPR_ABSENT)
        return false;
    if (a.type == EXPR_PATTERN)
        return b.type == EXPR_TEXT && matches(evaluator, a.pattern, b.text);
    if (b.type == EXPR_PATTERN)
        return matches(evaluator, b.pattern, a.text);
    return order(a, b) == 0;
}

/* With `is_callers`, the list's cells last, so each is searched for a pattern only once. */
static bool contains(Evaluator *evaluator, const ExprList *list, bool is_callers, ExprValue item)
{
    bool remembers = is_callers && item.type == EXPR_PATTERN;
    uint32_t answer = NO_INDEX;
    for (const ExprList *cell = list; cell && answer == NO_INDEX; cell = cell->rest) {
        if (remembers)
            answer = id_map_get(&evaluator->matches, match_key(evaluator, item.pattern, cell));
        if (answer == NO_INDEX && equal(evaluator, item, cell->last))
            answer = true;
    }
    if (remembers && list)
        id_map_set(&evaluator->matches, match_key(evaluator, item.pattern, list), answer == true);
    return answer == true;
}

static bool contains_run(Evaluator *evaluator, const ExprList *list, const ExprList *run)
{
    for (; list && run; list = list->rest) {
        const ExprList *wanted = run;
        for (const ExprList *cell = list;
             cell && wanted && equal(evaluator, wanted->last, cell->last); cell = cell->rest)
            wanted = wanted->rest;
        if (!wanted)
            return true;
    }
    return false;
}

static bool is_in(Evaluator *evaluator, const ExprNode *node, ExprValue a, ExprValue b)
{
    const ExprList single_a = {.last = a};
    const ExprList single_b = {.last = b};
    const ExprList *items = a.type == EXPR_LIST ? a.list : &single_a;
    const ExprList *list = b.type == EXPR_LIST ? b.list : &single_b;
    if (node->op == OP_ORDERED_IN)
        return contains_run(evaluator, list, items);
    bool is_callers = b.type == EXPR_LIST && node->operands[1]->op == OP_NAME;
    bool wants_all = node->op == OP_IN;
    for (const ExprList *item = items; item; item = item->rest)
        if (contains(evaluator, list, is_callers, item->last) != wants_all)
            return !wants_all;
    return wants_all && items;
}

static ExprValue real_arithmetic(Operator op, double a, double b)
{
    double result = op == OP_ADD        ? a + b
                    : op == OP_SUBTRACT ? a - b
                    : op == OP_MULTIPLY ? a * b
                    : op == OP_DIVIDE   ? a / b
                                        : fmod(a, b);
    return isfinite(result) ? expr_real(result) : expr_absent();
}

static ExprValue arithmetic(Operator op, ExprValue a, ExprValue b)
{
    int64_t result = 0;
    if (a.type == EXPR_INTEGER && b.type == EXPR_INTEGER) {
        if ((op == OP_ADD && !__builtin_add_overflow(a.integer, b.integer, &result)) ||
            (op == OP_SUBTRACT && !__builtin_sub_overflow(a.integer, b.integer, &result)) ||
            (op == OP_MULTIPLY && !__builtin_mul_overflow(a.integer, b.integer, &result)))
            return expr_integer(result);
        if ((op == OP_DIVIDE || op == OP_REMAINDER) && b.integer != 0 && b.integer != -1)
            return expr_integer(op == OP_DIVIDE ? a.integer / b.integer : a.integer % b.integer);
    }
    return real_arithmetic(op, expr_as_real(a), expr_as_real(b));
}

static uint64_t bits_of(ExprValue value)
{
    return (uint64_t)(value.type == EXPR_INTEGER ? value.integer : round_bounded(value.real));
}

static ExprValue bitwise(Operator op, uint64_t a, uint64_t b)
{
    if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT)
        return expr_integer(b >= 64 ? 0 : (int64_t)(op == OP_SHIFT_LEFT ? a << b : a >> b));
    return expr_integer((int64_t)(op == OP_BIT_OR ? a | b : op == OP_BIT_AND ? a & b : a ^ b));
}

/* Spares a call for the leaves, which are most operands. */
static ALWAYS_INLINE ExprValue operand(Evaluator *evaluator, const ExprNode *node)
{
    if (node->op == OP_CONSTANT)
        return node->constant;
    if (evaluator->slots && node->slot != NO_INDEX && node->op != OP_LIST)
        return evaluator->slots[node->slot];
    if (evaluator->slots && node->op == OP_NAME)
        return evaluator->resolve(node->name.id, evaluator->subject);
    ExprValue value = evaluate(evaluator, node);
    if (evaluator->folding && node->slot != NO_INDEX)
        evaluator->folding[node->slot] = value;
    return value;
}

static ExprValue evaluate_infix(Evaluator *evaluator, const ExprNode *node)
{
    ExprValue a = operand(evaluator, node->operands[0]);
    ExprValue b = operand(evaluator, node->operands[1]);
    if (a.type == EXPR_ABSENT || b.type == EXPR_ABSENT)
        return node->op >= OP_EQUAL ? expr_integer(false) : expr_absent();
    if (a.type == EXPR_PENDING || b.type == EXPR_PENDING)
        return (ExprValue){.type = EXPR_PENDING};
    switch (node->op) {
    case OP_LESS:
        return expr_integer(order(a, b) < 0);
    case OP_LESS_EQUAL:
        return expr_integer(order(a, b) <= 0);
    case OP_GREATER:
        return expr_integer(order(a, b) > 0);
    case OP_GREATER_EQUAL:
        return expr_integer(order(a, b) >= 0);
    case OP_EQUAL:
    case OP_MATCH:
        return expr_integer(equal(evaluator, a, b));
    case OP_NOT_EQUAL:
    case OP_NOT_MATCH:
        return expr_integer(!equal(evaluator, a, b));
    case OP_IN:
    case OP_SOME_IN:
    case OP_ORDERED_IN:
        return expr_integer(is_in(evaluator, node, a, b));
    default:
        return node->op < OP_REMAINDER ? bitwise(node->op, bits_of(a), bits_of(b))
                                       : arithmetic(node->op, a, b);
    }
}

/* An operand that settles the result ends the evaluation, even if the other is pending. */
static ExprValue evaluate_logic(Evaluator *evaluator, const ExprNode *node)
{
    bool settling = node->op == OP_OR;
    bool is_pending = false;
    for (size_t i = 0; i < 2; i++) {
        ExprValue value = operand(evaluator, node->operands[i]);
        if (value.type == EXPR_PENDING)
            is_pending = true;
        else if (expr_is_true(value) == settling)
            return expr_integer(settling);
    }
    return is_pending ? (ExprValue){.type = EXPR_PENDING} : expr_integer(!settling);
}

static ExprValue evaluate_list(Evaluator *evaluator, const ExprNode *node)
{
    ExprValue last = operand(evaluator, node->operands[0]);
    ExprValue rest = {.type = EXPR_LIST};
    if (node->operands[1])
        rest = operand(evaluator, node->operands[1]);
    if (last.type == EXPR_PENDING || rest.type == EXPR_PENDING)
        return (ExprValue){.type = EXPR_PENDING};
    evaluator->lists[node->index] = (ExprList){.last = last, .rest = rest.list};
    return (ExprValue){.type = EXPR_LIST, .list = &evaluator->lists[node->index]};
}

static ExprValue evaluate_choice(Evaluator *evaluator, const ExprNode *node)
{
    ExprValue condition = operand(evaluator, node->operands[0]);
    if (condition.type != EXPR_PENDING)
        return operand(evaluator, node->operands[expr_is_true(condition) ? 1 : 2]);
    operand(evaluator, node->operands[1]); /* Either may be needed later: fill their slots. */
    operand(evaluator, node->operands[2]);
    return condition;
}

static ExprValue evaluate_prefix(Evaluator *evaluator, const ExprNode *node)
{
    ExprValue value = operand(evaluator, node->operands[0]);
    if (value.type == EXPR_PENDING)
        return value;
    if (node->op == OP_NOT)
        return expr_integer(!expr_is_true(value));
    if (value.type == EXPR_ABSENT)
        return value;
    return node->op == OP_NEGATE ? arithmetic(OP_SUBTRACT, expr_integer(0), value)
                                 : expr_integer((int64_t)~bits_of(value));
}

static ExprValue evaluate(Evaluator *evaluator, const ExprNode *node)
{
    switch (node->op) {
    case OP_NAME:
        return node->varies ? (ExprValue){.type = EXPR_PENDING}
                            : evaluator->resolve(node->name.id, evaluator->subject);
    case OP_LIST:
        return evaluate_list(evaluator, node);
    case OP_NOT:
    case OP_NEGATE:
    case OP_COMPLEMENT:
        return evaluate_prefix(evaluator, node);
    case OP_CHOOSE:
        return evaluate_choice(evaluator, node);
    case OP_OR:
    case OP_AND:
        return evaluate_logic(evaluator, node);
    default:
        return evaluate_infix(evaluator, node);
    }
}

ExprValue expr_fold(Evaluator *evaluator, const void *subject, ExprValue *slots)
{
    evaluator->subject = subject;
    evaluator->folding = slots;
    evaluator->slots = NULL;
    return operand(evaluator, evaluator->expr->root);
}

ExprValue expr_finish(Evaluator *evaluator, const void *subject, const ExprValue *slots)
{
    static const ExprValue no_slots[1];
    evaluator->subject = subject;
    evaluator->folding = NULL;
    evaluator->slots = slots ? slots : no_slots;
    return operand(evaluator, evaluator->expr->root);
}
