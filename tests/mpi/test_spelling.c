/* The truth is the C library's: the first precision of printf that strtod reads back. */
#include "mpi/random.h"
#include "mpi/spelling.h"
#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *spelled(double value) {
    static char text[SHOAL_NUMBER_BYTES];
    return *shoal_spell_number(value, text) ? "no end" : text;
}

static bool is_wrong(double value) {
    char expected[SHOAL_NUMBER_BYTES];
    for (int digits = fabs(value) < 0x1p-1022 ? 1 : 15; digits <= 17; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        if (strtod(expected, NULL) == value)
            break;
    }
    if (value == floor(value) && fabs(value) < 0x1p63)
        snprintf(expected, sizeof expected, "%" PRId64, (int64_t)value);
    const char *text = spelled(value);
    /* Beside a power of two, a shorter spelling than the nearest one can read back. */
    return strcmp(text, expected) != 0 &&
           !(strtod(text, NULL) == value && strlen(text) < strlen(expected));
}

static void landmarks(void **state) {
    (void)state;
    CHECK_TEXT(spelled(-0.0), "0");
    CHECK_TEXT(spelled(0.1 + 0.2), "0.30000000000000004");
    CHECK_TEXT(spelled(-1e-5), "-1e-05");
    CHECK_TEXT(spelled(0.00012), "0.00012");
    CHECK_TEXT(spelled(1e23), "1e+23");
    CHECK_TEXT(spelled(5e-324), "5e-324");
    CHECK_TEXT(spelled(-1.7976931348623157e308), "-1.7976931348623157e+308");
    CHECK_TEXT(spelled(-(double)INFINITY), "-inf");
    char text[SHOAL_NUMBER_BYTES];
    shoal_spell_integer(INT64_MIN, text);
    CHECK_TEXT(text, "-9223372036854775808");
}

static void numbers_are_shortest_and_nearest(void **state) {
    (void)state;
    shoal_random random = shoal_random_stream(1, 0, (uint64_t)test_world->rank);
    int64_t wrong = 0;
    for (int power = -1074; power < 1024; power++) {
        const double two = ldexp(1, power);
        wrong += is_wrong(two) + is_wrong(nextafter(two, 0)) + is_wrong(power * 5e-324);
        wrong += is_wrong(two * (1 + shoal_random_uniform(&random)));
    }
    for (int i = 0; i < 20000 / test_world->size; i++) {
        const double scale = pow(10, (double)shoal_random_below(&random, 26));
        wrong += is_wrong(shoal_random_normal(&random) * scale / 1e6);
        wrong += is_wrong((double)shoal_random_below(&random, 100000) / scale);
        wrong += is_wrong((double)(float)shoal_random_normal(&random));
    }
    CHECK_EQUAL(wrong, 0);
}

int main(void) {
    return RUN_TESTS(TEST(landmarks), TEST(numbers_are_shortest_and_nearest));
}
