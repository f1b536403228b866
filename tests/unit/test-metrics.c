/* test-metrics.c: specs, the lists derived from them, and defined metrics. */
#include "metrics/metric-list.h"
#include "unit.h"

#define EVERYTHING (~0U)

static Catalog *catalog;
static QualifierRules rules;

static void set_up(void)
{
    catalog = catalog_new();
    metric_qualifier_rules(NULL, &rules);
}

static void tear_down(void)
{
    catalog_free(catalog);
    qualifier_rules_clear(&rules);
}

static bool parse(const char *spec, MetricList *list, GError **error)
{
    return metric_list_parse(spec, &(SpecContext){catalog, &rules, EVERYTHING}, list, error);
}

static void assert_spec(const MetricList *list, const char *expected)
{
    g_autofree char *spec = metric_list_spec(list);
    ck_assert_str_eq(spec, expected);
}

START_TEST(any_spec_is_refused_or_reads_back_as_it_is_reported)
{
    static const char *const pieces[] = {"e.",   "i%",    "ie+",  "!",   "e",      ".",      ":",
                                         ":",    " : ",   "time", "any", "energy", "calls",  "max",
                                         "name", "power", "=",    "é",   "time:",  ":tile=0"};
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int accepted = 0;
    for (int i = 0; i < 500; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = g_rand_int_range(random, 1, 6); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(GError) error = NULL;
        g_auto(MetricList) list = {0};
        g_auto(MetricList) again = {0};
        if (!parse(text->str, &list, &error)) {
            ck_assert_ptr_nonnull(error);
            continue;
        }
        g_autofree char *reported = metric_list_spec(&list);
        ck_assert_msg(parse(reported, &again, NULL), "%s gives %s", text->str, reported);
        assert_spec(&again, reported);
        accepted++;
    }
    ck_assert_int_gt(accepted, 10);
}
END_TEST

START_TEST(lenient_spec_skips_mistakes_and_what_is_not_recorded)
{
    g_autoptr(GError) error = NULL;
    g_auto(MetricList) list = {0};
    SpecContext context = {catalog, &rules, RECORDED_NESTING, .is_lenient = true};
    ck_assert(metric_list_parse("e.energy:tile=0:e.tmie:i.time", &context, &list, &error));
    assert_spec(&list, "i.time:name");
    assert_message_has(error, "tmie");
}
END_TEST

static const struct {
    const char *spec;
    Derivation derivation;
    const char *derived;
} derivations[] = {
    {"e.%time:i.time", DERIVE_TREE, "a.%hosttime:a.%devtime:name"},
    {"e.energy:i.%energy:e+calls", DERIVE_PANELS, "a.energy:a+calls:name"},
    {"i.%time:e.time:i.energy:tile=1", DERIVE_INDEX, "e.%time:e.energy:tile=1:name"},
};

START_TEST(first_column_keeps_its_place_and_visibility_in_a_derived_list)
{
    g_auto(MetricList) list = {0};
    g_auto(MetricList) derived = {0};
    ck_assert(parse(derivations[_i].spec, &list, NULL));
    metric_list_derive(&list, derivations[_i].derivation, EVERYTHING, &derived);
    assert_spec(&derived, derivations[_i].derived);
}
END_TEST

static const struct {
    const char *expression;
    Flavor flavor;
    double value; /* Negative if absent. */
} formulas[] = {
    {"bytes / devtime", FLAVOR_EXCLUSIVE, 500},         {"bytes / devtime", FLAVOR_INCLUSIVE, 250},
    {"i.devtime - e.devtime", FLAVOR_EXCLUSIVE, 2e9}, /* A time is reported in ns. */
    {"energy * devtime / 500ms", FLAVOR_EXCLUSIVE, 12}, {"bytes / errors", FLAVOR_EXCLUSIVE, -1},
};

START_TEST(defined_metric_works_in_seconds_joules_and_bytes)
{
    Node node = {.self.recorded = EVERYTHING};
    node.self.of[SUM_BYTES] = node.total.of[SUM_BYTES] = 1000;
    node.self.of[SUM_ENERGY_UJ] = 3000000;
    node.self.of[SUM_DEVICE_NS] = 2 * NS_PER_SECOND;
    node.total.of[SUM_DEVICE_NS] = 4 * NS_PER_SECOND;
    ck_assert(catalog_define(catalog, "mine", formulas[_i].expression, NULL));
    Value value = metric_value(catalog_find(catalog, "mine"), formulas[_i].flavor,
                               &(MetricRow){.node = &node});
    ck_assert_double_eq_tol(value_is_number(value) ? value_number(value) : -1, formulas[_i].value,
                            1e-6);
}
END_TEST

static const char *const bad_definitions[][2] = {
    {"time", "calls"}, {"any", "calls"},   {"a:b", "calls"},  {"", "calls"},
    {"mine", "mine"},  {"mine", "nosuch"}, {"mine", "'text'"}};

START_TEST(bad_definition_adds_nothing)
{
    g_autoptr(GError) error = NULL;
    size_t size = catalog_size(catalog);
    ck_assert(!catalog_define(catalog, bad_definitions[_i][0], bad_definitions[_i][1], &error));
    ck_assert_ptr_nonnull(error);
    ck_assert_uint_eq(catalog_size(catalog), size);
}
END_TEST

START_TEST(metric_that_was_not_recorded_is_absent_and_not_zero)
{
    Node node = {.self.recorded = RECORDED_NESTING};
    const MetricRow row = {.node = &node};
    ck_assert(!value_is_number(metric_value(base_metric_named("energy"), FLAVOR_EXCLUSIVE, &row)));
    ck_assert(value_is_number(metric_value(base_metric_named("bytes"), FLAVOR_EXCLUSIVE, &row)));
}
END_TEST

void add_metric_tests(TCase *tcase)
{
    tcase_add_checked_fixture(tcase, set_up, tear_down);
    ADD_PROPERTY(tcase, any_spec_is_refused_or_reads_back_as_it_is_reported);
    tcase_add_test(tcase, lenient_spec_skips_mistakes_and_what_is_not_recorded);
    ADD_CASES(tcase, first_column_keeps_its_place_and_visibility_in_a_derived_list, derivations);
    ADD_CASES(tcase, defined_metric_works_in_seconds_joules_and_bytes, formulas);
    ADD_CASES(tcase, bad_definition_adds_nothing, bad_definitions);
    tcase_add_test(tcase, metric_that_was_not_recorded_is_absent_and_not_zero);
}
