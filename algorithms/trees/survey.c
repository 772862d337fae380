/* Learns a binning. Columns are taken a batch at a time. Every rank surveys its rows and sends
 * what it found to the column's owner, which chooses the edges from either
 *
 *   - all distinct values, if there are few enough for a bin each; or
 *   - a sample of the rows, and the least and greatest value of every block.
 *
 * Neither depends on the number of ranks. */
#include "algorithms/trees/edges.h"

#include "mpi/random.h"

#include <math.h>
#include <string.h>

enum { BATCH = 16, SAMPLE_ROWS = 1 << 14, SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS };

/* The distinct values of a column's own rows, until there are too many for a bin each. */
typedef struct value_set {
    int64_t count;
    double slots[SLOTS]; /* NaN where free */
} value_set;

typedef struct findings {
    value_set distinct;
    shoal_tally *tallies;
    int64_t count;
} findings;

typedef struct survey {
    const shoal_table *table;
    const shoal_rows *rows;
    int64_t bins;
    int64_t *sampled; /* local rows, rising, and then one beyond all */
    findings *found;  /* BATCH of them */
    double *values;   /* one column of a block */
} survey;

/* One row from each of equal stretches, so that periodic data is sampled fairly. */
static int64_t choose_sample(const shoal_partition *rows, int64_t *sampled) {
    const int64_t size = shoal_min(rows->global, SAMPLE_ROWS);
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_ALGORITHM, 0);
    int64_t count = 0;
    for (int64_t i = 0; i < size; i++) {
        const int64_t start = i * rows->global / size, end = (i + 1) * rows->global / size;
        const int64_t row = start + shoal_random_below(&random, end - start) - rows->first;
        if (row >= 0 && row < rows->local)
            sampled[count++] = row;
    }
    sampled[count] = INT64_MAX;
    return count;
}

static void note_distinct(value_set *set, const double *values, int64_t count) {
    for (int64_t i = 0; i < count && set->count <= SHOAL_LAST_BIN; i++) {
        const double value = values[i] + 0.0; /* which turns -0 into 0 */
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        uint64_t slot = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
        if (set->slots[slot] == value || isnan(value))
            continue;
        while (!isnan(set->slots[slot]) && set->slots[slot] != value)
            slot = (slot + 1) % SLOTS;
        set->count += set->slots[slot] != value;
        set->slots[slot] = value;
    }
}

static void note_value(findings *found, double value, int64_t rows) {
    if (isfinite(value))
        found->tallies[found->count++] = (shoal_tally){value + 0.0, rows};
}

static void note_extremes(findings *found, const double *values, int64_t count) {
    double least = HUGE_VAL, greatest = -HUGE_VAL;
    for (int64_t i = 0; i < count; i++) {
        least = values[i] < least ? values[i] : least;
        greatest = values[i] > greatest ? values[i] : greatest;
    }
    note_value(found, least, 0);
    note_value(found, greatest, 0);
}

static void survey_rows(const survey *work, int64_t first_column, int64_t columns) {
    for (findings *found = work->found; found < work->found + columns; found++) {
        found->count = found->distinct.count = 0;
        for (int slot = 0; slot < SLOTS; slot++)
            found->distinct.slots[slot] = (double)NAN;
    }
    const shoal_partition *rows = &work->table->rows;
    const int64_t *sampled = work->sampled;
    for (int64_t first = 0; first < rows->local; first += rows->block) {
        const shoal_rows block =
            shoal_rows_slice(work->rows, first, shoal_min(rows->block, rows->local - first));
        const int64_t *row = sampled;
        for (int64_t i = 0; i < columns; i++) {
            shoal_read_column(&block, first_column + i, work->values);
            note_distinct(&work->found[i].distinct, work->values, block.count);
            note_extremes(&work->found[i], work->values, block.count);
            for (row = sampled; *row < first + block.count; row++)
                note_value(&work->found[i], work->values[*row - first], 1);
        }
        sampled = row;
    }
}

static int owner_of(const shoal_world *world, int64_t column) {
    return (int)(column % world->size);
}

/* Sends a column's tallies to its owner. */
static shoal_status collect(shoal_arena *arena, int64_t column, const shoal_tally *tallies,
                            int64_t count, shoal_parcel *all) {
    int64_t *counts = SHOAL_NEW(arena, int64_t, arena->world->size);
    TRY(shoal_agree(arena->world));
    counts[owner_of(arena->world, column)] = count;
    return shoal_exchange(arena, tallies, counts, sizeof *tallies, all);
}

static shoal_status collect_distinct(shoal_arena *arena, int64_t column, const value_set *set,
                                     shoal_parcel *all) {
    shoal_tally tallies[SHOAL_BINS];
    int64_t count = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        if (!isnan(set->slots[slot]))
            tallies[count++] = (shoal_tally){set->slots[slot], 0};
    return collect(arena, column, tallies, count, all);
}

static void merge(shoal_arena *arena, shoal_parcel *parcel) {
    shoal_tally *spare = SHOAL_NEW(arena, shoal_tally, parcel->count);
    parcel->count = spare ? shoal_merge_tallies(parcel->items, parcel->count, spare) : 0;
    shoal_release(arena, spare);
}

/* Gives the number of edges. */
static int64_t choose(shoal_arena *arena, const survey *work, int64_t column,
                      shoal_parcel *distinct, shoal_parcel *sample, double *edges) {
    const bool has_categories = work->table->column[column].categories.count > 0;
    merge(arena, distinct);
    shoal_parcel *known = distinct;
    if (distinct->count > (has_categories ? SHOAL_MOST_EDGES : work->bins)) {
        merge(arena, sample);
        known = sample;
    }
    return has_categories ? shoal_choose_categories(known->items, known->count, edges)
                          : shoal_choose_edges(known->items, known->count, work->bins, edges);
}

/* Adds the batch's edges to `edges` on every rank, and sets its `ends`. */
static shoal_status learn_batch(shoal_world *world, const survey *work, int64_t first,
                                int64_t *ends, double *edges) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t columns = shoal_min(BATCH, work->table->columns - first);
    survey_rows(work, first, columns);
    shoal_parcel distinct[BATCH], sample[BATCH];
    for (int64_t i = 0; i < columns; i++) {
        const findings *found = &work->found[i];
        TRY(collect_distinct(scratch, first + i, &found->distinct, &distinct[i]));
        TRY(collect(scratch, first + i, found->tallies, found->count, &sample[i]));
    }
    double chosen[BATCH][SHOAL_MOST_EDGES] = {0};
    int64_t counts[BATCH] = {0};
    for (int64_t i = 0; i < columns; i++)
        if (owner_of(world, first + i) == world->rank)
            counts[i] = choose(scratch, work, first + i, &distinct[i], &sample[i], chosen[i]);
    SHOAL_ALLREDUCE(world, counts, columns, SHOAL_ADD);
    shoal_allreduce(world, chosen, columns * SHOAL_MOST_EDGES, SHOAL_UINT64, SHOAL_OR);
    for (int64_t i = 0; i < columns; i++) {
        const int64_t start = shoal_start_of(ends, first + i);
        memcpy(edges + start, chosen[i], (size_t)counts[i] * sizeof *edges);
        ends[first + i] = start + counts[i];
    }
    return shoal_agree(world);
}

shoal_status shoal_learn_binning(shoal_arena *arena, const shoal_table *table,
                                 const shoal_rows *rows, int64_t bins, shoal_binning *binning) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const survey work = {.table = table,
                         .rows = rows,
                         .bins = bins,
                         .sampled = SHOAL_NEW(scratch, int64_t, SAMPLE_ROWS + 1),
                         .found = SHOAL_NEW(scratch, findings, BATCH),
                         .values = SHOAL_NEW(scratch, double, table->rows.block)};
    int64_t *ends = SHOAL_NEW(arena, int64_t, table->columns);
    double *edges = SHOAL_NEW(arena, double, table->columns *SHOAL_MOST_EDGES);
    TRY(shoal_agree(world));
    const int64_t room = choose_sample(&table->rows, work.sampled) +
                         2 * shoal_pieces(table->rows.local, table->rows.block);
    for (int i = 0; i < BATCH; i++)
        work.found[i].tallies = SHOAL_NEW(scratch, shoal_tally, room);
    TRY(shoal_agree(world));
    for (int64_t first = 0; first < table->columns; first += BATCH)
        TRY(learn_batch(world, &work, first, ends, edges));
    *binning = (shoal_binning){.columns = table->columns, .ends = ends, .edges = edges};
    return SHOAL_OK;
}
