/* Each node gets a run of trees in proportion to its ranks, and each of those takes the next tree
 * whenever it is free. A tree depends only on the seed and its number, not on who grows it. */
#include "algorithms/trees/forest/plantation.h"

#include "algorithms/trees/forest/bag.h"
#include "algorithms/trees/joint/joint_grower.h"
#include "algorithms/trees/model/packed.h"
#include "algorithms/trees/model/prune.h"
#include "mpi/messages.h"
#include "mpi/shared.h"
#include "mpi/stop.h"

#include <math.h>
#include <stdatomic.h>

/* One rank's part in growing the trees. */
typedef struct plantation {
    shoal_arena *arena;
    shoal_checkpoints *checkpoints;
    const shoal_binned_table *table;
    const shoal_tree_settings *settings;
    shoal_growth growth;
    int64_t trees;
    uint64_t seed;
    uint8_t *draws;
    double *gains;
    int64_t *importance; /* in fixed point, so that the order of the trees does not matter */

    shoal_tree *grown;  /* by number: those that this rank has */
    int64_t first, end; /* the node's trees */
    int64_t *wanted;    /* the trees that no earlier run has grown */
    int64_t wanted_count;
} plantation;

/* The ranks of the nodes before this one. */
static int64_t ranks_before(shoal_world *world) {
    int nodes[world->size];
    shoal_allgather(world, &world->node, sizeof world->node, nodes);
    int64_t before = 0;
    for (int rank = 0; rank < world->size; rank++)
        before += nodes[rank] < world->node;
    return before;
}

static void list_plantation(shoal_state *state, void *context) {
    plantation *work = context;
    shoal_world *world = work->arena->world;
    const int64_t columns = work->table->columns;
    SHOAL_ALLREDUCE(world, work->importance, columns, SHOAL_ADD);
    SHOAL_KEEP(state, "importance", work->importance, columns);
    if (world->rank)
        memset(work->importance, 0, (size_t)columns * sizeof *work->importance);
    shoal_checkpoint_trees(state, work->arena, work->grown, work->trees);
}

static shoal_status offer_checkpoint(plantation *work) {
    TRY(shoal_offer_checkpoint(work->checkpoints,
                               &(shoal_resumable){"trees", list_plantation, work}));
    return shoal_agree(work->arena->world);
}

/* Lists the trees that are wanted, and cuts the forest into runs that have equal numbers of them
 * for each rank. Of the restored trees, a node's first rank keeps those in the node's run. */
static void share_out_trees(plantation *work, int64_t *own_first, int64_t *own_end) {
    shoal_world *world = work->arena->world;
    for (int64_t tree = 0; tree < work->trees; tree++)
        if (work->grown[tree].node_count == 0)
            work->wanted[work->wanted_count++] = tree;
    work->wanted[work->wanted_count] = work->trees;
    const int64_t before = ranks_before(world);
    *own_first = work->wanted_count * before / world->size;
    *own_end = work->wanted_count * (before + world->node_size) / world->size;
    work->first = before ? work->wanted[*own_first] : 0;
    work->end = work->wanted[*own_end];
    for (int64_t tree = 0; tree < work->trees; tree++)
        if (world->node_rank || tree < work->first || tree >= work->end)
            work->grown[tree] = (shoal_tree){0};
}

/* Every tree that gains anything has an equal say. */
static void credit_gains(plantation *work) {
    double total = 0;
    for (int64_t column = 0; column < work->table->columns; column++)
        total += work->gains[column];
    for (int64_t column = 0; column < work->table->columns; column++) {
        if (isnormal(total))
            work->importance[column] += (int64_t)(work->gains[column] / total * 0x1p40);
        work->gains[column] = 0;
    }
}

/* Draws a tree's bag, and gives the stream for its columns. */
static shoal_random start_tree(const plantation *work, int64_t index) {
    if (work->draws)
        shoal_draw_bag(work->table, work->seed, index, work->table->first_row, work->table->rows,
                       work->draws);
    return shoal_random_stream(work->seed, SHOAL_FOR_FEATURES, (uint64_t)index);
}

/* A tree that is to be pruned need not last. */
static shoal_arena *arena_for_tree(const plantation *work, shoal_arena *scratch) {
    return work->settings->prune > 0 ? scratch : work->arena;
}

static void adopt_tree(plantation *work, int64_t index, shoal_tree tree) {
    if (work->settings->prune > 0)
        tree = shoal_prune_tree(work->arena, &tree, work->growth.criterion, work->settings->prune,
                                work->table->columns, work->gains);
    work->grown[index] = tree;
    credit_gains(work);
}

static void show_progress(const plantation *work, int64_t done, int64_t of) {
    shoal_progress(work->arena->world, "trees",
                   work->trees - work->wanted_count + done * work->wanted_count / of, work->trees);
}

/* Grows wanted trees `first` to `end`. The ranks meet only when a checkpoint is due. */
static shoal_status grow_apart(plantation *work, int64_t first, int64_t end) {
    shoal_world *world = work->arena->world;
    SHOAL_SCRATCH(scratch, world);
    _Atomic int64_t *taken = SHOAL_NEW_SHARED(scratch, _Atomic int64_t, 1);
    shoal_grower *grower = shoal_new_grower(scratch, work->table, work->growth);
    TRY(shoal_agree(world));
    if (work->checkpoints)
        shoal_catch_term(); /* trees are finished well before the first offer */
    for (bool has_more = true; shoal_total(world, has_more);) {
        if (work->checkpoints)
            shoal_start_relaying_stops(world);
        while (has_more && !shoal_has_failed(world)) {
            const int64_t next = first + atomic_fetch_add(taken, 1);
            has_more = next < end;
            if (!has_more)
                break;
            SHOAL_SCRATCH(unpruned, world);
            show_progress(work, next - first, end - first);
            const shoal_random random = start_tree(work, work->wanted[next]);
            adopt_tree(work, work->wanted[next],
                       shoal_grow_tree(arena_for_tree(work, unpruned), grower, work->draws, random,
                                       work->gains));
            if (shoal_is_checkpoint_due(work->checkpoints))
                break;
        }
        if (work->checkpoints)
            shoal_finish_relaying_stops();
        TRY(offer_checkpoint(work));
    }
    return SHOAL_OK;
}

/* Grows all wanted trees in turn. Those from `first` to `end` go round this node's ranks. */
static shoal_status grow_together(plantation *work, int64_t first, int64_t end) {
    shoal_world *world = work->arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_joint_grower *grower = NULL;
    TRY(shoal_new_joint_grower(scratch, work->table, work->growth, &grower));
    for (int64_t next = 0; next < work->wanted_count; next++) {
        SHOAL_SCRATCH(unpruned, world);
        show_progress(work, next, work->wanted_count);
        const bool is_own =
            next >= first && next < end && next % world->node_size == world->node_rank;
        const int owner = (int)shoal_total(world, is_own ? world->rank : 0);
        shoal_tree tree;
        TRY(shoal_grow_jointly(arena_for_tree(work, unpruned), grower, work->draws,
                               start_tree(work, work->wanted[next]), owner, work->gains, &tree));
        if (is_own)
            adopt_tree(work, work->wanted[next], tree);
        TRY(offer_checkpoint(work));
    }
    return SHOAL_OK;
}

shoal_status shoal_plant_trees(shoal_fitting *fitting, const shoal_binned_table *table,
                               shoal_growth growth, shoal_averaging averaging,
                               shoal_ensemble *model) {
    shoal_world *world = fitting->world;
    SHOAL_SCRATCH(scratch, world);
    plantation work = {.arena = scratch,
                       .checkpoints = fitting->checkpoints,
                       .table = table,
                       .settings = fitting->settings,
                       .growth = growth,
                       .trees = averaging.trees,
                       .seed = fitting->seed,
                       .draws =
                           averaging.is_bagged ? SHOAL_NEW(scratch, uint8_t, table->rows) : NULL,
                       .gains = SHOAL_NEW(scratch, double, table->columns),
                       .importance = SHOAL_NEW(scratch, int64_t, table->columns),
                       .grown = SHOAL_NEW(scratch, shoal_tree, averaging.trees),
                       .wanted = SHOAL_NEW(scratch, int64_t, averaging.trees + 1)};
    double *importance = SHOAL_NEW(fitting->arena, double, table->columns);
    TRY(shoal_agree(world));
    TRY(shoal_resume(work.checkpoints, &(shoal_resumable){"trees", list_plantation, &work}, NULL));
    int64_t first = 0, end = 0;
    share_out_trees(&work, &first, &end);
    TRY((table->shards ? grow_together : grow_apart)(&work, first, end));
    shoal_progress(world, "trees", averaging.trees, averaging.trees);
    SHOAL_ALLREDUCE(world, work.importance, table->columns, SHOAL_ADD);
    for (int64_t column = 0; column < table->columns; column++)
        importance[column] = (double)work.importance[column];
    shoal_set_importance(model, importance);
    model->trees = averaging.trees;
    model->leaf_classes = table->classes;
    TRY(shoal_gather_trees(fitting->arena, work.grown, work.first, work.end, model));
    return shoal_drop_untested_edges(fitting->arena, model);
}
