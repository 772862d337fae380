/* Finishes the small nodes of a sharded tree, each on one rank. Which rank does not matter, since
 * it gets the node's rows in the table's order. */
#pragma once

#include "algorithms/trees/growing/grow.h"
#include "algorithms/trees/model/ensemble.h"
#include "algorithms/trees/single/handover.h"

/* Collective. Chooses the twigs' owners and grows their subtrees, where `growth.depth` counts from
 * the root. Afterwards twig i is tree places[i] of `subtrees`. */
SHOAL_CHECKED shoal_status shoal_grow_twigs(shoal_arena *arena, const shoal_handover *from,
                                            const shoal_binning *binning, shoal_growth growth,
                                            shoal_twig *twigs, int64_t count, int64_t *places,
                                            shoal_ensemble *subtrees);
