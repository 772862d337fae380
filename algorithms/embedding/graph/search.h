/* Chooses how to search, from the points alone. */
#pragma once

#include "algorithms/embedding/graph/method.h"

/* Collective. Gives the taker a list for each of this rank's queries, or if they are NULL for each
 * of its points. Queries are held whole. The task's k is at least 2 unless there is one point. */
SHOAL_CHECKED shoal_status shoal_search_graph(shoal_world *world, const shoal_graph_task *task,
                                              const shoal_table *queries, shoal_list_taker taker,
                                              double *recall);
