#include "algorithms/svm/roster.h"

#include "mpi/table_gather.h"

shoal_status shoal_make_roster(shoal_arena *arena, const shoal_table *table, shoal_roster *roster) {
    const int64_t rows = table->rows.global, classes = shoal_max(table->target.categories.count, 1);
    shoal_table all;
    TRY(shoal_table_gather_targets(arena, table, &all));
    *roster = (shoal_roster){all.labels, all.numbers, all.weights, SHOAL_NEW(arena, int32_t, rows),
                             SHOAL_NEW(arena, int64_t, classes + 2)};
    TRY(shoal_agree(arena->world));
    int64_t *ends = roster->starts + 1;
    for (int64_t row = 0; row < rows; row++)
        ends[(all.labels ? all.labels[row] : 0) + 1] += shoal_weight(&all, row) > 0;
    for (int64_t label = 1; label < classes; label++)
        ends[label] += ends[label - 1];
    for (int32_t row = 0; row < rows; row++)
        if (shoal_weight(&all, row) > 0)
            roster->rows[ends[all.labels ? all.labels[row] : 0]++] = row;
    return SHOAL_OK;
}
