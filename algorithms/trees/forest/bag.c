#include "algorithms/trees/forest/bag.h"

#include <string.h>

enum { GROUP = SHOAL_LEAST_BLOCK }; /* rows that share a stream, at 16 bits each */

/* 2^16 times the chance of at most 0, 1, 2, ... draws. */
static const uint16_t CHANCES[] = {24109, 48219, 60273, 64292, 65296, 65497, 65531, 65535};

static void draw_group(shoal_random random, uint8_t draws[GROUP]) {
    uint32_t words[GROUP / 2];
    for (int i = 0; i < GROUP / 2; i++)
        words[i] = shoal_random_32(&random);
    uint16_t chances[GROUP];
    memcpy(chances, words, sizeof chances);
    memset(draws, 0, GROUP);
    for (int64_t times = 0; times < SHOAL_COUNT(CHANCES); times++)
#pragma GCC unroll 1
        for (int i = 0; i < GROUP; i++)
            draws[i] = (uint8_t)(draws[i] + (chances[i] >= CHANCES[times]));
}

void shoal_draw_bag(const shoal_binned_table *table, uint64_t seed, int64_t tree, int64_t first,
                    int64_t count, uint8_t *draws) {
    for (int64_t done = 0; done < count; done += GROUP) {
        const uint64_t index = (uint64_t)tree << 32 | (uint64_t)(first + done);
        uint8_t group[GROUP];
        draw_group(shoal_random_stream(seed, SHOAL_FOR_BAGS, index), group);
        memcpy(draws + done, group, (size_t)shoal_min(GROUP, count - done));
    }
    shoal_random random = shoal_random_stream(seed, SHOAL_FOR_SURE_ROWS, (uint64_t)tree);
    const int64_t sure =
        shoal_row_in_order(table, shoal_random_below(&random, shoal_all_usable(table))) - first;
    if (sure >= 0 && sure < count && draws[sure] == 0)
        draws[sure] = 1;
}
