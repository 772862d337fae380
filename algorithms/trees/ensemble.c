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
        .sets = (const shoal_bin_set *)ensemble->sets + shoal_start_of(ensemble->set_ends, index)};
}

/* Turns the lengths that each rank knows into ends that all know, and gives the last. */
static int64_t agree_on_ends(shoal_world *world, int64_t *lengths, int64_t trees) {
    SHOAL_ALLREDUCE(world, lengths, trees, SHOAL_ADD);
    for (int64_t tree = 1; tree < trees; tree++)
        lengths[tree] += lengths[tree - 1];
    return lengths[trees - 1];
}

static void place(void *array, const int64_t *ends, int64_t tree, const void *part, size_t size) {
    memcpy((char *)array + (size_t)shoal_start_of(ends, tree) * size, part,
           (size_t)shoal_length_of(ends, tree) * size);
}

static void publish(shoal_world *world, void *array, const int64_t *ends, int64_t first,
                    int64_t end, size_t size) {
    const int64_t start = shoal_start_of(ends, first);
    const int64_t count = world->node_rank == 0 ? shoal_start_of(ends, end) - start : 0;
    shoal_shared_publish(world, array, start, count, size);
}

shoal_status shoal_gather_trees(shoal_arena *arena, const shoal_tree *grown, int64_t first,
                                int64_t end, shoal_ensemble *ensemble) {
    shoal_world *world = arena->world;
    const int64_t trees = ensemble->trees;
    int64_t *node_ends = SHOAL_NEW(arena, int64_t, trees);
    int64_t *value_ends = SHOAL_NEW(arena, int64_t, trees);
    int64_t *set_ends = SHOAL_NEW(arena, int64_t, trees);
    int32_t *link_bits = SHOAL_NEW(arena, int32_t, trees);
    TRY(shoal_agree(world));
    for (int64_t tree = first; tree < end; tree++) {
        link_bits[tree] = grown[tree].link_bits;
        node_ends[tree] = grown[tree].node_count * shoal_words_per_node(link_bits[tree]);
        value_ends[tree] = grown[tree].value_count;
        set_ends[tree] = grown[tree].set_count;
    }
    SHOAL_ALLREDUCE(world, link_bits, trees, SHOAL_ADD);
    ensemble->node_words = agree_on_ends(world, node_ends, trees);
    ensemble->value_count = agree_on_ends(world, value_ends, trees);
    ensemble->set_words = agree_on_ends(world, set_ends, trees) * SET_WORDS;

    uint32_t *nodes = SHOAL_NEW_SHARED(arena, uint32_t, ensemble->node_words);
    double *values = SHOAL_NEW_SHARED(arena, double, ensemble->value_count);
    uint64_t *sets = SHOAL_NEW_SHARED(arena, uint64_t, ensemble->set_words);
    TRY(shoal_agree(world));
    for (int64_t tree = first; tree < end; tree++) {
        if (grown[tree].node_count == 0)
            continue;
        place(nodes, node_ends, tree, grown[tree].words, sizeof *nodes);
        place(values, value_ends, tree, grown[tree].values, sizeof *values);
        place(sets, set_ends, tree, grown[tree].sets, sizeof(shoal_bin_set));
    }
    publish(world, nodes, node_ends, first, end, sizeof *nodes);
    publish(world, values, value_ends, first, end, sizeof *values);
    publish(world, sets, set_ends, first, end, sizeof(shoal_bin_set));

    ensemble->node_ends = node_ends;
    ensemble->value_ends = value_ends;
    ensemble->set_ends = set_ends;
    ensemble->nodes = nodes;
    ensemble->link_bits = link_bits;
    ensemble->values = values;
    ensemble->sets = sets;
    return SHOAL_OK;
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
           are_sound_ends(model->edge_ends, model->columns, model->edge_count, 0,
                          SHOAL_MOST_EDGES) &&
           are_sound_ends(model->node_ends, trees, model->node_words, 1, 2 * (int64_t)UINT32_MAX) &&
           are_sound_ends(model->value_ends, trees, model->value_count, 0, INT64_MAX) &&
           are_sound_ends(model->set_ends, trees, model->set_words / SET_WORDS, 0, INT32_MAX);
}

static bool do_edges_rise(const shoal_ensemble *model) {
    for (int64_t column = 0; column < model->columns; column++)
        for (int64_t at = shoal_start_of(model->edge_ends, column) + 1;
             at < model->edge_ends[column]; at++)
            if (!(model->edges[at - 1] < model->edges[at]))
                return false;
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

shoal_status shoal_check_ensemble(shoal_world *world, const shoal_ensemble *ensemble,
                                  int64_t leaf_classes) {
    if (ensemble->leaf_classes != leaf_classes || !is_sound_layout(ensemble) ||
        !do_edges_rise(ensemble))
        shoal_fail(world, "the model is damaged: its trees' arrays do not fit together");
    const int64_t end = ensemble->trees * (world->rank + 1) / world->size;
    for (int64_t index = ensemble->trees * world->rank / world->size;
         index < end && !shoal_has_failed(world); index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        if (!is_sound_tree(&tree, ensemble->columns))
            shoal_fail(world,
                       "the model is damaged: tree %" PRId64 " has a node that leads nowhere",
                       index + 1);
    }
    return shoal_agree(world);
}
