#include "algorithms/kernels/embedding/probing.h"

#include "algorithms/kernels/greatest.h"
#include "algorithms/kernels/listing.h"

typedef int8_t lane_bytes __attribute__((vector_size(FLOAT_LANES)));

enum { AHEAD = 6, PREFETCHED_LINES = 4, HALVES_AHEAD = 256 };

static void locate(const shoal_rows *rows, int64_t row, const double *origin, double scale,
                   float *spot) {
    const shoal_rows own = *rows;
    for (int64_t at = 0; at < own.columns; at++)
        spot[at] = (float)((shoal_value_at(&own, row * own.columns + at) - origin[at]) * scale);
}

/* The last vector of a row overlaps the one before, and its repeated lanes are masked. */
static void measure(const float *query, const shoal_rows *points, const int32_t *rows,
                    int64_t count, double *squares) {
    const float *values = points->values;
    const int64_t columns = points->columns, last = columns - FLOAT_LANES;
    const ints is_new = lane_numbers() >= (int32_t)(-columns & (FLOAT_LANES - 1));
    for (int64_t i = 0; i < count; i++) {
        const float *point = values + rows[i] * columns;
        const float *soon = values + rows[shoal_min(i + AHEAD, count - 1)] * columns;
        for (int64_t line = 0; line < PREFETCHED_LINES; line++)
            __builtin_prefetch(soon + line * SHOAL_PANEL);
        floats gaps =
            (floats)((ints)(load_floats(query + last) - load_floats(point + last)) & is_new);
        floats sums = gaps * gaps;
        for (int64_t at = 0; at < last; at += FLOAT_LANES) {
            gaps = load_floats(query + at) - load_floats(point + at);
            sums += gaps * gaps;
        }
        squares[i] = (double)sum_of_floats(sums);
    }
}

static void subtract(const float *a, const float *b, int64_t count, float *gaps) {
    for (int64_t at = 0; at < count; at += FLOAT_LANES)
        store_floats(gaps + at, load_floats(a + at) - load_floats(b + at));
}

static void encode_bytes(const float *rows, int64_t count, int64_t stride, int32_t largest_byte,
                         const shoal_codes *codes) {
    const float rounder = 0x1.8p23F; /* adding it leaves a whole number in the lowest bits */
    for (int64_t row = 0; row < count; row++) {
        floats largest = repeat_float(0x1p-60F);
        for (int64_t at = row * stride; at < (row + 1) * stride; at += FLOAT_LANES)
            largest = greater_floats(largest, (floats)((ints)load_floats(rows + at) & INT32_MAX));
        shoal_code_at(codes, row)->step = greatest_of_floats(largest) * (1 / (float)largest_byte);
    }
    for (int64_t row = 0; row < count; row++, rows += stride) {
        shoal_code *code = shoal_code_at(codes, row);
        const float step = code->step, scale = 1 / step;
        floats sums = {0}, squares = {0};
        for (int64_t at = 0; at < stride; at += FLOAT_LANES) {
            const floats raised = load_floats(rows + at) * scale + rounder;
            const floats units = raised - rounder;
            const lane_bytes bytes = __builtin_convertvector((ints)raised, lane_bytes);
            memcpy((char *)code->pairs + at, &bytes, sizeof bytes);
            sums += units;
            squares += units * units;
        }
        code->pairs[codes->pairs] = (int32_t)sum_of_floats(sums);
        code->squared_length = sum_of_floats(squares) * step * step;
    }
}

static void score_terms(const float *squared_lengths, const float *products,
                        const shoal_full_term *terms, int64_t term_count, int64_t first,
                        int64_t count, float *scores) {
    for (int64_t at = first; at < first + count; at += 64) {
        floats sums[64 / FLOAT_LANES];
        memcpy(sums, products + at, sizeof sums);
        for (const shoal_full_term *term = terms; term < terms + term_count; term++) {
            __builtin_prefetch(term->halves + at + HALVES_AHEAD);
            __builtin_prefetch(term->halves + at + HALVES_AHEAD + 32);
            UNROLLED
            for (int64_t part = 0; part < 64 / FLOAT_LANES; part++) {
                unsigned_ints words;
                for (int lane = 0; lane < FLOAT_LANES; lane++)
                    words[lane] = term->halves[at + part * FLOAT_LANES + lane];
                sums[part] += term->factor * (floats)(words << 16);
            }
        }
        UNROLLED
        for (int64_t part = 0; part < 64 / FLOAT_LANES; part++)
            store_floats(scores + at - first + part * FLOAT_LANES,
                         load_floats(squared_lengths + at + part * FLOAT_LANES) - 2 * sums[part]);
    }
}

static float least_above(const float *scores, int64_t count, float floor) {
    floats least = repeat_float(INFINITY);
    for (int64_t at = 0; at < count; at += FLOAT_LANES) {
        const floats some = load_floats(scores + at);
        least = lesser_floats(least, choose_floats(some > floor, some, repeat_float(INFINITY)));
    }
    return -greatest_of_floats(-least);
}

static int64_t list_between(const float *scores, int64_t count, float floor, float ceiling,
                            uint16_t *places) {
    uint16_t *end = places;
    for (int64_t first = 0; first < count; first += 64) {
        uint64_t bits = 0;
        UNROLLED
        for (int at = 0; at < 64; at += FLOAT_LANES) {
            const floats some = load_floats(scores + first + at);
            bits |= (uint64_t)(lanes_at_most(some, repeat_float(ceiling)) &
                               ~lanes_at_most(some, repeat_float(floor)))
                    << at;
        }
        for (int at = 0; bits && at < 64; at += FLOAT_LANES)
            end = append_rows(end, first + at, (unsigned)(bits >> at) % (1U << FLOAT_LANES));
    }
    return end - places;
}

KERNEL_INLINE int64_t count_within(const float *squares, int64_t count, floats bar) {
    int64_t within = 0;
    for (int64_t at = 0; at < count; at += FLOAT_LANES)
        within += __builtin_popcount(lanes_at_most(load_floats(squares + at), bar));
    return within;
}

/* Bisects the squares' bits, which are in the order of their values. */
static int64_t keep_least(float *squares, int32_t *rows, int64_t count, int64_t fewest,
                          int64_t most, float *bar) {
    floats largest = {0};
    store_floats(squares + count, largest);
    for (int64_t at = 0; at < count; at += FLOAT_LANES)
        largest = greater_floats(largest, load_floats(squares + at));
    store_floats(squares + count, repeat_float(INFINITY));
    int32_t low = -1, high = ((ints)repeat_float(greatest_of_floats(largest)))[0];
    int64_t to_low = 0, to_high = count;
    for (int32_t leap = 1 << 23; to_high > most && high - low > 1; leap += leap % (1 << 29)) {
        const int32_t middle = high - (int32_t)shoal_min(leap, (high - low) / 2);
        const int64_t within = count_within(squares, count, (floats)(middle + (ints){0}));
        const int32_t is_enough = -(within >= fewest);
        high += (middle - high) & is_enough;
        to_high += (within - to_high) & is_enough;
        low += (middle - low) & ~is_enough;
        to_low += (within - to_low) & ~is_enough;
    }
    const float found = *bar = ((floats)(high + (ints){0}))[0];
    int64_t kept = 0, ties = most - to_low;
    for (int64_t at = 0; at < count; at++) {
        const float square = squares[kept] = squares[at];
        rows[kept] = rows[at];
        kept += to_high > most && square == found ? ties-- > 0 : square <= found;
    }
    return kept;
}

static void count_less(const double *squares, int64_t count, int64_t *less) {
    for (int64_t at = 0; at < count; at += SHOAL_PANEL) {
        longs counts[SHOAL_PANEL / DOUBLE_LANES] = {0};
        for (int64_t other = 0; other < count; other++) {
            UNROLLED
            for (int64_t part = 0; part < SHOAL_PANEL / DOUBLE_LANES; part++)
                counts[part] -= squares[other] < load_doubles(squares + at + part * DOUBLE_LANES);
        }
        memcpy(less + at, counts, sizeof counts);
    }
}

SHOAL_DEFINE_KERNELS(probing) = {.locate = locate,
                                 .measure = measure,
                                 .subtract = subtract,
                                 .encode_bytes = encode_bytes,
                                 .score_terms = score_terms,
                                 .least_above = least_above,
                                 .list_between = list_between,
                                 .keep_least = keep_least,
                                 .count_less = count_less};
