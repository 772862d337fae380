#include "algorithms/trees/sharded/finder.h"

#include "algorithms/trees/sharded/kept_roots.h"
#include "algorithms/trees/sharded/stripe.h"
#include "mpi/scattered_sum.h"

#include <string.h>

enum {
    BATCH_CELLS = 1 << 19, /* so that a batch stays in the cache until it is read */
    KEPT_CELLS = 1 << 25,  /* over all ranks; past that, both children are summed */
    STRETCH_CELLS = 2048,  /* that are totalled, subtracted and searched at a time */
    MOST_CELLS = 1 << 29,
};

/* What the rank that has a node's best split tells the others. */
typedef struct finding {
    shoal_bin_split split;
    shoal_cell_sums left[];
} finding;

/* The cells of consecutive groups, in each plane. */
typedef struct histogram_part {
    const shoal_column_group *groups;
    int64_t group_count;
    int64_t first_cell, plane; /* of the first group, and the distance between planes */
} histogram_part;

struct shoal_finder {
    shoal_world *world;
    const shoal_summing *summing;
    const shoal_split_rules *rules;
    histogram_part part;
    shoal_search searches[2];

    shoal_stripe *stripe; /* NULL, or else it stands in for the sum and the pool */
    shoal_scattered_sum *sum;
    int64_t most_open, batch_planes, pool_planes;
    int64_t planes, most_summed; /* for this tree */
    uint64_t *pool;
    int64_t *unused, unused_count; /* a stack of histograms */

    uint64_t *merits, *best_merits, *findings;
    int64_t finding_words;
};

static int64_t first_cell_of(const shoal_grouping *grouping, int64_t group) {
    return group < grouping->group_count ? grouping->groups[group].first_cell : grouping->cells;
}

/* Each rank gets whole groups, with about equally many cells. Writes the bounds between ranks. */
static histogram_part share_groups(const shoal_world *world, const shoal_grouping *grouping,
                                   int64_t *group_bounds, int64_t *cell_bounds) {
    int64_t group = 0;
    for (int rank = 0; rank < world->size; rank++) {
        const int64_t end = grouping->cells * (rank + 1) / world->size;
        while (group < grouping->group_count &&
               grouping->groups[group].first_cell +
                       grouping->groups[group].bins * SHOAL_GROUP_LANES / 2 <=
                   end)
            group++;
        group_bounds[rank + 1] = group;
        cell_bounds[rank + 1] = first_cell_of(grouping, group);
    }
    const int64_t *groups = group_bounds + world->rank, *cells = cell_bounds + world->rank;
    return (histogram_part){grouping->groups + groups[0], groups[1] - groups[0], cells[0],
                            cells[1] - cells[0]};
}

static shoal_status open_pool(shoal_arena *arena, shoal_finder *finder,
                              const int64_t *cell_bounds) {
    const int64_t classes = finder->summing->classes,
                  cells = finder->summing->shard->grouping.cells;
    const int64_t planes = shoal_outputs(classes) * (SHOAL_MOST_CELL_WORDS - (classes > 0));
    if (planes * cells > MOST_CELLS)
        shoal_fail(finder->world,
                   "a histogram of all columns, bins and classes is too large; lower --bins");
    TRY(shoal_agree(finder->world));
    const int64_t summed = shoal_min(finder->most_open, SHOAL_MOST_SUMMED) * planes;
    finder->batch_planes = shoal_max(2 * planes, shoal_min(summed, BATCH_CELLS / cells));
    finder->pool_planes =
        finder->batch_planes + shoal_min(finder->most_open * planes, KEPT_CELLS / cells);
    finder->pool = SHOAL_RESERVE(arena, uint64_t, finder->pool_planes * finder->part.plane);
    finder->unused = SHOAL_NEW(arena, int64_t, finder->pool_planes / shoal_outputs(classes));
    return shoal_scattered_sum_new(arena, finder->batch_planes, cell_bounds, &finder->sum);
}

shoal_status shoal_new_finder(shoal_arena *arena, const shoal_summing *summing, int64_t most_open,
                              shoal_finder **finder) {
    shoal_world *world = arena->world;
    const shoal_grouping *grouping = &summing->shard->grouping;
    const int64_t sums = shoal_outputs(summing->classes);
    int64_t *group_bounds = SHOAL_NEW(arena, int64_t, world->size + 1);
    int64_t *cell_bounds = SHOAL_NEW(arena, int64_t, world->size + 1);
    shoal_finder *made = *finder = SHOAL_NEW(arena, shoal_finder, 1);
    TRY(shoal_agree(world));
    *made = (shoal_finder){
        .world = world,
        .summing = summing,
        .part = share_groups(world, grouping, group_bounds, cell_bounds),
        .most_open = most_open,
        .finding_words = (int64_t)((sizeof(finding) + (size_t)sums * sizeof(shoal_cell_sums)) / 8)};
    TRY(shoal_suits_stripes(summing->shard, summing->classes)
            ? shoal_new_stripe(arena, summing, group_bounds, &made->stripe)
            : open_pool(arena, made, cell_bounds));
    const int64_t most_sought = made->stripe
                                    ? SHOAL_MOST_SUMMED
                                    : 2 * shoal_min(made->batch_planes / sums, SHOAL_MOST_SUMMED);
    made->merits = SHOAL_NEW(arena, uint64_t, most_sought);
    made->best_merits = SHOAL_NEW(arena, uint64_t, most_sought);
    made->findings = SHOAL_NEW(arena, uint64_t, most_sought * made->finding_words);
    const bool has_categories = grouping->group_count && grouping->groups[0].has_categories;
    for (int i = 0; i < 2; i++)
        made->searches[i] =
            shoal_new_search(arena, made->stripe ? SHOAL_STRIPE_PLANE : made->part.plane,
                             summing->classes, has_categories);
    return shoal_agree(world);
}

int64_t shoal_reset_finder(shoal_finder *finder, const shoal_split_rules *rules) {
    finder->rules = rules;
    if (finder->stripe)
        return SHOAL_MOST_SUMMED;
    finder->planes = shoal_outputs(finder->summing->classes) * finder->summing->packing.words;
    finder->most_summed = shoal_min(finder->batch_planes / finder->planes, SHOAL_MOST_SUMMED);
    finder->unused_count =
        shoal_min(finder->pool_planes / finder->planes, finder->most_open + finder->most_summed);
    for (int64_t i = 0; i < finder->unused_count; i++)
        finder->unused[i] = finder->unused_count - 1 - i;
    return finder->most_summed;
}

void shoal_drop_histogram(shoal_finder *finder, int64_t histogram) {
    if (histogram != SHOAL_NO_HISTOGRAM)
        finder->unused[finder->unused_count++] = histogram;
}

static uint64_t *cells_of(const shoal_finder *finder, const shoal_sought_node *node) {
    return finder->pool + node->histogram * finder->planes * finder->part.plane;
}

static uint64_t *group_cells(const shoal_finder *finder, const shoal_sought_node *node,
                             const shoal_column_group *group) {
    return cells_of(finder, node) + (group->first_cell - finder->part.first_cell);
}

static finding *finding_of(const shoal_finder *finder, int64_t place) {
    return (finding *)(finder->findings + place * finder->finding_words);
}

/* The bin of a sparse column's zeros gets all that its other bins lack of the node's total. */
static void add_zeros(const shoal_shard *shard, const shoal_column_group *group, uint64_t total,
                      uint64_t *cells) {
    uint64_t stored[SHOAL_GROUP_LANES] = {0};
    for (int bin = 0; bin < group->bins; bin++)
        for (int lane = 0; lane < SHOAL_GROUP_LANES; lane++)
            stored[lane] += cells[bin * SHOAL_GROUP_LANES + lane];
    for (int lane = 0; lane < group->lanes; lane++)
        cells[shard->sparse.zero_bins[group->columns[lane]] * SHOAL_GROUP_LANES + lane] +=
            total - stored[lane];
}

/* Totals some groups of a summed node, and takes them from those of a sibling that follows it. */
static void total_groups(const shoal_finder *finder, const shoal_sought_node *node, int members,
                         int64_t summed, int64_t first, int64_t end) {
    const histogram_part *part = &finder->part;
    const shoal_cell_packing *packing = &finder->summing->packing;
    const shoal_shard *shard = finder->summing->shard;
    const shoal_column_group *last = &part->groups[end - 1];
    const int64_t start = part->groups[first].first_cell - part->first_cell;
    const int64_t count =
        last->first_cell + (int64_t)last->bins * SHOAL_GROUP_LANES - part->groups[first].first_cell;
    for (int64_t plane = 0; plane < finder->planes; plane++) {
        uint64_t *cells = cells_of(finder, node) + plane * part->plane;
        shoal_read_scattered(finder->sum, summed * finder->planes + plane, start, count,
                             cells + start);
        const uint64_t total = shoal_pack_sums(packing, node->sums[plane / packing->words],
                                               (int)(plane % packing->words));
        for (int64_t group = first; shard->sparse.starts && group < end; group++)
            add_zeros(shard, &part->groups[group], total,
                      cells + part->groups[group].first_cell - part->first_cell);
        if (members == 2)
            SHOAL_KERNELS(bin_sums)->subtract(
                cells_of(finder, node + 1) + plane * part->plane + start, cells + start, count);
    }
}

/* For a search that has a split. `cells` are its best group's. */
static void note_finding(const shoal_finder *finder, int64_t place, shoal_search *search,
                         const uint64_t *cells) {
    finding *found = finding_of(finder, place);
    shoal_end_search(search, cells, found->left);
    found->split = search->best;
    finder->merits[place] = search->merit;
}

/* A family is the `summed`-th summed node, at `place` in the batch, and any subtracted sibling. */
static void search_family(shoal_finder *finder, const shoal_sought_node *batch, int64_t place,
                          int members, int64_t summed) {
    const histogram_part *part = &finder->part;
    const shoal_sought_node *family = batch + place;
    for (int i = 0; i < members; i++)
        shoal_start_search(&finder->searches[i], finder->rules, &finder->summing->packing,
                           family[i].sums);
    for (int64_t first = 0, end = 0; first < part->group_count; first = end) {
        while (end < part->group_count &&
               part->groups[end].first_cell - part->groups[first].first_cell < STRETCH_CELLS)
            end++;
        total_groups(finder, family, members, summed, first, end);
        for (int i = 0; i < members; i++)
            for (int64_t group = first; family[i].is_searched && group < end; group++)
                shoal_search_group(&finder->searches[i], part->groups + group,
                                   group_cells(finder, family + i, part->groups + group));
    }
    for (int i = 0; i < members; i++) {
        shoal_search *search = &finder->searches[i];
        if (search->merit)
            note_finding(finder, place + i, search,
                         group_cells(finder, family + i, search->best_group));
    }
}

static void agree_on_splits(shoal_finder *finder, shoal_sought_node *batch, int64_t count) {
    memcpy(finder->best_merits, finder->merits, (size_t)count * sizeof *finder->merits);
    SHOAL_ALLREDUCE(finder->world, finder->best_merits, count, SHOAL_GREATEST);
    for (int64_t i = 0; i < count; i++)
        if (finder->merits[i] != finder->best_merits[i])
            memset(finding_of(finder, i), 0, (size_t)finder->finding_words * sizeof(uint64_t));
    SHOAL_ALLREDUCE(finder->world, finder->findings, count * finder->finding_words, SHOAL_OR);
    for (int64_t i = 0; i < count; i++) {
        batch[i].split = finder->best_merits[i] ? &finding_of(finder, i)->split : NULL;
        batch[i].left = finding_of(finder, i)->left;
    }
}

static void drop_spare_histograms(shoal_finder *finder, shoal_sought_node *batch, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!batch[i].split) {
            shoal_drop_histogram(finder, batch[i].histogram);
            batch[i].histogram = SHOAL_NO_HISTOGRAM;
        }
    for (int64_t i = 0; i < count && finder->unused_count < finder->most_summed; i++) {
        shoal_drop_histogram(finder, batch[i].histogram);
        batch[i].histogram = SHOAL_NO_HISTOGRAM;
    }
}

static void search_histograms(shoal_finder *finder, shoal_sought_node *batch, int64_t count) {
    const int64_t cells = finder->planes * finder->summing->shard->grouping.cells;
    int64_t summed = 0;
    for (int64_t i = 0; i < count; i++)
        if (batch[i].histogram == SHOAL_NO_HISTOGRAM)
            (batch[i].node ? shoal_sum_rows
                           : shoal_sum_root)(finder->summing, batch[i].rows, batch[i].count,
                                             shoal_scattered_terms(finder->sum) + summed++ * cells);
    shoal_scatter_sums(finder->sum, summed * finder->planes);
    for (int64_t i = 0, family = 0; i < count; family++) {
        const int members = 1 + (i + 1 < count && batch[i + 1].histogram != SHOAL_NO_HISTOGRAM);
        batch[i].histogram = finder->unused[--finder->unused_count];
        search_family(finder, batch, i, members, family);
        i += members;
    }
}

static void search_stripe(shoal_finder *finder, const shoal_sought_node *batch, int64_t count) {
    const histogram_part *part = &finder->part;
    shoal_search *search = finder->searches;
    shoal_gather_batch(finder->stripe, batch, count);
    for (int64_t place = 0; place < count; place++) {
        shoal_start_search(search, finder->rules, &finder->summing->packing, batch[place].sums);
        for (const shoal_column_group *group = part->groups;
             group < part->groups + part->group_count; group++)
            shoal_search_group(search, group, shoal_sum_in_stripe(finder->stripe, place, group));
        if (search->merit)
            note_finding(finder, place, search,
                         shoal_sum_in_stripe(finder->stripe, place, search->best_group));
    }
}

void shoal_find_splits(shoal_finder *finder, shoal_sought_node *batch, int64_t count) {
    memset(finder->merits, 0, (size_t)count * sizeof *finder->merits);
    if (finder->stripe)
        search_stripe(finder, batch, count);
    else
        search_histograms(finder, batch, count);
    agree_on_splits(finder, batch, count);
    drop_spare_histograms(finder, batch, count);
}
