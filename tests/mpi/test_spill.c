#include "mpi/spill.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum { COUNT = 100000 };

static int64_t count_in_place(const int64_t *list) {
    int64_t in_place = 0;
    for (int64_t i = 0; i < COUNT; i++)
        in_place += list[i] == i;
    return in_place;
}

static int64_t *numbered(int64_t *list) {
    for (int64_t i = 0; i < COUNT; i++)
        list[i] += i;
    return list;
}

static void lists_keep_their_items_and_a_released_one_is_left_alone(void **state) {
    (void)state;
    SHOAL_SCRATCH(scratch, test_arena->world);
    shoal_start_spilling(scratch, 0);
    const int64_t *spilled = numbered(SHOAL_NEW_LIST(scratch, int64_t, COUNT));
    shoal_release(scratch, SHOAL_NEW_LIST(scratch, int64_t, 3 * COUNT));
    const int64_t *in_its_place = numbered(SHOAL_NEW(scratch, int64_t, 3 * COUNT));
    shoal_let_go_of_spills(scratch->world);
    CHECK_EQUAL(count_in_place(spilled), COUNT);
    CHECK_EQUAL(count_in_place(in_its_place), COUNT);
    shoal_arena_clear(scratch);
    CHECK(!scratch->world->spills);
}

static void only_long_lists_need_a_folder(void **state) {
    (void)state;
    SHOAL_SCRATCH(scratch, test_arena->world);
    const char *usual = shoal_format(scratch, "%s", shoal_temporary_folder());
    setenv("TMPDIR", "/no/such/folder", 1);
    shoal_start_spilling(scratch, COUNT);
    CHECK(SHOAL_NEW_LIST(scratch, char, COUNT));
    CHECK(!SHOAL_NEW_LIST(scratch, char, COUNT + 1));
    CHECK_FAILS(shoal_agree(scratch->world), "TMPDIR names");
    setenv("TMPDIR", usual, 1);
}

int main(void) {
    return RUN_TESTS(TEST(lists_keep_their_items_and_a_released_one_is_left_alone),
                     TEST(only_long_lists_need_a_folder));
}
