#include "algorithms/kernels/columns/moments.h"

#include "algorithms/kernels/vector.h"

enum { ROWS_AT_ONCE = 4, BYTES_AHEAD = 8192 };

/* `type` and `height` are constants after inlining, so the loop over columns vectorises. */
KERNEL_INLINE void add_band(const void *values, shoal_type type, int height, int64_t columns,
                            const double *restrict pivot, double *restrict sum,
                            double *restrict squares, double *restrict least,
                            double *restrict greatest) {
    const shoal_rows band = {.type = type, .values = values};
    for (int64_t column = 0; column < columns; column++) {
        UNROLLED
        for (int row = 0; row < height; row++) {
            const double x = shoal_value_at(&band, row * columns + column);
            sum[column] += x - pivot[column];
            squares[column] += (x - pivot[column]) * (x - pivot[column]);
            least[column] = least[column] < x ? least[column] : x;
            greatest[column] = greatest[column] > x ? greatest[column] : x;
        }
    }
}

KERNEL_INLINE void add_typed(const shoal_rows *rows, shoal_type type, const shoal_moments *m) {
    const size_t row_bytes = (size_t)rows->columns * shoal_type_bytes(type);
    const char *next = rows->values;
    int64_t left = rows->count;
    for (; left >= ROWS_AT_ONCE; left -= ROWS_AT_ONCE, next += ROWS_AT_ONCE * row_bytes) {
        for (size_t at = 0; at < ROWS_AT_ONCE * row_bytes && at < BYTES_AHEAD; at += LINE_BYTES)
            __builtin_prefetch(next + BYTES_AHEAD + at, 0, 2);
        add_band(next, type, ROWS_AT_ONCE, rows->columns, m->pivot, m->sum, m->squares, m->least,
                 m->greatest);
    }
    for (; left > 0; left--, next += row_bytes)
        add_band(next, type, 1, rows->columns, m->pivot, m->sum, m->squares, m->least, m->greatest);
}

static void add(const shoal_rows *rows, const shoal_moments *moments) {
    if (rows->type == SHOAL_FLOAT32)
        add_typed(rows, SHOAL_FLOAT32, moments);
    else
        add_typed(rows, SHOAL_FLOAT64, moments);
}

SHOAL_DEFINE_KERNELS(moments) = {.add = add};
