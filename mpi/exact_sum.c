#include "mpi/exact_sum.h"

#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 32, LOWEST_EXPONENT = -1074, CARRY_INTERVAL = 1 << 30 };

/* Leaves every digit but the last, which holds the sign, in [0, 2^32). */
static void carry(shoal_exact_sum *sum) {
    for (int i = 0; i + 1 < SHOAL_EXACT_DIGITS; i++) {
        sum->digits[i + 1] += sum->digits[i] >> DIGIT_BITS;
        sum->digits[i] &= UINT32_MAX;
    }
    sum->uncarried = 0;
}

void shoal_exact_add(shoal_exact_sum *sum, double value) {
    if (!isfinite(value)) {
        sum->not_finite++;
        return;
    }
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t leading_one = UINT64_C(1) << 52;
    const unsigned exponent = bits >> 52 & 0x7ff;
    const uint64_t mantissa = bits % leading_one | (exponent ? leading_one : 0);
    const unsigned place = exponent ? exponent - 1 : 0;
    const uint64_t upper = mantissa >> (DIGIT_BITS - place % DIGIT_BITS);
    const int64_t sign = bits >> 63 ? -1 : 1;
    int64_t *digits = sum->digits + place / DIGIT_BITS;
    digits[0] += sign * (uint32_t)(mantissa << place % DIGIT_BITS);
    digits[1] += sign * (uint32_t)upper;
    digits[2] += sign * (int64_t)(upper >> DIGIT_BITS);
    if (++sum->uncarried == CARRY_INTERVAL)
        carry(sum);
}

static double rounded(shoal_exact_sum *sum) {
    carry(sum);
    const int sign = sum->digits[SHOAL_EXACT_DIGITS - 1] < 0 ? -1 : 1;
    for (int i = 0; i < SHOAL_EXACT_DIGITS; i++)
        sum->digits[i] *= sign;
    carry(sum);
    double size = 0;
    for (int i = 0; i < SHOAL_EXACT_DIGITS; i++)
        size += ldexp((double)sum->digits[i], LOWEST_EXPONENT + i * DIGIT_BITS);
    return sum->not_finite ? (double)NAN : sign * size;
}

void shoal_exact_totals(shoal_world *world, shoal_exact_sum *sums, int64_t count, double *totals) {
    for (int64_t i = 0; i < count; i++)
        carry(&sums[i]);
    const int64_t words = sizeof *sums / sizeof(int64_t);
    shoal_allreduce(world, sums, count * words, SHOAL_INT64, SHOAL_ADD);
    for (int64_t i = 0; i < count; i++)
        totals[i] = rounded(&sums[i]);
}

double shoal_exact_total(shoal_world *world, shoal_exact_sum *sum) {
    double total = 0;
    shoal_exact_totals(world, sum, 1, &total);
    return total;
}
