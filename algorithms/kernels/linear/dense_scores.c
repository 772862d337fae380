#include "algorithms/kernels/linear/dense_scores.h"

#include "algorithms/kernels/lanes.h"

/* A patch of sums in registers is SIDE rows, or vectors of columns, by up to GROUP outputs. */
enum { SIDE = 4, GROUP = VECTOR_REGISTERS == 32 ? 5 : 2 };

/* Each product fetches half of the next strip, `step` bytes at a time. */
typedef struct lookahead {
    const char *next;
    int64_t step;
} lookahead;

KERNEL_INLINE lookahead look_ahead(const shoal_dense_strip *x, int64_t half) {
    const int64_t bytes = x->count * x->columns * (int64_t)sizeof(float);
    const int64_t steps =
        x->count * shoal_pieces(x->columns, FLOAT_LANES) / SIDE * shoal_pieces(x->outputs, GROUP);
    return (lookahead){(const char *)x->values + bytes + half * bytes / 2,
                       shoal_pieces(bytes / 2, steps)};
}

KERNEL_INLINE void fetch(lookahead *ahead, int outputs) {
    __builtin_prefetch(ahead->next, 0, 2);
    if (outputs < GROUP || GROUP < SIDE)
        __builtin_prefetch(ahead->next + 64, 0, 2);
    ahead->next += ahead->step;
}

/* The sums of four vectors. */
KERNEL_INLINE four_floats sums_of_four(floats vectors[SIDE]) {
    UNROLLED
    for (int half = 2; half > 0; half /= 2) {
        UNROLLED
        for (int i = 0; i < half; i++) {
            ints kept, crossed;
            fold_lanes((ints)vectors[i], (ints)vectors[i + half], half, &kept, &crossed);
            vectors[i] = (floats)kept + (floats)crossed;
        }
    }
    UNROLLED
    for (int half = FLOAT_LANES / 2; half >= SIDE; half /= 2)
        vectors[0] += (floats)pick_lanes((ints)vectors[0], (ints)vectors[0], lane_numbers() ^ half);
    return (four_floats){vectors[0][0], vectors[0][1], vectors[0][2], vectors[0][3]};
}

KERNEL_INLINE void score_patch(shoal_dense_strip x, const float *rows, const float *weights,
                               int outputs, float *scores, lookahead *ahead) {
    floats sums[GROUP][SIDE] = {0};
    for (int64_t column = 0; column < x.columns; column += FLOAT_LANES) {
        fetch(ahead, outputs);
        floats cells[SIDE];
        UNROLLED
        for (int i = 0; i < SIDE; i++)
            cells[i] = load_floats(rows + i * x.columns + column);
        UNROLLED
        for (int output = 0; output < outputs; output++) {
            const floats some = load_floats(weights + output * x.stride + column);
            UNROLLED
            for (int i = 0; i < SIDE; i++)
                sums[output][i] += cells[i] * some;
        }
    }
    UNROLLED
    for (int output = 0; output < outputs; output++) {
        const four_floats four = sums_of_four(sums[output]);
        memcpy(scores + output * x.count, &four, sizeof four);
    }
}

static void score(const shoal_dense_strip *given, const float *weights, float *scores) {
    const shoal_dense_strip x = *given;
    lookahead ahead = look_ahead(&x, 0);
    for (int64_t first = 0; first < x.outputs; first += GROUP) {
        UNROLLED
        for (int outputs = 1; outputs <= GROUP; outputs++)
            if (outputs == shoal_min(GROUP, x.outputs - first))
                for (int64_t row = 0; row < x.count; row += SIDE)
                    score_patch(x, x.values + row * x.columns, weights + first * x.stride, outputs,
                                scores + first * x.count + row, &ahead);
    }
}

KERNEL_INLINE void add_patch(shoal_dense_strip x, int64_t column, int vectors, const float *slopes,
                             int outputs, float *totals, lookahead *ahead) {
    floats sums[GROUP][SIDE] = {0};
    for (int64_t row = 0; row < x.count; row++) {
        if (vectors == SIDE || row % SIDE < vectors)
            fetch(ahead, outputs);
        floats cells[SIDE];
        UNROLLED
        for (int i = 0; i < vectors; i++)
            cells[i] = load_floats(x.values + row * x.columns + column + i * FLOAT_LANES);
        UNROLLED
        for (int output = 0; output < outputs; output++) {
            UNROLLED
            for (int i = 0; i < vectors; i++)
                sums[output][i] += cells[i] * slopes[output * x.count + row];
        }
    }
    UNROLLED
    for (int output = 0; output < outputs; output++) {
        UNROLLED
        for (int i = 0; i < vectors; i++) {
            float *to = totals + output * x.stride + column + i * FLOAT_LANES;
            store_floats(to, load_floats(to) + sums[output][i]);
        }
    }
}

KERNEL_INLINE void add_group(shoal_dense_strip x, const float *slopes, int outputs, float *sums,
                             lookahead *ahead) {
    int64_t column = 0;
    for (; column + (SIDE - 1) * FLOAT_LANES < x.columns; column += SIDE * FLOAT_LANES)
        add_patch(x, column, SIDE, slopes, outputs, sums, ahead);
    for (; column + FLOAT_LANES < x.columns; column += 2 * FLOAT_LANES)
        add_patch(x, column, 2, slopes, outputs, sums, ahead);
    if (column < x.columns)
        add_patch(x, column, 1, slopes, outputs, sums, ahead);
}

static void add_gradient(const shoal_dense_strip *given, const float *slopes, float *sums) {
    const shoal_dense_strip x = *given;
    lookahead ahead = look_ahead(&x, 1);
    for (int64_t first = 0; first < x.outputs; first += GROUP) {
        UNROLLED
        for (int outputs = 1; outputs <= GROUP; outputs++)
            if (outputs == shoal_min(GROUP, x.outputs - first))
                add_group(x, slopes + first * x.count, outputs, sums + first * x.stride, &ahead);
    }
}

static void measure_rows(const shoal_rows *rows, const float *mean, const float *factor,
                         float *squares) {
    enum { AHEAD = 1024 };
    const int64_t columns = rows->columns;
    for (int64_t row = 0; row < rows->count; row++) {
        const float *cells = (const float *)rows->values + row * columns;
        floats sums = {0};
        int64_t column = 0;
        for (; column + FLOAT_LANES <= columns; column += FLOAT_LANES) {
            __builtin_prefetch(cells + column + AHEAD, 0, 2);
            const floats some = (load_floats(cells + column) - load_floats(mean + column)) *
                                load_floats(factor + column);
            sums += some * some;
        }
        float sum = sum_of_floats(sums);
        for (; column < columns; column++) {
            const float one = (cells[column] - mean[column]) * factor[column];
            sum += one * one;
        }
        squares[row] = sum;
    }
}

SHOAL_DEFINE_KERNELS(dense_scores) = {score, add_gradient, measure_rows};
