/* expr.c: what a parsed expression tells of itself, and the values that it holds. */
#include "expr/expr-tree.h"

static const struct {
    Unit unit;
    Dimension dimension;
} dimensions[] = {
    {UNIT_NANOSECONDS, {1, 0, 0}},   {UNIT_BYTES, {0, 1, 0}},
    {UNIT_JOULES, {0, 0, 1}},        {UNIT_WATTS, {-1, 0, 1}},
    {UNIT_PER_SECOND, {-1, 0, 0}},   {UNIT_BYTES_PER_SECOND, {-1, 1, 0}},
    {UNIT_JOULE_SECONDS, {1, 0, 1}},
};

Dimension dimension_of(Unit unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dimensions); i++)
        if (dimensions[i].unit == unit)
            return dimensions[i].dimension;
    return (Dimension){0};
}

bool same_dimension(Dimension a, Dimension b)
{
    return a.time == b.time && a.bytes == b.bytes && a.energy == b.energy;
}

GRegex *pattern_compile(const char *text, bool whole, GError **error)
{
    g_autoptr(GError) cause = NULL;
    /* Names are bytes from a trace, and need not be UTF-8. */
    g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_RAW, 0, &cause);
    if (regex && whole) {
        g_autofree char *anchored = g_strdup_printf("^(?:%s)\\z", text);
        g_regex_unref(regex);
        regex = g_regex_new(anchored, G_REGEX_RAW, 0, &cause);
    }
    if (!regex)
        g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("bad regular expression: %s"),
                    cause->message);
    return g_steal_pointer(&regex);
}

void expr_free(Expr *expr)
{
    if (!expr)
        return;
    FOR_EACH (node, expr->nodes) {
        if ((*node)->constant.type == EXPR_PATTERN)
            g_regex_unref((*node)->constant.pattern);
        g_free(*node);
    }
    vector_free(expr->nodes);
    g_string_chunk_free(expr->texts);
    g_free(expr);
}

ExprType expr_type(const Expr *expr)
{
    return expr->root->type;
}

Unit expr_unit(const Expr *expr)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dimensions); i++)
        if (same_dimension(dimensions[i].dimension, expr->root->dimension))
            return dimensions[i].unit;
    return UNIT_NONE;
}

bool expr_varies(const Expr *expr)
{
    return expr->root->varies;
}

bool expr_uses(const Expr *expr, uint32_t name_id)
{
    FOR_EACH (node, expr->nodes)
        if ((*node)->op == OP_NAME && (*node)->name.id == name_id)
            return true;
    return false;
}

size_t expr_slot_count(const Expr *expr)
{
    return expr->slot_count;
}

void expr_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (; *text; text++)
        g_string_append_c(*text == '"' ? g_string_append_c(out, '\\') : out, *text);
    g_string_append_c(out, '"');
}
