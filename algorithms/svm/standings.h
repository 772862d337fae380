/* The solver's part of a checkpoint. It is kept by row, so that any ranks can take it up, and it
 * leaves out the cached kernel values, which change no result. */
#pragma once

#include "algorithms/svm/solver.h"

typedef struct shoal_standing {
    double coefficient, residual;
    int64_t level; /* the deepest at which it is awake */
} shoal_standing;

/* Collective. After a restore, the next shoal_solve must be given the problem that was under way,
 * as it was at its start, and goes on with it. */
void shoal_list_solver(shoal_state *state, shoal_solver *solver);

/* Local. Sets the restored coefficients, and the residuals of these groups. */
void shoal_take_standings(const shoal_solver *solver, const shoal_row_groups *groups);
