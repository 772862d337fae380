#include "algorithms/svm/solver.h"

#include "algorithms/svm/standings.h"
#include "algorithms/svm/working_set.h"
#include "mpi/shared.h"
#include "mpi/sort.h"

#include <assert.h>

#define GREATEST_VALUE 1e30F /* of the kernel, so that sums of a few fit float32 */

enum {
    SMALLEST = 256,
    LARGEST = SHOAL_LARGEST_WORKING_SET,
    CHEAP_COLUMNS = 48, /* up to here, a value is computed about as fast as it is stored and read */
    TOLD_AT_ONCE = 16 * SHOAL_BATCH_LINES, /* whole batches, so that the pauses change no sum */
};

shoal_status shoal_open_solver(shoal_arena *arena, double cache_bytes, shoal_solver *solver) {
    const shoal_space *space = solver->space;
    const int64_t rows = space->points.rows.count, ranks = solver->world->size;
    solver->own_rows = rows / ranks + 2;
    const double all_values =
        (double)rows * (double)(solver->own_rows + SHOAL_STRIP) * (solver->repeats ? 1.5 : 1);
    solver->caches = space->similarity.arithmetic != SHOAL_BY_TILES ||
                     space->points.columns > CHEAP_COLUMNS ||
                     (solver->repeats && all_values * sizeof(float) <= cache_bytes);
    const int64_t room =
        solver->caches ? (int64_t)fmin(cache_bytes / sizeof(float), all_values) : 0;
    const int64_t lasting = solver->classes ? room / 2 : 0;
    solver->lasting = shoal_new_line_cache(arena, rows, lasting);
    const int64_t facing = solver->repeats ? (room - lasting) / 4 * 3 : 0;
    solver->facing = shoal_new_line_cache(arena, rows, facing);
    solver->passing = shoal_new_line_cache(arena, rows, room - lasting - facing);
    solver->variables = SHOAL_NEW(arena, shoal_variable, rows);
    solver->entered = SHOAL_NEW(arena, double, rows);
    solver->standings = SHOAL_NEW(arena, shoal_standing, solver->checkpoints ? rows : 0);
    solver->marks = SHOAL_NEW(arena, int16_t, rows);
    solver->keys = SHOAL_NEW(arena, shoal_pair, 2 * (solver->own_rows + 1) + LARGEST);
    solver->offers = SHOAL_NEW(arena, shoal_pair, 2 * (int64_t)LARGEST);
    const int64_t side = shoal_round_up(shoal_min(rows, LARGEST), SHOAL_STRIP);
    solver->gram = SHOAL_NEW_SHARED(arena, float, side *side);
    return shoal_agree(solver->world);
}

/* Large enough to hide a round's fixed costs, and small enough that its own kernel values are few
 * beside those of its changed rows against all. */
static int64_t working_set_size(int64_t rows) {
    return shoal_min(LARGEST, shoal_max(SMALLEST, shoal_round_up(rows / 96, 128)));
}

/* The ranks share the strips. */
static void fill_gram(const shoal_solver *solver) {
    const shoal_world *world = solver->world;
    const shoal_space *space = solver->space;
    const shoal_point_list set = {&space->points, solver->rows, solver->count};
    const int64_t strips = shoal_pieces(set.count, SHOAL_STRIP);
    const int64_t first = strips * world->rank / world->size;
    const int64_t end = strips * (world->rank + 1) / world->size;
    float *lines[LARGEST];
    for (int64_t i = 0; i < set.count; i++)
        lines[i] = solver->gram + i * SHOAL_STRIP;
    for (int64_t at = first * SHOAL_STRIP; at < end * SHOAL_STRIP; at += SHOAL_STRIP) {
        const shoal_strip strip = shoal_pack_strip(space, &set, at);
        shoal_compare_own(space, &set, &strip, lines, at * set.count);
    }
    shoal_shared_publish(solver->world, solver->gram, first, end - first,
                         (size_t)set.count * SHOAL_STRIP * sizeof(float));
}

/* Rows of the group's own class come first, as their lines are kept for that class's other pairs.
 */
static void update_group(shoal_solver *solver, const shoal_row_group *group, const double *falls) {
    for (int is_lasting = 1; group->list.count && is_lasting >= 0; is_lasting--) {
        int32_t rows[LARGEST];
        double factors[LARGEST];
        shoal_point_list changed = {&solver->space->points, rows, 0};
        for (int64_t i = 0; i < solver->count; i++)
            if (falls[i] != 0 && is_lasting == (group->label >= 0 &&
                                                solver->labels[solver->rows[i]] == group->label)) {
                rows[changed.count] = solver->rows[i];
                factors[changed.count++] = falls[i];
            }
        shoal_line_cache *cache = is_lasting                               ? &solver->lasting
                                  : solver->repeats && !solver->shrinkings ? &solver->facing
                                                                           : &solver->passing;
        shoal_add_expansion(solver->space, solver->caches ? cache : NULL, &changed, factors,
                            &group->list, group->residuals);
    }
}

/* Every rank solves the working set alike, until its gap is a small part of what it was. */
static shoal_status run_round(shoal_solver *solver, const shoal_row_groups *groups) {
    shoal_choose_working_set(solver, groups, working_set_size(groups->rows));
    fill_gram(solver);
    shoal_variable variables[LARGEST];
    for (int64_t i = 0; i < solver->count; i++) {
        if (!(fabsf(*shoal_gram_at(solver->gram, solver->count, i, i)) < GREATEST_VALUE))
            return shoal_refuse_overflow(solver->world);
        variables[i] = solver->variables[solver->rows[i]];
        solver->residuals[i] -= solver->gain / 2 + solver->loss / 2;
    }
    const shoal_subproblem problem = {
        .count = solver->count,
        .gram = solver->gram,
        .variables = variables,
        .residuals = solver->residuals,
        .epsilon = solver->epsilon,
        .tolerance = fmax(solver->tolerance / 2, (solver->gain - solver->loss) / 20),
        .most_steps = 64 * solver->count};
    solver->steps += SHOAL_KERNELS(smo)->solve(&problem);
    double falls[LARGEST] = {0};
    bool has_moved = false;
    for (int64_t i = 0; i < solver->count; i++) {
        falls[i] = solver->variables[solver->rows[i]].coefficient - variables[i].coefficient;
        solver->variables[solver->rows[i]] = variables[i];
        has_moved |= falls[i] != 0;
    }
    if (!has_moved)
        solver->most_steps = 0;
    update_group(solver, &groups->group[0], falls);
    update_group(solver, &groups->group[1], falls);
    return SHOAL_OK;
}

static int64_t count_unsettled(const shoal_solver *solver, const shoal_row_groups *groups) {
    int64_t count = 0;
    for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
        for (int64_t i = 0; i < group->list.count; i++)
            count += shoal_is_unsettled(solver, group->list.rows[i], group->residuals[i]);
    return shoal_total(solver->world, count);
}

/* This rank's rows, parted into those that go on and those that rest. */
typedef struct parting {
    shoal_row_group awake, asleep;
    bool *is_awake;
} parting;

static parting part_rows(shoal_arena *arena, const shoal_solver *solver,
                         const shoal_row_groups *groups) {
    const int64_t own = groups->group[0].list.count + groups->group[1].list.count;
    int32_t *rows[] = {SHOAL_NEW(arena, int32_t, own), SHOAL_NEW(arena, int32_t, own)};
    shoal_row_group parts[2];
    for (int part = 0; part < 2; part++)
        parts[part] = (shoal_row_group){{&solver->space->points, rows[part], 0},
                                        SHOAL_NEW(arena, double, own + SHOAL_STRIP),
                                        -1};
    bool *is_awake = SHOAL_NEW(arena, bool, own), *next = is_awake;
    if (shoal_has_failed(arena->world))
        return (parting){0};
    for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
        for (int64_t i = 0; i < group->list.count; i++) {
            const int32_t row = group->list.rows[i];
            const bool part = solver->levels_to_reenter
                                  ? solver->standings[row].level > solver->shrinkings
                                  : shoal_is_unsettled(solver, row, group->residuals[i]);
            rows[part][parts[part].list.count] = row;
            parts[part].residuals[parts[part].list.count++] = group->residuals[i];
            *next++ = part;
        }
    return (parting){.awake = parts[1], .asleep = parts[0], .is_awake = is_awake};
}

static void rejoin_rows(const parting *parted, const shoal_row_groups *groups) {
    const double *residuals[] = {parted->asleep.residuals, parted->awake.residuals};
    const bool *is_awake = parted->is_awake;
    assert(is_awake && residuals[0] && residuals[1]);
    for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
        for (int64_t i = 0; i < group->list.count; i++)
            group->residuals[i] = *residuals[*is_awake++]++;
}

static shoal_status improve(shoal_solver *solver, const shoal_row_groups *groups);

/* Tells resting rows of the net changes in `awake`, which it overwrites. */
static shoal_status tell_changes(shoal_solver *solver, const shoal_parcel *awake,
                                 const shoal_row_group *asleep) {
    SHOAL_SCRATCH(scratch, solver->world);
    double *falls = SHOAL_NEW(scratch, double, awake->count);
    TRY(shoal_agree(solver->world));
    const double *entered = solver->entered + solver->entered_count - awake->count;
    int32_t *rows = awake->items;
    shoal_point_list changed = {&solver->space->points, rows, 0};
    for (int64_t i = 0; i < awake->count; i++) {
        falls[changed.count] = entered[i] - solver->variables[rows[i]].coefficient;
        rows[changed.count] = rows[i];
        changed.count += falls[changed.count] != 0;
    }
    while (solver->told < changed.count) {
        const shoal_point_list part = shoal_part_of_list(&changed, solver->told, TOLD_AT_ONCE);
        shoal_add_expansion(solver->space, NULL, &part, falls + solver->told, &asleep->list,
                            asleep->residuals);
        solver->told += part.count;
        TRY(shoal_offer_checkpoint(solver->checkpoints, &solver->work));
    }
    solver->told = 0;
    return SHOAL_OK;
}

/* Shrinking: solves for the unsettled rows alone, and then tells the rest of the net changes. The
 * rows at least halve each time, which bounds the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static shoal_status improve_unsettled(shoal_solver *solver, const shoal_row_groups *groups) {
    SHOAL_SCRATCH(scratch, solver->world);
    const parting parted = part_rows(scratch, solver, groups);
    TRY(shoal_agree(solver->world));
    shoal_parcel awake;
    TRY(shoal_concatenate(scratch, parted.awake.list.rows, parted.awake.list.count, sizeof(int32_t),
                          &awake));
    shoal_pair *before = SHOAL_NEW(scratch, shoal_pair, 2 * awake.count);
    TRY(shoal_agree(solver->world));
    int32_t *rows = awake.items;
    for (int64_t i = 0; i < awake.count; i++)
        before[i].key = (uint64_t)rows[i];
    shoal_sort_pairs(before, awake.count, before + awake.count);
    for (int64_t i = 0; i < awake.count; i++) {
        rows[i] = (int32_t)before[i].key;
        if (!solver->levels_to_reenter)
            solver->entered[solver->entered_count + i] = solver->variables[rows[i]].coefficient;
    }

    shoal_empty_cache(&solver->passing);
    solver->levels[solver->shrinkings++] = (shoal_row_groups){.group = {parted.asleep}};
    solver->entered_count += awake.count;
    TRY(improve(solver, &(shoal_row_groups){{parted.awake}, awake.count}));
    TRY(tell_changes(solver, &awake, &parted.asleep));
    solver->entered_count -= awake.count;
    solver->levels[--solver->shrinkings] = *groups;
    shoal_empty_cache(&solver->passing);
    rejoin_rows(&parted, groups);
    return SHOAL_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static shoal_status improve(shoal_solver *solver, const shoal_row_groups *groups) {
    const bool may_shrink = groups->rows > LARGEST;
    int64_t *round = &solver->rounds[solver->shrinkings];
    solver->levels[solver->shrinkings] = *groups;
    if (!solver->levels_to_reenter) {
        *round = 1;
    } else if (--solver->levels_to_reenter) {
        TRY(improve_unsettled(solver, groups));
        ++*round;
    }
    for (;; ++*round) {
        TRY(shoal_find_extremes(solver, groups));
        const double gap = solver->gain - solver->loss;
        if (gap < solver->tolerance || solver->steps >= solver->most_steps)
            return SHOAL_OK;
        TRY(shoal_offer_checkpoint(solver->checkpoints, &solver->work));
        if (may_shrink && *round % 2 == 0 && 2 * count_unsettled(solver, groups) < groups->rows)
            TRY(improve_unsettled(solver, groups));
        else
            TRY(run_round(solver, groups));
    }
}

shoal_status shoal_solve(shoal_solver *solver, const shoal_row_groups *groups) {
    if (solver->levels_to_reenter) {
        shoal_take_standings(solver, groups);
    } else {
        solver->count = solver->steps = 0;
        solver->most_steps = shoal_max(10000000, 100 * groups->rows);
    }
    shoal_empty_cache(&solver->passing);
    return improve(solver, groups);
}
