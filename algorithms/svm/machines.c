#include "algorithms/svm/machines.h"

#include "algorithms/svm/cautions.h"
#include "algorithms/svm/roster.h"
#include "algorithms/svm/standings.h"
#include "mpi/messages.h"

#define TOLERANCE 1e-3 /* LIBSVM's, which is meant for targets whose range is 1 or more */

enum {
    COSTLY_COLUMNS = 256, /* from here, a kernel value is much faster to look up than to compute */
    WORKING_SET_VALUES = 600, /* that a row needs in one solve, roughly */
};

/* What one model has learned so far. */
typedef struct candidate {
    const shoal_svm_settings *settings;
    double *intercepts;
    shoal_svm_term *terms;
    int64_t term_count, term_room;
    double scale, widest_gap, worst_rounding;
} candidate;

typedef struct trainer {
    shoal_arena *arena;
    shoal_solver solver;
    shoal_roster roster;
    int32_t *own_rows[2]; /* room for a problem's groups */
    double *residuals[2];

    candidate *candidates;
    int32_t machine, pair[2]; /* the one in training, and its classes */
} trainer;

static shoal_status open_trainer(trainer *self, const shoal_table *table) {
    shoal_arena *arena = self->arena;
    TRY(shoal_make_roster(arena, table, &self->roster));
    self->solver.labels = self->roster.labels;
    for (int i = 0; i < 2; i++) {
        self->own_rows[i] = SHOAL_NEW(arena, int32_t, self->solver.own_rows);
        self->residuals[i] = SHOAL_NEW(arena, double, self->solver.own_rows + SHOAL_STRIP);
    }
    return shoal_agree(arena->world);
}

static shoal_point_list members_of(const trainer *self, int32_t label) {
    const shoal_roster *roster = &self->roster;
    return (shoal_point_list){&self->solver.space->points, roster->rows + roster->starts[label],
                              shoal_class_size(roster, label)};
}

/* Starts a class's rows at 0, as the negative side or the positive, and deals them out. */
static void enter_class(trainer *self, int32_t label, int side, double cost,
                        shoal_row_groups *groups) {
    const shoal_world *world = self->solver.world;
    const shoal_point_list members = members_of(self, label);
    for (int64_t i = 0; i < members.count; i++) {
        const int32_t row = members.rows[i];
        const double bound = cost * (self->roster.weights ? self->roster.weights[row] : 1);
        self->solver.variables[row] =
            (shoal_variable){.least = self->roster.numbers || !side ? -bound : 0,
                             .most = self->roster.numbers || side ? bound : 0};
    }
    int64_t count = 0;
    for (int64_t i = world->rank; i < members.count; i += world->size, count++) {
        self->own_rows[side][count] = members.rows[i];
        self->residuals[side][count] =
            self->roster.numbers ? self->roster.numbers[members.rows[i]] : 2 * side - 1;
    }
    groups->group[side] = (shoal_row_group){{members.points, self->own_rows[side], count},
                                            self->residuals[side],
                                            self->roster.numbers ? -1 : label};
    groups->rows += members.count;
}

static void keep_terms(trainer *self, candidate *own, int32_t label, int32_t machine) {
    const shoal_point_list members = members_of(self, label);
    if (!SHOAL_MAKE_ROOM(self->arena, own->terms, own->term_room, own->term_count + members.count))
        return;
    for (int64_t i = 0; i < members.count; i++) {
        const double coefficient = self->solver.variables[members.rows[i]].coefficient;
        if (coefficient != 0)
            own->terms[own->term_count++] = (shoal_svm_term){members.rows[i], machine, coefficient};
    }
}

/* The intercept is midway between the extremes, of which a class with no rows leaves only one. */
static shoal_status train_machine(trainer *self, candidate *own) {
    const int32_t machine = self->machine, *labels = self->pair;
    shoal_solver *solver = &self->solver;
    const int sides = self->roster.numbers ? 1 : 2;
    shoal_row_groups groups = {0};
    for (int side = 0; side < sides; side++)
        enter_class(self, labels[side], side, own->settings->cost, &groups);
    solver->epsilon = solver->classes ? 0 : own->settings->epsilon;
    TRY(shoal_solve(solver, &groups));
    const double gain = isfinite(solver->gain) ? solver->gain : solver->loss;
    const double loss = isfinite(solver->loss) ? solver->loss : solver->gain;
    own->intercepts[machine] = isfinite(gain) ? gain / 2 + loss / 2 : 0;
    own->widest_gap = fmax(own->widest_gap, solver->gain - solver->loss);
    const int64_t before = own->term_count;
    for (int side = 0; side < sides && !shoal_has_failed(solver->world); side++)
        keep_terms(self, own, labels[side], machine);
    TRY(shoal_agree(solver->world));
    if (own->term_count > before)
        own->worst_rounding =
            fmax(own->worst_rounding, shoal_rounding_of_machine(solver->space, own->terms + before,
                                                                own->term_count - before));
    return SHOAL_OK;
}

/* Sets the tolerance, and gives the size of the values that the machines should take. */
static double suit_targets(trainer *self, const shoal_svm_settings *settings, int64_t rows) {
    self->solver.tolerance = TOLERANCE;
    if (!self->roster.numbers)
        return 1;
    const shoal_target_spread spread =
        shoal_spread_of_targets(self->roster.numbers, self->roster.weights, rows);
    if (spread.range < 1 && isnormal(TOLERANCE * spread.range))
        self->solver.tolerance *= spread.range;
    shoal_caution_on_units(self->solver.world, settings, spread);
    return spread.deviation;
}

static shoal_status finish_model(shoal_fitting *fitting, const shoal_solver *solver,
                                 const candidate *own, shoal_svm_model *model) {
    shoal_world *world = fitting->world;
    if (own->widest_gap >= solver->tolerance)
        shoal_warn(
            world,
            "svm stopped %.3g short of its optimum, where %g is aimed at; scale the columns, "
            "or lower --cost",
            own->widest_gap, solver->tolerance);
    else
        shoal_caution_on_rounding(world, own->worst_rounding, own->scale);
    model->intercepts = own->intercepts;
    TRY(shoal_keep_support(fitting->arena, fitting->table, solver->space, own->terms,
                           own->term_count, model));
    shoal_record_add(&fitting->metrics, "support_vectors", (double)model->vectors);
    shoal_record_add(&fitting->metrics, "optimality_gap", own->widest_gap);
    return shoal_agree(world);
}

/* Working sets bypass the caches, so many small problems cost more than the kernel's whole table,
 * which then takes its room from them. */
static shoal_status open_solver(shoal_arena *arena, shoal_space *space,
                                const shoal_svm_settings *settings, int64_t count,
                                shoal_solver *solver) {
    const int64_t rows = space->points.rows.count;
    const int64_t solves = count * shoal_max(solver->classes - 1, 1); /* of each row */
    const double bytes = settings->cache * (1 << 20);
    const double table_bytes = (double)rows * (double)rows * sizeof(float);
    const bool tabulates = solver->repeats && space->points.columns >= COSTLY_COLUMNS &&
                           !space->points.rows.starts && rows <= WORKING_SET_VALUES * solves &&
                           table_bytes <= bytes;
    if (tabulates)
        TRY(shoal_tabulate_space(arena, space));
    return shoal_open_solver(arena, tabulates ? bytes - table_bytes : bytes, solver);
}

/* A fit that is checkpointed has one candidate. */
static void list_state(shoal_state *state, void *context) {
    trainer *self = context;
    candidate *own = self->candidates;
    SHOAL_KEEP(state, "machine", &self->machine, 1);
    SHOAL_KEEP(state, "pair", self->pair, 2);
    SHOAL_KEEP(state, "intercepts", own->intercepts, self->machine);
    SHOAL_KEEP(state, "widest_gap", &own->widest_gap, 1);
    SHOAL_KEEP(state, "worst_rounding", &own->worst_rounding, 1);
    SHOAL_KEEP(state, "term_count", &own->term_count, 1);
    if (shoal_is_restoring(state))
        own->terms = SHOAL_NEW(self->arena, shoal_svm_term, own->term_room = own->term_count);
    SHOAL_KEEP(state, "terms", own->terms, own->term_count);
    shoal_list_solver(state, &self->solver);
}

shoal_status shoal_train_machines(shoal_fitting *fitting, void *const *settings,
                                  shoal_svm_model *models, int64_t count) {
    shoal_world *world = fitting->world;
    SHOAL_SCRATCH(scratch, world);
    SHOAL_SCRATCH(solving, world);
    shoal_space space = shoal_svm_space(models);
    candidate candidates[count];
    trainer self = {.arena = scratch,
                    .solver = {world, &space, fitting->checkpoints, .classes = models->classes,
                               .repeats = count > 1},
                    .candidates = candidates,
                    .pair = {0, 1}};
    for (int64_t i = 0; i < count; i++)
        candidates[i] = (candidate){
            settings[i], .intercepts = SHOAL_NEW(fitting->arena, double, models->machines)};
    TRY(shoal_fill_space(scratch, fitting->table, &space));
    TRY(open_solver(solving, &space, settings[0], count, &self.solver));
    TRY(open_trainer(&self, fitting->table));
    for (candidate *own = candidates; own < candidates + count; own++)
        own->scale = suit_targets(&self, own->settings, fitting->table->rows.global);
    self.solver.work = (shoal_resumable){"machines", list_state, &self};
    TRY(shoal_resume(fitting->checkpoints, &self.solver.work, NULL));
    while (self.machine < models->machines) {
        shoal_empty_cache(&self.solver.facing);
        for (candidate *own = candidates; own < candidates + count; own++)
            TRY(train_machine(&self, own));
        shoal_progress(world, "machines", ++self.machine, models->machines);
        shoal_next_pair(self.pair);
    }
    shoal_arena_clear(solving);
    space.tabulated = NULL;
    for (int64_t i = 0; i < count; i++)
        TRY(finish_model(fitting, &self.solver, &candidates[i], &models[i]));
    return SHOAL_OK;
}
