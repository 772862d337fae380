#include "mpi/key_index.h"
#include "mpi/random.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum { KEYS = 3000 };

static int compare(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Small and large, near the border between array and hash table, and with many repeats. */
static void draw_keys(int64_t keys[KEYS]) {
    const int64_t bases[] = {0,         -200,           (1 << 22) - 100, INT64_C(1) << 53,
                             INT64_MIN, INT64_MAX - 199};
    shoal_random random = shoal_random_stream(1, 0, 0);
    for (int i = 0; i < KEYS; i++) {
        const int64_t step = shoal_random_below(&random, 200);
        keys[i] = i % 7 == 6 ? step << 32 : bases[i % 7] + step;
    }
}

static void keys_are_numbered_as_sorting_would(void **state) {
    (void)state;
    int64_t keys[KEYS];
    int64_t expected[KEYS];
    draw_keys(keys);
    draw_keys(expected);
    qsort(expected, KEYS, sizeof *expected, compare);
    int64_t distinct = 1;
    for (int i = 1; i < KEYS; i++)
        if (expected[i] != expected[distinct - 1])
            expected[distinct++] = expected[i];

    shoal_key_index *index = shoal_key_index_new(test_arena);
    const int adders = test_world->size > 1 ? test_world->size - 1 : 1; /* the last adds none */
    for (int i = test_world->rank; test_world->rank < adders && i < KEYS; i += adders)
        shoal_key_index_add(index, &keys[i], 1);
    shoal_parcel sorted;
    CHECK_OK(shoal_key_index_unite(index, &sorted));
    CHECK_EQUAL(sorted.count, distinct);
    int32_t positions[KEYS];
    shoal_key_index_find(index, keys, KEYS, positions);
    int64_t wrong = 0;
    for (int i = 0; i < KEYS; i++)
        wrong += positions[i] < 0 || expected[positions[i]] != keys[i] ||
                 ((const int64_t *)sorted.items)[positions[i]] != keys[i];
    CHECK_EQUAL(wrong, 0);
}

static void an_absent_key_has_no_position(void **state) {
    (void)state;
    shoal_key_index *index = shoal_key_index_new(test_arena);
    CHECK_EQUAL(shoal_key_index_add(index, (const int64_t[]){5, -5, 5}, 3), 2);
    shoal_parcel sorted;
    CHECK_OK(shoal_key_index_unite(index, &sorted));
    const int64_t absent[] = {0, 4, 1000, 1 << 22, -1, INT64_MAX};
    int32_t positions[SHOAL_COUNT(absent)];
    shoal_key_index_find(index, absent, SHOAL_COUNT(absent), positions);
    for (int i = 0; i < SHOAL_COUNT(absent); i++)
        CHECK_EQUAL(positions[i], -1);
}

int main(void) {
    return RUN_TESTS(TEST(keys_are_numbered_as_sorting_would), TEST(an_absent_key_has_no_position));
}
