#include "algorithms/svm/linear/newton.h"

#include <string.h>

enum { MOST_PRODUCTS = 500 };

shoal_newton shoal_new_newton(shoal_arena *arena, const shoal_design *x) {
    return (shoal_newton){.x = x,
                          .free = shoal_new_valued_rows(arena, x),
                          .stiffness = SHOAL_NEW(arena, double, x->most_listed),
                          .descent = SHOAL_NEW(arena, double, x->columns),
                          .direction = SHOAL_NEW(arena, double, x->columns),
                          .diagonal = SHOAL_NEW(arena, double, x->columns),
                          .scaled = SHOAL_NEW(arena, double, x->columns),
                          .search = SHOAL_NEW(arena, double, x->columns),
                          .image = SHOAL_NEW(arena, double, x->columns)};
}

static void apply_hessian(shoal_newton *self) {
    const shoal_valued_rows *rows = &self->free;
    shoal_design_multiply(self->x, self->search, rows);
    const double mean = shoal_listed_mean(self->x, rows, self->stiffness);
    for (int64_t i = 0; i < rows->count; i++)
        rows->values[i] = self->stiffness[i] * (rows->values[i] - mean);
    shoal_design_sum(self->x, rows, false, self->image);
    for (int64_t column = 0; column < self->x->columns; column++)
        self->image[column] += self->search[column];
}

/* Few dense rows leave most of the Hessian's eigenvalues at 1, and scaling would scatter those.
 * In haste, the free rows are taken to vary as the whole table does. */
static void find_diagonal(shoal_newton *self, bool is_hasty) {
    const shoal_design *x = self->x;
    if (!x->is_sparse && shoal_total(x->world, self->free.count) < 2 * x->columns) {
        memset(self->diagonal, 0, (size_t)x->columns * sizeof(double));
        return;
    }
    if (is_hasty) {
        const double stiffness = shoal_listed_weight(x, &self->free, self->stiffness);
        for (int64_t column = 0; column < x->columns; column++)
            self->diagonal[column] = stiffness * x->profile[column].variance;
        return;
    }
    memcpy(self->free.values, self->stiffness, (size_t)self->free.count * sizeof(double));
    shoal_design_sum(x, &self->free, true, self->diagonal);
}

/* Gives the residual's squared length in the preconditioner's measure. */
static double precondition(shoal_newton *self) {
    for (int64_t column = 0; column < self->x->columns; column++)
        self->scaled[column] = self->descent[column] / (1 + self->diagonal[column]);
    return shoal_column_dot(self->x, self->scaled, self->descent);
}

void shoal_find_direction(shoal_newton *self, double forcing, bool is_hasty) {
    const int64_t columns = self->x->columns;
    find_diagonal(self, is_hasty);
    double square = precondition(self), step = 1;
    const double goal = forcing * forcing * square;
    memset(self->direction, 0, (size_t)columns * sizeof(double));
    memcpy(self->search, self->scaled, (size_t)columns * sizeof(double));
    for (int product = 0; product < MOST_PRODUCTS && square > goal; product++) {
        apply_hessian(self);
        step = square / shoal_column_dot(self->x, self->search, self->image);
        for (int64_t column = 0; column < columns; column++) {
            self->direction[column] += step * self->search[column];
            self->descent[column] -= step * self->image[column];
        }
        const double next = precondition(self), kept = next / square;
        for (int64_t column = 0; column < columns; column++)
            self->search[column] = self->scaled[column] + kept * self->search[column];
        square = next;
    }
    /* The next search is known, and only its length would take a product. Too short is safer. */
    for (int64_t column = 0; is_hasty && column < columns; column++)
        self->direction[column] += 0.8 * step * self->search[column];
}
