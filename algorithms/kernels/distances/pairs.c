#include "algorithms/kernels/distances/pairs.h"

#include "algorithms/kernels/distances/row_distance.h"

#include <math.h>

enum { LEAST_SCREENED = 128, SCREEN_STEP = 2 * FLOAT_LANES };

/* A sum of n squares in float32 is within (n + 2) 2^-24 of itself, apart from underflow. */
KERNEL_INLINE bool is_beyond(const float *a, const float *b, int64_t columns, double most) {
    const double limit = most * (1 + (double)columns * 0x1p-22) + 0x1p-100;
    if (limit > 0x1p120)
        return false;
    floats even = {0}, odd = {0};
    for (int64_t at = 0; at + SCREEN_STEP <= columns; at += SCREEN_STEP) {
        const floats first = load_floats(a + at) - load_floats(b + at);
        const floats second = load_floats(a + at + FLOAT_LANES) - load_floats(b + at + FLOAT_LANES);
        even += first * first;
        odd += second * second;
    }
    return (double)sum_of_floats(even + odd) > limit;
}

static double square_within(const shoal_rows *a, int64_t a_row, const shoal_rows *b, int64_t b_row,
                            double most) {
    const int64_t columns = a->columns;
    const void *x = (const char *)a->values + (size_t)a_row * shoal_dense_row_bytes(a);
    const void *y = (const char *)b->values + (size_t)b_row * shoal_dense_row_bytes(b);
    if (a->type == SHOAL_FLOAT64 && b->type == SHOAL_FLOAT64)
        return square_of(x, SHOAL_FLOAT64, y, SHOAL_FLOAT64, columns);
    if (a->type == SHOAL_FLOAT64)
        return square_of(x, SHOAL_FLOAT64, y, SHOAL_FLOAT32, columns);
    if (b->type == SHOAL_FLOAT64)
        return square_of(x, SHOAL_FLOAT32, y, SHOAL_FLOAT64, columns);
    if (columns >= LEAST_SCREENED && is_beyond(x, y, columns, most))
        return (double)INFINITY;
    return square_of(x, SHOAL_FLOAT32, y, SHOAL_FLOAT32, columns);
}

SHOAL_DEFINE_KERNELS(pairs) = {.square_within = square_within};
