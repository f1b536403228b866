#include "backends/structs.h"

#include <fnmatch.h>
#include <level_zero/zes_api.h>
#include <stddef.h>

/* clang-format off */

/* These describe members of the type that STRUCT names where they are used. */
#define MEMBER(name, kind) {#name, offsetof(STRUCT, name), sizeof(((STRUCT *)0)->name), kind}
#define NUMBER(name) MEMBER(name, MEMBER_NUMBER)
#define HEX(name) MEMBER(name, MEMBER_HEX)
#define REAL(name) MEMBER(name, MEMBER_REAL)
#define LAYOUT(event, field, ...) \
    {event, field, sizeof(STRUCT), (const StructMember[]){__VA_ARGS__, {0}}}

typedef struct {
    uint32_t x, y, z;
} Dim3;

typedef struct {
    uint32_t gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    uint64_t hStream;
} CudaLaunchConfig;

typedef struct {
    uint64_t ends[14], WidthInBytes, Height;
} CudaCopy2D;

typedef struct {
    uint64_t ends[22], WidthInBytes, Height, Depth;
} CudaCopy3D;

static const StructLayout layouts[] = {
#define STRUCT zes_device_properties_t
    LAYOUT("*_ze_sampling:*", "pDeviceProperties_val", MEMBER(core.name, MEMBER_TEXT),
           MEMBER(core.uuid, MEMBER_BYTES), NUMBER(numSubdevices), MEMBER(modelName, MEMBER_TEXT),
           MEMBER(driverVersion, MEMBER_TEXT)),
#undef STRUCT
#define STRUCT ze_device_properties_t
    LAYOUT("*_ze[:_]*", "pDeviceProperties_val", MEMBER(name, MEMBER_TEXT),
           MEMBER(uuid, MEMBER_BYTES), HEX(stype), HEX(vendorId), HEX(deviceId), HEX(flags),
           NUMBER(subdeviceId), NUMBER(coreClockRate), NUMBER(maxMemAllocSize),
           NUMBER(timerResolution), NUMBER(timestampValidBits), NUMBER(kernelTimestampValidBits)),
#undef STRUCT
#define STRUCT ze_driver_properties_t
    LAYOUT("*_ze[:_]*", "pDriverProperties_val", MEMBER(uuid, MEMBER_BYTES), HEX(driverVersion)),
#undef STRUCT
#define STRUCT ze_kernel_properties_t
    LAYOUT("*_ze[:_]*", "pKernelProperties_val", NUMBER(numKernelArgs), NUMBER(maxSubgroupSize),
           NUMBER(localMemSize), NUMBER(privateMemSize), NUMBER(spillMemSize)),
#undef STRUCT
#define STRUCT ze_memory_allocation_properties_t
    LAYOUT("*_ze[:_]*", "pMemAllocProperties_val", NUMBER(type), NUMBER(id), NUMBER(pageSize)),
#undef STRUCT
#define STRUCT ze_command_queue_desc_t
    LAYOUT("*:zeCommandQueueCreate_entry", "desc_val", NUMBER(ordinal), NUMBER(index), HEX(flags),
           NUMBER(mode), NUMBER(priority)),
    LAYOUT("*:zeCommandListCreateImmediate_entry", "altdesc_val", NUMBER(ordinal), NUMBER(index),
           HEX(flags), NUMBER(mode), NUMBER(priority)),
#undef STRUCT
#define STRUCT ze_command_list_desc_t
    LAYOUT("*:zeCommandListCreate_entry", "desc_val", NUMBER(commandQueueGroupOrdinal), HEX(flags)),
#undef STRUCT
#define STRUCT ze_event_pool_desc_t
    LAYOUT("*:zeEventPoolCreate_entry", "desc_val", HEX(flags), NUMBER(count)),
#undef STRUCT
#define STRUCT ze_event_desc_t
    LAYOUT("*:zeEventCreate_entry", "desc_val", NUMBER(index), HEX(signal), HEX(wait)),
#undef STRUCT
#define STRUCT ze_group_count_t
    LAYOUT("*_ze:*", "pLaunchFuncArgs_val", NUMBER(groupCountX), NUMBER(groupCountY),
           NUMBER(groupCountZ)),
#undef STRUCT
#define STRUCT ze_copy_region_t
    LAYOUT("*:zeCommandListAppendMemoryCopyRegion_entry", "*Region_val", NUMBER(originX),
           NUMBER(originY), NUMBER(originZ), NUMBER(width), NUMBER(height), NUMBER(depth)),
#undef STRUCT
#define STRUCT zes_power_properties_t
    LAYOUT("*_ze_sampling:*", "pPowerProperties_val", NUMBER(onSubdevice), NUMBER(subdeviceId)),
#undef STRUCT
#define STRUCT zes_power_energy_counter_t
    LAYOUT("*_ze_sampling:*", "pEnergyCounter_val", NUMBER(energy), NUMBER(timestamp)),
#undef STRUCT
#define STRUCT zes_freq_properties_t
    LAYOUT("*_ze_sampling:*", "pFreqProperties_val", NUMBER(type), NUMBER(onSubdevice),
           NUMBER(subdeviceId), REAL(min), REAL(max)),
#undef STRUCT
#define STRUCT zes_freq_state_t
    LAYOUT("*_ze_sampling:*", "pFreqState_val", REAL(request), REAL(actual), HEX(throttleReasons)),
#undef STRUCT
#define STRUCT zes_engine_properties_t
    LAYOUT("*_ze_sampling:*", "pEngineProperties_val", NUMBER(type), NUMBER(onSubdevice),
           NUMBER(subdeviceId)),
#undef STRUCT
#define STRUCT zes_engine_stats_t
    LAYOUT("*_ze_sampling:*", "pEngineStats_val", NUMBER(activeTime), NUMBER(timestamp)),
#undef STRUCT
#define STRUCT zes_mem_properties_t
    LAYOUT("*_ze_sampling:*", "pMemModuleProperties_val", NUMBER(type), NUMBER(onSubdevice),
           NUMBER(subdeviceId), NUMBER(physicalSize)),
#undef STRUCT
#define STRUCT zes_mem_state_t
    LAYOUT("*_ze_sampling:*", "pMemState_val", NUMBER(health), NUMBER(free), NUMBER(size)),
#undef STRUCT
#define STRUCT zes_mem_bandwidth_t
    LAYOUT("*_ze_sampling:*", "pMemBandwidth_val", NUMBER(readCounter), NUMBER(writeCounter),
           NUMBER(maxBandwidth), NUMBER(timestamp)),
#undef STRUCT
#define STRUCT zes_fabric_port_properties_t
    LAYOUT("*_ze_sampling:*", "pFabricPortProperties_val", NUMBER(onSubdevice), NUMBER(subdeviceId),
           NUMBER(portId.fabricId), NUMBER(portId.portNumber)),
#undef STRUCT
#define STRUCT zes_fabric_port_throughput_t
    LAYOUT("*_ze_sampling:*", "pFabricPortThroughput_val", NUMBER(rxCounter), NUMBER(txCounter),
           NUMBER(timestamp)),
#undef STRUCT
#define STRUCT CudaLaunchConfig
    LAYOUT("*:cuLaunchKernelEx*", "config_val", NUMBER(gridDimX), NUMBER(gridDimY),
           NUMBER(gridDimZ), NUMBER(blockDimX), NUMBER(blockDimY), NUMBER(blockDimZ),
           NUMBER(sharedMemBytes), HEX(hStream)),
#undef STRUCT
#define STRUCT CudaCopy2D
    LAYOUT("*:*Memcpy*2D*", "pCopy_val", NUMBER(WidthInBytes), NUMBER(Height)),
#undef STRUCT
#define STRUCT CudaCopy3D
    LAYOUT("*:*Memcpy3D*", "pCopy_val", NUMBER(WidthInBytes), NUMBER(Height), NUMBER(Depth)),
#undef STRUCT
#define STRUCT Dim3
    LAYOUT("*:hip*", "*Blocks", NUMBER(x), NUMBER(y), NUMBER(z)),
    LAYOUT("*:*Launch*", "*Dim", NUMBER(x), NUMBER(y), NUMBER(z)),
#undef STRUCT
};

/* clang-format on */

const StructLayout *struct_layout_find(const char *event_name, const char *field_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (fnmatch(layouts[i].field, field_name, 0) == 0 &&
            fnmatch(layouts[i].event, event_name, 0) == 0)
            return &layouts[i];
    return NULL;
}
