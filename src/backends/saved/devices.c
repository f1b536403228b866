/* devices.c: finds the card and tile behind the two numbers by which a saved form knows a device.
 *
 * For Level Zero, `did` is the sum of the two halves of the UUID, whose last byte is 0 for a card
 * and the tile + 1 for a tile; `sdid` is the same of its card, if the process saw one. Samples name
 * a card by another hash of its UUID. */
#include "backends/saved/saved.h"

#include "base/bounds.h"

enum { TILE_SHIFT = 56 };

uint32_t saved_device(Saved *saved, SavedDevice device)
{
    uint64_t key = device.did ^ id_hash(device.sdid) ^ id_pair(device.process, device.backend);
    for (uint32_t found; (found = id_map_get(&saved->device_index, key)) != NO_INDEX; key++) {
        const SavedDevice *known = &saved->devices.at[found];
        if (known->did == device.did && known->sdid == device.sdid &&
            known->process == device.process && known->backend == device.backend)
            return found;
    }
    id_map_set(&saved->device_index, key, (uint32_t)saved->devices.length);
    vector_push(saved->devices, device);
    return (uint32_t)saved->devices.length - 1;
}

/* Rebuilds a UUID on the assumption that its second half is zero. */
static void rebuild_uuid(uint64_t sum, uint8_t uuid[DEVICE_ID_BYTES])
{
    for (size_t i = 0; i < DEVICE_ID_BYTES; i++)
        uuid[i] = i < sizeof sum ? (uint8_t)(sum >> 8 * i) : 0;
}

static uint64_t fnv1a(const uint8_t uuid[DEVICE_ID_BYTES])
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < DEVICE_ID_BYTES; i++)
        hash = (hash ^ uuid[i]) * UINT64_C(0x100000001B3);
    return hash;
}

/* Another recorder may have sampled a card too, and named it by its UUID. */
static void place_sampled_cards(Saved *saved)
{
    HostFacts *facts = saved->facts;
    FOR_EACH (card, saved->cards) {
        uint8_t id[DEVICE_ID_BYTES] = {[DEVICE_ID_BYTES - 1] = UINT8_MAX};
        memcpy(id, &card->hash, sizeof card->hash);
        FOR_EACH (known, facts->devices)
            if (fnv1a(known->id) == card->hash)
                memcpy(id, known->id, sizeof id);
        card->device = facts_device(facts, id);
        if (card->device != NO_INDEX)
            facts->devices.at[card->device].sampled_index = card->sampled_index;
    }
}

static uint32_t join_with_uuids(Saved *saved, uint64_t did)
{
    FOR_EACH (card, saved->facts->devices) {
        uint64_t halves[2];
        memcpy(halves, card->id, sizeof halves);
        uint64_t rest = did - GUINT64_FROM_LE(halves[0]) - GUINT64_FROM_LE(halves[1]);
        if (card->sampled_index != NOT_SAMPLED && rest >> TILE_SHIFT << TILE_SHIFT == rest)
            return facts_place(saved->facts, (uint32_t)(card - saved->facts->devices.at),
                               (int32_t)(rest >> TILE_SHIFT) - 1);
    }
    return NO_INDEX;
}

/* Tries each last byte until the hash of a sampled card confirms one. */
static uint32_t join_with_samples(Saved *saved, uint64_t did)
{
    for (uint64_t last_byte = 0; last_byte <= MAX_TILES && saved->cards.length > 0; last_byte++) {
        uint8_t uuid[DEVICE_ID_BYTES];
        rebuild_uuid(did - (last_byte << TILE_SHIFT), uuid);
        uint64_t hash = fnv1a(uuid);
        FOR_EACH (card, saved->cards) {
            if (card->hash == hash) {
                card->is_joined = true;
                card->is_divided |= last_byte > 0;
                return facts_place(saved->facts, card->device, (int32_t)last_byte - 1);
            }
        }
    }
    return NO_INDEX;
}

/* A tile whose card the process did not see cannot be told from a card. */
static uint32_t place_unsampled(Saved *saved, const SavedDevice *device)
{
    uint64_t card = device->sdid ? device->sdid : device->did;
    uint8_t uuid[DEVICE_ID_BYTES];
    rebuild_uuid(card, uuid);
    return facts_place(saved->facts, facts_device(saved->facts, uuid),
                       (int32_t)((device->did - card) >> TILE_SHIFT) - 1);
}

/* OpenCL's `did` is a handle, so its cards are numbered as each process comes to use them. */
static uint64_t number_handle(HandleMap *numbers, const SavedDevice *device)
{
    uint32_t number = handle_get(numbers, device->process, device->did);
    if (number == NO_INDEX) {
        number = device->process < numbers->length ? numbers->at[device->process].count : 0;
        handle_set(numbers, device->process, device->did, number);
    }
    return number;
}

void saved_place_devices(Saved *saved)
{
    HandleMap numbers = {0};
    bool has_unjoined = false;
    place_sampled_cards(saved);
    FOR_EACH (device, saved->devices) {
        const Backend *backend = backend_with_saved_id(device->backend);
        device->place = NO_INDEX;
        if (device->backend == SAVED_ZE) {
            device->place = join_with_samples(saved, device->did);
            if (device->place == NO_INDEX)
                device->place = join_with_uuids(saved, device->did);
            has_unjoined |= device->place == NO_INDEX;
            if (device->place == NO_INDEX && device->did != 0)
                device->place = place_unsampled(saved, device);
        } else if (backend) {
            uint64_t number =
                device->backend == SAVED_CUDA ? device->did : number_handle(&numbers, device);
            device->place = facts_place(
                saved->facts, loader_numbered_device(saved->loader, backend, number), WHOLE_CARD);
        }
    }
    handle_map_clear(&numbers);
    FOR_EACH (card, saved->cards)
        saved->facts->has_unjoined_counters |= has_unjoined && !card->is_joined;
}
