#include "algorithms/ratings/best_items.h"
#include "mpi/random.h"
#include "tests/support/check.h"

#include <math.h>

/* Small whole numbers, so that scores are exact and often tie, in rows of very unlike lengths. */
static float *draw(uint64_t seed, int64_t rows, int64_t columns) {
    shoal_random random = shoal_random_stream(seed, 0, 0);
    float *values = SHOAL_NEW(test_arena, float, rows *columns);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t most = shoal_random_below(&random, 6);
        for (int64_t at = 0; at < columns; at++)
            values[row * columns + at] = (float)(shoal_random_below(&random, 2 * most + 1) - most);
    }
    return values;
}

/* User 0 has seen everything, user 1 every second item, and so on. */
static bool is_seen(int64_t user, int64_t item) {
    return item % (user + 1) == 0;
}

static int64_t count_wrong(const shoal_offer *offer, const shoal_audience *audience, int64_t top,
                           const shoal_best_items *best) {
    double *scores = SHOAL_NEW(test_arena, double, offer->count);
    int64_t wrong = 0, next = 0;
    for (int64_t user = 0; user < audience->count; user++) {
        for (int64_t item = 0; item < offer->count; item++) {
            scores[item] = is_seen(user, item) ? -HUGE_VAL : 0.5 + (double)audience->biases[user];
            scores[item] += offer->biases ? (double)offer->biases[item] : 0;
            for (int64_t at = 0; at < offer->rank; at++)
                scores[item] += (double)(audience->factors[user * offer->rank + at] *
                                         offer->factors[item * offer->rank + at]);
        }
        for (int64_t place = 1; place <= top; place++, next++) {
            int64_t first = 0;
            for (int64_t item = 1; item < offer->count; item++)
                first = scores[item] > scores[first] ? item : first;
            if (isinf(scores[first]))
                break;
            wrong += next >= best->count || best->users[next] != user ||
                     best->items[next] != first || best->places[next] != place ||
                     best->scores[next] != scores[first];
            scores[first] = -HUGE_VAL;
        }
    }
    return wrong + (next != best->count);
}

static void check_shape(int64_t users, int64_t items, int64_t rank, int64_t top, bool has_biases) {
    const shoal_offer offer = {items, rank, draw(1, items, rank),
                               has_biases ? draw(2, items, 1) : NULL};
    shoal_audience audience = {.count = users / (test_world->rank + 1),
                               .users = SHOAL_NEW(test_arena, int32_t, users),
                               .factors = draw(3 + (uint64_t)test_world->rank, users, rank),
                               .biases = draw(0, users, 1),
                               .mean = 0.5,
                               .seen_starts = SHOAL_NEW(test_arena, int64_t, users + 1),
                               .seen = SHOAL_NEW(test_arena, int32_t, users * items)};
    for (int32_t user = 0, seen = 0; user < users; user++) {
        audience.users[user] = user;
        for (int32_t item = 0; item < items; item++)
            if (is_seen(user, item))
                audience.seen[seen++] = item;
        audience.seen_starts[user + 1] = seen;
    }
    shoal_best_items best;
    CHECK_OK(shoal_find_best_items(test_arena, &offer, &audience, top, &best));
    CHECK_EQUAL(count_wrong(&offer, &audience, top, &best), 0);
}

static void matches_brute_force_with_ties(void **state) {
    (void)state;
    for (int has_biases = 0; has_biases < 2; has_biases++) {
        check_shape(1, 1, 1, 1, has_biases);
        check_shape(9, 65, 1, 1000, has_biases);
        check_shape(401, 700, 2, 10, has_biases);
        check_shape(50, 333, 37, 1, has_biases);
    }
}

int main(void) {
    return RUN_TESTS(TEST(matches_brute_force_with_ties));
}
