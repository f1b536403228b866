/* advice-rules.c: one function and one row per rule. doc/advice.md gives the thresholds. */
#include "analysis/evidence.h"
#include "base/escape.h"

#define ROLE(role) (1U << (role))
#define COPIES (ROLE(ROLE_COPY) | ROLE(ROLE_PAGEABLE_COPY))
#define OPERATIONS (ROLE(ROLE_KERNEL) | COPIES | ROLE(ROLE_OPERATION))

#define TIME(ns) quantity_text((double)(ns), UNIT_NANOSECONDS).text
#define COUNT(count) quantity_text((double)(count), UNIT_COUNT).text

enum {
    MOST_OPERATIONS_TOLD = 8,
    MANY = 100, /* Launches or copies, per process. */
    TINY_KERNEL_NS = 20000,
    SMALL_COPY_BYTES = 64 * 1024,
    MANY_ALLOCATIONS = 40, /* With their frees, per process. */
    MANY_BUILDS = 10,
    POLLS_PER_OPERATION = 10,
    NAME_WIDTH = 60,
};

/* A name as it stands in a sentence. */
typedef struct {
    char text[4 * NAME_WIDTH + 1];
} Mention;

static Mention mention(const Label *label)
{
    Mention short_name;
    g_autofree char *shortened = escape_shortened(label->text, NAME_WIDTH);
    g_strlcpy(short_name.text, shortened, sizeof short_name.text);
    return short_name;
}

static char *command_on(const char *command, const Label *label)
{
    const char *quote = !strpbrk(label->text, " \t#\"'") ? ""
                        : strchr(label->text, '\'')      ? "\""
                                                         : "'";
    return g_strconcat(command, " ", quote, label->text, quote, NULL);
}

typedef bool (*Chooser)(const Use *use);

/* Sums the functions that have one of `roles` and, if there is a `choose`, that it takes. The label
 * is that of the one called most. */
static Use sum_of(const Evidence *evidence, unsigned roles, Chooser choose)
{
    Use sum = {0};
    uint64_t most_calls = 0;
    FOR_EACH (use, evidence->functions) {
        if (!use->label || !(ROLE(use->label->role) & roles) || (choose && !choose(use)))
            continue;
        measures_add(&sum.own, &use->own, false);
        sum.exposed_ns += use->exposed_ns;
        sum.calls_in_loop += use->calls_in_loop;
        uint64_t calls = use->own.of[SUM_CALLS];
        if (!sum.label || calls > most_calls ||
            (calls == most_calls && label_compare(use->label, sum.label) < 0)) {
            sum.label = use->label;
            most_calls = calls;
        }
    }
    return sum;
}

static double amount(const Use *use, Measure which)
{
    return (double)measure(&use->own, which);
}

static double calls_per_process(const Evidence *evidence, const Use *use)
{
    return amount(use, SUM_CALLS) / (double)MAX(evidence->processes, 1);
}

/* The time that a submitting thread spends in these calls while its devices wait, on average. With
 * no device times, all time in them. */
static double stalled_in(const Evidence *evidence, const Use *calls)
{
    if (evidence->submitters == 0)
        return amount(calls, SUM_HOST_NS) / (double)MAX(evidence->processes, 1);
    return amount(calls, SUM_STALL_NS) / (double)evidence->submitters;
}

/* The part of the stalls in submitting that falls to some of the operations. */
static double launch_overhead(const Evidence *evidence, const Use *some)
{
    Use all = sum_of(evidence, OPERATIONS, NULL);
    Use submits = sum_of(evidence, ROLE(ROLE_SUBMIT), NULL);
    return stalled_in(evidence, &submits) * amount(some, SUM_CALLS) /
           MAX(amount(&all, SUM_CALLS), 1);
}

static int compare_worth(const void *left, const void *right, void *data)
{
    const Evidence *evidence = data;
    const Use *uses[] = {*(const Use *const *)left, *(const Use *const *)right};
    double worth[2];
    for (size_t i = 0; i < 2; i++)
        worth[i] = amount(uses[i], SUM_DYNAMIC_UJ) +
                   MAX(evidence->baseline_watts, 1e-9) * (double)uses[i]->exposed_ns / 1e3;
    return worth[0] != worth[1] ? COMPARE(worth[1], worth[0])
                                : label_compare(uses[0]->label, uses[1]->label);
}

static void judge_operations(Verdicts *verdicts, const Evidence *evidence)
{
    VECTOR(const Use *) ranked = {0};
    FOR_EACH (use, evidence->functions)
        if (use->label && use->label->kind == KIND_DEVICE)
            vector_push(ranked, use);
    g_qsort_with_data(ranked.at, (int)ranked.length, sizeof(const Use *), compare_worth,
                      (void *)evidence);
    for (size_t i = 0; i < MIN(ranked.length, MOST_OPERATIONS_TOLD); i++) {
        const Use *use = ranked.at[i];
        const Stake stake = {(double)use->exposed_ns, amount(use, SUM_DYNAMIC_UJ)};
        if (stake.wall_ns <
            LEAST_SHARE * amount(use, SUM_DEVICE_NS) / (double)MAX(evidence->processes, 1))
            advise(verdicts, use->label->text, stake, command_on("fsingle", use->label),
                   _("%s runs for %s, hidden behind other work."), mention(use->label).text,
                   TIME(amount(use, SUM_DEVICE_NS)));
        else
            advise(verdicts, use->label->text, stake, command_on("fsingle", use->label),
                   _("%s runs for %s, and the run waits %s for it alone."),
                   mention(use->label).text, TIME(amount(use, SUM_DEVICE_NS)),
                   TIME(use->exposed_ns));
    }
    vector_free(ranked);
}

/* A stall in a wait for the device is no host work: it is latency, or an operation with no times.
 */
static bool is_stalling_submitter(const Evidence *evidence, const Leaf *leaf)
{
    return evidence->tree->nodes.at[leaf->thread].total.of[SUM_DEVICE_NS] > 0 &&
           !(ROLE(leaf->function->role) & (ROLE(ROLE_STARTUP) | ROLE(ROLE_WAIT) | ROLE(ROLE_POLL)));
}

/* The stalls of one phase, over the submitting threads, which are taken in order. */
typedef struct {
    uint32_t thread; /* The one being summed, or 0. */
    int64_t own_ns, message_ns;
    size_t count; /* Of those that are done. */
    int64_t most_own_ns, least_message_ns, least_ns;
} Stall;

static void stall_turn_to(Stall *stall, uint32_t thread)
{
    if (stall->thread == thread)
        return;
    if (stall->thread) {
        int64_t all_ns = stall->own_ns + stall->message_ns;
        stall->most_own_ns = MAX(stall->most_own_ns, stall->own_ns);
        stall->least_message_ns =
            stall->count ? MIN(stall->least_message_ns, stall->message_ns) : stall->message_ns;
        stall->least_ns = stall->count++ ? MIN(stall->least_ns, all_ns) : all_ns;
    }
    stall->thread = thread;
    stall->own_ns = stall->message_ns = 0;
}

/* Returns the stalls by label, and after them those of the whole run. */
static Stall *sum_stalls(const Evidence *evidence)
{
    size_t whole = evidence->tree->labels.length;
    Stall *stalls = g_new0(Stall, whole + 1);
    FOR_EACH (leaf, evidence->leaves) {
        Stall *both[] = {&stalls[leaf->phase - evidence->tree->labels.at], &stalls[whole]};
        for (size_t i = 0; i < G_N_ELEMENTS(both) && is_stalling_submitter(evidence, leaf); i++) {
            stall_turn_to(both[i], leaf->thread);
            *(leaf->function->role == ROLE_MESSAGE ? &both[i]->message_ns : &both[i]->own_ns) +=
                measure(leaf->own, SUM_STALL_NS);
        }
    }
    for (size_t i = 0; i <= whole; i++)
        stall_turn_to(&stalls[i], 0);
    return stalls;
}

/* The thread with the most host work holds up the others, whose longer waits in messages are only
 * its echo. No fix saves more than the stalls of the thread that stalls least. */
static void judge_stalls(Verdicts *verdicts, const Evidence *evidence, bool is_outside)
{
    const Tree *tree = evidence->tree;
    g_autofree Stall *stalls = sum_stalls(evidence);
    FOR_EACH (phase, tree->labels) {
        const Stall *stall = &stalls[phase - tree->labels.at];
        if (stall->count == 0 || phase->is_none != is_outside)
            continue;
        Stake stake = {(double)(is_outside ? stall->least_ns
                                           : MIN(stall->most_own_ns + stall->least_message_ns,
                                                 stalls[tree->labels.length].least_ns))};
        if (is_outside)
            advise(verdicts, phase->text, stake, g_strdup("seconds"),
                   _("The devices idle for %s outside any phase."), TIME(stake.wall_ns));
        else
            advise(verdicts, phase->text, stake, command_on("timerange", phase),
                   _("The devices idle for %s under %s."), TIME(stake.wall_ns),
                   mention(phase).text);
    }
}

static void judge_phases(Verdicts *verdicts, const Evidence *evidence)
{
    judge_stalls(verdicts, evidence, false);
}

static void judge_unnamed_work(Verdicts *verdicts, const Evidence *evidence)
{
    judge_stalls(verdicts, evidence, true);
}

static void judge_unused(Verdicts *verdicts, const Evidence *evidence)
{
    Stake stake = {0, evidence->unused_watts * (double)evidence->wall_ns / 1e3};
    verdicts->is_always_told = !evidence->has_energy;
    if (evidence->unused_tiles > 0 && evidence->unused_tiles < evidence->tiles &&
        evidence->submitters > 0)
        advise(verdicts, "<idle>", stake, g_strdup("tiles"),
               ngettext("%zu of %zu tiles runs no traced operation.",
                        "%zu of %zu tiles run no traced operation.", evidence->unused_tiles),
               evidence->unused_tiles, evidence->tiles);
}

/* A process that neither runs operations nor sends messages, such as a launcher, has no share. */
static size_t count_workers(const Evidence *evidence)
{
    const Label *counted = NULL;
    size_t count = 0;
    FOR_EACH (leaf, evidence->leaves) {
        if (leaf->process != counted &&
            (leaf->function->role == ROLE_MESSAGE || leaf->own->of[SUM_DEVICE_NS] > 0)) {
            counted = leaf->process;
            count++;
        }
    }
    return count;
}

static void judge_imbalance(Verdicts *verdicts, const Evidence *evidence)
{
    const Tree *tree = evidence->tree;
    uint32_t busiest = 0;
    int64_t most_ns = 0;
    FOR_EACH_CHILD (node, tree, 0) {
        int64_t work_ns = measure(&tree->nodes.at[node].total, SUM_DEVICE_NS);
        if (work_ns > most_ns ||
            (work_ns == most_ns && busiest &&
             label_compare(tree_label_of(tree, node), tree_label_of(tree, busiest)) < 0)) {
            busiest = node;
            most_ns = work_ns;
        }
    }
    double mean_ns = (double)measure(&tree->nodes.at[0].total, SUM_DEVICE_NS) /
                     (double)MAX(count_workers(evidence), 1);
    if (!busiest || (double)most_ns <= 1.1 * mean_ns)
        return;
    /* Operations that overlap take less wall time than their sum. */
    int64_t busy_ns = most_ns;
    FOR_EACH_CHILD (thread, tree, busiest)
        busy_ns =
            MIN(busy_ns, evidence->wall_ns - measure(&tree->nodes.at[thread].total, SUM_STALL_NS));
    const Label *process = tree_label_of(tree, busiest);
    advise(verdicts, process->text, (Stake){(double)busy_ns * (1 - mean_ns / (double)most_ns), 0},
           g_strdup("imbalance"), _("%s has %s of device work, where the mean is %s."),
           mention(process).text, TIME(most_ns), TIME(mean_ns));
}

static bool is_tiny(const Use *use)
{
    return use->own.of[SUM_FINISHED] > 0 &&
           amount(use, SUM_FINISHED_NS) < TINY_KERNEL_NS * amount(use, SUM_FINISHED);
}

static void judge_tiny_kernels(Verdicts *verdicts, const Evidence *evidence)
{
    Use tiny = sum_of(evidence, ROLE(ROLE_KERNEL), is_tiny);
    if (calls_per_process(evidence, &tiny) >= MANY)
        advise(verdicts, tiny.label->text, (Stake){launch_overhead(evidence, &tiny), 0},
               g_strdup("hierarchy duration,function"),
               _("%s kernels last %s on average, and the devices wait while they are launched."),
               COUNT(amount(&tiny, SUM_CALLS)),
               TIME(amount(&tiny, SUM_FINISHED_NS) / amount(&tiny, SUM_FINISHED)));
}

static void judge_waits(Verdicts *verdicts, const Evidence *evidence)
{
    Use operations = sum_of(evidence, OPERATIONS, NULL);
    Use waits = sum_of(evidence, ROLE(ROLE_WAIT), NULL);
    double per_operation = amount(&waits, SUM_CALLS) / MAX(amount(&operations, SUM_CALLS), 1);
    if (calls_per_process(evidence, &operations) >= MANY && per_operation >= 0.8 &&
        per_operation < POLLS_PER_OPERATION)
        advise(verdicts, waits.label->text,
               (Stake){stalled_in(evidence, &waits) + launch_overhead(evidence, &operations), 0},
               command_on("csingle", waits.label),
               _("The host waits %s times for %s operations, so the devices drain before each "
                 "launch."),
               COUNT(amount(&waits, SUM_CALLS)), COUNT(amount(&operations, SUM_CALLS)));
}

/* Pinned memory is taken to halve the time of a copy. */
static void judge_pageable(Verdicts *verdicts, const Evidence *evidence)
{
    Use copies = sum_of(evidence, ROLE(ROLE_PAGEABLE_COPY), NULL);
    if (copies.label)
        advise(verdicts, copies.label->text,
               (Stake){(double)copies.exposed_ns / 2, amount(&copies, SUM_DYNAMIC_UJ) / 2},
               command_on("csingle", copies.label),
               _("Copies from or to pageable memory move %s in %s."),
               quantity_text(amount(&copies, SUM_BYTES), UNIT_BYTES).text,
               TIME(amount(&copies, SUM_DEVICE_NS)));
}

static bool is_small(const Use *use)
{
    return use->own.of[SUM_BYTES] > 0 &&
           amount(use, SUM_BYTES) < SMALL_COPY_BYTES * amount(use, SUM_CALLS);
}

static void judge_small_copies(Verdicts *verdicts, const Evidence *evidence)
{
    Use small = sum_of(evidence, COPIES, is_small);
    if (calls_per_process(evidence, &small) >= MANY)
        advise(
            verdicts, small.label->text,
            (Stake){(double)small.exposed_ns + launch_overhead(evidence, &small),
                    amount(&small, SUM_DYNAMIC_UJ)},
            g_strdup("hierarchy size,function"), _("%s copies move %s each, on average."),
            COUNT(amount(&small, SUM_CALLS)),
            quantity_text(round(amount(&small, SUM_BYTES) / amount(&small, SUM_CALLS)), UNIT_BYTES)
                .text);
}

static void judge_repeats(Verdicts *verdicts, const Evidence *evidence)
{
    for (Role role = ROLE_ALLOCATE; role <= ROLE_BUILD; role++) {
        Use calls = sum_of(evidence, ROLE(role), NULL);
        if (calls.calls_in_loop <
            (role == ROLE_BUILD ? MANY_BUILDS : MANY_ALLOCATIONS) * MAX(evidence->processes, 1))
            continue;
        double share = (double)calls.calls_in_loop / amount(&calls, SUM_CALLS);
        advise(verdicts, calls.label->text, (Stake){stalled_in(evidence, &calls) * share, 0},
               command_on("csingle", calls.label),
               role == ROLE_BUILD
                   ? _("Modules are built %s times between launches, which takes %s.")
                   : _("Memory is allocated or freed %s times between launches, which takes %s."),
               COUNT(calls.calls_in_loop), TIME(amount(&calls, SUM_HOST_NS) * share));
    }
}

/* Polling costs a core but no wall time, so it is told when it takes a twentieth of the run. */
static void judge_polling(Verdicts *verdicts, const Evidence *evidence)
{
    Use operations = sum_of(evidence, OPERATIONS, NULL);
    Use polls = sum_of(evidence, ROLE(ROLE_POLL) | ROLE(ROLE_WAIT), NULL);
    if (calls_per_process(evidence, &polls) >= MANY &&
        amount(&polls, SUM_CALLS) >= POLLS_PER_OPERATION * amount(&operations, SUM_CALLS) &&
        evidence->submitters > 0 &&
        amount(&polls, SUM_HOST_NS) / (double)evidence->processes >= (double)evidence->wall_ns / 20)
        advise(verdicts, polls.label->text, (Stake){0}, command_on("csingle", polls.label),
               _("The host polls %s times for %s operations, which takes %s."),
               COUNT(amount(&polls, SUM_CALLS)), COUNT(amount(&operations, SUM_CALLS)),
               TIME(amount(&polls, SUM_HOST_NS)));
}

static void judge_failures(Verdicts *verdicts, const Evidence *evidence)
{
    FOR_EACH (use, evidence->functions)
        if (use->own.of[SUM_ERRORS] > 0)
            advise(verdicts, use->label->text, (Stake){0}, g_strdup("hierarchy result,function"),
                   _("%s fails in %s of %s calls."), mention(use->label).text,
                   COUNT(amount(use, SUM_ERRORS)), COUNT(amount(use, SUM_CALLS)));
}

static void judge_throttling(Verdicts *verdicts, const Evidence *evidence)
{
    Use kernels = sum_of(evidence, ROLE(ROLE_KERNEL), NULL);
    double mean_mhz = amount(&kernels, SUM_CYCLES) * 1e3 / MAX(amount(&kernels, SUM_CLOCKED_NS), 1);
    if (mean_mhz > 0 && mean_mhz < 0.9 * evidence->highest_mhz)
        advise(verdicts, "frequency",
               (Stake){(double)kernels.exposed_ns * (1 - mean_mhz / evidence->highest_mhz), 0},
               g_strdup("series frequency"),
               _("Kernels run at %s on average, though the clock reaches %s."),
               quantity_text(mean_mhz, UNIT_MEGAHERTZ).text,
               quantity_text(evidence->highest_mhz, UNIT_MEGAHERTZ).text);
}

const Rule advice_rules[] = {
    {"tune", N_("Make it faster: halving its time saves half of this."), judge_operations},
    {"idle_phase",
     N_("Overlap this host work with device work, move it to the device, or do it less often."),
     judge_phases},
    {"idle_host", N_("Mark the program's phases with ITT tasks, to see which host work this is."),
     judge_unnamed_work},
    {"unused",
     N_("Spread the work over all tiles, or ask for fewer; an idle tile still draws its baseline."),
     judge_unused},
    {"imbalance", N_("Divide the work more evenly: the others wait for this process."),
     judge_imbalance},
    {"tiny_kernels", N_("Fuse kernels, or record them in a command list or graph and replay it."),
     judge_tiny_kernels},
    {"wait_per_launch",
     N_("Submit several operations before waiting, and order them with events or an in-order "
        "queue."),
     judge_waits},
    {"pageable_copies",
     N_("Allocate these host buffers through the driver, so that they are pinned."),
     judge_pageable},
    {"small_copies", N_("Pack the data and copy it at once, or keep it on the device."),
     judge_small_copies},
    {"repeated_setup", N_("Do it once before the loop, or use a pool or a cache."), judge_repeats},
    {"polling", N_("Block in a wait instead, which frees the core."), judge_polling, true},
    {"failed_calls", N_("Check the status: a failed call did not do its work."), judge_failures,
     true},
    {"throttled", N_("Look at the power cap and the cooling."), judge_throttling},
    {0},
};
