/* Every node of trees on random tables, against a search of all thresholds and sets. */
#include "algorithms/columns/profile.h"
#include "algorithms/trees/sharded/kept_roots.h"
#include "algorithms/trees/sharded/stripe.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <math.h>

enum { COLUMNS = 21, CATEGORIES = 5, MOST_CLASSES = 3, WIDE_COLUMNS = 2200 * COLUMNS };

typedef struct trial {
    int64_t rows;
    shoal_tree_limits limits;
    shoal_split_rules rules;
    int32_t most_amount, most_weight; /* no weights if that is 0 */
    bool is_sparse, is_sampled, is_on_nodes, keeps_root;
    bool is_wide; /* the columns are repeated, and the first of equals must win */

    int64_t categories[WIDE_COLUMNS];
    uint8_t is_usable[WIDE_COLUMNS];
    double *values;
    uint8_t *bins, *is_taken;
    int32_t *amounts, *weights, *labels;
    int64_t *nodes; /* where each row has got to */
} trial;

typedef struct side {
    double rows, weight, amount, classes[MOST_CLASSES];
} side;

/* Sets are certain to be the best only for two classes and without limits on their sides. */
static void fill(trial *t, uint64_t seed) {
    shoal_random random = shoal_random_stream(seed, 0, 0);
    const bool has_sets = t->limits.classes < 3 && t->rules.min_leaf == 1 && t->rules.l2 == 0;
    t->values = SHOAL_NEW(test_arena, double, t->rows *COLUMNS);
    t->bins = SHOAL_NEW(test_arena, uint8_t, t->rows * COLUMNS);
    t->is_taken = SHOAL_NEW(test_arena, uint8_t, t->rows);
    t->amounts = SHOAL_NEW(test_arena, int32_t, t->rows);
    t->weights = SHOAL_NEW(test_arena, int32_t, t->rows);
    t->labels = SHOAL_NEW(test_arena, int32_t, t->rows);
    t->nodes = SHOAL_NEW(test_arena, int64_t, t->rows);
    for (int column = 0; column < COLUMNS; column++) {
        t->categories[column] = has_sets && column % 7 == 1 ? CATEGORIES : 0;
        t->is_usable[column] = !t->is_sampled || shoal_random_below(&random, 3);
        const int64_t distinct = t->categories[column] ? CATEGORIES
                                 : column % 2          ? 1 + column / 4
                                                       : 20;
        for (int64_t row = 0; row < t->rows; row++)
            t->values[row * COLUMNS + column] =
                column % 3 == 1 && shoal_random_below(&random, 4) == 0
                    ? (double)NAN
                    : (double)(shoal_random_below(&random, distinct) - 3 * (column % 4 == 2));
    }
    for (int64_t row = 0; row < t->rows; row++) {
        t->is_taken[row] = !t->is_sampled || row == 0 || shoal_random_below(&random, 3);
        t->amounts[row] = (int32_t)(shoal_random_below(&random, 2 * (int64_t)t->most_amount + 1) -
                                    t->most_amount);
        t->weights[row] = (int32_t)(1 + shoal_random_below(&random, t->most_weight));
        t->labels[row] = (int32_t)shoal_random_below(&random, t->limits.classes);
        t->nodes[row] = t->is_taken[row] ? 0 : -1;
    }
}

static void add_side(side *to, side more) {
    to->rows += more.rows;
    to->weight += more.weight;
    to->amount += more.amount;
    for (int k = 0; k < MOST_CLASSES; k++)
        to->classes[k] += more.classes[k];
}

static double score_of(const trial *t, side s) {
    if (t->rules.kind == SHOAL_SQUARES_GAIN)
        return s.amount * s.amount / (s.weight + t->rules.l2);
    double score = 0;
    for (int k = 0; k < MOST_CLASSES; k++) {
        const double share = s.classes[k] / s.weight;
        if (share > 0)
            score += s.classes[k] * (t->rules.kind == SHOAL_GINI_GAIN ? share : log(share));
    }
    return score;
}

/* A column's bins, of which there are at most 32, at one node. Gives their total. */
static side tally(const trial *t, int64_t node, int64_t column, side bins[32]) {
    side all = {0};
    for (int64_t row = 0; row < t->rows; row++) {
        if (t->nodes[row] != node)
            continue;
        side own = {1, t->weights[row], t->amounts[row], {0}};
        own.classes[t->labels[row]] = t->weights[row];
        add_side(&bins[t->bins[row * COLUMNS + column]], own);
        add_side(&all, own);
    }
    return all;
}

static double gain_of(const trial *t, const side bins[32], side all, uint64_t goes_right) {
    side sides[2] = {0};
    for (int bin = 0; bin < 32; bin++)
        add_side(&sides[goes_right >> bin & 1], bins[bin]);
    return fmin(sides[0].rows, sides[1].rows) < (double)t->rules.min_leaf
               ? -HUGE_VAL
               : score_of(t, sides[0]) + score_of(t, sides[1]) - score_of(t, all);
}

static double best_gain(const trial *t, int64_t node) {
    double best = 0;
    for (int column = 0; column < COLUMNS; column++) {
        side bins[32] = {0};
        const side all = tally(t, node, column, bins);
        for (uint64_t i = 0; t->is_usable[column] && i < 64; i++)
            best =
                fmax(best, gain_of(t, bins, all,
                                   t->categories[column] ? i : UINT64_MAX << (1 + i / 2) | i % 2));
    }
    return best;
}

static bool is_right(trial *t, const shoal_grown_tree *tree, int64_t at) {
    const shoal_grown_node *node = &tree->nodes[at];
    const shoal_bin_split *split = &node->split;
    if (node->left && split->column >= COLUMNS)
        return false;
    side bins[32] = {0};
    const side all = tally(t, at, node->left ? split->column : 0, bins);
    const double best = best_gain(t, at), slack = 1e-7 * best + 1e-12 * fabs(score_of(t, all));
    if ((double)node->rows != all.rows || (double)node->weight != all.weight ||
        (double)node->amount != all.amount)
        return false;
    if (!node->left)
        return best <= slack || node->depth == t->limits.depth ||
               (tree->node_count + 1) / 2 == t->limits.leaves;
    for (int64_t row = 0; row < t->rows; row++) {
        const uint8_t bin = t->bins[row * COLUMNS + split->column];
        if (t->nodes[row] == at)
            t->nodes[row] = node->left + (split->is_set ? shoal_has_bin(split->goes_right, bin)
                                          : bin         ? bin > split->threshold
                                                        : split->gaps_go_right);
    }
    return node->depth < t->limits.depth && fabs(split->gain - best) <= slack &&
           fabs(gain_of(t, bins, all, split->goes_right[0]) - best) <= slack;
}

/* Changes every row, every second, every fourth, and then none. */
static void move_targets(trial *t, uint64_t round) {
    shoal_random random = shoal_random_stream(round, 2, 0);
    for (int64_t row = 0; row < t->rows; row++) {
        t->nodes[row] = t->is_taken[row] ? 0 : -1;
        if (!t->is_taken[row]) {
            t->amounts[row] = t->weights[row] = 0;
        } else if (round < 3 && shoal_random_below(&random, 1 << round) == 0) {
            t->amounts[row] = -t->amounts[row] / 2;
            t->weights[row] = (int32_t)(1 + shoal_random_below(&random, t->most_weight));
        }
    }
}

static void check_tree(trial *t, shoal_sharded_grower *grower, const shoal_row_targets *targets,
                       int64_t first) {
    shoal_grown_tree tree;
    CHECK_OK(shoal_grow_sharded(grower, targets, &t->rules, &tree));
    int64_t wrong = (tree.node_count + 1) / 2 > t->limits.leaves;
    for (int64_t at = 0; at < tree.node_count; at++) {
        const shoal_grown_node *node = &tree.nodes[at];
        wrong += !is_right(t, &tree, at);
        for (int64_t i = 0; !node->left && i < node->count; i++)
            wrong += t->nodes[first + tree.order[node->first + i]] != at;
    }
    CHECK_EQUAL(wrong, 0);
}

static const double *widen(trial *t) {
    double *values = SHOAL_NEW(test_arena, double, t->rows *WIDE_COLUMNS);
    for (int64_t cell = 0; cell < t->rows * WIDE_COLUMNS; cell++)
        values[cell] = t->values[cell / WIDE_COLUMNS * COLUMNS + cell % COLUMNS];
    for (int column = COLUMNS; column < WIDE_COLUMNS; column++) {
        t->categories[column] = t->categories[column % COLUMNS];
        t->is_usable[column] = t->is_usable[column % COLUMNS];
    }
    return values;
}

static void run(trial t, uint64_t seed) {
    shoal_arena *arena = t.is_on_nodes ? test_arena_on_nodes(2) : test_arena;
    fill(&t, seed);
    shoal_table table =
        *test_table(arena, (test_data){t.rows, t.is_wide ? WIDE_COLUMNS : COLUMNS,
                                       t.is_wide ? widen(&t) : t.values, .categories = t.categories,
                                       .is_sparse = t.is_sparse});
    shoal_binning binning;
    shoal_shard shard;
    shoal_sharded_grower *grower = NULL;
    CHECK_OK(shoal_profile_table(arena, &table));
    CHECK_OK(shoal_learn_shard(arena, &table, 255, arena, &binning, &shard));
    CHECK_EQUAL(shoal_suits_stripes(&shard, t.limits.classes), t.is_wide);
    CHECK_OK(shoal_new_sharded_grower(arena, &shard, t.limits, &grower));
    for (int64_t i = 0; i < t.rows * COLUMNS; i++)
        t.bins[i] = shoal_bin_of(&binning, table.column, i % COLUMNS, t.values[i]);
    const int64_t first = table.rows.first;
    const shoal_kept_root *root = t.keeps_root ? shoal_new_kept_roots(arena, &shard, 1) : NULL;
    CHECK(root || !t.keeps_root || test_world->size > 2);
    const shoal_row_targets targets = {t.limits.classes ? NULL : t.amounts + first,
                                       t.most_weight ? t.weights + first : NULL, t.labels + first,
                                       t.is_sampled ? t.is_taken + first : NULL, root};
    t.rules.is_usable = t.is_sampled ? t.is_usable : NULL;
    for (uint64_t round = 0; round < (t.keeps_root ? 4 : 1); round++) {
        if (t.keeps_root)
            move_targets(&t, round);
        check_tree(&t, grower, &targets, first);
    }
}

static void small_tables_get_the_best_splits(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 72; seed++) {
        shoal_random random = shoal_random_stream(seed, 1, 0);
        const uint32_t coins = shoal_random_32(&random);
        const shoal_gain_kind kind = (shoal_gain_kind)(seed % 3);
        const bool has_classes = kind != SHOAL_SQUARES_GAIN;
        const bool is_wide = seed >= 60;
        run((trial){.rows = is_wide ? 50 : 2 + shoal_random_below(&random, 150),
                    .limits = {has_classes ? 2 + (coins & 1) : 0, coins & 2 ? 3 : INT64_MAX,
                               coins & 4 ? 11 : INT64_MAX},
                    .rules = {kind, coins & 8 ? 4 : 1, .l2 = !has_classes && coins & 1 ? 3 : 0},
                    .most_amount = has_classes  ? 0
                                   : coins & 16 ? INT32_MAX
                                                : 9,
                    .most_weight = coins & 32   ? 0
                                   : coins & 64 ? INT32_MAX
                                                : 5,
                    .is_sparse = coins & 128 && !is_wide,
                    .is_wide = is_wide,
                    .is_sampled = coins & 256,
                    .is_on_nodes = seed % 10 == 0},
            seed);
    }
}

/* These need more than a word for a cell: through narrow cells that spill, or a pass for each.
 * With so many rows, the columns that have few bins are also bundled. */
static void large_sums_are_exact(void **state) {
    (void)state;
    trial t = {.rows = 40000, .limits = {0, 2, INT64_MAX}, .rules = {.min_leaf = 1}};
    t.most_amount = t.most_weight = 2000;
    run(t, 1);
    t.most_weight = INT32_MAX;
    t.most_amount = 0;
    t.limits.classes = 2;
    t.rules.kind = SHOAL_GINI_GAIN;
    t.rows = 70000;
    run(t, 2);
}

/* The last amounts start too large for half a word. */
static void a_kept_root_follows_its_rows(void **state) {
    (void)state;
    static const int32_t MOST[][2] = {{20, 20}, {20, 0}, {30000, 30000}, {1 << 21, 5}};
    for (uint64_t i = 0; i < 4; i++)
        run((trial){.rows = 9000,
                    .limits = {0, 1, INT64_MAX},
                    .rules = {.min_leaf = 1},
                    .most_amount = MOST[i][0],
                    .most_weight = MOST[i][1],
                    .is_sparse = i == 1,
                    .is_sampled = i == 2,
                    .keeps_root = true},
            i);
}

int main(void) {
    return RUN_TESTS(TEST(small_tables_get_the_best_splits), TEST(large_sums_are_exact),
                     TEST(a_kept_root_follows_its_rows));
}
