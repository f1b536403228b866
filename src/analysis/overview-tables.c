#include "analysis/overview-tables.h"

#include "analysis/metric-table.h"

typedef struct {
    const char *key, *heading;
    const char *time, *energy; /* Names of metrics; `energy` may be NULL. */
    const char *time_heading;
    Flavor flavor;
    bool is_tree;
} Section;

typedef struct {
    const Tree *tree;
    const Section *section;
    bool has_energy;
} Ranking;

static Value value_of(const Ranking *ranking, uint32_t node, const char *metric, Flavor flavor)
{
    const MetricRow row = {&ranking->tree->nodes.at[node], tree_label_of(ranking->tree, node),
                           false};
    return metric_value(base_metric_named(metric), flavor, &row);
}

static double weight_of(const Ranking *ranking, uint32_t node)
{
    return value_number(value_of(
        ranking, node, ranking->has_energy ? ranking->section->energy : ranking->section->time,
        ranking->section->flavor));
}

typedef struct {
    uint32_t node;
    double weight;
    const Label *label;
} Candidate;

typedef VECTOR(Candidate) Candidates;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
                                  : label_compare(a->label, b->label);
}

static void add_children(const Ranking *ranking, uint32_t parent, Kind kind, Candidates *candidates)
{
    FOR_EACH_CHILD (node, ranking->tree, parent) {
        const Label *label = tree_label_of(ranking->tree, node);
        if (label->kind == kind && (label->role == ROLE_PHASE) == ranking->section->is_tree)
            vector_push(*candidates, (Candidate){node, weight_of(ranking, node), label});
    }
}

/* Takes the heaviest rows, each after its parent, and returns how many there are in all. */
static size_t choose(const Ranking *ranking, Kind kind, size_t most_rows, Candidates *chosen)
{
    Candidates candidates = {0};
    add_children(ranking, 0, kind, &candidates);
    size_t count = ranking->section->is_tree ? ranking->tree->nodes.length - 1 : candidates.length;
    most_rows -= count > most_rows && most_rows > 1; /* The last line then says what is left out. */
    while (chosen->length < most_rows && candidates.length > 0) {
        Candidate *best = candidates.at;
        FOR_EACH (candidate, candidates)
            best = compare_candidates(candidate, best) < 0 ? candidate : best;
        uint32_t node = vector_push(*chosen, *best)->node;
        *best = candidates.at[--candidates.length];
        add_children(ranking, node, kind, &candidates);
    }
    vector_free(candidates);
    return count;
}

static void add_rows(Table *table, const Ranking *ranking, const Candidates *chosen,
                     uint32_t parent, uint32_t depth)
{
    const Section *section = ranking->section;
    FOR_EACH (candidate, *chosen) {
        uint32_t node = candidate->node;
        if (ranking->tree->nodes.at[node].parent != parent)
            continue;
        Row row = row_of_label(candidate->label, depth);
        row.is_uncertain =
            ranking->has_energy && energy_is_uncertain(&ranking->tree->nodes.at[node]);
        Value *values = table_add_row(table, row) + 1;
        *values++ = value_of(ranking, node, "calls", FLAVOR_EXCLUSIVE);
        Value time = *values++ = value_of(ranking, node, section->time, section->flavor);
        if (ranking->has_energy) {
            Value energy = *values++ = value_of(ranking, node, section->energy, section->flavor);
            *values++ = section->is_tree
                            ? value_real(value_number(energy) * 1e9 / value_number(time))
                            : value_of(ranking, node, "power", section->flavor);
        }
        *values = value_real(candidate->weight / chosen->at[0].weight);
        add_rows(table, ranking, chosen, node, depth + 1);
    }
}

static bool add_section(Report *report, const Tree *tree, const Section *section, Kind kind,
                        unsigned recorded, size_t most_rows)
{
    const Ranking ranking = {tree, section, section->energy && recorded & RECORDED_ENERGY};
    Candidates chosen = {0};
    size_t count = tree ? choose(&ranking, kind, most_rows, &chosen) : 0;
    if (count == 0)
        return false;
    char flavor = flavor_letter(section->flavor);
    Table *table = report_add_table(report, section->key, NULL);
    table->is_compact = true;
    table->layout = section->is_tree ? LAYOUT_TREE : LAYOUT_ROWS;
    table_add_column(table, (Column){"name", section->heading, UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"e.calls", _("Calls"), UNIT_COUNT});
    table_add_column(table, (Column){report_printf(report, "%c.%s", flavor, section->time),
                                     section->time_heading, UNIT_NANOSECONDS});
    if (ranking.has_energy) {
        table_add_column(table, (Column){report_printf(report, "%c.%s", flavor, section->energy),
                                         _("Energy"), UNIT_JOULES});
        table_add_column(table,
                         (Column){section->is_tree ? "watts" : "e.power", _("Power"), UNIT_WATTS});
    }
    table_add_column(table, (Column){NULL, "", UNIT_NONE, COLUMN_BAR});
    add_rows(table, &ranking, &chosen, 0, 0);
    if (count > chosen.length && most_rows > 1)
        report_add_line(report, TONE_QUIET, _("... and %zu more"), count - chosen.length);
    vector_free(chosen);
    return true;
}

bool overview_add_tables(Report *report, const Tree *phases, const Tree *functions,
                         unsigned recorded, size_t most_rows)
{
    Flavor own = recorded & RECORDED_NESTING ? FLAVOR_EXCLUSIVE : FLAVOR_INCLUSIVE;
    const Section of_phases = {"phases",  _("Phase"),       "wall", "wallenergy",
                               _("Wall"), FLAVOR_INCLUSIVE, true};
    const Section of_operations = {"operations", _("Device operation"), "time", "energy", _("Time"),
                                   own};
    const Section of_calls = {"calls", _("Host call"), "time", NULL, _("Time"), own};
    bool has_rows = add_section(report, phases, &of_phases, KIND_HOST, recorded, most_rows);
    has_rows |= add_section(report, functions, &of_operations, KIND_DEVICE, recorded, most_rows);
    return add_section(report, functions, &of_calls, KIND_HOST, recorded, most_rows) || has_rows;
}
