/* The inside of a grower, for joint/. On a sharded table every rank makes the same calls and builds
 * the same tree, and only the rows differ. */
#pragma once

#include "algorithms/trees/growing/grow.h"
#include "algorithms/trees/growing/sparse_node.h"
#include "algorithms/trees/model/builder.h"

/* A node that has yet to be split or ended. */
typedef struct shoal_open_node {
    int32_t node, depth;
    int32_t first, count;         /* of the whole tree's drawn rows */
    int32_t own_first, own_count; /* of those in `drawn` */
} shoal_open_node;

struct shoal_grower {
    shoal_arena *arena;
    const shoal_binned_table *table;
    shoal_growth growth;
    shoal_splitter *splitter;
    shoal_node_rows rows;
    shoal_node_rows rest; /* for reserves amid a sparse node's splits */
    shoal_drawn_row *drawn, *spare;
    shoal_open_node *pending; /* a stack */
    int64_t waiting;
    int64_t room; /* in leaves; on a sharded table it grows with the tree */
    shoal_builder *builder;
    shoal_sparse_node *sparse; /* NULL for a dense table */
    uint64_t key;              /* of the tree's random numbers */

    /* A tree that is grown in parts has its gains added up later, in the order of its splits. */
    double *column_gains; /* or else NULL, and then */
    double *split_gains;
};

/* Local. Fills `drawn`, and gives the number of rows. */
int32_t shoal_list_drawn_rows(shoal_grower *grower, const uint8_t *draws);

/* Makes a leaf, or splits whose open children it adds to `pending`. */
void shoal_grow_node(shoal_grower *grower, shoal_open_node at);

/* Local. Grows all below a node, as a tree of its own. */
shoal_tree shoal_grow_below(shoal_arena *arena, shoal_grower *grower, shoal_open_node at);
