#include "expr/qualifiers.h"

#include "base/diagnose.h"

enum { MOST_VALUES_SHOWN = 16 };

static const char *find_value(const QualifierRule *rule, const char *value)
{
    const char *found = NULL;
    for (guint i = 0; i < rule->values->len; i++) {
        const char *valid = rule->values->pdata[i];
        if (g_str_equal(valid, value))
            return valid;
        if (g_ascii_strcasecmp(valid, value) == 0)
            found = valid;
    }
    return found;
}

static QualifierRule *find_rule(const QualifierRules *rules, const char *name)
{
    FOR_EACH (rule, *rules)
        if (g_ascii_strcasecmp(rule->name, name) == 0)
            return rule;
    return NULL;
}

QualifierRule *qualifier_rules_add(QualifierRules *rules, const char *name, const char *value)
{
    QualifierRule *rule = find_rule(rules, name);
    if (!rule) {
        g_assert(rules->length < MAX_QUALIFIERS);
        rule = vector_push(*rules, (QualifierRule){.name = name, .values = g_ptr_array_new()});
    }
    const char *interned = g_intern_string(value);
    if (!rule->known)
        rule->known = g_hash_table_new(NULL, NULL);
    if (value && g_hash_table_add(rule->known, (char *)interned))
        g_ptr_array_add(rule->values, (char *)interned);
    return rule;
}

void qualifier_rules_add_number(QualifierRules *rules, const char *name, int64_t value)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRId64, value);
    qualifier_rules_add(rules, name, text);
}

void qualifier_rules_clear(QualifierRules *rules)
{
    FOR_EACH (rule, *rules) {
        g_clear_pointer(&rule->values, g_ptr_array_unref);
        g_clear_pointer(&rule->known, g_hash_table_unref);
    }
    vector_free(*rules);
}

/* Numbers come in their order. */
static int compare_values(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b) && strlen(a) != strlen(b))
        return COMPARE(strlen(a), strlen(b));
    return strcmp(a, b);
}

static char *list_values(const QualifierRule *rule, bool may_cut)
{
    GString *list = g_string_new(NULL);
    guint count = rule->values ? rule->values->len : 0;
    if (count > 0)
        g_ptr_array_sort(rule->values, compare_values);
    for (guint i = 0; i < count; i++) {
        if (may_cut && i == MOST_VALUES_SHOWN && i + 1 < count) {
            g_string_append(list, ",...");
            i = count - 1;
        }
        g_string_append_printf(list, i ? ",%s" : "%s", (const char *)rule->values->pdata[i]);
    }
    return g_string_free(list, FALSE);
}

char *qualifier_rules_describe(const QualifierRules *rules, bool for_people)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (rule, *rules) {
        if (rule->values && rule->values->len == 0)
            continue;
        g_autofree char *values = list_values(rule, for_people);
        const char *need = rule->is_mandatory ? N_("mandatory") : N_("optional");
        g_string_append_printf(text, "%s%s=%s (%s)", text->len ? ":" : "", rule->name, values,
                               for_people ? _(need) : need);
    }
    return g_string_free(text, FALSE);
}

static bool fail_as_unknown(const QualifierRules *rules, const char *name, GError **error)
{
    Suggestion suggestion = {.word = name};
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (rule, *rules) {
        g_string_append_printf(names, names->len ? ", %s" : "%s", rule->name);
        suggestion_offer(&suggestion, rule->name);
    }
    g_set_error(error, THAPI_ERROR, ERROR_FAILED,
                _("unknown qualifier '%s'; the valid ones are %s"), name, names->str);
    return error_suggest(error, &suggestion);
}

bool qualifiers_add(Qualifiers *given, const QualifierRules *rules, const char *token,
                    GError **error)
{
    g_auto(GStrv) parts = g_strsplit(token, "=", 2);
    if (!parts[0] || !parts[1])
        return FAIL(error, _("'%s' is no qualifier: write NAME=VALUE"), token);
    const QualifierRule *rule = find_rule(rules, g_strstrip(parts[0]));
    if (!rule)
        return fail_as_unknown(rules, parts[0], error);
    size_t place = (size_t)(rule - rules->at);
    const char *written = g_strstrip(parts[1]);
    const char *value = rule->values ? find_value(rule, written) : g_intern_string(written);
    if (given->names[place] || !value) {
        g_autofree char *values = list_values(rule, true);
        if (given->names[place])
            return FAIL(error, _("the qualifier %s is given twice; give one of %s"), rule->name,
                        values);
        return *values ? FAIL(error, _("there is no %s '%s'; the valid values are %s"), rule->name,
                              written, values)
                       : FAIL(error, _("there is no %s here"), rule->name);
    }
    given->names[place] = g_intern_static_string(rule->name);
    given->values[place] = value;
    return true;
}

bool qualifiers_check_mandatory(const Qualifiers *given, const QualifierRules *rules,
                                GError **error)
{
    FOR_EACH (rule, *rules) {
        if (rule->is_mandatory && !qualifiers_get(given, rule->name)) {
            g_autofree char *values = list_values(rule, true);
            return FAIL(error, _("the qualifier %s is mandatory; give one of %s"), rule->name,
                        values);
        }
    }
    return true;
}

const char *qualifiers_get(const Qualifiers *given, const char *name)
{
    for (size_t i = 0; i < MAX_QUALIFIERS; i++)
        if (given->names[i] && g_str_equal(given->names[i], name))
            return given->values[i];
    return NULL;
}

bool qualifiers_equal(const Qualifiers *a, const Qualifiers *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

void qualifiers_append(GString *out, const Qualifiers *given)
{
    for (size_t i = 0; i < MAX_QUALIFIERS; i++)
        if (given->names[i])
            g_string_append_printf(out, ":%s=%s", given->names[i], given->values[i]);
}
