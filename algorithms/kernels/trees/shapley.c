#include "algorithms/kernels/trees/shapley.h"

#include "algorithms/kernels/vector.h"

enum { ROWS = SHOAL_SHAPLEY_ROWS, TOGETHER = 4, GROUP = TOGETHER * DOUBLE_LANES };

typedef struct group {
    longs follows[TOGETHER], strays[TOGETHER];
} group;

KERNEL_INLINE group load_group(const uint8_t *courses) {
    int64_t wide[GROUP];
    for (int row = 0; row < GROUP; row++)
        wide[row] = courses[row];
    group masks;
    UNROLLED
    for (int64_t i = 0; i < TOGETHER; i++) {
        longs course;
        memcpy(&course, wide + i * DOUBLE_LANES, sizeof course);
        masks.follows[i] = course == SHOAL_FOLLOWS;
        masks.strays[i] = course == SHOAL_STRAYS;
    }
    return masks;
}

KERNEL_INLINE doubles by_course(const group *masks, int64_t i, const double pair[2], double other) {
    return choose_doubles(
        masks->follows[i], repeat_double(pair[0]),
        choose_doubles(masks->strays[i], repeat_double(pair[1]), repeat_double(other)));
}

static void descend(const shoal_branch *branch, const double *above, double *below) {
    const int64_t points = branch->points;
    const double share = branch->share;
    for (int64_t row = 0; row < ROWS; row += GROUP) {
        const group masks = load_group(branch->courses + row);
        for (int64_t point = 0; point < points; point++) {
            const double ratios[2] = {branch->ratios[point][0], branch->ratios[point][1]};
            UNROLLED
            for (int64_t i = 0; i < TOGETHER; i++) {
                const int64_t at = point * ROWS + row + i * DOUBLE_LANES;
                store_doubles(below + at,
                              load_doubles(above + at) * by_course(&masks, i, ratios, share));
            }
        }
    }
}

static void ascend(const shoal_branch *branch, const double *below, double weight, bool is_first,
                   double *total, double *earned) {
    const int64_t points = branch->points;
    for (int64_t row = 0; row < ROWS; row += GROUP) {
        doubles sums[2][TOGETHER] = {0};
        for (int64_t point = 0; point < points; point++) {
            const double credits[2] = {branch->credits[point][0], branch->credits[point][1]};
            UNROLLED
            for (int64_t i = 0; i < TOGETHER; i++) {
                const int64_t at = point * ROWS + row + i * DOUBLE_LANES;
                const doubles term = weight * load_doubles(below + at);
                store_doubles(total + at, is_first ? term : load_doubles(total + at) + term);
                sums[0][i] += term * credits[0];
                sums[1][i] += term * credits[1];
            }
        }
        const group masks = load_group(branch->courses + row);
        UNROLLED
        for (int64_t i = 0; i < TOGETHER; i++)
            store_doubles(
                earned + row + i * DOUBLE_LANES,
                choose_doubles(masks.follows[i], sums[0][i],
                               choose_doubles(masks.strays[i], sums[1][i], (doubles){0})));
    }
}

SHOAL_DEFINE_KERNELS(shapley) = {.descend = descend, .ascend = ascend};
