#include "algorithms/kernels/linear/affine.h"

#include "algorithms/kernels/row_parts.h"

enum { ROWS = 4, MOST_OUTPUTS = VECTOR_REGISTERS / 8, PREFETCHED_BYTES = 4096 };

typedef struct scoring {
    const shoal_rows *rows;
    const double *origin, *slopes, *level;
    int64_t outputs;
    double *out;
} scoring;

/* ROWS rows by `count` outputs. Past the end, the last row is scored again. */
KERNEL_INLINE void score_panel(shoal_type type, const scoring *job, int64_t first, int64_t output,
                               int count) {
    const int64_t columns = job->rows->columns;
    const int64_t whole = columns - columns % DOUBLE_LANES;
    const int64_t size = (int64_t)shoal_type_bytes(type);
    const double *slopes = job->slopes + output * columns;
    int64_t row[ROWS];
    const char *x[ROWS];
    for (int i = 0; i < ROWS; i++) {
        row[i] = shoal_min(first + i, job->rows->count - 1);
        x[i] = (const char *)job->rows->values + row[i] * columns * size;
    }
    const char *upcoming = x[0] + shoal_max(PREFETCHED_BYTES, ROWS * columns * size);
    doubles sums[ROWS][MOST_OUTPUTS] = {0};
    for (int64_t column = 0; column < whole; column += DOUBLE_LANES) {
        for (int64_t line = 0; line < size * ROWS * DOUBLE_LANES; line += 64)
            __builtin_prefetch(upcoming + column * ROWS * size + line);
        UNROLLED
        for (int i = 0; i < ROWS; i++) {
            const doubles offset =
                load_part(x[i], type, column) - load_doubles(job->origin + column);
            for (int k = 0; k < count; k++)
                sums[i][k] += offset * load_doubles(slopes + k * columns + column);
        }
    }
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < count; k++) {
            double sum = 0;
            for (int lane = 0; lane < DOUBLE_LANES / 2; lane++)
                sum += sums[i][k][lane] + sums[i][k][lane + DOUBLE_LANES / 2];
            job->out[row[i] * job->outputs + output + k] = sum + job->level[output + k];
        }
}

/* The columns that do not fill a vector, in one loop for all rows so that all round alike. */
KERNEL_INLINE void add_last_columns(shoal_type type, const scoring *job, int64_t row) {
    const int64_t columns = job->rows->columns;
    for (int64_t column = columns - columns % DOUBLE_LANES; column < columns; column++) {
        const double offset =
            load_one(job->rows->values, type, row * columns + column) - job->origin[column];
        for (int64_t k = 0; k < job->outputs; k++)
            job->out[row * job->outputs + k] += offset * job->slopes[k * columns + column];
    }
}

KERNEL_INLINE void score_dense(shoal_type type, const scoring *job) {
    for (int64_t first = 0; first < job->rows->count; first += ROWS) {
        int64_t output = 0;
        for (; output + MOST_OUTPUTS <= job->outputs; output += MOST_OUTPUTS)
            score_panel(type, job, first, output, MOST_OUTPUTS);
        for (; output < job->outputs; output++)
            score_panel(type, job, first, output, 1);
    }
    for (int64_t row = 0; job->rows->columns % DOUBLE_LANES && row < job->rows->count; row++)
        add_last_columns(type, job, row);
}

KERNEL_INLINE void score_sparse(shoal_type type, const scoring *job) {
    const shoal_rows *rows = job->rows;
    for (int64_t k = 0; k < job->outputs; k++) {
        const double *slopes = job->slopes + k * rows->columns;
        for (int64_t row = 0; row < rows->count; row++) {
            double sum = 0;
            for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
                sum += load_one(rows->values, type, at) * slopes[rows->indices[at]];
            job->out[row * job->outputs + k] = sum + job->level[k];
        }
    }
}

static void score(const shoal_rows *rows, const double *origin, const double *slopes,
                  const double *level, int64_t outputs, double *out) {
    scoring job = {rows, origin, slopes, level, outputs, NULL};
    job.out = out;
    if (rows->starts && rows->type == SHOAL_FLOAT32)
        score_sparse(SHOAL_FLOAT32, &job);
    else if (rows->starts)
        score_sparse(SHOAL_FLOAT64, &job);
    else if (rows->type == SHOAL_FLOAT32)
        score_dense(SHOAL_FLOAT32, &job);
    else
        score_dense(SHOAL_FLOAT64, &job);
}

KERNEL_INLINE void add_some_rows(shoal_type type, const shoal_rows *rows, int64_t first, int count,
                                 const double *restrict origin, const double *restrict amounts,
                                 double *restrict sums) {
    const void *restrict values = rows->values;
    const int64_t columns = rows->columns;
    for (int64_t column = 0; column < columns; column++)
        for (int i = 0; i < count; i++)
            sums[column] +=
                amounts[first + i] * (load_one(values, type, (first + i) * columns + column) -
                                      (origin ? origin[column] : 0));
}

KERNEL_INLINE void add_rows_as(shoal_type type, const shoal_rows *rows, const double *origin,
                               const double *amounts, double *sums) {
    int64_t first = 0;
    for (; first + ROWS <= rows->count; first += ROWS)
        add_some_rows(type, rows, first, ROWS, origin, amounts, sums);
    for (; first < rows->count; first++)
        add_some_rows(type, rows, first, 1, origin, amounts, sums);
}

static void add_rows(const shoal_rows *rows, const double *origin, const double *amounts,
                     double *sums) {
    if (rows->type == SHOAL_FLOAT32)
        add_rows_as(SHOAL_FLOAT32, rows, origin, amounts, sums);
    else
        add_rows_as(SHOAL_FLOAT64, rows, origin, amounts, sums);
}

SHOAL_DEFINE_KERNELS(affine) = {.score = score, .add_rows = add_rows};
