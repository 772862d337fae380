#include "algorithms/kernels/ratings/panel_scores.h"

#include "algorithms/kernels/lanes.h"

enum { VECTORS = VECTOR_REGISTERS / 8, WIDTH = VECTORS * FLOAT_LANES };

KERNEL_INLINE uint64_t keep_reached(const floats sums[VECTORS], float floor, float *scores) {
    uint64_t reached = 0;
    UNROLLED
    for (int part = 0; part < VECTORS; part++)
        reached |= (uint64_t)lanes_at_most(repeat_float(floor), sums[part]) << part * FLOAT_LANES;
    if (reached) {
        UNROLLED
        for (int part = 0; part < VECTORS; part++)
            store_floats(scores + part * FLOAT_LANES, sums[part]);
    }
    return reached;
}

static void score(const float *panel, int64_t rank, shoal_panel_tile *tile) {
    floats sums[SHOAL_PANEL_USERS][VECTORS];
    UNROLLED
    for (int user = 0; user < SHOAL_PANEL_USERS; user++) {
        UNROLLED
        for (int part = 0; part < VECTORS; part++)
            sums[user][part] = load_floats(panel + part * FLOAT_LANES);
    }
    for (int64_t factor = 0; factor < rank; factor++) {
        const float *items = panel + (factor + 1) * WIDTH;
        UNROLLED
        for (int user = 0; user < SHOAL_PANEL_USERS; user++) {
            const floats own = repeat_float(tile->factors[user][factor]);
            UNROLLED
            for (int part = 0; part < VECTORS; part++)
                sums[user][part] += own * load_floats(items + part * FLOAT_LANES);
        }
    }
    UNROLLED
    for (int user = 0; user < SHOAL_PANEL_USERS; user++)
        tile->reached[user] = keep_reached(sums[user], tile->floors[user], tile->scores[user]);
}

SHOAL_DEFINE_KERNELS(panel_scores) = {.width = WIDTH, .score = score};
