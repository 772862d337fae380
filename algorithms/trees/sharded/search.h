/* Finds a node's best split in the histograms of some groups of columns. All calls are local.
 *
 * Every kind of split is a cut of the bins in some order: their own, with gaps first or last; or
 * that of the categories' mean targets, which for numbers or two classes finds the best of all sets
 * (Fisher, 1958). With more classes, the heaviest few each rank the categories in turn. */
#pragma once

#include "algorithms/trees/sharded/summing.h"

typedef struct shoal_search {
    const shoal_split_rules *rules;
    int64_t classes, plane; /* the second is the distance between a histogram's planes */
    shoal_scanned_node node;
    uint64_t *ranked; /* a group of categories in the order of their ranks */

    /* Orders splits by gain to 30 bits, and then by the lower column; 0 until there is one. */
    uint64_t merit;
    const shoal_column_group *best_group;
    int best_lane;
    shoal_bin_split best;
} shoal_search;

/* Notes a failure when memory runs out. */
shoal_search shoal_new_search(shoal_arena *arena, int64_t plane, int64_t classes,
                              bool has_categories);

/* `sums` has the node's, for each class. */
void shoal_start_search(shoal_search *search, const shoal_split_rules *rules,
                        const shoal_cell_packing *packing, const shoal_cell_sums *sums);

/* `cells` are the group's. The result does not depend on the order of these calls. */
void shoal_search_group(shoal_search *search, const shoal_column_group *group,
                        const uint64_t *cells);

/* Where there is a split, completes `best` and writes the sums of its left side for each class.
 * `cells` are the best group's. */
void shoal_end_search(shoal_search *search, const uint64_t *cells, shoal_cell_sums *left);
