#include "algorithms/kernels/svm/similarities.h"

#include "algorithms/kernels/exponential.h"

enum {
    TILE_ROWS = 6,
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    TILE_LANES = TILE_VECTORS * FLOAT_LANES,
    SPARSE_VECTORS = SHOAL_SPARSE_LANES / DOUBLE_LANES,
};

static void measure(const shoal_rows *rows, double *squares) {
    const bool is_narrow = !rows->starts && rows->type == SHOAL_FLOAT32;
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t end = shoal_row_start(rows, row + 1);
        int64_t at = shoal_row_start(rows, row);
        doubles sums = {0};
        for (; is_narrow && at + DOUBLE_LANES <= end; at += DOUBLE_LANES) {
            const doubles values = load_widened((const float *)rows->values + at);
            sums += values * values;
        }
        double sum = 0;
        for (; at < end; at++)
            sum += shoal_value_at(rows, at) * shoal_value_at(rows, at);
        for (int lane = 0; lane < DOUBLE_LANES; lane++)
            sum += sums[lane];
        squares[row] = sum;
    }
}

/* Places beyond the end of a list repeat its last row. */
KERNEL_INLINE int32_t row_at(const shoal_point_list *list, int64_t place) {
    return list->rows[shoal_min(place, list->count - 1)];
}

KERNEL_INLINE const float *floats_at(const shoal_point_list *list, int64_t place) {
    const shoal_rows *rows = &list->points->rows;
    return (const float *)rows->values + row_at(list, place) * rows->columns;
}

KERNEL_INLINE void transpose(ints square[FLOAT_LANES]) {
    UNROLLED
    for (int level = 0; level < __builtin_ctz(FLOAT_LANES); level++) {
        const int half = 1 << level;
        const ints lanes = lane_numbers(), from_b = ((lanes & half) != 0) & FLOAT_LANES;
        UNROLLED
        for (int i = 0; i < FLOAT_LANES; i++) {
            if (i & half)
                continue;
            const ints a = square[i], b = square[i + half];
            square[i] = pick_lanes(a, b, (lanes & ~half) + from_b);
            square[i + half] = pick_lanes(a, b, (lanes | half) + from_b);
        }
    }
}

/* The room is laid out as tile x column x lane. */
static void pack(const shoal_similarity *similarity, const shoal_strip *strip) {
    if (similarity->arithmetic != SHOAL_BY_TILES)
        return;
    const int64_t columns = strip->list.points->rows.columns;
    for (int64_t first = 0; first < SHOAL_STRIP; first += FLOAT_LANES) {
        float *to = (float *)strip->room + first / TILE_LANES * TILE_LANES * columns;
        const float *rows[FLOAT_LANES];
        for (int i = 0; i < FLOAT_LANES; i++)
            rows[i] = floats_at(&strip->list, first + i);
        for (int64_t column = 0; column < columns; column += FLOAT_LANES) {
            ints square[FLOAT_LANES];
            UNROLLED
            for (int i = 0; i < FLOAT_LANES; i++)
                square[i] = (ints)load_floats(rows[i] + column);
            transpose(square);
            UNROLLED
            for (int i = 0; i < FLOAT_LANES; i++)
                store_floats(to + (column + i) * TILE_LANES + first % TILE_LANES,
                             (floats)square[i]);
        }
    }
}

/* `arguments` are -gamma |x - y|^2, or gamma x.y + offset. */
KERNEL_INLINE floats finish(bool is_rbf, int64_t degree, floats arguments) {
    if (is_rbf)
        return exponential(lesser_floats((floats){0}, arguments)); /* NaN counts as far away */
    floats power = arguments;
    for (int64_t i = 1; i < degree; i++)
        power *= arguments;
    return power;
}

KERNEL_INLINE void sum_tile(bool subtracts, const float *const rows[TILE_ROWS], const float *packed,
                            int64_t columns, floats sums[TILE_ROWS][TILE_VECTORS]) {
    for (int64_t column = 0; column < columns; column++) {
        UNROLLED
        for (int row = 0; row < TILE_ROWS; row++) {
            const floats own = repeat_float(rows[row][column]);
            UNROLLED
            for (int64_t part = 0; part < TILE_VECTORS; part++) {
                const floats other = load_floats(packed + column * TILE_LANES + part * FLOAT_LANES);
                sums[row][part] += subtracts ? (own - other) * (own - other) : own * other;
            }
        }
    }
}

KERNEL_INLINE void compare_dense(bool is_rbf, bool subtracts, const shoal_similarity *similarity,
                                 shoal_point_list list, const shoal_strip *strip,
                                 float *const *lines, int64_t at) {
    const bool adds_squares = is_rbf && !subtracts;
    const double gamma = similarity->gamma;
    const float factor = (float)(subtracts ? -gamma : is_rbf ? 2 * gamma : gamma);
    const int64_t degree = similarity->degree;
    float addends[SHOAL_STRIP];
    for (int lane = 0; lane < SHOAL_STRIP; lane++)
        addends[lane] =
            (float)(is_rbf ? -gamma * strip->list.points->squares[row_at(&strip->list, lane)]
                           : similarity->offset);
    for (int64_t first = 0; first < list.count; first += TILE_ROWS) {
        const float *rows[TILE_ROWS];
        for (int row = 0; row < TILE_ROWS; row++)
            rows[row] = floats_at(&list, first + row);
        for (int64_t lane = 0; lane < SHOAL_STRIP; lane += TILE_LANES) {
            floats sums[TILE_ROWS][TILE_VECTORS] = {0};
            sum_tile(subtracts, rows, (const float *)strip->room + lane * list.points->rows.columns,
                     list.points->columns, sums);
            UNROLLED
            for (int row = 0; row < TILE_ROWS; row++) {
                const int64_t place = shoal_min(first + row, list.count - 1);
                const float own =
                    adds_squares ? (float)(-gamma * list.points->squares[list.rows[place]]) : 0;
                float *out = lines[place] + at + lane;
                UNROLLED
                for (int64_t part = 0; part < TILE_VECTORS; part++) {
                    const floats addend =
                        subtracts ? (floats){0}
                                  : load_floats(addends + lane + part * FLOAT_LANES) + own;
                    store_floats(out + part * FLOAT_LANES,
                                 finish(is_rbf, degree, sums[row][part] * factor + addend));
                }
            }
        }
    }
}

KERNEL_INLINE int64_t column_at(const shoal_rows *rows, int64_t start, int64_t at) {
    return rows->starts ? rows->indices[at] : at - start;
}

/* Writes some of the strip's rows side by side in its room, or clears them again. */
static void scatter(const shoal_strip *strip, int64_t first, bool clears) {
    const shoal_rows *rows = &strip->list.points->rows;
    double *room = strip->room;
    for (int64_t lane = 0; lane < shoal_min(SHOAL_SPARSE_LANES, strip->list.count - first);
         lane++) {
        const int64_t row = strip->list.rows[first + lane];
        const int64_t start = shoal_row_start(rows, row), end = shoal_row_start(rows, row + 1);
        for (int64_t at = start; at < end; at++)
            room[column_at(rows, start, at) * SHOAL_SPARSE_LANES + lane] =
                clears ? 0 : shoal_value_at(rows, at);
    }
}

/* These two leave the arguments of `finish`. */
static void scattered_arguments(const shoal_similarity *similarity, const shoal_point_list *list,
                                const shoal_strip *strip, float *const *lines, int64_t at) {
    const shoal_rows rows = list->points->rows;
    const bool is_rbf = similarity->kind == SHOAL_RBF;
    const double gamma = similarity->gamma, factor = is_rbf ? 2 * gamma : gamma;
    for (int64_t first = 0; first < SHOAL_STRIP; first += SHOAL_SPARSE_LANES) {
        double addends[SHOAL_SPARSE_LANES];
        for (int lane = 0; lane < SHOAL_SPARSE_LANES; lane++)
            addends[lane] =
                is_rbf ? -gamma * strip->list.points->squares[row_at(&strip->list, first + lane)]
                       : similarity->offset;
        scatter(strip, first, false);
        for (int64_t i = 0; i < list->count; i++) {
            const int64_t row = list->rows[i];
            doubles sums[SPARSE_VECTORS] = {0};
            for (int64_t cell = rows.starts[row]; cell < rows.starts[row + 1]; cell++) {
                const double *others =
                    (const double *)strip->room + (int64_t)rows.indices[cell] * SHOAL_SPARSE_LANES;
                UNROLLED
                for (int64_t part = 0; part < SPARSE_VECTORS; part++)
                    sums[part] += ((const double *)rows.values)[cell] *
                                  load_doubles(others + part * DOUBLE_LANES);
            }
            const double own = is_rbf ? -gamma * list->points->squares[row] : 0;
            UNROLLED
            for (int64_t part = 0; part < SPARSE_VECTORS; part++) {
                const half_floats arguments = __builtin_convertvector(
                    sums[part] * factor + (load_doubles(addends + part * DOUBLE_LANES) + own),
                    half_floats);
                memcpy(lines[i] + at + first + part * DOUBLE_LANES, &arguments, sizeof arguments);
            }
        }
        scatter(strip, first, true);
    }
}

static float merged_argument(const shoal_similarity *similarity, const shoal_rows *a, int64_t a_row,
                             const shoal_rows *b, int64_t b_row) {
    const int64_t a_start = shoal_row_start(a, a_row), a_end = shoal_row_start(a, a_row + 1);
    const int64_t b_start = shoal_row_start(b, b_row), b_end = shoal_row_start(b, b_row + 1);
    const bool is_rbf = similarity->kind == SHOAL_RBF;
    double sum = 0;
    for (int64_t i = a_start, j = b_start; i < a_end || j < b_end;) {
        const int64_t a_column = i < a_end ? column_at(a, a_start, i) : INT64_MAX;
        const int64_t b_column = j < b_end ? column_at(b, b_start, j) : INT64_MAX;
        const double x = a_column <= b_column ? shoal_value_at(a, i++) : 0;
        const double y = b_column <= a_column ? shoal_value_at(b, j++) : 0;
        sum += is_rbf ? (x - y) * (x - y) : x * y;
    }
    return (float)(is_rbf ? -similarity->gamma * sum
                          : similarity->gamma * sum + similarity->offset);
}

static void compare_in_float64(const shoal_similarity *similarity, const shoal_point_list *list,
                               const shoal_strip *strip, float *const *lines, int64_t at) {
    const bool merges = similarity->arithmetic != SHOAL_BY_SCATTERING;
    if (!merges)
        scattered_arguments(similarity, list, strip, lines, at);
    for (int64_t i = 0; i < list->count; i++) {
        float *line = lines[i] + at;
        for (int lane = 0; merges && lane < SHOAL_STRIP; lane++)
            line[lane] = lane < strip->list.count
                             ? merged_argument(similarity, &list->points->rows, list->rows[i],
                                               &strip->list.points->rows, strip->list.rows[lane])
                             : 0;
        for (int lane = 0; lane < SHOAL_STRIP; lane += FLOAT_LANES)
            store_floats(line + lane, finish(similarity->kind == SHOAL_RBF, similarity->degree,
                                             load_floats(line + lane)));
    }
}

/* |x - y|^2 = |x|^2 + |y|^2 - 2 x.y saves the subtractions, but cancels if both rows are far from
 * the origin. With x near, the error is small for any y, as the value falls faster than it grows.
 */
static void compare_by_distance(const shoal_similarity *similarity, const shoal_point_list *list,
                                const shoal_strip *strip, float *const *lines, int64_t at) {
    enum { SOME = 32 * TILE_ROWS, NEAR = 8 };
    const shoal_svm_points precise = {.rows = list->points->precise};
    const shoal_svm_points others = {.rows = strip->list.points->precise};
    const shoal_strip precise_strip = {.list = {&others, strip->list.rows, strip->list.count}};
    for (int64_t first = 0; first < list->count; first += SOME) {
        int32_t rows[3][SOME];
        float *their_lines[3][SOME];
        shoal_point_list parts[] = {
            {list->points, rows[0], 0}, {list->points, rows[1], 0}, {&precise, rows[2], 0}};
        for (int64_t i = first; i < shoal_min(first + SOME, list->count); i++) {
            const double reach = similarity->gamma * list->points->squares[list->rows[i]];
            const int part = (reach > NEAR) + (reach > SHOAL_REMOTE);
            rows[part][parts[part].count] = list->rows[i];
            their_lines[part][parts[part].count++] = lines[i];
        }
        if (parts[0].count)
            compare_dense(true, false, similarity, parts[0], strip, their_lines[0], at);
        if (parts[1].count)
            compare_dense(true, true, similarity, parts[1], strip, their_lines[1], at);
        compare_in_float64(similarity, &parts[2], &precise_strip, their_lines[2], at);
    }
}

static void compare(const shoal_similarity *similarity, const shoal_point_list *list,
                    const shoal_strip *strip, float *const *lines, int64_t at) {
    if (similarity->arithmetic != SHOAL_BY_TILES)
        compare_in_float64(similarity, list, strip, lines, at);
    else if (similarity->kind != SHOAL_RBF)
        compare_dense(false, false, similarity, *list, strip, lines, at);
    else
        compare_by_distance(similarity, list, strip, lines, at);
}

static void add_lines(float *const *lines, int64_t at, const double *factors, int64_t count,
                      double *sums) {
    enum { VECTORS = 8, LANES = VECTORS * DOUBLE_LANES };
    for (int64_t first = 0; first < SHOAL_STRIP; first += LANES) {
        doubles totals[VECTORS];
        memcpy(totals, sums + first, sizeof totals);
        for (int64_t i = 0; i < count; i++) {
            const float *line = lines[i] + at + first;
            UNROLLED
            for (int64_t part = 0; part < VECTORS; part++)
                totals[part] += factors[i] * load_widened(line + part * DOUBLE_LANES);
        }
        memcpy(sums + first, totals, sizeof totals);
    }
}

SHOAL_DEFINE_KERNELS(similarities) = {measure, pack, compare, add_lines};
