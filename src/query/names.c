#include "query/names.h"

#include "expr/expr.h"

#include <libiberty/demangle.h>
#include <pthread.h>

#define TYPE_NAME_PREFIX "typeinfo name for "
#define OFFLOAD_PREFIX "__omp_offloading_"

/* libiberty puts arrays as long as the name on the stack, and recurses as deep. It refuses names
 * over about this length unless told not to, and then needs a stack to match. */
enum { SAFE_NAME_BYTES = 1000, STACK_BYTES_PER_NAME_BYTE = 1024, LONGEST_DEMANGLED = 1 << 18 };

typedef struct {
    GRegex *regex;
    char *replacement;
} Rename;

struct Renames {
    VECTOR(Rename) rules;
};

typedef struct {
    const char *name;
    int options;
    char *result;
} Demangling;

static void *demangle(void *data)
{
    Demangling *demangling = data;
    demangling->result = cplus_demangle_v3(demangling->name, demangling->options);
    return NULL;
}

static char *demangle_any_length(const char *name, int options)
{
    Demangling demangling = {name, options, NULL};
    size_t length = strlen(name);
    if (!g_str_has_prefix(name, "_Z") || length > LONGEST_DEMANGLED)
        return NULL;
    if (length <= SAFE_NAME_BYTES) {
        demangle(&demangling);
        return demangling.result;
    }
    pthread_attr_t attributes;
    pthread_t thread;
    demangling.options |= DMGL_NO_RECURSE_LIMIT;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (length + 4096) * STACK_BYTES_PER_NAME_BYTE);
    if (pthread_create(&thread, &attributes, demangle, &demangling) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return demangling.result;
}

/* __omp_offloading_DEVICE_FILE_FUNCTION_lLINE reads FUNCTION_lLINE. */
static char *demangle_offloaded(const char *name, NameStyle style)
{
    const char *file = strchr(name + strlen(OFFLOAD_PREFIX), '_');
    const char *function = file ? strchr(file + 1, '_') : NULL;
    const char *line = function ? g_strrstr(function + 1, "_l") : NULL;
    if (!line)
        return NULL;
    g_autofree char *mangled = g_strndup(function + 1, (size_t)(line - function - 1));
    g_autofree char *plain =
        g_str_has_prefix(mangled, OFFLOAD_PREFIX) ? NULL : name_demangle(mangled, style);
    return g_strconcat(plain ? plain : mangled, line, NULL);
}

char *name_demangle(const char *name, NameStyle style)
{
    if (g_str_has_prefix(name, OFFLOAD_PREFIX))
        return demangle_offloaded(name, style);
    char *plain =
        demangle_any_length(name, style == NAME_LONG ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS);
    /* SYCL names a kernel after a type. */
    if (plain && g_str_has_prefix(plain, TYPE_NAME_PREFIX))
        memmove(plain, plain + strlen(TYPE_NAME_PREFIX),
                strlen(plain) - strlen(TYPE_NAME_PREFIX) + 1);
    return plain;
}

Renames *renames_compile(const char *const *rules, GError **error)
{
    g_autoptr(Renames) renames = g_new0(Renames, 1);
    for (; rules && rules[0] && rules[1]; rules += 2) {
        GRegex *regex = g_regex_check_replacement(rules[1], NULL, error)
                            ? pattern_compile(rules[0], false, error)
                            : NULL;
        if (!regex)
            return NULL;
        vector_push(renames->rules, (Rename){regex, g_strdup(rules[1])});
    }
    return g_steal_pointer(&renames);
}

void renames_free(Renames *renames)
{
    if (!renames)
        return;
    FOR_EACH (rule, renames->rules) {
        g_regex_unref(rule->regex);
        g_free(rule->replacement);
    }
    vector_free(renames->rules);
    g_free(renames);
}

typedef struct {
    const char *replacement;
    bool has_matched;
} Replacing;

/* An empty match after another is skipped, as in sed, so that `.*` is replaced once. */
static gboolean replace_match(const GMatchInfo *match, GString *result, void *data)
{
    Replacing *replacing = data;
    int start = 0;
    int end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_autofree char *expanded =
        start == end && replacing->has_matched
            ? NULL
            : g_match_info_expand_references(match, replacing->replacement, NULL);
    g_string_append(result, expanded ? expanded : "");
    replacing->has_matched = true;
    return FALSE;
}

const char *function_display_name(Profile *profile, uint32_t function, NameStyle style,
                                  const Renames *renames, GString *scratch)
{
    Function *known = &profile->functions.at[function];
    if (style != NAME_MANGLED && !known->demangled[style]) {
        g_autofree char *plain = name_demangle(known->name, style);
        known->demangled[style] =
            plain ? g_string_chunk_insert(profile->names, plain) : known->name;
    }
    const char *name = style == NAME_MANGLED ? known->name : known->demangled[style];
    for (size_t i = 0; known->kind != KIND_OTHER && i < renames->rules.length; i++) {
        Replacing replacing = {renames->rules.at[i].replacement, false};
        g_autofree char *renamed = g_regex_replace_eval(renames->rules.at[i].regex, name, -1, 0, 0,
                                                        replace_match, &replacing, NULL);
        if (renamed)
            name = g_string_assign(scratch, renamed)->str;
    }
    return name;
}
