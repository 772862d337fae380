/* Every algorithm in the registry, stopped at a checkpoint and resumed in another world. */
#include "tests/support/resuming.h"
#include "tests/support/specimens.h"

static shoal_lesson lesson_of(shoal_arena *arena, const void *context) {
    const test_specimen *specimen = context;
    return test_lesson(arena, specimen->algorithm, test_specimen_table(arena, specimen),
                       specimen->options);
}

/* Gives how many times it was stopped. */
static int64_t check_resumes(const test_specimen *specimen, int64_t most_offers) {
    shoal_arena *const arenas[] = {test_arena, test_arena_alone(), test_arena_on_nodes(2)};
    shoal_model expected;
    shoal_model model;
    CHECK_OK(test_train_specimen(test_arena, specimen, &expected));
    int64_t stops = 0;
    for (int64_t offer = 1; offer <= most_offers; offer += shoal_pieces(offer, 2), stops++) {
        shoal_arena *first = arenas[(specimen->next + stops) % 3];
        shoal_arena *second = arenas[(specimen->next + stops + 1) % 3];
        if (!test_stop_and_resume(first, second, lesson_of, specimen, offer, &model))
            break;
        test_check_same_model(specimen, test_arena, &expected, second, &model);
    }
    return stops;
}

static void a_resumed_fit_gives_the_unbroken_model(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);)
        check_resumes(&specimen, 3);
}

/* Far enough for restarts, for the bounds that skip rows, and for t-SNE's changes of phase. */
static void late_stops_give_it_too(void **state) {
    (void)state;
    const char *const longer[][2] = {
        {"kmeans", "clusters=20 restarts=4 tolerance=0 iterations=6 init=random"},
        {"tsne", "iterations=30 perplexity=5"},
        {"umap", "iterations=30 components=3 neighbors=5"}};
    for (int i = 0; i < SHOAL_COUNT(longer); i++) {
        const test_specimen specimen = {shoal_find_algorithm(longer[i][0]), SHOAL_INFER_TASK,
                                        TEST_WEIGHTED, longer[i][1], i};
        CHECK(check_resumes(&specimen, 18) == 7);
    }
}

int main(void) {
    return RUN_TESTS(TEST(a_resumed_fit_gives_the_unbroken_model), TEST(late_stops_give_it_too));
}
