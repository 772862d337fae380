/* The trunk is grown on targets and weights that were rounded once, for the whole table. It takes
 * no split that gains too little to tell from that rounding, and leaves such a node to a twig,
 * which rounds afresh at each node. No leaf's value is taken from rounded numbers. */
#include "algorithms/trees/single/trunk.h"

#include "algorithms/trees/model/graft.h"
#include "algorithms/trees/model/reserves.h"
#include "algorithms/trees/sharded/rounding.h"
#include "algorithms/trees/sharded/store.h"
#include "algorithms/trees/single/twigs.h"
#include "mpi/exact_sum.h"

#include <math.h>

enum {
    TWIG_ROWS_PER_CLASS = 1536,
    SPARSE_TWIG_ROWS_PER_CLASS = 512,
    LEAST_TWIGS = 8,
    LEAST_ROUNDED_GAIN = 1 << 10
};

typedef struct trunk {
    shoal_handover rows;
    shoal_growth growth;
    int64_t classes, twig_rows;
    bool is_rounded;
    shoal_grown_tree grown;

    shoal_twig *twigs; /* in the order of their nodes */
    int64_t twig_count;
    int64_t *places;
    shoal_ensemble subtrees;
    double **totals; /* by node, for large rounded leaves: see total_leaf */
} trunk;

/* Histograms grow with the classes. A sparse tree is deep, so its twigs cost more for each row. */
static int64_t most_twig_rows(const shoal_table *table, int64_t classes) {
    const int64_t per_class = table->is_sparse ? SPARSE_TWIG_ROWS_PER_CLASS : TWIG_ROWS_PER_CLASS;
    return shoal_min(table->rows.global / LEAST_TWIGS, per_class * shoal_max(classes, 2));
}

static shoal_status grow_trunk(shoal_arena *arena, trunk *work) {
    shoal_world *world = arena->world;
    const shoal_table *table = work->rows.table;
    shoal_rounding rounding = shoal_new_rounding(arena, table, work->rows.has_weights);
    TRY(shoal_agree(world));
    shoal_round_targets(world, &rounding, table->weights);
    shoal_sharded_grower *grower = NULL;
    const shoal_tree_limits limits = {work->classes, work->growth.depth, .leaves = INT64_MAX};
    TRY(shoal_new_sharded_grower(arena, work->rows.shard, limits, &grower));
    const shoal_criterion criterion = work->growth.criterion;
    const shoal_split_rules rules = {.kind = criterion == SHOAL_GINI      ? SHOAL_GINI_GAIN
                                             : criterion == SHOAL_ENTROPY ? SHOAL_ENTROPY_GAIN
                                                                          : SHOAL_SQUARES_GAIN,
                                     .min_leaf = work->growth.min_leaf,
                                     .min_node = work->twig_rows + 1,
                                     .least_gain = work->is_rounded ? LEAST_ROUNDED_GAIN : -1};
    TRY(shoal_grow_sharded(grower, &rounding.targets, &rules, &work->grown));
    work->rows.order = work->grown.order;
    return SHOAL_OK;
}

/* Gives a leaf's weight and then its values, and tells whether all its targets are equal. */
static shoal_status total_leaf(shoal_arena *arena, const trunk *work, const shoal_grown_node *leaf,
                               double **totals, bool *is_pure) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table *table = work->rows.table;
    const int64_t outputs = shoal_outputs(work->classes);
    shoal_exact_sum *sums = SHOAL_NEW(scratch, shoal_exact_sum, 1 + outputs);
    double *all = *totals = SHOAL_NEW(arena, double, 1 + outputs);
    TRY(shoal_agree(arena->world));
    const uint32_t *rows = work->grown.order + leaf->first;
    double reach[2] = {-HUGE_VAL, -HUGE_VAL}; /* up and down */
    for (int64_t i = 0; i < leaf->count; i++) {
        const double target = work->classes ? table->labels[rows[i]] : table->numbers[rows[i]];
        reach[0] = target > reach[0] ? target : reach[0];
        reach[1] = -target > reach[1] ? -target : reach[1];
    }
    SHOAL_ALLREDUCE(arena->world, reach, 2, SHOAL_GREATEST);
    *is_pure = reach[0] == -reach[1];
    const double unit =
        work->classes ? 1 : ldexp(1, ilogb(fmax(fmax(reach[0], reach[1]), DBL_MIN)));
    for (int64_t i = 0; i < leaf->count; i++) {
        const double weight = shoal_weight(table, rows[i]);
        shoal_exact_add(sums, weight);
        shoal_exact_add(&sums[work->classes ? 1 + table->labels[rows[i]] : 1],
                        work->classes ? weight : table->numbers[rows[i]] / unit * weight);
    }
    shoal_exact_totals(arena->world, sums, 1 + outputs, all);
    for (int64_t i = 1; i <= outputs; i++)
        all[i] = *is_pure && !work->classes ? reach[0] : all[i] / all[0] * unit;
    return SHOAL_OK;
}

/* -1 if the node has several. */
static int32_t only_class(const trunk *work, int64_t at) {
    for (int32_t label = 0; label < work->classes; label++)
        if (work->grown.class_weights[at * work->classes + label] == work->grown.nodes[at].weight)
            return label;
    return -1;
}

/* A small node's reserve is left to its twig. */
static bool has_reserve(const trunk *work, const shoal_grown_node *node) {
    return node->rows > work->twig_rows && node->depth > 0 &&
           node->depth < work->growth.reserved_levels;
}

static shoal_status find_twigs(shoal_arena *arena, trunk *work) {
    const int64_t nodes = work->grown.node_count;
    work->twigs = SHOAL_NEW(arena, shoal_twig, nodes);
    work->places = SHOAL_NEW(arena, int64_t, nodes);
    work->totals = SHOAL_NEW(arena, double *, nodes);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < nodes; at++) {
        const shoal_grown_node *node = &work->grown.nodes[at];
        if (node->left && !has_reserve(work, node))
            continue;
        const bool is_small = node->rows <= work->twig_rows;
        const bool may_grow = node->depth < work->growth.depth && only_class(work, at) < 0 &&
                              node->rows / 2 >= work->growth.min_leaf;
        bool is_pure = false;
        if (work->is_rounded && !is_small)
            TRY(total_leaf(arena, work, node, &work->totals[at], &is_pure));
        if (node->left)
            continue;
        if (is_small ? may_grow || work->is_rounded : may_grow && work->is_rounded && !is_pure)
            work->twigs[work->twig_count++].node = node;
    }
    return SHOAL_OK;
}

static void end_leaf(const trunk *work, int64_t at, shoal_builder *builder, int32_t open) {
    const double *totals = work->totals[at];
    const double weight = totals ? totals[0] : (double)work->grown.nodes[at].weight;
    const int32_t label = only_class(work, at);
    if (label >= 0) {
        shoal_end_in_class(builder, open, label, weight);
        return;
    }
    double *values = shoal_end_in_values(builder, open, weight);
    for (int64_t i = 0; i < shoal_outputs(work->classes); i++)
        values[i] = totals ? totals[1 + i]
                           : (double)work->grown.class_weights[at * work->classes + i] / weight;
}

static shoal_tree join_twigs(shoal_arena *arena, const trunk *work) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t nodes = work->grown.node_count;
    shoal_builder *builder = shoal_new_builder(scratch, work->rows.table->columns, work->classes,
                                               2 * nodes + work->subtrees.cover_count);
    int32_t *open = SHOAL_NEW(scratch, int32_t, nodes);
    for (int64_t at = 0, twig = 0; at < nodes && !shoal_has_failed(arena->world); at++) {
        const shoal_grown_node *node = &work->grown.nodes[at];
        if (has_reserve(work, node))
            end_leaf(work, at, builder, shoal_open_reserve(builder, &open[at]));
        if (node->left) {
            open[node->left] = shoal_store_split(builder, open[at], &node->split);
            open[node->left + 1] = open[node->left] + 1;
        } else if (work->twigs[twig].node == node) {
            const shoal_tree subtree = shoal_ensemble_tree(&work->subtrees, work->places[twig++]);
            shoal_graft(arena->world, builder, open[at], &subtree);
        } else {
            end_leaf(work, at, builder, open[at]);
        }
    }
    return shoal_has_failed(arena->world) ? (shoal_tree){0} : shoal_finish_tree(arena, builder);
}

shoal_status shoal_grow_from_shards(shoal_arena *arena, const shoal_table *table, int64_t bins,
                                    shoal_growth growth, shoal_binning *binning,
                                    shoal_arena *tree_arena, shoal_tree *tree) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_shard shard;
    TRY(shoal_learn_shard(scratch, table, bins, arena, binning, &shard));
    const int64_t classes = table->target.categories.count;
    const bool has_weights = shoal_total(world, table->weights != NULL);
    trunk work = {.rows = {.table = table, .shard = &shard, .has_weights = has_weights},
                  .growth = growth,
                  .classes = classes,
                  .twig_rows = most_twig_rows(table, classes),
                  .is_rounded = has_weights || !classes};
    TRY(grow_trunk(scratch, &work));
    TRY(find_twigs(scratch, &work));
    if (work.twig_count)
        TRY(shoal_grow_twigs(scratch, &work.rows, binning, growth, work.twigs, work.twig_count,
                             work.places, &work.subtrees));
    *tree = world->rank == 0 ? join_twigs(tree_arena, &work) : (shoal_tree){0};
    return shoal_agree(world);
}
