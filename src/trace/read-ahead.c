#include "trace/read-ahead.h"

#include "trace/folder.h"

#include <pthread.h>

typedef enum { SLOT_IDLE, SLOT_REQUESTED, SLOT_READING } SlotState;

typedef struct {
    FileBlock block;
    SlotState state;
    size_t wanted;
} Slot;

struct ReadAhead {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_request, has_read;
    bool is_ending;
    size_t count;
    Slot slots[];
};

void file_block_read(FileBlock *block, const char *path, uint64_t offset, size_t size)
{
    if (!block->data || size > block->capacity) {
        g_free(block->data);
        block->data = g_malloc(size + BLOCK_SLACK_BYTES);
        block->capacity = size;
    }
    gssize got = file_read_at(path, offset, block->data, size);
    block->size = (size_t)MAX(got, 0);
    block->path = path;
    block->offset = offset;
    memset(block->data + block->size, 0, BLOCK_SLACK_BYTES);
}

static void *serve(void *data)
{
    ReadAhead *ahead = data;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->is_ending) {
        Slot *slot = ahead->slots;
        while (slot < ahead->slots + ahead->count && slot->state != SLOT_REQUESTED)
            slot++;
        if (slot == ahead->slots + ahead->count) {
            pthread_cond_wait(&ahead->has_request, &ahead->lock);
            continue;
        }
        slot->state = SLOT_READING;
        pthread_mutex_unlock(&ahead->lock);
        file_block_read(&slot->block, slot->block.path, slot->block.offset, slot->wanted);
        pthread_mutex_lock(&ahead->lock);
        slot->state = SLOT_IDLE;
        pthread_cond_signal(&ahead->has_read);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

ReadAhead *read_ahead_new(size_t count)
{
    ReadAhead *ahead = g_malloc0(sizeof *ahead + count * sizeof(Slot));
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->has_request, NULL);
    pthread_cond_init(&ahead->has_read, NULL);
    ahead->count = count;
    if (pthread_create(&ahead->thread, NULL, serve, ahead) != 0)
        g_clear_pointer(&ahead, g_free);
    return ahead;
}

void read_ahead_free(ReadAhead *ahead)
{
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_ending = true;
    pthread_cond_signal(&ahead->has_request);
    pthread_mutex_unlock(&ahead->lock);
    pthread_join(ahead->thread, NULL);
    for (size_t i = 0; i < ahead->count; i++)
        g_free(ahead->slots[i].block.data);
    g_free(ahead);
}

FileBlock *read_ahead_take(ReadAhead *ahead, size_t stream)
{
    Slot *slot = &ahead->slots[stream];
    pthread_mutex_lock(&ahead->lock);
    /* If the thread has found no CPU yet, the caller does better to read for itself. */
    if (slot->state == SLOT_REQUESTED) {
        slot->state = SLOT_IDLE;
        slot->block.path = NULL;
    }
    while (slot->state == SLOT_READING)
        pthread_cond_wait(&ahead->has_read, &ahead->lock);
    pthread_mutex_unlock(&ahead->lock);
    return &slot->block;
}

void read_ahead_request(ReadAhead *ahead, size_t stream, const char *path, uint64_t offset,
                        size_t size)
{
    Slot *slot = &ahead->slots[stream];
    pthread_mutex_lock(&ahead->lock);
    slot->block.path = path;
    slot->block.offset = offset;
    slot->wanted = size;
    slot->state = SLOT_REQUESTED;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->has_request);
}
