/* counter-list.h: the counters that some hosts have, and specs such as power:device=0. */
#pragma once
#include "expr/qualifiers.h"
#include "profile/facts.h"

typedef struct {
    const HostFacts *const *at;
    size_t length;
} HostList;

typedef struct {
    CounterKind kind;
    bool is_rate; /* Power rather than energy. */
    Qualifiers qualifiers;
} CounterSpec;

typedef struct {
    const char *name, *help; /* Static; `help` is translatable. */
    Unit unit;
    QualifierRules rules;
} CounterListing;

typedef VECTOR(CounterListing) CounterListings;

/* Adds each counter that a host has, and after it its rate if it has one. */
void counter_list(HostList hosts, CounterListings *out);
void counter_listings_clear(CounterListings *listings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CounterListings, counter_listings_clear)

/* Appends the listing for people. */
void counter_listings_append_text(GString *out, const CounterListings *listings);

/* Reads COUNTER[:QUALIFIERS]. A counter or a value that none of `hosts` has is an error. */
bool counter_spec_parse(const char *text, HostList hosts, CounterSpec *spec, GError **error);

/* Whether the counter is of the spec's kind and has every qualifier given. With no tile given,
 * both a card and its tiles are selected. */
bool counter_spec_selects(const CounterSpec *spec, const HostFacts *host, const Counter *counter);
