/* How factors travel between nodes during training. A row has two places. Its solver is the rank
 * that holds its ratings. Its home is the rank that has it in a shoal_partition, where it is
 * summed, turned and packed with the same bits on any number of ranks. Beyond those two, a node
 * gets a row only packed, and only if one of its ratings names that row. Every function is
 * collective. */
#pragma once

#include "algorithms/ratings/factors.h"
#include "mpi/halo.h"

typedef struct shoal_routes {
    shoal_halo to_home[SHOAL_SIDES], to_solver[SHOAL_SIDES], to_readers[SHOAL_SIDES];
} shoal_routes;

SHOAL_CHECKED shoal_status shoal_plan_routes(shoal_arena *arena, const shoal_ratings *ratings,
                                             shoal_routes *routes);

/* Brings solvers their rows of `side`, and the other side's packed rows and biases. */
SHOAL_CHECKED shoal_status shoal_supply_solvers(shoal_world *world, const shoal_routes *routes,
                                                const shoal_factors *factors, int side,
                                                const shoal_packed_side *packed);

/* Takes what the solvers of `side` wrote to its home. */
SHOAL_CHECKED shoal_status shoal_send_home(shoal_world *world, const shoal_routes *routes,
                                           const shoal_factors *factors, int side);

/* Gives every node the whole model, to predict with. */
void shoal_publish_factors(shoal_world *world, const shoal_factors *factors);
