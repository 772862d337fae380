#pragma once

#include "algorithms/embedding/graph/graph.h"

/* Collective. Rows with k or more equals have all found the same few, which would become hubs. This
 * gives each k scattered ones in their place. */
SHOAL_CHECKED shoal_status shoal_spread_equals(shoal_world *world, const shoal_graph *graph);
