#include "algorithms/logistic/solver.h"

#include <math.h>
#include <string.h>

enum { MOST_TRIALS = 20, MOST_ROUNDS = 3, MOST_IDLE_STEPS = 20, MOST_WARY_STEPS = 80 };

typedef shoal_logistic_solver solver;

static double l1_of(const solver *self, int64_t i) {
    return self->is_free ? self->objective->l1[i % self->objective->width] : 0;
}

/* The subgradient of least magnitude. */
static double slope_at(const solver *self, int64_t i) {
    const double l1 = l1_of(self, i), smooth = self->gradient[i];
    if (l1 == 0)
        return smooth;
    if (self->point[i] != 0)
        return smooth + copysign(l1, self->point[i]);
    return fabs(smooth) > l1 ? smooth - copysign(l1, smooth) : 0;
}

static double value_at(const solver *self, const double *point, double *gradient) {
    double value = shoal_objective_at(self->objective, point, gradient);
    for (int64_t i = 0; self->is_free && i < self->memory.length; i++)
        value += l1_of(self, i) * fabs(point[i]);
    return value;
}

/* Whether a coefficient would go to 0, or stay there, if it alone moved. */
static bool is_bound(const solver *self, int64_t i) {
    const int64_t width = self->objective->width;
    const double slope = slope_at(self, i), x = self->point[i];
    if (l1_of(self, i) == 0)
        return false;
    if (x == 0)
        return slope == 0;
    return x * slope >=
           x * x * shoal_hessians_diagonal(self->memory.hessians, i / width, i % width);
}

/* Holds at 0 the coefficients that the direction would move uphill from there. */
static bool hold_contrary(const solver *self) {
    bool has_any = false;
    for (int64_t i = 0; i < self->memory.length; i++)
        if (self->point[i] == 0 && self->direction[i] * slope_at(self, i) > 0 &&
            l1_of(self, i) > 0) {
            self->is_free[i] = false;
            has_any = true;
        }
    return has_any;
}

static void choose_direction(solver *self) {
    const int64_t length = self->memory.length;
    bool *is_free = self->is_free;
    for (int64_t i = 0; is_free && i < length; i++)
        is_free[i] = !is_bound(self, i);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        for (int64_t i = 0; i < length; i++)
            self->direction[i] = !is_free || is_free[i] ? -slope_at(self, i) : 0;
        shoal_memory_solve(&self->memory, is_free, self->direction);
        if (!is_free || !hold_contrary(self))
            break;
    }
    double fall = 0;
    for (int64_t i = 0; i < length; i++) {
        if (is_free && !is_free[i])
            self->direction[i] = -self->point[i];
        fall -= self->direction[i] * slope_at(self, i) / 2;
    }
    self->fall = fall;
}

static shoal_status estimate(solver *self) {
    self->estimated_at = self->steps;
    self->estimated_value = self->value;
    if (self->estimated_point)
        memcpy(self->estimated_point, self->point, (size_t)self->memory.length * sizeof(double));
    self->memory.count = 0;
    return shoal_hessians_estimate(self->memory.hessians, self->steps == 0);
}

shoal_status shoal_logistic_start(shoal_arena *arena, shoal_objective *objective,
                                  const double *intercepts, bool has_l1, uint64_t seed,
                                  solver *self) {
    const int64_t length = objective->outputs * objective->width;
    shoal_hessians *hessians;
    TRY(shoal_hessians_new(arena, objective, seed, &hessians));
    *self = (solver){.objective = objective,
                     .memory = shoal_step_memory_new(arena, objective, hessians),
                     .point = SHOAL_NEW(arena, double, length),
                     .gradient = SHOAL_NEW(arena, double, length),
                     .direction = SHOAL_NEW(arena, double, length),
                     .trial = SHOAL_NEW(arena, double, length),
                     .trial_gradient = SHOAL_NEW(arena, double, length),
                     .estimated_point = objective->curved ? SHOAL_NEW(arena, double, length) : NULL,
                     .is_free = has_l1 ? SHOAL_NEW(arena, bool, length) : NULL};
    TRY(shoal_agree(arena->world));
    for (int64_t output = 0; output < objective->outputs; output++)
        self->point[(output + 1) * objective->width - 1] = intercepts[output];
    self->lowest_value = self->value = value_at(self, self->point, self->gradient);
    TRY(estimate(self));
    choose_direction(self);
    return SHOAL_OK;
}

void shoal_list_logistic_solver(shoal_state *state, void *context) {
    solver *self = context;
    SHOAL_KEEP(state, "point", self->point, self->memory.length);
    SHOAL_KEEP(state, "steps", &self->steps, 1);
    SHOAL_KEEP(state, "estimated_at", &self->estimated_at, 1);
    SHOAL_KEEP(state, "estimated_value", &self->estimated_value, 1);
    if (self->estimated_point)
        SHOAL_KEEP(state, "estimated_point", self->estimated_point, self->memory.length);
    SHOAL_KEEP(state, "lowest_at", &self->lowest_at, 1);
    SHOAL_KEEP(state, "lowest_value", &self->lowest_value, 1);
    shoal_list_step_memory(state, &self->memory);
}

/* The Hessians are far larger than the point that they follow from. */
shoal_status shoal_logistic_recover(solver *self) {
    value_at(self, self->estimated_point ? self->estimated_point : self->point, self->gradient);
    TRY(shoal_hessians_estimate(self->memory.hessians, self->estimated_at == 0));
    self->value = value_at(self, self->point, self->gradient);
    choose_direction(self);
    return SHOAL_OK;
}

/* The stride at which a penalised coefficient reaches 0. */
static double crossing_of(const solver *self, int64_t i) {
    const bool may_cross = self->is_free && self->point[i] * self->direction[i] < 0;
    return may_cross && l1_of(self, i) > 0 ? -self->point[i] / self->direction[i] : HUGE_VAL;
}

/* Moves the trial point that far, and gives whether it gains enough. Where rounding hides the
 * gain, the slopes at the two ends tell it (Hager and Zhang, 2005). `share` is how much of the
 * stride a parabola would take. */
static bool try_stride(solver *self, double stride, double *value, double *share) {
    const int64_t length = self->memory.length;
    for (int64_t i = 0; i < length; i++)
        self->trial[i] =
            stride >= crossing_of(self, i) ? 0 : self->point[i] + stride * self->direction[i];
    *value = value_at(self, self->trial, self->trial_gradient);
    double slope = 0, bend = 0;
    for (int64_t i = 0; i < length; i++) {
        const double step = self->trial[i] - self->point[i];
        slope += step * slope_at(self, i);
        bend += step * (self->trial_gradient[i] - self->gradient[i]);
    }
    const double rise = *value - self->value;
    const double rows = (double)self->objective->design->table->rows.global;
    const double rounding = 1e-6 * self->value + (self->objective->outputs > 1 ? 1e-7 * rows : 0);
    *share = fmin(fmax(-slope / (2 * (rise - slope)), 0.1), 0.5);
    return slope < 0 &&
           (rise <= 1e-4 * slope || (rise <= rounding && bend > 0 && bend <= -1.8 * slope));
}

static void swap(double **a, double **b) {
    double *first = *a;
    *a = *b;
    *b = first;
}

static bool search_line(solver *self) {
    double longest = 0, largest = 0, first_crossing = HUGE_VAL;
    for (int64_t i = 0; i < self->memory.length; i++) {
        const double along = fabs(self->direction[i]), size = fabs(self->point[i]);
        const double crossing = crossing_of(self, i);
        longest = along > longest ? along : longest;
        largest = size > largest ? size : largest;
        first_crossing = crossing < first_crossing ? crossing : first_crossing;
    }
    /* A step that is not far beyond the coefficients themselves cannot overflow the scores. */
    double stride = fmin(1, (10 + 2 * largest) / longest);
    for (int trial = 0; self->fall > 0 && trial < MOST_TRIALS; trial++) {
        double value, share;
        if (try_stride(self, stride, &value, &share)) {
            shoal_remember_step(&self->memory, self->point, self->trial, self->gradient,
                                self->trial_gradient);
            swap(&self->point, &self->trial);
            swap(&self->gradient, &self->trial_gradient);
            self->value = value;
            self->steps++;
            return true;
        }
        stride = stride > first_crossing ? fmax(stride * share, first_crossing) : stride * share;
    }
    return false;
}

/* The Hessians are estimated anew once the steps have paid for it, if the point has moved much. */
static bool is_stale(const solver *self) {
    const double age = (double)(self->steps - self->estimated_at);
    const double cost = shoal_hessians_cost(self->memory.hessians);
    const bool has_moved_far = self->estimated_value - self->value > 0.02 * self->value;
    return age >= cost && (has_moved_far || age >= 4 * cost + 2 * SHOAL_MOST_PAIRS);
}

shoal_status shoal_logistic_step(solver *self, bool *has_moved) {
    *has_moved = search_line(self);
    if (!*has_moved && self->memory.count > 0) {
        self->value = value_at(self, self->point, self->gradient);
        TRY(estimate(self));
        choose_direction(self);
        *has_moved = search_line(self);
    }
    if (!*has_moved)
        return SHOAL_OK;
    if (self->value < self->lowest_value) {
        self->lowest_at = self->steps;
        self->lowest_value = self->value;
    }
    if (!self->objective->curved)
        TRY(shoal_hessians_estimate(self->memory.hessians, false));
    else if (is_stale(self))
        TRY(estimate(self));
    choose_direction(self);
    return SHOAL_OK;
}

/* The expected gain is believed only if no coefficient would move a score far. Otherwise a few
 * outliers may be giving all the curvature, which vanishes once they are fitted. Fitting vast ones
 * takes dozens of steps that show no gain. */
bool shoal_logistic_has_converged(const solver *self, double tolerance) {
    const int64_t width = self->objective->width;
    const double *reach = self->objective->design->reach;
    const bool is_wary = self->objective->has_outliers;
    bool is_near = self->fall <= tolerance * self->value;
    for (int64_t first = 0; is_near && first < self->memory.length; first += width)
        for (int64_t column = 0; column + 1 < width; column++)
            is_near &=
                fabs(self->direction[first + column]) * reach[column] < (is_wary ? 0.003 : 0.3);
    return is_near ||
           self->steps - self->lowest_at >= (is_wary ? MOST_WARY_STEPS : MOST_IDLE_STEPS);
}
