/* The method of mpi/spelling.c, a number to a lane. From 1e-4 to 1e15 the scale is a power of ten
 * that float64 holds exactly, so one fused product gives the scaled value with no error. Below that
 * it is good to 1e-13, and close calls are left to that file, as are all extreme sizes. */
#include "algorithms/kernels/text/numerals.h"

#include "algorithms/kernels/text/digits.h"

#include <math.h>

enum { DIGITS = 24, WORDS = DIGITS / 8, MOST_WHOLE_DIGITS = 16 };

static const double least_plain = 1e-4; /* smaller numbers are written with an exponent */

/* Every sixteenth power of ten: the nearest float64, and what that leaves. */
static const double great_powers[][2] = {{0x1.0000000000000p+0, 0x0.0p+0},
                                         {0x1.1c37937e08000p+53, 0x0.0p+0},
                                         {0x1.3b8b5b5056e17p+106, -0x1.3107f00000000p+52},
                                         {0x1.5e531a0a1c873p+159, -0x1.14b4c7a76a406p+105},
                                         {0x1.84f03e93ff9f5p+212, -0x1.2ac340948e389p+157},
                                         {0x1.afcef51f0fb5fp+265, -0x1.08f322e84da10p+204},
                                         {0x1.df67562d8b363p+318, -0x1.ae9d180b58861p+264},
                                         {0x1.0a1f5b8132466p+372, 0x1.4f01f167b5e30p+318},
                                         {0x1.27748f9301d32p+425, -0x1.901cc86649e4ap+371},
                                         {0x1.4805738b51a75p+478, -0x1.18a0e9df9363ap+423},
                                         {0x1.6c2d4256ffcc3p+531, -0x1.56a2119e533adp+474},
                                         {0x1.945145230b378p+584, -0x1.b20a11c22bf0cp+527},
                                         {0x1.c0e1ef1a724ebp+637, -0x1.4abd220ed605cp+583},
                                         {0x1.f25c186a6f04cp+690, 0x1.45a7709a56ccep+635},
                                         {0x1.14a52dffc6799p+744, 0x1.2f82bd6b70d9ap+689},
                                         {0x1.33234de7ad7e3p+797, -0x1.34a66b24bc3ebp+741},
                                         {0x1.54fdd7f73bf3cp+850, -0x1.7222446fe4670p+795},
                                         {0x1.7a93a2954f3b8p+903, -0x1.beda693cdd93bp+849},
                                         {0x1.a44df832b8d46p+956, -0x1.ce31f3444e400p+899}};

/* A vector of numbers on its way. Positions count its DIGITS digits, which have zeros in front. */
typedef struct numbers {
    doubles sizes, power, power_rest;
    doubles upper, lower; /* a size times `power` is written as upper x 10^8 + lower */
    words digits[WORDS];
    longs is_usual, start, point, exponent;
    longs length; /* without sign and exponent; 0 unless it is usual */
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

KERNEL_INLINE doubles size_of(doubles values) {
    return (doubles)((longs)values & INT64_MAX);
}

KERNEL_INLINE void choose_scale(doubles values, numbers *some) {
    const doubles sizes = size_of(values);
    some->is_usual = (sizes >= 1e-280) & (sizes < 1e15);
    some->sizes = choose_doubles(some->is_usual, sizes, repeat_double(1));
    const ints twos = (ints)((words)some->sizes >> 52) - (ints)((words){0} + 1075);
    const longs places = (longs) - (twos * 1262611 >> 22); /* log10(2), in fixed point */
    doubles great;
    doubles rest;
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        great[lane] = great_powers[places[lane] >> 4][0];
        rest[lane] = great_powers[places[lane] >> 4][1];
    }
    const doubles small = powers_of_ten((words)places & 15);
    some->power = great * small;
    some->power_rest = fused(great, small, -some->power) + rest * small;
    some->point = DIGITS - places;
}

/* What lies within `reach` of the scaled value reads back as the same number. */
KERNEL_INLINE void find_shortest(numbers *some) {
    const doubles reach = (doubles)((words)some->sizes >> 52 << 52) * 0x1p-53 * some->power;
    const doubles high = some->sizes * some->power;
    const doubles upper = nearest_whole(high * 1e-8);
    const doubles lower = fused(upper, repeat_double(-1e8), high);
    const doubles base = 10 * nearest_whole(lower * 0.1);
    const doubles rest =
        lower - base + fused(some->sizes, some->power, -high) + some->sizes * some->power_rest;
    const doubles round = 10 * nearest_whole(rest * 0.1);
    const doubles nearest = nearest_whole(rest);
    const doubles excess = size_of(rest - round) - reach;
    some->upper = upper;
    some->lower = base + choose_doubles(excess < 0, round, nearest);
    const longs is_lopsided = (words)some->sizes << 12 == 0;
    const longs is_close = (size_of(excess) < 1e-9) | (size_of(rest - nearest) > 0.5 - 1e-9);
    some->is_usual &= ~((some->sizes < least_plain) & (is_lopsided | is_close));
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
    const longs first = 8 + (some->digits[0] != 0);
    const longs has_exponent = some->sizes < least_plain;
    some->exponent = has_exponent & (some->point - first - 1);
    some->point -= some->exponent;
    some->start = choose_longs(some->point <= first, some->point - 1, first);
    some->length =
        some->is_usual & (choose_longs(end > some->point, end + 1, some->point) - some->start);
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        for (int word = 0; word < WORDS; word++)
            texts[lane][word] = some->digits[word][lane] | 0x3030303030303030;
}

KERNEL_INLINE int64_t put_exponent(int64_t size, char *text) {
    const int64_t length = 4 + (size >= 100);
    text[0] = 'e';
    text[1] = '-';
    text[2] = (char)('0' + size / 100);
    text[length - 2] = (char)('0' + size / 10 % 10);
    text[length - 1] = (char)('0' + size % 10);
    return length;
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
    return is_negative + length +
           (some->exponent[lane] ? put_exponent(-some->exponent[lane], text + length) : 0);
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
