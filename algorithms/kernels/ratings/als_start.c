#include "algorithms/kernels/ratings/als_start.h"

#include "algorithms/kernels/ratings/cell_products.h"

/* Leaves each cell's value, or preference, less the column's bias at the start of `work`. */
static void fit_one_bias(const shoal_als_problem *problem, const shoal_als_row *row) {
    group sum = {0};
    for (int64_t at = 0; at < row->count; at += GROUP) {
        __builtin_prefetch(row->cells + at + SHOAL_CELL_SLACK);
        group values = values_of(row->cells + at);
        if (problem->is_implicit)
            values = where_positive(values, (group){0} + 1);
        if (problem->has_biases) {
            group theirs;
            UNROLLED
            for (int cell = 0; cell < GROUP; cell++)
                theirs[cell] = problem->biases[row->cells[at + cell].column];
            values -= theirs;
        }
        store_group(problem->work + at, values);
        sum += first_of(values, row->count - at);
    }
    if (problem->has_biases)
        *row->bias = sum_of_group(sum) / ((float)row->count + problem->l2);
}

static void fit_bias(const shoal_als_problem *problem, shoal_als_row *batch, int count) {
    for (const shoal_als_row *row = batch; row < batch + count; row++)
        fit_one_bias(problem, row);
}

static void project(const shoal_als_problem *problem, shoal_als_row *batch, int count) {
    float *values = problem->work;
    for (const shoal_als_row *row = batch; row < batch + count; row++) {
        fit_one_bias(problem, row);
        for (int64_t at = 0; at < row->count; at += GROUP)
            store_group(values + at,
                        first_of(load_group(values + at) - *row->bias, row->count - at));
        clear(row->factors, problem->stride);
        add_rows(columns_of(problem, problem->stride, row), values, cells_ahead(problem->stride),
                 row->factors);
        for (int64_t at = 0; at < problem->stride; at += FLOAT_LANES)
            store_floats(row->factors + at, load_floats(row->factors + at) *
                                                load_floats(problem->units + at) /
                                                (load_floats(problem->gram + at) + FLT_MIN));
    }
}

SHOAL_DEFINE_KERNELS(als_start) = {.fit_bias = fit_bias, .project = project};
