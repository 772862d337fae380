/* A .npy file's cells as numbers or as text. All calls are local. */
#pragma once

#include "io/npy/array.h"

/* Part of an array. */
shoal_npy shoal_npy_rows(shoal_npy array, int64_t first, int64_t count);
shoal_npy shoal_npy_column(shoal_npy array, int64_t column);

/* Stores all of an array of numbers, row by row. */
void shoal_npy_numbers(const shoal_npy *array, shoal_type type, void *values);

/* One column of text or of 64-bit integers, in UTF-8. It may note a failure. */
shoal_labels shoal_npy_text(shoal_arena *arena, const shoal_npy *column);
