#include "algorithms/embedding/graph/graph.h"

#include "algorithms/embedding/graph/equals.h"
#include "algorithms/embedding/graph/search.h"

enum { MEASURED_ROWS = 1024, MOST_PLAIN_EXPONENT = 36 };

typedef struct keeper {
    shoal_world *world;
    shoal_graph *graph;
    int32_t *exponents; /* of each list's unit; NULL when the queries are not the points */
} keeper;

static float confined(double square) {
    const double below = square < 0x1p100 ? square : 0x1p100;
    return (float)(below > 0x1p-100 || below == 0 ? below : 0x1p-100);
}

/* A list's unit is near the middle of its squares above 0. */
static void keep_list(void *context, int64_t row, const shoal_neighbor *list) {
    const keeper *self = context;
    const shoal_graph *graph = self->graph;
    const int64_t k = graph->k, own = self->exponents ? graph->rows.first + row : -1;
    int64_t zeros = 0;
    while (zeros < k - 1 && list[zeros].square == 0)
        zeros++;
    const double middle = list[(zeros + k) / 2].square;
    const int exponent = isnormal(middle) ? ilogb(middle) : 0;
    const double scale = ldexp(1, -exponent);
    if (self->exponents)
        self->exponents[row] = exponent;
    for (int64_t at = row * k; at < (row + 1) * k; at++, list++) {
        list += list->row == own;
        graph->neighbors[at] = (int32_t)list->row;
        graph->squares[at] = confined(list->square * scale);
    }
}

/* The mean exponent of the largest value in each of some rows. */
static int typical_exponent(shoal_world *world, const shoal_graph_task *task) {
    const int64_t step = shoal_pieces(task->share.global, MEASURED_ROWS);
    const shoal_rows *points = &task->points;
    int64_t sums[2] = {0};
    for (int64_t row = shoal_round_up(task->share.first, step) - task->share.first;
         row < points->count; row += step) {
        double largest = 0;
        for (int64_t at = shoal_row_start(points, row); at < shoal_row_start(points, row + 1); at++)
            if (fabs(shoal_value_at(points, at)) > largest)
                largest = fabs(shoal_value_at(points, at));
        sums[0] += largest > 0 ? ilogb(largest) : 0;
        sums[1] += largest > 0;
    }
    SHOAL_ALLREDUCE(world, sums, 2, SHOAL_ADD);
    return (int)(sums[0] / shoal_max(sums[1], 1));
}

static void rescale(shoal_arena *arena, shoal_rows *rows, int exponent) {
    const int64_t end = shoal_row_start(rows, rows->count);
    double *values = SHOAL_NEW(arena, double, end);
    for (int64_t at = shoal_row_start(rows, 0); values && at < end; at++)
        values[at] = fmax(fmin(ldexp(shoal_value_at(rows, at), -exponent), DBL_MAX), -DBL_MAX);
    rows->type = SHOAL_FLOAT64;
    rows->values = values;
}

/* Tiny and huge values are first brought near 1, so that their squares can be held. */
static shoal_status fill(shoal_arena *arena, shoal_graph_task task, const shoal_table *queries,
                         keeper *kept) {
    shoal_world *world = arena->world;
    shoal_graph *graph = kept->graph;
    const shoal_partition rows = queries ? queries->rows : task.share;
    *graph = (shoal_graph){rows, task.k, SHOAL_NEW(arena, int32_t, rows.local * task.k),
                           SHOAL_NEW(arena, float, rows.local *task.k), .recall = 1};
    SHOAL_SCRATCH(scratch, world);
    shoal_table held = {.rows = rows, .columns = task.points.columns};
    if (queries)
        TRY(shoal_table_hold(scratch, queries, &held.source.whole));
    const int exponent = task.is_cosine ? 0 : typical_exponent(world, &task);
    if (exponent < -MOST_PLAIN_EXPONENT || exponent > MOST_PLAIN_EXPONENT) {
        rescale(scratch, &task.points, exponent);
        rescale(scratch, &held.source.whole, exponent);
    }
    TRY(shoal_agree(world));
    held.type = held.source.whole.type;
    held.is_sparse = queries && queries->is_sparse;
    task.k = shoal_min(queries ? shoal_max(task.k, 2) : task.k + 1, task.share.global);
    return shoal_search_graph(world, &task, queries ? &held : NULL,
                              (shoal_list_taker){keep_list, kept}, &graph->recall);
}

static void use_one_unit(const keeper *kept) {
    const shoal_graph *graph = kept->graph;
    int64_t total = 0;
    for (int64_t row = 0; row < graph->rows.local; row++)
        total += kept->exponents[row];
    const int64_t unit = shoal_total(kept->world, total) / graph->rows.global;
    for (int64_t row = 0; row < graph->rows.local; row++) {
        const int64_t shift = shoal_max(shoal_min(kept->exponents[row] - unit, 256), -256);
        const double scale = ldexp(1, (int)shift);
        for (int64_t at = row * graph->k; at < (row + 1) * graph->k; at++)
            graph->squares[at] = confined((double)graph->squares[at] * scale);
    }
}

shoal_status shoal_find_graph(shoal_arena *arena, const shoal_graph_task *task,
                              shoal_graph *graph) {
    SHOAL_SCRATCH(scratch, arena->world);
    keeper kept = {arena->world, graph, SHOAL_NEW(scratch, int32_t, task->share.local)};
    TRY(fill(arena, *task, NULL, &kept));
    use_one_unit(&kept);
    return shoal_spread_equals(arena->world, graph);
}

shoal_status shoal_join_graph(shoal_arena *arena, const shoal_graph_task *task,
                              const shoal_table *queries, shoal_graph *graph) {
    return fill(arena, *task, queries, &(keeper){arena->world, graph, NULL});
}
