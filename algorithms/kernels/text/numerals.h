/* The inner loop of writing text. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/spelling.h"

enum { SHOAL_MOST_NUMERALS = 128 };

typedef struct shoal_numerals {
    char texts[SHOAL_MOST_NUMERALS + 1][SHOAL_NUMBER_BYTES]; /* with no zero byte; one is spare */
    uint8_t lengths[SHOAL_MOST_NUMERALS];
} shoal_numerals;

typedef struct shoal_numerals_kernels {
    /* Spells up to SHOAL_MOST_NUMERALS values as shoal_spell_number does, but NaN as nothing. */
    void (*spell)(const double *values, int64_t count, shoal_numerals *numerals);
} shoal_numerals_kernels;

SHOAL_DECLARE_KERNELS(numerals);
