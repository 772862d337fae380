/* Exact Shapley values of the game in which a split on an unknown column takes both sides by their
 * covers (TreeSHAP: Lundberg and others, 2020), in time linear in the depth (Yu and others, 2022).
 *
 * On the way to a leaf of value v, let z be the product of the shares of cover of one column's
 * branches, o be 1 if the row follows them all and else 0, and f(t) = z + (o - z) t. The leaf gives
 * that column the integral from 0 to 1 of
 *
 *     v P(t) g(t),   where P is the product of every column's f, and g = (o - z) / f.
 *
 * That is a polynomial of lower degree than the number of columns on the way, so Gauss-Legendre
 * quadrature with half as many points is exact. Going down, a branch multiplies P by the ratio of
 * its column's new f to the old. Coming up, it earns the change in g times its leaves' sum of v P.
 */
#include "algorithms/kernels/trees/shapley.h"
#include "algorithms/trees/explain/methods.h"

#include <math.h>

enum { ROWS = SHOAL_SHAPLEY_ROWS };

/* A node on the way down, with the branch that leads to it. */
typedef struct level {
    shoal_branch branch;
    int64_t column;
    double z;
    double *product; /* P: points x rows */
    double *total;   /* the sum of v P: outputs x points x rows */
} level;

typedef struct search {
    const shoal_weighed_tree *weighed;
    const shoal_ledger *ledger;
    const shoal_shapley_kernels *kernels;
    int64_t points, first_row, rows;
    double times[SHOAL_MOST_POINTS], weights[SHOAL_MOST_POINTS];
    level *levels;
} search;

/* Newton's method on the Legendre polynomial, for the interval from 0 to 1. */
static void place_points(int64_t count, double *times, double *weights) {
    const double n = (double)count;
    for (int64_t point = 0; point < count; point++) {
        double x = cos(M_PI * ((double)point + 0.75) / (n + 0.5)), slope = 1;
        for (int step = 0; step < 6; step++) {
            double value = x, before = 1;
            for (int64_t degree = 2; degree <= count; degree++) {
                const double k = (double)degree;
                const double next = ((2 * k - 1) * x * value - (k - 1) * before) / k;
                before = value;
                value = next;
            }
            slope = n * (x * value - before) / (x * x - 1);
            x -= value / slope;
        }
        times[point] = (1 + x) / 2;
        weights[point] = 1 / ((1 - x * x) * slope * slope);
    }
}

/* `earlier` is the last level whose branch was on the same column, or else the root's. */
static void plan_branch(const search *work, const level *earlier, double share, level *below) {
    const double old_z = earlier->z, z = old_z * share;
    below->z = z;
    below->branch.share = share;
    for (int64_t point = 0; point < work->points; point++) {
        const double t = work->times[point], weight = work->weights[point];
        const double old_f = old_z + (1 - old_z) * t, f = z + (1 - z) * t;
        const double inverse = 1 / (old_f * f * (1 - t)), over_old_f = inverse * f * (1 - t);
        below->branch.ratios[point][SHOAL_FOLLOWS] = f * over_old_f;
        below->branch.ratios[point][SHOAL_STRAYS] = z * (1 - t) * over_old_f;
        below->branch.credits[point][SHOAL_FOLLOWS] = weight * (old_z - z) * (1 - t) * inverse;
        below->branch.credits[point][SHOAL_STRAYS] = -weight * f * inverse;
    }
}

static void find_sides(const search *work, int64_t at, shoal_node node,
                       uint8_t *restrict goes_right) {
    const shoal_tree tree = work->weighed->tree;
    const int64_t stride = work->ledger->places, rows = work->rows;
    const uint8_t *bins = work->ledger->bins + work->first_row * stride + shoal_node_column(node);
    if (tree.bounds)
        for (int64_t row = 0; row < rows; row++)
            goes_right[row] = shoal_goes_right(
                &tree, node, shoal_bin_at(work->ledger, work->first_row + row, &tree, at, node));
    else
        for (int64_t row = 0; row < rows; row++)
            goes_right[row] = shoal_goes_right(&tree, node, bins[row * stride]);
}

/* Adds the subtree of `child`, at the level below `above`, to that one's total. */
static void ascend(const search *work, level *above, int64_t child, bool is_leaf, bool is_first,
                   double *earned) {
    const level *below = above + 1;
    const int64_t outputs = work->weighed->outputs, size = work->points * ROWS;
    const shoal_ledger *ledger = work->ledger;
    for (int64_t output = 0; output < outputs; output++) {
        work->kernels->ascend(&below->branch,
                              is_leaf ? below->product : below->total + output * size,
                              is_leaf ? work->weighed->means[child * outputs + output] : 1,
                              is_first, above->total + output * size, earned);
        double *credit = ledger->contributions + work->first_row * ledger->row_stride +
                         below->column * ledger->column_stride + output;
        for (int64_t row = 0, stride = ledger->row_stride; row < work->rows; row++)
            credit[row * stride] += earned[row];
    }
}

/* Tells whether the node is a leaf. */
static bool visit(const search *work, int64_t at, level *here) { // NOLINT(misc-no-recursion)
    const shoal_tree *tree = &work->weighed->tree;
    const shoal_node node = shoal_node_at(tree, at);
    const int64_t left = shoal_left_child(tree, node);
    if (left >= shoal_first_stop(tree))
        return true;
    level *below = here + 1;
    below->column = work->ledger->columns[shoal_node_column(node)];
    const level *earlier = here;
    while (earlier > work->levels && earlier->column != below->column)
        earlier--;
    uint8_t goes_right[ROWS] = {0}, before[ROWS];
    memcpy(before, earlier->branch.courses, ROWS);
    find_sides(work, at, node, goes_right);
    for (int side = 0; side < 2; side++) {
        for (int row = 0; row < ROWS; row++)
            below->branch.courses[row] = before[row] ? SHOAL_STRAYED : goes_right[row] != side;
        plan_branch(work, earlier, work->weighed->covers[left + side] / work->weighed->covers[at],
                    below);
        work->kernels->descend(&below->branch, here->product, below->product);
        double earned[ROWS];
        ascend(work, here, left + side, visit(work, left + side, below), side == 0, earned);
    }
    return false;
}

void shoal_credit_shapley(shoal_world *world, const shoal_weighed_tree *tree,
                          const shoal_ledger *ledger) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t points = shoal_shapley_points(tree->depth, ledger->places);
    const int64_t level_size = points * (4 + (1 + tree->outputs) * ROWS);
    search work = {.weighed = tree,
                   .ledger = ledger,
                   .kernels = SHOAL_KERNELS(shapley),
                   .points = points,
                   .levels = SHOAL_NEW(scratch, level, tree->depth + 1)};
    double *room = SHOAL_NEW(scratch, double, (tree->depth + 1) * shoal_round_up(level_size, 8));
    if (shoal_has_failed(world))
        return;
    for (int64_t depth = 0; depth <= tree->depth; depth++, room += shoal_round_up(level_size, 8)) {
        double(*pairs)[2] = (void *)(room + level_size - 4 * points);
        work.levels[depth] = (level){.branch = {points, .ratios = pairs, .credits = pairs + points},
                                     .z = 1,
                                     .product = room,
                                     .total = room + points * ROWS};
    }
    for (int64_t at = 0; at < points * ROWS; at++)
        work.levels->product[at] = 1;
    place_points(points, work.times, work.weights);
    for (; work.first_row < ledger->rows; work.first_row += ROWS) {
        work.rows = shoal_min(ROWS, ledger->rows - work.first_row);
        visit(&work, 0, work.levels);
    }
}
