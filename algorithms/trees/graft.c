#include "algorithms/trees/graft.h"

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
