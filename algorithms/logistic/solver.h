/* Preconditioned L-BFGS. With an L1 penalty a step stays in one orthant (Andrew and Gao, 2007), and
 * is taken among the coefficients that are free to move (Bertsekas, 1982). Every function is
 * collective. */
#pragma once

#include "algorithms/logistic/memory.h"

typedef struct shoal_logistic_solver {
    shoal_objective *objective;
    shoal_step_memory memory;
    double *point, *gradient;
    double value; /* with both penalties */
    double fall;  /* what the next step is expected to gain */

    double *direction, *trial, *trial_gradient;
    bool *is_free; /* NULL without an L1 penalty */
    int64_t steps;
    int64_t estimated_at; /* the step at which the Hessians were estimated, and the value then */
    double estimated_value;
    double *estimated_point; /* NULL if they are diagonal, and so estimated at every step */
    int64_t lowest_at;       /* likewise, the step that reached the lowest value */
    double lowest_value;
} shoal_logistic_solver;

/* Starts from these intercepts and no slopes. */
SHOAL_CHECKED shoal_status shoal_logistic_start(shoal_arena *arena, shoal_objective *objective,
                                                const double *intercepts, bool has_l1,
                                                uint64_t seed, shoal_logistic_solver *solver);

/* The `list` of a shoal_resumable whose context is a started solver. */
void shoal_list_logistic_solver(shoal_state *state, void *context);

/* Works out the rest of a solver that was restored. */
SHOAL_CHECKED shoal_status shoal_logistic_recover(shoal_logistic_solver *solver);

/* Takes a step, unless rounding leaves none that gains, and chooses the next direction. */
SHOAL_CHECKED shoal_status shoal_logistic_step(shoal_logistic_solver *solver, bool *has_moved);

/* Local. Whether less than that share of the value is left to gain, or rounding hides the rest. */
bool shoal_logistic_has_converged(const shoal_logistic_solver *solver, double tolerance);
