#include "mpi/sort.h"

enum { DIGIT_BITS = 11, DIGITS = 6, BUCKETS = 1 << DIGIT_BITS, FEW = 48, SAMPLES_PER_RANK = 32 };

static void sort_few(shoal_pair *pairs, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        const shoal_pair moved = pairs[i];
        int64_t at = i;
        for (; at > 0 && pairs[at - 1].key > moved.key; at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = moved;
    }
}

/* By digits from the lowest, passing over those in which all keys agree. */
void shoal_sort_pairs(shoal_pair *pairs, int64_t count, shoal_pair *spare) {
    if (count <= FEW) {
        sort_few(pairs, count);
        return;
    }
    int64_t next[DIGITS][BUCKETS] = {0};
    for (int64_t i = 0; i < count; i++)
        for (int digit = 0; digit < DIGITS; digit++)
            next[digit][(pairs[i].key >> digit * DIGIT_BITS) % BUCKETS]++;
    shoal_pair *from = pairs;
    for (int digit = 0; digit < DIGITS; digit++) {
        const int shift = digit * DIGIT_BITS;
        if (next[digit][(from->key >> shift) % BUCKETS] == count)
            continue;
        for (int64_t bucket = 0, start = 0; bucket < BUCKETS; bucket++) {
            const int64_t size = next[digit][bucket];
            next[digit][bucket] = start;
            start += size;
        }
        shoal_pair *to = from == pairs ? spare : pairs;
        for (int64_t i = 0; i < count; i++)
            to[next[digit][(from[i].key >> shift) % BUCKETS]++] = from[i];
        from = to;
    }
    if (from != pairs)
        memcpy(pairs, from, (size_t)count * sizeof *pairs);
}

static shoal_status sort_parcel(shoal_world *world, const shoal_parcel *parcel) {
    SHOAL_SCRATCH(scratch, world);
    shoal_pair *spare = SHOAL_NEW(scratch, shoal_pair, world->size > 1 ? parcel->count : 0);
    TRY(shoal_agree(world));
    shoal_sort_pairs(parcel->items, world->size > 1 ? parcel->count : 0, spare);
    return SHOAL_OK;
}

/* The bounds between ranks are quantiles of evenly spaced samples of every rank's keys. */
shoal_status shoal_merge_sorted_pairs(shoal_arena *arena, const shoal_pair *pairs, int64_t count,
                                      shoal_parcel *merged) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_pair samples[SAMPLES_PER_RANK];
    const int64_t sample_count = shoal_min(count, SAMPLES_PER_RANK);
    for (int64_t i = 0; i < sample_count;
         i++) /* staggered, or all would sample the same quantiles */
        samples[i] = pairs[(i * count + count * world->rank / world->size) / sample_count];
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    shoal_parcel all;
    TRY(shoal_concatenate(scratch, samples, sample_count, sizeof *samples, &all));
    TRY(sort_parcel(world, &all));
    const shoal_pair *bounds = all.items;
    for (int64_t at = 0, rank = 0; at < count; at++) {
        while (rank + 1 < world->size &&
               pairs[at].key >= bounds[(rank + 1) * all.count / world->size].key)
            rank++;
        counts[rank]++;
    }
    TRY(shoal_exchange(arena, pairs, counts, sizeof *pairs, merged));
    return sort_parcel(world, merged);
}
