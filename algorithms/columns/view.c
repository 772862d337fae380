#include "algorithms/columns/view.h"

#include "algorithms/columns/viewer.h"
#include "algorithms/kernels/columns/rows.h"
#include "mpi/collectives.h"
#include "mpi/memory.h"

#include <math.h>

enum { MOST_HELD_VALUES = 1 << 26 /* on a rank */ };

static shoal_rows read_block(void *context, int64_t first, int64_t count) {
    (void)count;
    const shoal_viewer *self = context;
    const shoal_rows rows = shoal_table_block(&self->source, first);
    if (self->changes_only_gaps && SHOAL_KERNELS(rows)->are_finite(&rows))
        return rows;
    return (self->sparse ? shoal_make_sparse : shoal_make_dense)(self, &rows, first);
}

static const double *given_or(const double *given, double usual, double *spare, int64_t count) {
    for (int64_t i = 0; !given && i < count; i++)
        spare[i] = usual;
    return given ? given : spare;
}

static bool keeps_values(const shoal_viewer *self, int64_t step) {
    const shoal_step *how = &self->plan.steps[step];
    if (!how->renumbered)
        return !how->levels && !self->plan.takes_logs && !self->plan.gap_number_count &&
               self->plan.centre[step] == 0 && self->plan.spread[step] == 1;
    for (int64_t code = 0; code < self->source.column[how->from].categories.count; code++)
        if (how->renumbered[code] != code)
            return false;
    return !how->expansion;
}

static void lay_out(shoal_viewer *self) {
    const shoal_view_plan *plan = &self->plan;
    self->shape = (shoal_rows){.type = plan->is_float64 ? SHOAL_FLOAT64 : self->source.type};
    self->changes_only_gaps = plan->count == self->source.columns;
    for (int64_t step = 0; step < plan->count; step++) {
        self->to[step] = self->shape.columns;
        if (plan->column[self->to[step]].categories.count > SHOAL_FLOAT32_COUNTS_TO)
            self->shape.type = SHOAL_FLOAT64;
        self->shape.columns += shoal_max(1, plan->steps[step].expansion);
        self->changes_only_gaps &= plan->steps[step].from == step && keeps_values(self, step);
    }
    const bool keeps_type = self->shape.type == self->source.type;
    self->changes_only_gaps &= keeps_type && plan->is_sparse == self->source.is_sparse;
}

/* Whether it is known, without reading the rows again, that no number is infinite or needs filling.
 */
static bool needs_no_filling(const shoal_table *source, const shoal_view_plan *plan) {
    for (int64_t column = 0; column < source->columns; column++) {
        const shoal_profile *profile = source->profile ? &source->profile[column] : NULL;
        if (!source->column[column].categories.count && (!profile || (plan->fill && profile->gaps)))
            return false;
    }
    return true;
}

shoal_status shoal_view(shoal_arena *arena, const shoal_table *source, const shoal_view_plan *plan,
                        shoal_table *view) {
    shoal_viewer *self = SHOAL_NEW(arena, shoal_viewer, 1);
    const int64_t count = plan->count;
    int64_t *to = SHOAL_NEW(arena, int64_t, count);
    double *spare = SHOAL_NEW(arena, double, 3 * count);
    TRY(shoal_agree(arena->world));
    *self = (shoal_viewer){.arena = arena, .source = *source, .plan = *plan, .to = to};
    self->plan.fill = given_or(plan->fill, (double)NAN, spare, count);
    self->plan.centre = given_or(plan->centre, 0, spare + count, count);
    self->plan.spread = given_or(plan->spread, 1, spare + 2 * count, count);
    self->plan.is_sparse |= source->is_sparse;
    lay_out(self);
    *view = self->source;
    view->columns = self->shape.columns;
    view->column = plan->column;
    if (self->changes_only_gaps && needs_no_filling(&self->source, plan))
        return SHOAL_OK;
    if (self->plan.is_sparse)
        self->sparse = shoal_new_sparse_view(self);
    else
        self->dense = shoal_new_dense_view(self);
    view->profile = NULL;
    view->type = self->shape.type;
    view->is_sparse = self->plan.is_sparse;
    view->source = (shoal_source){.read = read_block, .context = self};
    return shoal_agree(arena->world);
}

static const shoal_viewer *viewer_of(const shoal_table *table) {
    return table->source.read == read_block ? table->source.context : NULL;
}

bool shoal_find_unfilled(const shoal_table *table, shoal_table *unfilled) {
    const shoal_viewer *self = viewer_of(table);
    if (!self || !self->changes_only_gaps)
        return false;
    *unfilled = shoal_table_slice(&self->source, table->source.skipped, table->rows.local);
    return true;
}

shoal_status shoal_hold_sparse_view(shoal_arena *arena, shoal_table *table) {
    if (!table->is_sparse || !viewer_of(table))
        return SHOAL_OK;
    const shoal_table *origin = table;
    while (viewer_of(origin))
        origin = &viewer_of(origin)->source;
    const shoal_rows *own = &origin->source.whole;
    const int64_t bytes = (int64_t)(shoal_type_bytes(table->type) + sizeof *own->indices);
    const int64_t most = shoal_min(shoal_memory_to_spare(arena->world) / bytes, MOST_HELD_VALUES);
    const bool is_too_large =
        origin->rows.local &&
        (!own->values || shoal_row_start(own, own->count) - shoal_row_start(own, 0) > most);
    if (shoal_total(arena->world, is_too_large) > 0)
        return SHOAL_OK;
    shoal_rows all;
    TRY(shoal_table_hold(arena, table, &all));
    table->source = (shoal_source){.whole = all};
    return SHOAL_OK;
}
