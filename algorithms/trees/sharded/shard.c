#include "algorithms/trees/sharded/shard.h"

#include "algorithms/trees/model/node.h"

#include <string.h>

enum { LANES = SHOAL_GROUP_LANES, TILE_ROWS = 256 };

static shoal_status list_by_column(shoal_arena *arena, shoal_shard *shard) {
    const shoal_sparse_bins sparse = shard->sparse;
    const int64_t local = shard->rows.local, stored = sparse.starts[local];
    int64_t *places = SHOAL_NEW(arena, int64_t, shard->columns + 1);
    uint32_t *rows = SHOAL_NEW(arena, uint32_t, stored);
    uint8_t *bins = SHOAL_NEW(arena, uint8_t, stored), *spread = SHOAL_NEW(arena, uint8_t, local);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < stored; at++)
        places[sparse.columns[at] + 1]++;
    for (int64_t column = 1; column < shard->columns; column++)
        places[column] += places[column - 1];
    for (int64_t row = 0; row < local; row++)
        for (int64_t at = sparse.starts[row]; at < sparse.starts[row + 1]; at++) {
            const int64_t place = places[sparse.columns[at]]++;
            rows[place] = (uint32_t)row;
            bins[place] = sparse.bins[at];
        }
    shard->sparse_columns = (shoal_sparse_columns){places, rows, bins, spread};
    return SHOAL_OK;
}

static shoal_status find_stored_cells(shoal_arena *arena, shoal_shard *shard) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_sparse_bins sparse = shard->sparse;
    const int64_t stored = sparse.starts[shard->rows.local];
    uint32_t *first_cells = SHOAL_NEW(scratch, uint32_t, shard->columns);
    uint32_t *cells = SHOAL_NEW(arena, uint32_t, stored);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < shard->grouping.group_count; at++)
        for (int lane = 0; lane < shard->grouping.groups[at].lanes; lane++)
            first_cells[shard->grouping.groups[at].columns[lane]] =
                (uint32_t)(shard->grouping.groups[at].first_cell + lane);
    for (int64_t at = 0; at < stored; at++)
        cells[at] = first_cells[sparse.columns[at]] + (uint32_t)sparse.bins[at] * LANES;
    shard->stored_cells = cells;
    return SHOAL_OK;
}

static void push_lane(uint64_t *restrict rows, const uint8_t *restrict bytes, int64_t count) {
    for (int64_t row = 0; row < count; row++)
        rows[row] = rows[row] << 8 | bytes[row];
}

/* Copies some rows of each summed group's columns and bundles into its lanes. */
static void fill_panels(const shoal_shard *shard, int64_t first, int64_t count, uint8_t *panels) {
    const shoal_bundle *bundles = shard->grouping.bundles;
    const uint8_t *bins = shard->by_column + first;
    for (int64_t at = 0; at < shard->grouping.summed_groups; at++) {
        const shoal_column_group *group = &shard->grouping.groups[at];
        uint64_t rows[TILE_ROWS] = {0};
        for (int i = group->bundles - 1; i >= 0; i--) {
            uint8_t folded[TILE_ROWS];
            shoal_fold_bundle(bundles + i, bins, shard->rows.local, count, folded);
            push_lane(rows, folded, count);
        }
        bundles += group->bundles;
        for (int lane = group->lanes - 1; lane >= 0; lane--)
            push_lane(rows, bins + group->columns[lane] * shard->rows.local, count);
        uint8_t *panel = panels + shoal_panel_offset(shard, at) + first * SHOAL_PANEL_BYTES;
        for (int64_t row = 0; row < count; row++)
            memcpy(panel + row * SHOAL_PANEL_BYTES, &rows[row], LANES);
    }
}

static shoal_status bin_dense(shoal_arena *arena, const shoal_table *table,
                              const shoal_binning *binning, shoal_shard *shard) {
    const int64_t local = table->rows.local;
    const int64_t width = shoal_round_up(shard->grouping.summed_groups * LANES, SHOAL_PANEL_BYTES);
    uint8_t *by_column = SHOAL_NEW(arena, uint8_t, table->columns * local);
    uint8_t *panels = SHOAL_NEW(arena, uint8_t, width * local);
    TRY(shoal_agree(arena->world));
    shard->by_column = by_column;
    shard->panels = panels;
    const shoal_bin_layout layout = {
        .count = table->columns, .row_stride = 1, .place_stride = local};
    for (int64_t start = 0; start < local;) {
        const shoal_rows block = shoal_rows_to_bin(table, start);
        for (int64_t done = 0; done < block.count; done += TILE_ROWS) {
            const shoal_rows tile =
                shoal_rows_slice(&block, done, shoal_min(TILE_ROWS, block.count - done));
            const int64_t first = start + done;
            shoal_bin_dense_rows(binning, table->column, &tile, layout, by_column + first);
            fill_panels(shard, first, tile.count, panels);
        }
        start += block.count;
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
    if (!table->is_sparse)
        return bin_dense(arena, table, binning, shard);
    TRY(shoal_bin_sparse_table(arena, table, binning, &shard->sparse));
    return list_by_column(arena, shard);
}

shoal_status shoal_learn_shard(shoal_arena *arena, const shoal_table *table, int64_t bins,
                               shoal_arena *model_arena, shoal_binning *binning,
                               shoal_shard *shard) {
    TRY(start_shard(arena->world, table, shard));
    TRY(shoal_learn_binning(model_arena, table, bins, binning));
    return shoal_group_shard(arena, table, binning, shard);
}

shoal_status shoal_group_shard(shoal_arena *arena, const shoal_table *table,
                               const shoal_binning *binning, shoal_shard *shard) {
    TRY(start_shard(arena->world, table, shard));
    TRY(shoal_group_columns(arena, table, binning, &shard->grouping));
    TRY(bin_rows(arena, table, binning, shard));
    return table->is_sparse ? find_stored_cells(arena, shard) : SHOAL_OK;
}

shoal_status shoal_bin_shard(shoal_arena *arena, const shoal_table *table,
                             const shoal_binning *binning, shoal_shard *shard) {
    TRY(start_shard(arena->world, table, shard));
    return bin_rows(arena, table, binning, shard);
}
