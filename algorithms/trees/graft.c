#include "algorithms/trees/graft.h"

#include "algorithms/trees/covers.h"

int32_t shoal_copy_node(shoal_builder *builder, int32_t open, const shoal_tree *tree, int64_t at,
                        double cover) {
    const shoal_node node = shoal_node_at(tree, at);
    if (node & SHOAL_TESTS_SET)
        return shoal_split_by_set(builder, open, shoal_node_column(node),
                                  tree->sets[shoal_node_link(node)].goes_right);
    const int64_t outcome = shoal_leaf_outcome(tree, at);
    if (outcome < 0 && tree->bounds)
        shoal_set_bound(builder, open, tree->bounds[at]);
    if (outcome < 0)
        return shoal_split_at_threshold(builder, open, shoal_node_column(node),
                                        shoal_node_threshold(node), node & SHOAL_GAPS_GO_RIGHT);
    if (outcome < tree->classes)
        shoal_end_in_class(builder, open, (int32_t)outcome, cover);
    else
        shoal_add_outcome(tree, outcome, shoal_end_in_values(builder, open, cover));
    return 0;
}

void shoal_graft(shoal_world *world, shoal_builder *builder, int32_t open, const shoal_tree *tree) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t nodes = shoal_first_stop(tree);
    double *covers = SHOAL_NEW(scratch, double, nodes);
    int32_t *copies = SHOAL_NEW(scratch, int32_t, nodes);
    if (!covers || !copies || !shoal_find_covers(tree, covers))
        return;
    copies[0] = open;
    for (int64_t at = 0; at < nodes; at++) {
        const int32_t copy = shoal_copy_node(builder, copies[at], tree, at, covers[at]);
        if (copy) {
            const int64_t left = shoal_left_child(tree, shoal_node_at(tree, at));
            copies[left] = copy;
            copies[left + 1] = copy + 1;
        }
    }
}
