/* Blobs, classes and numbers. A group has a vector of random parameters: a blob's centre, or the
 * weights that a class or the number gives to the terms below. */
#include "algorithms/synthetic/maker.h"

#include <math.h>

enum { INFORMATIVE = 8, BENDS = 2, TERMS = INFORMATIVE + BENDS };
static const double target_noise = 0.25; /* beside a signal of deviation 1 */

typedef struct point_plan {
    shoal_recipe recipe;
    int64_t width; /* of a group's parameters */
    float *parameters;
} point_plan;

static shoal_random stream(const point_plan *plan, uint32_t purpose, int64_t index) {
    return shoal_random_stream((uint64_t)plan->recipe.seed, purpose, (uint64_t)index);
}

static void draw_row(const point_plan *plan, int64_t row, int64_t columns, float *values) {
    shoal_random random = stream(plan, SHOAL_FOR_VALUES, row);
    for (int64_t column = 0; column < columns; column++)
        values[column] = shoal_random_bell(&random);
}

static int64_t blob_of(const point_plan *plan, int64_t row) {
    shoal_random random = stream(plan, SHOAL_FOR_TARGETS, row);
    return shoal_random_below(&random, plan->recipe.groups);
}

static void make_values(const void *context, int64_t first, int64_t count, float *values) {
    const point_plan *plan = context;
    const int64_t columns = plan->recipe.columns;
    for (int64_t row = first; row < first + count; row++, values += columns) {
        draw_row(plan, row, columns, values);
        if (plan->recipe.kind != SHOAL_BLOBS)
            continue;
        const float *centre = plan->parameters + blob_of(plan, row) * columns;
        for (int64_t column = 0; column < columns; column++)
            values[column] = centre[column] + (float)plan->recipe.noise * values[column];
    }
}

/* Two terms that no linear model can follow, then the first columns. All have a mean near 0 and a
 * deviation near 1. */
static void make_terms(const point_plan *plan, int64_t row, float terms[TERMS]) {
    float *x = terms + BENDS;
    const int64_t columns = plan->width - BENDS;
    draw_row(plan, row, columns, x);
    terms[0] = x[0] > -0.68F && x[0] < 0.68F ? 1 : -1;
    terms[1] = columns > 1 ? x[0] * x[1] : 0;
}

static double target_of(const point_plan *plan, int64_t row) {
    if (plan->recipe.kind == SHOAL_BLOBS)
        return (double)blob_of(plan, row);
    float terms[TERMS] = {0};
    make_terms(plan, row, terms);
    shoal_random random = stream(plan, SHOAL_FOR_TARGETS, row);
    int64_t winner = 0;
    double best = -HUGE_VAL;
    for (int64_t group = 0; group < plan->recipe.groups; group++) {
        double score = target_noise * plan->recipe.noise * (double)shoal_random_bell(&random);
        for (int64_t term = 0; term < plan->width; term++)
            score += (double)(plan->parameters[group * plan->width + term] * terms[term]);
        winner = score > best ? group : winner;
        best = score > best ? score : best;
    }
    return plan->recipe.kind == SHOAL_CLASSES ? (double)winner : best;
}

static void make_targets(const void *plan, int64_t first, int64_t count, double *targets) {
    for (int64_t row = 0; row < count; row++)
        targets[row] = target_of(plan, first + row);
}

/* Weights of length 1 give every class a like chance. */
static void normalise(float *weights, int64_t count) {
    float squares = 0;
    for (int64_t i = 0; i < count; i++)
        squares += weights[i] * weights[i];
    for (int64_t i = 0; i < count; i++)
        weights[i] /= sqrtf(squares);
}

shoal_maker shoal_point_maker(shoal_arena *arena, const shoal_recipe *recipe) {
    const bool are_blobs = recipe->kind == SHOAL_BLOBS;
    const int64_t usual_groups = are_blobs ? 8 : 2;
    const int64_t asked_groups = recipe->groups < 0 ? usual_groups : recipe->groups;
    const int64_t groups = recipe->kind == SHOAL_NUMBERS ? 1 : asked_groups;
    const int64_t width = are_blobs ? recipe->columns : shoal_min(BENDS + recipe->columns, TERMS);
    point_plan *plan = SHOAL_NEW(arena, point_plan, 1);
    float *parameters = SHOAL_NEW(arena, float, groups *width);
    if (!plan || !parameters)
        return (shoal_maker){0};
    *plan = (point_plan){.recipe = *recipe, .width = width, .parameters = parameters};
    plan->recipe.groups = groups;
    for (int64_t group = 0; group < groups; group++, parameters += width) {
        shoal_random random = stream(plan, SHOAL_FOR_GROUPS, group);
        for (int64_t i = 0; i < width; i++)
            parameters[i] = shoal_random_bell(&random);
        if (!are_blobs)
            normalise(parameters, width);
    }
    return (shoal_maker){.columns = recipe->columns,
                         .column = SHOAL_NEW(arena, shoal_column, recipe->columns),
                         .plan = plan,
                         .make_values = make_values,
                         .make_targets = make_targets};
}
