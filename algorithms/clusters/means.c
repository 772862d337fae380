#include "algorithms/clusters/means.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_DIGIT_BITS = 50, MOST_DIGITS = 12, HIGHEST_SCALE = 900, COLUMNS_AT_ONCE = 512 };

/* The first digit holds the largest term, and there are enough more for a typical value of the
 * least weight to keep all its bits. That is two, unless there are wild outliers. Counts
 * need only one. */
shoal_means shoal_new_means(shoal_arena *arena, const shoal_clustering *clustering) {
    const int64_t columns = clustering->columns, stride = columns + 1;
    const int bits = (int)shoal_min(MOST_DIGIT_BITS, shoal_term_bits(&clustering->table->rows));
    double *scales = SHOAL_NEW(arena, double, stride);
    double *units = SHOAL_NEW(arena, double, stride);
    int64_t digits = 1;
    for (int64_t column = 0; scales && units && column < stride; column++) {
        const shoal_profile *profile = &clustering->table->profile[column];
        const double largest = column < columns ? fmax(-profile->least, profile->greatest) : 1;
        const double typical =
            column < columns ? fmin(clustering->typical_sizes[column], largest) : 1;
        int top = 0, bottom = 0;
        frexp(2 * largest * clustering->greatest_weight, &top);
        frexp(typical * clustering->least_weight, &bottom);
        scales[column] = ldexp(1, (int)shoal_min(HIGHEST_SCALE, bits - top));
        units[column] = 1 / scales[column];
        const int needed = clustering->has_whole_terms ? top : top - bottom + DBL_MANT_DIG;
        digits = shoal_max(digits, shoal_pieces(needed, bits));
    }
    digits = shoal_min(digits, MOST_DIGITS);
    const int64_t size = clustering->clusters * digits * stride;
    return (shoal_means){.changes = {stride, digits, bits, scales, SHOAL_NEW(arena, int64_t, size)},
                         .units = units,
                         .clusters = clustering->clusters,
                         .totals = SHOAL_NEW(arena, int64_t, size),
                         .is_changed = SHOAL_NEW(arena, uint8_t, clustering->clusters),
                         .is_stale = SHOAL_NEW(arena, uint8_t, clustering->clusters),
                         .weights = SHOAL_NEW(arena, double, clustering->clusters)};
}

/* The extra bits of long double make the mean of equal values that very value. */
static long double total_of(const shoal_means *means, int64_t cluster, int64_t column) {
    const shoal_digit_sums *layout = &means->changes;
    const int64_t *digits = means->totals + cluster * layout->digits * layout->stride + column;
    const long double finer = 1 / (double)(INT64_C(1) << layout->digit_bits);
    long double total = 0;
    for (int64_t digit = layout->digits - 1; digit >= 0; digit--)
        total = total * finer + (long double)digits[digit * layout->stride];
    return total * (long double)means->units[column];
}

void shoal_move_rows(shoal_means *means, const shoal_search *search, const double *weights) {
    SHOAL_KERNELS(exact)->move_rows(&search->rows, weights, &search->found, search->before,
                                    &means->changes);
    uint8_t *is_changed = means->is_changed;
    const int32_t *after = search->found.points, *before = search->before ? search->before : after;
    for (int64_t i = 0, count = search->found.count; i < count; i++)
        is_changed[after[i]] = is_changed[before[i]] = true;
}

/* Only the clusters that have changed are sent, packed at the start of the sums. */
static void add_changes(shoal_world *world, shoal_means *means) {
    const int64_t size = means->changes.digits * means->changes.stride;
    const size_t bytes = (size_t)size * sizeof *means->totals;
    int64_t *sums = means->changes.sums, *end = sums;
    shoal_allreduce(world, means->is_changed, means->clusters, SHOAL_UINT8, SHOAL_OR);
    for (int64_t cluster = 0; cluster < means->clusters; cluster++) {
        if (!means->is_changed[cluster])
            continue;
        if (end < sums + cluster * size) {
            memcpy(end, sums + cluster * size, bytes);
            memset(sums + cluster * size, 0, bytes);
        }
        end += size;
    }
    SHOAL_ALLREDUCE(world, sums, end - sums, SHOAL_ADD);
    for (int64_t cluster = 0; cluster < means->clusters; cluster++) {
        if (!means->is_changed[cluster])
            continue;
        int64_t *total = means->totals + cluster * size;
        for (int64_t i = 0; i < size; i++)
            total[i] += sums[i];
        memset(sums, 0, bytes);
        sums += size;
        means->is_changed[cluster] = false;
        means->is_stale[cluster] = true;
    }
}

int64_t shoal_total_means(shoal_world *world, shoal_means *means) {
    add_changes(world, means);
    int64_t empty = 0;
    for (int64_t cluster = 0; cluster < means->clusters; cluster++) {
        means->weights[cluster] = (double)total_of(means, cluster, means->changes.stride - 1);
        empty += means->weights[cluster] <= 0;
    }
    return empty;
}

/* Lists the columns from `first` in which the sum or the centre is not 0. With sparse rows those
 * are few and far from regular, so this has no branch. */
static int list_used(const shoal_means *means, int64_t cluster, const double *centre, int64_t first,
                     int64_t listed[COLUMNS_AT_ONCE]) {
    const int64_t digits = means->changes.digits, stride = means->changes.stride;
    const int64_t span = shoal_min(COLUMNS_AT_ONCE, stride - 1 - first);
    int64_t bits[COLUMNS_AT_ONCE];
    memcpy(bits, centre + first, (size_t)span * sizeof *bits);
    for (int64_t digit = 0; digit < digits; digit++)
        for (int64_t i = 0; i < span; i++)
            bits[i] |= means->totals[(cluster * digits + digit) * stride + first + i];
    int count = 0;
    for (int64_t i = 0; i < span; i++) {
        listed[count] = first + i;
        count += bits[i] != 0;
    }
    return count;
}

void shoal_move_centres(const shoal_means *means, double *centres, double *squared_drifts) {
    const int64_t columns = means->changes.stride - 1;
    for (int64_t cluster = 0; cluster < means->clusters; cluster++) {
        const long double weight = total_of(means, cluster, columns), share = 1 / weight;
        const bool is_due = means->is_stale[cluster] && weight > 0;
        means->is_stale[cluster] = false;
        double *centre = centres + cluster * columns, drift = 0;
        for (int64_t first = 0; is_due && first < columns; first += COLUMNS_AT_ONCE) {
            int64_t listed[COLUMNS_AT_ONCE];
            for (int i = 0, count = list_used(means, cluster, centre, first, listed); i < count;
                 i++) {
                const int64_t column = listed[i];
                const double mean = (double)(total_of(means, cluster, column) * share);
                drift += (mean - centre[column]) * (mean - centre[column]);
                centre[column] = mean;
            }
        }
        squared_drifts[cluster] = drift;
    }
}
