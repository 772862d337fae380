#include "algorithms/trees/sharded/stripe.h"

#include <string.h>

/* With no histogram to subtract from, both children of a split are summed. That costs too much
 * with more rows, or where histograms stay in the cache. */
enum { MOST_ROWS = (1 << 15) - 1, LEAST_CELLS = 1 << 19, LANES = SHOAL_GROUP_LANES };

struct shoal_stripe {
    shoal_world *world;
    const shoal_summing *summing;
    const shoal_column_group *groups; /* this rank's */
    uint8_t *bins;                    /* group x row x lane */

    /* By global row. A place in the batch counts from 1, and is 0 for a row that is not in it. */
    int32_t *amounts, *weights, *labels, *places;

    /* The batch's rows, in a run for each node and class, and their words in a plane for each. */
    uint32_t *rows;
    uint64_t *words;
    int64_t *run_ends;
    uint64_t *cells;
};

bool shoal_suits_stripes(const shoal_shard *shard, int64_t classes) {
    return !shard->sparse.starts && shard->grouping.bundle_count == 0 &&
           shard->rows.global <= MOST_ROWS &&
           shard->grouping.cells * shoal_outputs(classes) >= LEAST_CELLS;
}

/* From each rank in turn comes a run of its rows for each of this one's groups. */
static shoal_status send_bins(shoal_arena *arena, const shoal_shard *shard, const int64_t *bounds,
                              shoal_parcel *received) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t local = shard->rows.local, groups = shard->grouping.group_count;
    uint8_t *sent = SHOAL_NEW(scratch, uint8_t, groups * local * LANES);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    TRY(shoal_agree(world));
    for (int64_t group = 0; group < groups; group++) {
        const uint8_t *panel = shard->panels + shoal_panel_offset(shard, group);
        for (int64_t row = 0; row < local; row++)
            memcpy(sent + (group * local + row) * LANES, panel + row * SHOAL_PANEL_BYTES, LANES);
    }
    for (int rank = 0; rank < world->size; rank++)
        counts[rank] = (bounds[rank + 1] - bounds[rank]) * local;
    return shoal_exchange(arena, sent, counts, LANES, received);
}

static shoal_status gather_bins(shoal_arena *arena, const shoal_shard *shard, const int64_t *bounds,
                                uint8_t **bins) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t rows = shard->rows.global, groups = bounds[world->rank + 1] - bounds[world->rank];
    shoal_parcel received;
    TRY(send_bins(scratch, shard, bounds, &received));
    *bins = SHOAL_NEW(arena, uint8_t, groups * rows * LANES);
    TRY(shoal_agree(world));
    const uint8_t *run = received.items;
    for (int rank = 0; rank < world->size; rank++) {
        const shoal_partition theirs = shoal_partition_of(rows, rank, world->size);
        for (int64_t group = 0; group < groups; group++, run += theirs.local * LANES)
            memcpy(*bins + (group * rows + theirs.first) * LANES, run,
                   (size_t)theirs.local * LANES);
    }
    return SHOAL_OK;
}

shoal_status shoal_new_stripe(shoal_arena *arena, const shoal_summing *summing,
                              const int64_t *bounds, shoal_stripe **stripe) {
    const shoal_shard *shard = summing->shard;
    const int64_t rows = shard->rows.global, classes = shoal_outputs(summing->classes);
    shoal_stripe *made = *stripe = SHOAL_NEW(arena, shoal_stripe, 1);
    TRY(shoal_agree(arena->world));
    *made = (shoal_stripe){
        .world = arena->world,
        .summing = summing,
        .groups = shard->grouping.groups + bounds[arena->world->rank],
        .amounts = SHOAL_NEW(arena, int32_t, rows),
        .weights = SHOAL_NEW(arena, int32_t, rows),
        .labels = SHOAL_NEW(arena, int32_t, rows),
        .places = SHOAL_NEW(arena, int32_t, rows),
        .rows = SHOAL_NEW(arena, uint32_t, rows),
        .words = SHOAL_NEW(arena, uint64_t, SHOAL_MOST_CELL_WORDS * rows),
        .run_ends = SHOAL_NEW(arena, int64_t, SHOAL_MOST_SUMMED * classes),
        .cells = SHOAL_NEW(arena, uint64_t, classes * SHOAL_MOST_CELL_WORDS * SHOAL_STRIPE_PLANE)};
    return gather_bins(arena, shard, bounds, &made->bins);
}

static void gather_target(const shoal_stripe *stripe, const int32_t *own, int32_t *all) {
    const shoal_partition rows = stripe->summing->shard->rows;
    memset(all, 0, (size_t)rows.global * sizeof *all);
    if (rows.local)
        memcpy(all + rows.first, own, (size_t)rows.local * sizeof *all);
    SHOAL_ALLREDUCE(stripe->world, all, rows.global, SHOAL_ADD);
}

static void gather_targets(const shoal_stripe *stripe) {
    const shoal_summing *summing = stripe->summing;
    if (summing->classes)
        gather_target(stripe, summing->targets.labels, stripe->labels);
    else
        gather_target(stripe, summing->targets.amounts, stripe->amounts);
    if (summing->packing.has_weights)
        gather_target(stripe, summing->targets.weights, stripe->weights);
}

static void gather_places(const shoal_stripe *stripe, const shoal_sought_node *batch,
                          int64_t count) {
    const shoal_partition rows = stripe->summing->shard->rows;
    memset(stripe->places, 0, (size_t)rows.global * sizeof *stripe->places);
    for (int32_t place = 0; place < count; place++)
        for (int64_t i = 0; i < batch[place].count; i++)
            stripe->places[rows.first + batch[place].rows[i]] = 1 + place;
    SHOAL_ALLREDUCE(stripe->world, stripe->places, rows.global, SHOAL_ADD);
}

void shoal_gather_batch(shoal_stripe *stripe, const shoal_sought_node *batch, int64_t count) {
    const shoal_summing *summing = stripe->summing;
    const int64_t rows = summing->shard->rows.global, classes = shoal_outputs(summing->classes);
    if (batch->node == 0)
        gather_targets(stripe);
    gather_places(stripe, batch, count);
    int64_t listed = 0;
    for (int64_t run = 0; run < count * classes; run++) {
        stripe->run_ends[run] = listed;
        listed += batch[run / classes].sums[run % classes].rows;
    }
    for (uint32_t row = 0; row < rows; row++)
        if (stripe->places[row]) {
            const int64_t run = (stripe->places[row] - 1) * classes + stripe->labels[row];
            stripe->rows[stripe->run_ends[run]++] = row;
        }
    for (int word = 0; word < summing->packing.words; word++) {
        const shoal_listed_words list = {stripe->rows, stripe->words + word * rows, listed,
                                         summing->classes ? NULL : stripe->amounts,
                                         summing->packing.has_weights ? stripe->weights : NULL};
        SHOAL_KERNELS(bin_sums)->pack_rows(&summing->packing, word, &list);
    }
}

const uint64_t *shoal_sum_in_stripe(const shoal_stripe *stripe, int64_t place,
                                    const shoal_column_group *group) {
    const shoal_summing *summing = stripe->summing;
    const int64_t rows = summing->shard->rows.global, classes = shoal_outputs(summing->classes);
    const uint8_t *bins = stripe->bins + (group - stripe->groups) * rows * LANES;
    uint64_t *cells = stripe->cells;
    for (int64_t run = place * classes; run < (place + 1) * classes; run++) {
        const int64_t first = shoal_start_of(stripe->run_ends, run);
        for (int word = 0; word < summing->packing.words; word++, cells += SHOAL_STRIPE_PLANE) {
            const shoal_listed_words list = {stripe->rows + first,
                                             stripe->words + word * rows + first,
                                             .count = stripe->run_ends[run] - first};
            memset(cells, 0, (size_t)group->bins * LANES * sizeof *cells);
            SHOAL_KERNELS(bin_sums)->add_group(&list, bins, cells);
        }
    }
    return stripe->cells;
}
