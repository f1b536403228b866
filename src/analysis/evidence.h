/* evidence.h: what the rules of advice look at. For advice.c and advice-rules.c only. */
#pragma once
#include "analysis/advice.h"

/* The records of one function, under one innermost phase, on one thread. */
typedef struct {
    const Label *process, *phase, *function;
    uint32_t thread; /* Leaves of a thread, and of a process, follow one another. */
    const Measures *own;
} Leaf;

/* One function over the whole job. */
typedef struct {
    const Label *label;
    Measures own;
    int64_t exposed_ns; /* On the process where that is greatest. */
    uint64_t
        calls_in_loop; /* Of allocations and builds: after the first launch, before the last. */
} Use;

typedef struct {
    Tree *tree;
    VECTOR(Leaf) leaves;
    VECTOR(Use) functions; /* By label; `label` is NULL for what is no function. */
    int64_t wall_ns, wall_uj;
    bool has_energy;
    double baseline_watts; /* Of the whole job. */
    double unused_watts;   /* The part of it that unused tiles and cards draw. */
    size_t tiles, unused_tiles, processes, submitters;
    double highest_mhz;
} Evidence;

/* Less than this share of the run's time, and of its energy, is little. */
#define LEAST_SHARE 0.01

/* One rule at work. */
typedef struct {
    const Evidence *evidence;
    const char *rule, *remedy;
    bool is_always_told; /* Else it is silent when little is at stake. */
    Findings *findings;
} Verdicts;

/* What a fix would save. */
typedef struct {
    double wall_ns, dynamic_uj;
} Stake;

/* Adds a finding, if enough is at stake. Takes `command`. */
void advise(Verdicts *verdicts, const char *subject, Stake stake, char *command,
            const char *evidence_format, ...) G_GNUC_PRINTF(5, 6);

typedef struct {
    const char *name;
    const char *remedy; /* Translatable. */
    void (*judge)(Verdicts *verdicts, const Evidence *evidence);
    bool is_always_told;
} Rule;

/* Ends with a NULL name. */
extern const Rule advice_rules[];
