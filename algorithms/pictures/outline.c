#include "algorithms/pictures/outline.h"

#include "algorithms/trees/model/covers.h"
#include "algorithms/trees/model/graft.h"

/* 0 for a leaf. */
static int64_t child_of(const shoal_tree *tree, int64_t at) {
    const int64_t left = shoal_left_child(tree, shoal_node_at(tree, at));
    return left < shoal_first_stop(tree) ? left : 0;
}

/* Level by level, so that a level's nodes are consecutive. */
static void take_levels(const shoal_tree *tree, int64_t most_depth, int64_t most_ends,
                        shoal_outline *outline) {
    shoal_outline_node *nodes = outline->nodes;
    outline->count = 1;
    for (int64_t first = 0; outline->depth < most_depth; outline->depth++) {
        const int64_t end = outline->count;
        int64_t splits = 0;
        for (int64_t i = first; i < end; i++)
            splits += child_of(tree, nodes[i].at) != 0;
        if (splits == 0 || (end + 1) / 2 + splits > most_ends)
            return;
        for (; first < end; first++) {
            const int64_t left = child_of(tree, nodes[first].at);
            nodes[first].left = left ? outline->count : 0;
            for (int64_t side = 0; left && side < 2; side++)
                nodes[outline->count++] =
                    (shoal_outline_node){left + side, .depth = outline->depth + 1};
        }
    }
}

typedef struct descent {
    int64_t end, depth; /* the outline's end that a node of the tree is at or below */
} descent;

static void add_leaves_to_ends(const shoal_tree *tree, const double *covers, descent *ways,
                               shoal_outline *outline) {
    for (int64_t i = 0; i < outline->count; i++)
        ways[outline->nodes[i].at] = (descent){i, outline->nodes[i].depth};
    shoal_tree weighted = *tree;
    for (int64_t at = 0; at < shoal_first_stop(tree); at++) {
        shoal_outline_node *end = &outline->nodes[ways[at].end];
        const int64_t left = child_of(tree, at);
        if (left && !end->left)
            ways[left] = ways[left + 1] = (descent){ways[at].end, ways[at].depth + 1};
        if (left)
            continue;
        weighted.vote = covers[end->at] > 0 ? covers[at] / covers[end->at] : 1;
        shoal_add_outcome(&weighted, shoal_leaf_outcome(tree, at), end->mix);
        end->leaves++;
        outline->tree_depth = shoal_max(outline->tree_depth, ways[at].depth);
    }
}

static void add_up_splits(const double *covers, int64_t outputs, const shoal_outline *outline) {
    for (int64_t i = outline->count - 1; i >= 0; i--) {
        shoal_outline_node *node = &outline->nodes[i];
        node->cover = covers[node->at];
        node->ends = !node->left;
        for (int64_t side = 0; node->left && side < 2; side++) {
            const shoal_outline_node *child = &outline->nodes[node->left + side];
            const double share = node->cover > 0 ? child->cover / node->cover : 0.5;
            node->ends += child->ends;
            node->leaves += child->leaves;
            for (int64_t output = 0; output < outputs; output++)
                node->mix[output] += share * child->mix[output];
        }
    }
}

shoal_outline shoal_outline_tree(shoal_arena *arena, const shoal_tree *tree, int64_t most_depth,
                                 int64_t most_ends) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t outputs = shoal_outputs(tree->classes);
    const int64_t room = shoal_min(2 * most_ends, shoal_first_stop(tree));
    shoal_outline outline = {.nodes = SHOAL_NEW(arena, shoal_outline_node, room)};
    double *mixes = SHOAL_NEW(arena, double, room *outputs);
    double *covers = SHOAL_NEW(scratch, double, shoal_first_stop(tree));
    descent *ways = SHOAL_NEW(scratch, descent, shoal_first_stop(tree));
    if (covers && !shoal_find_covers(tree, covers))
        shoal_fail(arena->world, "the model is damaged: its nodes do not form a tree");
    if (shoal_has_failed(arena->world))
        return outline;
    take_levels(tree, most_depth, most_ends, &outline);
    for (int64_t i = 0; i < outline.count; i++)
        outline.nodes[i].mix = mixes + i * outputs;
    add_leaves_to_ends(tree, covers, ways, &outline);
    add_up_splits(covers, outputs, &outline);
    return outline;
}
