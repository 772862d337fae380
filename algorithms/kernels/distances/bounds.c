#include "algorithms/kernels/distances/bounds.h"

#include "algorithms/kernels/lanes.h"
#include "algorithms/kernels/listing.h"

/* Drops the lanes past the last row, and pads the list by repeating its last entry. */
KERNEL_INLINE void close_list(shoal_row_list *list, uint16_t *end, int64_t rows) {
    while (end > list->rows && end[-1] >= rows)
        end--;
    list->count = end - list->rows;
    const uint16_t last = list->count > 0 ? end[-1] : 0;
    for (int i = 0; i < SHOAL_PANEL; i++)
        end[i] = last;
}

KERNEL_INLINE void list_groups(shoal_bounds bounds, int64_t first, int64_t count,
                               shoal_row_list *list) {
    uint16_t *end = list->rows;
    for (int64_t row = 0; row < bounds.rows; row += FLOAT_LANES) {
        floats least = load_floats(shoal_lower_bound(&bounds, first, row));
        for (int64_t group = first + 1; group < first + count; group++)
            least = lesser_floats(least, load_floats(shoal_lower_bound(&bounds, group, row)));
        end = append_rows(end, row, lanes_at_most(least, load_floats(bounds.upper + row)));
    }
    close_list(list, end, bounds.rows);
}

static void list_doubtful(const shoal_bounds *bounds, int64_t first, int64_t count,
                          shoal_row_list *list) {
    if (count == 1)
        list_groups(*bounds, first, 1, list);
    else
        list_groups(*bounds, first, count, list);
}

/* Each factor near 1 outweighs the rounding of a sum. A negative lower bound stays negative. */
KERNEL_INLINE floats loosen_lower(float *place, float drift) {
    const floats lower = (load_floats(place) - drift) * (1 - 0x1p-22F);
    store_floats(place, lower);
    return lower;
}

static void loosen(const shoal_bounds *bounds, const float *drift, const float *group_drift,
                   shoal_row_list *list) {
    const shoal_bounds b = *bounds;
    float *least = b.own_lower;
    for (int64_t group = 1; group < b.groups; group++) {
        const float most = group_drift[group];
        for (int64_t row = 0; row < b.rows; row += FLOAT_LANES) {
            const floats lower = loosen_lower(shoal_lower_bound(&b, group, row), most);
            store_floats(least + row,
                         group == 1 ? lower : lesser_floats(lower, load_floats(least + row)));
        }
    }
    uint16_t *end = list->rows;
    for (int64_t row = 0; row < b.rows; row += FLOAT_LANES) {
        floats upper = {0}, lower = loosen_lower(b.lower + row, group_drift[0]);
        UNROLLED
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            upper[lane] = drift[b.point[row + lane]];
        upper = (upper + load_floats(b.upper + row)) * (1 + 0x1p-22F);
        store_floats(b.upper + row, upper);
        if (b.groups > 1)
            lower = lesser_floats(lower, load_floats(least + row));
        end = append_rows(end, row, lanes_at_most(lower, upper));
    }
    close_list(list, end, b.rows);
}

static void absorb(const shoal_bounds *bounds, int64_t group, const shoal_row_list *list,
                   const shoal_brackets *found) {
    const shoal_bounds b = *bounds;
    const shoal_brackets f = *found;
    const uint16_t *rows = list->rows;
    const int64_t count = list->count;
    if (b.groups == 1) {
        for (int64_t i = 0; i < count; i++) {
            b.point[rows[i]] = f.point[i];
            b.upper[rows[i]] = f.upper[i];
            b.lower[rows[i]] = f.rest[i];
        }
        return;
    }
    float *lower = shoal_lower_bound(&b, group, 0);
    const float *const others[2] = {f.lower, f.rest};
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows[i];
        const bool is_own = f.point[i] == b.point[row];
        if (f.upper[i] < b.upper[row]) {
            float *left = shoal_lower_bound(&b, b.point[row] / b.group_size, row);
            *left = *left < b.own_lower[row] ? *left : b.own_lower[row];
            b.point[row] = f.point[i];
            b.upper[row] = f.upper[i];
            b.own_lower[row] = f.lower[i];
            lower[row] = f.rest[i];
        } else {
            lower[row] = others[is_own][i];
        }
    }
}

static void list_changed(const shoal_bounds *bounds, const int32_t *before, shoal_row_list *list) {
    const shoal_bounds b = *bounds;
    uint16_t *end = list->rows;
    for (int64_t row = 0; row < b.rows; row += FLOAT_LANES)
        end =
            append_rows(end, row, lanes_unequal(load_ints(b.point + row), load_ints(before + row)));
    close_list(list, end, b.rows);
}

SHOAL_DEFINE_KERNELS(bounds) = {.loosen = loosen,
                                .list_doubtful = list_doubtful,
                                .absorb = absorb,
                                .list_changed = list_changed};
