#include "base/bounds.h"
#include "expr/expr.h"
#include "unit.h"

/* The one record that the expressions below are about. */
static const ExprList stack_main = {{.type = EXPR_TEXT, .text = "main"}, NULL};
static const ExprList stack_solve = {{.type = EXPR_TEXT, .text = "solve"}, &stack_main};
static const ExprList stack_dgemm = {{.type = EXPR_TEXT, .text = "dgemm"}, &stack_solve};

static const struct {
    const char *word;
    ExprName name;
    ExprValue value;
} names[] = {
    {"two", {.type = EXPR_INTEGER}, {.type = EXPR_INTEGER, .integer = 2}},
    {"five", {.type = EXPR_INTEGER, .varies = true}, {.type = EXPR_INTEGER, .integer = 5}},
    {"duration",
     {.type = EXPR_INTEGER, .unit = UNIT_NANOSECONDS, .varies = true},
     {.type = EXPR_INTEGER, .integer = 2000000}},
    {"bytes", {.type = EXPR_INTEGER, .unit = UNIT_BYTES}, {.type = EXPR_ABSENT}},
    {"name", {.type = EXPR_TEXT}, {.type = EXPR_TEXT, .text = "dgemm"}},
    {"STACK", {.type = EXPR_LIST}, {.type = EXPR_LIST, .list = &stack_dgemm}},
    {"seven", {.definition = "two + five"}},
    {"circle", {.definition = "circle + 1"}},
};

static bool bind(const char *word, ExprName *meaning, void *data G_GNUC_UNUSED, GError **error)
{
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(names[i].word, word)) {
            *meaning = names[i].name;
            meaning->id = i;
            return true;
        }
    }
    return FAIL(error, "unknown name");
}

static ExprValue resolve(uint32_t id, const void *subject G_GNUC_UNUSED)
{
    return names[id].value;
}

static const ExprScope scope = {.bind = bind};

static ExprValue evaluate(const Expr *expr)
{
    g_autoptr(Evaluator) evaluator = evaluator_new(expr, resolve);
    g_autofree ExprValue *slots = g_new0(ExprValue, expr_slot_count(expr) + 1);
    ExprValue value = expr_fold(evaluator, NULL, slots);
    return value.type == EXPR_PENDING ? expr_finish(evaluator, NULL, slots) : value;
}

static void assert_value(const char *text, int64_t expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Expr) expr = expr_parse(text, &scope, &error);
    ck_assert_msg(expr != NULL, "%s", error ? error->message : "");
    ExprValue value = evaluate(expr);
    ck_assert_msg(value.type == EXPR_INTEGER && value.integer == expected, "%s is not %" PRId64,
                  text, expected);
}

/* The C compiler gives the expected value. */
#pragma GCC diagnostic ignored "-Wparentheses"
#define AS_IN_C(...) #__VA_ARGS__, (__VA_ARGS__)
enum { two = 2, five = 5 };

static const struct {
    const char *text;
    int64_t value;
} values[] = {
    {AS_IN_C(1 + two * 3)},
    {AS_IN_C(10 - five - two)},
    {AS_IN_C(17 / five * two + 17 % five)},
    {AS_IN_C(-17 / five)},
    {AS_IN_C(1 << two + 1)},
    {AS_IN_C(1 | 6 ^ five & 3)},
    {AS_IN_C(1 || 0 && 0)},
    {AS_IN_C(-1 < 0 == 1)},
    {AS_IN_C(~five + !two)},
    {AS_IN_C(0            ? 1
             : five > two ? 0x10
                          : 3)},
    {"seven * 2", 14},
    {"duration > 1.5ms && duration <= 2000us", true},
    {"name == 'dgemm' && name != \"dgem\"", true},
    {"name =~ 'gem' && name !~ '^gem'", true},
    {"two IN (1, 2) && !(five IN (1, 2))", true},
    {"under('olv') && under('dgemm') && !under('^olv')", true},
    {"FNAME('solve') SOME IN STACK && two == 2", true},
    {"FNAME('xx|olve') SOME IN STACK", false},
    {"(FNAME('main'), FNAME('dgemm')) IN STACK", true},
    {"(FNAME('main'), FNAME('solve')) ORDERED IN STACK", true},
    {"(FNAME('main'), FNAME('dgemm')) ORDERED IN STACK", false},
    {"(FNAME('solve'), FNAME('main')) ORDERED IN STACK", false},
    {"bytes == 0 || bytes != 0 || bytes + 1 > 0", false},
    {"!(bytes > 0)", true},
    {"five / 0 == 0 || five % 0 == 0", false},
};

START_TEST(expression_has_its_value)
{
    assert_value(values[_i].text, values[_i].value);
}
END_TEST

/* Each mistake is at the @, which is no part of the expression. */
static const struct {
    const char *text, *cause;
} mistakes[] = {
    {"@", "expected a name"},
    {"two +@", "expected a name"},
    {"two @= 2", "equality is =="},
    {"two == @nosuch", "unknown name"},
    {"@(two + 1", "not closed"},
    {"two@)", "closes nothing"},
    {"name == @'open", "not closed"},
    {"name @== 2", "number with text"},
    {"name =~ @'('", "regular expression"},
    {"1 < two @< 3", "do not chain"},
    {"duration @> 4MiB", "different units"},
    {"duration > @4parsecs", "unknown unit"},
};

START_TEST(mistake_is_named_and_pointed_at)
{
    g_auto(GStrv) halves = g_strsplit(mistakes[_i].text, "@", 2);
    g_autofree char *text = g_strjoinv("", halves);
    g_autofree char *caret = g_strdup_printf("%s\n    %*s^", text, (int)strlen(halves[0]), "");
    g_autoptr(GError) error = NULL;
    g_autoptr(Expr) expr = expr_parse(text, &scope, &error);
    ck_assert_ptr_null(expr);
    assert_message_has(error, mistakes[_i].cause);
    assert_message_has(error, caret);
}
END_TEST

static const char *const deepeners[] = {"(", "!", "1?", "1+", "circle+"};

START_TEST(deep_nesting_is_refused)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 100 * MAX_EXPRESSION_NESTING; i++)
        g_string_append(text, deepeners[_i]);
    g_autoptr(GError) error = NULL;
    g_autoptr(Expr) expr = expr_parse(g_string_append(text, "1")->str, &scope, &error);
    ck_assert_ptr_null(expr);
    ck_assert(error_is(error, ERROR_LIMIT));
}
END_TEST

/* Appends a random expression over names that vary and names that do not; returns its value. */
static int64_t append_random(GString *text, GRand *random, int depth)
{
    if (depth == 0) {
        int leaf = g_rand_int_range(random, 0, 3);
        g_string_append(text, leaf == 0 ? "0" : leaf == 1 ? "two" : "five");
        return leaf == 0 ? 0 : leaf == 1 ? two : five;
    }
    static const char *const signs[] = {"+", "-", "*", "&&", "||", "==", "^", "?1:"};
    int sign = g_rand_int_range(random, 0, G_N_ELEMENTS(signs));
    int64_t a = append_random(g_string_append(text, "("), random, depth - 1);
    int64_t b = append_random(g_string_append(text, signs[sign]), random,
                              g_rand_int_range(random, 0, depth));
    g_string_append(text, ")");
    return (int64_t[]){a + b, a - b, a * b, a && b, a || b, a == b, a ^ b, a ? 1 : b}[sign];
}

START_TEST(two_stages_give_the_plain_value)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < 50; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        int64_t value = append_random(text, random, 4);
        assert_value(text->str, value);
    }
}
END_TEST

START_TEST(any_tokens_give_a_value_or_an_error)
{
    static const char *const tokens[] = {"two",
                                         "five",
                                         "bytes",
                                         "name",
                                         "STACK",
                                         "'a'",
                                         "1.5",
                                         "0",
                                         "-1",
                                         "64",
                                         "9223372036854775807",
                                         "(",
                                         ")",
                                         ",",
                                         "+",
                                         "*",
                                         "/",
                                         "%",
                                         "<<",
                                         "==",
                                         "=~",
                                         " IN ",
                                         "?",
                                         ":",
                                         "FNAME('a')"};
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < 1000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 1, 6); count > 0; count--)
            g_string_append(text, tokens[g_rand_int_range(random, 0, G_N_ELEMENTS(tokens))]);
        g_autoptr(GError) error = NULL;
        g_autoptr(Expr) expr = expr_parse(text->str, &scope, &error);
        if (expr ? error || evaluate(expr).type == EXPR_PENDING : !error)
            ck_abort_msg("%s", text->str);
    }
}
END_TEST

void add_expr_tests(TCase *tcase)
{
    ADD_CASES(tcase, expression_has_its_value, values);
    ADD_CASES(tcase, mistake_is_named_and_pointed_at, mistakes);
    ADD_CASES(tcase, deep_nesting_is_refused, deepeners);
    ADD_PROPERTY(tcase, two_stages_give_the_plain_value);
    ADD_PROPERTY(tcase, any_tokens_give_a_value_or_an_error);
}
