/* The triangle of a least-squares problem's QR factorisation, in one streaming pass of
 * rows x columns^2 multiplications. Each block of rows makes a triangle, and triangles are merged
 * along block_sum's fixed tree (TSQR: Demmel, Grigori, Hoemmen and Langou, 2012), so the bits do
 * not depend on the number of ranks. */
#pragma once

#include "algorithms/linear/regression/least_squares.h"

/* Collective. Gives rank 0 the R of [X y] with the ridge's rows below it, column by column, and
 * the others NULL. Its order is one more than X's columns. */
SHOAL_CHECKED shoal_status shoal_qr(shoal_arena *arena, const shoal_least_squares *problem,
                                    double **triangle);
