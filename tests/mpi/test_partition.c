#include "mpi/partition.h"
#include "tests/support/check.h"

static int faults_in_partition(int64_t global, int ranks) {
    const int64_t block = shoal_partition_of(global, 0, 1).block;
    int faults = block < SHOAL_LEAST_BLOCK || block > SHOAL_LARGEST_BLOCK || block & (block - 1);
    const int64_t fair_blocks = shoal_pieces(shoal_pieces(global, block), ranks);
    int64_t next = 0;
    for (int rank = 0; rank < ranks; rank++) {
        const shoal_partition rows = shoal_partition_of(global, rank, ranks);
        faults += rows.first != next || rows.block != block || rows.local < 0;
        faults += rows.local > fair_blocks * block;
        next += rows.local;
        if (rows.local > 0)
            faults += rows.first % block != 0 ||
                      shoal_owner_of(rows.first, global, ranks) != rank ||
                      shoal_owner_of(next - 1, global, ranks) != rank;
    }
    return faults + (next != global);
}

static void ranks_get_fair_shares_of_whole_blocks(void **state) {
    (void)state;
    const int rank_counts[] = {1, 2, 3, 7, 64, 1000};
    int faults = 0;
    for (int64_t global = 0; global < INT64_C(1) << 40; global += 1 + global / 4)
        for (int i = 0; i < SHOAL_COUNT(rank_counts); i++)
            faults += faults_in_partition(global, rank_counts[i]);
    CHECK_EQUAL(faults, 0);
}

static void uneven_items_reach_their_owners(void **state) {
    (void)state;
    test_world->piece_bytes = 1000;
    const int64_t scales[] = {0, 1, 300};
    for (int i = 0; i < SHOAL_COUNT(scales); i++) {
        const int64_t count = scales[i] * ((test_world->rank + 2) % 3);
        int64_t first = count;
        shoal_totals_before(test_world, &first, 1);
        int64_t *items = SHOAL_NEW(test_arena, int64_t, count);
        for (int64_t at = 0; at < count; at++)
            items[at] = first + at;
        shoal_parcel own;
        CHECK_OK(shoal_repartition(test_arena, items, count, sizeof *items, &own));
        const shoal_partition rows =
            shoal_own_partition(test_world, shoal_total(test_world, count));
        CHECK_EQUAL(own.count, rows.local);
        int wrong = 0;
        for (int64_t at = 0; at < own.count; at++)
            wrong += ((const int64_t *)own.items)[at] != rows.first + at;
        CHECK_EQUAL(wrong, 0);
    }
}

int main(void) {
    return RUN_TESTS(TEST(ranks_get_fair_shares_of_whole_blocks),
                     TEST(uneven_items_reach_their_owners));
}
