/* Grows from a sharded table the very tree that grow.h would from the whole one.
 *
 * All ranks grow the trunk together, node by node: they total their tallies of the columns that a
 * node tries, and each finds the same split. A node with few rows is a bud, whose rows are handed
 * to one rank. Then one rank joins the parts, in the order in which a lone grower makes them. */
#pragma once

#include "algorithms/trees/growing/grow.h"

typedef struct shoal_joint_grower shoal_joint_grower;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_new_joint_grower(shoal_arena *arena,
                                                  const shoal_binned_table *table,
                                                  shoal_growth growth, shoal_joint_grower **joint);

/* Collective. As shoal_grow_tree, but `draws` are the local rows', and only the rank `owner` gets
 * the gains and the tree. */
SHOAL_CHECKED shoal_status shoal_grow_jointly(shoal_arena *arena, shoal_joint_grower *joint,
                                              const uint8_t *draws, shoal_random random, int owner,
                                              double *gains, shoal_tree *tree);
