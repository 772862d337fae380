#include "algorithms/svm/machines.h"

#include "algorithms/svm/cautions.h"
#include "algorithms/svm/solver.h"
#include "mpi/messages.h"

#define TOLERANCE 1e-3 /* LIBSVM's, which is meant for targets whose range is 1 or more */

typedef struct trainer {
    shoal_arena *arena;
    shoal_solver solver;
    const double *numbers, *weights; /* of all rows, or NULL */
    double cost;

    /* The rows with weight, by class. Numbers are one class. */
    int32_t *members;
    int64_t *ends;

    int32_t *own_rows[2]; /* room for a problem's groups */
    double *residuals[2];

    shoal_svm_term *terms;
    int64_t term_count, term_room;
    double widest_gap, worst_rounding;
} trainer;

/* Gives NULL for NULL. */
static const void *gather(shoal_arena *arena, const void *own, int64_t count, size_t size) {
    shoal_parcel all = {0};
    if (shoal_total(arena->world, own != NULL) && shoal_concatenate(arena, own, count, size, &all))
        return NULL;
    return all.items;
}

static shoal_status open_trainer(trainer *self, const shoal_table *table, int64_t classes) {
    shoal_arena *arena = self->arena;
    const int64_t rows = table->rows.global, own = table->rows.local;
    const int32_t *labels = self->solver.labels =
        gather(arena, table->labels, own, sizeof(int32_t));
    self->numbers = gather(arena, table->numbers, own, sizeof(double));
    self->weights = gather(arena, table->weights, own, sizeof(double));
    self->members = SHOAL_NEW(arena, int32_t, rows);
    self->ends = SHOAL_NEW(arena, int64_t, classes + 2);
    for (int i = 0; i < 2; i++) {
        self->own_rows[i] = SHOAL_NEW(arena, int32_t, self->solver.own_rows);
        self->residuals[i] = SHOAL_NEW(arena, double, self->solver.own_rows + SHOAL_STRIP);
    }
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < rows; row++)
        self->ends[(labels ? labels[row] : 0) + 1] += !self->weights || self->weights[row] > 0;
    for (int64_t label = 1; label < classes; label++)
        self->ends[label] += self->ends[label - 1];
    for (int32_t row = 0; row < rows; row++)
        if (!self->weights || self->weights[row] > 0)
            self->members[self->ends[labels ? labels[row] : 0]++] = row;
    return SHOAL_OK;
}

static shoal_point_list members_of(const trainer *self, int32_t label) {
    const int64_t first = label ? self->ends[label - 1] : 0;
    return (shoal_point_list){&self->solver.space->points, self->members + first,
                              self->ends[label] - first};
}

/* Starts a class's rows at 0, as the negative side or the positive, and deals them out. */
static void enter_class(trainer *self, int32_t label, int side, shoal_row_groups *groups) {
    const shoal_world *world = self->solver.world;
    const shoal_point_list members = members_of(self, label);
    for (int64_t i = 0; i < members.count; i++) {
        const int32_t row = members.rows[i];
        const double bound = self->cost * (self->weights ? self->weights[row] : 1);
        self->solver.variables[row] = (shoal_variable){.least = self->numbers || !side ? -bound : 0,
                                                       .most = self->numbers || side ? bound : 0};
    }
    int64_t count = 0;
    for (int64_t i = world->rank; i < members.count; i += world->size, count++) {
        self->own_rows[side][count] = members.rows[i];
        self->residuals[side][count] =
            self->numbers ? self->numbers[members.rows[i]] : 2 * side - 1;
    }
    groups->group[side] = (shoal_row_group){{members.points, self->own_rows[side], count},
                                            self->residuals[side],
                                            self->numbers ? -1 : label};
    groups->rows += members.count;
}

static void keep_terms(trainer *self, int32_t label, int32_t machine) {
    const shoal_point_list members = members_of(self, label);
    if (self->term_count + members.count > self->term_room) {
        self->term_room = 2 * self->term_count + members.count;
        self->terms = SHOAL_RESIZE(self->arena, shoal_svm_term, self->terms, self->term_room);
    }
    for (int64_t i = 0; self->terms && i < members.count; i++) {
        const double coefficient = self->solver.variables[members.rows[i]].coefficient;
        if (coefficient != 0)
            self->terms[self->term_count++] =
                (shoal_svm_term){members.rows[i], machine, coefficient};
    }
}

/* The intercept is midway between the extremes, of which a class with no rows leaves only one. */
static shoal_status train_machine(trainer *self, const int32_t labels[2], int32_t machine,
                                  double *intercept) {
    shoal_solver *solver = &self->solver;
    const int sides = self->numbers ? 1 : 2;
    shoal_row_groups groups = {0};
    for (int side = 0; side < sides; side++)
        enter_class(self, labels[side], side, &groups);
    TRY(shoal_solve(solver, &groups));
    const double gain = isfinite(solver->gain) ? solver->gain : solver->loss;
    const double loss = isfinite(solver->loss) ? solver->loss : solver->gain;
    *intercept = isfinite(gain) ? gain / 2 + loss / 2 : 0;
    self->widest_gap = fmax(self->widest_gap, solver->gain - solver->loss);
    const int64_t before = self->term_count;
    for (int side = 0; side < sides && !shoal_has_failed(solver->world); side++)
        keep_terms(self, labels[side], machine);
    TRY(shoal_agree(solver->world));
    if (self->term_count > before)
        self->worst_rounding = fmax(self->worst_rounding,
                                    shoal_rounding_of_machine(solver->space, self->terms + before,
                                                              self->term_count - before));
    return SHOAL_OK;
}

/* Sets the tolerance, and gives the size of the values that the machines should take. */
static double suit_targets(trainer *self, const shoal_svm_settings *settings, int64_t rows) {
    self->solver.tolerance = TOLERANCE;
    if (!self->numbers)
        return 1;
    const shoal_target_spread spread = shoal_spread_of_targets(self->numbers, self->weights, rows);
    if (spread.range < 1 && isnormal(TOLERANCE * spread.range))
        self->solver.tolerance *= spread.range;
    shoal_caution_on_units(self->solver.world, settings, spread);
    return spread.deviation;
}

shoal_status shoal_train_machines(shoal_fitting *fitting, shoal_svm_model *model) {
    const shoal_svm_settings *settings = fitting->settings;
    shoal_world *world = fitting->world;
    SHOAL_SCRATCH(scratch, world);
    SHOAL_SCRATCH(solving, world);
    shoal_space space = shoal_svm_space(model);
    trainer self = {.arena = scratch,
                    .solver = {world, &space, .epsilon = model->classes ? 0 : settings->epsilon,
                               .classes = model->classes},
                    .cost = settings->cost};
    double *intercepts = SHOAL_NEW(fitting->arena, double, model->machines);
    model->intercepts = intercepts;
    TRY(shoal_fill_space(scratch, fitting->table, &space));
    TRY(shoal_open_solver(solving, settings->cache * (1 << 20), &self.solver));
    TRY(open_trainer(&self, fitting->table, model->classes));
    const double scale = suit_targets(&self, settings, fitting->table->rows.global);
    int32_t labels[] = {0, 1};
    for (int32_t machine = 0; machine < model->machines; machine++) {
        TRY(train_machine(&self, labels, machine, &intercepts[machine]));
        shoal_progress(world, "machines", machine + 1, model->machines);
        if (++labels[0] == labels[1]) {
            labels[0] = 0;
            labels[1]++;
        }
    }
    shoal_arena_clear(solving);
    if (self.widest_gap >= self.solver.tolerance)
        shoal_warn(
            world,
            "svm stopped %.3g short of its optimum, where %g is aimed at; scale the columns, "
            "or lower --cost",
            self.widest_gap, self.solver.tolerance);
    else
        shoal_caution_on_rounding(world, self.worst_rounding, scale);
    TRY(shoal_keep_support(fitting->arena, fitting->table, &space, self.terms, self.term_count,
                           model));
    shoal_record_add(&fitting->metrics, "support_vectors", (double)model->vectors);
    shoal_record_add(&fitting->metrics, "optimality_gap", self.widest_gap);
    return shoal_agree(world);
}
