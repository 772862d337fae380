/* What every algorithm in the registry must do, judged from its traits and tables alone. */
#include "io/saved/model_file.h"
#include "tests/support/specimens.h"

#include <stdlib.h>
#include <string.h>

/* Trains on one rank and in `arena`, and compares all that comes of it. */
static void check_repeats(shoal_arena *arena, const test_specimen *specimen, bool may_be_refused) {
    shoal_arena *alone = test_arena_alone();
    shoal_model expected;
    shoal_model model;
    if (test_train_specimen(alone, specimen, &expected) != SHOAL_OK && may_be_refused) {
        CHECK_FAILS(test_train_specimen(arena, specimen, &model), alone->world->failure);
        alone->world->status = SHOAL_OK;
        return;
    }
    CHECK_TEXT(alone->world->failure, "");
    CHECK_OK(test_train_specimen(arena, specimen, &model));
    test_check_same_model(specimen, arena, &model, alone, &expected);
}

static void any_number_of_ranks_gives_one_model(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);)
        check_repeats(test_arena, &specimen, false);
}

static void several_nodes_give_the_same_model(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);)
        if (specimen.form == TEST_MESSY)
            check_repeats(test_arena_on_nodes(test_world->size > 2 ? 2 : 1), &specimen, false);
}

/* Some words do not suit the task, and must then be refused alike. ScaLAPACK's bits may vary. */
static void every_choice_gives_one_model(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);)
        for (const shoal_option *option = specimen.algorithm->options;
             specimen.form == TEST_PLAIN && option->member; option++) {
            char name[SHOAL_OPTION_NAME_BYTES];
            const char *words = option->kind == SHOAL_FLAG_OPTION ? "yes" : option->words;
            for (char *rest = words ? strdupa(words) : NULL, *word; (word = strsep(&rest, "|"));) {
                test_specimen varied = specimen;
                varied.options = shoal_format(test_arena, "%s %s=%s", specimen.options,
                                              shoal_option_name(option, name), word);
                if (strcmp(word, "scalapack") != 0 &&
                    !(option->preset && strcmp(word, option->preset) == 0))
                    check_repeats(test_arena, &varied, true);
            }
        }
}

/* Saved by one node or several, and loaded by one rank, by all, and by several nodes. */
static void a_saved_model_is_the_same_when_loaded(void **state) {
    (void)state;
    shoal_arena *const readers[] = {test_arena_alone(), test_arena, test_arena_on_nodes(2), NULL};
    shoal_arena *nodes = test_arena_on_nodes(1);
    nodes->world->piece_bytes = 256;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);) {
        const char *path = test_path(shoal_format(test_arena, "%" PRId64 ".h5", specimen.next));
        test_world->piece_bytes = specimen.form == TEST_MESSY ? 256 : SHOAL_PIECE_BYTES;
        shoal_model model;
        CHECK_OK(test_train_specimen(test_arena, &specimen, &model));
        CHECK_OK(test_save(specimen.form == TEST_WEIGHTED ? nodes : test_arena, &model, path));
        for (int i = 0; readers[i]; i++) {
            shoal_model loaded;
            const shoal_status status = shoal_load_model(readers[i], path, &loaded);
            CHECK_SPECIMEN(&specimen, status == SHOAL_OK, readers[i]->world->failure);
            loaded.history = model.history; /* these two stay in the file */
            loaded.scores = model.scores;
            test_check_same_model(&specimen, test_arena, &model, readers[i], &loaded);
        }
    }
}

/* Rows predicted one at a time, and then all together. */
static void a_prediction_ignores_other_rows(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);) {
        shoal_arena *alone = test_arena_alone();
        shoal_model model;
        CHECK_OK(test_train_specimen(alone, &specimen, &model));
        const shoal_table *table = test_specimen_table(alone, &specimen);
        const test_bytes all = test_predicted(alone, &model, table);
        const size_t row_bytes = all.count / (size_t)table->rows.global;
        bool *is_chosen = SHOAL_NEW(alone, bool, table->rows.global);
        int64_t differences = 0;
        for (int64_t row = test_world->rank; row < table->rows.global; row += 37) {
            shoal_table one;
            is_chosen[row] = true;
            differences += shoal_table_select(alone, table, is_chosen, &one) != SHOAL_OK ||
                           memcmp(test_predicted(alone, &model, &one).bytes,
                                  all.bytes + (size_t)row * row_bytes, row_bytes) != 0;
            is_chosen[row] = false;
        }
        CHECK_SPECIMEN(&specimen, differences == 0, "a row's prediction");
    }
}

static void check_refused(const shoal_algorithm *algorithm, const shoal_option *option,
                          const char *value) {
    char name[SHOAL_OPTION_NAME_BYTES];
    shoal_set_option(test_arena, option, value, shoal_new_settings(test_arena, algorithm));
    CHECK_FAILS(test_world->status,
                shoal_format(test_arena, "--%s takes", shoal_option_name(option, name)));
}

static void check_range(const shoal_algorithm *algorithm, const shoal_option *option) {
    test_check(option->range, __FILE__, __LINE__, "%s's %s has no range", algorithm->name,
               option->member);
    char *end = NULL;
    const double low = strtod(option->range + 1, &end);
    const double high = strtod(end + 1, &end);
    CHECK(low < high && strchr("[(", option->range[0]) && strchr("])", *end) && !end[1]);
    CHECK(!option->words || low >= 0); /* words are stored as negative numbers */
    check_refused(algorithm, option,
                  shoal_format(test_arena, "%.17g", low - (option->range[0] == '[')));
    check_refused(algorithm, option,
                  shoal_format(test_arena, "%.17g", *end == ']' ? 2 * high + 1 : high));
    if (option->kind == SHOAL_WHOLE_OPTION)
        check_refused(algorithm, option, shoal_format(test_arena, "%.17g", low + 0.5));
}

static void bad_options_are_refused_by_name(void **state) {
    (void)state;
    const char *const nonsense[] = {"", "nonsense", "nan", "inf", "1x", "1,5"};
    for (const shoal_algorithm *const *algorithm = shoal_algorithms; *algorithm; algorithm++)
        for (const shoal_option *option = (*algorithm)->options; option->member; option++) {
            const bool is_number =
                option->kind == SHOAL_WHOLE_OPTION || option->kind == SHOAL_NUMBER_OPTION;
            const bool is_word =
                option->kind == SHOAL_WORD_OPTION || option->kind == SHOAL_FLAG_OPTION;
            for (int i = 0; (is_number || is_word) && i < SHOAL_COUNT(nonsense); i++)
                check_refused(*algorithm, option, nonsense[i]);
            if (is_number)
                check_range(*algorithm, option);
        }
}

static bool is_text(const char *text) {
    return text && text[0];
}

static void everything_is_named_once_and_has_help(void **state) {
    (void)state;
    for (const shoal_algorithm *const *next = shoal_algorithms; *next; next++) {
        const shoal_algorithm *algorithm = *next;
        CHECK(shoal_find_algorithm(algorithm->name) == algorithm && is_text(algorithm->summary));
        shoal_new_settings(test_arena, algorithm);
        CHECK_OK(shoal_agree(test_world));
        for (const shoal_option *option = algorithm->options; option->member; option++) {
            char name[SHOAL_OPTION_NAME_BYTES];
            shoal_option_name(option, name);
            test_check(is_text(option->help) &&
                           shoal_find_option(algorithm->options, name) == option &&
                           !shoal_find_option(shoal_training_options, name),
                       __FILE__, __LINE__, "%s --%s", algorithm->name, name);
        }
        for (const shoal_field *field = algorithm->fields; field->name; field++)
            test_check(is_text(field->help), __FILE__, __LINE__, "%s's %s has no help",
                       algorithm->name, field->name);
    }
}

int main(void) {
    return RUN_TESTS(TEST(any_number_of_ranks_gives_one_model),
                     TEST(several_nodes_give_the_same_model), TEST(every_choice_gives_one_model),
                     TEST(a_saved_model_is_the_same_when_loaded),
                     TEST(a_prediction_ignores_other_rows), TEST(bad_options_are_refused_by_name),
                     TEST(everything_is_named_once_and_has_help));
}
