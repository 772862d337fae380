/* Which rows the solver works on next. */
#pragma once

#include "algorithms/svm/solver.h"

/* Collective. Always fails. */
SHOAL_CHECKED shoal_status shoal_refuse_overflow(shoal_world *world);

/* Collective. Sets the solver's gain and loss. Fails if a residual has overflowed. */
SHOAL_CHECKED shoal_status shoal_find_extremes(shoal_solver *solver,
                                               const shoal_row_groups *groups);

/* Local. Whether a row could rise or fall with profit, given those extremes. */
static inline bool shoal_is_unsettled(const shoal_solver *solver, int32_t row, double residual) {
    const shoal_variable *v = &solver->variables[row];
    const bool could_rise = shoal_gain_of_rise(v, residual, solver->epsilon) >= solver->loss;
    const bool could_fall = shoal_loss_of_fall(v, residual, solver->epsilon) <= solver->gain;
    return could_rise | could_fall;
}

/* Collective. Replaces the working set by at most `size` rows: some of its own that are between
 * their bounds, which prevents zigzags, and those that are furthest from optimal. */
void shoal_choose_working_set(shoal_solver *solver, const shoal_row_groups *groups, int64_t size);
