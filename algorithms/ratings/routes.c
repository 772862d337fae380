#include "algorithms/ratings/routes.h"

#include "algorithms/kernels/ratings/packing.h"
#include "mpi/shared.h"

#include <string.h>

static shoal_status plan_side(shoal_arena *arena, const shoal_ratings *ratings, int side,
                              shoal_routes *routes) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_rated_rows *solved = &ratings->by[side];
    const shoal_rated_rows *readers = &ratings->by[!side];
    const int64_t rows = solved->global;
    const shoal_partition home = shoal_own_partition(arena->world, rows);
    uint8_t *is_home = SHOAL_NEW(scratch, uint8_t, rows);
    uint8_t *is_solved = SHOAL_NEW(scratch, uint8_t, rows);
    uint8_t *is_read = SHOAL_NEW(scratch, uint8_t, rows);
    TRY(shoal_agree(arena->world));
    memset(is_home + home.first, 1, (size_t)home.local);
    memset(is_solved + solved->first, 1, (size_t)solved->local);
    for (int64_t at = 0; at < readers->local_cells; at++)
        is_read[readers->cells[at].column] = 1;
    TRY(shoal_plan_halo(arena, rows, solved->first, solved->local, is_home,
                        &routes->to_home[side]));
    TRY(shoal_plan_halo(arena, rows, home.first, home.local, is_solved, &routes->to_solver[side]));
    return shoal_plan_halo(arena, rows, home.first, home.local, is_read, &routes->to_readers[side]);
}

shoal_status shoal_plan_routes(shoal_arena *arena, const shoal_ratings *ratings,
                               shoal_routes *routes) {
    *routes = (shoal_routes){0};
    for (int side = 0; side < SHOAL_SIDES && arena->world->nodes > 1; side++)
        TRY(plan_side(arena, ratings, side, routes));
    return SHOAL_OK;
}

static size_t row_bytes(const shoal_factors *factors) {
    return (size_t)factors->stride * sizeof(float);
}

shoal_status shoal_supply_solvers(shoal_world *world, const shoal_routes *routes,
                                  const shoal_factors *factors, int side,
                                  const shoal_packed_side *packed) {
    const shoal_halo *columns = &routes->to_readers[!side];
    const int64_t words = shoal_packed_stride(factors->stride, SHOAL_KERNELS(als)->lanes);
    TRY(shoal_fill_halo(world, columns, packed->words, (size_t)words * sizeof *packed->words));
    TRY(shoal_fill_halo(world, columns, factors->biases[!side], sizeof(float)));
    return shoal_fill_halo(world, &routes->to_solver[side], factors->of[side], row_bytes(factors));
}

shoal_status shoal_send_home(shoal_world *world, const shoal_routes *routes,
                             const shoal_factors *factors, int side) {
    TRY(shoal_fill_halo(world, &routes->to_home[side], factors->of[side], row_bytes(factors)));
    return shoal_fill_halo(world, &routes->to_home[side], factors->biases[side], sizeof(float));
}

void shoal_publish_factors(shoal_world *world, const shoal_factors *factors) {
    for (int side = 0; side < SHOAL_SIDES; side++) {
        const shoal_partition home = shoal_own_partition(world, factors->rows[side]);
        shoal_shared_publish(world, factors->of[side], home.first, home.local, row_bytes(factors));
        shoal_shared_publish(world, factors->biases[side], home.first, home.local, sizeof(float));
    }
}
