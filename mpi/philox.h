/* The Philox generators of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
 * 1, 2, 3" (2011). Their library is packaged too rarely to depend on. */
#pragma once

#include <stdint.h>

/* From round to round the key grows by the fractions of the golden ratio and of the root of 3. */
#define SHOAL_PHILOX_LOW_STEP 0x9E3779B9U
#define SHOAL_PHILOX_HIGH_STEP 0xBB67AE85U

typedef struct shoal_philox_block {
    uint32_t v[4];
} shoal_philox_block;

static inline shoal_philox_block shoal_philox_4x32(shoal_philox_block block, uint64_t key) {
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; round++) {
        const uint32_t low_key = (uint32_t)key + round * SHOAL_PHILOX_LOW_STEP;
        const uint32_t high_key = (uint32_t)(key >> 32) + round * SHOAL_PHILOX_HIGH_STEP;
        const uint64_t first = (uint64_t)block.v[0] * 0xD2511F53U;
        const uint64_t second = (uint64_t)block.v[2] * 0xCD9E8D57U;
        block = (shoal_philox_block){
            {(uint32_t)(second >> 32) ^ block.v[1] ^ low_key, (uint32_t)second,
             (uint32_t)(first >> 32) ^ block.v[3] ^ high_key, (uint32_t)first}};
    }
    return block;
}

/* Gives only the first of the two words. */
static inline uint32_t shoal_philox_2x32(uint32_t first, uint32_t second, uint32_t key,
                                         uint32_t rounds) {
    for (uint32_t round = 0; round < rounds; round++) {
        const uint64_t product = (uint64_t)first * 0xD256D193U;
        first = (uint32_t)(product >> 32) ^ second ^ (key + round * SHOAL_PHILOX_LOW_STEP);
        second = (uint32_t)product;
    }
    return first;
}
