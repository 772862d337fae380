#include "algorithms/kernels/ratings/pair_scores.h"

#include "algorithms/kernels/vector.h"

enum {
    BATCH = 1024,
    AHEAD = 64,
    MOST_FETCHED = 128, /* factors; the CPU follows a longer row by itself */
};

KERNEL_INLINE double dot(const float *a, const float *b, int64_t count) {
    doubles sums = {0};
    int64_t at = 0;
    for (; at + DOUBLE_LANES <= count; at += DOUBLE_LANES)
        sums += load_widened(a + at) * load_widened(b + at);
    double sum = 0;
    for (; at < count; at++)
        sum += (double)a[at] * (double)b[at];
    return sum + sum_of_doubles(sums);
}

KERNEL_INLINE void fetch(const shoal_pair_model *model, int side, int64_t id) {
    for (int64_t at = 0; at < shoal_min(model->rank, MOST_FETCHED); at += LINE_BYTES / 4)
        __builtin_prefetch(model->factors[side] + id * model->stride + at);
    __builtin_prefetch(model->biases[side] + id);
}

/* `ids` are -1 where unknown, and go on for AHEAD more pairs. */
KERNEL_INLINE void score_batch(shoal_pair_model model, const int32_t *ids, int64_t count,
                               double *scores) {
    for (int64_t pair = 0; pair < count; pair++, ids += 2) {
        double score = model.mean;
        UNROLLED
        for (int side = 0; side < 2; side++) {
            fetch(&model, side, shoal_max(ids[2 * AHEAD + side], 0));
            score += ids[side] < 0 ? 0 : (double)model.biases[side][ids[side]];
        }
        if (ids[0] >= 0 && ids[1] >= 0)
            score += dot(model.factors[0] + ids[0] * model.stride,
                         model.factors[1] + ids[1] * model.stride, model.rank);
        scores[pair] = score;
    }
}

KERNEL_INLINE void score_at_rank(shoal_pair_model model, int64_t rank, shoal_rows pairs,
                                 double *scores) {
    int32_t ids[2 * (BATCH + AHEAD)] = {0};
    model.rank = rank;
    for (int64_t first = 0; first < pairs.count; first += BATCH) {
        const int64_t left = pairs.count - first;
        for (int64_t at = 0; at < 2 * shoal_min(BATCH + AHEAD, left); at++) {
            const double id = shoal_value_at(&pairs, 2 * first + at);
            ids[at] = (int32_t)(id >= 0 ? id : -1);
        }
        score_batch(model, ids, shoal_min(BATCH, left), scores + first);
    }
}

/* The loops over a short vector cost as much as their work, unless its length is a constant. */
static void score(const shoal_pair_model *model, const shoal_rows *pairs, double *scores) {
    if (model->rank == 16)
        score_at_rank(*model, 16, *pairs, scores);
    else if (model->rank == 32)
        score_at_rank(*model, 32, *pairs, scores);
    else
        score_at_rank(*model, model->rank, *pairs, scores);
}

SHOAL_DEFINE_KERNELS(pair_scores) = {score};
