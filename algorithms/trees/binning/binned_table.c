#include "algorithms/trees/binning/binned_table.h"

#include "algorithms/kernels/columns/rows.h"
#include "algorithms/scores/scores.h"
#include "algorithms/trees/model/node.h"
#include "mpi/memory.h"
#include "mpi/messages.h"
#include "mpi/shared.h"

#include <string.h>

/* Sums over a tree's rows, and its nodes' numbers, fit in 31 bits. */
enum { MOST_ROWS = 1000 * 1000 * 1000 };

/* Bins are held sparse if fewer than one in this many differ from their column's bin of 0. */
enum { DENSE_SHARE = 20 };

/* Bytes: of a whole table, and of a grower, which has room for any node of it. */
enum { TABLE_ROW = 20, GROWER_ROW = 80, SPARSE_CELL = 5 };

/* Collective. Every rank's values, or NULL with a noted failure. */
static const void *share(shoal_arena *arena, const shoal_partition *rows, const void *own,
                         size_t size) {
    return shoal_shared_copy(arena, rows->global, own, rows->first, rows->local, size);
}

/* As `share`, but a sharded table needs only the rank's own. */
static const void *hold(shoal_arena *arena, const shoal_table *table,
                        const shoal_binned_table *binned, const void *own, size_t size) {
    if (!binned->shards)
        return share(arena, &table->rows, own, size);
    return own ? own : shoal_allocate(arena, table->rows.local, size);
}

static shoal_status share_targets(shoal_arena *arena, const shoal_table *table,
                                  shoal_binned_table *binned) {
    if (binned->classes)
        binned->labels = hold(arena, table, binned, table->labels, sizeof(int32_t));
    else
        binned->numbers = hold(arena, table, binned, table->numbers, sizeof(double));
    binned->per_unit = 1 / shoal_unit_of_errors(arena->world, table, NULL);
    if (shoal_total(arena->world, table->weights != NULL))
        binned->weights = hold(arena, table, binned, table->weights, sizeof(double));
    return shoal_agree(arena->world);
}

static bool is_usable(const shoal_binned_table *binned, int64_t row) {
    return !binned->weights || binned->weights[row] > 0;
}

static shoal_status place_shard(shoal_arena *arena, const int64_t *ends, int64_t groups,
                                shoal_shards *shards) {
    int64_t *places = SHOAL_NEW(arena, int64_t, groups),
            *totals = SHOAL_NEW(arena, int64_t, groups);
    TRY(shoal_agree(arena->world));
    for (int64_t group = 0; group < groups; group++)
        places[group] = totals[group] = shoal_length_of(ends, group);
    shoal_totals_before(arena->world, places, groups);
    SHOAL_ALLREDUCE(arena->world, totals, groups, SHOAL_ADD);
    *shards = (shoal_shards){.world = arena->world, .ends = ends, .places = places};
    for (int64_t group = 0; group < groups; group++) {
        places[group] += shards->usable;
        shards->usable += totals[group];
    }
    return SHOAL_OK;
}

int64_t shoal_row_in_order(const shoal_binned_table *table, int64_t place) {
    const shoal_shards *shards = table->shards;
    if (!shards)
        return table->order[place];
    for (int64_t group = 0; group < shoal_outputs(table->classes); group++) {
        const int64_t within = place - shards->places[group];
        if (within >= 0 && within < shoal_length_of(shards->ends, group))
            return table->first_row + table->order[shoal_start_of(shards->ends, group) + within];
    }
    return -1;
}

static shoal_status order_rows(shoal_arena *arena, shoal_binned_table *binned,
                               shoal_shards *shards) {
    shoal_world *world = arena->world;
    uint32_t *order = shards ? SHOAL_NEW(arena, uint32_t, binned->rows)
                             : SHOAL_NEW_SHARED(arena, uint32_t, binned->rows);
    int64_t *places = SHOAL_NEW(arena, int64_t, binned->classes + 2);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < binned->rows; row++) {
        places[1 + (binned->labels ? binned->labels[row] : 0)] += is_usable(binned, row);
        binned->usable += is_usable(binned, row);
    }
    for (int64_t label = 1; label < binned->classes; label++)
        places[label] += places[label - 1];
    for (int64_t row = 0; (shards || world->node_rank == 0) && row < binned->rows; row++)
        if (is_usable(binned, row))
            order[places[binned->labels ? binned->labels[row] : 0]++] = (uint32_t)row;
    shoal_shared_barrier(world);
    binned->order = order;
    if (shards)
        TRY(place_shard(arena, places, shoal_outputs(binned->classes), shards));
    if (shoal_all_usable(binned) == 0)
        shoal_fail(world, "every row has a weight of 0");
    return shoal_agree(world);
}

static shoal_status share_dense_bins(shoal_arena *arena, const shoal_table *table,
                                     const shoal_binning *binning, shoal_binned_table *binned) {
    const int64_t columns = table->columns;
    const int64_t own_first = table->rows.first - binned->first_row;
    uint8_t *bins =
        (binned->shards ? shoal_allocate : shoal_new_shared)(arena, binned->rows * columns, 1);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local;) {
        const shoal_rows rows = shoal_rows_to_bin(table, first);
        shoal_bin_rows(binning, table->column, &rows, bins + (own_first + first) * columns);
        first += rows.count;
    }
    if (!binned->shards)
        shoal_shared_publish(arena->world, bins, table->rows.first, table->rows.local,
                             (size_t)columns);
    binned->bins = bins;
    return shoal_agree(arena->world);
}

static shoal_status share_sparse_bins(shoal_arena *arena, shoal_partition rows,
                                      shoal_sparse_bins own, shoal_binned_table *binned) {
    shoal_world *world = arena->world;
    shoal_partition cells = {.first = own.starts[rows.local], .local = own.starts[rows.local]};
    cells.global = shoal_total(world, cells.local);
    shoal_totals_before(world, &cells.first, 1);
    if (cells.global > UINT32_MAX)
        shoal_fail(world, "a forest takes at most %" PRIu32 " sparse values", UINT32_MAX);
    if (binned->shards) {
        binned->sparse = own;
        return shoal_agree(world);
    }
    int64_t *starts = SHOAL_NEW_SHARED(arena, int64_t, rows.global + 1);
    TRY(shoal_agree(world));
    for (int64_t row = 1; row <= rows.local; row++)
        starts[rows.first + row] = cells.first + own.starts[row];
    shoal_shared_publish(world, starts, rows.first + 1, rows.local, sizeof *starts);
    binned->sparse.starts = starts;
    binned->sparse.columns = share(arena, &cells, own.columns, sizeof *own.columns);
    binned->sparse.bins = share(arena, &cells, own.bins, sizeof *own.bins);
    return shoal_agree(world);
}

/* Whether unequal numbers might have one bin. */
static bool may_share_bins(const shoal_binned_table *binned) {
    for (int64_t i = 0; i < binned->columns; i++)
        if (binned->last_bins[i] == SHOAL_LAST_BIN && !binned->column[i].has_categories)
            return true;
    return false;
}

static shoal_status share_values(shoal_arena *arena, const shoal_table *table,
                                 shoal_binned_table *binned) {
    const int64_t columns = table->columns;
    double *values = SHOAL_NEW_SHARED(arena, double, binned->rows *columns);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        SHOAL_KERNELS(rows)->widen(&rows, NULL, values + (table->rows.first + first) * columns,
                                   columns);
    }
    shoal_shared_publish(arena->world, values, table->rows.first, table->rows.local,
                         (size_t)columns * sizeof *values);
    binned->values = values;
    return shoal_agree(arena->world);
}

/* The cells decide how the bins are held, and not the form that they came in. */
static shoal_status share_bins(shoal_arena *arena, const shoal_table *table,
                               const shoal_binning *binning, shoal_binned_table *binned) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition rows = table->rows;
    const int64_t columns = table->columns, dense_from = rows.global * columns / DENSE_SHARE;
    const uint8_t *zero_bins = shoal_new_zero_bins(arena, binning, table->column);
    binned->sparse.zero_bins = zero_bins;
    shoal_sparse_bins own;
    shoal_arena *keeper = binned->shards ? arena : scratch; /* of `own` */
    if (table->is_sparse) {
        TRY(shoal_bin_sparse_table(keeper, table, binning, &own));
        if (shoal_total(world, own.starts[rows.local]) < dense_from)
            return share_sparse_bins(arena, rows, own, binned);
        shoal_release(keeper, own.starts);
        shoal_release(keeper, own.columns);
        shoal_release(keeper, own.bins);
        return share_dense_bins(arena, table, binning, binned);
    }
    TRY(share_dense_bins(arena, table, binning, binned));
    const uint8_t *bins = binned->bins + (rows.first - binned->first_row) * columns;
    if (shoal_total(world, shoal_count_listed(bins, rows.local, columns, zero_bins, dense_from)) >=
        dense_from)
        return SHOAL_OK;
    own = shoal_list_bins(keeper, bins, rows.local, columns, zero_bins);
    TRY(shoal_agree(world));
    shoal_release(arena, binned->bins);
    binned->bins = NULL;
    return share_sparse_bins(arena, rows, own, binned);
}

shoal_binned_table shoal_binned_shape(shoal_arena *arena, const shoal_table *table,
                                      const shoal_binning *binning) {
    uint8_t *last_bins = SHOAL_NEW(arena, uint8_t, table->columns);
    shoal_binned_column *column = SHOAL_NEW(arena, shoal_binned_column, table->columns);
    shoal_binned_table shape = {.columns = table->columns,
                                .classes = table->target.categories.count,
                                .column = column,
                                .per_unit = 1,
                                .last_bins = last_bins};
    for (int64_t i = 0; last_bins && column && i < table->columns; i++) {
        last_bins[i] = (uint8_t)shoal_last_bin(binning, i);
        column[i] = (shoal_binned_column){.has_gaps = table->profile[i].gaps > 0,
                                          .has_categories = table->column[i].categories.count > 0};
        shape.has_gaps |= column[i].has_gaps;
    }
    return shape;
}

/* The most that a node needs for a whole table and its ranks' growers. */
static int64_t bytes_when_whole(shoal_world *world, const shoal_table *table) {
    const int64_t rows = table->rows.global, cells = rows * table->columns;
    const int64_t stored = shoal_total_stored(world, table);
    const int64_t listed = stored < cells / DENSE_SHARE ? stored * SPARSE_CELL : 0;
    int64_t bytes = (listed ? listed : cells) + rows * TABLE_ROW +
                    world->node_size * (listed + rows * GROWER_ROW);
    SHOAL_ALLREDUCE(world, &bytes, 1, SHOAL_GREATEST);
    return bytes;
}

static bool must_shard(shoal_world *world, const shoal_table *table) {
    if (world->size == 1)
        return false;
    const int64_t needed = bytes_when_whole(world, table), left = shoal_memory_left(world);
    if (needed > left)
        shoal_note(world,
                   "the rows stay sharded, as the whole table would take %" PRId64
                   " MiB of a node that has %" PRId64
                   " left; that is slower, but the trees are the same",
                   shoal_pieces(needed, 1 << 20), left >> 20);
    return needed > left;
}

shoal_status shoal_bin_table(shoal_arena *arena, const shoal_table *table, int64_t bins,
                             shoal_arena *model_arena, shoal_binning *binning,
                             shoal_binned_table *binned) {
    if (table->rows.global > MOST_ROWS || table->columns > SHOAL_MOST_TREE_COLUMNS)
        shoal_fail(arena->world, "tree models take at most %d rows and %d columns", MOST_ROWS,
                   SHOAL_MOST_TREE_COLUMNS);
    TRY(shoal_agree(arena->world));
    TRY(shoal_learn_binning(model_arena, table, bins == SHOAL_EXACT_BINS ? SHOAL_LAST_BIN : bins,
                            binning));
    *binned = shoal_binned_shape(arena, table, binning);
    binned->rows = table->rows.global;
    TRY(shoal_agree(arena->world));
    const bool keeps_values = bins == SHOAL_EXACT_BINS && may_share_bins(binned);
    shoal_shards *shards = NULL;
    if (!keeps_values && must_shard(arena->world, table)) {
        binned->shards = shards = SHOAL_NEW(arena, shoal_shards, 1);
        binned->first_row = table->rows.first;
        binned->rows = table->rows.local;
        TRY(shoal_agree(arena->world));
    }
    if (keeps_values) {
        TRY(share_values(arena, table, binned));
        TRY(share_dense_bins(arena, table, binning, binned));
    } else {
        TRY(share_bins(arena, table, binning, binned));
    }
    TRY(share_targets(arena, table, binned));
    return order_rows(arena, binned, shards);
}
