/* Dense columns of numbers with few bins, such as flags, share a lane: their bins are the digits of
 * one byte, so one addition serves them all. The lane's histogram is then summed over all digits
 * but one to give each column's own. All calls are local. */
#pragma once

#include <stdint.h>

enum { SHOAL_MOST_BUNDLED_BINS = 33, SHOAL_BUNDLE_ROOM = 8 };

typedef struct shoal_digit {
    int32_t column, radix, first_bin;
    int64_t first_cell; /* of that bin, in the column's own lane */
} shoal_digit;

typedef struct shoal_bundle {
    int32_t count, values;
    int64_t first_cell;                    /* of the lane that it is summed in */
    shoal_digit digits[SHOAL_BUNDLE_ROOM]; /* the least significant first */
} shoal_bundle;

/* Adds a column to the last of `count` bundles, or starts another. Gives their number. */
int64_t shoal_bundle_digit(shoal_bundle *bundles, int64_t count, shoal_digit digit);

/* Writes the bytes of `count` rows, from bins whose columns are `stride` apart. */
void shoal_fold_bundle(const shoal_bundle *bundle, const uint8_t *bins, int64_t stride,
                       int64_t count, uint8_t *bytes);

/* Adds the bundle's cells to its columns'. */
void shoal_unfold_bundle(const shoal_bundle *bundle, uint64_t *cells);
