#include "algorithms/kernels/distances/sift.h"

#include "algorithms/kernels/distances/code_errors.h"

#include <stdlib.h>

enum {
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    TILE_QUERIES = VECTOR_REGISTERS == 32 ? 6 : 4,
    TILE_POINTS = TILE_VECTORS * FLOAT_LANES,
};

static float confine(float *row, int64_t count) {
    const floats most = repeat_float(0x1p40F);
    floats squares = {0};
    for (int64_t at = 0; at < count; at += FLOAT_LANES) {
        const floats some = greater_floats(lesser_floats(load_floats(row + at), most), -most);
        store_floats(row + at, some);
        squares += some * some;
    }
    return sqrtf(sum_of_floats(squares));
}

KERNEL_INLINE floats load_spots(const shoal_spots *spots, int64_t first, int axis) {
    return load_floats(spots[first / SHOAL_PANEL].along[axis] + first % SHOAL_PANEL);
}

static void find_homes(const shoal_spots *spots, int64_t queries, const shoal_box *boxes,
                       int64_t count, int32_t *homes) {
    for (int64_t first = 0; first < queries; first += FLOAT_LANES) {
        floats least = repeat_float(INFINITY);
        ints home = {0};
        for (int32_t box = 0; box < count; box++) {
            floats square = {0};
            UNROLLED
            for (int axis = 0; axis < SHOAL_BOX_AXES; axis++) {
                const floats gap = load_spots(spots, first, axis) - boxes[box].centre[axis];
                square += gap * gap;
            }
            home = choose_ints(square < least, box + (ints){0}, home);
            least = lesser_floats(square, least);
        }
        store_ints(homes + first, home);
    }
}

static int64_t list_visitors(const shoal_spots *spots, int64_t queries, const float *radius,
                             const int32_t *homes, const shoal_box *boxes, int32_t box,
                             uint16_t *visitors) {
    const shoal_box own = boxes[box];
    int64_t count = 0;
    for (int64_t first = 0; first < queries; first += FLOAT_LANES) {
        floats square = {0};
        UNROLLED
        for (int axis = 0; axis < SHOAL_BOX_AXES; axis++) {
            const floats spot = load_spots(spots, first, axis);
            const floats gap =
                spot - lesser_floats(greater_floats(spot, repeat_float(own.low[axis])),
                                     repeat_float(own.high[axis]));
            square += gap * gap;
        }
        unsigned near =
            lanes_at_most(root_of_floats(square) * (1 - 0x1p-19F), load_floats(radius + first)) &
            lanes_unequal(load_ints(homes + first), box + (ints){0});
        for (; near; near &= near - 1)
            visitors[count++] = (uint16_t)(first + __builtin_ctz(near));
    }
    return count;
}

static float reach(int64_t pairs, const shoal_code *query, float radius) {
    const error_rates rates = rates_for(&(shoal_panels){.codes.pairs = pairs}, 0);
    return (radius + rates.per_step * query->step) / (1 - rates.relative);
}

static bool has_vnni(void) {
#ifdef __AVX512BW__
    return __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

/* Without VNNI, two products of a raised byte and a signed one must add up within 16 bits. */
static int32_t largest_byte(void) {
#if defined(X86) && SHOAL_VECTOR_BYTES > 16
    return has_vnni() ? INT8_MAX : INT8_MAX / 2;
#else
    return 0;
#endif
}

static float shorten(const shoal_code *code, int64_t pairs, shoal_code *bytes) {
    typedef int16_t __attribute__((may_alias)) half;
    const half *restrict from = (const half *)code->pairs;
    int8_t *restrict to = (int8_t *)bytes->pairs;
    int32_t largest = 1, sum = 0, squares = 0, lost = 0;
    for (int64_t at = 0; at < 2 * pairs; at++)
        largest = abs(from[at]) > largest ? abs(from[at]) : largest;
    const int32_t unit = (largest + INT8_MAX - 1) / INT8_MAX;
    const float scale = 1 / (float)unit;
    bytes->pairs[(pairs - 1) / 2] = 0;
    for (int64_t at = 0; at < 2 * pairs; at++) {
        const int32_t units = (int32_t)((float)from[at] * scale + 128.5F) - 128;
        to[at] = (int8_t)units;
        sum += units;
        squares += units * units;
        lost += (from[at] - units * unit) * (from[at] - units * unit);
    }
    bytes->pairs[(pairs + 1) / 2] = sum;
    bytes->step = code->step * (float)unit;
    bytes->squared_length = (float)squares * bytes->step * bytes->step;
    return (sqrtf((float)lost) + 1) * code->step;
}

typedef enum multiplier { PLAIN_PAIRS, PLAIN_BYTES, VNNI_PAIRS, VNNI_BYTES } multiplier;

/* As assembly, VNNI needs no compiler flag that would let it into the code for CPUs that lack it.
 */
KERNEL_INLINE ints add_products(ints sum, ints query, ints points, multiplier how) {
#ifdef __AVX512BW__
    if (how == VNNI_PAIRS)
        __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(points), "v"(query));
    if (how == VNNI_BYTES)
        __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(points), "v"(query));
#endif
#if defined(X86) && SHOAL_VECTOR_BYTES > 16
    if (how == PLAIN_BYTES)
        sum += multiply_pairs((ints)X86(maddubs_epi16)((x86_ints)points, (x86_ints)query),
                              0x10001 + (ints){0});
#endif
    return how == PLAIN_PAIRS ? sum + multiply_pairs(query, points) : sum;
}

KERNEL_INLINE void score_tile(const shoal_code *const *codes, const shoal_panels *panels,
                              int64_t first, multiplier how,
                              floats scores[TILE_QUERIES][TILE_VECTORS]) {
    const int64_t pairs = panels->codes.pairs;
    const int32_t *points =
        panels->pairs + first / SHOAL_PANEL * pairs * SHOAL_PANEL + first % SHOAL_PANEL;
    const bool are_bytes = how == PLAIN_BYTES || how == VNNI_BYTES;
    ints products[TILE_QUERIES][TILE_VECTORS];
    UNROLLED
    for (int i = 0; i < TILE_QUERIES; i++) {
        UNROLLED
        for (int part = 0; part < TILE_VECTORS; part++)
            products[i][part] = (ints){0} - (are_bytes ? 128 * codes[i]->pairs[pairs] : 0);
    }
    int64_t pair = 0;
    do {
        ints theirs[TILE_VECTORS];
        UNROLLED
        for (int64_t part = 0; part < TILE_VECTORS; part++) {
            const int64_t lane = part * FLOAT_LANES;
            theirs[part] = load_ints(points + (lane / SHOAL_PANEL * pairs + pair) * SHOAL_PANEL +
                                     lane % SHOAL_PANEL);
        }
        UNROLLED
        for (int i = 0; i < TILE_QUERIES; i++) {
            const ints own = load_repeated(codes[i]->pairs + pair);
            UNROLLED
            for (int part = 0; part < TILE_VECTORS; part++)
                products[i][part] = add_products(products[i][part], own, theirs[part], how);
        }
    } while (++pair < pairs);
    UNROLLED
    for (int64_t part = 0; part < TILE_VECTORS; part++) {
        const floats steps = -2 * load_floats(panels->steps + first + part * FLOAT_LANES);
        const floats lengths = load_floats(panels->squared_lengths + first + part * FLOAT_LANES);
        UNROLLED
        for (int i = 0; i < TILE_QUERIES; i++)
            scores[i][part] =
                __builtin_convertvector(products[i][part], floats) * (steps * codes[i]->step) +
                lengths;
    }
}

KERNEL_INLINE shoal_candidate *collect(const floats scores[TILE_VECTORS], float limit,
                                       int32_t query, int64_t first, shoal_candidate *found) {
    floats least = scores[0];
    UNROLLED
    for (int part = 1; part < TILE_VECTORS; part++)
        least = lesser_floats(least, scores[part]);
    if (__builtin_expect(!lanes_at_most(least, repeat_float(limit)), true))
        return found;
    float each[TILE_POINTS];
    uint64_t near = 0;
    UNROLLED
    for (int64_t part = 0; part < TILE_VECTORS; part++) {
        store_floats(each + part * FLOAT_LANES, scores[part]);
        near |= (uint64_t)lanes_at_most(scores[part], repeat_float(limit)) << part * FLOAT_LANES;
    }
    for (; near; near &= near - 1) {
        const int lane = __builtin_ctzll(near);
        *found++ = (shoal_candidate){query, (int32_t)(first + lane), each[lane]};
    }
    return found;
}

KERNEL_INLINE int64_t sift_with(shoal_row_list queries, const float *limits, shoal_panels panels,
                                int64_t first, int64_t count, multiplier how,
                                shoal_candidate *found) {
    shoal_candidate *next = found;
    for (int64_t at = 0; at < queries.count; at += TILE_QUERIES) {
        const shoal_code *codes[TILE_QUERIES];
        float most[TILE_QUERIES];
        for (int i = 0; i < TILE_QUERIES; i++) {
            codes[i] = shoal_code_at(&queries.codes, queries.rows[at + i]);
            most[i] = at + i < queries.count ? limits[queries.rows[at + i]] : -INFINITY;
        }
        for (int64_t place = first; place < first + count; place += TILE_POINTS) {
            floats scores[TILE_QUERIES][TILE_VECTORS];
            score_tile(codes, &panels, place, how, scores);
            UNROLLED
            for (int i = 0; i < TILE_QUERIES; i++)
                next = collect(scores[i], most[i], queries.rows[at + i], place, next);
        }
    }
    return next - found;
}

static int64_t sift(const shoal_row_list *queries, const float *limits, const shoal_panels *panels,
                    bool are_bytes, int64_t first, int64_t count, shoal_candidate *found) {
    if (!has_vnni())
        return are_bytes ? sift_with(*queries, limits, *panels, first, count, PLAIN_BYTES, found)
                         : sift_with(*queries, limits, *panels, first, count, PLAIN_PAIRS, found);
    if (are_bytes)
        return sift_with(*queries, limits, *panels, first, count, VNNI_BYTES, found);
    return sift_with(*queries, limits, *panels, first, count, VNNI_PAIRS, found);
}

KERNEL_INLINE void score_with(shoal_codes queries, int64_t count, shoal_panels panels,
                              int64_t points, multiplier how, float *all) {
    for (int64_t at = 0; at < count; at += TILE_QUERIES) {
        const shoal_code *codes[TILE_QUERIES];
        for (int i = 0; i < TILE_QUERIES; i++)
            codes[i] = shoal_code_at(&queries, at + i);
        for (int64_t place = 0; place < points; place += TILE_POINTS) {
            floats scores[TILE_QUERIES][TILE_VECTORS];
            score_tile(codes, &panels, place, how, scores);
            UNROLLED
            for (int i = 0; i < TILE_QUERIES; i++) {
                UNROLLED
                for (int64_t part = 0; part < TILE_VECTORS; part++)
                    store_floats(all + (at + i) * points + place + part * FLOAT_LANES,
                                 scores[i][part]);
            }
        }
    }
}

static void score(const shoal_codes *queries, int64_t count, const shoal_panels *panels,
                  int64_t points, float *scores) {
    if (has_vnni())
        score_with(*queries, count, *panels, points, VNNI_PAIRS, scores);
    else
        score_with(*queries, count, *panels, points, PLAIN_PAIRS, scores);
}

SHOAL_DEFINE_KERNELS(sift) = {.confine = confine,
                              .find_homes = find_homes,
                              .list_visitors = list_visitors,
                              .reach = reach,
                              .largest_byte = largest_byte,
                              .shorten = shorten,
                              .sift = sift,
                              .score = score};
