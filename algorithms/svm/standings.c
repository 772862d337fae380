#include "algorithms/svm/standings.h"

#include <string.h>

static void gather_standings(const shoal_solver *solver) {
    const int64_t rows = solver->space->points.rows.count;
    memset(solver->standings, 0, (size_t)rows * sizeof(shoal_standing));
    for (int level = 0; level <= solver->shrinkings; level++) {
        const shoal_row_groups *groups = &solver->levels[level];
        for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
            for (int64_t i = 0; i < group->list.count; i++) {
                const int32_t row = group->list.rows[i];
                solver->standings[row] = (shoal_standing){solver->variables[row].coefficient,
                                                          group->residuals[i], level};
            }
    }
    shoal_allreduce(solver->world, solver->standings,
                    rows * (int64_t)(sizeof(shoal_standing) / sizeof(uint64_t)), SHOAL_UINT64,
                    SHOAL_OR);
}

void shoal_take_standings(const shoal_solver *solver, const shoal_row_groups *groups) {
    for (int64_t row = 0; row < solver->space->points.rows.count; row++)
        solver->variables[row].coefficient = solver->standings[row].coefficient;
    for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
        for (int64_t i = 0; i < group->list.count; i++)
            group->residuals[i] = solver->standings[group->list.rows[i]].residual;
}

void shoal_list_solver(shoal_state *state, shoal_solver *solver) {
    if (!shoal_is_restoring(state))
        gather_standings(solver);
    int levels = solver->shrinkings + 1;
    int64_t entered = solver->entered_count;
    SHOAL_KEEP(state, "levels", &levels, 1);
    SHOAL_KEEP(state, "rounds", solver->rounds, levels);
    SHOAL_KEEP(state, "entered_count", &entered, 1);
    SHOAL_KEEP(state, "entered", solver->entered, entered);
    SHOAL_KEEP(state, "standings", solver->standings, solver->space->points.rows.count);
    SHOAL_KEEP(state, "working_count", &solver->count, 1);
    SHOAL_KEEP(state, "working_rows", solver->rows, solver->count);
    SHOAL_KEEP(state, "steps", &solver->steps, 1);
    SHOAL_KEEP(state, "most_steps", &solver->most_steps, 1);
    SHOAL_KEEP(state, "told", &solver->told, 1);
    if (shoal_is_restoring(state))
        solver->levels_to_reenter = levels;
}
