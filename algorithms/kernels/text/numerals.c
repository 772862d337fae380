/* The method of mpi/spelling.c, a number to a lane. From 1e-4 to 1e15 the scale is a power of ten
 * that float64 holds exactly, so one fused product gives the scaled value with no error. Other
 * sizes are left to that file. */
#include "algorithms/kernels/text/numerals.h"

#include "algorithms/kernels/text/digits.h"

#include <math.h>

enum { DIGITS = 24, WORDS = DIGITS / 8, MOST_WHOLE_DIGITS = 16 };

/* The numbers as DIGITS digits each, with zeros in front. Positions count those digits. */
typedef struct layouts {
    uint64_t digits[WORDS][SHOAL_MOST_NUMERALS];
    int64_t starts[SHOAL_MOST_NUMERALS], points[SHOAL_MOST_NUMERALS];
    int64_t lengths[SHOAL_MOST_NUMERALS]; /* without the sign; 0 for other sizes */
} layouts;

KERNEL_INLINE doubles nearest_whole(doubles values) {
    return values + 0x1.8p52 - 0x1.8p52;
}

/* For whole numbers from 0 to 10^9. */
KERNEL_INLINE doubles quotient_of(doubles whole, double divisor) {
    return nearest_whole((whole - (divisor - 1) / 2) * (1 / divisor));
}

KERNEL_INLINE words as_integers(doubles whole) {
    return (words)(whole + 0x1p52) & UINT32_MAX;
}

/* One digit of a number under 10^8 in each byte, the first in the lowest. */
KERNEL_INLINE words spread_digits(doubles whole) {
    const doubles upper = quotient_of(whole, 1e4);
    const quads fours = (quads)(as_integers(upper) | as_integers(whole - upper * 1e4) << 32);
    const quads hundreds = fours * 10486 >> 20;
    const pairs twos = (pairs)(hundreds | (quads)((pairs)fours - (pairs)hundreds * 100) << 16);
    const pairs tens = twos * 103 >> 10;
    return (words)(tens | (twos - tens * 10) << 8);
}

/* Without the zeros at the end. A float64's exponent tells where the highest bit is. */
KERNEL_INLINE longs count_digits(words spread) {
    const doubles highest = (doubles)(spread >> 16 | (words)repeat_double(0x1p52)) - 0x1p52;
    const doubles lowest = (doubles)((spread & 0xFFFF) | (words)repeat_double(0x1p52)) - 0x1p52;
    return (longs)(((words)(highest * 0x1p16 + lowest + 0.5) >> 52) - 1015) >> 3;
}

KERNEL_INLINE longs choose_longs(longs mask, longs chosen, longs other) {
    return (mask & chosen) | (~mask & other);
}

/* Sizes times 10^places, with the fewest digits that read back, are upper x 10^8 + lower. */
typedef struct scaled {
    doubles upper, lower;
    longs places;
} scaled;

KERNEL_INLINE scaled shortest_digits(doubles sizes) {
    const ints twos = (ints)((words)sizes >> 52) - (ints)((words){0} + 1075);
    const longs places = (longs) - (twos * 1262611 >> 22); /* log10(2), in fixed point */
    const doubles power = powers_of_ten((words)places);
    const doubles reach = (doubles)((words)sizes >> 52 << 52) * 0x1p-53 * power;
    const doubles high = sizes * power;
    const doubles upper = nearest_whole(high * 1e-8);
    const doubles lower = fused(upper, repeat_double(-1e8), high);
    const doubles base = 10 * nearest_whole(lower * 0.1);
    const doubles rest = lower - base + fused(sizes, power, -high);
    const doubles round = 10 * nearest_whole(rest * 0.1);
    const longs round_fits = (rest - round < reach) & (round - rest < reach);
    const doubles chosen = base + choose_doubles(round_fits, round, nearest_whole(rest));
    return (scaled){.upper = choose_doubles(chosen < 0, upper - 1, upper),
                    .lower = choose_doubles(chosen < 0, chosen + 1e8, chosen),
                    .places = places};
}

KERNEL_INLINE void lay_out(doubles values, int64_t at, layouts *made) {
    const doubles sizes = (doubles)((longs)values & INT64_MAX);
    const longs is_usual = (sizes >= 1e-4) & (sizes < 1e15);
    const scaled number = shortest_digits(choose_doubles(is_usual, sizes, repeat_double(1)));
    const doubles first = quotient_of(number.upper, 1e8);
    const words digits[WORDS] = {as_integers(first) << 56,
                                 spread_digits(number.upper - first * 1e8),
                                 spread_digits(number.lower)};
    UNROLLED
    for (int word = 0; word < WORDS; word++) {
        const words text = digits[word] | 0x3030303030303030;
        memcpy(made->digits[word] + at, &text, sizeof text);
    }
    const longs has_lower = number.lower != 0;
    const longs end =
        8 + (has_lower & 8) +
        count_digits((words)choose_longs(has_lower, (longs)digits[2], (longs)digits[1]));
    const longs point = DIGITS - number.places;
    const longs start = choose_longs(sizes < 1, point - 1, 8 + (first != 0));
    const longs length = is_usual & (choose_longs(end > point, end + 1, point) - start);
    memcpy(made->starts + at, &start, sizeof start);
    memcpy(made->points + at, &point, sizeof point);
    memcpy(made->lengths + at, &length, sizeof length);
}

/* Each step is done for all before the next, as a load that follows narrower stores must wait. */
static void spell(const double *values, int64_t count, shoal_numerals *numerals) {
    double padded[SHOAL_MOST_NUMERALS + DOUBLE_LANES];
    memcpy(padded, values, (size_t)count * sizeof *values);
    store_doubles(padded + count, repeat_double(0));
    layouts made;
    for (int64_t at = 0; at < count; at += DOUBLE_LANES)
        lay_out(load_doubles(padded + at), at, &made);
    uint64_t digits[SHOAL_MOST_NUMERALS + 1][WORDS];
    for (int64_t at = 0; at < count; at++)
        for (int word = 0; word < WORDS; word++)
            digits[at][word] = made.digits[word][at];
    for (int64_t at = 0; at < count; at++) {
        char *text = numerals->texts[at];
        if (made.lengths[at] == 0) {
            numerals->lengths[at] =
                (uint8_t)(isnan(values[at]) ? 0 : shoal_spell_number(values[at], text) - text);
            continue;
        }
        const bool is_negative = signbit(values[at]);
        const int64_t start = made.starts[at];
        const int64_t point = made.points[at];
        *text = '-';
        text += is_negative;
        memcpy(text, (const char *)digits + at * DIGITS + start, MOST_WHOLE_DIGITS);
        text[point - start] = '.';
        memcpy(text + point - start + 1, (const char *)digits + at * DIGITS + point, DIGITS);
        numerals->lengths[at] = (uint8_t)(made.lengths[at] + is_negative);
    }
}

SHOAL_DEFINE_KERNELS(numerals) = {.spell = spell};
