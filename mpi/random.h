/* Counter-based random numbers (Philox 4x32-10). A stream is named by the seed, a purpose and a
 * global index such as a row or a tree, so any rank draws the same numbers. All calls are local. */
#pragma once

#include "mpi/philox.h"

#include <stdint.h>

/* Purposes keep the streams of one run apart. An algorithm numbers its own upwards from
 * SHOAL_FOR_ALGORITHM. */
enum {
    SHOAL_FOR_HOLDING_OUT,
    SHOAL_FOR_PERMUTING,
    SHOAL_FOR_GENERATING = 1 << 8,
    SHOAL_FOR_ALGORITHM = 1 << 16
};

typedef struct shoal_random {
    uint64_t key;
    shoal_philox_block counter, words;
    int unused_words;
} shoal_random;

static inline shoal_random shoal_random_stream(uint64_t seed, uint32_t purpose, uint64_t index) {
    return (shoal_random){.key = seed,
                          .counter = {{0, purpose, (uint32_t)index, (uint32_t)(index >> 32)}}};
}

static inline uint32_t shoal_random_32(shoal_random *random) {
    if (random->unused_words == 0) {
        random->words = shoal_philox_4x32(random->counter, random->key);
        random->counter.v[0]++;
        random->unused_words = 4;
    }
    return random->words.v[--random->unused_words];
}

static inline uint64_t shoal_random_64(shoal_random *random) {
    const uint64_t upper = shoal_random_32(random);
    return upper << 32 | shoal_random_32(random);
}

/* In [0, 1). */
static inline double shoal_random_uniform(shoal_random *random) {
    return (double)(shoal_random_64(random) >> 11) * 0x1p-53;
}

/* In [0, count), with a bias below count / 2^64. */
static inline int64_t shoal_random_below(shoal_random *random, int64_t count) {
    return (int64_t)((__uint128_t)shoal_random_64(random) * (uint64_t)count >> 64);
}

/* Mean 0 and deviation 1. */
double shoal_random_normal(shoal_random *random);

/* Where `index` lands in the shuffle of [0, count) that `key` names, in constant time. */
int64_t shoal_shuffled_place(uint64_t key, int64_t index, int64_t count);
