#include "experiment/cluster.h"

#include "base/cancel.h"
#include "experiment/pack.h"

#define OPTIONS_TYPE "(utuumaaymaaymaay)"
#define REQUEST_TYPE "(s" OPTIONS_TYPE "v)" /* A task, or "" for the end; and its arguments. */
#define REPLY_TYPE "(imaymv)"               /* An error's code and message, or else a value. */

/* A rank's parent is the rank less its lowest bit, so its children lie at the steps below that. */
static bool has_child(const Transport *transport, unsigned step)
{
    return transport && !(transport->rank & step) && transport->rank + step < transport->size;
}

static unsigned parent_of(const Transport *transport)
{
    return transport->rank & (transport->rank - 1);
}

/* The farthest child goes first, since it has the most ranks to pass the request on to. */
static void pass_down(const Transport *transport, GBytes *request)
{
    unsigned step = 1;
    while (has_child(transport, step))
        step *= 2;
    while (step /= 2)
        transport->send(transport->rank + step, request);
}

static GVariant *pack_options(const LoadOptions *options)
{
    const SymbolSources *symbols = &options->symbols;
    return g_variant_new("(utuum^aaym^aaym^aay)", options->jobs, (uint64_t)options->cache_bytes,
                         options->reader, options->energy_model, symbols->path_maps,
                         symbols->search_folders, symbols->listings);
}

static void unpack_options(GVariant *packed, LoadOptions *options)
{
    SymbolSources *symbols = &options->symbols;
    uint64_t cache_bytes = 0;
    load_options_clear(options);
    g_variant_get(packed, "(utuum^aaym^aaym^aay)", &options->jobs, &cache_bytes, &options->reader,
                  &options->energy_model, &symbols->path_maps, &symbols->search_folders,
                  &symbols->listings);
    options->cache_bytes = (size_t)cache_bytes;
}

void cluster_ask(const Experiments *experiments, const Task *task, GVariant *arguments)
{
    g_autoptr(GBytes) request = pack_to_bytes(
        g_variant_new("(s*v)", task->name, pack_options(&experiments->options), arguments));
    pass_down(experiments->transport, request);
}

void cluster_dismiss(Experiments *experiments)
{
    cluster_ask(experiments, &(Task){""}, g_variant_new("()"));
    experiments->transport = NULL;
}

bool cluster_collect(const Experiments *experiments, void (*merge)(void *data, GVariant *reply),
                     void *data, GError *failure, GError **error)
{
    const Transport *transport = experiments->transport;
    for (unsigned step = 1; has_child(transport, step); step *= 2) {
        g_autoptr(GBytes) bytes = transport->receive(transport->rank + step);
        if (failure)
            continue;
        g_autoptr(GVariant) reply = unpack_from_bytes(bytes, REPLY_TYPE);
        g_autoptr(GVariant) value = NULL;
        const char *message = NULL;
        int code = 0;
        g_variant_get(reply, "(im^&aymv)", &code, &message, &value);
        if (value)
            merge(data, value);
        else
            failure = g_error_new_literal(THAPI_ERROR, code, message);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static void add_items(void *items, GVariant *reply)
{
    GVariantIter each;
    g_variant_iter_init(&each, reply);
    for (GVariant *item = NULL; g_variant_iter_next(&each, "v", &item);)
        g_ptr_array_add(items, item);
}

bool cluster_gather(const Experiments *experiments, GPtrArray *items, GError *failure,
                    GError **error)
{
    return cluster_collect(experiments, add_items, items, failure, error);
}

GPtrArray *cluster_new_items(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
}

GVariant *cluster_pack_items(const GPtrArray *items)
{
    GVariantBuilder list = BUILDER("av");
    for (guint i = 0; i < items->len; i++)
        g_variant_builder_add(&list, "v", items->pdata[i]);
    return g_variant_builder_end(&list);
}

/* Returns false for the request that ends the service. */
static bool serve_request(Experiments *experiments, const Task *const *tasks)
{
    const Transport *transport = experiments->transport;
    g_autoptr(GBytes) bytes = transport->receive(parent_of(transport));
    pass_down(transport, bytes);
    g_autoptr(GVariant) request = unpack_from_bytes(bytes, REQUEST_TYPE);
    g_autoptr(GVariant) options = NULL;
    g_autoptr(GVariant) arguments = NULL;
    const char *name = NULL;
    g_variant_get(request, "(&s*v)", &name, &options, &arguments);
    while (*tasks && !g_str_equal((*tasks)->name, name))
        tasks++;
    if (!*tasks)
        return false;
    unpack_options(options, &experiments->options);
    cancel_reset(); /* A Ctrl-C that came while this rank waited was for an earlier command. */
    g_autoptr(GError) error = NULL;
    GVariant *value = (*tasks)->serve(experiments, arguments, &error);
    int code = error && error->domain == THAPI_ERROR ? error->code : ERROR_FAILED;
    g_autoptr(GBytes) reply =
        pack_to_bytes(g_variant_new("(im^aymv)", code, error ? error->message : NULL, value));
    transport->send(parent_of(transport), reply);
    return true;
}

void cluster_serve(Experiments *experiments, const Task *const *tasks)
{
    while (serve_request(experiments, tasks))
        ;
    experiments->transport = NULL;
}
