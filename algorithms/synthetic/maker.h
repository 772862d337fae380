/* What the kinds of synthetic table share. */
#pragma once

#include "algorithms/synthetic/synthetic.h"
#include "mpi/random.h"

typedef struct shoal_maker {
    int64_t columns;
    const shoal_column *column;
    const void *plan;
    /* Local. Each fills its array for `count` rows from the global row `first`. */
    void (*make_values)(const void *plan, int64_t first, int64_t count, float *values);
    void (*make_targets)(const void *plan, int64_t first, int64_t count, double *targets);
} shoal_maker;

/* Local. Each notes a failure where it cannot follow the recipe. */
shoal_maker shoal_point_maker(shoal_arena *arena, const shoal_recipe *recipe);
shoal_maker shoal_rating_maker(shoal_arena *arena, const shoal_recipe *recipe);

enum {
    SHOAL_FOR_VALUES = SHOAL_FOR_GENERATING,
    SHOAL_FOR_TARGETS,
    SHOAL_FOR_GROUPS,
    SHOAL_FOR_USERS,
    SHOAL_FOR_ITEMS,
};

/* Nearly normal, with mean 0 and deviation 1, and cheap: the sum of four uniform
 * numbers, each led by another byte of one word. */
static inline float shoal_random_bell(shoal_random *random) {
    const uint32_t word = shoal_random_32(random);
    int64_t sum = (int32_t)word;
    for (unsigned turn = 8; turn < 32; turn += 8)
        sum += (int32_t)(word << turn | word >> (32 - turn));
    return (float)sum * (0x1p-31F * 0.866F);
}
