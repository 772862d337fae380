/* Checks a loaded ensemble, so that a damaged file cannot lead a walk outside its arrays. */
#include "algorithms/trees/model/ensemble.h"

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
           are_sound_ends(model->set_ends, trees, model->set_words / SHOAL_SET_WORDS, 0,
                          INT32_MAX) &&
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
