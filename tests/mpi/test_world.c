#include "mpi/collectives.h"
#include "mpi/messages.h"
#include "tests/support/check.h"

#include <string.h>

static void one_rank_fails_all(void **state) {
    (void)state;
    CHECK_OK(shoal_agree(test_world));
    if (test_world->rank == test_world->size - 1)
        shoal_misuse(test_world, "bad option %d", 7);
    CHECK_EQUAL(shoal_agree(test_world), SHOAL_MISUSED);
    CHECK_TEXT(test_world->failure, "bad option 7");
    CHECK_EQUAL(shoal_agree(test_world), SHOAL_MISUSED); /* and it stays failed */
}

static void lowest_ranks_first_failure_wins(void **state) {
    (void)state;
    const int lowest = test_world->size / 2;
    if (test_world->rank == lowest)
        shoal_fail(test_world, "first");
    if (test_world->rank >= lowest)
        shoal_misuse(test_world, "later");
    CHECK_EQUAL(shoal_agree(test_world), SHOAL_FAILED);
    CHECK_TEXT(test_world->failure, "first");
}

static void long_message_is_cut(void **state) {
    (void)state;
    shoal_fail(test_world, "%*s", 3 * SHOAL_MESSAGE_BYTES, "x");
    CHECK_EQUAL(strlen(test_world->failure), SHOAL_MESSAGE_BYTES - 1);
}

static void groups_work_and_fail_apart(void **state) {
    (void)state;
    const int group = test_world->rank % 2;
    test_world->piece_bytes = 64;
    shoal_world part;
    shoal_world_split(test_world, group, 0, &part);
    CHECK_EQUAL(part.rank, test_world->rank >> 1);
    CHECK_EQUAL(shoal_total(&part, 1), (test_world->size + 1 - group) >> 1);
    CHECK_EQUAL(part.piece_bytes, 64);
    if (test_world->rank == 0)
        shoal_fail(&part, "the even group");
    CHECK_EQUAL(shoal_agree(&part), group == 0 ? SHOAL_FAILED : SHOAL_OK);
    CHECK_OK(shoal_agree(test_world));
    shoal_world_close(&part);
}

static void nodes_are_numbered_in_rank_order(void **state) {
    (void)state;
    const shoal_world *world = test_arena_on_nodes(2)->world;
    CHECK_EQUAL(world->nodes, shoal_pieces(world->size, 2));
    CHECK_EQUAL(2 * world->node + world->node_rank, world->rank);
    CHECK_EQUAL(world->node_size, shoal_min(2, world->size - 2 * (int64_t)world->node));
    CHECK_EQUAL(test_arena_alone()->world->size, 1);
}

static void only_rank_zero_is_heard(void **state) {
    (void)state;
    shoal_warn(test_world, "from rank %d", test_world->rank);
    CHECK(test_was_warned("from rank 0"));
    CHECK(!test_was_warned("from rank 1"));
}

int main(void) {
    return RUN_TESTS(TEST(one_rank_fails_all), TEST(lowest_ranks_first_failure_wins),
                     TEST(long_message_is_cut), TEST(groups_work_and_fail_apart),
                     TEST(nodes_are_numbered_in_rank_order), TEST(only_rank_zero_is_heard));
}
