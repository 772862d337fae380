#include "algorithms/linear/scorer.h"

#include "algorithms/columns/view.h"
#include "algorithms/kernels/columns/rows.h"
#include "algorithms/kernels/linear/affine.h"

#include <math.h>

struct shoal_scorer {
    shoal_world *world;
    const shoal_affine *affine;
    const shoal_table *table;
    shoal_table unfilled;
    bool may_skip_filling;      /* until the unfilled rows show a gap */
    shoal_affine_panels panels; /* one output needs only their level */
};

static void lay_out_slopes(const shoal_affine *affine, const shoal_affine_panels *panels) {
    for (int64_t output = 0; output < affine->outputs; output++) {
        const int64_t within = output % SHOAL_AFFINE_PANEL;
        double *to = panels->slopes + (output - within) * panels->padded_columns + within;
        for (int64_t column = 0; column < affine->columns; column++)
            to[column * SHOAL_AFFINE_PANEL] = affine->slopes[output * affine->columns + column];
    }
}

shoal_scorer *shoal_scorer_new(shoal_arena *arena, const shoal_affine *affine,
                               const shoal_table *table) {
    const int64_t outputs = shoal_round_up(affine->outputs, SHOAL_AFFINE_PANEL);
    const int64_t columns =
        affine->outputs > 1 ? shoal_round_up(affine->columns, SHOAL_AFFINE_PANEL) : 0;
    const shoal_affine_panels panels = {
        .outputs = affine->outputs,
        .padded_columns = columns,
        .origin = affine->origin,
        .slopes = SHOAL_NEW(arena, double, outputs *columns),
        .level = SHOAL_NEW(arena, double, outputs),
        .strip = SHOAL_NEW(arena, double, table->is_sparse ? 0 : SHOAL_AFFINE_STRIP *columns)};
    shoal_scorer *self = SHOAL_NEW(arena, shoal_scorer, 1);
    if (shoal_has_failed(arena->world))
        return NULL;
    for (int64_t output = 0; output < affine->outputs; output++)
        panels.level[output] =
            table->is_sparse ? (double)shoal_score_of_zeros(affine, output) : affine->level[output];
    if (affine->outputs > 1)
        lay_out_slopes(affine, &panels);
    *self = (shoal_scorer){arena->world, affine, table, .panels = panels};
    self->may_skip_filling = shoal_find_unfilled(table, &self->unfilled);
    return self;
}

/* Gives whether all the scores are finite. */
static bool score(const shoal_scorer *self, const shoal_table *table, int64_t first,
                  double *scores) {
    const shoal_affine *affine = self->affine;
    const shoal_rows rows = shoal_table_block(table, first);
    if (affine->outputs > 1)
        SHOAL_KERNELS(affine)->score_panels(&rows, &self->panels, scores);
    else
        SHOAL_KERNELS(affine)->score(&rows, affine->origin, affine->slopes, *self->panels.level,
                                     scores);
    return SHOAL_KERNELS(rows)->are_finite(
        &(shoal_rows){rows.count, affine->outputs, SHOAL_FLOAT64, .values = scores});
}

/* A gap or an infinity spoils its row's scores. So finite scores spare a look at every value, in
 * which the arithmetic would not overlap the wait for memory. */
int64_t shoal_score_block(shoal_scorer *self, int64_t first, double *scores) {
    const shoal_partition *rows = &self->table->rows;
    const int64_t count = shoal_min(rows->block, rows->local - first);
    if (self->may_skip_filling && score(self, &self->unfilled, first, scores))
        return count;
    self->may_skip_filling = false;
    if (score(self, self->table, first, scores))
        return count;
    for (int64_t at = 0; at < count * self->affine->outputs; at++)
        if (isnan(scores[at]))
            shoal_fail(self->world, "the values of row %" PRId64 " are too large to score",
                       rows->first + first + at / self->affine->outputs + 1);
    return count;
}

shoal_status shoal_affine_scores(shoal_arena *arena, const shoal_affine *affine,
                                 const shoal_table *table, double **scores) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_scorer *scorer = shoal_scorer_new(scratch, affine, table);
    *scores = SHOAL_NEW(arena, double, table->rows.local * affine->outputs);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block)
        shoal_score_block(scorer, first, *scores + first * affine->outputs);
    return shoal_agree(arena->world);
}
