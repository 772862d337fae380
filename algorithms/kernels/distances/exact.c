#include "algorithms/kernels/distances/exact.h"

#include "algorithms/kernels/distances/row_distance.h"

enum { BYTES_AHEAD = 2048 };

KERNEL_INLINE const char *row_at(const shoal_rows *rows, shoal_type type,
                                 const shoal_matches *matches, int64_t match) {
    const int64_t row = matches->rows ? matches->rows[match] : match;
    return (const char *)rows->values + row * rows->columns * (int64_t)shoal_type_bytes(type);
}

KERNEL_INLINE void distances_of_type(shoal_rows rows, shoal_type type, shoal_matches matches,
                                     const double *points, double *squares) {
    const int64_t bytes = rows.columns * (int64_t)shoal_type_bytes(type);
    const int64_t ahead = 1 + BYTES_AHEAD / (bytes + LINE_BYTES);
    int64_t fetched = matches.rows ? 0 : matches.count;
    for (int64_t i = 0; i < matches.count; i++) {
        for (; fetched < shoal_min(i + ahead, matches.count); fetched++)
            for (int64_t at = 0; at < shoal_min(bytes, BYTES_AHEAD) + LINE_BYTES; at += LINE_BYTES)
                __builtin_prefetch(row_at(&rows, type, &matches, fetched) +
                                   shoal_min(at, bytes - 1));
        squares[i] =
            square_of(row_at(&rows, type, &matches, i), type,
                      points + matches.points[i] * rows.columns, SHOAL_FLOAT64, rows.columns);
    }
}

static void squared_distances(const shoal_rows *rows, const shoal_matches *matches,
                              const double *points, double *squares) {
    if (rows->type == SHOAL_FLOAT32)
        distances_of_type(*rows, SHOAL_FLOAT32, *matches, points, squares);
    else
        distances_of_type(*rows, SHOAL_FLOAT64, *matches, points, squares);
}

static void squares_to_rows(const double *point, const shoal_rows *rows, const int64_t *listed,
                            int64_t count, double *squares) {
    for (int64_t i = 0; i < count; i++)
        squares[i] = square_of((const double *)rows->values + listed[i] * rows->columns,
                               SHOAL_FLOAT64, point, SHOAL_FLOAT64, rows->columns);
}

/* Adding this rounds a number below 2^51 to an integer, which is then in the low bits. */
#define ROUNDER 0x1.8p52

/* Moves the first `lanes` of `terms`, whose sums start at `to` and `from`. */
KERNEL_INLINE void move_terms(doubles terms, int lanes, shoal_digit_sums sums, int64_t *to,
                              int64_t *from) {
    const double base = (double)(INT64_C(1) << sums.digit_bits);
    const size_t bytes = (size_t)lanes * sizeof *to;
    for (int64_t left = sums.digits, at = 0; left > 0; left--, at += sums.stride) {
        const doubles rounded = terms + ROUNDER;
        const longs digit = (longs)rounded - (longs)repeat_double(ROUNDER);
        terms = (terms - (rounded - ROUNDER)) * base;
        if (lanes == 1) {
            to[at] += digit[0];
            if (from)
                from[at] -= digit[0];
            continue;
        }
        longs sum;
        memcpy(&sum, to + at, bytes);
        sum += digit;
        memcpy(to + at, &sum, bytes);
        if (from) {
            memcpy(&sum, from + at, bytes);
            sum -= digit;
            memcpy(from + at, &sum, bytes);
        }
    }
}

KERNEL_INLINE void move_of_type(shoal_rows rows, shoal_type type, const double *weights,
                                shoal_matches matches, const int32_t *from, shoal_digit_sums sums) {
    const int64_t size = sums.digits * sums.stride;
    for (int64_t i = 0; i < matches.count; i++) {
        const void *row = row_at(&rows, type, &matches, i);
        const double weight = weights ? weights[matches.rows ? matches.rows[i] : i] : 1;
        int64_t *gaining = sums.sums + matches.points[i] * size;
        int64_t *losing = from ? sums.sums + from[i] * size : NULL;
        int64_t at = 0;
        for (; at + DOUBLE_LANES <= rows.columns; at += DOUBLE_LANES)
            move_terms(load_part(row, type, at) * weight * load_doubles(sums.scales + at),
                       DOUBLE_LANES, sums, gaining + at, from ? losing + at : NULL);
        for (; at <= rows.columns; at++) {
            const double value = at < rows.columns ? load_one(row, type, at) : 1;
            move_terms(repeat_double(value * weight * sums.scales[at]), 1, sums, gaining + at,
                       from ? losing + at : NULL);
        }
    }
}

static void move_sparse(const shoal_rows *rows, const double *weights, shoal_matches matches,
                        const int32_t *from, shoal_digit_sums sums) {
    const int64_t size = sums.digits * sums.stride;
    for (int64_t i = 0; i < matches.count; i++) {
        const int64_t row = matches.rows ? matches.rows[i] : i, end = rows->starts[row + 1];
        const double weight = weights ? weights[row] : 1;
        for (int64_t at = rows->starts[row]; at <= end; at++) {
            const int64_t column = at < end ? rows->indices[at] : rows->columns;
            const double value = at < end ? shoal_value_at(rows, at) : 1;
            move_terms(repeat_double(value * weight * sums.scales[column]), 1, sums,
                       sums.sums + matches.points[i] * size + column,
                       from ? sums.sums + from[i] * size + column : NULL);
        }
    }
}

static void move_rows(const shoal_rows *rows, const double *weights, const shoal_matches *to,
                      const int32_t *from, const shoal_digit_sums *sums) {
    shoal_digit_sums usual = *sums;
    usual.digits = 2;
    if (rows->starts)
        move_sparse(rows, weights, *to, from, *sums);
    else if (rows->type == SHOAL_FLOAT32 && sums->digits == usual.digits)
        move_of_type(*rows, SHOAL_FLOAT32, weights, *to, from, usual);
    else if (rows->type == SHOAL_FLOAT32)
        move_of_type(*rows, SHOAL_FLOAT32, weights, *to, from, *sums);
    else
        move_of_type(*rows, SHOAL_FLOAT64, weights, *to, from, *sums);
}

SHOAL_DEFINE_KERNELS(exact) = {.squared_distances = squared_distances,
                               .squares_to_rows = squares_to_rows,
                               .move_rows = move_rows};
