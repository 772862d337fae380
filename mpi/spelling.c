/* The shortest digits are found by Giulietti's Schubfach method: scale the interval of reals that
 * round to the value until it is between 1 and 10 wide. It then holds at most one multiple of ten,
 * which is the answer, and otherwise the nearest integer is. */
#include "mpi/spelling.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_POWER = -292, GREATEST_POWER = 324, GREATEST_EXACT_POWER = 55, LIMBS = 20 };

static const uint64_t eight_zeros = 0x3030303030303030;

/* The leading 128 bits of each power of ten, rounded up. */
static __uint128_t powers[GREATEST_POWER - LEAST_POWER + 1];

static void keep_power(const uint64_t *limbs, int power) {
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    const int shift = __builtin_clzll(limbs[top]);
    const __uint128_t upper = (__uint128_t)limbs[top] << 64 | limbs[top - 1];
    powers[power - LEAST_POWER] = (upper << shift | (__uint128_t)limbs[top - 2] >> (64 - shift)) +
                                  (power < 0 || power > GREATEST_EXACT_POWER);
}

__attribute__((cold)) static void tabulate_powers(void) {
    uint64_t rising[LIMBS] = {[2] = 1};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        keep_power(rising, power);
        __uint128_t carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64)
            rising[i] = (uint64_t)(carry += (__uint128_t)rising[i] * 10);
    }
    uint64_t falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = -1; power >= LEAST_POWER; power--) {
        __uint128_t rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 10)
            falling[i] = (uint64_t)((rest = rest << 64 | falling[i]) / 10);
        keep_power(falling, power);
    }
}

/* The product's whole part, made odd if there is a fraction, so that it compares as the product. */
static uint64_t scaled(__uint128_t power, uint64_t value) {
    const __uint128_t product = (__uint128_t)(uint64_t)(power >> 64) * value +
                                (uint64_t)((__uint128_t)(uint64_t)power * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* A finite value other than zero is, without its sign, the result times 10^exponent. */
static uint64_t shortest_digits(double value, int *exponent) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t fraction = bits & 0xFFFFFFFFFFFFF;
    const int biased = (int)(bits >> 52 & 0x7FF);
    const uint64_t quarters = 4 * (fraction | (uint64_t)(biased > 0) << 52);
    const int twos = biased + (biased == 0) - 1075;
    const bool is_lopsided = fraction == 0 && biased > 1; /* the value below is twice as near */
    /* In fixed point, the constants are log10(2), log10(4/3) and log2(10). */
    const int tens = (twos * 1262611 - is_lopsided * 524031) >> 22;
    const int shift = twos + (-tens * 1741647 >> 19) + 1;
    if (!powers[-tens - LEAST_POWER])
        tabulate_powers();
    const __uint128_t power = powers[-tens - LEAST_POWER];
    const uint64_t is_open = fraction & 1; /* ties read back as the even neighbour */
    const uint64_t least = scaled(power, (quarters - 2 + is_lopsided) << shift) + is_open;
    const uint64_t greatest = scaled(power, (quarters + 2) << shift) - is_open;
    const uint64_t middle = scaled(power, quarters << shift);

    const uint64_t round = greatest / 40 * 10;
    uint64_t nearest = (middle + 1 + (middle >> 2 & 1)) / 4;
    nearest += 4 * nearest < least;
    *exponent = tens;
    const uint64_t round_fits = -(uint64_t)(4 * round >= least); /* a branch would often miss */
    return (round & round_fits) | (nearest & ~round_fits);
}

/* One digit of a number under 10^8 in each byte, the first in the lowest. */
static uint64_t spread_digits(uint64_t number) {
    const uint64_t fours = number / 10000 | number % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
    return tens | (pairs - 10 * tens) << 8;
}

static void put_digits(char *at, uint64_t spread) {
    spread |= eight_zeros;
    memcpy(at, &spread, sizeof spread);
}

static char *put_whole(char *at, uint64_t number) { /* NOLINT(misc-no-recursion): three deep */
    if (number >= 100000000) {
        at = put_whole(at, number / 100000000);
        put_digits(at, spread_digits(number % 100000000));
        return at + 8;
    }
    const uint64_t spread = spread_digits(number);
    const int zeros = __builtin_ctzll(spread | 1ULL << 56) / 8;
    put_digits(at, spread >> 8 * zeros);
    return at + 8 - zeros;
}

char *shoal_spell_integer(int64_t value, char text[SHOAL_NUMBER_BYTES]) {
    *text = '-';
    char *end = put_whole(text + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
    *end = '\0';
    return end;
}

/* 17 digits, one in each byte, and the power of ten of the first. */
typedef struct decimal {
    uint64_t first, middle, last;
    int exponent;
} decimal;

static bool is_integer(double value) {
    return fabs(value) < 0x1p63 && value == (double)(int64_t)value;
}

/* Sizes vary at random, so this rarely branches on them. */
static char *put_decimal(char *at, decimal number) {
    const bool is_plain = number.exponent >= -4 && number.exponent < 16;
    const int place = is_plain ? number.exponent : 0;
    const int zeros = -place & place >> 31; /* before the first digit */
    const int whole = place + zeros + 1;    /* digits before the point */
    put_digits(at + zeros + 2, number.middle);
    put_digits(at + zeros + 10, number.last);
    const uint64_t head = (number.first | number.middle << 8) << 8 * zeros;
    const uint64_t before_point = UINT64_MAX >> (whole < 8 ? 64 - 8 * whole : 0);
    put_digits(at, (head & before_point) | (head << 8 & ~before_point));
    for (int i = 8; i < whole; i++)
        at[i] = at[i + 1];
    at[whole] = '.';
    at += zeros + (number.last     ? 18 - __builtin_clzll(number.last) / 8
                   : number.middle ? 10 - __builtin_clzll(number.middle) / 8
                                   : 2 - !is_plain);
    if (is_plain)
        return at;
    at = stpcpy(at, number.exponent < 0 ? "e-0" : "e+0") - (abs(number.exponent) > 9);
    return put_whole(at, (uint64_t)abs(number.exponent));
}

static decimal decimal_of(double value) {
    int exponent = 0;
    uint64_t digits = shortest_digits(value, &exponent);
    for (; digits < 1000000000000000; exponent--)
        digits *= 10;
    const int is_short = digits < 10000000000000000;
    digits *= (uint64_t)(1 + 9 * is_short);
    return (decimal){.first = digits / 10000000000000000,
                     .middle = spread_digits(digits / 100000000 % 100000000),
                     .last = spread_digits(digits % 100000000),
                     .exponent = exponent + 16 - is_short};
}

char *shoal_spell_number(double value, char text[SHOAL_NUMBER_BYTES]) {
    if (is_integer(value))
        return shoal_spell_integer((int64_t)value, text);
    if (!isfinite(value))
        return stpcpy(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
    *text = '-';
    char *end = put_decimal(text + (value < 0), decimal_of(value));
    *end = '\0';
    return end;
}
