/* Adds float64 values with no rounding, so their order and their spread over the ranks do not
 * matter. An accumulator is one long fixed-point number (Kulisch). Use it for a few scalars, such
 * as a loss; block_sum.h is faster for vectors. Start from {0}. */
#pragma once

#include "mpi/collectives.h"

enum { SHOAL_EXACT_DIGITS = 68 }; /* of 32 bits, covering 2^-1074 to beyond 2^1088 */

typedef struct shoal_exact_sum {
    int64_t digits[SHOAL_EXACT_DIGITS];
    int64_t uncarried; /* additions since the digits were last brought into range */
    int64_t not_finite;
} shoal_exact_sum;

/* Local. An infinity or a NaN makes the total NaN. */
void shoal_exact_add(shoal_exact_sum *sum, double value);

/* Collective. Totals `count` accumulators over all ranks, and uses them up. */
void shoal_exact_totals(shoal_world *world, shoal_exact_sum *sums, int64_t count, double *totals);

/* Collective. The same for one. */
double shoal_exact_total(shoal_world *world, shoal_exact_sum *sum);
