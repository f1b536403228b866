/* find.h: finds the CTF traces below a folder, and groups them by host. */
#pragma once
#include "trace/reader.h"

typedef struct {
    char *name;
    VECTOR(Recording) recordings;
    uint64_t bytes;
    Losses losses; /* Its traces that have no usable metadata. */
} TraceHost;

typedef VECTOR(TraceHost) TraceHosts;

/* Adds the hosts in order of name. Fails if `root` holds no trace at all. */
bool trace_find(const char *root, unsigned jobs, TraceHosts *hosts, GError **error);

void trace_host_clear(TraceHost *host);
void trace_hosts_clear(TraceHosts *hosts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceHosts, trace_hosts_clear)

/* Returns the newest folder under ${THAPI_HOME:-$HOME}/thapi-traces, where iprof writes. */
char *trace_find_newest(GError **error);

/* Whether the folder itself holds CTF metadata. */
bool folder_is_trace(const char *folder);
