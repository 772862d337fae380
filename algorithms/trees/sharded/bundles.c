#include "algorithms/trees/sharded/bundles.h"

#include "algorithms/kernels/trees/cell_packing.h"
#include "algorithms/trees/binning/bins.h"

#include <string.h>

int64_t shoal_bundle_digit(shoal_bundle *bundles, int64_t count, shoal_digit digit) {
    if (count == 0 || bundles[count - 1].values * digit.radix > SHOAL_BINS)
        bundles[count++] = (shoal_bundle){.values = 1};
    shoal_bundle *last = &bundles[count - 1];
    last->digits[last->count++] = digit;
    last->values *= digit.radix;
    return count;
}

void shoal_fold_bundle(const shoal_bundle *bundle, const uint8_t *bins, int64_t stride,
                       int64_t count, uint8_t *restrict bytes) {
    memset(bytes, 0, (size_t)count);
    for (int at = bundle->count - 1; at >= 0; at--) {
        const shoal_digit digit = bundle->digits[at];
        const uint8_t *own = bins + digit.column * stride;
        for (int64_t row = 0; row < count; row++)
            bytes[row] = (uint8_t)(bytes[row] * digit.radix + own[row] - digit.first_bin);
    }
}

void shoal_unfold_bundle(const shoal_bundle *bundle, uint64_t *cells) {
    uint64_t rest[SHOAL_BINS] = {0}; /* summed over the digits that are done */
    int64_t values = bundle->values;
    for (int64_t value = 0; value < values; value++)
        rest[value] = cells[bundle->first_cell + value * SHOAL_GROUP_LANES];
    for (int at = 0; at < bundle->count; at++) {
        const shoal_digit digit = bundle->digits[at];
        values /= digit.radix;
        for (int64_t higher = 0; higher < values; higher++) {
            uint64_t sum = 0;
            for (int64_t bin = 0; bin < digit.radix; bin++) {
                sum += rest[higher * digit.radix + bin];
                cells[digit.first_cell + bin * SHOAL_GROUP_LANES] +=
                    rest[higher * digit.radix + bin];
            }
            rest[higher] = sum;
        }
    }
}
