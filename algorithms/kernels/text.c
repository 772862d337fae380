#include "algorithms/kernels/text.h"

#include "algorithms/kernels/vector.h"

#include <math.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

typedef uint8_t bytes __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef int8_t signed_bytes __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint16_t pairs __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint32_t quads __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint32_t half_quads __attribute__((vector_size(SHOAL_VECTOR_BYTES / 2)));
typedef uint64_t words __attribute__((vector_size(SHOAL_VECTOR_BYTES)));

/* Lines and cells are found with one bit for each byte of a stretch, after Langdale and Lemire. */
enum { STRETCH = 64, BLIND_CELLS = 8 };

/* Bit i is set where text[i] is `byte`, or with `or_below` any lower one too. */
KERNEL_INLINE uint64_t places_of(const char *text, char byte, bool or_below) {
#if defined(__AVX512BW__)
    const __m512i given = _mm512_loadu_si512(text);
    return or_below ? _mm512_cmple_epu8_mask(given, _mm512_set1_epi8(byte))
                    : _mm512_cmpeq_epi8_mask(given, _mm512_set1_epi8(byte));
#else
    uint64_t places = 0;
    UNROLLED
    for (int at = 0; at < STRETCH; at += SHOAL_VECTOR_BYTES) {
        bytes given;
        memcpy(&given, text + at, sizeof given);
        const signed_bytes found = or_below ? given <= (uint8_t)byte : given == (uint8_t)byte;
#if SHOAL_VECTOR_BYTES == 32
        places |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)found) << at;
#else
        for (int lane = 0; lane < DOUBLE_LANES; lane++) /* the product gathers the top bits */
            places |= (((words)found)[lane] & 0x8080808080808080) * 0x0002040810204081 >>
                      56 << (at + 8 * lane);
#endif
    }
    return places;
#endif
}

/* What one stretch hands to the next. Each is 0 or 1, and tells of the stretch's last byte. */
typedef struct carries {
    uint64_t border, in_quotes, closing_quote, carriage_return, blank_line;
} carries;

typedef struct stretch {
    uint64_t line_ends, borders; /* a border ends a cell */
    uint64_t irregular, doubled_quotes;
    uint64_t openings; /* a quote or a space that starts a cell */
} stretch;

KERNEL_INLINE uint64_t following(uint64_t places, uint64_t *carry) {
    const uint64_t moved = places << 1 | *carry;
    *carry = places >> 63;
    return moved;
}

KERNEL_INLINE uint64_t after_odd_count(uint64_t places) {
    UNROLLED
    for (int distance = 1; distance < STRETCH; distance *= 2)
        places ^= places << distance;
    return places;
}

KERNEL_INLINE stretch scan_stretch(const shoal_lines *lines, uint32_t at, carries *last) {
    const char *text = lines->text + at;
    const uint64_t line_ends = places_of(text, lines->line_end, false);
    const uint64_t separators = places_of(text, lines->separator, false);
    const uint64_t quotes = places_of(text, '"', false);
    const uint64_t returns = places_of(text, '\r', false) & ~line_ends;
    stretch found = {.line_ends = line_ends, .borders = separators | line_ends};
    found.irregular = following(returns, &last->carriage_return) & ~line_ends;

    /* A bit that is added at a line's start ripples through filler, to the end if that is all. */
    const uint64_t filler = (separators | quotes | places_of(text, ' ', true)) & ~line_ends;
    uint64_t rippled;
    const bool runs_on =
        __builtin_add_overflow(filler, line_ends << 1 | last->blank_line, &rippled);
    last->blank_line = runs_on | line_ends >> 63;
    found.irregular |= rippled & line_ends;

    uint64_t quoted = 0; /* from an opening quote up to its partner */
    if (quotes | last->in_quotes | last->closing_quote) {
        quoted = after_odd_count(quotes) ^ -last->in_quotes;
        last->in_quotes = quoted >> 63;
        found.borders &= ~quoted;
        const uint64_t after_closing = following(quotes & ~quoted, &last->closing_quote);
        found.doubled_quotes = quotes & after_closing;
        found.irregular |= (line_ends & quoted) | (lines->may_have_quotes ? 0 : quotes) |
                           (after_closing & ~(found.borders | quotes | returns));
    }
    const uint64_t cell_starts = following(found.borders, &last->border);
    found.irregular |= quotes & quoted & ~(cell_starts | found.doubled_quotes);
    found.openings = cell_starts & (quotes | places_of(text, ' ', false));
    return found;
}

/* Positions are written BLIND_CELLS at a time, wanted or not, because a loop that ends at the
 * last one would be mispredicted in most stretches. */
KERNEL_INLINE void store_places(uint64_t places, uint32_t at, uint32_t *positions) {
#if defined(__AVX512BW__)
    quads offsets = (quads){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + at;
    UNROLLED
    for (int part = 0; part < STRETCH / 16; part++, places >>= 16, offsets += 16) {
        _mm512_storeu_si512(positions,
                            _mm512_maskz_compress_epi32((__mmask16)places, (__m512i)offsets));
        positions += __builtin_popcount((uint16_t)places);
    }
#else
    do {
        UNROLLED
        for (int i = 0; i < BLIND_CELLS; i++, places &= places - 1)
            *positions++ = at + (uint32_t)__builtin_ctzll(places | (uint64_t)1 << 63);
    } while (places);
#endif
}

typedef struct scan {
    shoal_lines_taken taken;
    bool has_openings;
    int64_t cells; /* of the lines taken, and perhaps of the next */
} scan;

/* With `ends`, it stores those, and stops when there are more than `room`. */
KERNEL_INLINE scan scan_lines(const shoal_lines lines, uint32_t *ends, int64_t room) {
    scan all = {.taken.end = lines.start};
    carries last = {.border = 1, .blank_line = 1};
    uint64_t stops = 0;
    for (uint32_t at = lines.start; at < lines.end && !stops && all.cells <= room; at += STRETCH) {
        stretch found = scan_stretch(&lines, at, &last);
        stops = found.irregular | (lines.end - at < STRETCH ? (uint64_t)1 << (lines.end - at) : 0);
        if (all.taken.count + __builtin_popcountll(found.line_ends) >= lines.most) {
            uint64_t last_wanted = found.line_ends;
            for (int64_t line = all.taken.count + 1; line < lines.most; line++)
                last_wanted &= last_wanted - 1;
            stops |= last_wanted << 1;
            room = last_wanted >> 63 ? -1 : room;
        }
        const uint64_t wanted = (stops - 1) & ~stops;
        found.line_ends &= wanted;
        all.taken.count += __builtin_popcountll(found.line_ends);
        const uint32_t end = at + STRETCH - (uint32_t)__builtin_clzll(found.line_ends | 1);
        all.taken.end = found.line_ends ? end : all.taken.end;
        if (ends) {
            all.taken.may_have_doubled_quotes |= found.doubled_quotes != 0;
            all.has_openings |= found.openings != 0;
            store_places(found.borders & wanted, at, ends + all.cells);
            all.cells += __builtin_popcountll(found.borders & wanted);
        }
    }
    return all;
}

static shoal_lines_taken pass_lines(const shoal_lines *lines) {
    return scan_lines(*lines, NULL, 0).taken;
}

static shoal_lines_taken cut_lines(const shoal_lines *lines, int64_t width,
                                   uint32_t *restrict starts, uint32_t *restrict ends) {
    const char *text = lines->text;
    const shoal_lines_taken none = {.end = lines->start};
    const scan all = scan_lines(*lines, ends, lines->most * width);
    const int64_t cells = all.taken.count * width;
    if (cells == 0 || cells > all.cells)
        return none;
    starts[0] = lines->start;
    for (int64_t cell = 1; cell < cells; cell++)
        starts[cell] = ends[cell - 1] + 1;
    for (int64_t cell = width - 1; cell < cells; cell += width) {
        if (text[ends[cell]] != lines->line_end)
            return none;
        ends[cell] -= text[ends[cell] - 1] == '\r'; /* a regular line is not empty */
    }
    for (int64_t cell = 0; all.has_openings && cell < cells; cell++) {
        const char first = text[starts[cell]];
        starts[cell] += (first == '"') | (first == ' ');
        ends[cell] -= first == '"';
    }
    return all.taken;
}

/* Decimals are read one to a 64-bit lane, in words of 8 bytes that count back from a cell's end. */
enum { MOST_WORDS = 3, LONGEST_DECIMAL = 23, EXACT_POWERS = 22 };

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

KERNEL_INLINE doubles fused(doubles a, doubles b, doubles c) {
    doubles sum;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        sum[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
    return sum;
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

    doubles power = repeat_double(1);
    double factor = 10;
    UNROLLED
    for (uint64_t bit = 1; bit <= EXACT_POWERS; bit *= 2, factor *= factor)
        power = choose_doubles((size & bit) != 0, power * factor, power);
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
    for (int64_t word = 0; word < word_count; word++, weight *= 1e8) {
        const longs is_here = marks[word] != 0;
        const words up_to_first = ((marks[word] & -marks[word]) << 8) - 1;
        const words moving = (words)has_mark | ((words)is_here & up_to_first);
        const words moved = digits[word] << 8 | digits[word + 1] >> 56;
        const words closed = (moving & moved) | (~moving & digits[word]);
        has_mark |= is_here;
        others |= (words)((bytes)closed > 9);
        groups[word] = value_of(closed);
        power += weight * value_of(marks[word] & 0x0101010101010101);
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

SHOAL_DEFINE_KERNELS(text) = {.pass_lines = pass_lines,
                              .cut_lines = cut_lines,
                              .read_decimals = read_decimals,
                              .read_scientific = read_scientific,
                              .find_nans = find_nans};
