#include "algorithms/kernels/linear/sparse_scores.h"

#include "algorithms/kernels/lanes.h"

typedef int64_t four_longs __attribute__((vector_size(32)));

enum { MOST_FOURS = 4, AHEAD = 16 };

static void score_one(const shoal_rows *rows, const float *weights, float *scores) {
    const float *values = rows->values;
    const int32_t *indices = rows->indices;
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t end = rows->starts[row + 1];
        int64_t at = rows->starts[row];
        four_floats sums = {0};
        for (; at + 4 <= end; at += 4) {
            four_floats cells;
            memcpy(&cells, values + at, sizeof cells);
            sums += cells * (four_floats){weights[indices[at]], weights[indices[at + 1]],
                                          weights[indices[at + 2]], weights[indices[at + 3]]};
        }
        float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; at < end; at++)
            sum += values[at] * weights[indices[at]];
        scores[row] = sum;
    }
}

/* Some of the outputs, from the first at `weights`, of which `left` remain. */
KERNEL_INLINE void score_fours(const shoal_rows *rows, const float *weights, int64_t abreast,
                               int fours, int64_t left, float *scores, int64_t stride) {
    const float *values = rows->values;
    const int64_t last = rows->starts[rows->count] - 1;
    for (int64_t row = 0; row < rows->count; row++) {
        four_floats sums[MOST_FOURS] = {0};
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            __builtin_prefetch(weights + rows->indices[shoal_min(at + AHEAD, last)] * abreast);
            UNROLLED
            for (int i = 0; i < fours; i++) {
                four_floats some;
                memcpy(&some, weights + rows->indices[at] * abreast + 4 * i, sizeof some);
                sums[i] += values[at] * some;
            }
        }
        float all[4 * MOST_FOURS];
        memcpy(all, sums, sizeof all);
        for (int64_t output = 0; output < shoal_min(left, 4 * fours); output++)
            scores[output * stride + row] = all[output];
    }
}

static void score(const shoal_rows *rows, const float *weights, int64_t outputs, float *scores,
                  int64_t stride) {
    const int64_t abreast = shoal_outputs_abreast(outputs);
    if (outputs == 1)
        score_one(rows, weights, scores);
    for (int64_t first = 0; outputs > 1 && first < outputs; first += 4 * MOST_FOURS) {
        UNROLLED
        for (int fours = 1; fours <= MOST_FOURS; fours++)
            if (fours == shoal_min(MOST_FOURS, (abreast - first) / 4))
                score_fours(rows, weights + first, abreast, fours, outputs - first,
                            scores + first * stride, stride);
    }
}

static void add_one(const shoal_rows *rows, const float *slopes, float unit, int64_t *sums) {
    const float *values = rows->values;
    const int32_t *indices = rows->indices;
    for (int64_t row = 0; row < rows->count; row++) {
        const float slope = slopes[row] * unit;
        const int64_t end = rows->starts[row + 1];
        for (int64_t at = rows->starts[row]; at < end; at++)
            sums[indices[at]] += (int64_t)(slope * values[at]);
    }
}

KERNEL_INLINE void add_fours(const shoal_rows *rows, const float *slopes, int64_t stride,
                             float unit, int fours, int64_t left, int64_t *sums, int64_t abreast) {
    const float *values = rows->values;
    const int32_t *indices = rows->indices;
    const int64_t last = rows->starts[rows->count] - 1;
    for (int64_t row = 0; row < rows->count; row++) {
        float all[4 * MOST_FOURS] = {0};
        for (int64_t output = 0; output < shoal_min(left, 4 * fours); output++)
            all[output] = slopes[output * stride + row] * unit;
        four_floats factors[MOST_FOURS];
        memcpy(factors, all, sizeof all);
        const int64_t end = rows->starts[row + 1];
        for (int64_t at = rows->starts[row]; at < end; at++) {
            const int64_t *later = sums + indices[shoal_min(at + AHEAD, last)] * abreast;
            __builtin_prefetch(later);
            __builtin_prefetch(later + 4 * fours - 1);
            int64_t *to = sums + indices[at] * abreast;
            const float value = values[at];
            UNROLLED
            for (int i = 0; i < fours; i++) {
                four_longs some;
                memcpy(&some, to + 4 * i, sizeof some);
                some += __builtin_convertvector(value * factors[i], four_longs);
                memcpy(to + 4 * i, &some, sizeof some);
            }
        }
    }
}

static void add_gradient(const shoal_rows *rows, const float *slopes, int64_t outputs,
                         int64_t stride, float unit, int64_t *sums) {
    const int64_t abreast = shoal_outputs_abreast(outputs);
    if (outputs == 1)
        add_one(rows, slopes, unit, sums);
    for (int64_t first = 0; outputs > 1 && first < outputs; first += 4 * MOST_FOURS) {
        UNROLLED
        for (int fours = 1; fours <= MOST_FOURS; fours++)
            if (fours == shoal_min(MOST_FOURS, (abreast - first) / 4))
                add_fours(rows, slopes + first * stride, stride, unit, fours, outputs - first,
                          sums + first, abreast);
    }
}

SHOAL_DEFINE_KERNELS(sparse_scores) = {score, add_gradient};
