#include "algorithms/distances/neighbors.h"

enum {
    MOST_SCANNED_QUERIES = 8,
    LEAST_PROJECTED_QUERIES = 512,
    LEAST_PROJECTED_POINTS = 2048,
    LEAST_PROJECTED_WIDE_PAIRS = 1 << 23,
    MOST_PROJECTED_COLUMNS = 1 << 15,
    MOST_CODED_COLUMNS = 1 << 20,
};

bool shoal_is_worth_projecting(const shoal_neighbor_task *task) {
    if (task->points.columns >= SHOAL_VERY_WIDE &&
        task->queries < LEAST_PROJECTED_WIDE_PAIRS / task->points.count)
        return false;
    return task->queries >= LEAST_PROJECTED_QUERIES &&
           task->points.count >= LEAST_PROJECTED_POINTS &&
           task->points.columns <= MOST_PROJECTED_COLUMNS;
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

static void *keep_task(shoal_arena *arena, const shoal_neighbor_task *task) {
    shoal_neighbor_task *kept = SHOAL_NEW(arena, shoal_neighbor_task, 1);
    if (kept)
        *kept = *task;
    return kept;
}

static void scan(void *index, const shoal_rows *queries, shoal_neighbor *lists) {
    const shoal_neighbor_task *task = index;
    for (int64_t point = 0; point < task->points.count; point++)
        for (int64_t query = 0; query < queries->count; query++) {
            shoal_neighbor *list = lists + query * task->k;
            shoal_offer_neighbor(list, task->k,
                                 shoal_measure_neighbor(task, queries, query, point, list->square));
        }
}

/* For a few dense queries. */
static const shoal_neighbor_method scanning_method = {keep_task, scan};

const shoal_neighbor_method *shoal_neighbor_method_for(const shoal_neighbor_task *task) {
    if (task->points.starts)
        return &shoal_postings_method;
    if (task->queries <= MOST_SCANNED_QUERIES || task->points.columns > MOST_CODED_COLUMNS)
        return &scanning_method;
    if (task->points.columns >= SHOAL_VERY_WIDE && !shoal_is_worth_projecting(task))
        return &shoal_stretches_method;
    return &shoal_sifting_method;
}
