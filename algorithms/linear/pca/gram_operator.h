/* Multiplies a few directions by the Gram matrix X'X without forming it, in one streaming pass of
 * two multiplications per stored value and direction. Sparse rows stay sparse. Precision and
 * repeatability are as in gram.h. */
#pragma once

#include "algorithms/linear/pca/transposed.h"

typedef struct shoal_gram_operator shoal_gram_operator;

/* Local. How many directions a pass takes. */
int64_t shoal_gram_operator_width(const shoal_centred *x);

/* Local. On failure it notes that: agree before using the result. Unless `transposed` is NULL,
 * the operator is XX', and a direction has a value for each row. */
shoal_gram_operator *shoal_gram_operator_new(shoal_arena *arena, const shoal_centred *x,
                                             const shoal_transposed *transposed,
                                             shoal_type precision);

/* Collective. Replaces rank 0's `directions`, end to end and of length 1, by their images. */
void shoal_gram_operator_apply(shoal_gram_operator *gram, double *directions, int64_t count);
