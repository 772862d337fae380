#include "algorithms/distances/leaves.h"

#include "algorithms/distances/grouping.h"
#include "algorithms/kernels/distances/pairs.h"

enum { LEAST_BYTE_COLUMNS = 32, PROBES = 16, MOST_CONFUSED = 6 };

shoal_codes shoal_new_byte_codes(shoal_arena *arena, int64_t rows, int64_t pairs) {
    shoal_codes codes = shoal_new_codes(arena, rows, pairs + 2);
    codes.pairs--; /* the last holds the sum */
    return codes;
}

/* Whether a typical point's byte code tells its nearest in a leaf from nearly all the others. */
static bool do_bytes_suffice(const shoal_leaves *self, const shoal_rows *points,
                             const shoal_codes *codes, shoal_code *spare) {
    int64_t confused = 0;
    for (int64_t probe = 0; probe < PROBES; probe++) {
        const int32_t *leaf =
            self->point_at + probe * (self->count - 1) / PROBES * SHOAL_LEAF_POINTS;
        const int32_t own = leaf[probe];
        double distances[SHOAL_LEAF_POINTS], reach = (double)INFINITY;
        for (int i = 0; i < SHOAL_LEAF_POINTS; i++) {
            distances[i] = sqrt(SHOAL_KERNELS(pairs)->square_within(points, own, points, leaf[i],
                                                                    (double)INFINITY));
            reach = i == probe ? reach : fmin(reach, distances[i]);
        }
        reach += 2 * (double)SHOAL_KERNELS(sift)->shorten(shoal_code_at(codes, own), codes->pairs,
                                                          spare);
        for (int i = 0; i < SHOAL_LEAF_POINTS; i++)
            confused += i != probe && distances[i] <= reach;
    }
    return confused <= (int64_t)PROBES * MOST_CONFUSED;
}

shoal_panels shoal_new_sifted_panels(shoal_arena *arena, int64_t points, int64_t pairs) {
    const int64_t room = shoal_round_up(points, SHOAL_SIFTED_POINTS);
    return (shoal_panels){.codes.pairs = pairs,
                          .pairs = SHOAL_NEW(arena, int32_t, room * pairs),
                          .steps = SHOAL_NEW(arena, float, room),
                          .squared_lengths = SHOAL_NEW(arena, float, room)};
}

static void fill_panels(shoal_arena *arena, const shoal_sketcher *sketcher,
                        const shoal_rows *points, const shoal_codes *codes, shoal_leaves *self) {
    const shoal_sift_kernels *kernels = SHOAL_KERNELS(sift);
    const shoal_codes spare = shoal_new_byte_codes(arena, 1, codes->pairs);
    if (shoal_has_failed(arena->world))
        return;
    shoal_code *bytes = shoal_code_at(&spare, 0);
    self->has_bytes = kernels->largest_byte() == INT8_MAX && !sketcher->codes_projection &&
                      points->columns >= LEAST_BYTE_COLUMNS && self->count > 1 &&
                      do_bytes_suffice(self, points, codes, bytes);
    const int64_t pairs = self->has_bytes ? spare.pairs : codes->pairs;
    self->panels = shoal_new_sifted_panels(arena, points->count, pairs);
    for (int64_t place = 0; !shoal_has_failed(arena->world) && place < points->count; place++) {
        const shoal_code *code = shoal_code_at(codes, self->point_at[place]);
        if (self->has_bytes) {
            float *error = &self->errors[place / SHOAL_LEAF_POINTS];
            *error = fmaxf(*error, kernels->shorten(code, codes->pairs, bytes));
            for (int64_t i = 0; i < pairs; i++)
                bytes->pairs[i] ^= SHOAL_RAISED_BYTES;
        }
        shoal_place_code(self->has_bytes ? bytes : code, place, &self->panels);
    }
}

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

static void group_in_leaves(shoal_arena *arena, shoal_sketcher *sketcher, const shoal_rows *points,
                            shoal_leaves *self) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t count = points->count;
    const shoal_codes codes = shoal_new_codes(scratch, count, sketcher->coded_columns);
    double *spots = SHOAL_NEW(scratch, double, count *SHOAL_BOX_AXES);
    if (shoal_has_failed(arena->world))
        return;
    for (int64_t first = 0; first < count; first += SHOAL_TILE_ROWS) {
        const int64_t some = shoal_sketch(sketcher, points, first, &codes);
        for (int64_t i = 0; i < some; i++)
            for (int axis = 0; axis < SHOAL_BOX_AXES; axis++)
                spots[(first + i) * SHOAL_BOX_AXES + axis] =
                    (double)sketcher->projected[i * sketcher->directions + axis];
    }
    shoal_group_points(arena->world, spots, count, SHOAL_BOX_AXES, SHOAL_LEAF_POINTS,
                       self->point_at);
    for (int64_t first = 0; first < count; first += SHOAL_LEAF_POINTS)
        self->boxes[first / SHOAL_LEAF_POINTS] =
            box_around(spots, self->point_at + first, shoal_min(SHOAL_LEAF_POINTS, count - first));
    shoal_release(scratch, spots);
    fill_panels(arena, sketcher, points, &codes, self);
}

/* Points that keep their order go into the panels a tile at a time. */
static void keep_in_order(shoal_arena *arena, shoal_sketcher *sketcher, const shoal_rows *points,
                          shoal_leaves *self) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_codes codes = shoal_new_codes(scratch, SHOAL_TILE_ROWS, sketcher->coded_columns);
    self->panels = shoal_new_sifted_panels(arena, points->count, codes.pairs);
    for (int64_t first = 0; !shoal_has_failed(arena->world) && first < points->count;
         first += SHOAL_TILE_ROWS) {
        const shoal_rows rest = shoal_rows_slice(points, first, points->count - first);
        const int64_t some = shoal_sketch(sketcher, &rest, 0, &codes);
        for (int64_t i = 0; i < some; i++)
            shoal_place_code(shoal_code_at(&codes, i), first + i, &self->panels);
    }
}

shoal_leaves shoal_new_leaves(shoal_arena *arena, shoal_sketcher *sketcher,
                              const shoal_rows *points) {
    const int64_t count = points->count, room = shoal_round_up(count, SHOAL_SIFTED_POINTS);
    shoal_leaves self = {.count = shoal_pieces(count, SHOAL_LEAF_POINTS),
                         .point_at = SHOAL_NEW(arena, int32_t, room)};
    self.errors = SHOAL_NEW(arena, float, self.count);
    self.boxes = SHOAL_NEW(arena, shoal_box, self.count);
    if (shoal_has_failed(arena->world))
        return self;
    for (int32_t place = 0; place < room; place++)
        self.point_at[place] = place < count ? place : -1;
    (sketcher->directions ? group_in_leaves : keep_in_order)(arena, sketcher, points, &self);
    return self;
}
