/* Products of a vector with the rows of a matrix that a list of cells names. The rows are read
 * where they lie: the first product brings them into the cache for the next ones. For kernels only.
 */
#pragma once

#include "algorithms/kernels/als.h"
#include "algorithms/kernels/vector.h"

/* A value for each of a few cells. Eight at most, so that their addresses stay in registers and a
 * short list wastes little. */
enum { GROUP = FLOAT_LANES < 8 ? FLOAT_LANES : 8, LINE_FLOATS = 16 };
typedef float group __attribute__((vector_size(GROUP * sizeof(float))));
typedef int32_t group_mask __attribute__((vector_size(sizeof(group))));

typedef struct named_rows {
    const float *matrix;
    int64_t stride;
    const shoal_cell *cells;
    int64_t count;
} named_rows;

KERNEL_INLINE const float *named_row(named_rows rows, int64_t cell) {
    return rows.matrix + rows.cells[cell].column * rows.stride;
}

KERNEL_INLINE group load_group(const float *from) {
    group values;
    memcpy(&values, from, sizeof values);
    return values;
}

KERNEL_INLINE void store_group(float *to, group values) {
    memcpy(to, &values, sizeof values);
}

/* Zeroes all but the first `count` values. */
KERNEL_INLINE group first_of(group values, int64_t count) {
    group_mask lanes;
    UNROLLED
    for (int lane = 0; lane < GROUP; lane++)
        lanes[lane] = lane;
    return (group)((group_mask)values & (lanes < (int32_t)count));
}

KERNEL_INLINE group fold_to_group(floats vector) {
    group parts[FLOAT_LANES / GROUP];
    memcpy(parts, &vector, sizeof parts);
    return FLOAT_LANES > (int)GROUP ? parts[0] + parts[FLOAT_LANES / GROUP - 1] : parts[0];
}

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (group_mask){__VA_ARGS__})
#endif

/* Lane i of the result is the sum of the lanes of groups[i]. */
#if SHOAL_VECTOR_BYTES == 16
KERNEL_INLINE group add_neighbors(group a, group b) {
    return SHUFFLE(a, b, 0, 2, 4, 6) + SHUFFLE(a, b, 1, 3, 5, 7);
}

KERNEL_INLINE group sums_of_groups(const group groups[GROUP]) {
    return add_neighbors(add_neighbors(groups[0], groups[1]), add_neighbors(groups[2], groups[3]));
}
#else
KERNEL_INLINE group add_neighbors(group a, group b) {
    return SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14) + SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

KERNEL_INLINE group sums_of_groups(const group groups[GROUP]) {
    const group a =
        add_neighbors(add_neighbors(groups[0], groups[1]), add_neighbors(groups[2], groups[3]));
    const group b =
        add_neighbors(add_neighbors(groups[4], groups[5]), add_neighbors(groups[6], groups[7]));
    return SHUFFLE(a, b, 0, 1, 2, 3, 12, 13, 14, 15) + SHUFFLE(a, b, 4, 5, 6, 7, 8, 9, 10, 11);
}
#endif

KERNEL_INLINE float sum_of_group(group values) {
    group copies[GROUP];
    UNROLLED
    for (int copy = 0; copy < GROUP; copy++)
        copies[copy] = values;
    return sums_of_groups(copies)[0]; /* the compiler drops the repeated work */
}

KERNEL_INLINE void prefetch_group(named_rows rows, int64_t first) {
    for (int64_t at = 0; at < rows.stride; at += LINE_FLOATS) {
        UNROLLED
        for (int cell = 0; cell < GROUP; cell++)
            __builtin_prefetch(named_row(rows, first + cell) + at);
    }
}

/* The dot products of x with the rows of GROUP cells from `first`. */
KERNEL_INLINE group dot_group(named_rows rows, int64_t first, const float *x) {
    const float *row[GROUP];
    floats sums[GROUP];
    UNROLLED
    for (int cell = 0; cell < GROUP; cell++) {
        row[cell] = named_row(rows, first + cell);
        sums[cell] = load_floats(row[cell]) * load_floats(x);
    }
    for (int64_t at = FLOAT_LANES; at < rows.stride; at += FLOAT_LANES) {
        UNROLLED
        for (int cell = 0; cell < GROUP; cell++)
            sums[cell] += load_floats(row[cell] + at) * load_floats(x + at);
    }
    group folded[GROUP];
    UNROLLED
    for (int cell = 0; cell < GROUP; cell++)
        folded[cell] = fold_to_group(sums[cell]);
    return sums_of_groups(folded);
}

/* Several cells at a time go to separate sums, which hides the latency of an addition. */
KERNEL_INLINE void add_panel(named_rows rows, const float *weights, int64_t ahead, int vectors,
                             float *sum) {
    const int ways = vectors <= 2 ? 4 : 2;
    floats sums[4][4] = {0};
    for (int64_t first = 0; first < rows.count; first += ways) {
        UNROLLED
        for (int way = 0; way < ways; way++) {
            const float *row = named_row(rows, first + way);
            UNROLLED
            for (int at = 0; at < vectors * FLOAT_LANES; at += FLOAT_LANES) {
                sums[way][at / FLOAT_LANES] += load_floats(row + at) * weights[first + way];
                if (ahead && at % LINE_FLOATS == 0)
                    __builtin_prefetch(named_row(rows, first + way + ahead) + at);
            }
        }
    }
    UNROLLED
    for (int64_t vector = 0; vector < vectors; vector++) {
        floats total = sums[0][vector] + sums[1][vector];
        if (ways == 4)
            total += sums[2][vector] + sums[3][vector];
        store_floats(sum + vector * FLOAT_LANES, load_floats(sum + vector * FLOAT_LANES) + total);
    }
}

/* Adds the rows times their weights, which are padded with zeros to whole groups, to `sum`.
 * Meanwhile it fetches the rows of the cells that lie `ahead`, unless that is 0. */
KERNEL_INLINE void add_rows(named_rows rows, const float *weights, int64_t ahead, float *sum) {
    enum { PANEL = 4 * FLOAT_LANES };
    int64_t left = rows.stride / FLOAT_LANES;
    for (; left >= 4; left -= 4, rows.matrix += PANEL, sum += PANEL)
        add_panel(rows, weights, ahead, 4, sum);
    if (left == 3)
        add_panel(rows, weights, ahead, 3, sum);
    else if (left == 2)
        add_panel(rows, weights, ahead, 2, sum);
    else if (left == 1)
        add_panel(rows, weights, ahead, 1, sum);
}
