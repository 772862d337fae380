#include "mpi/partition.h"

/* About twice the square root of the rows: long blocks amortise their partial results, and many
 * blocks keep ranks balanced. */
static int64_t block_for(int64_t global) {
    int64_t block = SHOAL_LEAST_BLOCK;
    while (block < SHOAL_LARGEST_BLOCK && block * block <= global)
        block *= 2;
    return block;
}

shoal_partition shoal_partition_of(int64_t global, int rank, int ranks) {
    const int64_t block = block_for(global);
    const int64_t blocks = shoal_pieces(global, block);
    const int64_t first = shoal_min(global, shoal_pieces(blocks * rank, ranks) * block);
    const int64_t end = shoal_min(global, shoal_pieces(blocks * (rank + 1), ranks) * block);
    return (shoal_partition){
        .global = global, .first = first, .local = end - first, .block = block};
}

int shoal_owner_of(int64_t row, int64_t global, int ranks) {
    const int64_t block = block_for(global);
    return (int)(row / block * ranks / shoal_pieces(global, block));
}

void shoal_count_by_owner(const shoal_world *world, int64_t global, int64_t first, int64_t count,
                          int64_t *counts) {
    for (int rank = 0; rank < world->size; rank++) {
        const shoal_partition theirs = shoal_partition_of(global, rank, world->size);
        const int64_t end = shoal_min(first + count, theirs.first + theirs.local);
        counts[rank] = shoal_max(0, end - shoal_max(first, theirs.first));
    }
}

shoal_status shoal_repartition(shoal_arena *arena, const void *items, int64_t count, size_t size,
                               shoal_parcel *own) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    TRY(shoal_agree(world));
    int64_t first = count;
    shoal_totals_before(world, &first, 1);
    shoal_count_by_owner(world, shoal_total(world, count), first, count, counts);
    return shoal_exchange(arena, items, counts, size, own);
}
