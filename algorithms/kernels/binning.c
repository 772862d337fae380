/* Searches a tree with eight edges in each node, which are compared at once. All values go
 * down one level before any takes the next, so that their comparisons overlap. */
#include "algorithms/kernels/binning.h"

#include "algorithms/kernels/lanes.h"

enum { FAN = 8, LEVELS = 3, MOST_EDGES = 256, CACHE_LINE = 64 };

/* Level k has the last of each run of FAN^k edges. */
typedef struct edge_tree {
    _Alignas(CACHE_LINE) double levels[LEVELS][MOST_EDGES];
} edge_tree;

static void plant(const double *edges, int64_t edge_count, edge_tree *tree) {
    for (int at = 0; at < MOST_EDGES; at += DOUBLE_LANES)
        store_doubles(tree->levels[0] + at, repeat_double(HUGE_VAL));
    memcpy(tree->levels[0], edges, (size_t)edge_count * sizeof *edges);
    for (int level = 1, runs = MOST_EDGES / FAN; level < LEVELS; level++, runs /= FAN)
        for (int i = 0; i < (runs < FAN ? FAN : runs); i++)
            tree->levels[level][i] =
                i < runs ? tree->levels[level - 1][(i + 1) * FAN - 1] : HUGE_VAL;
}

/* From the start of a node to the place of its first edge that is not below the value. */
KERNEL_INLINE uint32_t go_down(const double *level, uint32_t place, double value) {
    const double *node = level + place;
    UNROLLED
    for (int at = 0; at < FAN; at += DOUBLE_LANES)
        place += (uint32_t)__builtin_popcount(
            lanes_below(load_doubles(node + at), repeat_double(value)));
    return place;
}

/* Stores here and below are volatile, or else the compiler spends more on joining them. */
KERNEL_INLINE void read_values(shoal_rows rows, shoal_type type, int64_t column, double *values) {
    const int64_t bytes = type == SHOAL_FLOAT32 ? sizeof(float) : sizeof(double);
    rows.type = type;
#pragma GCC unroll 4
    for (int64_t row = 0, cell = column; row < rows.count; row++, cell += rows.columns) {
        __builtin_prefetch((const char *)rows.values + cell * bytes + CACHE_LINE);
        ((volatile double *)values)[row] = shoal_value_at(&rows, cell);
    }
}

#if defined(__AVX512BW__)
enum { STEPS = 8, EDGE_VECTORS = MOST_EDGES / FLOAT_LANES };

/* An edge is below a float32 exactly when it still is after rounding down. */
KERNEL_INLINE __m256 round_edges_down(const double *edges, int64_t count, int64_t first) {
    const unsigned present = (1u << shoal_max(0, shoal_min(count - first, DOUBLE_LANES))) - 1;
    const doubles eight = _mm512_mask_loadu_pd(repeat_double(HUGE_VAL), (__mmask8)present,
                                               edges + shoal_min(first, count));
    return _mm512_cvt_roundpd_ps(eight, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

/* Gives the 2^k edges that step k of a binary search may meet, for each k. */
KERNEL_INLINE void plant_in_registers(const double *edges, int64_t count,
                                      ints steps[STEPS][EDGE_VECTORS / 2]) {
    ints rest[EDGE_VECTORS];
    UNROLLED
    for (int64_t i = 0; i < EDGE_VECTORS; i++)
        rest[i] = (ints)_mm512_insertf32x8(
            _mm512_castps256_ps512(round_edges_down(edges, count, i * FLOAT_LANES)),
            round_edges_down(edges, count, i * FLOAT_LANES + DOUBLE_LANES), 1);
    UNROLLED
    for (int step = STEPS - 1; step >= 0; step--) {
        UNROLLED
        for (int64_t i = 0; i <= ((1 << step) - 1) / FLOAT_LANES; i++) {
            steps[step][i] = pick_lanes(rest[2 * i], rest[2 * i + 1], 2 * lane_numbers());
            rest[i] = pick_lanes(rest[2 * i], rest[2 * i + 1], 2 * lane_numbers() + 1);
        }
    }
}

/* A binary search in every lane, with permutes in place of loads. */
KERNEL_INLINE __m128i search_lanes(ints steps[STEPS][EDGE_VECTORS / 2], floats values) {
    const __m512i one = _mm512_set1_epi32(1);
    __m512i place = _mm512_setzero_si512();
    __mmask16 turns[STEPS];
    UNROLLED
    for (int step = 0; step < STEPS; step++) {
        const ints *from = steps[step];
        const int choices = step > 5 ? step - 5 : 0; /* the first turns choose among vectors */
        ints met[4];
        UNROLLED
        for (int64_t i = 0; i < 1 << choices; i++)
            met[i] = pick_lanes(from[2 * i], from[2 * i + (step > 4)], (ints)place);
        UNROLLED
        for (int turn = 0; turn < choices; turn++) {
            const int half = 1 << (choices - 1 - turn);
            UNROLLED
            for (int i = 0; i < half; i++)
                met[i] = (ints)_mm512_mask_blend_epi32(turns[turn], (x86_ints)met[i],
                                                       (x86_ints)met[i + half]);
        }
        turns[step] = _mm512_cmp_ps_mask((floats)met[0], values, _CMP_LT_OQ);
        place = _mm512_add_epi32(place, place);
        place = _mm512_mask_add_epi32(place, turns[step], place, one);
    }
    return _mm512_cvtepi32_epi8(
        _mm512_maskz_add_epi32(_mm512_cmp_ps_mask(values, values, _CMP_ORD_Q), place, one));
}

static void find_float_bins(const double *edges, int64_t edge_count, const shoal_rows *rows,
                            int64_t column, uint8_t *bins, int64_t stride) {
    const int64_t count = rows->count, width = rows->columns;
    _Alignas(CACHE_LINE) float values[SHOAL_BINNED_AT_ONCE] = {0};
    const float *cell = (const float *)rows->values + column;
#pragma GCC unroll 8
    for (int64_t row = 0; row < count; row++, cell += width)
        ((volatile float *)values)[row] = *cell;
    ints steps[STEPS][EDGE_VECTORS / 2];
    plant_in_registers(edges, edge_count, steps);
    uint8_t found[SHOAL_BINNED_AT_ONCE];
    for (int64_t row = 0; row < count; row += FLOAT_LANES)
        _mm_storeu_si128((void *)(found + row), search_lanes(steps, load_floats(values + row)));
    if (stride == 1)
        memcpy(bins, found, (size_t)count);
    else
        for (int64_t row = 0; row < count; row++)
            bins[row * stride] = found[row];
}
#endif

static void find_bins(const double *edges, int64_t edge_count, const shoal_rows *rows,
                      int64_t column, uint8_t *bins, int64_t stride) {
#if defined(__AVX512BW__)
    if (rows->type == SHOAL_FLOAT32) {
        find_float_bins(edges, edge_count, rows, column, bins, stride);
        return;
    }
#endif
    edge_tree tree;
    plant(edges, edge_count, &tree);
    double values[SHOAL_BINNED_AT_ONCE] = {0};
    if (rows->type == SHOAL_FLOAT32)
        read_values(*rows, SHOAL_FLOAT32, column, values);
    else
        read_values(*rows, SHOAL_FLOAT64, column, values);
    const int64_t count = rows->count;
    uint32_t places[SHOAL_BINNED_AT_ONCE] = {0};
    for (int level = (edge_count >= FAN) + (edge_count >= FAN * FAN); level > 0; level--) {
#pragma GCC unroll 4
        for (int64_t row = 0; row < count; row++)
            ((volatile uint32_t *)places)[row] =
                FAN * go_down(tree.levels[level], places[row], values[row]);
    }
#pragma GCC unroll 4
    for (int64_t row = 0; row < count; row++)
        bins[row * stride] = (uint8_t)(go_down(tree.levels[0], places[row], values[row]) +
                                       (uint32_t)!isnan(values[row]));
}

SHOAL_DEFINE_KERNELS(binning) = {.find_bins = find_bins};
