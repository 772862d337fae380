#include "mpi/memory.h"
#include "mpi/memory_limit.h"
#include "mpi/shared.h"
#include "mpi/table.h"
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Nothing of this size is touched. What MPI and the test hold is small beside it. */
static const int64_t GIB = INT64_C(1) << 30;

static void allow(double gibibytes) {
    setenv("SHOAL_MEMORY", shoal_format(test_arena, "%gG", gibibytes), 1);
}

/* It comes first, because claims are weighed only when they pass the most that has fitted. */
static void stacks_and_shuffles_claim_both_copies_of_sparse_rows(void **state) {
    (void)state;
    enum { COLUMNS = 1 << 25 };
    const double copy = 0.25; /* GiB of values and indices, in the one row */
    allow(4);
    const double in_use = 4 - (double)shoal_memory_left(test_world) / (double)GIB;
    const shoal_partition rows = shoal_own_partition(test_world, 1);
    const void *zeros = SHOAL_RESERVE(test_arena, float, COLUMNS);
    const shoal_table table = {.rows = rows,
                               .columns = COLUMNS,
                               .type = SHOAL_FLOAT32,
                               .is_sparse = true,
                               .source.whole = {rows.local, COLUMNS, SHOAL_FLOAT32, zeros,
                                                (int64_t[]){0, COLUMNS}, zeros}};
    SHOAL_SCRATCH(scratch, test_world);
    shoal_table made;
    allow(in_use + 1.4 * copy);
    CHECK_FAILS(shoal_table_stack(scratch, &table, 1, &made), "needs at least");
    shoal_arena_clear(scratch);
    CHECK_FAILS(shoal_table_shuffle(scratch, &table, 1, &made.source.whole), "needs at least");
    allow(in_use + 2.4 * copy);
    CHECK_OK(shoal_table_shuffle(scratch, &table, 1, &made.source.whole));
    shoal_arena_clear(scratch);
    CHECK_OK(shoal_table_stack(scratch, &table, 1, &made));
}

static void chosen_rows_are_weighed_before_they_are_copied(void **state) {
    (void)state;
    enum { ROWS = 4, COLUMNS = 1 << 26 }; /* 1 GiB, all on one rank */
    allow(0.5);
    const shoal_partition rows = shoal_own_partition(test_world, ROWS);
    int64_t starts[ROWS + 1];
    for (int64_t row = 0; row <= ROWS; row++)
        starts[row] = row * COLUMNS;
    const bool is_chosen[ROWS] = {true, true, true, true};
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        SHOAL_SCRATCH(scratch, test_world);
        const void *zeros = SHOAL_RESERVE(scratch, float, rows.local *COLUMNS);
        const shoal_table table = {.rows = rows,
                                   .columns = COLUMNS,
                                   .type = SHOAL_FLOAT32,
                                   .is_sparse = is_sparse,
                                   .source.whole = {rows.local, COLUMNS, SHOAL_FLOAT32, zeros,
                                                    is_sparse ? starts : NULL,
                                                    is_sparse ? zeros : NULL}};
        shoal_table chosen;
        CHECK_FAILS(shoal_table_select(scratch, &table, is_chosen, &chosen), "needs at least");
    }
}

static void claims_add_up_over_ranks_and_agreements(void **state) {
    (void)state;
    allow(3.0 * test_world->node_size);
    SHOAL_SCRATCH(scratch, test_world);
    CHECK(SHOAL_NEW(scratch, char, 2 * GIB));
    CHECK_OK(shoal_agree(test_world));
    CHECK(shoal_memory_left(test_world) <= test_world->node_size * GIB);
    SHOAL_NEW(scratch, char, 2 * GIB);
    CHECK_FAILS(shoal_agree(test_world), "needs at least");
    shoal_arena_clear(scratch);
    CHECK(shoal_memory_left(test_world) > 2 * GIB * test_world->node_size);
}

static void reserved_room_does_not_count(void **state) {
    (void)state;
    allow(4);
    CHECK(SHOAL_RESERVE(test_arena, char, 3 * GIB));
    CHECK(SHOAL_RESIZE(test_arena, char, NULL, 3 * GIB));
    CHECK_OK(shoal_require_memory(test_world, 0, GIB));
}

static void an_estimate_counts_every_rank_and_the_node_once(void **state) {
    (void)state;
    const int ranks = test_world->node_size;
    allow(5.0 * ranks + 5);
    CHECK_OK(shoal_require_memory(test_world, 5 * GIB, 4 * GIB));
    CHECK_FAILS(shoal_require_memory(test_world, 5 * GIB, 6 * GIB),
                shoal_format(test_arena, "at least %d.", 5 * ranks + 6));
    CHECK_FAILS(shoal_require_memory(test_world, 0, (5 * ranks + 6) * GIB), "larger nodes");
}

static void a_window_is_weighed_before_it_is_made(void **state) {
    (void)state;
    allow(4);
    CHECK(!SHOAL_NEW_SHARED(test_arena, char, 500 * GIB));
    CHECK(shoal_has_failed(test_world));
    CHECK_FAILS(shoal_agree(test_world), "SHOAL_MEMORY");
}

static void sizes_are_read_as_slurm_writes_them(void **state) {
    (void)state;
    const struct {
        const char *text;
        int64_t left;
    } cases[] = {{"3", (3 << 20) - 24}, {"1k", 1000}, {"1.5G", 3 * GIB / 2 - 24},
                 {"much", -1},          {"-1G", -1},  {"4Gx", -1}};
    for (int i = 0; i < SHOAL_COUNT(cases); i++) {
        setenv("SHOAL_MEMORY", cases[i].text, 1);
        const shoal_memory_limit limit = shoal_node_limit(24);
        CHECK_EQUAL(limit.source ? limit.left : -1, cases[i].left);
    }
    unsetenv("SHOAL_MEMORY");
    setenv("SLURM_MEM_PER_NODE", "2", 1);
    CHECK_EQUAL(shoal_node_limit(1 << 20).left, 1 << 20);
    unsetenv("SLURM_MEM_PER_NODE");
    setenv("SLURM_MEM_PER_CPU", "2", 1);
    setenv("SLURM_CPUS_ON_NODE", "3", 1);
    CHECK_EQUAL(shoal_node_limit(1 << 20).left, 5 << 20);
    unsetenv("SLURM_MEM_PER_CPU");
}

static void a_control_group_is_bound_by_those_above(void **state) {
    (void)state;
    const char *both = test_file("both", "4:memory:/\n0::/job/step\n");
    const char *root = shoal_format(test_arena, "%.*s", (int)(strrchr(both, '/') - both), both);
    const char *const folders[] = {"job", "job/step", "memory"};
    for (int i = 0; i < SHOAL_COUNT(folders); i++)
        mkdir(shoal_format(test_arena, "%s/%s", root, folders[i]), 0700);
    test_file("job/step/memory.max", "max\n");
    test_file("job/memory.max", "1000\n");
    test_file("job/memory.current", "900\n");
    test_file("job/memory.stat", "anon 500\nfile 400\ninactive_file 30\nactive_file 200\n");
    test_file("memory/memory.limit_in_bytes", "5000\n");
    test_file("memory/memory.usage_in_bytes", "1000\n");
    test_file("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 7\n");
    CHECK_EQUAL(shoal_control_groups_left(both, root), 330);
    CHECK_EQUAL(shoal_control_groups_left(test_file("old", "4:memory:/unseen\n"), root), 4007);
    CHECK_EQUAL(shoal_control_groups_left(test_file("none", "0::/\n"), root), INT64_MAX);
}

int main(void) {
    return RUN_TESTS(
        TEST(stacks_and_shuffles_claim_both_copies_of_sparse_rows),
        TEST(chosen_rows_are_weighed_before_they_are_copied),
        TEST(claims_add_up_over_ranks_and_agreements), TEST(reserved_room_does_not_count),
        TEST(an_estimate_counts_every_rank_and_the_node_once),
        TEST(a_window_is_weighed_before_it_is_made), TEST(sizes_are_read_as_slurm_writes_them),
        TEST(a_control_group_is_bound_by_those_above));
}
