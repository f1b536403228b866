#include "expr/qualifiers.h"
#include "unit.h"

static QualifierRules device_and_engine(void)
{
    QualifierRules rules = {0};
    qualifier_rules_add_number(&rules, "device", 10);
    qualifier_rules_add_number(&rules, "device", 2);
    qualifier_rules_add(&rules, "engine", "copy")->is_mandatory = true;
    return rules;
}

START_TEST(qualifiers_are_kept_in_the_order_of_their_rules)
{
    g_auto(QualifierRules) rules = device_and_engine();
    g_autoptr(GString) text = g_string_new(NULL);
    Qualifiers given = {0};
    ck_assert(!qualifiers_check_mandatory(&given, &rules, NULL));
    ck_assert(qualifiers_add(&given, &rules, "ENGINE = Copy", NULL));
    ck_assert(qualifiers_add(&given, &rules, "device=2", NULL));
    ck_assert(qualifiers_check_mandatory(&given, &rules, NULL));
    qualifiers_append(text, &given);
    ck_assert_str_eq(text->str, ":device=2:engine=copy");
}
END_TEST

START_TEST(description_gives_values_and_need)
{
    g_auto(QualifierRules) rules = device_and_engine();
    g_autofree char *text = qualifier_rules_describe(&rules, false);
    ck_assert_str_eq(text, "device=2,10 (optional):engine=copy (mandatory)");
}
END_TEST

static const struct {
    const char *token, *help;
} bad_tokens[] = {
    {"device=3", "2,10"},
    {"device=", "2,10"},
    {"engine=copy", "twice"},
    {"colour=red", "device, engine"},
    {"devcie=2", "did you mean 'device'"},
    {"device", "NAME=VALUE"},
};

START_TEST(bad_qualifier_changes_nothing_and_says_what_is_valid)
{
    g_auto(QualifierRules) rules = device_and_engine();
    g_autoptr(GError) error = NULL;
    Qualifiers given = {0};
    ck_assert(qualifiers_add(&given, &rules, "engine=copy", NULL));
    Qualifiers before = given;
    ck_assert(!qualifiers_add(&given, &rules, bad_tokens[_i].token, &error));
    ck_assert(qualifiers_equal(&given, &before));
    assert_message_has(error, bad_tokens[_i].help);
}
END_TEST

void add_qualifier_tests(TCase *tcase)
{
    tcase_add_test(tcase, qualifiers_are_kept_in_the_order_of_their_rules);
    tcase_add_test(tcase, description_gives_values_and_need);
    ADD_CASES(tcase, bad_qualifier_changes_nothing_and_says_what_is_valid, bad_tokens);
}
