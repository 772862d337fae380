#include "algorithms/embedding/embedding.h"

#include "mpi/memory.h"
#include "mpi/messages.h"
#include "mpi/shared.h"

#include <math.h>

/* Far past any picture, and near enough that a float holds the fourth power of a distance. */
static const float FARTHEST_PLACE = 1e8f;

static shoal_status keep_target(shoal_arena *arena, const shoal_table *raw,
                                shoal_embedding_model *model) {
    model->target_rows = shoal_own_partition(arena->world, 0);
    if (!raw || !shoal_has_target(raw))
        return SHOAL_OK;
    double *target = SHOAL_NEW(arena, double, raw->rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < raw->rows.local; row++)
        if (raw->labels)
            target[row] = raw->labels[row] < 0 ? (double)NAN : raw->labels[row];
        else
            target[row] = raw->numbers[row];
    model->target = target;
    model->target_rows = raw->rows;
    model->target_labels = raw->target.categories;
    model->label_count = raw->target.categories.count;
    return SHOAL_OK;
}

static shoal_graph_task graph_task(const shoal_embedding_model *model, uint64_t seed) {
    return (shoal_graph_task){model->points.own, model->rows, model->neighbors,
                              model->metric == SHOAL_COSINE, seed};
}

shoal_status shoal_begin_embedding(shoal_fitting *fitting, shoal_arena *scratch,
                                   shoal_embedding_model *model, shoal_graph *graph) {
    shoal_world *world = fitting->world;
    const shoal_table *table = fitting->table;
    const char *name = fitting->algorithm->name;
    if (table->rows.global < 2 || table->rows.global > INT32_MAX)
        shoal_fail(world, "%s takes from 2 to %d rows, and the data has %" PRId64, name, INT32_MAX,
                   table->rows.global);
    TRY(shoal_agree(world));
    if (table->weights)
        shoal_warn(world, "%s places every row alike, so the weights play no part", name);
    model->rows = table->rows;
    model->neighbors = shoal_min(model->neighbors, table->rows.global - 1);
    /* The graph and the edges made from it, which come only after the long search. */
    const int64_t links = table->rows.local * model->neighbors;
    TRY(shoal_require_memory(world, 2 * links * (int64_t)(sizeof(int32_t) + sizeof(float)), 0));
    model->embedding = SHOAL_NEW(fitting->arena, float, table->rows.local * model->components);
    TRY(keep_target(fitting->arena, fitting->as_read, model));
    TRY(shoal_store_points(fitting->arena, table, &model->points));
    TRY(shoal_agree(world));
    const shoal_graph_task task = graph_task(model, fitting->seed);
    TRY(shoal_find_graph(scratch, &task, graph));
    shoal_record_add(&fitting->metrics, "graph_recall", graph->recall);
    return shoal_agree(world);
}

shoal_status shoal_check_embedding(shoal_arena *arena, const shoal_table *shape, void *learned) {
    (void)shape;
    shoal_embedding_model *model = learned;
    const int64_t rows = model->rows.global;
    if (model->neighbors < 1 || model->neighbors >= rows || rows > INT32_MAX)
        shoal_fail(arena->world, "the model asks for %" PRId64 " neighbours among %" PRId64 " rows",
                   model->neighbors, rows);
    if ((uint64_t)model->metric > SHOAL_COSINE || model->components < 1)
        shoal_fail(arena->world, "the model has an unknown metric or no components");
    if (model->target_rows.global && model->target_rows.global != rows)
        shoal_fail(arena->world, "the model has a target for only some of its rows");
    for (int64_t row = 0; model->label_count && row < model->target_rows.local; row++)
        if (model->target[row] < 0 || model->target[row] >= (double)model->label_count)
            shoal_fail(arena->world, "the model has a target that is not one of its labels");
    for (int64_t at = 0; at < model->rows.local * model->components; at++)
        if (fabsf(model->embedding[at]) > FARTHEST_PLACE)
            shoal_fail(arena->world, "the model has a place that is out of range");
    return shoal_restore_points(arena, rows, &model->points);
}

shoal_status shoal_place_rows(shoal_arena *arena, const void *learned, const shoal_table *table,
                              shoal_placer *place, shoal_prediction *prediction) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_embedding_model *model = learned;
    const int64_t components = model->components;
    const float *whole =
        shoal_shared_copy(scratch, model->rows.global, model->embedding, model->rows.first,
                          model->rows.local, (size_t)components * sizeof *whole);
    double *places = SHOAL_NEW(arena, double, table->rows.local *components);
    TRY(shoal_agree(world));
    const shoal_graph_task task = graph_task(model, 0);
    shoal_graph graph;
    TRY(shoal_join_graph(scratch, &task, table, &graph));
    place(scratch, learned, whole, &graph, places);
    for (int64_t row = 0; row < table->rows.local; row++)
        for (int64_t i = 0; graph.squares[row * graph.k] == 0 && i < components; i++)
            places[row * components + i] =
                (double)whole[graph.neighbors[row * graph.k] * components + i];
    prediction->embedding = places;
    prediction->components = components;
    return shoal_agree(world);
}
