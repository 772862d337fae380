#include "algorithms/svm/linear/linear.h"

#include "algorithms/svm/linear/lagrangian.h"
#include "mpi/messages.h"

#include <math.h>

static const double widest_gap_allowed = 1e-3;

/* A small table is solved more closely, since that takes no time. */
static double tolerance_for(const shoal_design *x) {
    return fmin(widest_gap_allowed, fmax(1e-7, 1e-10 * (double)x->cells));
}

/* Lists the rows with weight: those of two classes, or all for numbers. */
static void enter_rows(shoal_lagrangian *solver, const shoal_table *table, double cost,
                       int32_t earlier, int32_t later) {
    shoal_row_list *members = &solver->members;
    int64_t count = 0;
    for (int64_t block = 0, row = 0; block < solver->x->blocks; members->starts[++block] = count) {
        const int64_t end = shoal_min(table->rows.local, row + table->rows.block);
        for (; row < end; row++) {
            const int32_t label = table->labels ? table->labels[row] : later;
            const double side = (label == later) - (label == earlier);
            const double bound = side * cost * shoal_weight(table, row);
            members->rows[count] = (int32_t)row;
            members->values[count] = table->labels ? side : table->numbers[row];
            solver->hinge.bounds[count] = bound;
            count += bound != 0;
        }
    }
    members->count = count;
}

shoal_status shoal_train_linear_machines(shoal_fitting *fitting, shoal_svm_model *model) {
    const shoal_svm_settings *settings = fitting->settings;
    shoal_world *world = fitting->world;
    shoal_affine *affine = &model->affine;
    SHOAL_SCRATCH(scratch, world);
    shoal_design x;
    shoal_lagrangian solver;
    TRY(shoal_open_design(scratch, fitting->table, affine->origin, &x));
    TRY(shoal_open_lagrangian(scratch, &x, &solver));
    solver.tolerance = tolerance_for(&x);
    solver.hinge.is_two_sided = model->classes == 0;
    solver.hinge.epsilon = model->classes ? 0 : settings->epsilon;
    double widest_gap = 0, objective = 0;
    for (int32_t machine = 0, earlier = 0, later = 1; machine < affine->outputs; machine++) {
        enter_rows(&solver, fitting->table, settings->cost, earlier, later);
        solver.slopes = affine->slopes + machine * affine->columns;
        shoal_minimise_hinge(&solver);
        if (!isfinite(solver.gap + solver.objective + solver.level))
            shoal_fail(world, "the sums overflowed; rescale the largest values");
        TRY(shoal_agree(world));
        affine->level[machine] = solver.level;
        widest_gap = fmax(widest_gap, solver.gap);
        objective += solver.objective;
        shoal_progress(world, "machines", machine + 1, affine->outputs);
        if (++earlier == later) {
            earlier = 0;
            later++;
        }
    }
    if (widest_gap > widest_gap_allowed)
        shoal_warn(world,
                   "svm stopped with a duality gap of %.3g, where %g is aimed at; scale the "
                   "columns, or lower --cost",
                   widest_gap, solver.tolerance);
    shoal_affine_publish(affine, fitting->schema);
    shoal_record_add(&fitting->metrics, "objective", objective);
    shoal_record_add(&fitting->metrics, "duality_gap", widest_gap);
    return shoal_agree(world);
}
