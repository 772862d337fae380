#include "algorithms/kernels/text/decimals.h"

#include "algorithms/kernels/text/digits.h"

#include <math.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

/* Decimals are read one to a 64-bit lane, in words of 8 bytes that count back from a cell's end. */
enum { MOST_WORDS = 3, LONGEST_DECIMAL = 23 };

KERNEL_INLINE uint64_t word_at(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

/* Spelled out, because GCC turns a loop over the lanes into a chain of masked moves. */
KERNEL_INLINE words load_words(const char *text, const uint32_t *offsets) {
    return (words) {
        word_at(text + offsets[0]), word_at(text + offsets[1]),
#if SHOAL_VECTOR_BYTES >= 32
            word_at(text + offsets[2]), word_at(text + offsets[3]),
#endif
#if SHOAL_VECTOR_BYTES == 64
            word_at(text + offsets[4]), word_at(text + offsets[5]), word_at(text + offsets[6]),
            word_at(text + offsets[7]),
#endif
    };
}

/* Neighbouring digits combine into numbers of 2, 4 and 8, which then become a significand. */
KERNEL_INLINE doubles value_of(words digits) {
#if defined(__AVX512BW__)
    const __m512i twos = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(1 << 8 | 10));
    const words fours = (words)_mm512_madd_epi16(twos, _mm512_set1_epi32(1 << 16 | 100));
    const words upper = (words)_mm512_madd_epi16((__m512i)fours, _mm512_set1_epi64(10000));
#elif SHOAL_VECTOR_BYTES == 32
    const __m256i twos = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
    const words fours = (words)_mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    const words upper = (words)_mm256_madd_epi16((__m256i)fours, _mm256_set1_epi64x(10000));
#else
    const quads twos = (quads)((pairs)digits * (10 << 8 | 1) >> 8);
    const words fours = (words)(twos * (100 << 16 | 1) >> 16);
    const words upper = (fours & UINT32_MAX) * 10000;
#endif
    return (doubles)((upper + (fours >> 32)) | (words)repeat_double(0x1p52)) - 0x1p52;
}

/* (upper x 10^8 + lower) / power, as a leading part and a small rest. If their sum rounds alike
 * with the rest a little smaller and a little larger, that is the true value's rounding. */
KERNEL_INLINE doubles long_quotient(doubles upper, doubles lower, doubles power) {
    const doubles high = fused(upper, repeat_double(1e8), lower);
    const doubles low = fused(upper, repeat_double(1e8), -high) + lower;
    const doubles lead = high / power;
    const doubles rest = (fused(-lead, power, high) + low) / power;
    const doubles value = lead + rest * (1 + 0x1p-48);
    return choose_doubles(value == lead + rest * (1 - 0x1p-48), value, repeat_double((double)NAN));
}

/* What a number is to be divided and multiplied by. One of the two is 1. */
typedef struct exponents {
    doubles down, up;
} exponents;

/* Moves `ends` back over e5, e-5, E+05 and the like, where a cell ends in one. */
KERNEL_INLINE exponents take_exponents(const char *text, const uint32_t *starts, uint32_t *ends) {
    half_quads from;
    half_quads to;
    memcpy(&from, starts, sizeof from);
    memcpy(&to, ends, sizeof to);
    const words tail = load_words(text - 8, ends);
    const words ones = (tail >> 56) - '0';
    const words tens = (tail >> 48 & 0xFF) - '0';
    const longs has_tens = tens <= 9;
    words before = ((words)has_tens & tail >> 32) | (~(words)has_tens & tail >> 40);
    const longs is_negative = (before >> 8 & 0xFF) == '-';
    const longs has_sign = is_negative | ((before >> 8 & 0xFF) == '+');
    before = ((words)has_sign & before) | (~(words)has_sign & before >> 8);
    const words length = (words)(2 - has_tens - has_sign);
    words size = ones + ((words)has_tens & (8 * tens + 2 * tens));
    const words is_there = (words)(((before & 0xDF) == 'E') & (ones <= 9) & (size <= EXACT_POWERS) &
                                   (length < __builtin_convertvector(to - from, words)));
    to -= __builtin_convertvector(length & is_there, half_quads);
    memcpy(ends, &to, sizeof to);
    size &= is_there;
    const doubles power = powers_of_ten(size);
    return (exponents){.down = choose_doubles(is_negative, power, repeat_double(1)),
                       .up = choose_doubles(is_negative, repeat_double(1), power)};
}

KERNEL_INLINE doubles read_lanes(const char *text, const uint32_t *starts, const uint32_t *ends,
                                 uint8_t mark, int64_t word_count, const exponents *shifts) {
    half_quads from;
    half_quads to;
    memcpy(&from, starts, sizeof from);
    memcpy(&to, ends, sizeof to);
    const words lengths = __builtin_convertvector(to - from, words);
    words length = lengths; /* in every byte */
    UNROLLED
    for (int shift = 8; shift < 64; shift *= 2)
        length |= length << shift;

    words digits[MOST_WORDS + 1] = {0};
    words marks[MOST_WORDS];
    words signs = {0};
    UNROLLED
    for (int64_t word = 0; word < word_count; word++) {
        const signed_bytes from_end =
            (signed_bytes)((words){0} + 0x0102030405060708) + (int8_t)(8 * word);
        const bytes given = (bytes)load_words(text - 8 * (word + 1), ends);
        const signed_bytes sign = (from_end == (signed_bytes)length) & (given == '-');
        const signed_bytes inside = (from_end <= (signed_bytes)length) & ~sign;
        signs |= (words)sign;
        marks[word] = (words)(inside & (given == mark));
        digits[word] = (words)inside & (words)(given - '0');
    }

    /* The digits before the mark move up over it. Read as the digit 1, it gives the divisor. */
    longs has_mark = {0};
    words others = {0};
    doubles groups[MOST_WORDS] = {0};
    doubles power = {0};
    double weight = 1;
    UNROLLED
    for (int64_t word = 0; word < word_count; word++) {
        const longs is_here = marks[word] != 0;
        const words up_to_first = ((marks[word] & -marks[word]) << 8) - 1;
        const words moving = (words)has_mark | ((words)is_here & up_to_first);
        const words moved = digits[word] << 8 | digits[word + 1] >> 56;
        const words closed = (moving & moved) | (~moving & digits[word]);
        has_mark |= is_here;
        others |= (words)((bytes)closed > 9);
        groups[word] = value_of(closed);
        power += weight * value_of(marks[word] & 0x0101010101010101);
        weight *= 1e8;
    }
    power = choose_doubles(has_mark, power, repeat_double(1));
    if (shifts) {
        power = power * shifts->down / shifts->up;
        others |= (words)((power < 1) | (power > 1e22)); /* it is not exact */
    }

    /* Two words with a mark have at most 15 digits, so the division is the only rounding. */
    const doubles size = word_count == MOST_WORDS
                             ? long_quotient(groups[2] * 1e8 + groups[1], groups[0], power)
                             : (groups[1] * 1e8 + groups[0]) / power;
    const longs is_negative = signs != 0;
    const longs is_valid =
        (others == 0) & ((longs)lengths + is_negative + has_mark > 0) &
        ((longs)lengths <= (word_count == MOST_WORDS ? LONGEST_DECIMAL : 8 * word_count));
    return choose_doubles(is_valid, (doubles)((words)size | (words)is_negative << 63),
                          repeat_double((double)NAN));
}

static void read_decimals(const char *text, const uint32_t *starts, const uint32_t *ends,
                          int64_t count, char decimal_mark, double *values) {
    uint32_t needs_two = 0;
    uint32_t needs_three = 0;
    for (int64_t cell = 0; cell < count; cell++) {
        const uint32_t length = ends[cell] - starts[cell];
        needs_two |= length - 9 < 8;
        needs_three |= length - 17 <= LONGEST_DECIMAL - 17;
    }
    const uint8_t mark = (uint8_t)decimal_mark;
    for (int64_t at = 0; at < count; at += DOUBLE_LANES) {
        if (needs_three)
            store_doubles(values + at, read_lanes(text, starts + at, ends + at, mark, 3, NULL));
        else if (needs_two)
            store_doubles(values + at, read_lanes(text, starts + at, ends + at, mark, 2, NULL));
        else
            store_doubles(values + at, read_lanes(text, starts + at, ends + at, mark, 1, NULL));
    }
}

static void read_scientific(const char *text, const uint32_t *starts, const uint32_t *ends,
                            int64_t count, char decimal_mark, double *values) {
    for (int64_t at = 0; at < count; at += DOUBLE_LANES) {
        uint32_t digit_ends[DOUBLE_LANES];
        memcpy(digit_ends, ends + at, sizeof digit_ends);
        const exponents shifts = take_exponents(text, starts + at, digit_ends);
        store_doubles(values + at, read_lanes(text, starts + at, digit_ends, (uint8_t)decimal_mark,
                                              MOST_WORDS, &shifts));
    }
}

static int64_t find_nans(const double *values, int64_t count, uint32_t *positions) {
    int64_t left = 0;
    for (int64_t at = 0; at < count; at++)
        left += isnan(values[at]) != 0;
    for (int64_t at = 0, found = 0; found < left; at++) {
        positions[found] = (uint32_t)at;
        found += isnan(values[at]) != 0;
    }
    return left;
}

SHOAL_DEFINE_KERNELS(decimals) = {
    .read_decimals = read_decimals, .read_scientific = read_scientific, .find_nans = find_nans};
