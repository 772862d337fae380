/* Searches a tree with eight edges in each node, which are compared at once. */
#include "algorithms/kernels/binning.h"

#include "algorithms/kernels/lanes.h"

#include <math.h>

enum { FAN = 8, LEVELS = 3, MOST_EDGES = 256 };

KERNEL_INLINE int64_t count_below(const double edges[FAN], doubles value) {
    int count = 0;
    UNROLLED
    for (int at = 0; at < FAN; at += DOUBLE_LANES)
        count += __builtin_popcount(lanes_below(load_doubles(edges + at), value));
    return count;
}

/* Level k has the last edge of each run of FAN^k. */
KERNEL_INLINE void search(const double *edges, int64_t edge_count, int levels, const double *values,
                          int64_t count, uint8_t *restrict below) {
    double tree[LEVELS][MOST_EDGES];
    for (int64_t level = 0, run = 1; level < levels; level++, run *= FAN)
        for (int64_t i = 0; i < (edge_count / run / FAN + 1) * FAN; i++)
            tree[level][i] = (i + 1) * run <= edge_count ? edges[(i + 1) * run - 1] : HUGE_VAL;
    for (int64_t i = 0; i < count; i++) {
        const doubles value = repeat_double(values[i]);
        int64_t at = 0;
        for (int level = levels - 1; level >= 0; level--)
            at = at * FAN + count_below(tree[level] + at * FAN, value);
        below[i] = (uint8_t)at;
    }
}

static void count_edges_below(const double *edges, int64_t edge_count, const double *values,
                              int64_t count, uint8_t *below) {
    if (edge_count < FAN)
        search(edges, edge_count, 1, values, count, below);
    else
        search(edges, edge_count, LEVELS, values, count, below);
}

SHOAL_DEFINE_KERNELS(binning) = {.count_edges_below = count_edges_below};
