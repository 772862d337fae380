#include "mpi/partition.h"
#include "mpi/shared.h"
#include "tests/support/check.h"

enum { SHARE = 100 };

static void a_node_has_one_window(void **state) {
    (void)state;
    shoal_arena *arena = test_arena_on_nodes(2);
    shoal_world *world = arena->world;
    int *window = SHOAL_NEW_SHARED(arena, int, world->size);
    CHECK_OK(shoal_agree(world));
    window[world->rank] = 1;
    shoal_shared_barrier(world);
    int wrong = 0;
    for (int rank = 0; rank < world->size; rank++)
        wrong += window[rank] != (rank / 2 == world->node);
    CHECK_EQUAL(wrong, 0);
}

/* Each rank writes the share of that number; the second and the fourth stay empty. */
static void check_publishing(shoal_arena *arena, int share) {
    shoal_world *world = arena->world;
    const int64_t count = SHARE * (int64_t)world->size;
    int64_t *window = SHOAL_NEW_SHARED(arena, int64_t, count);
    CHECK_OK(shoal_agree(world));
    const int64_t first = SHARE * (int64_t)share;
    const int64_t own = share == 1 || share == 3 ? 0 : SHARE;
    for (int64_t at = first; at < first + own; at++)
        window[at] = at + 1;
    shoal_shared_publish(world, window, first, own, sizeof *window);
    int wrong = 0;
    for (int64_t at = 0; at < count; at++)
        wrong += window[at] != (at / SHARE == 1 || at / SHARE == 3 ? 0 : at + 1);
    CHECK_EQUAL(wrong, 0);
}

static void every_node_gets_what_all_wrote(void **state) {
    (void)state;
    test_world->piece_bytes = 300;
    for (int node_size = 0; node_size <= 3; node_size++) {
        shoal_arena *arena = test_arena_on_nodes(node_size);
        check_publishing(arena, test_world->rank);
        check_publishing(arena, test_world->size - 1 - test_world->rank);
    }
}

/* The ranks reserve a share each, in whole huge pages but for the last. */
static void a_large_window_is_zero_and_whole(void **state) {
    (void)state;
    const int64_t count = 5 * SHOAL_HUGE_PAGE / (int64_t)sizeof(int64_t) + 3;
    int64_t *window = SHOAL_NEW_SHARED(test_arena, int64_t, count);
    CHECK_OK(shoal_agree(test_world));
    const shoal_partition own = shoal_own_partition(test_world, count);
    for (int64_t at = own.first; at < own.first + own.local; at++)
        window[at] += at;
    shoal_shared_publish(test_world, window, own.first, own.local, sizeof *window);
    int wrong = 0;
    for (int64_t at = 0; at < count; at++)
        wrong += window[at] != at;
    CHECK_EQUAL(wrong, 0);
}

static void sizes_at_both_extremes(void **state) {
    (void)state;
    CHECK(SHOAL_NEW_SHARED(test_arena, double, 0));
    CHECK(!SHOAL_NEW_SHARED(test_arena, double, INT64_C(1) << 55));
    CHECK_FAILS(shoal_agree(test_world), "memory");
    CHECK(!SHOAL_NEW_SHARED(test_arena, double, INT64_MAX));
    CHECK_FAILS(shoal_agree(test_world), "memory");
}

int main(void) {
    return RUN_TESTS(TEST(a_node_has_one_window), TEST(every_node_gets_what_all_wrote),
                     TEST(a_large_window_is_zero_and_whole), TEST(sizes_at_both_extremes));
}
