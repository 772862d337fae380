/* Neighbours among sparse points. A list of the points that use each column gives a query's
 * products with all of them. |q|^2 + |p|^2 - 2 q.p may cancel, so it only picks the candidates. */
#include "algorithms/distances/neighbors.h"

typedef struct postings {
    shoal_neighbor_task task;
    int64_t *starts; /* by column */
    int32_t *points;
    double *values;
    double *squared_lengths, *products; /* by point */
    int64_t longest;                    /* the most values in one point */
} postings;

static void *create(shoal_arena *arena, const shoal_neighbor_task *task) {
    const shoal_rows *rows = &task->points;
    const int64_t begin = rows->starts[0], end = rows->starts[rows->count];
    postings *self = SHOAL_NEW(arena, postings, 1);
    if (!self)
        return NULL;
    *self = (postings){.task = *task,
                       .starts = SHOAL_NEW(arena, int64_t, rows->columns + 2),
                       .points = SHOAL_NEW(arena, int32_t, end - begin),
                       .values = SHOAL_NEW(arena, double, end - begin),
                       .squared_lengths = SHOAL_NEW(arena, double, rows->count),
                       .products = SHOAL_NEW(arena, double, rows->count)};
    if (shoal_has_failed(arena->world))
        return self;
    int64_t *next = self->starts + 1; /* each ends up as the start of the next column */
    for (int64_t at = begin; at < end; at++)
        next[rows->indices[at] + 1]++;
    for (int64_t column = 0; column < rows->columns; column++)
        next[column + 1] += next[column];
    for (int32_t point = 0; point < rows->count; point++) {
        self->longest = shoal_max(self->longest, rows->starts[point + 1] - rows->starts[point]);
        for (int64_t at = rows->starts[point]; at < rows->starts[point + 1]; at++) {
            const int64_t place = next[rows->indices[at]]++;
            self->points[place] = point;
            self->values[place] = shoal_value_at(rows, at);
            self->squared_lengths[point] += self->values[place] * self->values[place];
        }
    }
    return self;
}

double shoal_sparse_square(const shoal_rows *a, int64_t a_row, const shoal_rows *b, int64_t b_row) {
    const int64_t a_end = a->starts[a_row + 1], b_end = b->starts[b_row + 1];
    double total = 0;
    for (int64_t i = a->starts[a_row], j = b->starts[b_row]; i < a_end || j < b_end;) {
        const int64_t a_column = i < a_end ? a->indices[i] : INT64_MAX;
        const int64_t b_column = j < b_end ? b->indices[j] : INT64_MAX;
        const double gap = (a_column <= b_column ? shoal_value_at(a, i++) : 0) -
                           (b_column <= a_column ? shoal_value_at(b, j++) : 0);
        total += gap * gap;
    }
    return total;
}

static void search_one(const postings *self, const shoal_rows *queries, int64_t query,
                       shoal_neighbor *list) {
    const shoal_neighbor_task *task = &self->task;
    const int64_t begin = queries->starts[query], end = queries->starts[query + 1];
    double *products = self->products, squared_length = 0;
    for (int64_t at = begin; at < end; at++) {
        const double value = shoal_value_at(queries, at);
        const int64_t *range = self->starts + queries->indices[at];
        squared_length += value * value;
        for (int64_t place = range[0]; place < range[1]; place++)
            products[self->points[place]] += value * self->values[place];
    }
    const double kept =
        1 - (double)(self->longest + end - begin) * 0x1p-50 - SHOAL_RIGHT_ANGLE_SLACK;
    for (int64_t point = 0; point < task->points.count; point++) {
        const double lower =
            (squared_length + self->squared_lengths[point]) * kept - 2 * products[point];
        products[point] = 0;
        if (lower - DBL_MIN > list->square && isfinite(lower))
            continue;
        const double square = shoal_sparse_square(queries, query, &task->points, point);
        shoal_offer_neighbor(
            list, task->k,
            (shoal_neighbor){shoal_settled_square(task, square), task->first_row + point});
    }
}

static void search(void *index, const shoal_rows *queries, shoal_neighbor *lists) {
    const postings *self = index;
    for (int64_t query = 0; query < queries->count; query++)
        search_one(self, queries, query, lists + query * self->task.k);
}

const shoal_neighbor_method shoal_postings_method = {create, search};
