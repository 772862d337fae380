#include "tests/support/check.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int64_t count_of(const char *bytes, int64_t count, char value) {
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += bytes[i] == value;
    return found;
}

static void memory_is_zeroed_and_aligned(void **state) {
    (void)state;
    const int64_t sizes[] = {0, 1, 1000, 1000, (2 << 20) - 1, 2 << 20, (2 << 20) + 1};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        char *memory = SHOAL_NEW(test_arena, char, sizes[i]);
        CHECK_OK(shoal_agree(test_world));
        CHECK_EQUAL((uintptr_t)memory % 64, 0);
        CHECK_EQUAL(count_of(memory, sizes[i], 0), sizes[i]);
        memset(memory, 1, (size_t)sizes[i]);
        shoal_release(test_arena, memory);
    }
    CHECK(!test_arena->newest);
}

static void resizing_keeps_the_items(void **state) {
    (void)state;
    enum { LARGE = 3 << 20 };
    char *memory = memset(SHOAL_RESIZE(test_arena, char, NULL, 100), 1, 100);
    memory = SHOAL_RESIZE(test_arena, char, memory, LARGE);
    CHECK_EQUAL(count_of(memory, 100, 1), 100);
    CHECK_EQUAL(count_of(memory, LARGE, 0), LARGE - 100);
    memory = SHOAL_RESIZE(test_arena, char, memory, 10);
    CHECK(!SHOAL_RESIZE(test_arena, char, memory, INT64_MAX));
    CHECK_FAILS(shoal_agree(test_world), "out of memory");
    CHECK_EQUAL(count_of(memory, 10, 1), 10);
}

static void room_doubles_and_outlasts_a_failure(void **state) {
    (void)state;
    int64_t *items = NULL, room = 0;
    CHECK(SHOAL_MAKE_ROOM(test_arena, items, room, 0) && items);
    for (int64_t i = 0; i < 1000 && SHOAL_MAKE_ROOM(test_arena, items, room, i + 1); i++)
        items[i] = i;
    CHECK(!SHOAL_MAKE_ROOM(test_arena, items, room, INT64_MAX));
    CHECK_FAILS(shoal_agree(test_world), "out of memory");
    CHECK_EQUAL(room, 1024);
    CHECK(SHOAL_MAKE_ROOM(test_arena, items, room, 5000) && room == 5000);
    CHECK(items && items[1] == 1 && items[999] == 999 && items[4999] == 0);
}

static void impossible_sizes_fail(void **state) {
    (void)state;
    const int64_t counts[] = {-1, INT64_C(1) << 58, INT64_C(1) << 61, INT64_MAX};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        CHECK(!SHOAL_NEW(test_arena, double, counts[i]));
        CHECK_FAILS(shoal_agree(test_world), "out of memory");
    }
}

static int closed_digits;

static void close_digit(void *digit) {
    closed_digits = 10 * closed_digits + *(int *)digit;
}

static void handles_close_once_and_newest_first(void **state) {
    (void)state;
    {
        SHOAL_SCRATCH(scratch, test_world);
        int *digits[4];
        for (int i = 0; i < 4; i++) {
            digits[i] = SHOAL_NEW_HANDLE(scratch, int, close_digit);
            *digits[i] = i + 1;
        }
        shoal_release(scratch, digits[1]);
        shoal_release(scratch, NULL);
    }
    CHECK_EQUAL(closed_digits, 2431);
}

static void files_map_from_any_offset(void **state) {
    (void)state;
    const int file = open(test_file("text", shoal_format(test_arena, "%5000send", "")), O_RDONLY);
    const char *mapped = shoal_map(test_arena, file, 5000, 3, false);
    CHECK(!shoal_map(test_arena, file, 0, 3, true));
    close(file);
    CHECK(mapped && memcmp(mapped, "end", 3) == 0);
    CHECK_OK(shoal_agree(test_world));
}

int main(void) {
    return RUN_TESTS(TEST(memory_is_zeroed_and_aligned), TEST(resizing_keeps_the_items),
                     TEST(room_doubles_and_outlasts_a_failure), TEST(impossible_sizes_fail),
                     TEST(handles_close_once_and_newest_first), TEST(files_map_from_any_offset));
}
