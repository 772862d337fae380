#include "algorithms/kernels/products.h"

#include "algorithms/kernels/vector.h"

/* A patch of a product is summed in registers: TALL or SHORT rows of two vectors. */
enum {
    PANEL = 2 * FLOAT_LANES,
    TALL = VECTOR_REGISTERS * 3 / 8,
    SHORT = VECTOR_REGISTERS / 4,
    IMAGE_ROWS = 48,
    FEW = 6, /* rows of a patch whose left factor needs a pointer for each */
};

/* out(i, j) += the sum over k < depth of left(i, k) right(k, j). The steps are between indices. */
typedef struct product {
    const float *left, *right;
    float *out;
    int64_t left_i, left_k, right_k, out_i, depth;
} product;

/* Memory to fetch during the arithmetic, `step` bytes for each k. */
typedef struct lookahead {
    const char *next;
    int64_t step;
} lookahead;

KERNEL_INLINE void add_patch(product p, int64_t first, int height, int vectors, lookahead *ahead) {
    floats sums[VECTOR_REGISTERS / 2][2];
    UNROLLED
    for (int i = 0; i < height; i++)
        sums[i][0] = sums[i][1] = (floats){0};
    const float *left = p.left + first * p.left_i;
    const float *right = p.right;
    const char *next = ahead->next;
    for (int64_t k = p.depth; k > 0; k--, left += p.left_k, right += p.right_k) {
        __builtin_prefetch(next, 0, 2);
        next += ahead->step;
        UNROLLED
        for (int i = 0; i < height; i++) {
            UNROLLED
            for (int64_t v = 0; v < vectors; v++)
                sums[i][v] += left[i * p.left_i] * load_floats(right + v * FLOAT_LANES);
        }
    }
    ahead->next = next;
    UNROLLED
    for (int i = 0; i < height; i++) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            float *out = p.out + (first + i) * p.out_i + v * FLOAT_LANES;
            store_floats(out, load_floats(out) + sums[i][v]);
        }
    }
}

/* `height` is a multiple of SHORT. */
KERNEL_INLINE void add_panel(product p, int64_t height, lookahead *ahead) {
    int64_t first = 0;
    for (; (height - first) % TALL != 0; first += SHORT)
        add_patch(p, first, SHORT, 2, ahead);
    for (; first < height; first += TALL)
        add_patch(p, first, TALL, 2, ahead);
}

/* Centres rows into the tile, and plans to fetch as many again over `patches` rounds of them. */
static lookahead fill_tile(const shoal_centred_rows *x, int64_t first, int64_t count,
                           int64_t patches) {
    const int64_t columns = x->rows.columns;
    const int64_t stride = shoal_tile_stride(columns);
    const float *restrict row = (const float *)x->rows.values + first * columns;
    const float *restrict centre = x->centre;
    float *restrict tile = x->tile;
    for (int64_t i = 0; i < count; i++, row += columns)
        for (int64_t column = 0; column < columns; column++)
            tile[i * stride + column] = row[column] - centre[column];
    return (lookahead){(const char *)row, shoal_pieces(columns * (int64_t)sizeof *row, patches)};
}

static void add_gram(const shoal_centred_rows *x, float *gram) {
    const int64_t columns = x->rows.columns;
    const int64_t stride = shoal_tile_stride(columns);
    const int64_t patches = shoal_pieces(columns * (columns + PANEL), 2L * TALL * PANEL);
    for (int64_t first = 0; first < x->rows.count; first += SHOAL_TILE_ROWS) {
        const int64_t count = shoal_min(SHOAL_TILE_ROWS, x->rows.count - first);
        lookahead ahead = fill_tile(x, first, count, patches);
        for (int64_t column = 0; column < columns; column += PANEL) {
            product p = {x->tile, x->tile + column, gram + column, 1,
                         stride,  stride,           stride,        count};
            const int64_t middle = column + FLOAT_LANES;
            add_panel(p, middle, &ahead);
            p.right += FLOAT_LANES; /* from the middle down, the left half is below the diagonal */
            p.out += FLOAT_LANES;
            if (middle < columns)
                add_patch(p, middle, FLOAT_LANES, 1, &ahead);
        }
    }
}

static void add_images(const shoal_centred_rows *x, const float *directions, float *images) {
    const int64_t columns = x->rows.columns;
    const int64_t stride = shoal_tile_stride(columns);
    const int64_t patches = shoal_pieces(columns, FEW) + shoal_pieces(columns, TALL);
    for (int64_t first = 0; first < x->rows.count; first += IMAGE_ROWS) {
        const int64_t count = shoal_min(IMAGE_ROWS, x->rows.count - first);
        lookahead ahead = fill_tile(x, first, count, patches);
        _Alignas(64) float along[IMAGE_ROWS * PANEL] = {0};
        const product there = {x->tile, directions, along, stride, 1, PANEL, PANEL, columns};
        for (int64_t row = 0; row < count; row += FEW)
            add_patch(there, row, FEW, 2, &ahead);
        const product back = {x->tile, along, images, 1, stride, PANEL, PANEL, count};
        add_panel(back, shoal_round_up(columns, SHORT), &ahead);
    }
}

KERNEL_INLINE void project_patch(const double *rows, int height, int64_t columns,
                                 const double *directions, double *out) {
    doubles sums[FEW][2] = {0};
    for (int64_t k = 0; k < columns; k++) {
        UNROLLED
        for (int i = 0; i < height; i++) {
            sums[i][0] += rows[i * columns + k] * load_doubles(directions + k * PANEL);
            sums[i][1] +=
                rows[i * columns + k] * load_doubles(directions + k * PANEL + DOUBLE_LANES);
        }
    }
    UNROLLED
    for (int64_t i = 0; i < height; i++) {
        store_doubles(out + i * PANEL, sums[i][0]);
        store_doubles(out + i * PANEL + DOUBLE_LANES, sums[i][1]);
    }
}

static void project(const double *rows, int64_t count, int64_t columns, const double *directions,
                    double *out) {
    for (int64_t half = 0; half < PANEL; half += PANEL / 2) {
        int64_t row = 0;
        for (; row + FEW <= count; row += FEW)
            project_patch(rows + row * columns, FEW, columns, directions + half,
                          out + row * PANEL + half);
        for (; row < count; row++)
            project_patch(rows + row * columns, 1, columns, directions + half,
                          out + row * PANEL + half);
    }
}

SHOAL_DEFINE_KERNELS(products) = {
    .panel = PANEL, .add_gram = add_gram, .add_images = add_images, .project = project};
