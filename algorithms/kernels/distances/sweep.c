#include "algorithms/kernels/distances/sweep.h"

#include "algorithms/kernels/lanes.h"
#include "algorithms/kernels/listing.h"

enum {
    BANDS = 2, /* vectors of rows that share each load of a point */
    TILE_ROWS = BANDS * FLOAT_LANES,
    TILE_POINTS = VECTOR_REGISTERS / 4,
    BYTES_AHEAD = 8192,
};

typedef double four_doubles __attribute__((vector_size(32)));

/* Float64 is centred before it is narrowed; float32, more cheaply, once it is by column. */
KERNEL_INLINE four_floats load_four(const char *values, shoal_type type, int64_t at,
                                    const double *origin) {
    four_floats narrow;
    four_doubles wide, centre;
    if (type == SHOAL_FLOAT32) {
        memcpy(&narrow, (const float *)values + at, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, (const double *)values + at, sizeof wide);
    memcpy(&centre, origin, sizeof centre);
    return __builtin_convertvector(wide - centre, four_floats);
}

/* Within every four lanes, exchanges lane i of vector j with lane j of vector i. */
KERNEL_INLINE void transpose_fours(floats vectors[4]) {
    const ints lanes = lane_numbers();
    const ints low = (lanes & ~3) + (lanes >> 1 & 1) + (lanes & 1) * FLOAT_LANES;
    UNROLLED
    for (int round = 0; round < 2; round++) {
        const ints a = (ints)vectors[0], b = (ints)vectors[1];
        const ints c = (ints)vectors[2], d = (ints)vectors[3];
        vectors[0] = (floats)pick_lanes(a, c, low);
        vectors[1] = (floats)pick_lanes(a, c, low + 2);
        vectors[2] = (floats)pick_lanes(b, d, low);
        vectors[3] = (floats)pick_lanes(b, d, low + 2);
    }
}

/* A tile's vector for one column of FLOAT_LANES rows from `row`. */
KERNEL_INLINE float *column_of(float *by_column, int64_t columns, int64_t row, int64_t column) {
    const int64_t within = row & (TILE_ROWS - 1);
    return by_column + (row - within) * shoal_round_up(columns, 4) + column * TILE_ROWS + within;
}

/* Centres whole tiles of rows into a vector for each column. It reads up to three values past a
 * row. */
KERNEL_INLINE void lay_by_column(const char *values, shoal_type type, int64_t count,
                                 int64_t columns, const shoal_swept_points *points,
                                 float *by_column) {
    const int64_t row_bytes = columns * (int64_t)shoal_type_bytes(type);
    for (int64_t column = 0; column < columns; column += 4) {
        floats shift[4];
        UNROLLED
        for (int64_t i = 0; i < 4; i++)
            shift[i] = repeat_float(type == SHOAL_FLOAT32 ? points->shift[column + i] : 0);
        for (int64_t first = 0; first < count; first += FLOAT_LANES) {
            floats vectors[4];
            UNROLLED
            for (int64_t row = 0; row < 4; row++) {
                four_floats fours[FLOAT_LANES / 4];
                UNROLLED
                for (int64_t part = 0; part < FLOAT_LANES / 4; part++)
                    fours[part] =
                        load_four(values + first * row_bytes, type,
                                  (4 * part + row) * columns + column, points->origin + column);
                vectors[row] = join_fours(fours);
            }
            transpose_fours(vectors);
            UNROLLED
            for (int64_t i = 0; i < 4; i++)
                store_floats(column_of(by_column, columns, first, column + i),
                             vectors[i] - shift[i]);
        }
    }
}

/* A key is a score with its point's number in the low bits. */
typedef struct least_two {
    floats first, second;
} least_two;

/* The first points also give the rows' squared lengths, and fetch `later` bytes meanwhile. */
KERNEL_INLINE void score_points(const float *by_column, int64_t columns,
                                const shoal_swept_points *points, int32_t first, int32_t mask,
                                least_two least[BANDS], floats *lengths, const char *later,
                                int64_t size) {
    const int32_t within = first % SHOAL_SWEEP_POINTS;
    const float *factors = points->factors + (first - within) * columns + within;
    floats scores[TILE_POINTS][BANDS];
    UNROLLED
    for (int point = 0; point < TILE_POINTS; point++)
        scores[point][0] = scores[point][1] = repeat_float(points->squared_lengths[first + point]);
    int64_t column = 0;
    do {
        UNROLLED
        for (int64_t band = 0; band < BANDS; band++) {
            const floats values = load_floats(by_column + column * TILE_ROWS + band * FLOAT_LANES);
            UNROLLED
            for (int point = 0; point < TILE_POINTS; point++)
                scores[point][band] += factors[column * SHOAL_SWEEP_POINTS + point] * values;
            if (lengths)
                lengths[band] += values * values;
        }
        for (int64_t at = 0; lengths && at < TILE_ROWS * size; at += LINE_BYTES)
            __builtin_prefetch(later + column * TILE_ROWS * size + at, 0, 2);
    } while (++column < columns);
    UNROLLED
    for (int point = 0; point < TILE_POINTS; point++) {
        UNROLLED
        for (int band = 0; band < BANDS; band++) {
            const floats key = (floats)(((ints)scores[point][band] & ~mask) |
                                        load_repeated(points->numbers + first + point));
            if (lengths && point == 0) {
                least[band] = (least_two){key, repeat_float(INFINITY)};
                continue;
            }
            least[band].second =
                lesser_floats(least[band].second, greater_floats(least[band].first, key));
            least[band].first = lesser_floats(least[band].first, key);
        }
    }
}

/* With d^2 = score + |x|^2, two scores' errors are within 2 (2 |x| + d)^2 <= 12 |x|^2 + 6 d^2 times
 * their rate, and the two keys' within 2 (|x|^2 + d^2) times theirs. The addend covers underflow.
 */
KERNEL_INLINE float doubt_rate(int64_t columns, int32_t mask) {
    return (float)(columns + 5) * 6.1F * 0x1p-24F + (float)(mask + 1) * 2.1F * 0x1p-23F;
}

KERNEL_INLINE void score_rows(const float *by_column, int64_t count, int64_t columns,
                              const shoal_swept_points *points, int32_t *nearest, const char *later,
                              int64_t size) {
    const int32_t mask = (2 << (63 - __builtin_clzll((uint64_t)(points->count - 1) | 7))) - 1;
    const float rate = doubt_rate(columns, mask);
    for (int64_t first = 0; first < count; first += TILE_ROWS) {
        const float *tile = by_column + first * shoal_round_up(columns, 4);
        floats lengths[BANDS] = {0};
        least_two least[BANDS];
        score_points(tile, columns, points, 0, mask, least, lengths, later + first * columns * size,
                     size);
        for (int32_t point = TILE_POINTS; point < points->count; point += TILE_POINTS)
            score_points(tile, columns, points, point, mask, least, NULL, NULL, 0);
        UNROLLED
        for (int64_t band = 0; band < BANDS; band++) {
            const floats doubt = (3 * lengths[band] + least[band].first) * rate + 0x1p-110F;
            const ints is_clear = (least[band].second - least[band].first > doubt) &
                                  (lengths[band] < points->longest_row);
            store_ints(nearest + first + band * FLOAT_LANES,
                       ((ints)least[band].first & mask) | ~is_clear);
        }
    }
}

KERNEL_INLINE ints load_bytes(const uint8_t *from) {
    ints vector;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        vector[lane] = from[lane];
    return vector;
}

/* Each stage takes a strip of rows, so that the latencies of its tiles overlap. */
KERNEL_INLINE void scan_typed(shoal_rows rows, shoal_type type, shoal_swept_points points,
                              shoal_sweep_result result) {
    const int64_t columns = rows.columns, size = (int64_t)shoal_type_bytes(type);
    const int64_t strip = shoal_sweep_strip(columns), row_bytes = columns * size;
    const int64_t readable = rows.count - shoal_pieces(-columns & 3, columns);
    const int64_t in_place = shoal_max(readable, 0) / TILE_ROWS * TILE_ROWS;
    for (int64_t first = 0, count = 0; first < rows.count; first += count) {
        const char *values = (const char *)rows.values + first * row_bytes;
        const char *later = values + shoal_max(BYTES_AHEAD, strip * row_bytes);
        count = first < in_place ? shoal_min(strip, in_place - first) : TILE_ROWS;
        if (first >= in_place)
            values = memcpy(result.last_rows, values,
                            (size_t)(shoal_min(count, rows.count - first) * row_bytes));
        lay_by_column(values, type, count, columns, &points, result.by_column);
        score_rows(result.by_column, count, columns, &points, result.nearest + first, later, size);
    }
}

static int64_t scan(const shoal_rows *rows, const shoal_swept_points *points, const uint8_t *before,
                    const shoal_sweep_result *result) {
    if (rows->type == SHOAL_FLOAT32)
        scan_typed(*rows, SHOAL_FLOAT32, *points, *result);
    else
        scan_typed(*rows, SHOAL_FLOAT64, *points, *result);
    const int32_t *nearest = result->nearest;
    uint16_t *end = result->rows;
    for (int64_t row = 0, count = rows->count; row < count; row += FLOAT_LANES) {
        const ints found = load_ints(nearest + row);
        const ints expected = before ? load_bytes(before + row) : found & UINT8_MAX;
        end = append_rows(end, row, lanes_unequal(found, expected) & real_lanes(count - row));
    }
    return end - result->rows;
}

SHOAL_DEFINE_KERNELS(sweep) = {.scan = scan};
