/* Odd ranks stand for nodes with another CPU. They run another BLAS kernel, and a libm whose
 * results are a little off. Every rank must still end with the same model and settings, and none
 * may hang. */
#include "tests/support/specimens.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double skew;

/* These take the place of libm's throughout the program. */
#define SKEWED(type, name, parameters, arguments)                                                  \
    type name parameters {                                                                         \
        static __typeof__(name) *real;                                                             \
        if (!real)                                                                                 \
            *(void **)&real = dlsym(RTLD_NEXT, #name);                                             \
        const type exact = real arguments;                                                         \
        return exact * (type)(1 + skew);                                                           \
    }

SKEWED(double, exp, (double x), (x))
SKEWED(double, log, (double x), (x))
SKEWED(double, log2, (double x), (x))
SKEWED(double, log10, (double x), (x))
SKEWED(double, pow, (double x, double y), (x, y))
SKEWED(float, expf, (float x), (x))
SKEWED(float, logf, (float x), (x))
SKEWED(float, powf, (float x, float y), (x, y))

static bool is_alike_on_all_ranks(const void *own, size_t bytes) {
    size_t first_bytes = bytes;
    shoal_broadcast(test_world, &first_bytes, sizeof first_bytes, 0);
    char *first = SHOAL_NEW(test_arena, char, (int64_t)first_bytes);
    if (test_world->rank == 0 && bytes)
        memcpy(first, own, bytes);
    shoal_broadcast(test_world, first, first_bytes, 0);
    return bytes == first_bytes && (bytes == 0 || memcmp(own, first, bytes) == 0);
}

static void ranks_that_round_differently_end_with_one_model(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);) {
        const shoal_algorithm *algorithm = specimen.algorithm;
        const shoal_table *table = test_specimen_table(test_arena, &specimen);
        shoal_lesson lesson = test_lesson(test_arena, algorithm, table, specimen.options);
        shoal_model model;
        skew = test_world->rank % 2 * 1e-6;
        const shoal_status status = shoal_train(test_arena, &lesson, &model);
        skew = 0;
        CHECK_OK(status);
        for (const shoal_field *field = algorithm->fields; field->name; field++) {
            const shoal_array array = shoal_field_array(field, model.learned);
            const size_t bytes =
                (size_t)shoal_array_local_count(&array) * shoal_type_bytes(array.type);
            if (!array.rows && !array.labels)
                CHECK_SPECIMEN(&specimen, is_alike_on_all_ranks(array.values, bytes), field->name);
        }
        for (const shoal_option *option = algorithm->options; option->member; option++) {
            const char *text = shoal_option_text(test_arena, option, lesson.settings);
            CHECK_SPECIMEN(&specimen, is_alike_on_all_ranks(text, text ? strlen(text) : 0),
                           option->member);
        }
    }
}

int main(int count, char **words) {
    (void)count;
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    const char *core = getenv("OPENBLAS_CORETYPE");
    if (rank && strtol(rank, NULL, 10) % 2 && !(core && strcmp(core, "Nehalem") == 0)) {
        setenv("OPENBLAS_CORETYPE", "Nehalem", 1); /* which is read before main starts */
        return execv("/proc/self/exe", words);
    }
    return RUN_TESTS(TEST(ranks_that_round_differently_end_with_one_model));
}
