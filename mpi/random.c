#include "mpi/random.h"

#include <math.h>

/* Box and Muller's transform. */
double shoal_random_normal(shoal_random *random) {
    const double radius = sqrt(-2 * log(1 - shoal_random_uniform(random)));
    return radius * cos(2 * M_PI * shoal_random_uniform(random));
}

/* A Feistel network permutes the next power of four; walking its cycle leads back into range. */
int64_t shoal_shuffled_place(uint64_t key, int64_t index, int64_t count) {
    enum { ROUNDS = 6, PHILOX_ROUNDS = 6 };
    unsigned half_bits = 4; /* narrower halves mix too slowly for six rounds */
    while (UINT64_C(1) << 2 * half_bits < (uint64_t)count)
        half_bits++;
    const uint32_t mask = (uint32_t)((UINT64_C(1) << half_bits) - 1);
    uint64_t place = (uint64_t)index;
    do {
        uint32_t left = (uint32_t)(place >> half_bits);
        uint32_t right = (uint32_t)place & mask;
        for (uint32_t round = 0; round < ROUNDS; round++) {
            const uint32_t mixed = left ^ shoal_philox_2x32(right, (uint32_t)(key >> 32) + round,
                                                            (uint32_t)key, PHILOX_ROUNDS);
            left = right;
            right = mixed & mask;
        }
        place = (uint64_t)left << half_bits | right;
    } while (place >= (uint64_t)count);
    return (int64_t)place;
}
