#include "algorithms/trees/ensemble.h"

#include "mpi/shared.h"

#include <string.h>

enum { SET_WORDS = sizeof(shoal_bin_set) / sizeof(uint64_t) };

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

int64_t shoal_most_leaves(const shoal_ensemble *ensemble) {
    int64_t most = 0;
    for (int64_t index = 0; index < ensemble->trees; index++)
        most = shoal_max(most, shoal_length_of(ensemble->cover_ends, index));
    return most;
}

/* One of a tree's arrays. */
typedef enum tree_part { NODES, VALUES, SETS, BOUNDS, COVERS, OTHER_COVERS, PARTS } tree_part;

typedef struct span {
    const void *items;
    int64_t count;
    size_t size;
} span;

static span part_of(const shoal_tree *tree, tree_part which) {
    const span spans[PARTS] = {
        {tree->words, tree->node_count * shoal_words_per_node(tree->link_bits), sizeof(uint32_t)},
        {tree->values, tree->value_count, sizeof(double)},
        {tree->sets, tree->set_count, sizeof(shoal_bin_set)},
        {tree->bounds, tree->bounds ? shoal_first_stop(tree) : 0, sizeof(double)},
        {tree->covers, shoal_leaf_count(tree), sizeof(uint8_t)},
        {tree->other_covers, tree->other_cover_count, sizeof(float)}};
    return spans[which];
}

/* The trees that a node's ranks have between them. */
typedef struct tree_run {
    const shoal_tree *grown;
    int64_t first, end, all;
} tree_run;

/* Lays one part of all trees end to end. */
static shoal_status gather_part(shoal_arena *arena, tree_run run, tree_part which, int64_t *ends,
                                char **array) {
    shoal_world *world = arena->world;
    const size_t size = part_of(&(shoal_tree){0}, which).size;
    for (int64_t tree = run.first; tree < run.end; tree++)
        ends[tree] = run.grown ? part_of(&run.grown[tree], which).count : 0;
    SHOAL_ALLREDUCE(world, ends, run.all, SHOAL_ADD);
    for (int64_t tree = 1; tree < run.all; tree++)
        ends[tree] += ends[tree - 1];
    *array = shoal_new_shared(arena, ends[run.all - 1], size);
    TRY(shoal_agree(world));
    for (int64_t tree = run.first; run.grown && tree < run.end; tree++) {
        const span own = part_of(&run.grown[tree], which);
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
    int64_t *ends[PARTS];
    for (tree_part which = 0; which < PARTS; which++)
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
    char *arrays[PARTS];
    for (tree_part which = 0; which < PARTS; which++)
        TRY(gather_part(arena, (tree_run){grown, first, end, trees}, which, ends[which],
                        &arrays[which]));
    ensemble->link_bits = link_bits;
    ensemble->votes = votes;
    ensemble->nodes = (const void *)arrays[NODES];
    ensemble->node_ends = ends[NODES];
    ensemble->node_words = ends[NODES][trees - 1];
    ensemble->values = (const void *)arrays[VALUES];
    ensemble->value_ends = ends[VALUES];
    ensemble->value_count = ends[VALUES][trees - 1];
    ensemble->sets = (const void *)arrays[SETS];
    ensemble->set_ends = ends[SETS];
    ensemble->set_words = ends[SETS][trees - 1] * SET_WORDS;
    ensemble->bounds = (const void *)arrays[BOUNDS];
    ensemble->bound_ends = ends[BOUNDS];
    ensemble->bound_count = ends[BOUNDS][trees - 1];
    ensemble->covers = (const void *)arrays[COVERS];
    ensemble->cover_ends = ends[COVERS];
    ensemble->cover_count = ends[COVERS][trees - 1];
    ensemble->other_covers = (const void *)arrays[OTHER_COVERS];
    ensemble->other_cover_ends = ends[OTHER_COVERS];
    ensemble->other_cover_count = ends[OTHER_COVERS][trees - 1];
    return SHOAL_OK;
}

shoal_status shoal_keep_trees(shoal_arena *arena, const shoal_tree *grown,
                              shoal_ensemble *ensemble) {
    const shoal_world *world = arena->world;
    return shoal_gather_trees(arena, world->rank == 0 ? grown : NULL, 0,
                              world->node == 0 ? ensemble->trees : 0, ensemble);
}

static bool are_sound_ends(const int64_t *ends, int64_t parts, int64_t total, int64_t shortest,
                           int64_t longest) {
    for (int64_t part = 0; part < parts; part++)
        if (ends[part] < 0 || shoal_length_of(ends, part) < shortest ||
            shoal_length_of(ends, part) > longest)
            return false;
    return parts > 0 && ends[parts - 1] == total;
}

static bool is_sound_layout(const shoal_ensemble *model) {
    const int64_t trees = model->trees;
    return model->columns <= SHOAL_MOST_TREE_COLUMNS &&
           are_sound_ends(model->edge_ends, model->columns, model->edge_count, 0, INT32_MAX) &&
           are_sound_ends(model->node_ends, trees, model->node_words, 1, 2 * (int64_t)UINT32_MAX) &&
           are_sound_ends(model->value_ends, trees, model->value_count, 0, INT64_MAX) &&
           are_sound_ends(model->set_ends, trees, model->set_words / SET_WORDS, 0, INT32_MAX) &&
           are_sound_ends(model->bound_ends, trees, model->bound_count, 0, INT64_MAX) &&
           are_sound_ends(model->cover_ends, trees, model->cover_count, 1, INT64_MAX) &&
           are_sound_ends(model->other_cover_ends, trees, model->other_cover_count, 0, INT64_MAX);
}

static bool are_sound_edges(const shoal_ensemble *model) {
    const shoal_binning binning = shoal_ensemble_binning(model);
    for (int64_t column = 0; column < model->columns; column++) {
        const double *edges = model->edges + shoal_start_of(model->edge_ends, column);
        for (int64_t at = 0; at < shoal_length_of(model->edge_ends, column); at++)
            if (shoal_is_grouped(&binning, column)
                    ? !(edges[at] >= 1 && edges[at] <= SHOAL_LAST_BIN)
                    : at > 0 && !(edges[at - 1] < edges[at]))
                return false;
    }
    return true;
}

static bool is_sound_set_node(const shoal_tree *tree, shoal_node node, int64_t at) {
    if (shoal_node_link(node) >= tree->set_count)
        return false;
    const uint64_t child = tree->sets[shoal_node_link(node)].left_child;
    return child > (uint64_t)at && child < (uint64_t)tree->node_count - 1;
}

static bool is_sound_packing(const shoal_tree *tree) {
    return tree->link_bits == SHOAL_WIDE_LINK_BITS ||
           (tree->link_bits > 0 && tree->link_bits <= SHOAL_MOST_NARROW_LINK_BITS &&
            tree->node_count <= 1 << tree->link_bits);
}

/* Leaves and splits alternate at random, so this does not branch on which a node is. */
static bool are_sound_wide_nodes(const shoal_tree *tree, int64_t first_stop, int64_t columns) {
    int64_t slack = 0; /* negative once any margin is */
    for (int64_t at = 0; at < first_stop; at++) {
        const shoal_node node = shoal_wide_node_at(tree, at);
        const int64_t left = shoal_node_link(node), right = left + ((uint8_t)node != 0);
        slack |= columns - 1 - shoal_node_column(node);
        if (node & SHOAL_TESTS_SET)
            slack |= is_sound_set_node(tree, node, at) - 1;
        else
            slack |= (left - at - 1) | (tree->node_count - 1 - right);
    }
    return slack >= 0;
}

/* The same margins in 32 bits, which the compiler checks a vector at a time. */
static bool are_sound_narrow_nodes(const shoal_tree *tree, int32_t first_stop, int32_t columns) {
    const int32_t count = (int32_t)tree->node_count, link_mask = (1 << tree->link_bits) - 1;
    int32_t slack = 0;
    for (int32_t at = 0; at < first_stop; at++) {
        const uint32_t word = tree->words[at];
        const int32_t left = (int32_t)(word >> SHOAL_LINK_SHIFT) & link_mask;
        const int32_t right = left + (word % SHOAL_BINS != 0);
        const int32_t column = (int32_t)(word >> (SHOAL_LINK_SHIFT + tree->link_bits + 1));
        slack |= (columns - 1 - column) | (left - at - 1) | (count - 1 - right);
    }
    return slack >= 0;
}

/* Every link but a stop's leads forward, so every walk ends at a stop. A set's number must not
 * look like a link to one. */
static bool is_sound_tree(const shoal_tree *tree, int64_t columns) {
    const int64_t first_stop = shoal_first_stop(tree);
    if (first_stop <= tree->set_count || !is_sound_packing(tree))
        return false;
    for (int64_t at = first_stop; at < tree->node_count; at++)
        if (shoal_node_at(tree, at) != shoal_linking_node(at))
            return false;
    return tree->link_bits == SHOAL_WIDE_LINK_BITS
               ? are_sound_wide_nodes(tree, first_stop, columns)
               : are_sound_narrow_nodes(tree, (int32_t)first_stop, (int32_t)columns);
}

static bool are_sound_covers(const shoal_tree *tree, int64_t count) {
    uint32_t others = 0, unsound = 0;
    for (int64_t leaf = 0; leaf < count; leaf++)
        others += tree->covers[leaf] == 0;
    for (int64_t at = 0; at < tree->other_cover_count; at++)
        unsound |= !(tree->other_covers[at] >= FLT_MIN);
    return count == shoal_leaf_count(tree) && others == tree->other_cover_count && !unsound;
}

shoal_status shoal_check_ensemble(shoal_world *world, const shoal_ensemble *ensemble,
                                  int64_t leaf_classes, int64_t outputs) {
    if (ensemble->leaf_classes != leaf_classes || ensemble->outputs != outputs ||
        !is_sound_layout(ensemble) || !are_sound_edges(ensemble))
        shoal_fail(world, "the model is damaged: its trees' arrays do not fit together");
    const int64_t end = ensemble->trees * (world->rank + 1) / world->size;
    for (int64_t index = ensemble->trees * world->rank / world->size;
         index < end && !shoal_has_failed(world); index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        if (!is_sound_tree(&tree, ensemble->columns) ||
            (tree.bounds &&
             shoal_length_of(ensemble->bound_ends, index) != shoal_first_stop(&tree)))
            shoal_fail(world,
                       "the model is damaged: tree %" PRId64 " has a node that leads nowhere",
                       index + 1);
        else if (!(tree.vote > 0))
            shoal_fail(world, "the model is damaged: tree %" PRId64 " has no vote", index + 1);
        else if (!are_sound_covers(&tree, shoal_length_of(ensemble->cover_ends, index)))
            shoal_fail(world,
                       "the model is damaged: the covers of tree %" PRId64 " do not fit its leaves",
                       index + 1);
    }
    return shoal_agree(world);
}
