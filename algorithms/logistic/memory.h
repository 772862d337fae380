/* L-BFGS (Nocedal, 1980): the latest steps, and the changes of gradient that they caused, correct
 * the preconditioner. Every rank has all of it. */
#pragma once

#include "algorithms/checkpoint.h"
#include "algorithms/logistic/hessians.h"

enum { SHOAL_MOST_PAIRS = 30 };

typedef struct shoal_step_memory {
    const shoal_objective *objective;
    shoal_hessians *hessians;
    int64_t length;
    int64_t room, count; /* pair n is in place n mod room */
    float *steps, *changes;
    double products[SHOAL_MOST_PAIRS]; /* of each step with its change */
    double *spare;
} shoal_step_memory;

/* Local. Notes a failure when memory runs out. */
shoal_step_memory shoal_step_memory_new(shoal_arena *arena, const shoal_objective *objective,
                                        shoal_hessians *hessians);

/* Collective. */
void shoal_list_step_memory(shoal_state *state, shoal_step_memory *self);

/* Local. */
void shoal_remember_step(shoal_step_memory *self, const double *from, const double *to,
                         const double *gradient_from, const double *gradient_to);

/* Collective. As shoal_hessians_solve, with the correction. */
void shoal_memory_solve(shoal_step_memory *self, const bool *is_free, double *vector);
