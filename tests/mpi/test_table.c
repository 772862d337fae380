#include "mpi/table.h"
#include "tests/support/check.h"

enum { COLUMNS = 3, ROWS = 203 };

/* Row r has r % 4 values that are not zero, so sparse rows run from empty to full. */
static double cell(int64_t row, int64_t column) {
    return column < row % 4 ? (double)(10 * row + column) : 0;
}

/* Sparse rows are float64 and dense ones float32. Targets and weights tell the row's number. */
static shoal_table make_table(shoal_partition rows, bool is_sparse) {
    const int64_t cells = rows.local * COLUMNS;
    float *dense = SHOAL_NEW(test_arena, float, cells);
    double *sparse = SHOAL_NEW(test_arena, double, cells + 1);
    int32_t *indices = SHOAL_NEW(test_arena, int32_t, cells + 1);
    int64_t *starts = SHOAL_NEW(test_arena, int64_t, rows.local + 1);
    int32_t *labels = SHOAL_NEW(test_arena, int32_t, rows.local);
    double *weights = SHOAL_NEW(test_arena, double, rows.local);
    int64_t at = starts[0] = 1; /* as in a slice */
    for (int64_t row = 0; row < rows.local; row++) {
        for (int32_t column = 0; column < (rows.first + row) % 4; column++, at++) {
            indices[at] = column;
            sparse[at] = cell(rows.first + row, column);
            dense[row * COLUMNS + column] = (float)sparse[at];
        }
        starts[row + 1] = at;
        weights[row] = labels[row] = (int32_t)(rows.first + row);
    }
    const shoal_rows whole =
        is_sparse ? (shoal_rows){rows.local, COLUMNS, SHOAL_FLOAT64, sparse, starts, indices}
                  : (shoal_rows){rows.local, COLUMNS, SHOAL_FLOAT32, dense, NULL, NULL};
    return (shoal_table){.rows = rows,
                         .columns = COLUMNS,
                         .type = whole.type,
                         .is_sparse = is_sparse,
                         .source.whole = whole,
                         .labels = labels,
                         .weights = weights};
}

static int faults_in_row(const shoal_rows *rows, int64_t row, int64_t original) {
    const int64_t start = rows->starts ? rows->starts[row] : row * COLUMNS;
    const int64_t length = rows->starts ? rows->starts[row + 1] - start : COLUMNS;
    int faults = rows->starts && length != original % 4;
    for (int64_t i = 0; i < length; i++)
        faults += shoal_value_at(rows, start + i) != cell(original, i) ||
                  (rows->starts && rows->indices[start + i] != i);
    return faults;
}

/* The table is properly partitioned, and has every `step`th of the original rows. */
static void check_table(const shoal_table *table, int64_t global, int64_t step) {
    const shoal_partition rows = shoal_own_partition(test_world, global);
    CHECK(table->rows.global == global && table->rows.first == rows.first);
    CHECK_EQUAL(table->rows.local, rows.local);
    CHECK(table->labels && table->weights && !table->numbers);
    int faults = 0;
    for (int64_t first = 0; first < rows.local; first += rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        faults += block.count != shoal_min(rows.block, rows.local - first);
        for (int64_t row = 0; row < block.count; row++) {
            const int64_t original = (rows.first + first + row) * step;
            faults += faults_in_row(&block, row, original);
            faults += table->labels[first + row] != original;
            faults += shoal_weight(table, first + row) != (double)original;
        }
    }
    CHECK_EQUAL(faults, 0);
}

static shoal_rows read_slice(void *whole, int64_t first, int64_t count) {
    return shoal_rows_slice(whole, first, count);
}

static shoal_rows read_badly(void *whole, int64_t first, int64_t count) {
    shoal_fail(test_world, "the file is cut short");
    return read_slice(whole, first, count);
}

static void holding_copies_only_streamed_rows(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        shoal_table table = make_table(shoal_own_partition(test_world, ROWS), is_sparse);
        shoal_rows whole = table.source.whole;
        shoal_rows held;
        CHECK_OK(shoal_table_hold(test_arena, &table, &held));
        CHECK(held.values == whole.values);

        if (test_world->rank == 0) /* the others could map theirs */
            table.source = (shoal_source){.read = read_slice, .context = &whole};
        CHECK_OK(shoal_table_hold(test_arena, &table, &held));
        table.source = (shoal_source){.whole = held};
        check_table(&table, ROWS, 1);

        if (test_world->rank == 0)
            table.source = (shoal_source){.read = read_badly, .context = &whole};
        CHECK_FAILS(shoal_table_hold(test_arena, &table, &held), "cut short");
    }
}

static void check_selection(int64_t global, int64_t step, bool is_sparse) {
    const shoal_table table = make_table(shoal_own_partition(test_world, global), is_sparse);
    bool *is_chosen = SHOAL_NEW(test_arena, bool, table.rows.local);
    for (int64_t row = 0; step && row < table.rows.local; row++)
        is_chosen[row] = (table.rows.first + row) % step == 0;
    shoal_table chosen;
    CHECK_OK(shoal_table_select(test_arena, &table, is_chosen, &chosen));
    check_table(&chosen, step ? shoal_pieces(global, step) : 0, step);
}

static void selections_are_partitioned_afresh(void **state) {
    (void)state;
    test_world->piece_bytes = 200;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        check_selection(ROWS, 3, is_sparse);
        check_selection(ROWS, 101, is_sparse);
        check_selection(ROWS, 0, is_sparse);
        check_selection(3, 1, is_sparse);
    }
}

static void last_ranks_rows_spread_to_ranks_without_arrays(void **state) {
    (void)state;
    const bool is_last = test_world->rank == test_world->size - 1;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        shoal_table uneven = make_table((shoal_partition){.local = is_last ? ROWS : 0}, is_sparse);
        if (!is_last) {
            uneven.labels = NULL;
            uneven.weights = NULL;
        }
        shoal_table table;
        CHECK_OK(shoal_table_repartition(test_arena, &uneven, &table));
        check_table(&table, ROWS, 1);
    }
}

static void unnamed_columns_count_from_one(void **state) {
    (void)state;
    const shoal_column columns[] = {{.name = "age"}, {0}};
    char spare[SHOAL_NUMBER_BYTES];
    CHECK_TEXT(shoal_column_name(columns, 0, spare), "age");
    CHECK_TEXT(shoal_column_name(columns, 1, spare), "2");
}

int main(void) {
    return RUN_TESTS(
        TEST(holding_copies_only_streamed_rows), TEST(selections_are_partitioned_afresh),
        TEST(last_ranks_rows_spread_to_ranks_without_arrays), TEST(unnamed_columns_count_from_one));
}
