#include "analysis/unfinished.h"

#include "base/escape.h"

#define PATH_SEPARATOR " > "

enum { MEMBERS_SHOWN = 3, NAME_WIDTH = 44 };

/* The threads that ended in one stack, or the operations of one name and launcher. */
typedef struct {
    char *path; /* Empty for processes that were in no frame. */
    const Label *leaf;
    uint64_t count;
    int64_t longest_ns;
    VECTOR(const Label *) members; /* Threads or processes, each once. */
} Group;

typedef struct {
    VECTOR(Group) list;
    GHashTable *by_path;
} Groups;

typedef struct {
    Tree *tree;
    Groups stacks, operations, broken;
    bool has_open_frames;
} Findings;

static void groups_clear(Groups *groups)
{
    FOR_EACH (group, groups->list) {
        g_free(group->path);
        vector_free(group->members);
    }
    vector_free(groups->list);
    g_clear_pointer(&groups->by_path, g_hash_table_unref);
}

static void findings_clear(Findings *findings)
{
    groups_clear(&findings->stacks);
    groups_clear(&findings->operations);
    groups_clear(&findings->broken);
    tree_free(findings->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

static Group *join_group(Groups *groups, const char *path, const Label *leaf, const Label *member)
{
    if (!groups->by_path)
        groups->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(groups->by_path, path));
    if (number == 0) {
        char *kept = vector_push(groups->list, (Group){g_strdup(path), leaf})->path;
        number = groups->list.length;
        g_hash_table_insert(groups->by_path, kept, GSIZE_TO_POINTER(number));
    }
    Group *group = &groups->list.at[number - 1];
    if (group->members.length == 0 || vector_last(group->members) != member)
        vector_push(group->members, member);
    return group;
}

/* Returns the names from the thread down to `node`; with `kept`, only those whose labels it has. */
static char *path_of(const Tree *tree, uint32_t node, const IdMap *kept)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; node != 0 && tree_label_of(tree, node)->backend; node = tree->nodes.at[node].parent)
        if (!kept || id_map_get(kept, tree->nodes.at[node].label) != NO_INDEX)
            g_ptr_array_add(names, (char *)tree_label_of(tree, node)->text);
    GString *path = g_string_new(NULL);
    for (guint i = names->len; i-- > 0;)
        g_string_append(g_string_append(path, names->pdata[i]), i > 0 ? PATH_SEPARATOR : "");
    return g_string_free(path, FALSE);
}

/* A frame counts as open under the path on which it began, from which others may since have left.
 * So the stack is the path with the most open frames, less those that are not open. */
static uint32_t innermost_open(const Tree *tree, const IndexVector *nodes, const IdMap *open_labels)
{
    g_auto(IdMap) depths = {0};
    uint32_t innermost = NO_INDEX;
    uint32_t deepest = 0;
    FOR_EACH (index, *nodes) {
        const Node *node = &tree->nodes.at[*index];
        uint32_t depth = id_map_get(&depths, node->parent);
        depth =
            (depth == NO_INDEX ? 0 : depth) + (id_map_get(open_labels, node->label) != NO_INDEX);
        id_map_set(&depths, *index, depth);
        if (node->self.of[SUM_OPEN] > 0 && depth > deepest) {
            innermost = *index;
            deepest = depth;
        }
    }
    return innermost;
}

/* The calls with no duration that were not open at the end: a gap took their ends. */
static int64_t count_broken(const Measures *measures)
{
    return (int64_t)(measures->of[SUM_CALLS] - measures->of[SUM_FINISHED] - measures->of[SUM_OPEN]);
}

static void note_path(Groups *groups, const Tree *tree, uint32_t node, const Label *member,
                      int64_t count)
{
    if (count <= 0)
        return;
    g_autofree char *path = path_of(tree, node, NULL);
    join_group(groups, path, tree_label_of(tree, node), member)->count += (uint64_t)count;
}

/* Returns whether a frame of the thread was open. */
static bool examine_thread(Findings *findings, uint32_t thread, const Label *process)
{
    const Tree *tree = findings->tree;
    g_auto(IdMap) open_labels = {0};
    IndexVector nodes = {0}; /* Those that lead to something unfinished, parents first. */
    vector_push(nodes, thread);
    for (size_t next = 0; next < nodes.length; next++) {
        FOR_EACH_CHILD (child, tree, nodes.at[next]) {
            const Node *node = &tree->nodes.at[child];
            if (node->total.of[SUM_OPEN] > 0 || node->total.of[SUM_UNTIMED] > 0 ||
                count_broken(&node->total) > 0)
                vector_push(nodes, child);
            if (node->self.of[SUM_OPEN] > 0)
                id_map_set(&open_labels, node->label, true);
            note_path(&findings->operations, tree, child, process,
                      measure(&node->self, SUM_UNTIMED));
            if (tree->labels.at[node->label].kind == KIND_HOST &&
                count_broken(&node->self) == count_broken(&node->total))
                note_path(&findings->broken, tree, child, process, count_broken(&node->self));
        }
    }
    uint32_t innermost = innermost_open(tree, &nodes, &open_labels);
    vector_free(nodes);
    if (innermost == NO_INDEX)
        return false;
    const Node *node = &tree->nodes.at[innermost];
    g_autofree char *path = path_of(tree, innermost, &open_labels);
    Group *stack = join_group(&findings->stacks, path, tree_label_of(tree, innermost),
                              tree_label_of(tree, thread));
    stack->count++;
    /* The time under this path that its finished calls do not account for. */
    stack->longest_ns = MAX(
        stack->longest_ns, (int64_t)(node->total.of[SUM_HOST_NS] - node->self.of[SUM_FINISHED_NS]));
    return true;
}

/* The odd one comes first. */
static int compare_stacks(const void *left, const void *right)
{
    const Group *a = left;
    const Group *b = right;
    return a->count != b->count ? COMPARE(a->count, b->count) : strcmp(a->path, b->path);
}

static int compare_commonest(const void *left, const void *right)
{
    const Group *a = left;
    const Group *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->path, b->path);
}

static int compare_members(const void *left, const void *right)
{
    return label_compare(*(const Label *const *)left, *(const Label *const *)right);
}

static void sort_groups(Groups *groups, int (*compare)(const void *, const void *))
{
    vector_sort(groups->list, compare);
    FOR_EACH (group, groups->list)
        vector_sort(group->members, compare_members);
}

static bool find(Findings *findings, Experiments *experiments, Query query, GError **error)
{
    query.keys[0] = "process";
    query.keys[1] = "thread";
    query.keys[2] = NULL;
    query.shape = SHAPE_PATHS;
    query.wants = WANT_UNTIMED;
    query.range = (TimeRange){0};
    const Tree *tree = findings->tree = query_run(experiments, &query, error);
    if (!tree)
        return false;
    findings->has_open_frames = tree->nodes.at[0].total.of[SUM_OPEN] > 0;
    FOR_EACH_CHILD (process, tree, 0) {
        const Label *label = &tree->labels.at[tree->nodes.at[process].label];
        bool is_in_frame = false;
        FOR_EACH_CHILD (thread, tree, process)
            is_in_frame |= examine_thread(findings, thread, label);
        /* While the others wait, the process that is in no call is likely the one they wait for. */
        if (findings->has_open_frames && !is_in_frame && !label->is_none)
            join_group(&findings->stacks, "", NULL, label)->count++;
    }
    sort_groups(&findings->stacks, compare_stacks);
    sort_groups(&findings->operations, compare_commonest);
    sort_groups(&findings->broken, compare_commonest);
    return true;
}

static const char *list_members(Report *report, const Group *group, size_t most)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t shown = MIN(group->members.length, most);
    for (size_t i = 0; i < shown; i++)
        g_string_append(g_string_append(text, i > 0 ? ", " : ""), group->members.at[i]->text);
    size_t more = group->members.length - shown;
    /* TRANSLATORS: %s is a list of threads or processes. */
    return more ? report_printf(report, ngettext("%s and %zu more", "%s and %zu more", more),
                                text->str, more)
                : report_keep(report, text->str);
}

enum { AT_COUNT, AT_TIME, AT_FEW_MEMBERS, AT_PATH, AT_NAME, AT_MEMBERS, COLUMN_COUNT };

/* What tells the tables apart. With no `time`, a table has no times. */
typedef struct {
    const char *key, *title, *count, *time, *path;
} Headings;

static void add_groups(Report *report, const Groups *groups, Headings headings, size_t limit)
{
    Column columns[COLUMN_COUNT] = {
        [AT_COUNT] = {"count", headings.count, UNIT_COUNT},
        [AT_TIME] = {headings.time ? "time" : NULL, headings.time, UNIT_NANOSECONDS},
        [AT_FEW_MEMBERS] = {NULL, _("Where"), UNIT_TEXT},
        [AT_PATH] = {"stack", headings.path, UNIT_TEXT, COLUMN_NAME},
        [AT_NAME] = {"name", NULL, UNIT_TEXT},
        [AT_MEMBERS] = {"where", NULL, UNIT_TEXT},
    };
    Table *table = report_add_table(report, headings.key, headings.title);
    table->is_compact = true;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (groups->list.length == 0) /* People are not shown an empty table. */
            columns[i].heading = NULL;
        table_add_column(table, columns[i]);
    }
    FOR_EACH (group, groups->list) {
        Value *values = table_add_row(table, (Row){group->leaf ? group->path : "<untraced>"});
        values[AT_COUNT] = value_integer((int64_t)group->count);
        values[AT_FEW_MEMBERS] = value_text(list_members(report, group, MEMBERS_SHOWN));
        values[AT_MEMBERS] = value_text(list_members(report, group, SIZE_MAX));
        if (group->leaf) {
            values[AT_TIME] = value_integer(group->longest_ns);
            values[AT_NAME] = value_text(report_keep(report, group->leaf->text));
        }
    }
    table_limit(table, limit);
}

static bool has_raw_host(const Experiments *experiments)
{
    FOR_EACH (experiment, experiments->list)
        FOR_EACH (host, (*experiment)->hosts)
            if (host_facts(host)->form == FORM_RAW)
                return true;
    return false;
}

bool unfinished_fill(Report *report, Experiments *experiments, const Query *query, size_t limit,
                     GError **error)
{
    g_auto(Findings) findings = {0};
    if (!has_raw_host(experiments))
        return FAIL(error, _("the saved forms hold only what finished; record a raw trace with "
                             "iprof --no-analysis"));
    if (!find(&findings, experiments, *query, error))
        return false;
    if (!findings.has_open_frames && findings.broken.list.length == 0)
        report_add_line(report, TONE_PLAIN, _("No call was open when the trace ended."));
    add_groups(report, &findings.stacks,
               (Headings){"rows",
                          _("Where the threads were when the trace ended, the odd ones first"),
                          _("Threads"), _("For up to"), _("Stack")},
               limit);
    add_groups(report, &findings.broken,
               (Headings){"broken_off",
                          _("Calls that were open where the trace breaks off, and may have ended"),
                          _("Count"), NULL, _("Stack")},
               limit);
    add_groups(report, &findings.operations,
               (Headings){"operations", _("Device operations that never gave a result"), _("Count"),
                          NULL, _("Launcher and operation")},
               limit);
    return true;
}

static const char *shortened(Report *report, const char *name)
{
    return report_take(report, escape_shortened(name, NAME_WIDTH));
}

/* Returns as much of the end of a path as fits a line, since the end tells the most. */
static const char *last_frames(Report *report, const char *path)
{
    const char *start = path;
    const char *end = path + strlen(path);
    for (const char *next; end - start > NAME_WIDTH && (next = strstr(start, PATH_SEPARATOR));)
        start = next + strlen(PATH_SEPARATOR);
    return report_printf(report, "%s%s", start > path ? "..." PATH_SEPARATOR : "",
                         shortened(report, start));
}

static void add_stack_line(Report *report, const Group *stack)
{
    const char *members = list_members(report, stack, 1);
    if (stack->leaf)
        /* TRANSLATORS: threads, a call stack, and a time. */
        report_add_line(report, TONE_BAD, _("  %s: in %s for %s"), members,
                        last_frames(report, stack->path),
                        quantity_text((double)stack->longest_ns, UNIT_NANOSECONDS).text);
    else
        report_add_line(report, TONE_BAD, _("  %s: in no traced call"), members);
}

static bool has_unfinished_calls(const Experiments *experiments)
{
    FOR_EACH (experiment, experiments->list)
        if ((*experiment)->losses.of[LOSS_UNFINISHED].count > 0)
            return true;
    return false;
}

bool unfinished_add_finding(Report *report, Experiments *experiments, const Query *query,
                            GError **error)
{
    g_auto(Findings) findings = {0};
    if (!has_unfinished_calls(experiments))
        return true;
    if (!find(&findings, experiments, *query, error))
        return false;
    if (findings.stacks.list.length == 0)
        return true;
    /* The odd stack, and the commonest. */
    report_add_line(report, TONE_BAD,
                    _("The trace ends inside calls that never returned (see unfinished):"));
    add_stack_line(report, findings.stacks.list.at);
    if (findings.stacks.list.length > 1)
        add_stack_line(report, &vector_last(findings.stacks.list));
    uint64_t outstanding = findings.tree->nodes.at[0].total.of[SUM_UNTIMED];
    if (findings.operations.list.length > 0)
        report_add_line(report, TONE_BAD,
                        ngettext("  %s device operation gave no result: %s",
                                 "  %s device operations gave no result, most often %s",
                                 outstanding),
                        quantity_text((double)outstanding, UNIT_COUNT).text,
                        shortened(report, findings.operations.list.at[0].leaf->text));
    return true;
}
