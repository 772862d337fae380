#include "algorithms/distances/leaves.h"

#include "algorithms/distances/grouping.h"

static shoal_box box_around(const double *spots, const int32_t *points, int64_t count) {
    shoal_box box = {0};
    for (int axis = 0; axis < SHOAL_BOX_AXES; axis++) {
        box.low[axis] = INFINITY;
        box.high[axis] = -INFINITY;
    }
    for (int64_t i = 0; i < count; i++)
        for (int axis = 0; axis < SHOAL_BOX_AXES; axis++) {
            const float spot = (float)spots[(int64_t)points[i] * SHOAL_BOX_AXES + axis];
            box.low[axis] = spot < box.low[axis] ? spot : box.low[axis];
            box.high[axis] = spot > box.high[axis] ? spot : box.high[axis];
            box.centre[axis] += spot / (float)count;
        }
    return box;
}

shoal_leaves shoal_new_leaves(shoal_arena *arena, shoal_sketcher *sketcher,
                              const shoal_rows *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t count = points->count, room = shoal_round_up(count, SHOAL_SIFTED_POINTS);
    const shoal_codes codes = shoal_new_codes(scratch, count, sketcher->coded_columns);
    double *spots = SHOAL_NEW(scratch, double, sketcher->directions ? count *SHOAL_BOX_AXES : 0);
    shoal_leaves self = {.count = shoal_pieces(count, SHOAL_LEAF_POINTS),
                         .point_at = SHOAL_NEW(arena, int32_t, room),
                         .panels = {.codes.pairs = codes.pairs,
                                    .pairs = SHOAL_NEW(arena, int32_t, room * codes.pairs),
                                    .steps = SHOAL_NEW(arena, float, room),
                                    .squared_lengths = SHOAL_NEW(arena, float, room)}};
    self.boxes = SHOAL_NEW(arena, shoal_box, self.count);
    if (shoal_has_failed(arena->world))
        return self;
    for (int64_t first = 0; first < count; first += SHOAL_TILE_ROWS) {
        const int64_t some = shoal_sketch(sketcher, points, first, &codes);
        for (int64_t i = 0; sketcher->directions && i < some; i++)
            for (int axis = 0; axis < SHOAL_BOX_AXES; axis++)
                spots[(first + i) * SHOAL_BOX_AXES + axis] =
                    (double)sketcher->projected[i * sketcher->directions + axis];
    }
    for (int32_t place = 0; place < room; place++)
        self.point_at[place] = place < count ? place : -1;
    if (sketcher->directions)
        shoal_group_points(arena->world, spots, count, SHOAL_BOX_AXES, SHOAL_LEAF_POINTS,
                           self.point_at);
    for (int64_t first = 0; sketcher->directions && first < count; first += SHOAL_LEAF_POINTS)
        self.boxes[first / SHOAL_LEAF_POINTS] =
            box_around(spots, self.point_at + first, shoal_min(SHOAL_LEAF_POINTS, count - first));
    for (int64_t place = 0; place < count; place++)
        shoal_place_code(shoal_code_at(&codes, self.point_at[place]), place, &self.panels);
    return self;
}
