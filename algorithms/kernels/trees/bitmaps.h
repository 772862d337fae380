/* Takes 512 rows through a whole tree at once, with a bit for each row.
 *
 * Number the leaves from left to right, and let B(j) be the rows whose leaf is j or later. A split
 * over leaves a to c - 1, whose right side starts at b, then gives
 *
 *     B(b) = B(a) where its test says right, and B(c) elsewhere,
 *
 * since B(a) and B(c) differ only in the split's own rows. Bit k of the Gray code of a row's leaf
 * is the parity of the B(j) whose j is an odd multiple of 2^k. So a split costs a few logical
 * operations for all the rows, whatever the tree's shape. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "algorithms/trees/model/node.h"

enum {
    SHOAL_BITMAP_ROWS = 512,
    SHOAL_BITMAP_WORDS = SHOAL_BITMAP_ROWS / 64,
    SHOAL_DIGIT = 16,           /* a bin is two such digits */
    SHOAL_LEAF_VALUE_SLACK = 64 /* values that may be read past a tree's last */
};

/* Where a bitmap starts in one pool of words. */
typedef uint32_t shoal_bitmap;

enum { SHOAL_NO_ROWS = 0, SHOAL_ALL_ROWS = SHOAL_BITMAP_WORDS };

/* A column has these bitmaps in a row: its gaps; for k below `lows`, the rows whose bin's low
 * digit exceeds k; and the same for the high digit. */
typedef struct shoal_column_bitmaps {
    shoal_bitmap first;
    uint8_t lows, highs;
} shoal_column_bitmaps;

/* Rows go right if they are in `high_above`, in both `high_at_least` and `low_above`, or in
 * `gaps`. */
typedef struct shoal_bitmap_split {
    shoal_bitmap high_above, high_at_least, low_above, gaps;
    shoal_bitmap start, end, middle; /* B(a), B(c) and B(b) */
} shoal_bitmap_split;

typedef struct shoal_bitmaps_kernels {
    /* `bins` has one column of all the rows. Tells whether there is a gap. */
    bool (*map_column)(const uint8_t *bins, shoal_column_bitmaps column, uint64_t *pool);
    void (*map_set)(const uint8_t *bins, const shoal_bin_set *set, uint64_t *bitmap);

    /* Parents come first in `splits`, and B(j) is the jth bitmap from `bounds`. */
    void (*find_leaves)(const shoal_bitmap_split *splits, int64_t count, bool may_have_gaps,
                        uint64_t *pool, shoal_bitmap bounds, uint16_t *leaves);
    void (*add_values)(const double *values, int64_t count, const uint16_t *leaves, double *sums);
} shoal_bitmaps_kernels;

SHOAL_DECLARE_KERNELS(bitmaps);
