/* uuid.c: apart from the handlers, so that thapi-sample links none of them. */
#include "backends/ze/ze.h"

uint32_t ze_device_of_uuid(HostFacts *facts, const uint8_t uuid[DEVICE_ID_BYTES], int32_t *tile)
{
    uint8_t card[DEVICE_ID_BYTES] = {0};
    memcpy(card, uuid, DEVICE_ID_BYTES - 1);
    *tile = uuid[DEVICE_ID_BYTES - 1] - 1;
    return facts_device(facts, card);
}
