#include "algorithms/columns/view.h"
#include "algorithms/tuning/folds.h"

#include <math.h>

/* Leaves in `column` the categories that some row has, and says in `how` where each went. */
static shoal_status keep_used(shoal_arena *arena, const shoal_table *table, shoal_step *how,
                              shoal_column *column) {
    const shoal_labels all = column->categories;
    int32_t *places = SHOAL_NEW(arena, int32_t, all.count);
    const char **text = SHOAL_NEW(arena, const char *, all.count);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < table->rows.local; row++) {
        const double category = shoal_cell_at(&table->source.whole, row, how->from);
        if (!isnan(category))
            places[(int64_t)category] = 1;
    }
    SHOAL_ALLREDUCE(arena->world, places, all.count, SHOAL_GREATEST);
    int32_t count = 0;
    for (int64_t category = 0; category < all.count; category++) {
        text[count] = all.text[category];
        places[category] = places[category] ? count++ : -1;
    }
    how->renumbered = places;
    /* With none, a column of nothing but gaps would be taken for numbers. */
    column->categories = (shoal_labels){shoal_max(1, count), text, all.kind};
    return SHOAL_OK;
}

static shoal_status forget_unused_categories(shoal_arena *arena, shoal_table *table) {
    shoal_step *steps = SHOAL_NEW(arena, shoal_step, table->columns);
    shoal_column *columns = SHOAL_NEW(arena, shoal_column, table->columns);
    TRY(shoal_agree(arena->world));
    bool is_changed = false;
    for (int64_t column = 0; column < table->columns; column++) {
        steps[column].from = column;
        columns[column] = table->column[column];
        if (columns[column].categories.count)
            TRY(keep_used(arena, table, &steps[column], &columns[column]));
        is_changed |= columns[column].categories.count != table->column[column].categories.count;
    }
    const shoal_view_plan plan = {table->columns, steps, .column = columns};
    return is_changed ? shoal_view(arena, table, &plan, table) : SHOAL_OK;
}

shoal_status shoal_cut_fold(shoal_arena *arena, const shoal_table *table, const shoal_folds *folds,
                            int64_t fold, shoal_table *training, shoal_table *validation) {
    SHOAL_SCRATCH(scratch, arena->world);
    bool *is_chosen = SHOAL_NEW(scratch, bool, table->rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < table->rows.local; row++)
        is_chosen[row] = folds->of_row[row] == fold;
    TRY(shoal_table_select(arena, table, is_chosen, validation));
    for (int64_t row = 0; row < table->rows.local; row++)
        is_chosen[row] = folds->is_ordered ? folds->of_row[row] < fold : !is_chosen[row];
    TRY(shoal_table_select(arena, table, is_chosen, training));
    return forget_unused_categories(arena, training);
}
