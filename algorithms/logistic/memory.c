#include "algorithms/logistic/memory.h"

#include <string.h>

enum { FEWEST_PAIRS = 4, PAIR_VALUES = 1 << 20 };

shoal_step_memory shoal_step_memory_new(shoal_arena *arena, const shoal_objective *objective,
                                        shoal_hessians *hessians) {
    const int64_t length = objective->outputs * objective->width;
    const int64_t room = shoal_max(FEWEST_PAIRS, shoal_min(SHOAL_MOST_PAIRS, PAIR_VALUES / length));
    return (shoal_step_memory){objective,
                               hessians,
                               length,
                               room,
                               .steps = SHOAL_RESERVE(arena, float, room *length),
                               .changes = SHOAL_RESERVE(arena, float, room *length),
                               .spare = SHOAL_NEW(arena, double, length)};
}

void shoal_list_step_memory(shoal_state *state, shoal_step_memory *self) {
    SHOAL_KEEP(state, "pairs", &self->count, 1);
    const int64_t held = shoal_min(self->count, self->room);
    SHOAL_KEEP(state, "pair_steps", self->steps, held * self->length);
    SHOAL_KEEP(state, "pair_changes", self->changes, held * self->length);
    SHOAL_KEEP(state, "pair_products", self->products, held);
}

static double dot(const float *a, const double *b, int64_t length) {
    double parts[8] = {0}, sum = 0;
    int64_t at = 0;
    for (; at + 8 <= length; at += 8)
        for (int i = 0; i < 8; i++)
            parts[i] += (double)a[at + i] * b[at + i];
    for (; at < length; at++)
        sum += (double)a[at] * b[at];
    for (int i = 0; i < 8; i++)
        sum += parts[i];
    return sum;
}

static void add_multiple(double factor, const float *values, const bool *is_free, int64_t length,
                         double *sum) {
    if (is_free)
        for (int64_t i = 0; i < length; i++)
            sum[i] += factor * is_free[i] * (double)values[i];
    else
        for (int64_t i = 0; i < length; i++)
            sum[i] += factor * (double)values[i];
}

void shoal_remember_step(shoal_step_memory *self, const double *from, const double *to,
                         const double *gradient_from, const double *gradient_to) {
    const int64_t place = self->count++ % self->room, length = self->length;
    float *step = self->steps + place * length, *change = self->changes + place * length;
    for (int64_t i = 0; i < length; i++) {
        step[i] = (float)(to[i] - from[i]);
        self->spare[i] = gradient_to[i] - gradient_from[i];
        change[i] = (float)self->spare[i];
    }
    self->products[place] = dot(step, self->spare, length);
}

/* Adding one vector to every class's coefficients changes no probability, and at the optimum of an
 * L2 penalty they add up to 0. The blocks do not know that, so steps are kept to that subspace. */
static void centre_classes(const shoal_objective *objective, double *vector) {
    const int64_t outputs = objective->outputs, width = objective->width;
    for (int64_t column = 0; outputs > 1 && column < width; column++) {
        double sum = 0;
        for (int64_t output = 0; output < outputs; output++)
            sum += vector[output * width + column];
        for (int64_t output = 0; output < outputs; output++)
            vector[output * width + column] -= sum / (double)outputs;
    }
}

static void precondition(const shoal_step_memory *self, const bool *is_free, double *vector) {
    shoal_hessians_solve(self->hessians, is_free, vector);
    if (!is_free)
        centre_classes(self->objective, vector);
}

/* The free part of a pair's change, in the spare vector. */
static double *free_change(const shoal_step_memory *self, int64_t place, const bool *is_free) {
    memset(self->spare, 0, (size_t)self->length * sizeof *self->spare);
    add_multiple(1, self->changes + place * self->length, is_free, self->length, self->spare);
    return self->spare;
}

void shoal_memory_solve(shoal_step_memory *self, const bool *is_free, double *vector) {
    const int64_t length = self->length;
    double products[SHOAL_MOST_PAIRS], shares[SHOAL_MOST_PAIRS];
    int64_t places[SHOAL_MOST_PAIRS], used = 0;
    for (int64_t age = 1; age <= shoal_min(self->count, self->room); age++) {
        const int64_t place = places[used] = (self->count - age) % self->room;
        const float *step = self->steps + place * length;
        const double whole = self->products[place];
        products[used] = is_free ? dot(step, free_change(self, place, is_free), length) : whole;
        if (whole > 0 && products[used] > whole / 2) {
            shares[used] = dot(step, vector, length) / products[used];
            add_multiple(-shares[used++], self->changes + place * length, is_free, length, vector);
        }
    }
    precondition(self, is_free, vector);
    if (used) {
        precondition(self, is_free, free_change(self, places[0], is_free));
        const double square = dot(self->changes + places[0] * length, self->spare, length);
        const double scale = square > 0 ? products[0] / square : 1;
        for (int64_t i = 0; i < length; i++)
            vector[i] *= scale;
    }
    while (used-- > 0) {
        const int64_t first = places[used] * length;
        const double share = dot(self->changes + first, vector, length) / products[used];
        add_multiple(shares[used] - share, self->steps + first, is_free, length, vector);
    }
}
