#include "algorithms/kernels/text.h"

#include "algorithms/kernels/vector.h"

#include <math.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { STRETCH = 64, BLIND_CELLS = 8, LONGEST_DECIMAL = 16 };

/* Bit i is set where text[i] is `byte`. */
KERNEL_INLINE uint64_t places_of(const char *text, char byte) {
    uint64_t places = 0;
#if defined(__AVX512BW__)
    places = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8(byte));
#elif defined(__AVX2__)
    for (int at = 0; at < STRETCH; at += 32) {
        const __m256i bytes = _mm256_loadu_si256((const void *)(text + at));
        const int found = _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
        places |= (uint64_t)(uint32_t)found << at;
    }
#else
    for (int at = 0; at < STRETCH; at += 8) {
        const uint64_t low_bits = 0x7F7F7F7F7F7F7F7F;
        uint64_t word;
        memcpy(&word, text + at, sizeof word);
        word ^= 0x0101010101010101U * (uint8_t)byte;
        const uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits);
        places |= (zeros * 0x0002040810204081 >> 56) << at; /* gathers each byte's top bit */
    }
#endif
    return places;
}

/* Positions are written BLIND_CELLS at a time, wanted or not, because a loop that ends at the
 * last separator would be mispredicted in most stretches. */
static int64_t split(const char *text, uint32_t start, uint32_t end, char separator,
                     uint32_t *starts, uint32_t *ends, int64_t room) {
    int64_t count = 0;
    starts[0] = start;
    for (uint32_t at = start; at < end; at += STRETCH) {
        uint64_t places = places_of(text + at, separator);
        if (end - at < STRETCH)
            places &= ((uint64_t)1 << (end - at)) - 1;
        int64_t cell = count;
        count += __builtin_popcountll(places);
        while (places && cell < room) {
            UNROLLED
            for (int i = 0; i < BLIND_CELLS; i++, cell++, places &= places - 1) {
                ends[cell] = at + (uint32_t)__builtin_ctzll(places | (uint64_t)1 << 63);
                starts[cell + 1] = ends[cell] + 1;
            }
        }
    }
    if (count < room)
        ends[count] = end;
    return count + 1;
}

/* The digits of a decimal as one whole number, and where its mark is among the LONGEST_DECIMAL
 * bytes that end with it; LONGEST_DECIMAL if it has none. */
typedef struct decimal {
    int64_t digits;
    uint32_t mark;
    bool is_valid;
} decimal;

#ifdef __AVX2__
/* All ones in the first `count` bytes. */
KERNEL_INLINE __m128i first_bytes(uint32_t count) {
    static const int64_t ones_then_zeros[] = {-1, -1, 0, 0};
    return _mm_loadu_si128((const void *)((const char *)ones_then_zeros + 16 - count));
}

/* With no branch: the digits before the mark move up over it, and neighbours are then combined
 * into 2, 4, 8 and 16 digits. */
KERNEL_INLINE decimal decimal_before(const char *end, uint32_t length, char mark) {
    __m128i bytes = _mm_sub_epi8(_mm_loadu_si128((const void *)(end - 16)), _mm_set1_epi8('0'));
    bytes = _mm_andnot_si128(first_bytes(16 - length), bytes);
    const int marks = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)(mark - '0'))));
    const uint32_t place = _tzcnt_u32((uint32_t)marks | 1U << 16);
    bytes = _mm_blendv_epi8(bytes, _mm_slli_si128(bytes, 1), first_bytes((place + 1) % 17));
    const int others = _mm_movemask_epi8(_mm_adds_epu8(bytes, _mm_set1_epi8(127 - 9)));

    const __m128i twos = _mm_maddubs_epi16(bytes, _mm_set1_epi16(1 << 8 | 10));
    const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    const uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    return (decimal){.digits = (int64_t)((eights & UINT32_MAX) * 100000000 + (eights >> 32)),
                     .mark = place,
                     .is_valid = others == 0};
}
#else
KERNEL_INLINE decimal decimal_before(const char *end, uint32_t length, char mark) {
    decimal found = {.mark = LONGEST_DECIMAL, .is_valid = true};
    for (uint32_t left = length; left > 0 && found.is_valid; left--) {
        const char byte = *(end - left);
        if (byte >= '0' && byte <= '9')
            found.digits = found.digits * 10 + (byte - '0');
        else if (byte == mark && found.mark == LONGEST_DECIMAL)
            found.mark = LONGEST_DECIMAL - left;
        else
            found.is_valid = false;
    }
    return found;
}
#endif

/* With a mark there are at most 15 digits, so both they and the power of ten are exact in float64
 * and the division rounds once (Clinger). With none, only the conversion rounds. */
static void read_decimals(const char *text, const uint32_t *starts, const uint32_t *ends,
                          int64_t count, char decimal_mark, double *values) {
    static const double divisors[2][LONGEST_DECIMAL + 1] = {
        {1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1, 1},
        {-1e15, -1e14, -1e13, -1e12, -1e11, -1e10, -1e9, -1e8, -1e7, -1e6, -1e5, -1e4, -1e3, -1e2,
         -1e1, -1, -1}};
    for (int64_t cell = 0; cell < count; cell++) {
        const bool is_negative = text[starts[cell]] == '-';
        const uint32_t length = ends[cell] - starts[cell] - is_negative;
        values[cell] = (double)NAN;
        if (length - 1 >= LONGEST_DECIMAL)
            continue;
        const decimal found = decimal_before(text + ends[cell], length, decimal_mark);
        if (found.is_valid & (length > (found.mark < LONGEST_DECIMAL)))
            values[cell] = (double)found.digits / divisors[is_negative][found.mark];
    }
}

SHOAL_DEFINE_KERNELS(text) = {.split = split, .read_decimals = read_decimals};
