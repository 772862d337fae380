/* The truth is shoal_spell_number, which is itself checked against the C library. */
#include "algorithms/kernels/text/numerals.h"
#include "mpi/random.h"
#include "mpi/types.h"
#include "tests/support/check.h"

#include <math.h>
#include <string.h>

static int64_t count_wrong(const double *values, int64_t count) {
    shoal_numerals numerals;
    SHOAL_KERNELS(numerals)->spell(values, count, &numerals);
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++) {
        char text[SHOAL_NUMBER_BYTES];
        const int64_t length = isnan(values[i]) ? 0 : shoal_spell_number(values[i], text) - text;
        wrong +=
            numerals.lengths[i] != length || memcmp(numerals.texts[i], text, (size_t)length) != 0;
    }
    return wrong;
}

static int64_t count_wrong_around(double value) {
    const double values[] = {nextafter(value, 0), value, -value, nextafter(value, 1e300)};
    return count_wrong(values, SHOAL_COUNT(values));
}

static void borders(void **state) {
    (void)state;
    int64_t wrong = count_wrong((double[]){0, -0.0, (double)NAN, -(double)INFINITY, 5e-324}, 5);
    for (int power = -1000; power <= 70; power++)
        for (int times = 1; times < (power < -70 ? 10 : 100); times++)
            wrong += count_wrong_around(ldexp(times, power)) +
                     count_wrong_around(times * pow(10, power % 300));
    CHECK_EQUAL(wrong, 0);
}

static void random_numbers(void **state) {
    (void)state;
    shoal_random random = shoal_random_stream(1, 0, (uint64_t)test_world->rank);
    int64_t wrong = 0;
    for (int round = 0; round < 10000 / test_world->size; round++) {
        double values[SHOAL_MOST_NUMERALS];
        for (int i = 0; i < SHOAL_MOST_NUMERALS; i += 4) {
            const double scale = pow(10, (double)shoal_random_below(&random, 23));
            const double whole = floor(pow(1e16, shoal_random_uniform(&random)));
            values[i] = shoal_random_normal(&random) * scale / 1e6;
            values[i + 1] =
                round % 2 ? (double)(float)values[i] : pow(1e-300, shoal_random_uniform(&random));
            values[i + 2] = whole / scale;
            values[i + 3] = ldexp(whole, -(int)shoal_random_below(&random, 40));
        }
        wrong += count_wrong(values, 1 + round % SHOAL_MOST_NUMERALS);
    }
    CHECK_EQUAL(wrong, 0);
}

int main(void) {
    return RUN_TESTS(TEST(borders), TEST(random_numbers));
}
