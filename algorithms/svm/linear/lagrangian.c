#include "algorithms/svm/linear/lagrangian.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 500, HASTY_STEPS = 10, FEW_STEPS = 4, MOST_PROBES = 60 };

shoal_status shoal_open_lagrangian(shoal_arena *arena, const shoal_design *x,
                                   shoal_lagrangian *self) {
    const int64_t room = x->most_listed + SHOAL_HINGE_PADDING;
    *self = (shoal_lagrangian){.x = x,
                               .members = shoal_new_valued_rows(arena, x),
                               .hinge = {.bounds = SHOAL_NEW(arena, double, room),
                                         .residuals = SHOAL_NEW(arena, double, room),
                                         .multipliers = SHOAL_NEW(arena, double, room)},
                               .shares = SHOAL_NEW(arena, double, room),
                               .dual_slopes = SHOAL_NEW(arena, double, x->columns),
                               .summed_shares = SHOAL_NEW(arena, double, room),
                               .changed = shoal_new_valued_rows(arena, x),
                               .newton = shoal_new_newton(arena, x)};
    return shoal_agree(arena->world);
}

/* A line through the present point. Along it, the penalty's derivative is slope + step x
 * curvature, and the members' scores rise by step x changes. */
typedef struct line {
    const double *changes;
    double slope, curvature;
    double step;      /* a first guess */
    double reach;     /* how far to look where the objective is straight */
    double tolerance; /* for the derivative, as a share of its terms' sizes */
    double enough;    /* or outright */
} line;

/* Moves the residuals to the line's minimum and gives the step. The derivative is piecewise linear,
 * so Newton's method within a bracket finds its root in a few probes. */
static double follow(shoal_lagrangian *self, line along) {
    const shoal_design *x = self->x;
    const int64_t *starts = self->members.starts;
    double low = -HUGE_VAL, high = HUGE_VAL, step = along.step;
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        for (int64_t block = 0; block < x->blocks; block++)
            SHOAL_KERNELS(hinge)->probe(&self->hinge, starts[block], starts[block + 1],
                                        along.changes, step, shoal_block_sum_next(x->scalars));
        const double *sums = shoal_block_sum_total(x->scalars);
        const double slope = along.slope + step * along.curvature - sums[SHOAL_PULL];
        if (!(fabs(slope) > along.enough + along.tolerance * sums[SHOAL_PULL_SIZE]))
            break;
        *(slope < 0 ? &low : &high) = step;
        double next = step - slope / (along.curvature + sums[SHOAL_CURVATURE]);
        if (next == step)
            break;
        if (!(next > low && next < high))
            next = isfinite(high - low) ? low / 2 + high / 2
                                        : step - copysign(along.reach + fabs(step), slope);
        step = next;
    }
    for (int64_t i = 0; step != 0 && i < self->members.count; i++)
        self->hinge.residuals[i] -= along.changes ? step * along.changes[i] : step;
    return step;
}

/* Gives the number of free rows. */
static double find_shares(shoal_lagrangian *self) {
    const shoal_design *x = self->x;
    const int64_t *starts = self->members.starts;
    for (int64_t block = 0; block < x->blocks; block++)
        SHOAL_KERNELS(hinge)->assess(&self->hinge, starts[block], starts[block + 1], self->shares,
                                     shoal_block_sum_next(x->scalars));
    const double *sums = shoal_block_sum_total(x->scalars);
    self->objective = shoal_column_dot(x, self->slopes, self->slopes) / 2 + sums[SHOAL_HINGE_LOSS];
    self->slackness = sums[SHOAL_SLACKNESS];
    self->dual_gain = sums[SHOAL_DUAL_GAIN];
    return sums[SHOAL_FREE_ROWS];
}

/* With no free rows a whole range of intercepts is best. At its ends a step has no room, and a
 * prediction favours one class, so this takes its middle. */
static void centre_level(shoal_lagrangian *self) {
    const shoal_hinge *hinge = &self->hinge;
    double room[2] = {HUGE_VAL, HUGE_VAL}; /* to rise, and to fall */
    for (int64_t i = 0; i < self->members.count; i++) {
        const double share = round(self->shares[i]);
        const double kink = hinge->residuals[i] + hinge->width * (hinge->multipliers[i] - share);
        const double least = hinge->is_two_sided || hinge->bounds[i] < 0 ? -1 : 0;
        if (fabs(share - self->shares[i]) > 1e-9)
            room[0] = room[1] = 0;
        if (share > least)
            room[0] = fmin(room[0], kink - (share > 0 ? hinge->epsilon : -hinge->epsilon));
        if (share < (hinge->is_two_sided ? 1 : least + 1))
            room[1] = fmin(room[1], (share < 0 ? -hinge->epsilon : hinge->epsilon) - kink);
    }
    SHOAL_ALLREDUCE(self->x->world, room, 2, SHOAL_LEAST);
    const double rise = (room[0] - room[1]) / 2;
    if (!isfinite(rise) || room[0] + room[1] <= 0)
        return;
    self->level += rise;
    for (int64_t i = 0; i < self->members.count; i++)
        hinge->residuals[i] -= rise;
    find_shares(self);
}

/* The best intercept makes the coefficients sum to 0, so they are feasible for the dual. Rounding
 * may leave one row barely free. */
static void assess(shoal_lagrangian *self) {
    self->level += follow(self, (line){.reach = self->hinge.width, .tolerance = 1e-11});
    if (find_shares(self) <= 1)
        centre_level(self);
}

/* Without branches: every row is written, and the count moves past those that belong. */
static void list_free_and_changed(shoal_lagrangian *self) {
    const shoal_valued_rows *members = &self->members;
    shoal_valued_rows *changed = &self->changed, *free_rows = &self->newton.free;
    const double steepness = 1 / self->hinge.width;
    int64_t changes = 0, frees = 0;
    for (int64_t block = 0; block < self->x->blocks; block++) {
        for (int64_t i = members->starts[block]; i < members->starts[block + 1]; i++) {
            const double share = self->shares[i], bound = fabs(self->hinge.bounds[i]);
            const double change = share - self->summed_shares[i];
            self->summed_shares[i] = share;
            changed->rows[changes] = free_rows->rows[frees] = members->rows[i];
            changed->values[changes] = bound * change;
            self->newton.stiffness[frees] = bound * steepness;
            changes += fabs(change) > 0;
            frees += (fabs(share) > 0) & (fabs(share) < 1);
        }
        changed->starts[block + 1] = changes;
        free_rows->starts[block + 1] = frees;
    }
    changed->count = changes;
    free_rows->count = frees;
}

/* The duality gap is the slackness plus half the gradient's squared length. */
static void find_gradient(shoal_lagrangian *self) {
    double *descent = self->newton.descent;
    list_free_and_changed(self);
    shoal_design_sum(self->x, &self->changed, false, descent);
    for (int64_t column = 0; column < self->x->columns; column++) {
        self->dual_slopes[column] += descent[column];
        descent[column] = self->dual_slopes[column] - self->slopes[column];
    }
    const double gap = self->slackness + shoal_column_dot(self->x, descent, descent) / 2;
    self->gap = self->objective == 0 ? 0 : gap / self->objective;
}

/* Minus the mean change in the free rows' scores. */
static double level_change(shoal_lagrangian *self) {
    const shoal_valued_rows *members = &self->members, *free_rows = &self->newton.free;
    for (int64_t i = 0, next = 0; next < free_rows->count; i++) {
        free_rows->values[next] = members->values[i];
        next += members->rows[i] == free_rows->rows[next];
    }
    return -shoal_listed_mean(self->x, free_rows, self->newton.stiffness);
}

static bool is_slackness_small(const shoal_lagrangian *self) {
    return self->slackness <= 0.7 * self->tolerance * self->objective;
}

/* A rough direction will do until only the gradient keeps the gap open. At first nearly all
 * rows are free and few will stay so, and the scaled gradient does as well as any. */
static double forcing(const shoal_lagrangian *self, int steps) {
    if (steps == 0)
        return 1;
    const double rough = steps < HASTY_STEPS ? 0.5 : 0.1;
    if (!is_slackness_small(self))
        return rough;
    const double slack = self->slackness / self->objective;
    return fmin(rough, fmax(0.03, sqrt((self->tolerance - slack) / (self->gap - slack)) / 2));
}

/* Gives about how much the smoothed objective fell. */
static double take_step(shoal_lagrangian *self, int steps) {
    const shoal_design *x = self->x;
    const double *direction = self->newton.direction;
    shoal_find_direction(&self->newton, forcing(self, steps), steps < HASTY_STEPS);
    shoal_design_multiply(x, direction, &self->members);
    const double rise = level_change(self);
    for (int64_t i = 0; i < self->members.count; i++)
        self->members.values[i] += rise;
    const double slope = shoal_column_dot(x, self->slopes, direction);
    const double fall = fabs(shoal_column_dot(x, self->dual_slopes, direction) - slope);
    const double step = follow(self, (line){.changes = self->members.values,
                                            .slope = slope,
                                            .curvature = shoal_column_dot(x, direction, direction),
                                            .step = 1,
                                            .reach = 1,
                                            .tolerance = 1e-14,
                                            .enough = fall / 20});
    for (int64_t column = 0; column < x->columns; column++)
        self->slopes[column] += step * direction[column];
    self->level += step * rise;
    return step * fall / 2;
}

/* The first hinge is wider where a high cost or large cells would make the rows too stiff for
 * Newton's method, and more so where few rows share many columns. */
static double first_width(shoal_lagrangian *self) {
    const shoal_design *x = self->x;
    const shoal_valued_rows *members = &self->members;
    for (int64_t i = 0; i < members->count; i++)
        members->values[i] = fabs(self->hinge.bounds[i]);
    const double bound = shoal_listed_mean(x, members, self->hinge.bounds);
    const double columns = (double)x->columns;
    const double rows = (double)shoal_max(1, shoal_total(x->world, members->count));
    const double crowding = fmax(1, columns * fmin(1, 8 * columns / rows));
    return fmax(self->target_range, bound * x->variance * crowding);
}

void shoal_start_hinge(shoal_lagrangian *self) {
    const shoal_valued_rows *members = &self->members;
    shoal_hinge *hinge = &self->hinge;
    self->level = shoal_listed_mean(self->x, members, hinge->bounds);
    for (int64_t i = 0; i < members->count; i++) {
        hinge->residuals[i] = members->values[i] - self->level;
        members->values[i] = fabs(hinge->residuals[i]);
        hinge->multipliers[i] = self->summed_shares[i] = 0;
    }
    const double spread = shoal_listed_mean(self->x, members, hinge->bounds);
    self->target_range = 2 * (hinge->is_two_sided && spread > 1e-100 ? spread : 1);
    hinge->width = first_width(self);
    memset(self->dual_slopes, 0, (size_t)self->x->columns * sizeof(double));
    self->gap = (double)NAN;
    self->fall = HUGE_VAL;
    self->steps = self->renewed_at = 0;
}

/* New multipliers are due once a step gains less than they would. On an ill-conditioned problem a
 * step may fall far short, so later the gradient must agree. */
static bool are_multipliers_due(shoal_lagrangian *self, double fall, int steps) {
    if (!(fall < self->dual_gain) || is_slackness_small(self))
        return false;
    if (steps < HASTY_STEPS)
        return true;
    find_gradient(self);
    return self->gap * self->objective - self->slackness < 10 * self->dual_gain;
}

/* A narrower hinge speeds the multipliers and slows Newton's method, so it waits for that. */
static void renew_multipliers(shoal_lagrangian *self, int steps_since) {
    shoal_hinge *hinge = &self->hinge;
    memcpy(hinge->multipliers, self->shares, (size_t)self->members.count * sizeof(double));
    if (steps_since <= FEW_STEPS && hinge->width > 1e-6 * self->target_range)
        hinge->width *= hinge->width > self->target_range ? 0.3 : 0.6;
    assess(self);
}

bool shoal_step_hinge(shoal_lagrangian *self) {
    if (!isfinite(self->hinge.width))
        return false;
    assess(self);
    if (are_multipliers_due(self, self->fall, self->steps)) {
        renew_multipliers(self, self->steps - self->renewed_at);
        self->renewed_at = self->steps;
    }
    find_gradient(self);
    if (!(self->gap > self->tolerance && isfinite(self->gap)) || self->steps == MOST_STEPS)
        return false;
    self->fall = take_step(self, self->steps++);
    return true;
}

void shoal_list_lagrangian(shoal_state *state, shoal_lagrangian *self) {
    shoal_world *world = self->x->world;
    const int64_t own = self->members.count;
    shoal_partition members = {.global = shoal_total(world, own), .first = own, .local = own};
    shoal_totals_before(world, &members.first, 1);
    SHOAL_KEEP(state, "steps", &self->steps, 1);
    SHOAL_KEEP(state, "renewed_at", &self->renewed_at, 1);
    SHOAL_KEEP(state, "fall", &self->fall, 1);
    SHOAL_KEEP(state, "level", &self->level, 1);
    SHOAL_KEEP(state, "width", &self->hinge.width, 1);
    SHOAL_KEEP(state, "dual_slopes", self->dual_slopes, self->x->columns);
    SHOAL_KEEP_ROWS(state, "residuals", self->hinge.residuals, &members, 1);
    SHOAL_KEEP_ROWS(state, "multipliers", self->hinge.multipliers, &members, 1);
    SHOAL_KEEP_ROWS(state, "summed_shares", self->summed_shares, &members, 1);
}
