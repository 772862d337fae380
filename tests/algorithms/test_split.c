/* Split search and binning against brute force, on small random tables. */
#include "algorithms/trees/growing/split.h"
#include "tests/support/check.h"

#include <math.h>

enum { MOST_ROWS = 300, COLUMNS = 3, MOST_CLASSES = 5, CATEGORIES = 6, TRIALS = 300 };

typedef struct puzzle {
    shoal_binned_table table;
    shoal_criterion criterion;
    int64_t min_leaf;
    shoal_binned_column column[COLUMNS];
    uint8_t bins[MOST_ROWS][COLUMNS], last_bins[COLUMNS];
    int32_t labels[MOST_ROWS];
    double numbers[MOST_ROWS], weights[MOST_ROWS];
    shoal_drawn_row drawn[MOST_ROWS + SHOAL_CUT_SLACK];
} puzzle;

static void fill_column(puzzle *it, int column, bool has_categories, shoal_random *random) {
    static const uint8_t LAST_BINS[] = {1, 2, 15, 16, 40, 255};
    const bool has_gaps = shoal_random_below(random, 3) == 0;
    const int last =
        has_categories ? CATEGORIES : LAST_BINS[shoal_random_below(random, SHOAL_COUNT(LAST_BINS))];
    it->column[column] = (shoal_binned_column){has_gaps, has_categories};
    it->last_bins[column] = (uint8_t)last;
    for (int64_t row = 0; row < it->table.rows; row++)
        it->bins[row][column] = has_gaps && shoal_random_below(random, 5) == 0
                                    ? SHOAL_GAP_BIN
                                    : (uint8_t)(1 + shoal_random_below(random, last));
}

static puzzle *new_puzzle(shoal_arena *arena, shoal_criterion criterion, shoal_random *random) {
    puzzle *it = SHOAL_NEW(arena, puzzle, 1);
    const int64_t rows =
        2 + shoal_random_below(random, shoal_random_below(random, 2) ? 60 : MOST_ROWS - 2);
    const int64_t classes =
        criterion == SHOAL_VARIANCE ? 0 : 2 + shoal_random_below(random, MOST_CLASSES - 1);
    it->criterion = criterion;
    it->min_leaf = shoal_random_below(random, 2) ? 1 : 1 + shoal_random_below(random, rows / 2);
    it->table = (shoal_binned_table){.rows = rows,
                                     .per_unit = 1,
                                     .usable = rows,
                                     .columns = COLUMNS,
                                     .classes = classes,
                                     .column = it->column,
                                     .last_bins = it->last_bins,
                                     .bins = (const uint8_t *)it->bins,
                                     .labels = classes ? it->labels : NULL,
                                     .numbers = classes ? NULL : it->numbers,
                                     .weights = shoal_random_below(random, 2) ? it->weights : NULL};
    for (int64_t row = 0; row < rows; row++) {
        it->labels[row] = (int32_t)(row * classes / rows);
        it->numbers[row] = 1000 + shoal_random_normal(random);
        it->weights[row] = it->table.weights ? 0.1 + shoal_random_uniform(random) : 1;
        it->drawn[row] = (shoal_drawn_row){
            (uint32_t)row, (uint8_t)(1 + shoal_random_below(random, 3)), (uint8_t)it->labels[row]};
    }
    /* Only in these cases is the search among sets of categories exhaustive. */
    const bool has_categories = classes <= 2 && it->min_leaf == 1;
    for (int column = 0; column < COLUMNS; column++)
        fill_column(it, column, has_categories && column == 1, random);
    return it;
}

/* Weight x impurity of the rows on one side. */
static double impurity(const puzzle *it, const bool *is_right, bool side) {
    double weight = 0, sum = 0, squares = 0, by_class[MOST_CLASSES] = {0};
    for (int64_t row = 0; row < it->table.rows; row++) {
        const double own = is_right[row] == side ? it->weights[row] * it->drawn[row].draws : 0;
        const double number = it->numbers[row] - 1000;
        weight += own;
        by_class[it->labels[row]] += own;
        sum += own * number;
        squares += own * number * number;
    }
    if (it->criterion == SHOAL_VARIANCE)
        return squares - sum * sum / weight;
    double total = 0;
    for (int label = 0; label < MOST_CLASSES; label++) {
        const double share = by_class[label] / weight;
        if (share > 0)
            total += by_class[label] * (it->criterion == SHOAL_GINI ? 1 - share : -log2(share));
    }
    return total;
}

/* -1 if a side is too small. */
static double gain_of(const puzzle *it, const bool *is_right) {
    static const bool NONE[MOST_ROWS];
    int64_t right = 0;
    for (int64_t row = 0; row < it->table.rows; row++)
        right += is_right[row];
    if (shoal_min(right, it->table.rows - right) < it->min_leaf)
        return -1;
    return impurity(it, NONE, false) - impurity(it, is_right, false) - impurity(it, is_right, true);
}

/* Tries every set of categories, and every threshold with the gaps on either side. */
static double best_gain(const puzzle *it, int column) {
    const bool is_set = it->column[column].has_categories;
    const int last = it->last_bins[column];
    double best = -1;
    for (int way = 0; way < (is_set ? 2 << last : 2 * (last + 1)); way++) {
        bool is_right[MOST_ROWS];
        for (int64_t row = 0; row < it->table.rows; row++) {
            const int bin = it->bins[row][column];
            is_right[row] = is_set                 ? way >> bin & 1
                            : bin == SHOAL_GAP_BIN ? way % 2
                                                   : bin > way / 2;
        }
        best = fmax(best, gain_of(it, is_right));
    }
    return best;
}

static void check_search(shoal_criterion criterion) {
    for (int trial = 0; trial < TRIALS; trial += test_world->size) {
        SHOAL_SCRATCH(scratch, test_world);
        shoal_random random =
            shoal_random_stream(1, criterion, (uint64_t)trial + (uint64_t)test_world->rank);
        puzzle *it = new_puzzle(scratch, criterion, &random);
        shoal_node_rows node = shoal_new_node_rows(scratch, &it->table, criterion, it->min_leaf);
        shoal_splitter *splitter = shoal_new_splitter(scratch, &it->table, COLUMNS);
        shoal_set_node_rows(&node, &it->table, it->drawn, (int32_t)it->table.rows);
        const shoal_split *split = shoal_find_split(splitter, &node, random);

        double best = -1;
        for (int column = 0; column < COLUMNS; column++)
            best = fmax(best, best_gain(it, column));
        bool is_right[MOST_ROWS] = {0};
        for (int64_t row = 0; split && row < it->table.rows; row++)
            is_right[row] = split->keys[row] > split->cut.threshold;
        const double tolerance = 1e-4 * (1 + fabs(best));
        CHECK_NEAR(gain_of(it, is_right), best, tolerance);
        CHECK_NEAR(split ? (double)split->cut.gain * node.gain_unit : -1, best, tolerance);
    }
}

static void gini_search_finds_the_best_split(void **state) {
    (void)state;
    check_search(SHOAL_GINI);
}

static void entropy_search_finds_the_best_split(void **state) {
    (void)state;
    check_search(SHOAL_ENTROPY);
}

static void variance_search_finds_the_best_split(void **state) {
    (void)state;
    check_search(SHOAL_VARIANCE);
}

int main(void) {
    return RUN_TESTS(TEST(gini_search_finds_the_best_split),
                     TEST(entropy_search_finds_the_best_split),
                     TEST(variance_search_finds_the_best_split));
}
