#include "algorithms/embedding/graph/graph.h"

#include "algorithms/neighbors/ring.h"

static float confined(double square) {
    return square > 0 ? (float)fmin(fmax(square, 0x1p-100), 0x1p100) : 0;
}

/* Gives the exponent of the list's unit, which is near the middle of its squares above 0. */
static int32_t keep_list(const shoal_graph *graph, int64_t row, const shoal_neighbor *list,
                         int64_t left_out) {
    const int64_t k = graph->k;
    int64_t zeros = 0;
    while (zeros < k - 1 && list[zeros].square == 0)
        zeros++;
    int exponent = 0;
    frexp(list[(zeros + k) / 2].square, &exponent);
    for (int64_t at = row * k; at < (row + 1) * k; at++, list++) {
        list += list->row == left_out;
        graph->neighbors[at] = (int32_t)list->row;
        graph->squares[at] = confined(ldexp(list->square, -exponent));
    }
    return exponent;
}

static shoal_status search(shoal_arena *arena, const shoal_graph_task *task,
                           const shoal_table *queries, int32_t *exponents, shoal_graph *graph) {
    const int64_t rows = queries->rows.local, listed = task->k + (exponents != NULL);
    *graph = (shoal_graph){queries->rows, task->k, SHOAL_NEW(arena, int32_t, rows * task->k),
                           SHOAL_NEW(arena, float, rows * task->k), .recall = 1};
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_ring *ring = NULL;
    TRY(shoal_new_ring(
        scratch, &(shoal_ring_task){task->points, task->share, listed, task->is_cosine, queries},
        &ring));
    for (shoal_neighbor_batch batch; shoal_next_neighbors(ring, &batch);)
        for (int64_t i = 0, row = batch.first; i < batch.count; i++, row++) {
            const int32_t exponent = keep_list(graph, row, batch.lists + i * listed,
                                               exponents ? queries->rows.first + row : -1);
            if (exponents)
                exponents[row] = exponent;
        }
    return shoal_agree(arena->world);
}

shoal_status shoal_find_graph(shoal_arena *arena, const shoal_graph_task *task,
                              shoal_graph *graph) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table table = {task->share, task->points.columns, .type = task->points.type,
                               .is_sparse = task->points.starts != NULL,
                               .source.whole = task->points};
    int32_t *exponents = SHOAL_NEW(scratch, int32_t, task->share.local);
    TRY(shoal_agree(arena->world));
    TRY(search(arena, task, &table, exponents, graph));
    int64_t total = 0;
    for (int64_t row = 0; row < task->share.local; row++)
        total += exponents[row];
    const int32_t unit = (int32_t)(shoal_total(arena->world, total) / task->share.global);
    for (int64_t at = 0; at < task->share.local * task->k; at++)
        graph->squares[at] =
            confined(ldexp((double)graph->squares[at], exponents[at / task->k] - unit));
    return SHOAL_OK;
}

shoal_status shoal_join_graph(shoal_arena *arena, const shoal_graph_task *task,
                              const shoal_table *queries, shoal_graph *graph) {
    return search(arena, task, queries, NULL, graph);
}
