#include "sample/summary.h"

#include "base/escape.h"

/* Counters move in steps, so the power of a shorter stretch is mostly noise. */
enum { PEAK_STRETCH_US = 100000 };

enum { NAME_COLUMNS = 20, VALUE_COLUMNS = 13 };

/* A stretch runs from one move of the counter to another. */
static void follow_peak(Tally *tally, uint64_t now_us)
{
    if (tally->in_stretch && now_us >= tally->stretch_start_us) {
        uint64_t length_us = now_us - tally->stretch_start_us;
        if (length_us < PEAK_STRETCH_US)
            return;
        double watts = (double)(tally->energy_uj - tally->stretch_start_uj) / (double)length_us;
        tally->peak_watts = MAX(tally->peak_watts, watts);
    }
    tally->in_stretch = true;
    tally->stretch_start_us = now_us;
    tally->stretch_start_uj = tally->energy_uj;
}

void tally_add(Tally *tally, Counter *counter, int64_t time_ns, const Sample *sample)
{
    counter_read_amount(counter, time_ns, sample->energy_uj);
    FOR_EACH (window, counter->windows) {
        tally->energy_uj += (int64_t)window->value;
        tally->covered_ns += window->end_ns - window->start_ns;
        follow_peak(tally, sample->stamp_us ? sample->stamp_us : (uint64_t)time_ns / 1000);
    }
    counter->windows.length = counter->unchanged_ns.length = 0;
}

char *summary_name(const CounterId *id)
{
    if (id->kind == COUNTER_CPU_ENERGY)
        return g_strdup_printf(_("CPU %s %s"), id->labels[0], id->labels[1]);
    return id->tile == WHOLE_CARD ? g_strdup_printf(_("GPU %u"), id->device)
                                  : g_strdup_printf(_("GPU %u tile %d"), id->device, id->tile);
}

static void append_row(GString *out, const char *name, const char *const values[3],
                       const char *remark)
{
    size_t start = out->len;
    escape_terminal(out, name);
    for (size_t i = 0; i < 3 && values[i]; i++) {
        size_t used = text_width(out->str + start) + text_width(values[i]);
        size_t end = NAME_COLUMNS + (i + 1) * VALUE_COLUMNS;
        text_append_blanks(out, end > used ? end - used : 1);
        g_string_append(out, values[i]);
    }
    g_string_append_printf(out, remark ? "  %s\n" : "\n", remark);
}

/* A sum of counters has no peak. */
static void append_values(GString *out, const char *name, int64_t energy_uj, double mean_watts,
                          const double *peak_watts, const char *remark)
{
    g_autofree char *energy = g_strdup_printf("%.2f J", (double)energy_uj / 1e6);
    g_autofree char *mean = g_strdup_printf("%.1f W", mean_watts);
    g_autofree char *peak =
        peak_watts ? g_strdup_printf("%.1f W", MAX(*peak_watts, mean_watts)) : NULL;
    append_row(out, name, (const char *[]){energy, mean, peak}, remark);
}

/* Domains that contain one another share an id, and the largest holds the rest. */
static bool is_contained(const HostFacts *facts, const Tally *tallies, size_t index)
{
    const CounterId *id = &facts->counters.at[index].id;
    for (size_t i = 0; id->kind == COUNTER_ENERGY && i < facts->counters.length; i++) {
        const CounterId *other = &facts->counters.at[i].id;
        int order = COMPARE(tallies[i].energy_uj, tallies[index].energy_uj);
        if (other->kind == id->kind && other->device == id->device && other->tile == id->tile &&
            (order > 0 || (order == 0 && i < index)))
            return true;
    }
    return false;
}

/* A card's counter includes its tiles, unless it stands still. */
static bool counts_in_total(const HostFacts *facts, const Tally *tallies, const CounterId *id)
{
    for (size_t i = 0; id->tile != WHOLE_CARD && i < facts->counters.length; i++) {
        const CounterId *card = &facts->counters.at[i].id;
        if (card->device == id->device && card->tile == WHOLE_CARD && tallies[i].energy_uj > 0)
            return false;
    }
    return true;
}

static void append_kind(GString *out, const HostFacts *facts, const Tally *tallies,
                        CounterKind kind, const char *total_name)
{
    int64_t total_uj = 0;
    double total_watts = 0;
    size_t addends = 0;
    bool is_partial = false;
    for (size_t i = 0; i < facts->counters.length; i++) {
        const Counter *counter = &facts->counters.at[i];
        const Tally *tally = &tallies[i];
        if (counter->id.kind != kind || is_contained(facts, tallies, i))
            continue;
        g_autofree char *name = summary_name(&counter->id);
        const char *remark = tally->is_cut    ? _("(not read to the end)")
                             : counter->falls ? _("(the counter fell; that window is left out)")
                                              : NULL;
        if (tally->energy_uj == 0) {
            append_row(out, name, (const char *[]){"-", "-", "-"},
                       remark ? remark : _("(the counter did not move)"));
            is_partial |= remark != NULL;
            continue;
        }
        double watts = 1e3 * (double)tally->energy_uj / (double)tally->covered_ns;
        append_values(out, name, tally->energy_uj, watts, &tally->peak_watts, remark);
        if (counts_in_total(facts, tallies, &counter->id)) {
            total_uj += tally->energy_uj;
            total_watts += watts;
            is_partial |= remark != NULL;
            addends++;
        }
    }
    if (addends > 1)
        append_values(out, total_name, total_uj, total_watts, NULL,
                      is_partial ? _("(incomplete)") : NULL);
}

void summary_append(GString *out, const HostFacts *facts, const Tally *tallies, int64_t duration_ns)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    append_kind(rows, facts, tallies, COUNTER_ENERGY, _("All GPUs"));
    append_kind(rows, facts, tallies, COUNTER_CPU_ENERGY, _("All CPUs"));
    if (rows->len == 0)
        return;
    /* TRANSLATORS: a host's name, and a duration. */
    g_autofree char *title =
        g_strdup_printf(_("%s, sampled for %s"), facts->name,
                        quantity_text((double)duration_ns, UNIT_NANOSECONDS).text);
    escape_terminal(out, title);
    g_string_append_c(out, '\n');
    append_row(out, _("Device"), (const char *[]){_("Energy"), _("Mean power"), _("Peak power")},
               NULL);
    g_string_append(out, rows->str);
}
