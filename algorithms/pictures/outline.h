/* The top levels of a tree, with what reaches each node. */
#pragma once

#include "algorithms/trees/model/node.h"
#include "mpi/arena.h"

typedef struct shoal_outline_node {
    int64_t at;     /* in the tree */
    int64_t depth;  /* the root's is 0 */
    int64_t left;   /* in the outline, with the right child next; 0 at an end */
    int64_t ends;   /* of the outline, at or below this node */
    int64_t leaves; /* of the tree; more than 1 at an end where it was cut */
    double cover;
    double *mix; /* the leaves' class shares, or their number, averaged by cover */
} shoal_outline_node;

typedef struct shoal_outline {
    int64_t count;
    shoal_outline_node *nodes; /* the root first, and children after their parent */
    int64_t depth, tree_depth;
} shoal_outline;

/* Local; has no nodes after a noted failure. It takes as many levels as keep both limits. */
shoal_outline shoal_outline_tree(shoal_arena *arena, const shoal_tree *tree, int64_t most_depth,
                                 int64_t most_ends);
