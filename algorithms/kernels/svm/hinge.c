#include "algorithms/kernels/svm/hinge.h"

#include "algorithms/kernels/vector.h"

KERNEL_INLINE doubles where(longs mask, doubles value) {
    return (doubles)(mask & (longs)value);
}

KERNEL_INLINE doubles magnitude(doubles value) {
    return (doubles)((longs)value & INT64_MAX);
}

KERNEL_INLINE doubles clip(doubles value, doubles least, doubles most) {
    value = choose_doubles(value < least, least, value);
    return choose_doubles(value > most, most, value);
}

KERNEL_INLINE doubles towards_zero(doubles value, double by) {
    return value - clip(value, repeat_double(-by), repeat_double(by));
}

/* Zeros from `end` on, so that those lanes add nothing. */
KERNEL_INLINE doubles load_before(const double *values, int64_t at, int64_t end) {
    longs lanes;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        lanes[lane] = lane;
    return where(lanes < end - at, load_doubles(values + at));
}

typedef struct smoothed {
    doubles bound, least, most, share;
    longs is_free;
} smoothed;

KERNEL_INLINE smoothed smooth(const shoal_hinge *hinge, int64_t at, int64_t end, doubles residual) {
    const doubles bound = load_before(hinge->bounds, at, end), one = repeat_double(1);
    const double steepness = 1 / hinge->width;
    smoothed row = {.bound = magnitude(bound)};
    row.least = hinge->is_two_sided ? -one : where(bound < 0, -one);
    row.most = hinge->is_two_sided ? one : row.least + 1;
    doubles share = load_before(hinge->multipliers, at, end) + residual * steepness;
    if (hinge->is_two_sided)
        share = towards_zero(share, hinge->epsilon * steepness);
    row.share = clip(share, row.least, row.most);
    row.is_free = (row.share != 0) & (magnitude(row.share) < 1);
    return row;
}

static void probe(const shoal_hinge *hinge, int64_t first, int64_t end, const double *changes,
                  double step, double sums[SHOAL_LINE_SUMS]) {
    doubles pull = {0}, size = {0}, curvature = {0};
    for (int64_t at = first; at < end; at += DOUBLE_LANES) {
        const doubles change = changes ? load_before(changes, at, end) : repeat_double(1);
        const smoothed row =
            smooth(hinge, at, end, load_before(hinge->residuals, at, end) - step * change);
        const doubles own = row.bound * row.share * change;
        pull += own;
        size += magnitude(own);
        curvature += where(row.is_free, row.bound * change * change);
    }
    sums[SHOAL_PULL] = sum_of_doubles(pull);
    sums[SHOAL_PULL_SIZE] = sum_of_doubles(size);
    sums[SHOAL_CURVATURE] = sum_of_doubles(curvature) / hinge->width;
}

static void assess(const shoal_hinge *hinge, int64_t first, int64_t end, double *shares,
                   double sums[SHOAL_LOSS_SUMS]) {
    doubles loss = {0}, slackness = {0}, gain = {0}, free_rows = {0};
    for (int64_t at = first; at < end; at += DOUBLE_LANES) {
        const doubles residual = load_before(hinge->residuals, at, end);
        const smoothed row = smooth(hinge, at, end, residual);
        const doubles excess = towards_zero(residual, hinge->epsilon);
        const doubles own = excess * choose_doubles(excess < 0, row.least, row.most);
        store_doubles(shares + at, row.share);
        free_rows += where(row.is_free, repeat_double(1));
        const doubles move = row.share - load_before(hinge->multipliers, at, end);
        gain += row.bound * move * move;
        loss += row.bound * own;
        slackness +=
            row.bound * (own - row.share * residual + hinge->epsilon * magnitude(row.share));
    }
    sums[SHOAL_HINGE_LOSS] = sum_of_doubles(loss);
    sums[SHOAL_SLACKNESS] = sum_of_doubles(slackness);
    sums[SHOAL_DUAL_GAIN] = sum_of_doubles(gain) * hinge->width / 2;
    sums[SHOAL_FREE_ROWS] = sum_of_doubles(free_rows);
}

SHOAL_DEFINE_KERNELS(hinge) = {.probe = probe, .assess = assess};
