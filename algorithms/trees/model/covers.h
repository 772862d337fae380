/* A node's cover is the weight of the training rows that reach it. */
#pragma once

#include "algorithms/trees/model/node.h"

/* Local. Writes the covers of the shoal_first_stop(tree) nodes. Gives false if two splits share a
 * child or a node has no parent: walks can bear that, but code that visits every path cannot. */
SHOAL_CHECKED bool shoal_find_covers(const shoal_tree *tree, double *covers);
