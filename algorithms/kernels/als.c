/* With s = x.v + bias in each observed cell, both of ALS's objectives are, for one row,
 *
 *     sum over cells (w s^2 - 2 y s) + sum over factors (d x^2) + l2 bias^2 + a constant
 *
 *     explicit   w = 1         y = r - the column's bias   d = l2
 *     implicit   w = alpha r   y = (1 + w) p               d = l2 + gram
 *
 * `descend` runs conjugate gradients on that from the row's current values. Its preconditioner is
 * what the Hessian's diagonal would be with average columns, d + spread x sum of w. A step reads
 * the row's columns twice, and the last step once. */
#include "algorithms/kernels/als.h"

#include "algorithms/kernels/cell_products.h"

#include <float.h>

enum {
    CHUNK = 64,              /* cells whose rows are used twice in a row */
    AHEAD = 32,              /* how many cells early a row is fetched */
    CACHED_FLOATS = 1 << 14, /* a longer list of rows has left the cache by the next product */
};

/* The Gram matrix is diagonal only to this share of its largest entry. A smaller penalty would let
 * weak factors grow on what is left off the diagonal. */
static const float GRAM_ROUNDING = 1e-5F;

typedef struct descent {
    named_rows rows;
    bool is_implicit; /* like rows.stride, a constant in each compiled variant */
    bool has_bias;

    /* By cell, padded with zeros to whole groups. The residual is y - w s. */
    float *weight, *residual, *change;
    float total_weight;

    /* By factor, and the same for the bias. The slope is half of the negative gradient. */
    float *x, *penalty, *scale, *slope, *direction;
    float bias, bias_slope, bias_direction;
} descent;

KERNEL_INLINE descent lay_out(const shoal_als_problem *problem, const shoal_als_row *row,
                              int64_t stride, bool is_implicit) {
    const int64_t cells = (row->count + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
    float *by_cell = problem->work + 4 * stride;
    return (descent){.rows = {problem->factors, stride, row->cells, row->count},
                     .is_implicit = is_implicit,
                     .has_bias = problem->biases != NULL,
                     .residual = by_cell,
                     .change = by_cell + cells,
                     .weight = by_cell + 2 * cells,
                     .total_weight = (float)row->count,
                     .x = row->factors,
                     .penalty = problem->work,
                     .scale = problem->work + stride,
                     .slope = problem->work + 2 * stride,
                     .direction = problem->work + 3 * stride,
                     .bias = *row->bias};
}

/* The values of a group of cells, less their columns' biases if there are any. */
KERNEL_INLINE group values_of(const shoal_cell *cells, const float *biases) {
    group values;
    UNROLLED
    for (int cell = 0; cell < GROUP; cell++)
        values[cell] = cells[cell].value;
    if (!biases)
        return values;
    group theirs;
    UNROLLED
    for (int cell = 0; cell < GROUP; cell++)
        theirs[cell] = biases[cells[cell].column];
    return values - theirs;
}

KERNEL_INLINE group where_positive(group test, group values) {
    return (group)((group_mask)values & (test > 0));
}

/* Leaves each cell's value, or preference, less the column's bias at the start of `work`. */
static float fit_bias(const shoal_als_problem *problem, const shoal_als_row *row) {
    group sum = {0};
    for (int64_t at = 0; at < row->count; at += GROUP) {
        group values = first_of(values_of(row->cells + at, problem->biases), row->count - at);
        if (problem->is_implicit)
            values = where_positive(values, (group){0} + 1);
        store_group(problem->work + at, values);
        sum += values;
    }
    if (problem->biases)
        *row->bias = sum_of_group(sum) / ((float)row->count + problem->l2);
    return 0;
}

static float project(const shoal_als_problem *problem, const shoal_als_row *row) {
    const named_rows rows = {problem->factors, problem->stride, row->cells, row->count};
    float *values = problem->work;
    fit_bias(problem, row);
    for (int64_t at = 0; at < rows.count; at += GROUP)
        store_group(values + at, first_of(load_group(values + at) - *row->bias, rows.count - at));
    memset(row->factors, 0, (size_t)rows.stride * sizeof(float));
    add_rows(rows, values, AHEAD, row->factors);
    for (int64_t at = 0; at < rows.stride; at++)
        row->factors[at] /= problem->gram[at] + FLT_MIN;
    return 0;
}

KERNEL_INLINE void start_slope(descent *d) {
    for (int64_t at = 0; at < d->rows.stride; at += FLOAT_LANES)
        store_floats(d->slope + at, -load_floats(d->penalty + at) * load_floats(d->x + at));
}

/* Finds the residuals and the slope a chunk at a time, while its rows are in the nearest cache.
 * Returns the error of the observed cells, less what they would have if they were unobserved. */
KERNEL_INLINE float measure(descent *d, const shoal_als_problem *problem) {
    group error = {0};
    group sum = {0}; /* of the weights if implicit, else of the residuals */
    start_slope(d);
    for (int64_t first = 0; first < d->rows.count; first += CHUNK) {
        named_rows chunk = d->rows;
        chunk.cells += first;
        chunk.count = chunk.count - first < CHUNK ? chunk.count - first : CHUNK;
        for (int64_t at = first; at < first + chunk.count; at += GROUP) {
            const int64_t left = d->rows.count - at;
            const group value = values_of(d->rows.cells + at, problem->biases);
            const group score = dot_group(d->rows, at, d->x);
            group residual;
            if (d->is_implicit) {
                const group weight = first_of(value, left) * problem->alpha;
                const group target = where_positive(first_of(value, left), weight + 1);
                residual = target - weight * score;
                store_group(d->weight + at, weight);
                error += target - (target + residual) * score;
                sum += weight;
            } else {
                residual = first_of(value - d->bias - score, left);
                error += residual * residual;
                sum += residual;
            }
            store_group(d->residual + at, residual);
        }
        add_rows(chunk, d->residual + first, chunk.count, d->slope);
    }
    if (d->is_implicit)
        d->total_weight = sum_of_group(sum);
    else if (d->has_bias)
        d->bias_slope = sum_of_group(sum) - problem->l2 * d->bias;
    return sum_of_group(error);
}

/* The sum of weights times squares. */
KERNEL_INLINE float weighted_square(const float *weights, const float *values, int64_t stride) {
    floats sum = {0};
    for (int64_t at = 0; at < stride; at += FLOAT_LANES)
        sum += load_floats(weights + at) * load_floats(values + at) * load_floats(values + at);
    return sum_of_floats(sum);
}

/* Finds how each cell's score changes along the direction. Returns the sum of w change^2. */
KERNEL_INLINE float curvature_of_cells(descent *d) {
    const bool is_long = d->rows.count * d->rows.stride > CACHED_FLOATS;
    group sum = {0};
    for (int64_t at = 0; at < d->rows.count; at += GROUP) {
        if (is_long)
            prefetch_group(d->rows, at + AHEAD);
        const group change = dot_group(d->rows, at, d->direction) + d->bias_direction;
        const group weighted = d->is_implicit ? load_group(d->weight + at) * change
                                              : first_of(change, d->rows.count - at);
        store_group(d->change + at, weighted);
        sum += weighted * change;
    }
    return sum_of_group(sum);
}

KERNEL_INLINE void update_slope(descent *d, float length, float l2) {
    group sum = {0};
    for (int64_t at = 0; at < d->rows.count; at += GROUP) {
        const group residual = load_group(d->residual + at) - length * load_group(d->change + at);
        store_group(d->residual + at, residual);
        sum += residual;
    }
    if (d->has_bias)
        d->bias_slope = sum_of_group(sum) - l2 * d->bias;
    start_slope(d);
    add_rows(d->rows, d->residual, 0, d->slope);
}

KERNEL_INLINE float penalty_of(const descent *d, float l2) {
    floats sum = {0};
    for (int64_t at = 0; at < d->rows.stride; at += FLOAT_LANES)
        sum += load_floats(d->x + at) * load_floats(d->x + at);
    return l2 * (sum_of_floats(sum) + d->bias * d->bias);
}

KERNEL_INLINE float descend_as(const shoal_als_problem *problem, const shoal_als_row *row,
                               int64_t stride, bool is_implicit) {
    descent d = lay_out(problem, row, stride, is_implicit);
    const float l2 = problem->l2;
    const float least = is_implicit ? GRAM_ROUNDING * problem->gram[0] : 0;
    for (int64_t at = 0; at < stride; at += FLOAT_LANES)
        store_floats(d.penalty + at,
                     (l2 > least ? l2 : least) +
                         (is_implicit ? load_floats(problem->gram + at) : (floats){0}));
    float objective = measure(&d, problem);
    objective += weighted_square(d.penalty, d.x, stride) + l2 * d.bias * d.bias;
    const float bias_scale = 1 / (l2 + (float)row->count);
    for (int64_t at = 0; at < stride; at += FLOAT_LANES) {
        const floats diagonal =
            load_floats(d.penalty + at) + d.total_weight * load_floats(problem->spread + at);
        store_floats(d.scale + at, choose_floats(diagonal > FLT_MIN, 1 / diagonal, (floats){0}));
        store_floats(d.direction + at, (floats){0});
    }

    float earlier = FLT_MAX;
    for (int step = 1;; step++) {
        const float steepness =
            weighted_square(d.scale, d.slope, stride) + bias_scale * d.bias_slope * d.bias_slope;
        const float kept = step > 1 ? steepness / earlier : 0;
        for (int64_t at = 0; at < stride; at += FLOAT_LANES)
            store_floats(d.direction + at, load_floats(d.scale + at) * load_floats(d.slope + at) +
                                               kept * load_floats(d.direction + at));
        d.bias_direction = bias_scale * d.bias_slope + kept * d.bias_direction;
        const float curvature = curvature_of_cells(&d) +
                                weighted_square(d.penalty, d.direction, stride) +
                                l2 * d.bias_direction * d.bias_direction;
        if (!(curvature > FLT_MIN && steepness > FLT_MIN))
            break;
        const float length = steepness / curvature;
        for (int64_t at = 0; at < stride; at += FLOAT_LANES)
            store_floats(d.x + at, load_floats(d.x + at) + length * load_floats(d.direction + at));
        d.bias += length * d.bias_direction;
        objective -= length * steepness;
        if (step == problem->most_steps || length * steepness < problem->small_gain * objective)
            break;
        update_slope(&d, length, l2);
        earlier = steepness;
    }
    *row->bias = d.bias;
    const float error = objective - penalty_of(&d, l2);
    return error < 0 ? 0 : error;
}

KERNEL_INLINE float descend_with(const shoal_als_problem *problem, const shoal_als_row *row,
                                 int64_t stride) {
    return problem->is_implicit ? descend_as(problem, row, stride, true)
                                : descend_as(problem, row, stride, false);
}

/* Short vectors have variants of their own, whose loops over the factors are unrolled. */
static float descend(const shoal_als_problem *problem, const shoal_als_row *row) {
    const int64_t lanes = FLOAT_LANES;
    switch (problem->stride / lanes) {
    case 1:
        return descend_with(problem, row, lanes);
    case 2:
        return descend_with(problem, row, 2 * lanes);
    case 3:
        return descend_with(problem, row, 3 * lanes);
    case 4:
        return descend_with(problem, row, 4 * lanes);
    default:
        return descend_with(problem, row, problem->stride);
    }
}

SHOAL_DEFINE_KERNELS(als) = {
    .lanes = FLOAT_LANES, .fit_bias = fit_bias, .project = project, .descend = descend};
