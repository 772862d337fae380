/* Row r is bit r / 64 of byte r % 64, so that bytes and bitmaps turn into each other by moving bits
 * between eight vectors, and never along one. */
#include "algorithms/kernels/trees/bitmaps.h"

#include "algorithms/kernels/integers.h"
#include "algorithms/kernels/lanes.h"

enum { BITMAP_BYTES = SHOAL_BITMAP_ROWS / 8, PIECES = BITMAP_BYTES / SHOAL_VECTOR_BYTES };

/* One vector of the `index`th bitmap, or run of 64 bytes, from a place. */
KERNEL_INLINE words load_piece(const void *from, int64_t index, int64_t piece) {
    words vector;
    memcpy(&vector, (const char *)from + (index * PIECES + piece) * SHOAL_VECTOR_BYTES,
           sizeof vector);
    return vector;
}

KERNEL_INLINE void store_piece(void *to, int64_t index, int64_t piece, words vector) {
    memcpy((char *)to + (index * PIECES + piece) * SHOAL_VECTOR_BYTES, &vector, sizeof vector);
}

/* In each byte, bit i of vector j changes places with bit j of vector i. */
KERNEL_INLINE void transpose_bits(words vectors[8]) {
    UNROLLED
    for (int level = 0; level < 3; level++) {
        const int gap = 1 << level;
        const uint64_t lower = UINT64_MAX / ((1u << gap) + 1); /* 0x55.., 0x33.., 0x0f.. */
        UNROLLED
        for (int i = 0; i < 8; i++) {
            if (i & gap)
                continue;
            const words moved = (vectors[i] >> gap ^ vectors[i + gap]) & lower;
            vectors[i] ^= moved << gap;
            vectors[i + gap] ^= moved;
        }
    }
}

/* The rows whose digit, given by its four bits, exceeds 0, 1, ..., count - 1. */
KERNEL_INLINE void map_digit(const words digit[4], int count, uint64_t *maps, int piece) {
    const words none = {0};
    const words low[4] = {digit[0] | digit[1], digit[1], digit[0] & digit[1], none};
    const words high[5] = {~none, digit[2] | digit[3], digit[3], digit[2] & digit[3], none};
    UNROLLED
    for (int k = 0; k < SHOAL_DIGIT - 1; k++)
        if (k < count)
            store_piece(maps, k, piece, high[k / 4 + 1] | (high[k / 4] & low[k % 4]));
}

static bool map_column(const uint8_t *bins, shoal_column_bitmaps column, uint64_t *pool) {
    uint64_t *gaps = pool + column.first, *lows = gaps + SHOAL_BITMAP_WORDS;
    for (int piece = 0; piece < PIECES; piece++) {
        words planes[8], filled = {0};
        UNROLLED
        for (int i = 0; i < 8; i++)
            planes[i] = load_piece(bins, i, piece);
        transpose_bits(planes);
        UNROLLED
        for (int i = 0; i < 8; i++)
            filled |= planes[i];
        store_piece(gaps, 0, piece, ~filled);
        map_digit(planes, column.lows, lows, piece);
        map_digit(planes + 4, column.highs, lows + (int64_t)column.lows * SHOAL_BITMAP_WORDS,
                  piece);
    }
    uint64_t any = 0;
    for (int word = 0; word < SHOAL_BITMAP_WORDS; word++)
        any |= gaps[word];
    return any != 0;
}

/* Positions are below 16. */
KERNEL_INLINE bytes look_up(const void *sixteen, bytes positions) {
#if defined(__AVX512BW__)
    return (bytes)_mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128(sixteen)),
                                      (x86_ints)positions);
#elif defined(X86) && SHOAL_VECTOR_BYTES == 32
    return (bytes)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(sixteen)),
                                      (x86_ints)positions);
#else
    for (int lane = 0; lane < SHOAL_VECTOR_BYTES; lane++)
        positions[lane] = ((const uint8_t *)sixteen)[positions[lane]];
    return positions;
#endif
}

static void map_set(const uint8_t *bins, const shoal_bin_set *set, uint64_t *bitmap) {
    static const uint8_t powers[16] = {1, 2, 4, 8, 16, 32, 64, 128};
    for (int piece = 0; piece < PIECES; piece++) {
        bytes members = {0};
        UNROLLED
        for (int i = 0; i < 8; i++) {
            const bytes bin = (bytes)load_piece(bins, i, piece), place = bin >> 3 & 15;
            const bytes is_upper = (bytes)(bin >= 128);
            const bytes eight = (look_up(set->goes_right, place) & ~is_upper) |
                                (look_up(set->goes_right + 2, place) & is_upper);
            members |= (bytes)((eight & look_up(powers, bin & 7)) != 0) & powers[i];
        }
        store_piece(bitmap, 0, piece, (words)members);
    }
}

KERNEL_INLINE void find_bounds(const shoal_bitmap_split *splits, int64_t count, bool may_have_gaps,
                               uint64_t *pool) {
#pragma GCC unroll 2
    for (int64_t at = 0; at < count; at++) {
        const shoal_bitmap_split split = splits[at];
        UNROLLED
        for (int piece = 0; piece < PIECES; piece++) {
            words right = load_piece(pool + split.high_above, 0, piece) |
                          (load_piece(pool + split.high_at_least, 0, piece) &
                           load_piece(pool + split.low_above, 0, piece));
            if (may_have_gaps)
                right |= load_piece(pool + split.gaps, 0, piece);
            store_piece(pool + split.middle, 0, piece,
                        load_piece(pool + split.end, 0, piece) |
                            (load_piece(pool + split.start, 0, piece) & right));
        }
    }
}

/* Bits `shift` to `shift` + 7 of each row's leaf. `above` is the bitmap of the bit above those, and
 * becomes that of the lowest. */
KERNEL_INLINE void read_leaf_byte(const uint64_t *bounds, int64_t last_leaf, int shift,
                                  words above[PIECES], uint8_t *digits) {
    words planes[PIECES][8];
    UNROLLED
    for (int bit = 7; bit >= 0; bit--) {
        const int64_t step = (int64_t)1 << (shift + bit);
        for (int64_t leaf = step; leaf <= last_leaf; leaf += 2 * step) {
            UNROLLED
            for (int piece = 0; piece < PIECES; piece++)
                above[piece] ^= load_piece(bounds, leaf, piece);
        }
        UNROLLED
        for (int piece = 0; piece < PIECES; piece++)
            planes[piece][bit] = above[piece];
    }
    UNROLLED
    for (int piece = 0; piece < PIECES; piece++) {
        transpose_bits(planes[piece]);
        UNROLLED
        for (int i = 0; i < 8; i++)
            store_piece(digits, i, piece, planes[piece][i]);
    }
}

static void find_leaves(const shoal_bitmap_split *splits, int64_t count, bool may_have_gaps,
                        uint64_t *pool, shoal_bitmap bounds, uint16_t *leaves) {
    if (may_have_gaps)
        find_bounds(splits, count, true, pool);
    else
        find_bounds(splits, count, false, pool);
    _Alignas(BITMAP_BYTES) uint8_t low[SHOAL_BITMAP_ROWS], high[SHOAL_BITMAP_ROWS];
    words above[PIECES] = {0};
    if (count > UINT8_MAX)
        read_leaf_byte(pool + bounds, count, 8, above, high);
    read_leaf_byte(pool + bounds, count, 0, above, low);
    if (count > UINT8_MAX)
        for (int row = 0; row < SHOAL_BITMAP_ROWS; row++)
            leaves[row] = (uint16_t)(high[row] << 8 | low[row]);
    else
        for (int row = 0; row < SHOAL_BITMAP_ROWS; row++)
            leaves[row] = low[row];
}

#if defined(__AVX512BW__)
/* By the low five bits of each position. */
KERNEL_INLINE ints pick_of_32(const ints two[2], ints positions) {
    return (ints)_mm512_permutex2var_epi32((x86_ints)two[0], (x86_ints)positions, (x86_ints)two[1]);
}

/* Holds 32 or 64 values in registers, as their lower and their upper halves, because permutes take
 * twice as many of those. */
KERNEL_INLINE void add_few_values(const double *values, bool has_64, const uint16_t *leaves,
                                  double *sums) {
    const ints lanes = lane_numbers(), paired = lanes / 2 + lanes % 2 * FLOAT_LANES;
    ints halves[2][4];
    UNROLLED
    for (int64_t i = 0; i < 8; i++)
        halves[i / 4][i % 4] =
            pick_lanes((ints)load_doubles(values + i % 4 * 16),
                       (ints)load_doubles(values + i % 4 * 16 + 8), 2 * lanes + (int32_t)i / 4);
    for (int row = 0; row < SHOAL_BITMAP_ROWS; row += FLOAT_LANES) {
        const ints leaf =
            (ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)(leaves + row)));
        const __mmask16 is_late = _mm512_test_epi32_mask((x86_ints)leaf, _mm512_set1_epi32(32));
        ints found[2];
        UNROLLED
        for (int half = 0; half < 2; half++) {
            const ints *from = halves[half];
            found[half] = pick_of_32(from, leaf);
            if (has_64)
                found[half] = (ints)_mm512_mask_blend_epi32(is_late, (x86_ints)found[half],
                                                            (x86_ints)pick_of_32(from + 2, leaf));
        }
        UNROLLED
        for (int at = 0; at < FLOAT_LANES; at += DOUBLE_LANES)
            store_doubles(sums + row + at,
                          load_doubles(sums + row + at) +
                              (doubles)pick_lanes(found[0], found[1], paired + at));
    }
}
#endif

static void add_values(const double *values, int64_t count, const uint16_t *leaves, double *sums) {
#if defined(__AVX512BW__)
    if (count <= 32) {
        add_few_values(values, false, leaves, sums);
        return;
    }
    if (count <= SHOAL_LEAF_VALUE_SLACK) {
        add_few_values(values, true, leaves, sums);
        return;
    }
#endif
    (void)count;
#pragma GCC unroll 4
    for (int row = 0; row < SHOAL_BITMAP_ROWS; row += DOUBLE_LANES) {
        doubles found;
        UNROLLED
        for (int lane = 0; lane < DOUBLE_LANES; lane++)
            found[lane] = values[leaves[row + lane]];
        store_doubles(sums + row, load_doubles(sums + row) + found);
    }
}

SHOAL_DEFINE_KERNELS(bitmaps) = {.map_column = map_column,
                                 .map_set = map_set,
                                 .find_leaves = find_leaves,
                                 .add_values = add_values};
