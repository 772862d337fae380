/* The exact k nearest of a rank's points for each of some queries. All calls are local.
 *
 * Neighbours are ordered by float64 squared distance, and then by row. A search merges into running
 * lists, so the result is the same however the points are shared out. Every method must therefore
 * give a pair the same bits: up to SHOAL_FEW_COLUMNS columns, the squared gaps are added in column
 * order with nothing fused. */
#pragma once

#include "algorithms/kernels/distances/pairs.h"

#include <math.h>

enum { SHOAL_FEW_COLUMNS = 16, SHOAL_VERY_WIDE = 2048 };

typedef struct shoal_neighbor {
    double square; /* of the distance */
    int64_t row;
} shoal_neighbor;

/* What a list is filled with at first. Any point comes before it. */
#define SHOAL_NO_NEIGHBOR ((shoal_neighbor){INFINITY, INT64_MAX})

static inline bool shoal_is_nearer(shoal_neighbor a, shoal_neighbor b) {
    return __builtin_expect(a.square == b.square, false) ? a.row < b.row : a.square < b.square;
}

/* A list is a heap of k neighbours whose farthest is list[0]. This puts `offered` in that one's
 * place, if it is nearer. */
static inline void shoal_offer_neighbor(shoal_neighbor *list, int64_t k, shoal_neighbor offered) {
    if (!shoal_is_nearer(offered, list[0]))
        return;
    int64_t at = 0;
    for (int64_t child = 1; child < k; at = child, child = 2 * at + 1) {
        child += shoal_is_nearer(list[child], list[child + (child + 1 < k)]);
        if (!shoal_is_nearer(offered, list[child]))
            break;
        list[at] = list[child];
    }
    list[at] = offered;
}

/* Turns a finished heap into a list with the nearest first. */
static inline void shoal_sort_neighbors(shoal_neighbor *list, int64_t k) {
    for (int64_t last = k - 1; last > 0; last--) {
        const shoal_neighbor farthest = list[0];
        shoal_offer_neighbor(list, last, list[last]);
        list[last] = farthest;
    }
}

typedef struct shoal_neighbor_task {
    shoal_rows points; /* at least one; they outlive the index */
    int64_t first_row; /* the number that lists give the first point */
    int64_t k;
    int64_t queries; /* about how many will come in all, which says how much to prepare */
    bool is_angular; /* all rows have length 1; see shoal_settled_square */
} shoal_neighbor_task;

#define SHOAL_RIGHT_ANGLE_SLACK 0x1p-44

/* Rows at right angles tie, however their lengths were rounded. */
static inline double shoal_settled_square(const shoal_neighbor_task *task, double square) {
    return task->is_angular && fabs(square - 2) < SHOAL_RIGHT_ANGLE_SLACK ? 2 : square;
}

/* A dense point as a query's neighbour. Its square may be given as infinite if above `most`. */
static inline shoal_neighbor shoal_measure_neighbor(const shoal_neighbor_task *task,
                                                    const shoal_rows *queries, int64_t query,
                                                    int64_t point, double most) {
    const double square =
        SHOAL_KERNELS(pairs)->square_within(queries, query, &task->points, point, most);
    return (shoal_neighbor){shoal_settled_square(task, square), task->first_row + point};
}

/* Whether the sifting method projects the points, which costs more than it saves on small tasks. */
bool shoal_is_worth_projecting(const shoal_neighbor_task *task);

/* About the size of the stretches method's index. */
int64_t shoal_stretches_bytes(const shoal_neighbor_task *task);

/* The squared distance between two sparse rows. */
double shoal_sparse_square(const shoal_rows *a, int64_t a_row, const shoal_rows *b, int64_t b_row);

typedef struct shoal_neighbor_method {
    /* Notes a failure when memory runs out. A search may add to the arena, where there is room. */
    void *(*create)(shoal_arena *arena, const shoal_neighbor_task *task);

    /* Merges into `lists`, which is queries x k. The queries are any number of rows of either
     * type, and are sparse only if the points are. */
    void (*search)(void *index, const shoal_rows *queries, shoal_neighbor *lists);
} shoal_neighbor_method;

extern const shoal_neighbor_method shoal_sifting_method;   /* dense */
extern const shoal_neighbor_method shoal_stretches_method; /* dense and very wide */
extern const shoal_neighbor_method shoal_postings_method;  /* sparse points and queries */

/* The fastest for the task. */
const shoal_neighbor_method *shoal_neighbor_method_for(const shoal_neighbor_task *task);
