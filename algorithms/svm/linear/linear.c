/* Few machines are solved in turn, each by all ranks over their own rows. Many small ones would
 * spend their time on sums across blocks and ranks, so then each is solved by one rank alone. */
#include "algorithms/svm/linear/linear.h"

#include "algorithms/svm/linear/lagrangian.h"
#include "algorithms/svm/roster.h"
#include "mpi/messages.h"

#include <math.h>

enum {
    LEAST_CLASSES_APART = 8,
    MOST_CELLS_APART = 1 << 28, /* as each node then holds them all */
    WAVE_CELLS = 1 << 24,       /* of the machines that a rank solves between two meetings */
    MOST_WAVE_MACHINES = 64,
};

static const double widest_gap_allowed = 1e-3;

typedef struct outcome {
    double level, objective, gap;
} outcome;

typedef struct trainer {
    const shoal_fitting *fitting;
    shoal_affine *affine;
    int64_t cells; /* that the table stores */
    shoal_design x;
    shoal_lagrangian solver;
    int32_t machine, pair[2];     /* the first that is not finished, and its classes */
    double widest_gap, objective; /* of those before it */
} trainer;

/* A small table is solved more closely, since that takes no time. */
static double tolerance_for(int64_t cells) {
    return fmin(widest_gap_allowed, fmax(1e-7, 1e-10 * (double)cells));
}

static shoal_status open_solver(shoal_arena *arena, trainer *self) {
    const shoal_svm_settings *settings = self->fitting->settings;
    const bool has_classes = self->fitting->table->target.categories.count > 0;
    TRY(shoal_open_lagrangian(arena, &self->x, &self->solver));
    self->solver.tolerance = tolerance_for(self->cells);
    self->solver.hinge.is_two_sided = !has_classes;
    self->solver.hinge.epsilon = has_classes ? 0 : settings->epsilon;
    return SHOAL_OK;
}

static double *slopes_of(const trainer *self, int64_t machine) {
    return self->affine->slopes + machine * self->affine->columns;
}

static outcome outcome_of(const shoal_lagrangian *solver) {
    return (outcome){solver->level, solver->objective, solver->gap};
}

/* Local. Notes a failure after an overflow. */
static void finish_machine(trainer *self, outcome solved) {
    shoal_world *world = self->fitting->world;
    if (!isfinite(solved.gap + solved.objective + solved.level))
        shoal_fail(world, "the sums overflowed; rescale the largest values");
    self->affine->level[self->machine] = solved.level;
    self->widest_gap = fmax(self->widest_gap, solved.gap);
    self->objective += solved.objective;
    shoal_progress(world, "machines", ++self->machine, self->affine->outputs);
    shoal_next_pair(self->pair);
}

static void list_finished(shoal_state *state, void *context) {
    trainer *self = context;
    SHOAL_KEEP(state, "machine", &self->machine, 1);
    SHOAL_KEEP(state, "pair", self->pair, 2);
    SHOAL_KEEP(state, "slopes", self->affine->slopes, self->machine * self->affine->columns);
    SHOAL_KEEP(state, "levels", self->affine->level, self->machine);
    SHOAL_KEEP(state, "widest_gap", &self->widest_gap, 1);
    SHOAL_KEEP(state, "objective", &self->objective, 1);
}

/* Lists the rows with weight: those of two classes, or all for numbers. */
static void enter_rows(shoal_lagrangian *solver, const shoal_table *table, double cost,
                       int32_t earlier, int32_t later) {
    shoal_valued_rows *members = &solver->members;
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

static void start_machine(trainer *self) {
    const shoal_svm_settings *settings = self->fitting->settings;
    enter_rows(&self->solver, self->fitting->table, settings->cost, self->pair[0], self->pair[1]);
    self->solver.slopes = slopes_of(self, self->machine);
    shoal_start_hinge(&self->solver);
}

static void list_under_way(shoal_state *state, void *context) {
    trainer *self = context;
    list_finished(state, self);
    if (shoal_is_restoring(state))
        start_machine(self);
    SHOAL_KEEP(state, "its_slopes", self->solver.slopes, self->affine->columns);
    shoal_list_lagrangian(state, &self->solver);
}

static shoal_status train_together(shoal_arena *arena, trainer *self) {
    const shoal_resumable work = {"linear machines", list_under_way, self};
    TRY(shoal_open_design(arena, self->fitting->table, self->affine->origin, &self->x));
    TRY(open_solver(arena, self));
    bool is_under_way;
    TRY(shoal_resume(self->fitting->checkpoints, &work, &is_under_way));
    for (; self->machine < self->affine->outputs; is_under_way = false) {
        if (!is_under_way)
            start_machine(self);
        while (shoal_step_hinge(&self->solver))
            TRY(shoal_offer_checkpoint(self->fitting->checkpoints, &work));
        finish_machine(self, outcome_of(&self->solver));
        TRY(shoal_agree(arena->world));
    }
    return SHOAL_OK;
}

static outcome solve_alone(trainer *self, const shoal_roster *roster, int64_t machine,
                           const int32_t pair[2]) {
    const shoal_svm_settings *settings = self->fitting->settings;
    shoal_lagrangian *solver = &self->solver;
    shoal_valued_rows *members = &solver->members;
    int64_t count = 0;
    for (int i = 0; i < 2; i++)
        for (int64_t at = roster->starts[pair[i]]; at < roster->starts[pair[i] + 1]; at++) {
            const int32_t row = members->rows[count] = roster->rows[at];
            const double side = members->values[count] = 2 * i - 1;
            solver->hinge.bounds[count] =
                side * settings->cost * (roster->weights ? roster->weights[row] : 1);
            count += solver->hinge.bounds[count] != 0;
        }
    members->starts[1] = members->count = count;
    solver->slopes = slopes_of(self, machine);
    shoal_start_hinge(solver);
    while (shoal_step_hinge(solver)) {
    }
    return outcome_of(solver);
}

/* The ranks take the next machines in rotation, and then add the bits of their results to zeros. */
static shoal_status train_wave(trainer *self, const shoal_roster *roster, int64_t count) {
    shoal_world *world = self->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    outcome *outcomes = SHOAL_NEW(scratch, outcome, count);
    TRY(shoal_agree(world));
    int32_t pair[2] = {self->pair[0], self->pair[1]};
    for (int64_t i = 0; i < count; i++, shoal_next_pair(pair))
        if (i % world->size == world->rank)
            outcomes[i] = solve_alone(self, roster, self->machine + i, pair);
    shoal_allreduce(world, outcomes, count * (int64_t)(sizeof *outcomes / sizeof(int64_t)),
                    SHOAL_INT64, SHOAL_ADD);
    shoal_allreduce(world, slopes_of(self, self->machine), count * self->affine->columns,
                    SHOAL_INT64, SHOAL_ADD);
    for (int64_t i = 0; i < count; i++)
        finish_machine(self, outcomes[i]);
    return shoal_agree(world);
}

static shoal_status train_apart(shoal_arena *arena, trainer *self) {
    const shoal_table *table = self->fitting->table;
    const int64_t classes = table->target.categories.count;
    shoal_roster roster;
    TRY(shoal_make_roster(arena, table, &roster));
    int64_t largest = 0;
    for (int32_t label = 0; label < classes; label++)
        largest = shoal_max(largest, shoal_class_size(&roster, label));
    TRY(shoal_open_lone_design(arena, table, self->affine->origin,
                               shoal_min(2 * largest, table->rows.global), &self->x));
    TRY(open_solver(arena, self));
    const int64_t each =
        shoal_min(shoal_pieces(WAVE_CELLS, 1 + 2 * self->cells / classes), MOST_WAVE_MACHINES);
    const shoal_resumable work = {"linear machines apart", list_finished, self};
    TRY(shoal_resume(self->fitting->checkpoints, &work, NULL));
    while (self->machine < self->affine->outputs) {
        TRY(train_wave(
            self, &roster,
            shoal_min(each * arena->world->size, self->affine->outputs - self->machine)));
        TRY(shoal_offer_checkpoint(self->fitting->checkpoints, &work));
    }
    return SHOAL_OK;
}

shoal_status shoal_train_linear_machines(shoal_fitting *fitting, shoal_svm_model *model) {
    shoal_world *world = fitting->world;
    SHOAL_SCRATCH(scratch, world);
    trainer self = {fitting, &model->affine, shoal_total_stored(world, fitting->table),
                    .pair = {0, 1}};
    const bool is_apart = model->classes >= LEAST_CLASSES_APART && self.cells <= MOST_CELLS_APART;
    TRY((is_apart ? train_apart : train_together)(scratch, &self));
    if (self.widest_gap > widest_gap_allowed)
        shoal_warn(world,
                   "svm stopped with a duality gap of %.3g, where %g is aimed at; scale the "
                   "columns, or lower --cost",
                   self.widest_gap, self.solver.tolerance);
    shoal_affine_publish(&model->affine, fitting->schema);
    shoal_record_add(&fitting->metrics, "objective", self.objective);
    shoal_record_add(&fitting->metrics, "duality_gap", self.widest_gap);
    return shoal_agree(world);
}
