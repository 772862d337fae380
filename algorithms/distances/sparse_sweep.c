/* The search for sparse rows. Each stored value meets that column of all the points at once, and
 * the ruler settles the close calls. */
#include "algorithms/distances/method.h"
#include "algorithms/distances/ruler.h"
#include "algorithms/kernels/distances/sparse_products.h"

#include <math.h>
#include <string.h>

enum { COLUMNS_AT_ONCE = 64 }; /* of the points, so that turning them stays in the cache */

typedef struct sweeper {
    const shoal_chunks *chunks;
    shoal_ruler ruler;
    shoal_points_by_column points;
    bool remembers;
    int32_t *labels; /* by row if they are remembered, else for one chunk */

    double *squares; /* scratch by point, as is the next */
    int32_t *listed;
    uint16_t *changed; /* scratch for one chunk, as are the rest */
    int32_t *before, *after;
} sweeper;

static void lay_out_points(sweeper *sweep, const int32_t *moved, int64_t count) {
    const shoal_ruler *ruler = &sweep->ruler;
    const shoal_points_by_column points = sweep->points;
    for (int64_t first = 0; first < ruler->columns; first += COLUMNS_AT_ONCE) {
        const int64_t end = shoal_min(first + COLUMNS_AT_ONCE, ruler->columns);
        for (int64_t i = 0; i < count; i++) {
            const double *point = ruler->points + moved[i] * ruler->columns;
            for (int64_t column = first; column < end; column++)
                points.values[column * points.width + moved[i]] = point[column];
        }
    }
    for (int64_t i = 0; i < count; i++)
        points.squared_lengths[moved[i]] = shoal_squared_length(ruler, moved[i]);
}

static void *create(shoal_arena *arena, const shoal_chunks *chunks, const double *points,
                    int64_t count, bool remembers) {
    const int64_t columns = chunks->coder->columns;
    const int64_t width = shoal_round_up(count, SHOAL_POINTS_ABREAST);
    sweeper *sweep = SHOAL_NEW(arena, sweeper, 1);
    if (!sweep)
        return NULL;
    *sweep = (sweeper){.chunks = chunks,
                       .ruler = shoal_new_ruler(arena, points, count, columns, true),
                       .points = {count, width, SHOAL_NEW(arena, double, width *columns),
                                  SHOAL_NEW(arena, double, width)},
                       .remembers = remembers,
                       .labels =
                           SHOAL_NEW(arena, int32_t, remembers ? chunks->rows.count : chunks->size),
                       .squares = SHOAL_NEW(arena, double, width),
                       .listed = SHOAL_NEW(arena, int32_t, width),
                       .changed = SHOAL_NEW(arena, uint16_t, chunks->size),
                       .before = SHOAL_NEW(arena, int32_t, chunks->size),
                       .after = SHOAL_NEW(arena, int32_t, chunks->size)};
    if (shoal_has_failed(arena->world))
        return NULL;
    for (int32_t point = 0; point < count; point++)
        sweep->listed[point] = point;
    lay_out_points(sweep, sweep->listed, count);
    return sweep;
}

static void follow(void *state, const double *squared_drifts) {
    sweeper *sweep = state;
    int64_t count = 0;
    for (int32_t point = 0; point < sweep->points.count; point++)
        if (squared_drifts[point] > 0) {
            shoal_renew_ruler(&sweep->ruler, point);
            sweep->listed[count++] = point;
        }
    lay_out_points(sweep, sweep->listed, count);
}

static int32_t nearest_to(const sweeper *sweep, const shoal_rows *rows, uint16_t row) {
    const int64_t count = SHOAL_KERNELS(sparse_products)
                              ->shortlist(rows, row, &sweep->points, sweep->squares, sweep->listed);
    int32_t nearest = sweep->listed[0];
    double least = INFINITY, square = 0;
    for (int64_t i = 0; count > 1 && i < count; i++) {
        shoal_measure_matches(&sweep->ruler, rows, &(shoal_matches){1, &row, sweep->listed + i},
                              &square);
        if (square < least) {
            least = square;
            nearest = sweep->listed[i];
        }
    }
    return nearest;
}

static shoal_search find(void *state, int64_t first) {
    sweeper *sweep = state;
    const shoal_rows rows = shoal_chunk_values(sweep->chunks, first);
    int32_t *labels = sweep->labels + (sweep->remembers ? first : 0);
    for (int64_t row = 0; row < rows.count; row++)
        labels[row] = nearest_to(sweep, &rows, (uint16_t)row);
    return (shoal_search){.rows = rows, .found = {.count = rows.count, .points = labels}};
}

static shoal_search update(void *state, int64_t first) {
    sweeper *sweep = state;
    const shoal_rows rows = shoal_chunk_values(sweep->chunks, first);
    int32_t *labels = sweep->labels + first;
    int64_t count = 0;
    for (int64_t row = 0; row < rows.count; row++) {
        sweep->changed[count] = (uint16_t)row;
        sweep->before[count] = labels[row];
        sweep->after[count] = labels[row] = nearest_to(sweep, &rows, (uint16_t)row);
        count += sweep->after[count] != sweep->before[count];
    }
    return (shoal_search){rows, {count, sweep->changed, sweep->after}, sweep->before};
}

static void recall(const void *state, int64_t first, int64_t count, int32_t *points) {
    const sweeper *sweep = state;
    memcpy(points, sweep->labels + first, (size_t)count * sizeof *points);
}

static void impose(void *state, int64_t row, int32_t point) {
    sweeper *sweep = state;
    sweep->labels[row] = point;
}

const shoal_search_method shoal_sparse_sweep_method = {create, find,   follow,
                                                       update, recall, impose};
