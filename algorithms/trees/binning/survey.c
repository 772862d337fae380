/* Learns a binning. Every rank surveys its rows. Then, a batch of columns at a time, it sends what
 * it found to each column's owner, which chooses the edges from either
 *
 *   - all distinct values, if there are few enough for a bin each; or
 *   - a sample of the rows, and the least and greatest value of every block.
 *
 * Neither depends on the number of ranks. */
#include "algorithms/trees/binning/survey.h"

#include "algorithms/trees/binning/many_categories.h"
#include "mpi/random.h"

#include <string.h>

/* A small batch stays in the cache, and touches few fresh pages. */
enum { BATCH_TALLIES = 1 << 13, SPARSE_BATCH = 1 << 10 };

typedef struct learning {
    const shoal_table *table;
    int64_t bins;
    shoal_survey survey;
    int64_t most_listed; /* tallies of one column, on all ranks */
    shoal_tally *merged;
    shoal_pair *spare;

    shoal_arena *arena; /* owns `sent` */
    shoal_tally *sent;
    int64_t sent_room;
} learning;

/* Some columns, of which each rank owns a run. */
typedef struct batch {
    int64_t first, count;
    int64_t own_first, own_count; /* within the batch */
    int64_t *edge_counts;         /* -1 until the edges are chosen */
    double *edges;                /* SHOAL_MOST_EDGES for each own column */
} batch;

/* One row from each of equal stretches, so that periodic data is sampled fairly. */
static void choose_sample(const shoal_partition *rows, int64_t *sampled) {
    const int64_t size = shoal_min(rows->global, SHOAL_SAMPLE_ROWS);
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_ALGORITHM, 0);
    for (int64_t i = 0; i < size; i++) {
        const int64_t start = i * rows->global / size, end = (i + 1) * rows->global / size;
        const int64_t row = start + shoal_random_below(&random, end - start) - rows->first;
        if (row >= 0 && row < rows->local)
            *sampled++ = row;
    }
    *sampled = INT64_MAX;
}

static int64_t first_owned(const shoal_world *world, int64_t columns, int rank) {
    return columns * rank / world->size;
}

/* Sends each owner the tallies of its columns that have no edges yet, and how many each has. */
static shoal_status collect(shoal_arena *arena, learning *work, const batch *columns,
                            shoal_lister *list, shoal_parcel *tallies, shoal_parcel *lengths) {
    shoal_world *world = arena->world;
    int64_t *listed = SHOAL_NEW(arena, int64_t, columns->count);
    int64_t *owned = SHOAL_NEW(arena, int64_t, world->size);
    int64_t *counts = SHOAL_NEW(arena, int64_t, world->size);
    TRY(shoal_agree(world));
    int owner = 0;
    for (int64_t i = 0, total = 0; i < columns->count; total += listed[i++]) {
        if (!SHOAL_MAKE_ROOM(work->arena, work->sent, work->sent_room, total + work->most_listed))
            break;
        if (columns->edge_counts[i] < 0)
            listed[i] = list(work->survey.findings, columns->first + i, work->sent + total);
        while (i >= first_owned(world, columns->count, owner + 1))
            owner++;
        owned[owner]++;
        counts[owner] += listed[i];
    }
    TRY(shoal_agree(world));
    TRY(shoal_exchange(arena, listed, owned, sizeof *listed, lengths));
    return shoal_exchange(arena, work->sent, counts, sizeof *work->sent, tallies);
}

/* From `count` tallies in work->merged. Gives the number of edges, or -1 if it needs the sample. */
static int64_t choose(const learning *work, int64_t column, int64_t count, bool is_sample,
                      double *edges) {
    const bool has_categories = work->table->column[column].categories.count > 0;
    count = shoal_merge_tallies(work->merged, count, work->spare);
    if (!is_sample && count > (has_categories ? SHOAL_MOST_EDGES : work->bins))
        return -1;
    return has_categories ? shoal_choose_categories(work->merged, count, edges)
                          : shoal_choose_edges(work->merged, count, work->bins, edges);
}

static shoal_status choose_edges(shoal_world *world, learning *work, const batch *columns,
                                 bool is_sample) {
    SHOAL_SCRATCH(scratch, world);
    shoal_parcel tallies, lengths;
    TRY(collect(scratch, work, columns,
                is_sample ? work->survey.list_sample : work->survey.list_distinct, &tallies,
                &lengths));
    const shoal_tally *next[world->size];
    next[0] = tallies.items;
    for (int rank = 1; rank < world->size; rank++)
        next[rank] = next[rank - 1] + tallies.counts[rank - 1];
    for (int64_t own = 0; own < columns->own_count; own++) {
        const int64_t i = columns->own_first + own;
        int64_t count = 0;
        for (int rank = 0; rank < world->size; rank++) {
            const int64_t length = ((int64_t *)lengths.items)[rank * columns->own_count + own];
            memcpy(work->merged + count, next[rank], (size_t)length * sizeof *work->merged);
            next[rank] += length;
            count += length;
        }
        if (columns->edge_counts[i] < 0)
            columns->edge_counts[i] = choose(work, columns->first + i, count, is_sample,
                                             columns->edges + own * SHOAL_MOST_EDGES);
    }
    SHOAL_ALLREDUCE(world, columns->edge_counts, columns->count, SHOAL_GREATEST);
    return SHOAL_OK;
}

/* Gives every rank the batch's edges, end to end. */
static shoal_status learn_batch(shoal_arena *arena, learning *work, batch columns,
                                shoal_parcel *edges) {
    shoal_world *world = arena->world;
    columns.own_first = first_owned(world, columns.count, world->rank);
    columns.own_count = first_owned(world, columns.count, world->rank + 1) - columns.own_first;
    for (int64_t i = 0; i < columns.count; i++)
        columns.edge_counts[i] = -1;
    TRY(choose_edges(world, work, &columns, false));
    TRY(choose_edges(world, work, &columns, true));
    int64_t total = 0;
    for (int64_t own = 0; own < columns.own_count; own++) {
        const int64_t count = columns.edge_counts[columns.own_first + own];
        memmove(columns.edges + total, columns.edges + own * SHOAL_MOST_EDGES,
                (size_t)count * sizeof(double));
        total += count;
    }
    return shoal_concatenate(arena, columns.edges, total, sizeof(double), edges);
}

static shoal_status learn_batches(shoal_arena *arena, learning *work, shoal_binning *binning) {
    shoal_world *world = arena->world;
    const int64_t all = work->table->columns;
    const int64_t each =
        work->table->is_sparse ? SPARSE_BATCH : shoal_pieces(BATCH_TALLIES, work->most_listed);
    int64_t *ends = SHOAL_NEW(arena, int64_t, all), room = 0, total = 0;
    double *edges = SHOAL_NEW(arena, double, 0);
    batch columns = {.edges = SHOAL_NEW(work->arena, double, each *SHOAL_MOST_EDGES)};
    for (; columns.first < all; columns.first += columns.count) {
        SHOAL_SCRATCH(scratch, world);
        TRY(shoal_agree(world));
        columns.count = shoal_min(each * world->size, all - columns.first);
        columns.edge_counts = ends + columns.first;
        shoal_parcel more;
        TRY(learn_batch(scratch, work, columns, &more));
        if (SHOAL_MAKE_ROOM(arena, edges, room, total + more.count))
            memcpy(edges + total, more.items, (size_t)more.count * sizeof *edges);
        for (int64_t i = 0; i < columns.count; i++)
            columns.edge_counts[i] = total += columns.edge_counts[i];
    }
    *binning = (shoal_binning){.columns = all, .ends = ends, .edges = edges};
    return shoal_agree(world);
}

shoal_status shoal_learn_binning(shoal_arena *arena, const shoal_table *table, int64_t bins,
                                 shoal_binning *binning) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition rows = table->rows;
    const int64_t most = shoal_min(rows.global, SHOAL_SAMPLE_ROWS) +
                         2 * shoal_pieces(rows.global, rows.block) +
                         (int64_t)SHOAL_BINS * world->size;
    learning work = {.table = table,
                     .bins = bins,
                     .most_listed = most,
                     .merged = SHOAL_NEW(scratch, shoal_tally, most),
                     .spare = SHOAL_NEW(scratch, shoal_pair, 2 * most),
                     .arena = scratch};
    int64_t *sampled = SHOAL_NEW(scratch, int64_t, SHOAL_SAMPLE_ROWS + 1);
    TRY(shoal_agree(world));
    choose_sample(&rows, sampled);
    TRY((table->is_sparse ? shoal_survey_sparse : shoal_survey_dense)(scratch, table, sampled,
                                                                      &work.survey));
    TRY(learn_batches(arena, &work, binning));
    return shoal_rebin_categories(arena, table, binning);
}
