/* Most keys are small. They are noted in a bitmap, and once united they index an array. The rest go
 * to a hash table with linear probing. The array and the table hold a key's position plus one, so
 * zero means absent. */
#include "mpi/key_index.h"

#include <stdlib.h>

enum { MOST_SMALL_KEYS = 1 << 22, FIRST_ROOM = 64, WORD_BITS = 64 };

typedef struct slot {
    int64_t key;
    int32_t mark;
} slot;

struct shoal_key_index {
    shoal_arena *arena;
    uint64_t *small_bits;
    int64_t small_words, small_count;
    int32_t *small_marks;
    slot *slots;
    int64_t slot_count; /* a power of two */
    int64_t large_count;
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

static bool add_large(shoal_key_index *index, int64_t key) {
    if (2 * index->large_count >= index->slot_count && !grow_slots(index))
        return false;
    slot *place = slot_for(index->slots, index->slot_count, key);
    if (!place->mark) {
        *place = (slot){key, 1};
        index->large_count++;
    }
    return true;
}

static bool grow_bitmap(shoal_key_index *index, int64_t words) {
    uint64_t *bits = SHOAL_RESIZE(index->arena, uint64_t, index->small_bits, words);
    if (bits) {
        index->small_bits = bits;
        index->small_words = words;
    }
    return bits != NULL;
}

/* Adds keys until one lies beyond the bitmap, and gives how many. */
static int64_t add_small(shoal_key_index *index, const int64_t *keys, int64_t count) {
    uint64_t *bits = index->small_bits;
    const uint64_t end = (uint64_t)index->small_words * WORD_BITS;
    int64_t done = 0, added = 0;
    for (; done < count && (uint64_t)keys[done] < end; done++) {
        const uint64_t key = (uint64_t)keys[done], bit = UINT64_C(1) << key % WORD_BITS;
        if (bits[key / WORD_BITS] & bit) /* as most are, and a store would hold up the next */
            continue;
        bits[key / WORD_BITS] |= bit;
        added++;
    }
    index->small_count += added;
    return done;
}

int64_t shoal_key_index_add(shoal_key_index *index, const int64_t *keys, int64_t count) {
    bool has_room = true;
    for (int64_t i = 0; has_room && i < count;)
        if ((uint64_t)keys[i] >= MOST_SMALL_KEYS)
            has_room = add_large(index, keys[i++]);
        else if (keys[i] / WORD_BITS >= index->small_words)
            has_room = grow_bitmap(
                index,
                shoal_pieces(shoal_min(MOST_SMALL_KEYS, keys[i] + keys[i] / 8 + 1), WORD_BITS));
        else
            i += add_small(index, keys + i, count - i);
    return index->small_count + index->large_count;
}

static shoal_status unite_small(shoal_key_index *index) {
    shoal_world *world = index->arena->world;
    int64_t words = index->small_words;
    SHOAL_ALLREDUCE(world, &words, 1, SHOAL_GREATEST);
    grow_bitmap(index, words);
    index->small_marks = SHOAL_NEW(index->arena, int32_t, words * WORD_BITS);
    TRY(shoal_agree(world));
    SHOAL_ALLREDUCE(world, index->small_bits, words, SHOAL_OR);
    index->small_count = 0;
    for (int64_t word = 0; word < words; word++)
        index->small_count += __builtin_popcountll(index->small_bits[word]);
    return SHOAL_OK;
}

/* The list has `spare` places after the keys. */
static int64_t *list_large(const shoal_key_index *index, shoal_arena *arena, int64_t spare) {
    int64_t *keys = SHOAL_NEW(arena, int64_t, index->large_count + spare);
    for (int64_t at = 0, count = 0; keys && at < index->slot_count; at++)
        if (index->slots[at].mark)
            keys[count++] = index->slots[at].key;
    return keys;
}

/* Most ranks may have the same keys, so each key first goes to one rank, which keeps it once. */
static shoal_status unite_large(shoal_key_index *index) {
    shoal_world *world = index->arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t *own = list_large(index, scratch, 0);
    int64_t *sent = SHOAL_NEW(scratch, int64_t, index->large_count);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    int64_t *next = SHOAL_NEW(scratch, int64_t, world->size);
    shoal_key_index *kept = shoal_key_index_new(scratch);
    TRY(shoal_agree(world));
    const uint64_t ranks = (uint64_t)world->size;
    for (int64_t i = 0; i < index->large_count; i++)
        counts[(uint64_t)own[i] % ranks]++;
    for (int rank = 1; rank < world->size; rank++)
        next[rank] = next[rank - 1] + counts[rank - 1];
    for (int64_t i = 0; i < index->large_count; i++)
        sent[next[(uint64_t)own[i] % ranks]++] = own[i];
    shoal_parcel arrived, all;
    TRY(shoal_exchange(scratch, sent, counts, sizeof *sent, &arrived));
    const int64_t count = shoal_key_index_add(kept, arrived.items, arrived.count);
    TRY(shoal_concatenate(scratch, list_large(kept, scratch, 0), count, sizeof *sent, &all));
    shoal_key_index_add(index, all.items, all.count);
    return shoal_agree(world);
}

static int compare_keys(const void *a, const void *b) {
    const int64_t x = *(const int64_t *)a;
    const int64_t y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int32_t *mark_of(const shoal_key_index *index, int64_t key) {
    return (uint64_t)key < (uint64_t)index->small_words * WORD_BITS
               ? &index->small_marks[key]
               : &slot_for(index->slots, index->slot_count, key)->mark;
}

shoal_status shoal_key_index_unite(shoal_key_index *index, shoal_parcel *sorted) {
    shoal_world *world = index->arena->world;
    TRY(unite_small(index));
    if (world->size > 1 && shoal_total(world, index->large_count))
        TRY(unite_large(index));
    if (index->small_count + index->large_count >= INT32_MAX)
        shoal_fail(world, "there are more than %d distinct ids", INT32_MAX - 1);
    int64_t *keys = list_large(index, index->arena, index->small_count);
    TRY(shoal_agree(world));
    int64_t count = index->large_count;
    for (int64_t word = 0; word < index->small_words; word++)
        for (uint64_t bits = index->small_bits[word]; bits; bits &= bits - 1)
            keys[count++] = word * WORD_BITS + __builtin_ctzll(bits);
    if (index->large_count)
        qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    for (int64_t i = 0; i < count; i++)
        *mark_of(index, keys[i]) = (int32_t)i + 1;
    *sorted = (shoal_parcel){.items = keys, .count = count};
    return SHOAL_OK;
}

void shoal_key_index_find(const shoal_key_index *index, const int64_t *keys, int64_t count,
                          int32_t *positions) {
    for (int64_t i = 0; i < count; i++)
        positions[i] = *mark_of(index, keys[i]) - 1;
}
