/* Most keys are small, and index an array. The rest go to a hash table with linear probing. Both
 * hold a key's position plus one, so zero means absent. */
#include "mpi/key_index.h"

#include <stdlib.h>

enum { MOST_SMALL_KEYS = 1 << 22, FIRST_ROOM = 64 };

typedef struct slot {
    int64_t key;
    int32_t mark;
} slot;

struct shoal_key_index {
    shoal_arena *arena;
    int64_t distinct;
    int32_t *small;
    int64_t small_room;
    slot *slots;
    int64_t slot_count; /* a power of two */
    int64_t hashed;
};

shoal_key_index *shoal_key_index_new(shoal_arena *arena) {
    shoal_key_index *index = SHOAL_NEW(arena, shoal_key_index, 1);
    slot *slots = SHOAL_NEW(arena, slot, FIRST_ROOM);
    if (!index || !slots)
        return NULL;
    *index = (shoal_key_index){.arena = arena, .slots = slots, .slot_count = FIRST_ROOM};
    return index;
}

static slot *slot_for(slot *slots, int64_t count, int64_t key) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t hash = ((uint64_t)key ^ (uint64_t)key >> 32) * golden_ratio;
    int64_t at = (int64_t)((__uint128_t)hash * (uint64_t)count >> 64);
    while (slots[at].mark && slots[at].key != key)
        at = (at + 1) & (count - 1);
    return &slots[at];
}

static bool grow_slots(shoal_key_index *index) {
    slot *slots = SHOAL_NEW(index->arena, slot, 2 * index->slot_count);
    if (!slots)
        return false;
    for (const slot *old = index->slots; old < index->slots + index->slot_count; old++)
        if (old->mark)
            *slot_for(slots, 2 * index->slot_count, old->key) = *old;
    shoal_release(index->arena, index->slots);
    index->slots = slots;
    index->slot_count *= 2;
    return true;
}

static bool grow_small(shoal_key_index *index, int64_t key) {
    const int64_t room = shoal_min(MOST_SMALL_KEYS, 2 * key + FIRST_ROOM);
    int32_t *small = SHOAL_RESIZE(index->arena, int32_t, index->small, room);
    if (small) {
        index->small = small;
        index->small_room = room;
    }
    return small != NULL;
}

static int32_t mark_of(const shoal_key_index *index, int64_t key) {
    return (uint64_t)key < (uint64_t)index->small_room
               ? index->small[key]
               : slot_for(index->slots, index->slot_count, key)->mark;
}

static bool set_mark(shoal_key_index *index, int64_t key, int32_t mark) {
    if ((uint64_t)key < MOST_SMALL_KEYS) {
        if (key >= index->small_room && !grow_small(index, key))
            return false;
        index->small[key] = mark;
        return true;
    }
    if (2 * index->hashed >= index->slot_count && !grow_slots(index))
        return false;
    slot *place = slot_for(index->slots, index->slot_count, key);
    index->hashed += !place->mark;
    *place = (slot){key, mark};
    return true;
}

int64_t shoal_key_index_add(shoal_key_index *index, const int64_t *keys, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (mark_of(index, keys[i]))
            continue;
        if (!set_mark(index, keys[i], 1))
            break;
        index->distinct++;
    }
    return index->distinct;
}

static int compare_keys(const void *a, const void *b) {
    const int64_t x = *(const int64_t *)a;
    const int64_t y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* Small keys come out in order. */
static int64_t *list_keys(const shoal_key_index *index, shoal_arena *arena) {
    int64_t *keys = SHOAL_NEW(arena, int64_t, index->distinct);
    int64_t count = 0;
    for (int64_t key = 0; keys && key < index->small_room; key++)
        if (index->small[key])
            keys[count++] = key;
    for (int64_t at = 0; keys && at < index->slot_count; at++)
        if (index->slots[at].mark)
            keys[count++] = index->slots[at].key;
    return keys;
}

/* Most ranks may have the same keys, so each key first goes to one rank, which keeps it once. */
static shoal_status gather_once(shoal_arena *arena, const shoal_key_index *index,
                                shoal_parcel *all) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t *own = list_keys(index, scratch);
    int64_t *sent = SHOAL_NEW(scratch, int64_t, index->distinct);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    int64_t *next = SHOAL_NEW(scratch, int64_t, world->size);
    shoal_key_index *kept = shoal_key_index_new(scratch);
    TRY(shoal_agree(world));
    const uint64_t ranks = (uint64_t)world->size;
    for (int64_t i = 0; i < index->distinct; i++)
        counts[(uint64_t)own[i] % ranks]++;
    for (int rank = 1; rank < world->size; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (int64_t i = 0; i < index->distinct; i++)
        sent[next[(uint64_t)own[i] % ranks]++] = own[i];
    shoal_parcel arrived;
    TRY(shoal_exchange(scratch, sent, counts, sizeof *sent, &arrived));
    const int64_t count = shoal_key_index_add(kept, arrived.items, arrived.count);
    return shoal_concatenate(arena, list_keys(kept, scratch), count, sizeof *sent, all);
}

shoal_status shoal_key_index_unite(shoal_key_index *index, shoal_parcel *sorted) {
    shoal_world *world = index->arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_parcel all = {0};
    if (world->size > 1)
        TRY(gather_once(scratch, index, &all));
    if (shoal_key_index_add(index, all.items, all.count) >= INT32_MAX)
        shoal_fail(world, "there are more than %d distinct ids", INT32_MAX - 1);
    int64_t *keys = list_keys(index, index->arena);
    TRY(shoal_agree(world));
    if (index->hashed)
        qsort(keys, (size_t)index->distinct, sizeof *keys, compare_keys);
    for (int64_t i = 0; i < index->distinct; i++)
        set_mark(index, keys[i], (int32_t)i + 1);
    *sorted = (shoal_parcel){.items = keys, .count = index->distinct};
    return shoal_agree(world);
}

void shoal_key_index_find(const shoal_key_index *index, const int64_t *keys, int64_t count,
                          int32_t *positions) {
    for (int64_t i = 0; i < count; i++)
        positions[i] = mark_of(index, keys[i]) - 1;
}
