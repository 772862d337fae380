#include "algorithms/kernels/columns/rescale.h"

#include "algorithms/kernels/integers.h"
#include "algorithms/kernels/row_parts.h"

#include <float.h>
#include <math.h>

enum { FRACTION_BITS = 52, PIECE = 256 };

/* With 1 + |x| = 2^k (1 + f), and 1 + f within a factor of sqrt(2) of 1, the logarithm is
 * k ln 2 + 2 atanh(f / (2 + f)). f is not taken from the rounded sum, so a small x keeps its
 * digits. */
KERNEL_INLINE doubles signed_log(doubles x) {
    const words sign = (words)x & UINT64_C(1) << 63;
    const doubles size = (doubles)((words)x ^ sign);
    const words k = ((words)(size + 1) - (words)repeat_double(M_SQRT1_2)) >> FRACTION_BITS;
    const doubles scale = (doubles)((words)repeat_double(4) - (k << FRACTION_BITS)); /* 4 / 2^k */
    const doubles f = (size * scale + (scale - 4)) / 4;
    const doubles t = f / (2 + f), square = t * t;
    doubles series = repeat_double(2.0 / 21);
    UNROLLED
    for (int power = 19; power > 1; power -= 2)
        series = series * square + 2.0 / power;
    const doubles twos = (doubles)(k | (words)repeat_double(0x1p52)) - 0x1p52;
    const doubles result = twos * M_LN2 + (f - t * (f - series * square)); /* 2 t = f - t f */
    return choose_doubles(size <= DBL_MAX, (doubles)((words)result | sign), x);
}

static void take_logs(double *values, int64_t count) {
    int64_t at = 0;
    for (; at + DOUBLE_LANES <= count; at += DOUBLE_LANES)
        store_doubles(values + at, signed_log(load_doubles(values + at)));
    for (; at < count; at++)
        values[at] = signed_log(repeat_double(values[at]))[0];
}

KERNEL_INLINE double filled(const void *values, shoal_type type, int64_t at, double fill) {
    const double x = load_one(values, type, at);
    return isnan(x) ? fill : x;
}

/* `count` values from `first`, whose terms start at `term`. */
KERNEL_INLINE bool rescale_piece(shoal_type type, bool takes_logs, const void *restrict values,
                                 int64_t first, int64_t count, const shoal_rescaling *rescaling,
                                 int64_t term, void *restrict out) {
    const double *restrict fill = rescaling->fill + term;
    const double *restrict centre = rescaling->centre + term;
    const double *restrict spread = rescaling->spread + term;
    double logs[PIECE];
    for (int64_t i = 0; takes_logs && i < count; i++)
        logs[i] = filled(values, type, first + i, fill[i]);
    if (takes_logs)
        take_logs(logs, count);
    int64_t is_infinite = 0;
    for (int64_t i = 0; i < count; i++) {
        const double x = takes_logs ? logs[i] : filled(values, type, first + i, fill[i]);
        const double scaled = (x - centre[i]) / spread[i];
        is_infinite |= fabs(scaled) > shoal_largest_of(type);
        shoal_set_value(out, type, first + i, scaled);
    }
    return !is_infinite;
}

KERNEL_INLINE bool rescale_as(shoal_type type, const shoal_rows *rows,
                              const shoal_rescaling *rescaling, void *out) {
    const int64_t end = rows->count * rows->columns;
    bool is_sound = true;
    for (int64_t first = 0, term = 0; first < end;) {
        const int64_t count = shoal_min(shoal_min(end - first, rescaling->period - term), PIECE);
        is_sound &=
            rescaling->takes_logs
                ? rescale_piece(type, true, rows->values, first, count, rescaling, term, out)
                : rescale_piece(type, false, rows->values, first, count, rescaling, term, out);
        first += count;
        term = term + count < rescaling->period ? term + count : 0;
    }
    return is_sound;
}

static bool rescale(const shoal_rows *rows, const shoal_rescaling *rescaling, void *out) {
    return rows->type == SHOAL_FLOAT32 ? rescale_as(SHOAL_FLOAT32, rows, rescaling, out)
                                       : rescale_as(SHOAL_FLOAT64, rows, rescaling, out);
}

SHOAL_DEFINE_KERNELS(rescale) = {.rescale = rescale, .take_logs = take_logs};
