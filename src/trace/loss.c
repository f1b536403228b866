#include "trace/loss.h"

/* xgettext takes the two forms from this macro. */
#define PLURAL(one, many) one, many

static const struct {
    const char *name, *one, *many;
} kinds[LOSS_KIND_COUNT] = {
    [LOSS_HOST] = {"host",
                   PLURAL("%s trace cannot be read, so all of its host's activity is missing",
                          "%s traces cannot be read, so all of their hosts' activity is missing")},
    [LOSS_METADATA] =
        {"metadata",
         PLURAL(
             "%s metadata file is cut or damaged; events that it fails to describe are lost",
             "%s metadata files are cut or damaged; events that they fail to describe are lost")},
    [LOSS_STREAM_MISSING] = {"stream_missing",
                             PLURAL(
                                 "%s stream is missing or empty; counts and times are too low",
                                 "%s streams are missing or empty; counts and times are too low")},
    [LOSS_STREAM_CUT] =
        {"stream_cut",
         PLURAL("%s stream is cut short; what followed is missing from counts and times",
                "%s streams are cut short; what followed is missing from counts and times")},
    [LOSS_STREAM_CORRUPT] =
        {"stream_corrupt",
         PLURAL("%s packet is corrupt; the rest of it is missing from counts and times",
                "%s packets are corrupt; the rest of each is missing from counts and times")},
    [LOSS_EVENTS] = {"events",
                     PLURAL("the tracer discarded %s event; counts and times are too low",
                            "the tracer discarded %s events; counts and times are too low")},
    [LOSS_PACKETS] = {"packets", PLURAL("%s packet is lost; counts and times are too low",
                                        "%s packets are lost; counts and times are too low")},
    [LOSS_UNFINISHED] =
        {"unfinished",
         PLURAL("%s call is unfinished, and counts until the trace ends or breaks off",
                "%s calls are unfinished, and count until the trace ends or breaks off")},
    [LOSS_UNMATCHED] = {"unmatched", PLURAL("%s call ends with no beginning, and is left out",
                                            "%s calls end with no beginning, and are left out")},
    [LOSS_ZEROED_STRUCTS] = {"zeroed_structs",
                             PLURAL("an unpatched LTTng-UST zeroed the structs of %s host while "
                                    "recording, so device times and energy are absent",
                                    "an unpatched LTTng-UST zeroed the structs of %s hosts while "
                                    "recording, so device times and energy are absent")},
    [LOSS_COUNTER_FELL] =
        {"counter_fell",
         PLURAL("an energy counter fell in %s sampling window, whose joules are left out",
                "energy counters fell in %s sampling windows, whose joules are left out")},
    [LOSS_SAMPLER_STOPPED] =
        {"sampler_stopped",
         PLURAL("sampling stopped before the program on %s host; the rest has no joules",
                "sampling stopped before the program on %s hosts; the rest has no joules")},
    [LOSS_UNTIMED] = {"untimed", PLURAL("%s device operation is untimed: the tracer gave no time "
                                        "for it, and any joules fall to <idle>",
                                        "%s device operations are untimed: the tracer gave no time "
                                        "for them, and any joules fall to <idle>")},
    [LOSS_NO_KERNEL_TIMED] =
        {"no_kernel_timed",
         PLURAL("kernels were created but none was timed on %s host: THAPI times none under "
                "--no-profile, nor those of zeCommandListAppendLaunchKernelWithArguments",
                "kernels were created but none was timed on %s hosts: THAPI times none under "
                "--no-profile, nor those of zeCommandListAppendLaunchKernelWithArguments")},
    [LOSS_COUNTER_STILL] = {"counter_still",
                            PLURAL("%s energy counter never moved, so its energy is absent",
                                   "%s energy counters never moved, so their energy is absent")},
    [LOSS_SYMBOLS] = {"symbols", PLURAL("%s binary gave no names, so its functions show as "
                                        "addresses; see pathmap, addpath and symbols",
                                        "%s binaries gave no names, so their functions show as "
                                        "addresses; see pathmap, addpath and symbols")},
};

void losses_add(Losses *losses, LossKind kind, uint64_t count, const char *detail)
{
    Loss *loss = &losses->of[kind];
    loss->count += count;
    if (count > 0 && !loss->detail)
        loss->detail = g_strdup(detail);
}

void losses_merge(Losses *into, const Losses *from)
{
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        losses_add(into, kind, from->of[kind].count, from->of[kind].detail);
}

void losses_clear(Losses *losses)
{
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        g_free(losses->of[kind].detail);
    *losses = (Losses){0};
}

bool loss_is_damage(LossKind kind)
{
    return kind < LOSS_UNTIMED;
}

bool losses_have_damage(const Losses *losses)
{
    for (LossKind kind = 0; loss_is_damage(kind); kind++)
        if (losses->of[kind].count > 0)
            return true;
    return false;
}

const char *loss_kind_name(LossKind kind)
{
    return kinds[kind].name;
}

char *loss_describe(LossKind kind, const Loss *loss, bool translated)
{
    const char *english = loss->count == 1 ? kinds[kind].one : kinds[kind].many;
    g_auto(GStrv) halves = g_strsplit(
        translated ? ngettext(kinds[kind].one, kinds[kind].many, loss->count) : english, "%s", 2);
    GString *text = g_string_new(halves[0]);
    g_string_append_printf(text, "%" PRIu64 "%s", loss->count, halves[1] ? halves[1] : "");
    if (loss->detail)
        g_string_append_printf(text, " (%s)", loss->detail);
    return g_string_free(text, FALSE);
}
