#include "algorithms/svm/space.h"

#include "algorithms/kernels/columns/rows.h"
#include "mpi/shared.h"
#include "mpi/table_gather.h"

#include <math.h>

#define SCATTERING_REACH 1e9 /* the most gamma |x|^2 at which float64 products do not cancel */

enum { LINE_BYTES = 64, PREFETCHED_BYTES = 256 }; /* of each row in the next strip */

static shoal_rows dense_shape(bool is_narrow, int64_t count, int64_t columns) {
    return (shoal_rows){.count = count,
                        .columns = is_narrow ? shoal_round_up(columns, SHOAL_ROW_PADDING) : columns,
                        .type = is_narrow ? SHOAL_FLOAT32 : SHOAL_FLOAT64};
}

static void copy_dense(const shoal_space *space, const shoal_rows *rows, const shoal_rows *shape,
                       void *to) {
    if (shape->type == SHOAL_FLOAT32)
        SHOAL_KERNELS(rows)->narrow(rows, space->origin, to, shape->columns);
    else
        SHOAL_KERNELS(rows)->widen(rows, space->origin, to, shape->columns);
}

/* The narrow copy, which comes first, also gives the squares. */
static shoal_status share_dense(shoal_arena *arena, const shoal_table *table, bool is_narrow,
                                shoal_space *space) {
    shoal_rows *all = is_narrow ? &space->points.rows : &space->points.precise;
    *all = dense_shape(is_narrow, table->rows.global, table->columns);
    const size_t row_bytes = shoal_dense_row_bytes(all);
    char *values = shoal_new_shared(arena, all->count, row_bytes);
    TRY(shoal_agree(arena->world));
    all->values = values;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        const int64_t place = table->rows.first + first;
        const shoal_rows copy = shoal_rows_slice(all, place, rows.count);
        copy_dense(space, &rows, all, values + (size_t)place * row_bytes);
        if (is_narrow)
            SHOAL_KERNELS(similarities)->measure(&copy, space->points.squares + place);
    }
    shoal_shared_publish(arena->world, values, table->rows.first, table->rows.local, row_bytes);
    return shoal_agree(arena->world);
}

static shoal_status share_sparse(shoal_arena *arena, const shoal_table *table, shoal_space *space) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_rows own;
    TRY(shoal_table_hold(scratch, table, &own));
    SHOAL_KERNELS(similarities)->measure(&own, space->points.squares + table->rows.first);
    return shoal_share_sparse_rows(arena, &own, &table->rows, &space->points.rows);
}

/* Also adds a float64 copy of dense rows, if any of them needs it. */
static shoal_status choose_arithmetic(shoal_arena *arena, const shoal_table *table,
                                      shoal_space *space) {
    shoal_similarity *similarity = &space->similarity;
    double greatest = 0;
    for (int64_t row = 0; row < space->points.rows.count; row++)
        greatest = fmax(greatest, space->points.squares[row]);
    const bool is_rbf = similarity->kind == SHOAL_RBF;
    const double gamma = similarity->gamma, reach = is_rbf ? gamma * greatest : 0;
    if (table->is_sparse) {
        similarity->arithmetic = reach <= SCATTERING_REACH ? SHOAL_BY_SCATTERING : SHOAL_BY_MERGING;
        return SHOAL_OK;
    }
    const bool fits_float32 = gamma > 1e-24 && gamma < 1e20 && (is_rbf || greatest < 1e30);
    similarity->arithmetic = fits_float32 ? SHOAL_BY_TILES : SHOAL_BY_MERGING;
    if (!fits_float32 || reach > SHOAL_REMOTE)
        TRY(share_dense(arena, table, false, space));
    if (!fits_float32)
        space->points.rows = space->points.precise;
    return SHOAL_OK;
}

shoal_status shoal_fill_space(shoal_arena *arena, const shoal_table *table, shoal_space *space) {
    shoal_world *world = arena->world;
    double *squares = SHOAL_NEW_SHARED(arena, double, table->rows.global);
    TRY(shoal_agree(world));
    space->points = (shoal_svm_points){.columns = table->columns, .squares = squares};
    TRY(table->is_sparse ? share_sparse(arena, table, space)
                         : share_dense(arena, table, true, space));
    shoal_shared_publish(world, squares, table->rows.first, table->rows.local, sizeof *squares);
    TRY(choose_arithmetic(arena, table, space));

    space->strip_room = shoal_allocate(arena, space->points.rows.columns,
                                       table->is_sparse ? SHOAL_SPARSE_LANES * sizeof(double)
                                                        : SHOAL_STRIP * sizeof(float));
    float *batch = shoal_allocate(arena, SHOAL_BATCH_LINES, SHOAL_STRIP * sizeof(float));
    TRY(shoal_agree(world));
    for (int64_t i = 0; i < SHOAL_BATCH_LINES; i++)
        space->batch[i] = batch + i * SHOAL_STRIP;
    return SHOAL_OK;
}

shoal_queries shoal_new_queries(shoal_arena *arena, const shoal_space *space) {
    const shoal_svm_points *like = &space->points;
    shoal_queries queries = {
        .points = {.columns = like->columns, .squares = SHOAL_NEW(arena, double, SHOAL_STRIP)}};
    if (space->similarity.arithmetic == SHOAL_BY_TILES)
        queries.narrow = shoal_allocate(arena, SHOAL_STRIP, shoal_dense_row_bytes(&like->rows));
    if (like->precise.values)
        queries.wide = shoal_allocate(arena, SHOAL_STRIP, shoal_dense_row_bytes(&like->precise));
    return queries;
}

static shoal_rows place_dense(const shoal_space *space, const shoal_rows *rows, bool is_narrow,
                              int64_t before, char *room) {
    shoal_rows placed = dense_shape(is_narrow, before + rows->count, rows->columns);
    placed.values = room;
    copy_dense(space, rows, &placed, room + (size_t)before * shoal_dense_row_bytes(&placed));
    return placed;
}

void shoal_place_queries(const shoal_space *space, const shoal_rows *rows, int64_t before,
                         shoal_queries *queries) {
    shoal_svm_points *points = &queries->points;
    points->rows = *rows;
    if (queries->wide)
        points->rows = points->precise = place_dense(space, rows, false, before, queries->wide);
    if (queries->narrow)
        points->rows = place_dense(space, rows, true, before, queries->narrow);
    const shoal_rows added = shoal_rows_slice(&points->rows, before, rows->count);
    SHOAL_KERNELS(similarities)->measure(&added, points->squares + before);
}

shoal_point_list shoal_list_first_points(shoal_arena *arena, const shoal_svm_points *points,
                                         int64_t count) {
    int32_t *rows = SHOAL_NEW(arena, int32_t, count);
    for (int32_t row = 0; rows && row < count; row++)
        rows[row] = row;
    return (shoal_point_list){points, rows, rows ? count : 0};
}

shoal_strip shoal_pack_strip(const shoal_space *space, const shoal_point_list *list,
                             int64_t first) {
    const shoal_strip strip = {shoal_part_of_list(list, first, SHOAL_STRIP), space->strip_room};
    if (space->tabulated && list->points == &space->points)
        return strip;
    SHOAL_KERNELS(similarities)->pack(&space->similarity, &strip);
    const shoal_rows *rows = &list->points->rows;
    const size_t row_bytes = rows->starts ? 0 : shoal_dense_row_bytes(rows);
    const shoal_point_list next = shoal_part_of_list(list, first + strip.list.count, SHOAL_STRIP);
    for (int64_t i = 0; i < next.count; i++)
        for (size_t at = 0; at < row_bytes && at < PREFETCHED_BYTES; at += LINE_BYTES)
            __builtin_prefetch((const char *)rows->values + (size_t)next.rows[i] * row_bytes + at,
                               0, 2);
    return strip;
}

void shoal_compare_own(const shoal_space *space, const shoal_point_list *list,
                       const shoal_strip *strip, float *const *lines, int64_t at) {
    if (!space->tabulated) {
        SHOAL_KERNELS(similarities)->compare(&space->similarity, list, strip, lines, at);
        return;
    }
    const int64_t length = shoal_round_up(space->points.rows.count, SHOAL_STRIP);
    for (int64_t i = 0; i < list->count; i++) {
        const float *line = space->tabulated + list->rows[i] * length;
        for (int64_t lane = 0; lane < SHOAL_STRIP; lane++)
            lines[i][at + lane] = line[strip->list.rows[shoal_min(lane, strip->list.count - 1)]];
    }
}

shoal_status shoal_tabulate_space(shoal_arena *arena, shoal_space *space) {
    shoal_world *world = arena->world;
    const int64_t rows = space->points.rows.count, length = shoal_round_up(rows, SHOAL_STRIP);
    float *values = SHOAL_NEW_SHARED(arena, float, rows *length);
    float **lines = SHOAL_NEW(arena, float *, rows);
    const shoal_point_list all = shoal_list_first_points(arena, &space->points, rows);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < rows; row++)
        lines[row] = values + row * length;
    const int64_t first = rows * world->rank / world->size;
    const shoal_point_list own =
        shoal_part_of_list(&all, first, rows * (world->rank + 1) / world->size - first);
    for (int64_t at = 0; at < all.count; at += SHOAL_STRIP) {
        const shoal_strip strip = shoal_pack_strip(space, &all, at);
        shoal_compare_own(space, &own, &strip, lines + first, at);
    }
    shoal_shared_publish(world, values, first, own.count, (size_t)length * sizeof *values);
    space->tabulated = values;
    return SHOAL_OK;
}
