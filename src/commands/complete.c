/* complete.c: what Tab offers. */
#include "commands/command.h"
#include "commands/shell.h"
#include "query/keys.h"

typedef struct {
    Analyzer *analyzer;
    const char *word;
    size_t kept; /* The length of the part of the word that is complete. */
    GPtrArray *matches;
} Offers;

static void offer(Offers *offers, const char *first, const char *second)
{
    g_autofree char *candidate = g_strconcat(first, second, NULL);
    const char *typed = offers->word + offers->kept;
    if (g_ascii_strncasecmp(candidate, typed, strlen(typed)) == 0 &&
        !strpbrk(candidate, "\033\n\r\a\b"))
        g_ptr_array_add(offers->matches,
                        g_strdup_printf("%.*s%s", (int)offers->kept, offers->word, candidate));
}

/* Completes only what follows the last of `separators`. */
static void keep_through(Offers *offers, const char *separators)
{
    for (size_t i = offers->kept; offers->word[i]; i++)
        if (strchr(separators, offers->word[i]))
            offers->kept = i + 1;
}

static void offer_defined_keys(Offers *offers)
{
    for (char **defined = offers->analyzer->settings.definitions; defined && *defined; defined += 2)
        offer(offers, *defined, "");
}

static void offer_index_tables(Offers *offers)
{
    for (const IndexTable *table = index_tables; table->name; table++)
        offer(offers, table->name, "");
    offer_defined_keys(offers);
}

static void offer_commands(Offers *offers)
{
    for (const CommandGroup *group = command_groups; group->title; group++)
        for (const Command *command = group->commands; command->name; command++)
            offer(offers, command->name, "");
    offer_index_tables(offers);
}

static void offer_qualifiers(Offers *offers, const QualifierRules *rules)
{
    bool has_name = strchr(offers->word + offers->kept, '=') != NULL;
    FOR_EACH (rule, *rules) {
        g_autofree char *prefix = g_strconcat(rule->name, "=", NULL);
        if (!has_name)
            offer(offers, prefix, "");
        for (guint i = 0; has_name && rule->values && i < rule->values->len; i++)
            offer(offers, prefix, rule->values->pdata[i]);
    }
}

static void offer_metrics(Offers *offers)
{
    SpecContext context = analyzer_spec_context(offers->analyzer);
    keep_through(offers, ":");
    size_t element = offers->kept;
    if (element > 0 && offers->word[element])
        offer_qualifiers(offers, context.rules);
    if (strchr(offers->word + element, '='))
        return;
    keep_through(offers, "-.+%!");
    for (size_t i = 0; i < catalog_size(context.catalog); i++) {
        const Metric *metric = catalog_at(context.catalog, i);
        char flavor = offers->kept > element + 1
                          ? g_ascii_tolower(offers->word[element + (offers->word[element] == '-')])
                          : '\0';
        if (!(metric->needs & ~context.recorded) &&
            (flavor != 'e' || metric->flavors & FLAVOR_EXCLUSIVE))
            offer(offers, metric->name, "");
    }
}

static void offer_keys(Offers *offers)
{
    size_t count = 0;
    const Key *keys = keys_all(&count);
    keep_through(offers, ",(!&|");
    for (size_t i = 0; i < count; i++)
        if (!(keys[i].traits & KEY_HIDDEN))
            offer(offers, keys[i].name, "");
    offer_defined_keys(offers);
}

static void offer_functions(Offers *offers)
{
    g_auto(GStrv) names = analyzer_function_names(offers->analyzer, NULL);
    for (char **name = names; name && *name; name++)
        offer(offers, *name, "");
}

static void offer_counters(Offers *offers)
{
    HostList hosts = experiments_hosts(offers->analyzer->experiments);
    CounterListings listings = {0};
    counter_list(hosts, &listings);
    keep_through(offers, ":");
    FOR_EACH (listing, listings) {
        if (offers->kept == 0)
            offer(offers, listing->name, "");
        else if (g_ascii_strncasecmp(offers->word, listing->name, strcspn(offers->word, ":")) == 0)
            offer_qualifiers(offers, &listing->rules);
    }
    counter_listings_clear(&listings);
    g_free((void *)hosts.at);
}

GPtrArray *complete_word(Analyzer *analyzer, const char *before, const char *word, bool *joins)
{
    static void (*const completers[])(Offers *) = {
        [COMPLETE_METRICS] = offer_metrics,    [COMPLETE_SORT] = offer_metrics,
        [COMPLETE_FUNCTION] = offer_functions, [COMPLETE_KEY] = offer_keys,
        [COMPLETE_INDEX] = offer_index_tables, [COMPLETE_COUNTER] = offer_counters,
        [COMPLETE_COMMAND] = offer_commands,
    };
    before += strspn(before, " \t-");
    g_autofree char *name = g_strndup(before, strcspn(before, " \t"));
    Resolved resolved = {0};
    command_resolve(&analyzer->settings, name, &resolved, NULL);
    const Command *command = resolved.implied ? NULL : resolved.command;
    Completion completion = !*name    ? COMPLETE_COMMAND
                            : command ? command->completion
                                      : COMPLETE_NOTHING;
    bool is_first = !before[strlen(name) + strspn(before + strlen(name), " \t\"'")];
    Offers offers = {analyzer, word, 0, g_ptr_array_new_with_free_func(g_free)};
    for (const char *const *choice = command && is_first ? command->choices : NULL;
         choice && *choice; choice++)
        offer(&offers, *choice, "");
    if (completion == COMPLETE_PATH && offers.matches->len == 0) {
        g_ptr_array_unref(offers.matches);
        return NULL;
    }
    if (completers[completion] && !(completion == COMPLETE_KEY && command->choices && is_first))
        completers[completion](&offers);
    *joins = completion == COMPLETE_METRICS || completion == COMPLETE_SORT ||
             (offers.matches->len == 1 && g_str_has_suffix(offers.matches->pdata[0], "="));
    return offers.matches;
}
