#include "algorithms/kernels/linear/listed_rows.h"

#include "algorithms/kernels/row_parts.h"

enum {
    TOGETHER = 4,
    ROWS_AHEAD = 8,
    STARTS_AHEAD = 32,
    MOST_FETCHED_CELLS = 256,
    MOST_FETCHED_BYTES = 1024
};

/* Enough for most sparse rows, and the same for all, so that the loop which fetches them is
 * foreseen. */
KERNEL_INLINE int64_t cells_to_fetch(const shoal_rows *all) {
    const int64_t cells =
        all->count ? 2 * (all->starts[all->count] - all->starts[0]) / all->count : 0;
    return shoal_min(MOST_FETCHED_CELLS, cells);
}

/* The hardware cannot foresee which rows a list skips. `type` is a constant once inlined. */
KERNEL_INLINE void fetch_ahead(const shoal_listed_rows *x, shoal_type type, int64_t i,
                               int64_t cells) {
    const shoal_rows *all = x->all;
    const int64_t size = type == SHOAL_FLOAT64 ? 8 : 4, line = LINE_BYTES / size;
    const int64_t row = x->rows[shoal_min(i + ROWS_AHEAD, x->count - 1)];
    const int64_t first = all->starts[row], end = all->starts[row + 1];
    __builtin_prefetch(all->starts + x->rows[shoal_min(i + STARTS_AHEAD, x->count - 1)]);
    for (int64_t cell = 0; cell < cells + line - 1; cell += line) {
        const int64_t at = shoal_min(first + cell, end);
        __builtin_prefetch((const char *)all->values + at * size);
        __builtin_prefetch(all->indices + at);
    }
}

/* Dense rows go several at a time, to share the loads of the other vectors. The list's last row
 * fills any that are missing. */
KERNEL_INLINE void start_rows(const shoal_listed_rows *x, shoal_type type, int64_t first,
                              const char *rows[TOGETHER]) {
    const int64_t bytes = x->all->columns * (type == SHOAL_FLOAT64 ? 8 : 4);
    const char *values = x->all->values, *ahead[TOGETHER];
    UNROLLED
    for (int i = 0; i < TOGETHER; i++) {
        rows[i] = values + x->rows[shoal_min(first + i, x->count - 1)] * bytes;
        ahead[i] = values + x->rows[shoal_min(first + i + ROWS_AHEAD, x->count - 1)] * bytes;
    }
    for (int64_t at = 0; at < shoal_min(bytes, MOST_FETCHED_BYTES) + LINE_BYTES - 1;
         at += LINE_BYTES) {
        UNROLLED
        for (int i = 0; i < TOGETHER; i++)
            __builtin_prefetch(ahead[i] + shoal_min(at, bytes));
    }
}

KERNEL_INLINE void multiply_dense(const shoal_listed_rows *x, shoal_type type, const double *vector,
                                  double *products) {
    const int64_t columns = x->all->columns;
    for (int64_t first = 0; first < x->count; first += TOGETHER) {
        const char *rows[TOGETHER];
        start_rows(x, type, first, rows);
        doubles lanes[TOGETHER] = {0};
        double rest[TOGETHER] = {0};
        int64_t at = 0;
        for (; at + DOUBLE_LANES <= columns; at += DOUBLE_LANES) {
            UNROLLED
            for (int i = 0; i < TOGETHER; i++)
                lanes[i] += (load_part(rows[i], type, at) - load_doubles(x->origin + at)) *
                            load_doubles(vector + at);
        }
        for (; at < columns; at++) {
            UNROLLED
            for (int i = 0; i < TOGETHER; i++)
                rest[i] += (load_one(rows[i], type, at) - x->origin[at]) * vector[at];
        }
        UNROLLED
        for (int i = 0; i < TOGETHER; i++)
            if (first + i < x->count)
                products[first + i] = sum_of_doubles(lanes[i]) + rest[i];
    }
}

KERNEL_INLINE void multiply_as(const shoal_listed_rows *x, shoal_type type, const double *vector,
                               double *products) {
    if (!x->all->starts) {
        multiply_dense(x, type, vector, products);
        return;
    }
    const int64_t fetched = cells_to_fetch(x->all);
    for (int64_t i = 0; i < x->count; i++) {
        fetch_ahead(x, type, i, fetched);
        products[i] = sparse_product(x->all, type, x->rows[i], vector);
    }
}

static void multiply(const shoal_listed_rows *x, const double *vector, double *products) {
    if (x->all->type == SHOAL_FLOAT64)
        multiply_as(x, SHOAL_FLOAT64, vector, products);
    else
        multiply_as(x, SHOAL_FLOAT32, vector, products);
}

KERNEL_INLINE double term(double value, double factor, bool squares) {
    return squares ? factor * value * value : factor * value;
}

KERNEL_INLINE void add_dense(const shoal_listed_rows *x, shoal_type type, const double *factors,
                             bool squares, double *restrict sum) {
    const int64_t columns = x->all->columns;
    for (int64_t first = 0; first < x->count; first += TOGETHER) {
        const char *rows[TOGETHER];
        double own[TOGETHER];
        start_rows(x, type, first, rows);
        UNROLLED
        for (int i = 0; i < TOGETHER; i++)
            own[i] = first + i < x->count ? factors[first + i] : 0;
        for (int64_t at = 0; at < columns; at++) {
            UNROLLED
            for (int i = 0; i < TOGETHER; i++)
                sum[at] += term(load_one(rows[i], type, at) - x->origin[at], own[i], squares);
        }
    }
}

KERNEL_INLINE void add_as(const shoal_listed_rows *x, shoal_type type, const double *factors,
                          bool squares, double *restrict sum) {
    const shoal_rows all = *x->all;
    if (!all.starts) {
        add_dense(x, type, factors, squares, sum);
        return;
    }
    const int64_t fetched = cells_to_fetch(x->all);
    for (int64_t i = 0; i < x->count; i++) {
        fetch_ahead(x, type, i, fetched);
        const double factor = factors[i];
        for (int64_t at = all.starts[x->rows[i]]; at < all.starts[x->rows[i] + 1]; at++)
            sum[all.indices[at]] += term(load_one(all.values, type, at), factor, squares);
    }
}

static void add(const shoal_listed_rows *x, const double *factors, bool squares, double *sum) {
    if (x->all->type == SHOAL_FLOAT64)
        add_as(x, SHOAL_FLOAT64, factors, squares, sum);
    else
        add_as(x, SHOAL_FLOAT32, factors, squares, sum);
}

KERNEL_INLINE void add_whole_as(const shoal_listed_rows *x, shoal_type type, const double *factors,
                                bool squares, double scale, int64_t *restrict sum) {
    const shoal_rows all = *x->all;
    const int64_t fetched = cells_to_fetch(x->all);
    for (int64_t i = 0; i < x->count; i++) {
        fetch_ahead(x, type, i, fetched);
        const int64_t end = all.starts[x->rows[i] + 1];
        const double factor = factors[i] * scale;
        for (int64_t at = all.starts[x->rows[i]]; at < end; at++)
            sum[all.indices[at]] += (int64_t)term(load_one(all.values, type, at), factor, squares);
    }
}

static void add_whole(const shoal_listed_rows *x, const double *factors, bool squares, double scale,
                      int64_t *sum) {
    if (x->all->type == SHOAL_FLOAT64)
        add_whole_as(x, SHOAL_FLOAT64, factors, squares, scale, sum);
    else
        add_whole_as(x, SHOAL_FLOAT32, factors, squares, scale, sum);
}

SHOAL_DEFINE_KERNELS(listed_rows) = {.multiply = multiply, .add = add, .add_whole = add_whole};
