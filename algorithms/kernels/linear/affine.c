#include "algorithms/kernels/linear/affine.h"

#include "algorithms/kernels/row_parts.h"

enum {
    ROWS = 4,
    BYTES_AHEAD = 4096,
    VALUES_AHEAD = 48,
    PANEL = SHOAL_AFFINE_PANEL,
    VECTORS = PANEL / DOUBLE_LANES,
    STRIP = SHOAL_AFFINE_STRIP / VECTORS,
};

/* Past the end, the last row stands in. */
KERNEL_INLINE const char *row_at(shoal_type type, const shoal_rows *rows, int64_t row) {
    return (const char *)rows->values +
           shoal_min(row, rows->count - 1) * rows->columns * (int64_t)shoal_type_bytes(type);
}

/* The products of ROWS rows, over the columns that fill vectors. */
KERNEL_INLINE void score_some(shoal_type type, const shoal_rows *rows, int64_t first,
                              const double *origin, const double *slopes, double level,
                              double *out) {
    const int64_t columns = rows->columns, size = (int64_t)shoal_type_bytes(type);
    const char *x[ROWS];
    for (int i = 0; i < ROWS; i++)
        x[i] = row_at(type, rows, first + i);
    const char *upcoming = x[0] + shoal_max(BYTES_AHEAD, ROWS * columns * size);
    doubles sums[ROWS] = {0};
    for (int64_t column = 0; column + DOUBLE_LANES <= columns; column += DOUBLE_LANES) {
        for (int64_t line = 0; line < size * ROWS * DOUBLE_LANES; line += LINE_BYTES)
            __builtin_prefetch(upcoming + column * ROWS * size + line);
        UNROLLED
        for (int i = 0; i < ROWS; i++)
            sums[i] += (load_part(x[i], type, column) - load_doubles(origin + column)) *
                       load_doubles(slopes + column);
    }
    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        double sum = 0;
        for (int lane = 0; lane < DOUBLE_LANES / 2; lane++)
            sum += sums[i][lane] + sums[i][lane + DOUBLE_LANES / 2];
        out[shoal_min(first + i, rows->count - 1)] = sum + level;
    }
}

KERNEL_INLINE void score_as(shoal_type type, shoal_rows rows, const double *origin,
                            const double *slopes, double level, double *out) {
    if (rows.starts) {
        for (int64_t row = 0; row < rows.count; row++)
            out[row] = sparse_product(&rows, type, row, slopes) + level;
        return;
    }
    for (int64_t first = 0; first < rows.count; first += ROWS)
        score_some(type, &rows, first, origin, slopes, level, out);
    /* The last columns take one loop for all rows, so that all round alike. */
    const int64_t whole = rows.columns - rows.columns % DOUBLE_LANES;
    for (int64_t row = 0; whole < rows.columns && row < rows.count; row++)
        for (int64_t column = whole; column < rows.columns; column++)
            out[row] +=
                (load_one(rows.values, type, row * rows.columns + column) - origin[column]) *
                slopes[column];
}

static void score(const shoal_rows *rows, const double *origin, const double *slopes, double level,
                  double *out) {
    if (rows->type == SHOAL_FLOAT32)
        score_as(SHOAL_FLOAT32, *rows, origin, slopes, level, out);
    else
        score_as(SHOAL_FLOAT64, *rows, origin, slopes, level, out);
}

/* The strip holds a vector of each row in turn, so that its rows lie a constant apart. */
KERNEL_INLINE void fill_strip(shoal_type type, const shoal_rows *rows, int64_t first,
                              const double *origin, double *strip) {
    const int64_t columns = rows->columns, whole = columns - columns % DOUBLE_LANES;
    for (int i = 0; i < STRIP; i++, strip += DOUBLE_LANES) {
        const char *x = row_at(type, rows, first + i);
        for (int64_t column = 0; column < whole; column += DOUBLE_LANES)
            store_doubles(strip + column * STRIP,
                          load_part(x, type, column) - load_doubles(origin + column));
        for (int64_t column = whole; column < columns; column++)
            strip[whole * STRIP + column - whole] = load_one(x, type, column) - origin[column];
    }
}

/* Writes one row's scores for the panel that starts at `output`. */
KERNEL_INLINE void put_panel(const shoal_affine_panels *panels, int64_t output,
                             const doubles sums[VECTORS], double *row) {
    UNROLLED
    for (int v = 0; v < VECTORS; v++, output += DOUBLE_LANES) {
        const doubles scores = sums[v] + load_doubles(panels->level + output);
        if (output + DOUBLE_LANES <= panels->outputs) {
            store_doubles(row + output, scores);
            continue;
        }
        UNROLLED
        for (int lane = 0; lane < DOUBLE_LANES - 1; lane++)
            if (output + lane < panels->outputs)
                row[output + lane] = scores[lane];
    }
}

/* Meanwhile it fetches from `ahead`, `step` bytes for each vector of columns. */
KERNEL_INLINE void score_strip(shoal_type type, const shoal_affine_panels *panels, int64_t output,
                               int64_t count, double *out, const char **ahead, int64_t step) {
    const double *slopes = panels->slopes + output * panels->padded_columns;
    const double *strip = panels->strip;
    doubles sums[STRIP][VECTORS] = {0};
    for (int64_t column = 0; column < panels->padded_columns; column += DOUBLE_LANES) {
        UNROLLED
        for (size_t line = 0; line < shoal_type_bytes(type) * STRIP * DOUBLE_LANES;
             line += LINE_BYTES)
            __builtin_prefetch(*ahead + line, 0, 2);
        *ahead += step;
#pragma GCC unroll 1 /* or the sums leave their registers */
        for (int lane = 0; lane < DOUBLE_LANES; lane++, slopes += PANEL) {
            UNROLLED
            for (int i = 0; i < STRIP; i++) {
                UNROLLED
                for (int v = 0; v < VECTORS; v++)
                    sums[i][v] +=
                        strip[i * DOUBLE_LANES + lane] * load_doubles(slopes + v * DOUBLE_LANES);
            }
        }
        strip += STRIP * DOUBLE_LANES;
    }
    UNROLLED
    for (int i = 0; i < STRIP; i++)
        if (i < count)
            put_panel(panels, output, sums[i], out + i * panels->outputs);
}

KERNEL_INLINE void score_dense_panels(shoal_type type, shoal_rows rows, shoal_affine_panels panels,
                                      double *out) {
    const int64_t size = (int64_t)shoal_type_bytes(type);
    const int64_t step = size * STRIP * DOUBLE_LANES / shoal_pieces(panels.outputs, PANEL);
    for (int64_t first = 0; first < rows.count; first += STRIP) {
        fill_strip(type, &rows, first, panels.origin, panels.strip);
        const char *ahead = row_at(type, &rows, first) + STRIP * rows.columns * size + BYTES_AHEAD;
        for (int64_t output = 0; output < panels.outputs; output += PANEL)
            score_strip(type, &panels, output, rows.count - first, out + first * panels.outputs,
                        &ahead, step);
    }
}

/* Scores `count` panels from `output`, which share the reading of each value. */
KERNEL_INLINE void score_sparse_panels(shoal_type type, shoal_rows rows, shoal_affine_panels panels,
                                       int64_t output, int64_t count, double *out) {
    const double *slopes = panels.slopes + output * panels.padded_columns;
    const int64_t last = rows.starts[rows.count] - 1, apart = PANEL * panels.padded_columns;
    for (int64_t row = 0; row < rows.count; row++) {
        doubles sums[2][VECTORS] = {0};
        for (int64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++) {
            const int64_t later = rows.indices[shoal_min(at + VALUES_AHEAD, last)];
            const double *own = slopes + (int64_t)rows.indices[at] * PANEL;
            UNROLLED
            for (int64_t i = 0; i < count; i++) {
                __builtin_prefetch(slopes + i * apart + later * PANEL);
                UNROLLED
                for (int v = 0; v < VECTORS; v++)
                    sums[i][v] += load_one(rows.values, type, at) *
                                  load_doubles(own + i * apart + v * DOUBLE_LANES);
            }
        }
        UNROLLED
        for (int64_t i = 0; i < count; i++)
            put_panel(&panels, output + i * PANEL, sums[i], out + row * panels.outputs);
    }
}

KERNEL_INLINE void score_panels_as(shoal_type type, const shoal_rows *rows,
                                   const shoal_affine_panels *panels, double *out) {
    if (!rows->starts)
        score_dense_panels(type, *rows, *panels, out);
    for (int64_t output = 0; rows->starts && output < panels->outputs; output += 2 * PANEL)
        if (output + PANEL < panels->outputs)
            score_sparse_panels(type, *rows, *panels, output, 2, out);
        else
            score_sparse_panels(type, *rows, *panels, output, 1, out);
}

static void score_panels(const shoal_rows *rows, const shoal_affine_panels *panels, double *out) {
    if (rows->type == SHOAL_FLOAT32)
        score_panels_as(SHOAL_FLOAT32, rows, panels, out);
    else
        score_panels_as(SHOAL_FLOAT64, rows, panels, out);
}

KERNEL_INLINE void add_some_rows(shoal_type type, const shoal_rows *rows, int64_t first, int count,
                                 const double *restrict origin, const double *restrict amounts,
                                 double *restrict sums) {
    const void *restrict values = rows->values;
    const int64_t columns = rows->columns;
    for (int64_t column = 0; column < columns; column++)
        for (int i = 0; i < count; i++)
            sums[column] +=
                amounts[first + i] * (load_one(values, type, (first + i) * columns + column) -
                                      (origin ? origin[column] : 0));
}

KERNEL_INLINE void add_rows_as(shoal_type type, const shoal_rows *rows, const double *origin,
                               const double *amounts, double *sums) {
    int64_t first = 0;
    for (; first + ROWS <= rows->count; first += ROWS)
        add_some_rows(type, rows, first, ROWS, origin, amounts, sums);
    for (; first < rows->count; first++)
        add_some_rows(type, rows, first, 1, origin, amounts, sums);
}

static void add_rows(const shoal_rows *rows, const double *origin, const double *amounts,
                     double *sums) {
    if (rows->type == SHOAL_FLOAT32)
        add_rows_as(SHOAL_FLOAT32, rows, origin, amounts, sums);
    else
        add_rows_as(SHOAL_FLOAT64, rows, origin, amounts, sums);
}

SHOAL_DEFINE_KERNELS(affine) = {.score = score, .score_panels = score_panels, .add_rows = add_rows};
