/* Aligning a side C with C'C = Q S Q' multiplies both sides by Q.
 *
 * To balance, let the aligned side F have F'F = D, and the other have D^1/2 C'C D^1/2 = Q S^2 Q'.
 * Then C D^1/2 Q S^-1/2 and F D^-1/2 Q S^1/2 have the same product, and S as their Gram matrix. */
#include "algorithms/ratings/factors.h"

#include "algorithms/kernels/ratings/packing.h"
#include "algorithms/linear/tile.h"
#include "mpi/block_sum.h"
#include "mpi/shared.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Balancing zeroes a factor that is lost in the rounding of the strongest, or nears underflow. */
static const double LEAST_SHARE = 1e-7, LEAST_STRENGTH = 1e-24;

/* Takes a side's rows into the cache, a tile at a time. */
typedef struct tiler {
    shoal_tile tile;
    const double *origin;
} tiler;

static void take_rows(tiler *from, const float *rows, int64_t first, int64_t end) {
    const shoal_rows all = {
        .count = end, .columns = from->tile.columns, .type = SHOAL_FLOAT32, .values = rows};
    shoal_tile_fill(&from->tile, &all, first, from->origin, NULL);
}

/* The upper triangle of C'C, as `stride` x `stride`. */
static shoal_status gram_of(shoal_arena *arena, const shoal_factors *factors, int side, tiler *from,
                            const double **gram) {
    const shoal_partition rows = shoal_own_partition(arena->world, factors->rows[side]);
    const int64_t stride = factors->stride;
    const int64_t wide = from->tile.stride;
    shoal_block_sum *sum = shoal_block_sum_new(arena, &rows, stride * stride, NULL);
    float *part = SHOAL_NEW(arena, float, wide *wide);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < rows.local; first += rows.block) {
        const int64_t end = shoal_min(first + rows.block, rows.local);
        memset(part, 0, (size_t)(wide * wide) * sizeof *part);
        for (int64_t row = first; row < end; row += SHOAL_TILE_ROWS) {
            take_rows(from, factors->of[side] + rows.first * stride, row, end);
            SHOAL_KERNELS(products)->add_gram(&from->tile, part);
        }
        double *next = shoal_block_sum_next(sum);
        for (int64_t i = 0; i < stride; i++)
            shoal_tile_widen(&from->tile, part, i * wide + i, stride - i, next + i * stride + i);
    }
    *gram = shoal_block_sum_total(sum);
    return SHOAL_OK;
}

/* Fills the matrix that each side is to be multiplied by, and updates `factors->gram`. */
static void find_turns(shoal_arena *scratch, shoal_factors *factors, const double *gram,
                       bool balances, float *of_changed, float *of_fixed) {
    const int64_t rank = factors->rank;
    const int64_t stride = factors->stride;
    double *vectors = SHOAL_NEW(scratch, double, rank *rank);
    double *values = SHOAL_NEW(scratch, double, rank);
    double *root = SHOAL_NEW(scratch, double, rank);
    if (!vectors || !values || !root)
        return;
    for (int64_t i = 0; i < rank; i++) {
        root[i] = balances ? sqrt((double)factors->gram[i]) : 1;
        for (int64_t j = 0; j <= i; j++)
            vectors[i * rank + j] = root[i] * gram[j * stride + i] * root[j];
    }
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', (int)rank, vectors, (int)rank, values) != 0 ||
        !isfinite(values[rank - 1])) {
        shoal_fail(scratch->world, "the factors overflowed; raise --l2 or rescale the ratings");
        return;
    }
    for (int64_t j = 0; j < rank && balances; j++)
        values[j] = sqrt(fmax(values[j], 0));
    const double least = fmax(LEAST_STRENGTH, LEAST_SHARE * values[rank - 1]);
    memset(factors->gram, 0, (size_t)rank * sizeof(float));
    for (int64_t j = 0; j < rank && (!balances || values[rank - 1 - j] > least); j++) {
        const double *vector = vectors + (rank - 1 - j) * rank;
        const double stretch = balances ? sqrt(values[rank - 1 - j]) : 1;
        factors->gram[j] = (float)fmax(values[rank - 1 - j], least);
        for (int64_t i = 0; i < rank; i++) {
            of_changed[i * stride + j] = (float)(vector[i] * root[i] / stretch);
            of_fixed[i * stride + j] = (float)(vector[i] / root[i] * stretch);
        }
    }
}

static void turn_side(const shoal_world *world, const shoal_factors *factors, int side,
                      const float *turn, tiler *from) {
    const shoal_partition rows = shoal_own_partition(world, factors->rows[side]);
    float *own = factors->of[side] + rows.first * factors->stride;
    for (int64_t row = 0; row < rows.local; row += SHOAL_TILE_ROWS) {
        take_rows(from, own, row, rows.local);
        SHOAL_KERNELS(products)->multiply(&from->tile, turn, own + row * factors->stride);
    }
}

static shoal_status turn_both(shoal_world *world, shoal_factors *factors, int changed,
                              bool balances) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t stride = factors->stride;
    float *of_changed = SHOAL_NEW(scratch, float, stride *stride);
    float *of_fixed = SHOAL_NEW(scratch, float, stride *stride);
    tiler from = {shoal_tile_new(scratch, stride, SHOAL_FLOAT32),
                  SHOAL_NEW(scratch, double, stride)};
    const double *gram = NULL;
    TRY(gram_of(scratch, factors, changed, &from, &gram));
    if (world->rank == 0) /* alone, so that unlike CPUs cannot choose different signs */
        find_turns(scratch, factors, gram, balances, of_changed, of_fixed);
    TRY(shoal_agree(world));
    shoal_broadcast(world, of_changed, (size_t)(stride * stride) * sizeof(float), 0);
    shoal_broadcast(world, of_fixed, (size_t)(stride * stride) * sizeof(float), 0);
    shoal_broadcast(world, factors->gram, (size_t)stride * sizeof(float), 0);
    turn_side(world, factors, changed, of_changed, &from);
    turn_side(world, factors, !changed, of_fixed, &from);
    return SHOAL_OK;
}

shoal_status shoal_align_factors(shoal_world *world, shoal_factors *factors, int side) {
    return turn_both(world, factors, side, false);
}

shoal_status shoal_balance_factors(shoal_world *world, shoal_factors *factors, int changed) {
    return turn_both(world, factors, changed, true);
}

static shoal_status survey_side(shoal_world *world, const shoal_factors *factors, int side,
                                const int32_t *counts, const shoal_packed_side *packed) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t stride = factors->stride;
    const shoal_partition rows = shoal_own_partition(world, factors->rows[side]);
    shoal_block_sum *sum = shoal_block_sum_new(scratch, &rows, stride + 1, NULL);
    float *largest = SHOAL_NEW(scratch, float, stride);
    TRY(shoal_agree(world));
    const int64_t end = rows.first + rows.local;
    for (int64_t first = rows.first; first < end; first += rows.block) {
        const int64_t count = shoal_min(rows.block, end - first);
        double *squares = shoal_block_sum_next(sum); /* followed by the number of cells */
        SHOAL_KERNELS(packing)->survey(factors->of[side] + first * stride, count, stride,
                                       counts + first, squares, largest);
        int64_t cells = 0;
        for (int64_t row = first; row < first + count; row++)
            cells += counts[row];
        squares[stride] = (double)cells;
    }
    const double *total = shoal_block_sum_total(sum);
    SHOAL_ALLREDUCE(world, largest, stride, SHOAL_GREATEST);
    for (int64_t at = 0; at < stride; at++) {
        packed->spread[at] = (float)(total[at] / total[stride]);
        packed->units[at] = largest[at] / SHOAL_PACKED_RANGE;
    }
    return SHOAL_OK;
}

shoal_status shoal_pack_factors(shoal_world *world, const shoal_factors *factors, int side,
                                const int32_t *counts, const shoal_packed_side *packed) {
    TRY(survey_side(world, factors, side, counts, packed));
    const int64_t stride = factors->stride;
    const int64_t words = shoal_packed_stride(stride, SHOAL_KERNELS(als)->lanes);
    const shoal_partition rows = shoal_own_partition(world, factors->rows[side]);
    SHOAL_KERNELS(packing)->pack(factors->of[side] + rows.first * stride, rows.local, stride,
                                 packed->units, packed->words + rows.first * words);
    return SHOAL_OK;
}

void shoal_narrow_factors(shoal_world *world, shoal_factors *factors, int64_t rank,
                          int64_t stride) {
    if (rank == factors->rank && stride == factors->stride)
        return;
    const size_t kept = (size_t)rank * sizeof(float);
    const size_t padding = (size_t)stride * sizeof(float) - kept;
    shoal_shared_barrier(world);
    for (int side = world->node_rank; side < SHOAL_SIDES; side += world->node_size)
        for (int64_t row = 0; row < factors->rows[side]; row++) {
            float *moved = factors->of[side] + row * stride;
            memmove(moved, factors->of[side] + row * factors->stride, kept);
            memset(moved + rank, 0, padding);
        }
    memset(factors->gram + rank, 0, padding);
    factors->rank = rank;
    factors->stride = stride;
    shoal_shared_barrier(world);
}
