/* Reads the numbers in cells of text. Cells and margins are as in text.h. */
#pragma once

#include "algorithms/kernels/text/text.h"

typedef struct shoal_decimals_kernels {
    /* Correctly rounded values of cells such as -12.5, of up to 23 bytes. Any other cell gives NaN,
     * and so may a long one that is close to a tie. */
    void (*read_decimals)(const char *text, const uint32_t *starts, const uint32_t *ends,
                          int64_t count, char decimal_mark, double *values);

    /* The same, and also most cells such as 1.25e-3. */
    void (*read_scientific)(const char *text, const uint32_t *starts, const uint32_t *ends,
                            int64_t count, char decimal_mark, double *values);

    /* Stores the positions of the NaNs, and gives their number. */
    int64_t (*find_nans)(const double *values, int64_t count, uint32_t *positions);
} shoal_decimals_kernels;

SHOAL_DECLARE_KERNELS(decimals);
