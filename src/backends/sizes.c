#include "backends/sizes.h"

#include "backends/rules.h"

#include <fnmatch.h>

/* The structs that hold a width in bytes, a height and perhaps a depth, told apart by size. */
static const struct {
    uint8_t size, offset, width, dimensions;
    bool has_arrays;
} extents[] = {
    {24, 0, 8, 3},          /* An OpenCL region. */
    {96, 84, 4, 2},         /* CUDA_MEMCPY2D_v1 */
    {128, 112, 8, 2},       /* CUDA_MEMCPY2D, hip_Memcpy2D */
    {144, 128, 4, 3},       /* CUDA_MEMCPY3D_v1 */
    {160, 128, 8, 3, true}, /* hipMemcpy3DParms, cudaMemcpy3DParms */
    {200, 176, 8, 3},       /* CUDA_MEMCPY3D, CUDA_MEMCPY3D_PEER */
};

enum { SOURCE_ARRAY_OFFSET = 0, TARGET_ARRAY_OFFSET = 64 };

static bool multiply_by_extent(Bytes bytes, uint64_t *product)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(extents) && extents[row].size != bytes.size)
        row++;
    if (row == G_N_ELEMENTS(extents))
        return false;
    /* With an array at either end, the width counts elements of unknown size. */
    if (extents[row].has_arrays &&
        (load_u64(bytes.data + SOURCE_ARRAY_OFFSET) || load_u64(bytes.data + TARGET_ARRAY_OFFSET)))
        return false;
    for (size_t i = 0; i < extents[row].dimensions; i++) {
        uint64_t length = load_u64(bytes.data + extents[row].offset + i * extents[row].width) &
                          mask_of_width(extents[row].width);
        if (__builtin_mul_overflow(*product, length, product))
            return false;
    }
    return true;
}

Size size_describe(const SizeRule *rules, const Backend *backend, const Call *call,
                   const EventClass *class)
{
    for (const SizeRule *rule = rules; rule->pattern; rule++) {
        if (fnmatch(rule->pattern, call_name(call), 0) != 0)
            continue;
        Size size = {.counts = rule->fields[0] ? backend_traffic_counts(backend, call_name(call))
                                               : COUNTS_UNSIZED};
        bool has_all = true;
        for (size_t i = 0; i < G_N_ELEMENTS(rule->fields) && rule->fields[i]; i++) {
            size.factors[i] = event_class_field(class, rule->fields[i]);
            has_all &= field_exists(size.factors[i]);
        }
        if (has_all)
            return size;
    }
    return (Size){0};
}

void size_measure(const Size *size, const Event *entry, Frame *frame)
{
    uint64_t bytes = 1;
    bool is_known = true;
    for (size_t i = 0; i < G_N_ELEMENTS(size->factors) && field_exists(size->factors[i]); i++) {
        Field factor = size->factors[i];
        is_known &= factor.is_run
                        ? multiply_by_extent(event_bytes(entry, factor), &bytes)
                        : !__builtin_mul_overflow(bytes, event_u64(entry, factor), &bytes);
    }
    frame->bytes = bytes;
    frame->counts |= is_known ? size->counts : COUNTS_UNSIZED;
}

typedef struct {
    Call call;
    Size size;
} SizedCall;

static void on_sized_entry(void *closure, const Event *event)
{
    const SizedCall *sized = closure;
    size_measure(&sized->size, event,
                 call_enter(&sized->call, source_track(&sized->call.source, event), event));
}

Binding size_bind(const SizeRule *rules, const Backend *backend, Loader *loader, const Call *call,
                  const EventClass *class)
{
    SizedCall sized = {.call = *call};
    if (call->edge == CALL_ENTRY)
        sized.size = size_describe(rules, backend, call, class);
    return sized.size.counts ? call_bind_with(loader, on_sized_entry, &sized, sizeof sized)
                             : call_bind(loader, call);
}
