/* Searches a tree with eight edges in each node, which are compared at once. All values go
 * down one level before any takes the next, so that their comparisons overlap. */
#include "algorithms/kernels/binning.h"

#include "algorithms/kernels/lanes.h"

enum { FAN = 8, LEVELS = 3, MOST_EDGES = 256, CACHE_LINE = 64 };

/* Level k has the last of each run of FAN^k edges. */
typedef struct edge_tree {
    _Alignas(CACHE_LINE) double levels[LEVELS][MOST_EDGES];
} edge_tree;

static void plant(const double *edges, int64_t edge_count, edge_tree *tree) {
    for (int at = 0; at < MOST_EDGES; at += DOUBLE_LANES)
        store_doubles(tree->levels[0] + at, repeat_double(HUGE_VAL));
    memcpy(tree->levels[0], edges, (size_t)edge_count * sizeof *edges);
    for (int level = 1, runs = MOST_EDGES / FAN; level < LEVELS; level++, runs /= FAN)
        for (int i = 0; i < (runs < FAN ? FAN : runs); i++)
            tree->levels[level][i] =
                i < runs ? tree->levels[level - 1][(i + 1) * FAN - 1] : HUGE_VAL;
}

/* From the start of a node to the place of its first edge that is not below the value. */
KERNEL_INLINE uint32_t go_down(const double *level, uint32_t place, double value) {
    const double *node = level + place;
    UNROLLED
    for (int at = 0; at < FAN; at += DOUBLE_LANES)
        place += (uint32_t)__builtin_popcount(
            lanes_below(load_doubles(node + at), repeat_double(value)));
    return place;
}

/* Stores here and below are volatile, or else the compiler spends more on joining them. */
KERNEL_INLINE void read_values(shoal_rows rows, shoal_type type, int64_t column, double *values) {
    const int64_t bytes = type == SHOAL_FLOAT32 ? sizeof(float) : sizeof(double);
    rows.type = type;
#pragma GCC unroll 4
    for (int64_t row = 0, cell = column; row < rows.count; row++, cell += rows.columns) {
        __builtin_prefetch((const char *)rows.values + cell * bytes + CACHE_LINE);
        ((volatile double *)values)[row] = shoal_value_at(&rows, cell);
    }
}

static void find_bins(const double *edges, int64_t edge_count, const shoal_rows *rows,
                      int64_t column, uint8_t *bins, int64_t stride) {
    edge_tree tree;
    plant(edges, edge_count, &tree);
    double values[SHOAL_BINNED_AT_ONCE] = {0};
    if (rows->type == SHOAL_FLOAT32)
        read_values(*rows, SHOAL_FLOAT32, column, values);
    else
        read_values(*rows, SHOAL_FLOAT64, column, values);
    const int64_t count = rows->count;
    uint32_t places[SHOAL_BINNED_AT_ONCE] = {0};
    for (int level = (edge_count >= FAN) + (edge_count >= FAN * FAN); level > 0; level--) {
#pragma GCC unroll 4
        for (int64_t row = 0; row < count; row++)
            ((volatile uint32_t *)places)[row] =
                FAN * go_down(tree.levels[level], places[row], values[row]);
    }
#pragma GCC unroll 4
    for (int64_t row = 0; row < count; row++)
        bins[row * stride] = (uint8_t)(go_down(tree.levels[0], places[row], values[row]) +
                                       (uint32_t)!isnan(values[row]));
}

SHOAL_DEFINE_KERNELS(binning) = {.find_bins = find_bins};
