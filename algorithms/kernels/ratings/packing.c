#include "algorithms/kernels/ratings/packing.h"

#include "algorithms/kernels/ratings/packed_pairs.h"

#include <float.h>

enum { TILE_ROWS = 32 }; /* stay in the cache while their columns are taken in turn */

static int64_t end_of_tile(int64_t first, int64_t count) {
    return count - first < TILE_ROWS ? count : first + TILE_ROWS;
}

static void survey(const float *rows, int64_t count, int64_t stride, const int32_t *weights,
                   double *squares, float *largest) {
    for (int64_t first = 0; first < count; first += TILE_ROWS)
        for (int64_t at = 0; at < stride; at += FLOAT_LANES) {
            floats sum = {0};
            ints most = (ints)load_floats(largest + at); /* sizes are in the order of their bits */
            for (int64_t row = first; row < end_of_tile(first, count); row++) {
                __builtin_prefetch(rows + (row + TILE_ROWS) * stride + at);
                const floats values = load_floats(rows + row * stride + at);
                sum += (float)weights[row] * values * values;
                most = greater_ints(most, (ints)values & INT32_MAX);
            }
            store_floats(largest + at, (floats)most);
            for (int lane = 0; lane < FLOAT_LANES; lane++)
                squares[at + lane] += (double)sum[lane];
        }
}

KERNEL_INLINE floats inverse_of(const float *units) {
    return choose_floats(load_floats(units) > FLT_MIN, 1 / load_floats(units), (floats){0});
}

static void pack(const float *rows, int64_t count, int64_t stride, const float *units,
                 int32_t *words) {
    const int64_t packed_stride = shoal_packed_stride(stride, FLOAT_LANES);
    for (int64_t first = 0; first < count; first += TILE_ROWS)
        for (int64_t at = 0; at < stride; at += 2 * FLOAT_LANES) {
            const int64_t next = at + FLOAT_LANES < stride ? at + FLOAT_LANES : at;
            const floats upper_scale = inverse_of(units + at);
            const floats lower_scale = next > at ? inverse_of(units + next) : (floats){0};
            for (int64_t row = first; row < end_of_tile(first, count); row++) {
                const float *values = rows + row * stride;
                __builtin_prefetch(values + TILE_ROWS * stride + at);
                __builtin_prefetch(values + TILE_ROWS * stride + next);
                store_ints(words + row * packed_stride + at / 2,
                           pack_pair(load_floats(values + at) * upper_scale,
                                     load_floats(values + next) * lower_scale));
            }
        }
}

SHOAL_DEFINE_KERNELS(packing) = {.survey = survey, .pack = pack};
