/* Learns a binning. Every rank surveys its rows. Then, a batch of columns at a time, it sends what
 * it found to each column's owner, which chooses the edges from either
 *
 *   - all distinct values, if there are few enough for a bin each; or
 *   - a sample of the rows, and the least and greatest value of every block.
 *
 * Neither depends on the number of ranks. Each node then holds one copy of the edges. */
#include "algorithms/trees/binning/survey.h"

#include "algorithms/trees/binning/many_categories.h"
#include "mpi/random.h"
#include "mpi/shared.h"

#include <string.h>

/* A small batch stays in the cache, and touches few fresh pages. */
enum { BATCH_TALLIES = 1 << 15, SPARSE_BATCH = 1 << 10 };

typedef struct learning {
    const shoal_table *table;
    int64_t bins;
    shoal_survey survey;
    int64_t most_listed; /* tallies of one column, on all ranks */
    shoal_tally *merged;
    shoal_pair *spare;

    shoal_arena *arena; /* owns `sent` and `edges` */
    shoal_tally *sent;
    double *edges; /* of this rank's columns so far */
    int64_t sent_room, edge_count, edge_room;
} learning;

/* Each rank owns a run of the columns, and a batch has a slot for the next few of every run. */
typedef struct batch {
    int64_t done, each;   /* columns of a run */
    int64_t *edge_counts; /* by slot; -1 until the edges are chosen */
    double *edges;        /* SHOAL_MOST_EDGES for each own slot */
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

/* -1 for a slot beyond the end of its run. */
static int64_t column_in(const learning *work, const batch *columns, int64_t slot) {
    const shoal_world *world = work->arena->world;
    const int owner = (int)(slot / columns->each);
    const int64_t column =
        first_owned(world, work->table->columns, owner) + columns->done + slot % columns->each;
    return column < first_owned(world, work->table->columns, owner + 1) ? column : -1;
}

/* Sends each owner the tallies of its columns that have no edges yet, and how many each has. */
static shoal_status collect(shoal_arena *arena, learning *work, const batch *columns,
                            shoal_lister *list, shoal_parcel *tallies, shoal_parcel *lengths) {
    shoal_world *world = arena->world;
    const int64_t slots = columns->each * world->size;
    int64_t *listed = SHOAL_NEW(arena, int64_t, slots);
    int64_t *owned = SHOAL_NEW(arena, int64_t, world->size);
    int64_t *counts = SHOAL_NEW(arena, int64_t, world->size);
    TRY(shoal_agree(world));
    for (int64_t slot = 0, total = 0; slot < slots; total += listed[slot++]) {
        if (!SHOAL_MAKE_ROOM(work->arena, work->sent, work->sent_room, total + work->most_listed))
            break;
        if (columns->edge_counts[slot] < 0)
            listed[slot] =
                list(work->survey.findings, column_in(work, columns, slot), work->sent + total);
        owned[slot / columns->each]++;
        counts[slot / columns->each] += listed[slot];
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
    for (int64_t own = 0; own < columns->each; own++) {
        const int64_t slot = world->rank * columns->each + own;
        int64_t count = 0;
        for (int rank = 0; rank < world->size; rank++) {
            const int64_t length = ((int64_t *)lengths.items)[rank * columns->each + own];
            memcpy(work->merged + count, next[rank], (size_t)length * sizeof *work->merged);
            next[rank] += length;
            count += length;
        }
        if (columns->edge_counts[slot] < 0)
            columns->edge_counts[slot] = choose(work, column_in(work, columns, slot), count,
                                                is_sample, columns->edges + own * SHOAL_MOST_EDGES);
    }
    SHOAL_ALLREDUCE(world, columns->edge_counts, columns->each * world->size, SHOAL_GREATEST);
    return SHOAL_OK;
}

/* Writes the number of edges of each of the batch's columns, and keeps this rank's edges. */
static shoal_status learn_batch(learning *work, const batch *columns, int64_t *lengths) {
    shoal_world *world = work->arena->world;
    const int64_t slots = columns->each * world->size;
    for (int64_t slot = 0; slot < slots; slot++)
        columns->edge_counts[slot] = column_in(work, columns, slot) < 0 ? 0 : -1;
    if (work->table->rows.global > SHOAL_SAMPLE_ROWS) /* or else the sample has every value */
        TRY(choose_edges(world, work, columns, false));
    TRY(choose_edges(world, work, columns, true));
    for (int64_t slot = 0; slot < slots; slot++)
        if (columns->edge_counts[slot])
            lengths[column_in(work, columns, slot)] = columns->edge_counts[slot];
    for (int64_t own = 0; own < columns->each; own++) {
        const int64_t count = columns->edge_counts[world->rank * columns->each + own];
        if (count &&
            SHOAL_MAKE_ROOM(work->arena, work->edges, work->edge_room, work->edge_count + count)) {
            memcpy(work->edges + work->edge_count, columns->edges + own * SHOAL_MOST_EDGES,
                   (size_t)count * sizeof *work->edges);
            work->edge_count += count;
        }
    }
    return shoal_agree(world);
}

static shoal_status learn_batches(learning *work, int64_t *lengths) {
    shoal_world *world = work->arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_table *table = work->table;
    const int64_t run = shoal_pieces(table->columns, world->size);
    const int64_t each = shoal_min(
        run, table->is_sparse ? SPARSE_BATCH : shoal_pieces(BATCH_TALLIES, work->most_listed));
    batch columns = {.each = each,
                     .edge_counts = SHOAL_NEW(scratch, int64_t, each * world->size),
                     .edges = SHOAL_NEW(scratch, double, each *SHOAL_MOST_EDGES)};
    work->edge_room = table->is_sparse ? 0 : run * shoal_min(table->rows.global, SHOAL_MOST_EDGES);
    work->edges = SHOAL_RESERVE(work->arena, double, work->edge_room);
    TRY(shoal_agree(world));
    for (; columns.done < run; columns.done += each)
        TRY(learn_batch(work, &columns, lengths));
    return SHOAL_OK;
}

/* The survey's memory is released before the edges are shared. */
static shoal_status survey_and_choose(learning *work, int64_t *lengths) {
    SHOAL_SCRATCH(scratch, work->arena->world);
    int64_t *sampled = SHOAL_NEW(scratch, int64_t, SHOAL_SAMPLE_ROWS + 1);
    TRY(shoal_agree(scratch->world));
    choose_sample(&work->table->rows, sampled);
    TRY((work->table->is_sparse ? shoal_survey_sparse : shoal_survey_dense)(
        scratch, work->table, sampled, &work->survey));
    return learn_batches(work, lengths);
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
    int64_t *ends = SHOAL_NEW(arena, int64_t, table->columns);
    TRY(survey_and_choose(&work, ends));
    for (int64_t column = 1; column < table->columns; column++)
        ends[column] += ends[column - 1];
    const double *edges =
        shoal_shared_copy(arena, shoal_start_of(ends, table->columns), work.edges,
                          shoal_start_of(ends, first_owned(world, table->columns, world->rank)),
                          work.edge_count, sizeof *edges);
    TRY(shoal_agree(world));
    *binning = (shoal_binning){.columns = table->columns, .ends = ends, .edges = edges};
    return shoal_rebin_categories(arena, table, binning);
}
