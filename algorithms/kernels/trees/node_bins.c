#include "algorithms/kernels/trees/node_bins.h"

#include "algorithms/kernels/lanes.h"

enum { BINS = 256, LANES = FLOAT_LANES };

KERNEL_INLINE ints load_bins(const uint8_t *from) {
    ints vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* A word of `span` columns at a time, so the last word may overlap the one before. */
KERNEL_INLINE void compare_rows(const uint8_t *table, int64_t width, const shoal_drawn_row *drawn,
                                int64_t rows, int64_t span, uint8_t *varies) {
    for (int64_t done = 0; done < width; done += span) {
        const int64_t first = done + span < width ? done : width - span;
        const uint8_t *model = table + drawn[0].row * width + first;
        ints differences = {0};
        uint64_t word = 0;
        for (int64_t i = 1; i < rows; i++) {
            const uint8_t *row = table + drawn[i].row * width + first;
            uint64_t words[2] = {0};
            if (span == sizeof(ints)) {
                differences |= load_bins(row) ^ load_bins(model);
            } else {
                memcpy(words, row, (size_t)span);
                memcpy(words + 1, model, (size_t)span);
            }
            word |= words[0] ^ words[1];
        }
        memcpy(varies + first, span == sizeof(ints) ? (void *)&differences : &word, (size_t)span);
    }
}

static bool find_varying(const uint8_t *table, int64_t width, const shoal_drawn_row *drawn,
                         int64_t rows, uint8_t *varies) {
    if (width >= SHOAL_VECTOR_BYTES)
        compare_rows(table, width, drawn, rows, SHOAL_VECTOR_BYTES, varies);
    else if (width >= (int64_t)sizeof(uint64_t))
        compare_rows(table, width, drawn, rows, sizeof(uint64_t), varies);
    else
        compare_rows(table, width, drawn, rows, 1, varies);
    ints anywhere = {0};
    for (int64_t at = 0; at < width; at += SHOAL_VECTOR_BYTES)
        anywhere |= load_bins(varies + at);
    return lanes_unequal(anywhere, (ints){0});
}

/* A bin's rank is the number of keys below its own. */
static int rank_bins(int32_t *weights, int32_t *sums, int last_bin, int32_t *ranks) {
    int32_t keys[BINS], present[BINS];
    int count = 0;
    for (int at = 0; at <= last_bin; at += LANES) {
        const ints weight = load_ints(weights + at);
        const ints mean = (ints)(__builtin_convertvector(load_ints(sums + at), floats) /
                                 __builtin_convertvector(weight, floats));
        const ints rising = mean ^ (mean >> 31 & INT32_MAX);
        store_ints(keys + at, (rising & -BINS) | (lane_numbers() + at));
        store_ints(ranks + at, weight == 0);
        for (unsigned lanes = lanes_unequal(weight, (ints){0}); lanes; lanes &= lanes - 1)
            present[count++] = keys[at + __builtin_ctz(lanes)];
        store_ints(weights + at, (ints){0});
        store_ints(sums + at, (ints){0});
    }
    for (int at = 0; at <= last_bin; at += LANES) {
        const ints own = load_ints(keys + at);
        ints below = {0};
        for (int i = 0; i < count; i++)
            below -= load_repeated(present + i) < own;
        store_ints(ranks + at, below | load_ints(ranks + at));
    }
    return count;
}

SHOAL_DEFINE_KERNELS(node_bins) = {.find_varying = find_varying, .rank_bins = rank_bins};
