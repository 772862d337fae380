/* The mean of some values and their deviations from it, in a form that large offsets do not harm.
 * All calls are local. */
#pragma once

typedef struct shoal_spread {
    double weight, mean, deviations; /* the last is a weighted sum of squares */
} shoal_spread;

/* From the weighted sums of x - pivot and of its square. */
static inline shoal_spread shoal_spread_about(double pivot, double weight, double sum,
                                              double squares) {
    const double shift = sum / weight, deviations = squares - shift * sum;
    return (shoal_spread){weight, pivot + shift, deviations < 0 ? 0 : deviations};
}

/* Adds b's values to a's, by the pairwise formula of Chan, Golub and LeVeque. */
static inline void shoal_merge_spreads(shoal_spread *a, const shoal_spread *b) {
    if (a->weight == 0 || b->weight == 0) {
        *a = b->weight != 0 ? *b : *a;
        return;
    }
    const double step = b->mean - a->mean;
    const double share = b->weight / (a->weight + b->weight);
    a->deviations += b->deviations + step * step * a->weight * share;
    a->mean += step * share;
    a->weight += b->weight;
}
