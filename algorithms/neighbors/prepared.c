#include "algorithms/neighbors/prepared.h"

#include "algorithms/kernels/columns/rows.h"

#include <math.h>
#include <string.h>

shoal_prepared shoal_new_prepared(shoal_arena *arena, shoal_row_form form, int64_t rows,
                                  int64_t values) {
    shoal_prepared self = {
        .form = form,
        .rows = {.columns = form.columns + (form.is_angular ? 2 : 0),
                 .type = form.is_sparse || form.is_angular ? SHOAL_FLOAT64 : form.type}};
    self.rows.values = self.values =
        shoal_allocate(arena, form.is_sparse ? values : rows * self.rows.columns,
                       shoal_type_bytes(self.rows.type));
    if (form.is_sparse) {
        self.rows.starts = self.starts = SHOAL_NEW(arena, int64_t, rows + 1);
        self.rows.indices = self.indices = SHOAL_NEW(arena, int32_t, values);
    }
    return self;
}

/* Dividing by the largest value first avoids overflow, and gives multiples of a row the same bits.
 * False for a row of zeros. */
static bool normalise(double *values, int64_t count) {
    double largest = 0, square = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    if (largest == 0)
        return false;
    for (int64_t i = 0; i < count; i++)
        values[i] /= largest;
    for (int64_t i = 0; i < count; i++)
        square += values[i] * values[i];
    const double scale = 1 / sqrt(square);
    for (int64_t i = 0; i < count; i++)
        values[i] *= scale;
    return true;
}

static void append_sparse(shoal_prepared *self, const shoal_rows *row) {
    double *values = self->values;
    const int64_t start = self->starts[self->rows.count];
    int64_t end = start;
    for (int64_t at = shoal_row_start(row, 0); at < shoal_row_start(row, 1); at++)
        if (shoal_value_at(row, at) != 0) {
            self->indices[end] = row->starts ? row->indices[at] : (int32_t)at;
            values[end++] = shoal_value_at(row, at);
        }
    if (self->form.is_angular && !normalise(values + start, end - start)) {
        self->indices[end] = (int32_t)row->columns + self->form.is_query;
        values[end++] = 1;
    }
    self->starts[self->rows.count + 1] = end;
}

static void append_angular(const shoal_prepared *self, const shoal_rows *row) {
    double *values = (double *)self->values + self->rows.count * self->rows.columns;
    SHOAL_KERNELS(rows)->widen(row, NULL, values, self->rows.columns);
    values[row->columns + self->form.is_query] = normalise(values, row->columns) ? 0 : 1;
    values[row->columns + !self->form.is_query] = 0;
}

static void append_dense(const shoal_prepared *self, const shoal_rows *rows) {
    const size_t row_bytes = shoal_dense_row_bytes(&self->rows);
    void *to = (char *)self->values + (size_t)self->rows.count * row_bytes;
    if (!rows->starts)
        memcpy(to, rows->values, (size_t)rows->count * row_bytes);
    else if (rows->type == SHOAL_FLOAT32)
        SHOAL_KERNELS(rows)->narrow(rows, NULL, to, rows->columns);
    else
        SHOAL_KERNELS(rows)->widen(rows, NULL, to, rows->columns);
}

void shoal_prepare_rows(shoal_prepared *prepared, const shoal_rows *rows, int64_t first,
                        int64_t count) {
    if (!prepared->form.is_sparse && !prepared->form.is_angular) {
        const shoal_rows some = shoal_rows_slice(rows, first, count);
        append_dense(prepared, &some);
        prepared->rows.count += count;
        return;
    }
    for (int64_t i = 0; i < count; i++, prepared->rows.count++) {
        const shoal_rows row = shoal_rows_slice(rows, first + i, 1);
        if (prepared->form.is_sparse)
            append_sparse(prepared, &row);
        else
            append_angular(prepared, &row);
    }
}
