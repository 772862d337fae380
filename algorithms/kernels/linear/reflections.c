/* A panel of columns stays in the nearest cache while all earlier reflections are applied to it.
 * Reflection k is I - tau u u', where u is 1 at row k of the triangle and v along the tile. */
#include "algorithms/kernels/linear/reflections.h"

#include "algorithms/kernels/vector.h"

#include <math.h>

enum { VECTORS = 4, PANEL = VECTORS * DOUBLE_LANES, TAU = SHOAL_TILE_ROWS };

static void make_reflector(const shoal_tile *x, int64_t column, double pivot, double *restrict v) {
    const double *values = (const double *)x->values + column;
    double squares = 0;
    for (int64_t row = 0; row < x->count; row++) {
        v[row] = values[row * x->stride];
        squares += v[row] * v[row];
    }
    v[TAU] = 0;
    if (squares < DBL_MIN / DBL_EPSILON)
        return;
    const double length = copysign(sqrt(pivot * pivot + squares), pivot);
    const double factor = 1 / (pivot + length);
    for (int64_t row = 0; row < x->count; row++)
        v[row] *= factor;
    v[TAU] = (pivot + length) / length;
}

/* One sweep down the panel subtracts v `amounts`, which ends a reflection, and replaces the amounts
 * by the panel's products with `next`, which begins another. */
KERNEL_INLINE void sweep(const shoal_tile *x, double *panel, const double *v, const double *next,
                         doubles amounts[VECTORS]) {
    doubles products[VECTORS] = {0};
    const int64_t count = x->count;
    const int64_t stride = x->stride;
    for (int64_t row = 0; row < count; row++, panel += stride) {
        const double along = v[row];
        const double along_next = next[row];
        UNROLLED
        for (int i = 0; i < VECTORS; i++) {
            const doubles values = load_doubles(panel + i * DOUBLE_LANES) - along * amounts[i];
            store_doubles(panel + i * DOUBLE_LANES, values);
            products[i] += along_next * values;
        }
    }
    UNROLLED
    for (int i = 0; i < VECTORS; i++)
        amounts[i] = products[i];
}

/* Applies the reflections from `first` up to `end` to the panel that starts at `column`. */
static void reflect(const shoal_tile *x, int64_t column, int64_t first, int64_t end,
                    double *triangle, const double *reflectors) {
    double *panel = (double *)x->values + column;
    const double *v = reflectors + first * SHOAL_REFLECTOR_LENGTH;
    doubles amounts[VECTORS] = {0};
    sweep(x, panel, v, v, amounts);
    for (int64_t k = first; k < end; k++, v += SHOAL_REFLECTOR_LENGTH) {
        double *top = triangle + k * x->stride + column;
        UNROLLED
        for (int i = 0; i < VECTORS; i++) {
            const doubles values = load_doubles(top + i * DOUBLE_LANES);
            amounts[i] = v[TAU] * (amounts[i] + values);
            store_doubles(top + i * DOUBLE_LANES, values - amounts[i]);
        }
        sweep(x, panel, v, k + 1 < end ? v + SHOAL_REFLECTOR_LENGTH : v, amounts);
    }
}

static void absorb(const shoal_tile *x, int64_t first, double *triangle, double *reflectors) {
    for (int64_t column = first - first % PANEL; column < x->columns; column += PANEL) {
        if (first < column)
            reflect(x, column, first, column, triangle, reflectors);
        for (int64_t k = shoal_max(first, column); k < shoal_min(column + PANEL, x->columns); k++) {
            make_reflector(x, k, triangle[k * x->stride + k],
                           reflectors + k * SHOAL_REFLECTOR_LENGTH);
            reflect(x, column, k, k + 1, triangle, reflectors);
        }
    }
}

SHOAL_DEFINE_KERNELS(reflections) = {.absorb = absorb};
