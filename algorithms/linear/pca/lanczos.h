/* The leading eigenpairs of X'X by block Lanczos from a random start, with full
 * reorthogonalisation and thick restarts (Golub and Underwood, 1977; Wu and Simon, 2000).
 *
 * Each step streams the rows once to multiply a block of directions by X'X. Rank 0 holds the basis,
 * about 3 count vectors, and solves the small projected problem. A spectrum that falls off takes
 * about 3 count directions in all; a flat one takes several times more. */
#pragma once

#include "algorithms/checkpoint.h"
#include "algorithms/linear/centred.h"
#include "algorithms/linear/pca/eigen.h"

typedef struct shoal_lanczos {
    shoal_arena *room; /* which a search clears */
    shoal_checkpoints *checkpoints;
    const shoal_centred *x;
    bool is_transposed;   /* it searches XX', whose vectors have a value for each row */
    int64_t count;        /* of pairs */
    shoal_type precision; /* as in gram.h; a search widens it if it has to */
    uint64_t seed;
    int64_t directions_left; /* the budget, which a search uses up */
    bool has_converged;

    struct shoal_krylov *space; /* NULL unless a search is under way */
    bool seeks_copies;          /* of a repeated value, with a block as large as `count` */
} shoal_lanczos;

/* Collective. Restores `count` and the rest from any checkpoint, for the next search to go on. */
SHOAL_CHECKED shoal_status shoal_lanczos_resume(shoal_lanczos *search);

/* Collective. Fills `pairs`, of that count, with the best that the budget allows. */
SHOAL_CHECKED shoal_status shoal_lanczos_search(shoal_lanczos *search,
                                                const shoal_eigenpairs *pairs);
