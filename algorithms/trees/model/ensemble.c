#include "algorithms/trees/model/ensemble.h"

#include "algorithms/trees/model/packed.h"
#include "mpi/shared.h"

#include <string.h>

const shoal_field shoal_ensemble_fields[] = {
    {SHOAL_VECTOR(shoal_ensemble, importance, columns), .is_per_column = true,
     .help = "each column's share of the gain"},
    {SHOAL_SCALAR(shoal_ensemble, leaf_classes), .help = "classes in a leaf; 0 for a number"},
    {SHOAL_VECTOR(shoal_ensemble, edges, edge_count), .help = "the bounds between bins"},
    {SHOAL_VECTOR(shoal_ensemble, edge_ends, columns), .help = "where each column's edges end"},
    {SHOAL_VECTOR(shoal_ensemble, nodes, node_words), .help = "splits and leaves, packed"},
    {SHOAL_VECTOR(shoal_ensemble, link_bits, trees), .help = "how each tree's nodes are packed"},
    {SHOAL_VECTOR(shoal_ensemble, node_ends, trees), .help = "where each tree's nodes end"},
    {SHOAL_VECTOR(shoal_ensemble, values, value_count), .help = "leaves' class shares or numbers"},
    {SHOAL_VECTOR(shoal_ensemble, value_ends, trees), .help = "where each tree's values end"},
    {SHOAL_VECTOR(shoal_ensemble, sets, set_words), .help = "the sets of categories of splits"},
    {SHOAL_VECTOR(shoal_ensemble, set_ends, trees), .help = "where each tree's sets end"},
    {SHOAL_VECTOR(shoal_ensemble, bounds, bound_count), .help = "exact thresholds, by node"},
    {SHOAL_VECTOR(shoal_ensemble, bound_ends, trees), .help = "where each tree's bounds end"},
    {SHOAL_VECTOR(shoal_ensemble, base, outputs), .help = "what the trees add to"},
    {SHOAL_VECTOR(shoal_ensemble, votes, trees), .help = "the weight of each tree"},
    {SHOAL_VECTOR(shoal_ensemble, covers, cover_count), .help = "leaves' training weights, or 0"},
    {SHOAL_VECTOR(shoal_ensemble, cover_ends, trees), .help = "where each tree's covers end"},
    {SHOAL_VECTOR(shoal_ensemble, other_covers, other_cover_count),
     .help = "the weights that 0 stands for in covers"},
    {SHOAL_VECTOR(shoal_ensemble, other_cover_ends, trees),
     .help = "where each tree's other covers end"},
    {0}};

shoal_binning shoal_ensemble_binning(const shoal_ensemble *ensemble) {
    return (shoal_binning){
        .columns = ensemble->columns, .ends = ensemble->edge_ends, .edges = ensemble->edges};
}

void shoal_set_binning(shoal_ensemble *ensemble, const shoal_binning *binning) {
    ensemble->columns = binning->columns;
    ensemble->edge_ends = binning->ends;
    ensemble->edges = binning->edges;
    ensemble->edge_count = shoal_start_of(binning->ends, binning->columns);
}

/* Columns share alike if no split gained anything. */
void shoal_set_importance(shoal_ensemble *ensemble, double *gains) {
    double total = 0;
    for (int64_t column = 0; column < ensemble->columns; column++)
        total += gains[column];
    for (int64_t column = 0; column < ensemble->columns; column++)
        gains[column] = total > 0 ? gains[column] / total : 1 / (double)ensemble->columns;
    ensemble->importance = gains;
}

shoal_tree shoal_ensemble_tree(const shoal_ensemble *ensemble, int64_t index) {
    const int link_bits = ensemble->link_bits[index];
    return (shoal_tree){
        .classes = ensemble->leaf_classes,
        .node_count = shoal_length_of(ensemble->node_ends, index) / shoal_words_per_node(link_bits),
        .value_count = shoal_length_of(ensemble->value_ends, index),
        .set_count = shoal_length_of(ensemble->set_ends, index),
        .link_bits = link_bits,
        .words = ensemble->nodes + shoal_start_of(ensemble->node_ends, index),
        .values = ensemble->values + shoal_start_of(ensemble->value_ends, index),
        .sets = (const shoal_bin_set *)ensemble->sets + shoal_start_of(ensemble->set_ends, index),
        .bounds = ensemble->bound_count && shoal_length_of(ensemble->bound_ends, index)
                      ? ensemble->bounds + shoal_start_of(ensemble->bound_ends, index)
                      : NULL,
        .vote = ensemble->votes[index],
        .covers = ensemble->covers + shoal_start_of(ensemble->cover_ends, index),
        .other_covers = ensemble->other_covers + shoal_start_of(ensemble->other_cover_ends, index),
        .other_cover_count = shoal_length_of(ensemble->other_cover_ends, index)};
}

int64_t shoal_mark_tested_columns(const shoal_ensemble *ensemble, int32_t *is_marked) {
    int64_t count = 0;
    for (int64_t index = 0; index < ensemble->trees && 2 * count <= ensemble->columns; index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        for (int64_t at = 0; at < tree.node_count && 2 * count <= ensemble->columns; at++) {
            const int64_t column = shoal_node_column(shoal_node_at(&tree, at));
            count += !is_marked[column];
            is_marked[column] = 1;
        }
    }
    return count;
}

shoal_status shoal_drop_untested_edges(shoal_arena *arena, shoal_ensemble *ensemble) {
    SHOAL_SCRATCH(scratch, arena->world);
    int32_t *is_tested = SHOAL_NEW(scratch, int32_t, ensemble->columns);
    TRY(shoal_agree(arena->world));
    if (2 * shoal_mark_tested_columns(ensemble, is_tested) > ensemble->columns)
        return SHOAL_OK;
    int64_t kept = 0;
    for (int64_t column = 0; column < ensemble->columns; column++)
        kept += is_tested[column] * shoal_length_of(ensemble->edge_ends, column);
    int64_t *ends = SHOAL_NEW(arena, int64_t, ensemble->columns);
    double *edges = SHOAL_NEW(arena, double, kept);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < ensemble->columns; column++) {
        const int64_t count = is_tested[column] * shoal_length_of(ensemble->edge_ends, column);
        memcpy(edges + shoal_start_of(ends, column),
               ensemble->edges + shoal_start_of(ensemble->edge_ends, column),
               (size_t)count * sizeof *edges);
        ends[column] = shoal_start_of(ends, column) + count;
    }
    shoal_set_binning(ensemble, &(shoal_binning){ensemble->columns, ends, edges});
    return SHOAL_OK;
}

int64_t shoal_most_leaves(const shoal_ensemble *ensemble) {
    int64_t most = 0;
    for (int64_t index = 0; index < ensemble->trees; index++)
        most = shoal_max(most, shoal_length_of(ensemble->cover_ends, index));
    return most;
}

/* The trees that a node's ranks have between them. */
typedef struct tree_run {
    const shoal_tree *grown;
    int64_t first, end, all;
} tree_run;

/* Lays one part of all trees end to end. */
static shoal_status gather_part(shoal_arena *arena, tree_run run, shoal_tree_part which,
                                int64_t *ends, char **array) {
    shoal_world *world = arena->world;
    const size_t size = shoal_part_of(&(shoal_tree){0}, which).size;
    for (int64_t tree = run.first; tree < run.end; tree++)
        ends[tree] = run.grown ? shoal_part_of(&run.grown[tree], which).count : 0;
    SHOAL_ALLREDUCE(world, ends, run.all, SHOAL_ADD);
    for (int64_t tree = 1; tree < run.all; tree++)
        ends[tree] += ends[tree - 1];
    *array = shoal_new_shared(arena, ends[run.all - 1], size);
    TRY(shoal_agree(world));
    for (int64_t tree = run.first; run.grown && tree < run.end; tree++) {
        const shoal_span own = shoal_part_of(&run.grown[tree], which);
        if (own.count)
            memcpy(*array + (size_t)shoal_start_of(ends, tree) * size, own.items,
                   (size_t)own.count * size);
    }
    const int64_t start = shoal_start_of(ends, run.first);
    const int64_t count = world->node_rank == 0 ? shoal_start_of(ends, run.end) - start : 0;
    shoal_shared_publish(world, *array, start, count, size);
    return SHOAL_OK;
}

shoal_status shoal_gather_trees(shoal_arena *arena, const shoal_tree *grown, int64_t first,
                                int64_t end, shoal_ensemble *ensemble) {
    const int64_t trees = ensemble->trees;
    int64_t *ends[SHOAL_TREE_PARTS];
    for (shoal_tree_part which = 0; which < SHOAL_TREE_PARTS; which++)
        ends[which] = SHOAL_NEW(arena, int64_t, trees);
    int32_t *link_bits = SHOAL_NEW(arena, int32_t, trees);
    double *votes = SHOAL_NEW(arena, double, trees);
    if (!ensemble->base) {
        ensemble->outputs = shoal_outputs(ensemble->leaf_classes);
        ensemble->base = SHOAL_NEW(arena, double, ensemble->outputs);
    }
    TRY(shoal_agree(arena->world));
    for (int64_t tree = first; grown && tree < end; tree++) {
        link_bits[tree] = grown[tree].link_bits;
        votes[tree] = grown[tree].vote;
    }
    SHOAL_ALLREDUCE(arena->world, link_bits, trees, SHOAL_ADD);
    shoal_allreduce(arena->world, votes, trees, SHOAL_INT64, SHOAL_ADD); /* bits, added to zeros */
    char *arrays[SHOAL_TREE_PARTS];
    for (shoal_tree_part which = 0; which < SHOAL_TREE_PARTS; which++)
        TRY(gather_part(arena, (tree_run){grown, first, end, trees}, which, ends[which],
                        &arrays[which]));
    ensemble->link_bits = link_bits;
    ensemble->votes = votes;
    ensemble->nodes = (const void *)arrays[SHOAL_NODES];
    ensemble->node_ends = ends[SHOAL_NODES];
    ensemble->node_words = ends[SHOAL_NODES][trees - 1];
    ensemble->values = (const void *)arrays[SHOAL_VALUES];
    ensemble->value_ends = ends[SHOAL_VALUES];
    ensemble->value_count = ends[SHOAL_VALUES][trees - 1];
    ensemble->sets = (const void *)arrays[SHOAL_SETS];
    ensemble->set_ends = ends[SHOAL_SETS];
    ensemble->set_words = ends[SHOAL_SETS][trees - 1] * SHOAL_SET_WORDS;
    ensemble->bounds = (const void *)arrays[SHOAL_BOUNDS];
    ensemble->bound_ends = ends[SHOAL_BOUNDS];
    ensemble->bound_count = ends[SHOAL_BOUNDS][trees - 1];
    ensemble->covers = (const void *)arrays[SHOAL_COVERS];
    ensemble->cover_ends = ends[SHOAL_COVERS];
    ensemble->cover_count = ends[SHOAL_COVERS][trees - 1];
    ensemble->other_covers = (const void *)arrays[SHOAL_OTHER_COVERS];
    ensemble->other_cover_ends = ends[SHOAL_OTHER_COVERS];
    ensemble->other_cover_count = ends[SHOAL_OTHER_COVERS][trees - 1];
    return SHOAL_OK;
}

shoal_status shoal_keep_trees(shoal_arena *arena, const shoal_tree *grown,
                              shoal_ensemble *ensemble) {
    const shoal_world *world = arena->world;
    TRY(shoal_gather_trees(arena, world->rank == 0 ? grown : NULL, 0,
                           world->node == 0 ? ensemble->trees : 0, ensemble));
    return shoal_drop_untested_edges(arena, ensemble);
}
