/* The method of mpi/spelling.c, a number to a lane. From 1e-4 to 1e15 the scale is a power of ten
 * that float64 holds exactly, so one fused product gives the scaled value with no error. Other
 * sizes are left to that file. */
#include "algorithms/kernels/text/numerals.h"

#include "algorithms/kernels/text/digits.h"

#include <math.h>

enum { DIGITS = 24, WORDS = DIGITS / 8, MOST_WHOLE_DIGITS = 16 };

/* A vector of numbers on its way. Positions count its DIGITS digits, which have zeros in front. */
typedef struct numbers {
    doubles sizes, power;
    doubles upper, lower; /* a size times `power` is written as upper x 10^8 + lower */
    words digits[WORDS];
    longs is_usual, start, point;
    longs length; /* without the sign; 0 for other sizes */
} numbers;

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

KERNEL_INLINE void choose_scale(doubles values, numbers *some) {
    const doubles sizes = (doubles)((longs)values & INT64_MAX);
    some->is_usual = (sizes >= 1e-4) & (sizes < 1e15);
    some->sizes = choose_doubles(some->is_usual, sizes, repeat_double(1));
    const ints twos = (ints)((words)some->sizes >> 52) - (ints)((words){0} + 1075);
    const longs places = (longs) - (twos * 1262611 >> 22); /* log10(2), in fixed point */
    some->power = powers_of_ten((words)places);
    some->point = DIGITS - places;
}

/* What lies within `reach` of the scaled value reads back as the same number. */
KERNEL_INLINE void find_shortest(numbers *some) {
    const doubles reach = (doubles)((words)some->sizes >> 52 << 52) * 0x1p-53 * some->power;
    const doubles high = some->sizes * some->power;
    const doubles upper = nearest_whole(high * 1e-8);
    const doubles lower = fused(upper, repeat_double(-1e8), high);
    const doubles base = 10 * nearest_whole(lower * 0.1);
    const doubles rest = lower - base + fused(some->sizes, some->power, -high);
    const doubles round = 10 * nearest_whole(rest * 0.1);
    const longs round_fits = (rest - round < reach) & (round - rest < reach);
    some->upper = upper;
    some->lower = base + choose_doubles(round_fits, round, nearest_whole(rest));
}

KERNEL_INLINE void find_digits(numbers *some) {
    const longs borrows = some->lower < 0;
    const doubles upper = choose_doubles(borrows, some->upper - 1, some->upper);
    const doubles first = quotient_of(upper, 1e8);
    some->digits[0] = as_integers(first) << 56;
    some->digits[1] = spread_digits(upper - first * 1e8);
    some->digits[2] = spread_digits(choose_doubles(borrows, some->lower + 1e8, some->lower));
}

KERNEL_INLINE void lay_out(numbers *some, uint64_t (*texts)[WORDS]) {
    const longs has_last = some->digits[2] != 0;
    const longs last = choose_longs(has_last, (longs)some->digits[2], (longs)some->digits[1]);
    const longs end = 8 + (has_last & 8) + count_digits((words)last);
    some->start = choose_longs(some->sizes < 1, some->point - 1, 8 + (some->digits[0] != 0));
    some->length =
        some->is_usual & (choose_longs(end > some->point, end + 1, some->point) - some->start);
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        for (int word = 0; word < WORDS; word++)
            texts[lane][word] = some->digits[word][lane] | 0x3030303030303030;
}

/* Gives the length. It writes a little past SHOAL_NUMBER_BYTES. */
KERNEL_INLINE int64_t put_number(double value, const numbers *some, int64_t lane,
                                 const char *digits, char *text) {
    const int64_t length = some->length[lane];
    if (length == 0)
        return isnan(value) ? 0 : shoal_spell_number(value, text) - text;
    const bool is_negative = value < 0;
    const int64_t start = some->start[lane];
    const int64_t point = some->point[lane];
    *text = '-';
    text += is_negative;
    memcpy(text, digits + start, MOST_WHOLE_DIGITS);
    text[point - start] = '.';
    memcpy(text + point - start + 1, digits + point, DIGITS);
    return length + is_negative;
}

/* Each stage is a long chain of dependent steps, so it is done for all before the next. */
static void spell(const double *values, int64_t count, shoal_numerals *numerals) {
    double padded[SHOAL_MOST_NUMERALS + DOUBLE_LANES];
    memcpy(padded, values, (size_t)count * sizeof *values);
    store_doubles(padded + count, repeat_double(0));
    numbers all[SHOAL_MOST_NUMERALS / DOUBLE_LANES];
    uint64_t digits[SHOAL_MOST_NUMERALS + 1][WORDS];
    const int64_t vectors = (count + DOUBLE_LANES - 1) / DOUBLE_LANES;
    for (int64_t i = 0; i < vectors; i++)
        choose_scale(load_doubles(padded + i * DOUBLE_LANES), all + i);
    for (int64_t i = 0; i < vectors; i++)
        find_shortest(all + i);
    for (int64_t i = 0; i < vectors; i++)
        find_digits(all + i);
    for (int64_t i = 0; i < vectors; i++)
        lay_out(all + i, digits + i * DOUBLE_LANES);
    for (int64_t i = 0; i < vectors; i++)
        for (int64_t lane = 0, at = i * DOUBLE_LANES; lane < DOUBLE_LANES; lane++, at++)
            numerals->lengths[at] = (uint8_t)put_number(
                padded[at], all + i, lane, (const char *)digits + at * DIGITS, numerals->texts[at]);
}

SHOAL_DEFINE_KERNELS(numerals) = {.spell = spell};
