#include "algorithms/columns/encode.h"
#include "algorithms/columns/names.h"
#include "algorithms/columns/profile.h"
#include "algorithms/columns/target.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <math.h>

#define GAP ((double)NAN)
#define VALUES(...) ((const double[]){__VA_ARGS__})
#define WORDS(...)                                                                                 \
    ((shoal_labels){.count = SHOAL_COUNT(((const char *[]){__VA_ARGS__})),                         \
                    .text = (const char *[]){__VA_ARGS__}})

enum { SUPERVISED = SHOAL_CLASSIFIES | SHOAL_REGRESSES };

static shoal_table table_of(int64_t rows, int64_t columns, const shoal_column *column,
                            const double *values) {
    shoal_table table = *test_table(test_arena, (test_data){rows, columns, .values = values});
    table.column = column ? column : table.column;
    return table;
}

static void an_exact_name_beats_a_loose_one(void **state) {
    (void)state;
    const shoal_column columns[] = {
        {.name = "Age"}, {.name = "age"}, {.name = " Größe "}, {.name = "ÉTÉ"}, {0}};
    const struct {
        const char *name;
        int64_t position;
    } cases[] = {{"age", 1}, {"Age", 0}, {"AGE", -1}, {"größe", 2},
                 {"été", 3}, {"5", 4},   {"ag", -1}};
    for (int i = 0; i < SHOAL_COUNT(cases); i++)
        CHECK_EQUAL(shoal_find_column(columns, 5, cases[i].name), cases[i].position);
}

static shoal_status miss(const char *name) {
    const shoal_column columns[] = {
        {.name = "label"}, {.name = "x"}, {.name = "body_mass_g"}, {.name = ""}};
    shoal_fail_no_column(test_world, "a.csv", columns, SHOAL_COUNT(columns), name);
    return test_world->status;
}

static void a_missing_name_gets_the_nearest_or_a_list(void **state) {
    (void)state;
    CHECK_FAILS(miss("lable"), "a.csv has no column 'lable'; did you mean 'label'?");
    CHECK_FAILS(miss("mass"), "did you mean 'body_mass_g'?");
    CHECK_FAILS(miss("sex"), "its columns are 'label', 'x', 'body_mass_g'");
}

static void check_profile(int64_t rows, int64_t columns, double offset) {
    double *values = SHOAL_NEW(test_arena, double, rows *columns);
    shoal_random random = shoal_random_stream(0, 0, 0);
    for (int64_t at = 0; at < rows * columns; at++)
        values[at] = at % columns == 1 && at % 5 == 0 ? GAP : offset + shoal_random_normal(&random);
    shoal_table table = table_of(rows, columns, NULL, values);
    CHECK_OK(shoal_profile_table(test_arena, &table));
    int64_t wrong = 0;
    for (int64_t column = 0; column < columns; column++) {
        double count = 0;
        double sum = 0;
        double squares = 0;
        double least = HUGE_VAL;
        double greatest = -HUGE_VAL;
        for (const double *x = values + column; x < values + rows * columns; x += columns) {
            count += !isnan(*x);
            sum += isnan(*x) ? 0 : *x - offset;
            squares += isnan(*x) ? 0 : (*x - offset) * (*x - offset);
            least = fmin(least, *x);
            greatest = fmax(greatest, *x);
        }
        const shoal_profile *it = &table.profile[column];
        const double mean = sum / count;
        wrong += it->gaps != rows - (int64_t)count || it->least != least ||
                 it->greatest != greatest ||
                 !(fabs(it->mean - offset - mean) < 1e-13 + 1e-15 * offset) ||
                 !(fabs(it->variance - (squares / count - mean * mean)) < 1e-13 + 1e-15 * offset);
    }
    CHECK_EQUAL(wrong, 0);
}

static void profiles_match_plain_sums(void **state) {
    (void)state;
    check_profile(1, 3, 0);
    check_profile(1003, 3, 0);
    check_profile(1003, 3, 1.7e9);
    check_profile(130, 67, 1e6);
    shoal_table table = table_of(2, 2, NULL, VALUES(GAP, 0.1, GAP, 0.1));
    CHECK_OK(shoal_profile_table(test_arena, &table));
    CHECK(table.profile[0].gaps == 2 && table.profile[0].mean == 0 &&
          table.profile[1].variance == 0);
    table = table_of(2, 2, NULL, VALUES(1, 2, 3, -HUGE_VAL));
    CHECK_FAILS(shoal_profile_table(test_arena, &table), "row 2");
}

static shoal_schema schema_of(shoal_table table, unsigned traits, shoal_scale scale) {
    shoal_schema schema;
    CHECK_OK(shoal_profile_table(test_arena, &table));
    CHECK_OK(shoal_learn_schema(test_arena, &table, traits, scale, &schema));
    return schema;
}

static shoal_status encode(const shoal_schema *schema, shoal_table raw, shoal_rows *own) {
    shoal_table encoded;
    TRY(shoal_encode(test_arena, schema, &raw, &encoded));
    return shoal_table_hold(test_arena, &encoded, own);
}

#define CHECK_ENCODED(schema, raw, ...)                                                            \
    check_encoded(schema, raw, VALUES(__VA_ARGS__), SHOAL_COUNT(VALUES(__VA_ARGS__)), __LINE__)

static void check_encoded(const shoal_schema *schema, shoal_table raw, const double *expected,
                          int64_t count, int line) {
    shoal_rows own = {0};
    CHECK_OK(encode(schema, raw, &own));
    CHECK_EQUAL(raw.rows.global * own.columns, count);
    int64_t wrong = 0;
    expected += raw.rows.first * own.columns;
    for (int64_t at = 0; at < own.count * own.columns; at++) {
        const double x = shoal_cell_at(&own, at / own.columns, at % own.columns);
        wrong += isnan(expected[at]) ? !isnan(x) : !(fabs(x - expected[at]) < 1e-15);
    }
    test_check(wrong == 0, __FILE__, line, "%" PRId64 " values are wrong", wrong);
}

static void gaps_are_filled_and_numbers_scaled(void **state) {
    (void)state;
    const shoal_table raw = table_of(3, 2, NULL, VALUES(1, -3, GAP, -3, 5, -3));
    shoal_schema schema = schema_of(raw, 0, SHOAL_UNSCALED);
    CHECK_ENCODED(&schema, raw, 1, -3, 3, -3, 5, -3);
    schema = schema_of(raw, 0, SHOAL_STANDARD);
    CHECK_ENCODED(&schema, raw, -1, 0, 0, 0, 1, 0);
    schema = schema_of(raw, SHOAL_TAKES_GAPS, SHOAL_LOG1P);
    CHECK_ENCODED(&schema, raw, log(2), -log(4), GAP, -log(4), log(6), -log(4));
    shoal_rows own;
    CHECK_FAILS(encode(&schema, table_of(1, 2, NULL, VALUES(0, HUGE_VAL)), &own), "infinite");
}

static void scaling_never_overflows_in_silence(void **state) {
    (void)state;
    shoal_table huge = table_of(2, 1, NULL, VALUES(-1e200, 1e200));
    shoal_schema schema;
    CHECK_OK(shoal_profile_table(test_arena, &huge));
    CHECK_FAILS(shoal_learn_schema(test_arena, &huge, 0, SHOAL_STANDARD, &schema), "too large");
    schema = schema_of(table_of(2, 1, NULL, VALUES(0, 1e-3)), 0, SHOAL_STANDARD);
    const test_data far = {1, 1, .floats = (const float[]){3e38F}};
    shoal_rows own;
    CHECK_FAILS(encode(&schema, *test_table(test_arena, far), &own), "too large");
}

static void sparse_columns_are_scaled_but_not_centred(void **state) {
    (void)state;
    shoal_table raw = table_of(2, 2, NULL, VALUES(0, 4, 2, 0));
    const shoal_rows all = {
        2, 2, SHOAL_FLOAT64, VALUES(4, 2), (const int64_t[]){0, 1, 2}, (const int32_t[]){1, 0}};
    raw.is_sparse = true;
    raw.source.whole = shoal_rows_slice(&all, raw.rows.first, raw.rows.local);
    const shoal_schema schema = schema_of(raw, 0, SHOAL_STANDARD);
    shoal_table encoded;
    CHECK_OK(shoal_encode(test_arena, &schema, &raw, &encoded));
    CHECK(encoded.is_sparse);
    CHECK_ENCODED(&schema, raw, 0, 2, 2, 0);
}

/* Each row has one value: 0.1 in the first column or, for a quarter of them and none of the first
 * block, `later` in the second. */
static void check_sparse_profile(double later) {
    enum { ROWS = 200, FIRST_LATER = 100 };
    double values[ROWS];
    int64_t starts[ROWS + 1] = {0};
    int32_t indices[ROWS];
    for (int row = 0; row < ROWS; row++) {
        indices[row] = row >= FIRST_LATER && row % 2;
        values[row] = indices[row] ? later : 0.1;
        starts[row + 1] = row + 1;
    }
    const shoal_rows all = {ROWS, 2, SHOAL_FLOAT64, values, starts, indices};
    shoal_table table = {shoal_own_partition(test_arena->world, ROWS), 2,
                         (shoal_column[]){{.name = "a"}, {.name = "b"}}, .type = SHOAL_FLOAT64,
                         .is_sparse = true};
    table.source.whole = shoal_rows_slice(&all, table.rows.first, table.rows.local);
    if (isinf(later)) {
        CHECK_FAILS(shoal_profile_table(test_arena, &table), "'b' is infinite in row 102");
        return;
    }
    CHECK_OK(shoal_profile_table(test_arena, &table));
    CHECK_NEAR(table.profile[0].variance, 0.01 * 3 / 16, 1e-17);
    CHECK_NEAR(table.profile[1].mean / later, 0.25, 1e-15);
    CHECK_NEAR(table.profile[1].variance / later / later, 3.0 / 16, 1e-15);
}

static void a_sparse_profile_takes_columns_of_any_scale(void **state) {
    (void)state;
    const double scales[] = {0.3, -1e-4, 1e-9, 7, -1e100, 1e-100, (double)INFINITY};
    for (int i = 0; i < SHOAL_COUNT(scales); i++)
        check_sparse_profile(scales[i]);
}

static void categories_are_matched_by_their_text(void **state) {
    (void)state;
    const shoal_column before[] = {{"kind", .categories = WORDS("a", "b", "c")}, {.name = "x"}};
    const shoal_column after[] = {
        {.name = "id"}, {.name = "X "}, {"kind", .categories = WORDS("b", "c", "z")}};
    const shoal_table trained = table_of(3, 2, before, VALUES(0, 1, 1, 2, 2, 3));
    const shoal_table later = table_of(4, 3, after, VALUES(9, 5, 1, 9, 6, 0, 9, 7, 2, 9, 8, GAP));
    shoal_schema schema =
        schema_of(trained, SHOAL_TAKES_CATEGORIES | SHOAL_TAKES_GAPS, SHOAL_UNSCALED);
    CHECK_ENCODED(&schema, later, 2, 5, 1, 6, GAP, 7, GAP, 8);
    CHECK(test_was_warned("column 'kind' has 1 value unseen in training, such as 'z'"));
    schema = schema_of(trained, 0, SHOAL_UNSCALED);
    CHECK_ENCODED(&schema, later, 0, 0, 1, 5, 0, 1, 0, 6, 0, 0, 0, 7, 0, 0, 0, 8);
    CHECK_TEXT(shoal_encoded_shape(test_arena, &schema).column[1].name, "kind=b");
}

static void columns_go_by_name_or_else_by_position(void **state) {
    (void)state;
    const shoal_column names[] = {
        {.name = "a"}, {.name = "b"}, {.name = "a"}, {"b", .categories = WORDS("n/k")}};
    const shoal_column wrong[] = {{.name = "a"}, {.name = "c"}};
    const double values[] = {1, 2, 3};
    const shoal_schema schema = schema_of(table_of(1, 2, names, values), 0, SHOAL_UNSCALED);
    CHECK_ENCODED(&schema, table_of(1, 2, names + 1, values), 2, 1);
    CHECK_ENCODED(&schema, table_of(1, 2, NULL, values), 1, 2);
    shoal_rows own;
    CHECK_FAILS(encode(&schema, table_of(1, 2, wrong, values), &own), "no column 'b'");
    CHECK_FAILS(encode(&schema, table_of(1, 3, NULL, values), &own),
                "has 3 columns where 2 are needed");
    CHECK_FAILS(encode(&schema, table_of(1, 2, names + 2, values), &own), "has text: 'n/k'");
}

/* A table whose one column is its target too. */
static shoal_table targets(int64_t rows, const double *values) {
    return *test_table(test_arena, (test_data){rows, 1, .values = values, .targets = values});
}

static shoal_status settle(shoal_table *table, unsigned traits, shoal_task task) {
    return shoal_settle_target(test_arena, traits, &task, table);
}

static void check_labels_spell_column(const shoal_table *table) {
    int64_t wrong = !table->labels || table->numbers;
    for (int64_t row = 0; !wrong && row < table->rows.local; row++) {
        char text[SHOAL_NUMBER_BYTES];
        shoal_spell_number(shoal_value_at(&table->source.whole, row) + 0.0, text);
        wrong += shoal_find_label(&table->target.categories, text) != table->labels[row];
    }
    CHECK_EQUAL(wrong, 0);
}

static void up_to_32_whole_numbers_are_classes(void **state) {
    (void)state;
    double sorted[33 * 40]; /* so that most ranks lack most classes */
    for (int row = 0; row < SHOAL_COUNT(sorted); row++)
        sorted[row] = 20 - floor(row / 40.0);
    shoal_table table = targets(32 * 40, sorted);
    CHECK_OK(settle(&table, SUPERVISED, SHOAL_INFER_TASK));
    CHECK_EQUAL(table.target.categories.count, 32);
    CHECK_TEXT(table.target.categories.text[0], "-11");
    check_labels_spell_column(&table);
    table = targets(33 * 40, sorted);
    CHECK_OK(settle(&table, SUPERVISED, SHOAL_INFER_TASK));
    CHECK(table.numbers && !table.labels);
    table = targets(2, VALUES(0, 0.5));
    CHECK_OK(settle(&table, SUPERVISED, SHOAL_INFER_TASK));
    CHECK(table.numbers && !table.labels);
}

static void any_numbers_can_be_classes_and_gaps_are_skipped(void **state) {
    (void)state;
    shoal_table table = targets(6, VALUES(0.5, -0.0, GAP, -1.5, 0, -10));
    CHECK_OK(settle(&table, SUPERVISED, SHOAL_CLASSIFY));
    CHECK(table.rows.global == 5 && table.target.categories.count == 4);
    CHECK(test_was_warned("skipped 1 row with no target"));
    CHECK_TEXT(table.target.categories.text[1], "-1.5");
    check_labels_spell_column(&table);

    const shoal_schema schema = {.traits = SUPERVISED, .target = table.target};
    table = targets(2, VALUES(0, -10));
    CHECK_OK(shoal_match_target(test_arena, &schema, &table));
    CHECK_EQUAL(table.target.categories.count, 4);
    check_labels_spell_column(&table);
    table = targets(2, VALUES(0, 7));
    CHECK_FAILS(shoal_match_target(test_arena, &schema, &table),
                "the label '7', which the model never saw");
}

static void a_useless_target_is_refused(void **state) {
    (void)state;
    shoal_table table = targets(2, VALUES(GAP, GAP));
    CHECK_FAILS(settle(&table, SUPERVISED, SHOAL_INFER_TASK), "empty in every row");
    table = targets(2, VALUES(1, HUGE_VAL));
    CHECK_FAILS(settle(&table, SUPERVISED, SHOAL_INFER_TASK), "infinite in row 2");
    table = targets(2, VALUES(3, 3));
    CHECK_FAILS(settle(&table, SHOAL_REGRESSES, SHOAL_CLASSIFY), "always regresses");
    CHECK_FAILS(settle(&table, SUPERVISED, SHOAL_INFER_TASK), "is '3' in every row");
    table = table_of(2, 1, NULL, VALUES(1, 2));
    CHECK_FAILS(settle(&table, SUPERVISED, SHOAL_INFER_TASK), "--target");
    double *distinct = SHOAL_NEW(test_arena, double, SHOAL_MOST_CLASSES + 1);
    for (int row = 0; row <= SHOAL_MOST_CLASSES; row++)
        distinct[row] = row;
    table = targets(SHOAL_MOST_CLASSES + 1, distinct);
    CHECK_FAILS(settle(&table, SHOAL_CLASSIFIES, SHOAL_INFER_TASK), "more than 10000 classes");
}

int main(void) {
    return RUN_TESTS(
        TEST(an_exact_name_beats_a_loose_one), TEST(a_missing_name_gets_the_nearest_or_a_list),
        TEST(profiles_match_plain_sums), TEST(a_sparse_profile_takes_columns_of_any_scale),
        TEST(gaps_are_filled_and_numbers_scaled), TEST(scaling_never_overflows_in_silence),
        TEST(sparse_columns_are_scaled_but_not_centred), TEST(categories_are_matched_by_their_text),
        TEST(columns_go_by_name_or_else_by_position), TEST(up_to_32_whole_numbers_are_classes),
        TEST(any_numbers_can_be_classes_and_gaps_are_skipped), TEST(a_useless_target_is_refused));
}
