/* loss.h: what an imperfect trace lacks, and what that affects. */
#pragma once
#include "base/vector.h"

/* Snapshots store the names that loss_kind_name() gives. */
typedef enum {
    LOSS_HOST,
    LOSS_METADATA,
    LOSS_STREAM_MISSING,
    LOSS_STREAM_CUT,
    LOSS_STREAM_CORRUPT,
    LOSS_EVENTS,
    LOSS_PACKETS,
    LOSS_UNFINISHED,
    LOSS_UNMATCHED,
    LOSS_ZEROED_STRUCTS,
    LOSS_COUNTER_FELL,
    LOSS_SAMPLER_STOPPED,
    /* Healthy runs have the rest too, so they do not make a report incomplete. */
    LOSS_UNTIMED,
    LOSS_NO_KERNEL_TIMED,
    LOSS_COUNTER_STILL,
    LOSS_SYMBOLS,
    LOSS_KIND_COUNT,
} LossKind;

typedef struct {
    uint64_t count; /* 0 if nothing of this kind was lost. */
    char *detail;   /* Where it first happened, or why; may be NULL. */
} Loss;

typedef struct {
    Loss of[LOSS_KIND_COUNT];
} Losses;

void losses_add(Losses *losses, LossKind kind, uint64_t count, const char *detail);
void losses_merge(Losses *into, const Losses *from);
void losses_clear(Losses *losses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Losses, losses_clear)

bool loss_is_damage(LossKind kind);
bool losses_have_damage(const Losses *losses);

const char *loss_kind_name(LossKind kind);

/* Returns a sentence; in English unless `translated`. */
char *loss_describe(LossKind kind, const Loss *loss, bool translated);
