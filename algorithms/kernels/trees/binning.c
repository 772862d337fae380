/* Each lane makes a binary search for one row, among edges that are held in vectors. Values and
 * edges are both rounded to float32, which keeps their order unless it makes them equal. Those few
 * values are placed again, exactly. */
#include "algorithms/kernels/trees/binning.h"

#include "algorithms/kernels/lanes.h"

enum {
    LANES = FLOAT_LANES,
    TOP = SHOAL_VECTOR_BYTES == 64 ? 2 * LANES : LANES, /* edges that one shuffle chooses among */
    STACKED = 4, /* vectors of rows that are searched together */
    TILE_ROWS = STACKED * LANES,
    QUAD = 4, /* columns whose bins fill a lane */
};

/* Lanes in which a value has met an equal edge. */
#if defined(__AVX512BW__)
typedef unsigned tie_marks;

KERNEL_INLINE tie_marks find_ties(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

KERNEL_INLINE bool has_ties(tie_marks ties) {
    return ties;
}
#else
typedef ints tie_marks;

KERNEL_INLINE tie_marks find_ties(floats a, floats b) {
    return a == b;
}

KERNEL_INLINE bool has_ties(tie_marks ties) {
    return lanes_unequal(ties, (ints){0});
}
#endif

KERNEL_INLINE floats load_narrowed(const double *from) {
    typedef double two_vectors __attribute__((vector_size(2 * SHOAL_VECTOR_BYTES)));
    two_vectors wide;
    memcpy(&wide, from, sizeof wide);
    return __builtin_convertvector(wide, floats);
}

/* Every other edge of the `size` is at [size / 2, size), every other one of the rest at
 * [size / 4, size / 2), and so on, until TOP are left at the start. */
typedef struct edge_tree {
    _Alignas(LINE_BYTES) float edges[SHOAL_BINS];
    int lane; /* its column's, in a tile */
    int size; /* a power of two above the number of edges */
} edge_tree;

/* Categories equal their edges, so those are moved up a little. */
static void plant(const double *edges, int count, bool has_categories, edge_tree *tree) {
    int size = 1;
    while (size <= count)
        size *= 2;
    tree->size = size;
    for (int at = 0; at < size || at < TOP; at += LANES)
        store_floats(tree->edges + at, repeat_float(HUGE_VALF));
    for (int at = 0; at < count; at++)
        tree->edges[at] = (float)(edges[at] + (has_categories ? 0.25 : 0));
    for (; size > TOP; size /= 2) {
        ints evens[SHOAL_BINS / 2 / LANES];
        for (int at = 0; at < size / 2; at += LANES) {
            const float *pair = tree->edges + (int64_t)2 * at;
            const ints a = (ints)load_floats(pair), b = (ints)load_floats(pair + LANES);
            evens[at / LANES] = pick_lanes(a, b, 2 * lane_numbers());
            store_floats(tree->edges + at, (floats)pick_lanes(a, b, 2 * lane_numbers() + 1));
        }
        for (int at = 0; at < size / 2; at += LANES)
            store_floats(tree->edges + size / 2 + at, (floats)evens[at / LANES]);
    }
}

#if defined(X86) && SHOAL_VECTOR_BYTES > 16
/* Of TOP edges, by the low bits of each place. */
KERNEL_INLINE floats shuffle(const float *table, ints places) {
#if SHOAL_VECTOR_BYTES == 64
    return _mm512_permutex2var_ps(load_floats(table), (x86_ints)places, load_floats(table + LANES));
#else
    return _mm256_permutevar8x32_ps(load_floats(table), (x86_ints)places);
#endif
}

KERNEL_INLINE floats choose_by_bit(ints places, int bit, floats if_clear, floats if_set) {
#if SHOAL_VECTOR_BYTES == 64
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask((x86_ints)places, _mm512_set1_epi32(bit)),
                                if_clear, if_set);
#else
    return _mm256_blendv_ps(if_clear, if_set,
                            (floats)((unsigned_ints)places << __builtin_clz((unsigned)bit)));
#endif
}

KERNEL_INLINE floats shuffle_two(const float *table, ints places) {
    return choose_by_bit(places, TOP, shuffle(table, places), shuffle(table + TOP, places));
}
#endif

/* From a table of `size`, which is TOP times a power of two. */
KERNEL_INLINE floats look_up(const float *table, int size, ints places) {
#if defined(X86) && SHOAL_VECTOR_BYTES > 16
    if (size == TOP)
        return shuffle(table, places);
    if (size == 2 * TOP)
        return shuffle_two(table, places);
    if (size == 4 * TOP) /* beyond that, a load for each lane costs less */
        return choose_by_bit(places, 2 * TOP, shuffle_two(table, places),
                             shuffle_two(table + size / 2, places));
#endif
    (void)size;
    floats found;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        found[lane] = table[(uint32_t)places[lane]];
    return found;
}

/* Adds the bins, shifted, to `quads`. Tells whether a value met an equal edge. */
KERNEL_INLINE bool search(const edge_tree *tree, const floats values[STACKED], int shift,
                          ints quads[STACKED]) {
    ints places[STACKED] = {0};
    tie_marks ties = {0};
    for (int step = (tree->size < TOP ? tree->size : TOP) / 2; step > 0; step /= 2) {
        UNROLLED
        for (int i = 0; i < STACKED; i++) {
            const floats edge = look_up(tree->edges, TOP, places[i] + (step - 1));
            places[i] += (edge < values[i]) & step;
            ties |= find_ties(edge, values[i]);
        }
    }
    UNROLLED
    for (int size = TOP; size < SHOAL_BINS; size *= 2) {
        if (size >= tree->size)
            break;
        UNROLLED
        for (int i = 0; i < STACKED; i++) {
            const floats edge = look_up(tree->edges + size, size, places[i]);
            places[i] += places[i] - (edge < values[i]);
            ties |= find_ties(edge, values[i]);
        }
    }
    UNROLLED
    for (int i = 0; i < STACKED; i++) /* only NaN is not at least -infinity */
        quads[i] |= (ints)((unsigned_ints)(places[i] - (values[i] >= -HUGE_VALF)) << shift);
    return has_ties(ties);
}

KERNEL_INLINE void transpose(ints vectors[LANES]) {
    UNROLLED
    for (int level = 1; level <= __builtin_ctz(LANES); level++) {
        const int half = LANES >> level;
        const ints lanes = lane_numbers(), is_high = (lanes & half) != 0;
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            if (i & half)
                continue;
            const ints a = vectors[i], b = vectors[i + half];
            vectors[i] = pick_lanes(a, b, lanes + (is_high & (LANES - half)));
            vectors[i + half] = pick_lanes(a, b, lanes + half + (is_high & (LANES - half)));
        }
    }
}

/* Turns LANES columns from a tile's `first` cell into vectors of rows. They may run on into the
 * next row, and are NaN beyond the last. */
KERNEL_INLINE void read_tile(shoal_rows rows, shoal_type type, int64_t first,
                             floats values[LANES][STACKED]) {
    const int64_t cells = rows.count * rows.columns, bytes = type == SHOAL_FLOAT32 ? 4 : 8;
    rows.type = type;
    for (int stack = 0; stack < STACKED; stack++, first += LANES * rows.columns) {
        ints vectors[LANES];
        if (first + (LANES - 1) * rows.columns + LANES <= cells) {
            UNROLLED
            for (int row = 0; row < LANES; row++) {
                const char *from = (const char *)rows.values + (first + row * rows.columns) * bytes;
                __builtin_prefetch(from + 2 * LANES * bytes);
                vectors[row] = (ints)(type == SHOAL_FLOAT32 ? load_floats((const float *)from)
                                                            : load_narrowed((const double *)from));
            }
        } else {
            float last[LANES][LANES];
            for (int i = 0; i < LANES * LANES; i++) {
                const int64_t cell = first + i / LANES * rows.columns + i % LANES;
                last[i / LANES][i % LANES] =
                    cell < cells ? (float)shoal_value_at(&rows, cell) : NAN;
            }
            memcpy(vectors, last, sizeof last);
        }
        transpose(vectors);
        UNROLLED
        for (int column = 0; column < LANES; column++)
            values[column][stack] = (floats)vectors[column];
    }
}

/* This and the next write `width` columns of a tile, and give a bit for each that had a tie. */
KERNEL_INLINE unsigned bin_by_rows(const edge_tree *trees, int width, floats values[LANES][STACKED],
                                   int64_t rows, int64_t stride, uint8_t *bins) {
    unsigned tied = 0;
    for (int first = 0; first < width; first += QUAD) {
        const int count = width - first < QUAD ? width - first : QUAD;
        ints quads[STACKED] = {0};
        for (int i = first; i < first + count; i++)
            tied |= (unsigned)search(trees + i, values[trees[i].lane], 8 * (i - first), quads) << i;
        uint8_t bytes[TILE_ROWS][QUAD];
        memcpy(bytes, quads, sizeof bytes);
        if (count == QUAD) {
#pragma GCC unroll 8
            for (int64_t row = 0; row < rows; row++)
                memcpy(bins + row * stride + first, bytes[row], QUAD);
        } else {
            for (int i = 0; i < count; i++)
                for (int64_t row = 0; row < rows; row++)
                    bins[row * stride + first + i] = bytes[row][i];
        }
    }
    return tied;
}

KERNEL_INLINE unsigned bin_by_columns(const edge_tree *trees, int width,
                                      floats values[LANES][STACKED], int64_t rows, int64_t stride,
                                      uint8_t *bins) {
    unsigned tied = 0;
    for (int i = 0; i < width; i++) {
        ints found[STACKED] = {0};
        tied |= (unsigned)search(trees + i, values[trees[i].lane], 0, found) << i;
        int32_t wide[TILE_ROWS];
        memcpy(wide, found, sizeof wide);
        for (int64_t row = 0; row < rows; row++)
            bins[i * stride + row] = (uint8_t)wide[row];
    }
    return tied;
}

/* For the places from `first` whose columns fit in one tile. Gives their number. */
static int plant_tile(const shoal_binning *binning, const shoal_column *columns,
                      const shoal_bin_layout *layout, int64_t first, edge_tree trees[LANES]) {
    int width = 0;
    for (; first + width < layout->count; width++) {
        const int64_t column = shoal_column_in(layout, first + width);
        const int64_t lane = column - shoal_column_in(layout, first);
        if (lane >= LANES)
            break;
        trees[width].lane = (int)lane;
        plant(binning->edges + shoal_start_of(binning->ends, column),
              shoal_is_grouped(binning, column) ? 0 : shoal_last_bin(binning, column) - 1,
              columns[column].categories.count > 0, trees + width);
    }
    return width;
}

static void find_bins(const shoal_binning *binning, const shoal_column *columns,
                      const shoal_rows *rows, shoal_bin_layout layout, uint8_t *bins) {
    for (int64_t place = 0; place < layout.count;) {
        edge_tree trees[LANES];
        const int width = plant_tile(binning, columns, &layout, place, trees);
        const int64_t left = shoal_column_in(&layout, place);
        for (int64_t top = 0; top < rows->count; top += TILE_ROWS) {
            const int64_t count = shoal_min(TILE_ROWS, rows->count - top);
            floats values[LANES][STACKED];
            if (rows->type == SHOAL_FLOAT32)
                read_tile(*rows, SHOAL_FLOAT32, top * rows->columns + left, values);
            else
                read_tile(*rows, SHOAL_FLOAT64, top * rows->columns + left, values);
            uint8_t *tile = bins + top * layout.row_stride + place * layout.place_stride;
            unsigned tied =
                layout.place_stride == 1
                    ? bin_by_rows(trees, width, values, count, layout.row_stride, tile)
                    : bin_by_columns(trees, width, values, count, layout.place_stride, tile);
            for (; tied; tied &= tied - 1) {
                const int i = __builtin_ctz(tied);
                const int64_t column = left + trees[i].lane;
                for (int64_t row = 0; row < count; row++)
                    tile[row * layout.row_stride + i * layout.place_stride] = shoal_bin_of(
                        binning, columns, column, shoal_cell_at(rows, top + row, column));
            }
        }
        place += width;
    }
}

/* Reads as if several short rows were one, to fill the vectors. */
static void find_extremes(const shoal_rows *given, double *least, double *greatest) {
    enum { RUN = 1024 };
    const shoal_rows rows = *given;
    const int64_t cells = rows.count * rows.columns;
    const int64_t stride = rows.columns * shoal_max(1, RUN / rows.columns);
    for (int64_t column = 0; column < rows.columns; column++) {
        least[column] = HUGE_VAL;
        greatest[column] = -HUGE_VAL;
    }
    for (int64_t left = 0; left < stride; left += RUN) {
        const int64_t width = shoal_min(RUN, stride - left);
        double lows[RUN], highs[RUN];
        for (int64_t i = 0; i < RUN; i++) {
            lows[i] = HUGE_VAL;
            highs[i] = -HUGE_VAL;
        }
        for (int64_t first = left; first < cells; first += stride)
            for (int64_t i = 0, count = shoal_min(width, cells - first); i < count; i++) {
                const double value = shoal_value_at(&rows, first + i);
                lows[i] = value < lows[i] ? value : lows[i];
                highs[i] = value > highs[i] ? value : highs[i];
            }
        for (int64_t i = 0, column = left; i < width; i++) {
            least[column] = lows[i] < least[column] ? lows[i] : least[column];
            greatest[column] = highs[i] > greatest[column] ? highs[i] : greatest[column];
            column = column + 1 < rows.columns ? column + 1 : 0;
        }
    }
}

SHOAL_DEFINE_KERNELS(binning) = {.find_bins = find_bins, .find_extremes = find_extremes};
