/* Halves the points again and again, by balanced 2-means: order them along the line between the
 * halves' means, and cut at a whole number of groups. */
#include "algorithms/distances/grouping.h"

#include "mpi/types.h"

#include <string.h>

enum { REFINEMENTS = 6, SAMPLED_PER_GROUP = 16, AHEAD = 8 };

typedef struct placed {
    double position;
    int32_t point;
} placed;

typedef struct cloud {
    const double *points;
    int64_t columns, group_size;
    double *direction;
} cloud;

/* Hoare's selection: the `cut` lowest come first. */
static void select_lowest(placed *some, int64_t count, int64_t cut) {
    for (int64_t low = 0, high = count - 1; low < high;) {
        const uint64_t scrambled = (uint64_t)(low + high) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
        const double pivot = some[low + (int64_t)scrambled % (high - low + 1)].position;
        int64_t up = low, down = high;
        while (up <= down) {
            while (some[up].position < pivot)
                up++;
            while (some[down].position > pivot)
                down--;
            if (up > down)
                break;
            const placed other = some[up];
            some[up++] = some[down];
            some[down--] = other;
        }
        low = down < cut ? up : low;
        high = cut < up ? down : high;
    }
}

static void aim_between_halves(const cloud *all, const placed *some, int64_t count, int64_t cut) {
    memset(all->direction, 0, (size_t)all->columns * sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        const double share = 1 / (double)(i < cut ? -cut : count - cut);
        for (int64_t column = 0; column < all->columns; column++)
            all->direction[column] += share * all->points[some[i].point * all->columns + column];
    }
}

static void cut_across(const cloud *all, placed *some, int64_t count, int64_t cut) {
    for (int64_t i = 0; i < count; i++) {
        __builtin_prefetch(all->points +
                           some[shoal_min(i + AHEAD, count - 1)].point * all->columns);
        double position = 0;
        for (int64_t column = 0; column < all->columns; column++)
            position += all->direction[column] * all->points[some[i].point * all->columns + column];
        some[i].position = position;
    }
    select_lowest(some, count, cut);
}

/* Large groups are aimed at by a sample, which is moved to the front. */
static void halve(const cloud *all, placed *some, int64_t count) {
    const int64_t cut = shoal_pieces(count, all->group_size) / 2 * all->group_size;
    if (cut == 0)
        return;
    const int64_t stride = shoal_pieces(all->group_size, SAMPLED_PER_GROUP);
    const int64_t sampled = shoal_pieces(count, stride);
    for (int64_t i = 0; i < sampled; i++) {
        const placed other = some[i];
        some[i] = some[i * stride];
        some[i * stride] = other;
    }
    for (int round = 1; round < REFINEMENTS; round++) {
        aim_between_halves(all, some, sampled, cut / stride);
        cut_across(all, some, sampled, cut / stride);
    }
    aim_between_halves(all, some, sampled, cut / stride);
    cut_across(all, some, count, cut);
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
