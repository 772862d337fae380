/* Halves the points again and again, by balanced 2-means: sort them along the line between the
 * halves' means, and cut at a whole number of groups. */
#include "algorithms/distances/grouping.h"

#include "mpi/types.h"

#include <stdlib.h>
#include <string.h>

enum { REFINEMENTS = 6 };

typedef struct placed {
    double position;
    int32_t point;
} placed;

typedef struct cloud {
    const double *points;
    int64_t columns, group_size;
    double *direction;
} cloud;

static int compare_places(const void *a, const void *b) {
    const placed *x = a, *y = b;
    if (x->position < y->position || x->position > y->position)
        return x->position < y->position ? -1 : 1;
    return x->point - y->point;
}

static void sort_between_halves(const cloud *all, placed *some, int64_t count, int64_t cut) {
    memset(all->direction, 0, (size_t)all->columns * sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        const double share = 1 / (double)(i < cut ? -cut : count - cut);
        for (int64_t column = 0; column < all->columns; column++)
            all->direction[column] += share * all->points[some[i].point * all->columns + column];
    }
    for (int64_t i = 0; i < count; i++) {
        some[i].position = 0;
        for (int64_t column = 0; column < all->columns; column++)
            some[i].position +=
                all->direction[column] * all->points[some[i].point * all->columns + column];
    }
    qsort(some, (size_t)count, sizeof *some, compare_places);
}

static void halve(const cloud *all, placed *some, int64_t count) {
    const int64_t cut = shoal_pieces(count, all->group_size) / 2 * all->group_size;
    if (cut == 0)
        return;
    for (int round = 0; round < REFINEMENTS; round++)
        sort_between_halves(all, some, count, cut);
    halve(all, some, cut);
    halve(all, some + cut, count - cut);
}

void shoal_group_points(shoal_world *world, const double *points, int64_t count, int64_t columns,
                        int64_t group_size, int32_t *order) {
    SHOAL_SCRATCH(scratch, world);
    placed *places = SHOAL_NEW(scratch, placed, count);
    const cloud all = {points, columns, group_size, SHOAL_NEW(scratch, double, columns)};
    if (shoal_has_failed(world))
        return;
    for (int32_t i = 0; i < count; i++)
        places[i].point = i;
    halve(&all, places, count);
    for (int64_t i = 0; i < count; i++)
        order[i] = places[i].point;
}
