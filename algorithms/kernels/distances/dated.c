#include "algorithms/kernels/distances/dated.h"

#include "algorithms/kernels/lanes.h"
#include "algorithms/kernels/listing.h"

enum { FLOATS_AHEAD = 1024 };

KERNEL_INLINE floats travel_since(const float *travel, ints dates) {
    floats found;
    if (2 * FLOAT_LANES >= SHOAL_DATES)
        return (floats)pick_lanes((ints)load_floats(travel),
                                  (ints)load_floats(travel + SHOAL_DATES - FLOAT_LANES), dates);
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        found[lane] = travel[dates[lane]];
    return found;
}

/* Rounding is monotonic, so a difference that is within a reach stays within it. */
KERNEL_INLINE floats present_bounds(const shoal_dated_bounds *bounds, int64_t row, int64_t point) {
    const floats lower = load_floats(shoal_dated_bound(bounds, row, point));
    return lower -
           travel_since(bounds->travel + point * SHOAL_DATES, (ints)lower & (SHOAL_DATES - 1));
}

static int64_t list_rows(const shoal_dated_bounds *bounds, const float *reach, uint16_t *rows) {
    const shoal_dated_bounds b = *bounds;
    uint16_t *end = rows;
    for (int64_t row = 0; row < b.rows; row += FLOAT_LANES) {
        floats least = repeat_float(INFINITY);
        for (int64_t point = 0; point < b.points; point++) {
            __builtin_prefetch(shoal_dated_bound(&b, row, point) + FLOATS_AHEAD);
            least = lesser_floats(least, present_bounds(&b, row, point));
        }
        end = append_rows(
            end, row, lanes_at_most(least, load_floats(reach + row)) & real_lanes(b.rows - row));
    }
    return end - rows;
}

/* A branch for each point would be unpredictable. So the points that have any row are listed with
 * their lanes, and an entry with several lanes passes the rest on to a new entry. */
static int64_t list_pairs(const shoal_dated_bounds *bounds, const float *reach, uint16_t *rows,
                          int32_t *points) {
    const shoal_dated_bounds b = *bounds;
    int64_t count = 0;
    for (int64_t row = 0; row < b.rows; row += FLOAT_LANES) {
        const floats most = load_floats(reach + row);
        const unsigned real = real_lanes(b.rows - row);
        int64_t next = count;
        for (int32_t point = 0; point < b.points; point++) {
            const unsigned lanes = lanes_at_most(present_bounds(&b, row, point), most) & real;
            rows[count] = (uint16_t)lanes;
            points[count] = point;
            count += lanes != 0;
        }
        for (; next < count; next++) {
            const unsigned lanes = rows[next], rest = lanes & (lanes - 1);
            rows[next] = (uint16_t)(row + __builtin_ctz(lanes));
            rows[count] = (uint16_t)rest;
            points[count] = points[next];
            count += rest != 0;
        }
    }
    return count;
}

static void renew(const shoal_dated_bounds *bounds) {
    const shoal_dated_bounds b = *bounds;
    for (int64_t row = 0; row < b.rows; row += FLOAT_LANES)
        for (int64_t point = 0; point < b.points; point++) {
            const floats lower = present_bounds(&b, row, point);
            const ints bits =
                choose_ints(lower > SHOAL_LEAST_DATED, (ints)lower, (ints)repeat_float(-1));
            store_floats(shoal_dated_bound(&b, row, point), (floats)SHOAL_WITHOUT_DATE(bits));
        }
}

SHOAL_DEFINE_KERNELS(dated) = {.list_rows = list_rows, .list_pairs = list_pairs, .renew = renew};
