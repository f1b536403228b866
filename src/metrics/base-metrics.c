#include "metrics/metric.h"

#define ANY_FLAVOR (FLAVOR_EXCLUSIVE | FLAVOR_INCLUSIVE | FLAVOR_ATTRIBUTED)
#define IN_TIME (RECORDED_NESTING | RECORDED_TIMES)

#define METRIC_VALUE(name)                                                                        \
    static Value name(const Metric *metric G_GNUC_UNUSED, const Measures *measures G_GNUC_UNUSED, \
                      const MetricRow *row G_GNUC_UNUSED)

static bool is_of_kind(const MetricRow *row, Kind kind)
{
    return row->label && row->label->backend && row->label->kind == kind;
}

/* Operations that ran, but of which the tracer gave no time. */
static bool is_timeless(const Measures *measures, const MetricRow *row)
{
    return is_of_kind(row, KIND_DEVICE) && measures->of[SUM_CALLS] > 0 &&
           measures->of[SUM_FINISHED] == 0 && measures->of[SUM_DEVICE_NS] == 0;
}

static Value ratio(int64_t amount, int64_t base, double scale)
{
    return base > 0 ? value_real((double)amount * scale / (double)base) : value_absent();
}

/* An operation runs beside the host, and so is no part of its launcher's time. */
METRIC_VALUE(time_value)
{
    if (is_timeless(measures, row))
        return value_absent();
    return value_integer((int64_t)(measures->of[SUM_HOST_NS] +
                                   (is_of_kind(row, KIND_HOST) ? 0 : measures->of[SUM_DEVICE_NS])));
}

METRIC_VALUE(device_time_value)
{
    return is_timeless(measures, row) ? value_absent()
                                      : value_integer(measure(measures, SUM_DEVICE_NS));
}

METRIC_VALUE(bytes_value)
{
    return measures->of[SUM_UNSIZED] > 0 && measures->of[SUM_BYTES] == 0
               ? value_absent()
               : value_integer(measure(measures, SUM_BYTES));
}

METRIC_VALUE(energy_value)
{
    bool is_uncovered = is_of_kind(row, KIND_DEVICE) && measures->of[SUM_COVERED_NS] == 0 &&
                        (measures->of[SUM_DEVICE_NS] > 0 || is_timeless(measures, row));
    return is_uncovered ? value_absent() : value_joules(measure(measures, metric->measure));
}

/* The total is measured, not estimated. */
METRIC_VALUE(energy_error_value)
{
    return row->is_whole && !row->label ? value_real(0) : energy_value(metric, measures, row);
}

METRIC_VALUE(power_value)
{
    if (row->is_whole)
        return measures->of[SUM_COVERED_NS] || measures->of[SUM_REST_NS]
                   ? value_real(
                         (double)round_bounded((double)measure(measures, SUM_MEAN_NW) / 1e3) / 1e6)
                   : value_absent();
    return ratio(measure(measures, SUM_ENERGY_UJ),
                 (int64_t)(measures->of[SUM_COVERED_NS] + measures->of[SUM_REST_NS]), 1e3);
}

METRIC_VALUE(frequency_value)
{
    return ratio(measure(measures, SUM_CYCLES), measure(measures, SUM_CLOCKED_NS), 1e3);
}

METRIC_VALUE(utilization_value)
{
    int64_t capacity_ns = measure(&row->node->self, NODE_CAPACITY_NS);
    return ratio(MIN(measure(measures, SUM_BUSY_NS), capacity_ns), capacity_ns, 100);
}

/* In a snapshot, 0 stands for a wall that it cannot give. */
METRIC_VALUE(wall_value)
{
    bool is_unknown =
        row->label ? is_of_kind(row, KIND_OTHER) ||
                         (!(measures->recorded & RECORDED_SPANS) && measures->of[NODE_WALL_NS] == 0)
                   : measures->recorded & WALL_IS_UNKNOWN;
    int64_t amount = measure(measures, metric->measure);
    return is_unknown                    ? value_absent()
           : metric->unit == UNIT_JOULES ? value_joules(amount)
                                         : value_integer(amount);
}

METRIC_VALUE(least_value)
{
    return measures->of[SUM_FINISHED] ? value_integer((int64_t)~measures->of[LEAST_NS_INVERTED])
                                      : value_absent();
}

METRIC_VALUE(most_value)
{
    return measures->of[SUM_FINISHED] ? value_integer(measure(measures, MOST_NS)) : value_absent();
}

METRIC_VALUE(mean_value)
{
    uint64_t count = measures->of[SUM_FINISHED];
    return count ? value_integer((int64_t)((measures->of[SUM_FINISHED_NS] + count / 2) / count))
                 : value_absent();
}

static Value quantile(const Measures *measures, double fraction)
{
    if (!measures->durations || !measures->of[SUM_FINISHED])
        return value_absent();
    uint64_t value = histogram_quantile(measures->durations, fraction);
    return value_integer(
        (int64_t)CLAMP(value, ~measures->of[LEAST_NS_INVERTED], measures->of[MOST_NS]));
}

METRIC_VALUE(median_value)
{
    return quantile(measures, 0.5);
}

METRIC_VALUE(p95_value)
{
    return quantile(measures, 0.95);
}

METRIC_VALUE(name_value)
{
    return value_text(row->label ? row->label->text : "<Total>");
}

METRIC_VALUE(backend_value)
{
    return value_text(
        row->label && row->label->backend && *row->label->backend ? row->label->backend : NULL);
}

METRIC_VALUE(kind_value)
{
    return value_text(row->label && row->label->backend ? kind_name(row->label->kind) : NULL);
}

static const Metric metrics[] = {
    {"time", N_("Time"),
     N_("A row's own clock: the duration of a call or phase, or an operation's time on the device"),
     UNIT_NANOSECONDS, FLAVOR_EXCLUSIVE | FLAVOR_INCLUSIVE, true, .value = time_value},
    {"hosttime", N_("Host time"), N_("The part of time that is spent on the host"),
     UNIT_NANOSECONDS, ANY_FLAVOR, true, .measure = SUM_HOST_NS},
    {"devtime", N_("Device time"),
     N_("The part of time that is spent on devices; inclusive, the time that a call or phase "
        "launched"),
     UNIT_NANOSECONDS, ANY_FLAVOR, true, .needs = RECORDED_DEVICE, .value = device_time_value},
    {"calls", N_("Calls"), N_("Calls, phases and operations"), UNIT_COUNT, ANY_FLAVOR, true,
     .measure = SUM_CALLS},
    {"errors", N_("Errors"), N_("Calls that failed"), UNIT_COUNT, ANY_FLAVOR, true,
     .measure = SUM_ERRORS},
    {"bytes", N_("Bytes"), N_("Bytes copied, filled or sent"), UNIT_BYTES, ANY_FLAVOR, true,
     .value = bytes_value},
    {"energy", N_("Energy"),
     N_("Joules that the tile drew while an operation ran, baseline included"), UNIT_JOULES,
     ANY_FLAVOR, true, .needs = RECORDED_ENERGY, .measure = SUM_ENERGY_UJ, .value = energy_value},
    {"dynenergy", N_("Above idle"), N_("The part of energy above the idle baseline"), UNIT_JOULES,
     ANY_FLAVOR, true, .needs = RECORDED_ENERGY, .measure = SUM_DYNAMIC_UJ, .value = energy_value},
    {"energyerr", N_("Uncertainty"), N_("One standard deviation of a row's energy"), UNIT_JOULES,
     FLAVOR_EXCLUSIVE, .needs = RECORDED_ENERGY, .measure = SUM_ENERGY_ERROR_UJ,
     .value = energy_error_value},
    {"power", N_("Power"),
     N_("Watts while operations ran; of a whole host, device or tile, its mean"), UNIT_WATTS,
     ANY_FLAVOR, .needs = RECORDED_ENERGY, .value = power_value},
    {"frequency", N_("Clock"), N_("The mean clock of the tile while operations ran"),
     UNIT_MEGAHERTZ, ANY_FLAVOR, .needs = RECORDED_FREQUENCY | RECORDED_DEVICE,
     .value = frequency_value},
    {"cpuenergy", N_("CPU energy"),
     N_("Joules of CPU packages and their memory; never part of energy"), UNIT_JOULES, ANY_FLAVOR,
     true, .needs = RECORDED_CPU_ENERGY, .wants = WANT_CPU, .measure = SUM_CPU_UJ},
    {"idletime", N_("Idle time"),
     N_("Time in which a used tile had nothing to do, charged to what its submitters were in"),
     UNIT_NANOSECONDS, ANY_FLAVOR, true, .needs = IN_TIME | RECORDED_DEVICE, .wants = WANT_IDLE,
     .measure = SUM_IDLE_NS},
    {"idleenergy", N_("Idle energy"), N_("Joules that tiles drew in that time"), UNIT_JOULES,
     ANY_FLAVOR, true, .needs = IN_TIME | RECORDED_DEVICE | RECORDED_ENERGY, .wants = WANT_IDLE,
     .measure = SUM_IDLE_UJ},
    {"queuetime", N_("Queue time"),
     N_("From the submission of operations to their start on the device"), UNIT_NANOSECONDS,
     FLAVOR_EXCLUSIVE | FLAVOR_INCLUSIVE, true, .needs = RECORDED_DEVICE | RECORDED_SUBMISSION,
     .measure = SUM_QUEUE_NS},
    {"utilization", N_("Busy"),
     N_("Share of the wall time in which tiles are busy; overlapping operations count once"),
     UNIT_PERCENT, ANY_FLAVOR, .needs = IN_TIME | RECORDED_DEVICE, .wants = WANT_BUSY,
     .value = utilization_value},
    {"wall", N_("Wall"),
     N_("Time in which such a frame is open on any thread of a host; the greatest over hosts"),
     UNIT_NANOSECONDS, FLAVOR_INCLUSIVE, true, true, IN_TIME, WANT_WALL, NODE_WALL_NS, wall_value},
    {"wallenergy", N_("Wall energy"),
     N_("All that a host's cards drew in that time, summed over hosts"), UNIT_JOULES,
     FLAVOR_INCLUSIVE, true, true, IN_TIME | RECORDED_ENERGY, WANT_WALL, NODE_WALL_UJ, wall_value},
    {"min", N_("Min"), N_("The shortest finished call"), UNIT_NANOSECONDS, FLAVOR_INCLUSIVE,
     .is_own = true, .value = least_value},
    {"max", N_("Max"), N_("The longest finished call"), UNIT_NANOSECONDS, FLAVOR_INCLUSIVE,
     .is_own = true, .value = most_value},
    {"mean", N_("Mean"), N_("The mean duration of finished calls"), UNIT_NANOSECONDS,
     FLAVOR_INCLUSIVE, .is_own = true, .value = mean_value},
    {"median", N_("Median"), N_("The median duration of finished calls, within 1%"),
     UNIT_NANOSECONDS, FLAVOR_INCLUSIVE, .is_own = true, .needs = IN_TIME, .wants = WANT_QUANTILES,
     .value = median_value},
    {"p95", N_("95th pct."), N_("The duration that 95% of finished calls do not exceed, within 1%"),
     UNIT_NANOSECONDS, FLAVOR_INCLUSIVE, .is_own = true, .needs = IN_TIME, .wants = WANT_QUANTILES,
     .value = p95_value},
    {"backend", N_("Back end"), N_("The traced API"), UNIT_TEXT, .value = backend_value},
    {"kind", N_("Kind"), N_("host, device or other"), UNIT_TEXT, .value = kind_value},
    {"name", N_("Name"), N_("The name of the row"), UNIT_TEXT, .value = name_value},
};

char flavor_letter(Flavor flavor)
{
    return (char)(flavor == FLAVOR_EXCLUSIVE ? 'e' : flavor == FLAVOR_INCLUSIVE ? 'i' : 'a');
}

const Metric *base_metrics(size_t *count)
{
    *count = G_N_ELEMENTS(metrics);
    return metrics;
}

const Metric *base_metric_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        if (g_ascii_strcasecmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}

/* The aggreg form holds the whole durations of calls, of which nothing can be left out. */
unsigned metric_needs(const Metric *metric, Flavor flavor)
{
    bool is_host_time = metric->value == time_value ||
                        (!metric->value && metric->measure == SUM_HOST_NS && !metric->formula);
    return metric->needs | (is_host_time && flavor == FLAVOR_EXCLUSIVE ? RECORDED_NESTING : 0);
}

Value metric_value(const Metric *metric, Flavor flavor, const MetricRow *row)
{
    const Measures *measures =
        flavor == FLAVOR_EXCLUSIVE || metric->is_own ? &row->node->self : &row->node->total;
    unsigned recorded = row->node->self.recorded;
    /* A host without operations has none of their time, if others have some. */
    if (metric_needs(metric, flavor) & ~recorded & ~(unsigned)RECORDED_DEVICE)
        return value_absent();
    if (metric->formula)
        return formula_value(metric, flavor, row);
    /* Paths are ordered by all the time below them. */
    if (metric->value == time_value && flavor == FLAVOR_ATTRIBUTED)
        return value_integer((int64_t)(measures->of[SUM_HOST_NS] + measures->of[SUM_DEVICE_NS]));
    if (metric->value)
        return metric->value(metric, measures, row);
    int64_t amount = measure(measures, metric->measure);
    return metric->unit == UNIT_JOULES ? value_joules(amount) : value_integer(amount);
}
