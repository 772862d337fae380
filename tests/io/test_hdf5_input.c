#include "io/input/input.h"
#include "io/saved/data_file.h"
#include "tests/support/hdf5_files.h"
#include "tests/support/training.h"

#include <string.h>
#include <unistd.h>

enum { ROWS = 1003, COLUMNS = 3, CELLS = ROWS * COLUMNS };

static const shoal_input_request plain = {0};

static shoal_table opened(shoal_arena *arena, const char *path, shoal_input_request request) {
    shoal_table table;
    const shoal_status status = shoal_open_input(arena, path, &request, &table);
    test_check(status == SHOAL_OK, __FILE__, __LINE__, "%s", arena->world->failure);
    return table;
}

static void check_values(shoal_arena *arena, const shoal_table *table, const double *expected) {
    shoal_rows own;
    CHECK_OK(shoal_table_hold(arena, table, &own));
    int64_t wrong = 0;
    for (int64_t at = 0; at < own.count * own.columns; at++)
        wrong += shoal_value_at(&own, at) != expected[table->rows.first * own.columns + at];
    CHECK_EQUAL(wrong, 0);
}

static double *counting_from(double least) {
    double *values = SHOAL_NEW(test_arena, double, CELLS);
    for (int at = 0; at < CELLS; at++)
        values[at] = least + at % 251;
    return values;
}

static void every_type_and_layout_is_read_exactly(void **state) {
    (void)state;
    const struct {
        hid_t type;
        double least;
    } kinds[] = {{H5T_STD_U8LE, 0},
                 {H5T_STD_I8LE, -128},
                 {H5T_STD_I16BE, -300},
                 {H5T_STD_I32LE, 0x1p24},
                 {H5T_STD_U32LE, 4e9},
                 {H5T_STD_I64LE, -1.7e15},
                 {H5T_IEEE_F32LE, 1e6 + 0.25},
                 {H5T_IEEE_F32BE, 0.5},
                 {H5T_IEEE_F64LE, 1.7e9 + 0.01},
                 {H5T_IEEE_F64BE, 0.1}};
    shoal_arena *arenas[] = {test_arena, test_arena_on_nodes(2), NULL};
    arenas[1]->world->piece_bytes = 1000;
    for (int i = 0; i < 2 * SHOAL_COUNT(kinds); i++) {
        const double *values = counting_from(kinds[i / 2].least);
        const char *path = test_path(shoal_format(test_arena, "type%d.h5", i));
        test_store(path, (test_stored_array){"/X",
                                             2,
                                             {ROWS, COLUMNS},
                                             values,
                                             .in_file = kinds[i / 2].type,
                                             .is_compressed = i % 2});
        for (int way = 0; arenas[way]; way++) {
            const shoal_table table = opened(arenas[way], path, plain);
            CHECK(table.rows.global == ROWS && table.columns == COLUMNS);
            CHECK(table.is_unnamed && !shoal_has_target(&table));
            check_values(arenas[way], &table, values);
        }
    }
}

static void paths_name_other_arrays(void **state) {
    (void)state;
    const char *path = test_path("paths.h5");
    const double *values = counting_from(0.5);
    test_store(path, (test_stored_array){"/run 1/table", 2, {ROWS, COLUMNS}, .values = values});
    test_store(path, (test_stored_array){"/run 1/truth", 2, {ROWS, 1}, .values = values + 7});
    const char *inside = shoal_format(test_arena, "%s:/run 1/table", path);
    shoal_table table = opened(test_arena, inside, (shoal_input_request){.target = "/run 1/truth"});
    check_values(test_arena, &table, values);
    CHECK(memcmp(table.numbers, values + 7 + table.rows.first,
                 (size_t)table.rows.local * sizeof *values) == 0);
    CHECK_FAILS(shoal_open_input(test_arena, path, &plain, &table), "has no /X, but /run 1");
    CHECK_FAILS(
        shoal_open_input(test_arena, inside, &(shoal_input_request){.target = "/y"}, &table),
        "has no /y");
}

static void check_labels(const shoal_table *table, const char *const *expected) {
    int64_t wrong = !table->labels;
    for (int64_t row = 0; !wrong && row < table->rows.local; row++) {
        const int32_t label = table->labels[row];
        wrong += strcmp(label < 0 ? "" : table->target.categories.text[label],
                        expected[table->rows.first + row]) != 0;
    }
    CHECK_EQUAL(wrong, 0);
}

static const shoal_output *output_at(shoal_arena *arena, const char *name) {
    const shoal_output *output = NULL;
    CHECK_OK(shoal_plan_output(arena, test_path(name), &(shoal_list){0}, &output));
    return output;
}

/* Sorted, so that most ranks lack most labels. One fills the fixed width to its last byte. */
static void text_comes_back_as_it_was_written(void **state) {
    (void)state;
    enum { WIDTH = 9 };
    const char *const words[] = {"", " a b", "Größe", "日本語"};
    const char *loose[ROWS];
    char fixed[ROWS][WIDTH] = {0};
    for (int row = 0; row < ROWS; row++) {
        loose[row] = words[row * SHOAL_COUNT(words) / ROWS];
        memcpy(fixed[row], loose[row], strlen(loose[row]));
    }
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        const char *path = test_path(is_fixed ? "fixed.h5" : "variable.h5");
        test_store(path, (test_stored_array){"/X", 1, {ROWS}, .values = counting_from(0)});
        test_store(path, (test_stored_array){"/y",
                                             1,
                                             {ROWS},
                                             is_fixed ? (void *)fixed : (void *)loose,
                                             .in_memory =
                                                 test_text_type(is_fixed ? WIDTH : H5T_VARIABLE)});
        shoal_arena *arena = is_fixed ? test_arena : test_arena_on_nodes(1);
        const shoal_table table = opened(arena, path, plain);
        CHECK_EQUAL(table.target.categories.count, 3);
        check_labels(&table, loose);
        const shoal_output *output = output_at(arena, is_fixed ? "copy1.h5" : "copy2.h5");
        CHECK_OK(shoal_save_table(output, &table, false, NULL));
        const shoal_table copy = opened(arena, output->path, plain);
        check_labels(&copy, loose);
    }
}

static void check_ids(const shoal_table *table, const char *const expected[][2]) {
    int64_t wrong = 0;
    for (int64_t at = 0; at < 2 * table->rows.local; at++) {
        const int64_t position = (int64_t)shoal_value_at(&table->source.whole, at);
        wrong += strcmp(table->column[at % 2].categories.text[position],
                        expected[table->rows.first + at / 2][at % 2]) != 0;
    }
    CHECK_EQUAL(wrong, 0);
}

static void ids_stay_distinct_and_as_given(void **state) {
    (void)state;
    const char *const expected[][2] = {
        {"9007199254740993", "7"}, {"1", "007"}, {"4294967297", "7"}, {"9007199254740992", "007"}};
    const int64_t users[] = {(1LL << 53) + 1, 1, (1LL << 32) + 1, 1LL << 53};
    const char *path = test_path("ratings.h5");
    test_store(path, (test_stored_array){"/user", 1, {4}, users, .in_memory = H5T_NATIVE_INT64});
    test_store(path, (test_stored_array){"/item",
                                         1,
                                         {4},
                                         "7\0\0"
                                         "007"
                                         "7\0\0"
                                         "007",
                                         .in_memory = test_text_type(3)});
    test_store(path, (test_stored_array){"/rating", 1, {4}, .values = counting_from(0)});
    const shoal_input_request ratings = {.is_ratings = true};
    shoal_table table = opened(test_arena, path, ratings);
    check_ids(&table, expected);
    CHECK_OK(shoal_save_table(output_at(test_arena, "copy.h5"), &table, true, NULL));
    table = opened(test_arena, test_path("copy.h5"), ratings);
    check_ids(&table, expected);
    CHECK(table.rows.local == 0 || table.numbers[0] == (double)table.rows.first);
    CHECK_FAILS(shoal_open_input(test_arena, path, &plain, &table), "holds ratings");
}

static void narrow_ids_keep_their_sign_and_size(void **state) {
    (void)state;
    const char *const expected[][2] = {
        {"4294967295", "-2147483648"}, {"1", "7"}, {"2147483648", "2147483647"}, {"1", "-1"}};
    const double users[] = {0x1p32 - 1, 1, 0x1p31, 1}, items[] = {-0x1p31, 7, 0x1p31 - 1, -1};
    const char *path = test_path("narrow.h5");
    test_store(path, (test_stored_array){"/user", 1, {4}, users, .in_file = H5T_STD_U32LE});
    test_store(path, (test_stored_array){"/item", 1, {4}, items, .in_file = H5T_STD_I32BE});
    test_store(path, (test_stored_array){"/rating", 1, {4}, .values = counting_from(0)});
    const shoal_table table = opened(test_arena, path, (shoal_input_request){.is_ratings = true});
    check_ids(&table, expected);
}

/* Stands for a rank's share of over 2 GiB, and for ranks with no rows. */
static void small_pieces_and_empty_ranks_write_every_value(void **state) {
    (void)state;
    test_world->piece_bytes = 100;
    const double *values = counting_from(0.1);
    for (int64_t rows = 2; rows <= ROWS; rows += ROWS - 2) {
        const shoal_table *table =
            test_table(test_arena, (test_data){rows, COLUMNS, values, .targets = values});
        const shoal_output *output = output_at(test_arena, rows == ROWS ? "long.h5" : "short.h5");
        CHECK_OK(shoal_save_table(output, table, false, NULL));
        const shoal_table copy = opened(test_arena, output->path, plain);
        CHECK_EQUAL(copy.rows.global, rows);
        check_values(test_arena, &copy, values);
        CHECK(memcmp(copy.numbers, table->numbers, (size_t)copy.rows.local * sizeof *values) == 0);
    }
}

static shoal_status open_for_a_moment(const char *path) {
    SHOAL_SCRATCH(scratch, test_world);
    shoal_table table;
    return shoal_open_input(scratch, path, &plain, &table);
}

static void a_wrong_array_is_named(void **state) {
    (void)state;
    const double *values = counting_from(0);
    const struct {
        test_stored_array array;
        const char *words;
    } faults[] = {
        {{"/X", 3, .shape = {4, 2, 2}}, "more than two dimensions"},
        {{"/X", 2, .shape = {0, 3}}, "is empty"},
        {{"/X", 2, .shape = {4, 0}}, "is empty"},
        {{"/X", 2, .shape = {1, 1ULL << 40}}, "and the limit is"},
        {{"/X", 1, {2}, "ab", .in_memory = test_text_type(1)}, "holds text"},
        {{"/y", 1, {3}, .values = values}, "has 3 rows, but /X has 4"},
        {{"/y", 2, {4, 2}, .values = values}, "must have one"},
        {{"/y", 1, {4}, "abc\xff", .in_memory = test_text_type(1)}, "not UTF-8 text in row 4"},
        {{"/columns", 1, {2}, "a\xff", .in_memory = test_text_type(1)}, "not UTF-8 text in row 2"},
        {{"/X", 2, .shape = {1 << 30, 2}}, "never written"},
        {{"/columns", 1, {3}, "abc", .in_memory = test_text_type(1)}, "3 names for 2 columns"},
        {{"/categories/1", 1, {2}, "ab", .in_memory = test_text_type(1)}, "row 2 of"},
        {{"/categories/3", 1, {2}, "ab", .in_memory = test_text_type(1)}, "none of the 2 columns"}};
    for (int i = 0; i < SHOAL_COUNT(faults); i++) {
        const char *path = test_path(shoal_format(test_arena, "fault%d.h5", i));
        test_store(path, (test_stored_array){"/X", 2, {4, 2}, .values = values});
        test_store(path, faults[i].array);
        CHECK_FAILS(open_for_a_moment(path), faults[i].words);
    }
}

static void a_file_cut_short_is_refused(void **state) {
    (void)state;
    const char *path = test_path("cut.h5");
    test_store(path, (test_stored_array){"/X", 2, {ROWS, COLUMNS}, .values = counting_from(0)});
    CHECK(test_world->rank > 0 || truncate(path, 10000) == 0);
    CHECK_FAILS(open_for_a_moment(path), "truncated");
    shoal_arena *nodes = test_arena_on_nodes(1);
    shoal_table table;
    CHECK(shoal_open_input(nodes, path, &plain, &table) == SHOAL_FAILED);
    nodes->world->status = SHOAL_OK;
}

int main(void) {
    return RUN_TESTS(TEST(every_type_and_layout_is_read_exactly), TEST(paths_name_other_arrays),
                     TEST(text_comes_back_as_it_was_written), TEST(ids_stay_distinct_and_as_given),
                     TEST(small_pieces_and_empty_ranks_write_every_value),
                     TEST(narrow_ids_keep_their_sign_and_size), TEST(a_wrong_array_is_named),
                     TEST(a_file_cut_short_is_refused));
}
