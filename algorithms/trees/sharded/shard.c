#include "algorithms/trees/sharded/shard.h"

#include "algorithms/trees/node.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = SHOAL_GROUP_LANES, TILE_ROWS = 256 };

typedef struct sorted_column {
    int32_t column, bins;
    bool has_gaps, has_categories;
} sorted_column;

/* Categories come first, then the most bins. */
static int by_kind(const void *first, const void *second) {
    const sorted_column *a = first, *b = second;
    if (a->has_categories != b->has_categories)
        return b->has_categories - a->has_categories;
    return a->bins != b->bins ? b->bins - a->bins : a->column - b->column;
}

static int64_t sort_columns(const shoal_table *table, const shoal_binning *binning,
                            sorted_column *sorted) {
    int64_t count = 0;
    for (int32_t column = 0; column < table->columns; column++) {
        const int32_t edges = shoal_last_bin(binning, column) - 1;
        sorted[count] = (sorted_column){column, edges + 2, table->profile[column].gaps > 0,
                                        table->column[column].categories.count > 0};
        count += edges > 0 || sorted[count].has_gaps;
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_kind);
    return count;
}

static shoal_status group_columns(shoal_arena *arena, const shoal_table *table,
                                  const shoal_binning *binning, shoal_shard *shard) {
    SHOAL_SCRATCH(scratch, arena->world);
    sorted_column *sorted = SHOAL_NEW(scratch, sorted_column, table->columns);
    shoal_column_group *groups = SHOAL_NEW(arena, shoal_column_group, table->columns / LANES + 2);
    TRY(shoal_agree(arena->world));
    const int64_t count = sort_columns(table, binning, sorted);
    shoal_column_group *group = groups;
    for (const sorted_column *next = sorted; next < sorted + count; next++) {
        if (next == sorted || group->lanes == LANES ||
            group->has_categories != next->has_categories) {
            group = &groups[shard->group_count++];
            *group = (shoal_column_group){shard->cells, next->bins,
                                          .has_categories = next->has_categories};
            shard->cells += (int64_t)next->bins * LANES;
        }
        group->columns[group->lanes++] = next->column;
        group->has_gaps |= next->has_gaps;
    }
    shard->groups = groups;
    shard->cells = shoal_max(shard->cells, LANES);
    return SHOAL_OK;
}

static shoal_status find_stored_cells(shoal_arena *arena, shoal_shard *shard) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_sparse_bins sparse = shard->sparse;
    const int64_t stored = sparse.starts[shard->rows.local];
    uint32_t *first_cells = SHOAL_NEW(scratch, uint32_t, shard->columns);
    uint32_t *cells = SHOAL_NEW(arena, uint32_t, stored);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < shard->group_count; at++)
        for (int lane = 0; lane < shard->groups[at].lanes; lane++)
            first_cells[shard->groups[at].columns[lane]] =
                (uint32_t)(shard->groups[at].first_cell + lane);
    for (int64_t at = 0; at < stored; at++)
        cells[at] = first_cells[sparse.columns[at]] + (uint32_t)sparse.bins[at] * LANES;
    shard->stored_cells = cells;
    return SHOAL_OK;
}

/* Copies some rows of a group's columns into its lanes. */
static void fill_lanes(const shoal_shard *shard, const shoal_column_group *group, int64_t first,
                       int64_t count, uint8_t *restrict panel) {
    uint64_t rows[TILE_ROWS] = {0};
    for (int lane = group->lanes - 1; lane >= 0; lane--) {
        const uint8_t *bins = shard->by_column + group->columns[lane] * shard->rows.local + first;
        for (int64_t row = 0; row < count; row++)
            rows[row] = rows[row] << 8 | bins[row];
    }
    for (int64_t row = 0; row < count; row++)
        memcpy(panel + (first + row) * SHOAL_PANEL_BYTES, &rows[row], LANES);
}

static shoal_status bin_dense(shoal_arena *arena, const shoal_table *table,
                              const shoal_binning *binning, shoal_shard *shard) {
    const int64_t local = table->rows.local;
    const int64_t width = shoal_round_up(shard->group_count * LANES, SHOAL_PANEL_BYTES);
    uint8_t *by_column = SHOAL_NEW(arena, uint8_t, table->columns * local);
    uint8_t *panels = SHOAL_NEW(arena, uint8_t, width * local);
    TRY(shoal_agree(arena->world));
    shard->by_column = by_column;
    shard->panels = panels;
    const shoal_bin_layout layout = {
        .count = table->columns, .row_stride = 1, .place_stride = local};
    for (int64_t start = 0; start < local; start += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, start);
        for (int64_t done = 0; done < block.count; done += TILE_ROWS) {
            const shoal_rows tile =
                shoal_rows_slice(&block, done, shoal_min(TILE_ROWS, block.count - done));
            const int64_t first = start + done;
            shoal_bin_dense_rows(binning, table->column, &tile, layout, by_column + first);
            for (int64_t at = 0; at < shard->group_count; at++)
                fill_lanes(shard, &shard->groups[at], first, tile.count,
                           panels + shoal_panel_offset(shard, at));
        }
    }
    return shoal_agree(arena->world);
}

static shoal_status start_shard(shoal_world *world, const shoal_table *table, shoal_shard *shard) {
    if (table->rows.local > INT32_MAX || table->columns > SHOAL_MOST_TREE_COLUMNS)
        shoal_fail(world, "tree models take at most %d rows for each rank, and %d columns",
                   INT32_MAX, SHOAL_MOST_TREE_COLUMNS);
    *shard = (shoal_shard){.rows = table->rows, .columns = table->columns};
    return shoal_agree(world);
}

static shoal_status bin_rows(shoal_arena *arena, const shoal_table *table,
                             const shoal_binning *binning, shoal_shard *shard) {
    return table->is_sparse ? shoal_bin_sparse_table(arena, table, binning, &shard->sparse)
                            : bin_dense(arena, table, binning, shard);
}

shoal_status shoal_learn_shard(shoal_arena *arena, const shoal_table *table, int64_t bins,
                               shoal_arena *model_arena, shoal_binning *binning,
                               shoal_shard *shard) {
    TRY(start_shard(arena->world, table, shard));
    TRY(shoal_learn_binning(model_arena, table, bins, binning));
    TRY(group_columns(arena, table, binning, shard));
    TRY(bin_rows(arena, table, binning, shard));
    return table->is_sparse ? find_stored_cells(arena, shard) : SHOAL_OK;
}

shoal_status shoal_bin_shard(shoal_arena *arena, const shoal_table *table,
                             const shoal_binning *binning, shoal_shard *shard) {
    TRY(start_shard(arena->world, table, shard));
    return bin_rows(arena, table, binning, shard);
}
