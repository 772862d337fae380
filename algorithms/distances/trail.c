#include "algorithms/distances/trail.h"

#include "algorithms/distances/codes.h"
#include "algorithms/kernels/distances/dated.h"
#include "algorithms/kernels/distances/exact.h"

#include <string.h>

static double *past_of(const shoal_trail *trail, int64_t point, int32_t date) {
    return trail->past + (point * trail->dates + date) * trail->columns;
}

static void record_today(const shoal_trail *trail, int64_t point) {
    memcpy(past_of(trail, point, trail->today), trail->points + point * trail->columns,
           (size_t)trail->columns * sizeof(double));
}

shoal_trail shoal_new_trail(shoal_arena *arena, const double *points, int64_t count,
                            int64_t columns, int32_t dates) {
    const shoal_trail trail = {.points = points,
                               .count = count,
                               .columns = columns,
                               .dates = dates,
                               .past = SHOAL_RESERVE(arena, double, count *dates *columns),
                               .travel = SHOAL_NEW(arena, float, count *SHOAL_DATES)};
    for (int64_t point = 0; trail.past && point < count; point++)
        record_today(&trail, point);
    return trail;
}

static void measure_travel(const shoal_trail *trail, int64_t point, int32_t dates) {
    static const int32_t itself[SHOAL_DATES];
    const shoal_rows past = shoal_rows_of_doubles(past_of(trail, point, 0), dates, trail->columns);
    double squares[SHOAL_DATES];
    SHOAL_KERNELS(exact)->squared_distances(&past, &(shoal_matches){dates, NULL, itself},
                                            trail->points + point * trail->columns, squares);
    for (int32_t date = 0; date < dates; date++)
        trail->travel[point * SHOAL_DATES + date] = shoal_root_above(squares[date]);
}

void shoal_extend_trail(shoal_trail *trail, const double *squared_drifts) {
    const int32_t past_dates = trail->today + 1;
    trail->today = past_dates % trail->dates;
    for (int64_t point = 0; point < trail->count; point++) {
        if (squared_drifts[point] > 0)
            measure_travel(trail, point, past_dates);
        record_today(trail, point);
    }
}

void shoal_forget_trail(shoal_trail *trail) {
    memset(trail->travel, 0, (size_t)trail->count * sizeof(float[SHOAL_DATES]));
}
