/* Coordinate descent (Friedman, Hastie and Tibshirani, 2010) finds which slopes are not 0, and
 * their signs. It crawls among correlated columns, so Newton steps on those slopes finish the job
 * (Lee, Battle, Raina and Ng, 2007). */
#include "algorithms/linear/lasso.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 1000, LEAST_SWEEPS = 10, MOST_NEWTON_STEPS = 8 };
static const double TOLERANCE = 1e-12;
static const double DAMPING = 1e-12; /* lets redundant columns be factorised */

typedef struct lasso {
    const shoal_least_squares *problem;
    int64_t columns;
    const double *gram;
    double *slopes;
    double *pull; /* X'y - X'X w */
    int64_t *active;
    double *square, *step;
} lasso;

static double curvature(const lasso *self, int64_t column) {
    return self->gram[column * self->columns + column] + self->problem->l2;
}

static void move(const lasso *self, int64_t column, double slope) {
    cblas_daxpy((int)self->columns, self->slopes[column] - slope,
                self->gram + column * self->columns, 1, self->pull, 1);
    self->slopes[column] = slope;
}

/* Gives whether any slope moved by more than rounding explains. */
static bool sweep(const lasso *self) {
    const shoal_least_squares *problem = self->problem;
    double largest = 0;
    double size = 0;
    for (int64_t column = 0; column < self->columns; column++) {
        if (problem->is_left_out[column])
            continue;
        const double old = self->slopes[column];
        const double bend = curvature(self, column);
        const double slope =
            shoal_shrink(self->pull[column] + (bend - problem->l2) * old, problem->l1 / 2) / bend;
        largest = fmax(largest, fabs(slope - old) * sqrt(bend));
        size = fmax(size, fabs(slope) * sqrt(bend));
        if (slope != old)
            move(self, column, slope);
    }
    return largest > TOLERANCE * size;
}

/* Heads for the optimum with the present signs. Gives true if a slope reached 0 on the way. */
static bool take_newton_step(const lasso *self) {
    const shoal_least_squares *problem = self->problem;
    int64_t count = 0;
    for (int64_t column = 0; column < self->columns; column++)
        if (self->slopes[column] != 0)
            self->active[count++] = column;
    for (int64_t j = 0; j < count; j++) {
        const int64_t column = self->active[j];
        const double slope = self->slopes[column];
        for (int64_t i = 0; i < j; i++)
            self->square[j * count + i] = self->gram[column * self->columns + self->active[i]];
        self->square[j * count + j] = curvature(self, column) * (1 + DAMPING);
        self->step[j] = self->pull[column] - problem->l2 * slope - copysign(problem->l1 / 2, slope);
    }
    const lapack_int n = (lapack_int)count;
    if (n == 0 || LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', n, 1, self->square, n, self->step, n) != 0)
        return false;
    double share = 1;
    int64_t stopper = -1;
    for (int64_t j = 0; j < count; j++) {
        const double to_zero = -self->slopes[self->active[j]] / self->step[j];
        if (to_zero > 0 && to_zero < share) {
            share = to_zero;
            stopper = j;
        }
    }
    for (int64_t j = 0; j < count; j++)
        move(self, self->active[j],
             j == stopper ? 0 : self->slopes[self->active[j]] + share * self->step[j]);
    return stopper >= 0;
}

bool shoal_solve_lasso(const shoal_least_squares *problem, const double *gram,
                       const double *moments, double *slopes) {
    SHOAL_SCRATCH(scratch, problem->fitting->world);
    const int64_t columns = problem->x.table->columns;
    const lasso self = {.problem = problem,
                        .columns = columns,
                        .gram = gram,
                        .slopes = memset(slopes, 0, (size_t)columns * sizeof *slopes),
                        .pull = SHOAL_NEW(scratch, double, columns),
                        .active = SHOAL_NEW(scratch, int64_t, columns),
                        .square = SHOAL_NEW(scratch, double, columns *columns),
                        .step = SHOAL_NEW(scratch, double, columns)};
    if (shoal_has_failed(scratch->world))
        return true;
    memcpy(self.pull, moments, (size_t)columns * sizeof *moments);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        /* The sweeps take about as long as the Newton steps. */
        for (int64_t done = 0; done < LEAST_SWEEPS + columns / 4; done++)
            if (!sweep(&self))
                return true;
        for (int done = 0; done < MOST_NEWTON_STEPS; done++)
            if (!take_newton_step(&self))
                break;
    }
    return false;
}
