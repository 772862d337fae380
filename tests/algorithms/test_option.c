#include "algorithms/option.h"
#include "mpi/types.h"
#include "tests/support/check.h"

typedef enum colour { RED, GREEN } colour;

typedef struct settings {
    bool loud;
    int64_t min_leaf;
    double share;
    colour colour;
    const char *title;
    shoal_list drop;
    shoal_given_rows init;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, loud)},
    {SHOAL_OPTION(settings, min_leaf), .preset = "all", .range = "[0,inf)", .words = "sqrt|all"},
    {SHOAL_OPTION(settings, share), .preset = "0.1", .range = "(0,1]", .words = "auto"},
    {SHOAL_OPTION(settings, colour), .preset = "green", .words = "red|green"},
    {SHOAL_OPTION(settings, title)},
    {SHOAL_OPTION(settings, drop)},
    {SHOAL_OPTION(settings, init), .preset = "first", .words = "random|first"},
    {0}};

static shoal_status set(settings *chosen, const char *name, const char *text) {
    shoal_set_option(test_arena, shoal_find_option(options, name), text, chosen);
    return shoal_agree(test_world);
}

static void presets_and_values_reach_their_members(void **state) {
    (void)state;
    settings it = {0};
    shoal_set_presets(test_arena, options, &it);
    CHECK(!it.loud && it.min_leaf == -2 && it.share == 0.1 && it.colour == GREEN && !it.title &&
          it.drop.count == 0 && it.init.word == 1);
    CHECK_OK(set(&it, "loud", NULL));
    CHECK_OK(set(&it, "min-leaf", "1e6"));
    CHECK_OK(set(&it, "init", "start.csv"));
    CHECK_OK(set(&it, "drop", "id,first name"));
    CHECK_OK(set(&it, "drop", "%s"));
    CHECK(it.loud && it.min_leaf == 1000000 && it.init.word == -1 && it.drop.count == 3);
    CHECK_TEXT(it.drop.items[1], "first name");
    CHECK_TEXT(it.drop.items[2], "%s");
    CHECK(!shoal_find_option(options, "min"));
}

static void a_value_is_written_back_as_typed(void **state) {
    (void)state;
    const char *const typed[][2] = {{"loud", "no"},
                                    {"loud", "yes"},
                                    {"min-leaf", "sqrt"},
                                    {"min-leaf", "0"},
                                    {"min-leaf", "9223372036854775807"},
                                    {"share", "auto"},
                                    {"share", "1"},
                                    {"share", "0.3"},
                                    {"colour", "red"},
                                    {"title", "a,b"},
                                    {"drop", "a,b"},
                                    {"init", "random"},
                                    {"init", "a.csv"}};
    for (int i = 0; i < SHOAL_COUNT(typed); i++) {
        settings it = {0};
        CHECK_OK(set(&it, typed[i][0], typed[i][1]));
        CHECK_TEXT(shoal_option_text(test_arena, shoal_find_option(options, typed[i][0]), &it),
                   typed[i][1]);
    }
}

static void a_refusal_says_what_is_taken(void **state) {
    (void)state;
    settings it = {0};
    const char *const not_counts[] = {"-1", "2.5",      "1e30", "9223372036854775808",
                                      "sq", "sqrt|all", "3 4"};
    for (int i = 0; i < SHOAL_COUNT(not_counts); i++)
        CHECK_FAILS(set(&it, "min-leaf", not_counts[i]),
                    "--min-leaf takes a whole number in [0,inf) or sqrt|all, not '");
    CHECK_FAILS(set(&it, "share", "0"), "--share takes a number in (0,1] or auto, not '0'");
    CHECK_FAILS(set(&it, "colour", "re"), "--colour takes red|green, not 're'");
    CHECK_EQUAL(set(&it, "loud", "maybe"), SHOAL_MISUSED);
}

int main(void) {
    return RUN_TESTS(TEST(presets_and_values_reach_their_members),
                     TEST(a_value_is_written_back_as_typed), TEST(a_refusal_says_what_is_taken));
}
