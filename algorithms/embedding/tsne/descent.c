/* Momentum with a gain for each coordinate (van der Maaten and Hinton, 2008), at a learning rate of
 * rows / exaggeration (Belkina and others, 2019). */
#include "algorithms/embedding/tsne/descent.h"

#include "algorithms/embedding/tsne/gradient.h"
#include "mpi/messages.h"
#include "mpi/random.h"

#include <math.h>

enum { FIRST_RESEATING = 16 };

/* The exaggeration is held, and then fades, for these shares of the iterations. Fading tears fewer
 * groups apart than a sudden end, and leaves less to mend. */
static const double HELD_SHARE = 0.1, FADING_SHARE = 0.4;
static const float EXAGGERATION = 12, EARLY_MOMENTUM = 0.8f, MOMENTUM = 0.9f, LONGEST_STEP = 5;
static const float GAIN_RISE = 0.2f, GAIN_FALL = 0.8f, LEAST_GAIN = 0.01f;
static const float START_DEVIATION = 0.01f, JITTER = 1e-4f, LEAST_SPAN = 0.125f;

static void start_at_rest(int64_t rows, shoal_tsne_state *state) {
    for (int64_t at = 0; at < 2 * rows; at++) {
        state->places[at] *= START_DEVIATION;
        state->velocities[at] = 0;
        state->gains[at] = 1;
    }
}

/* Parts rows that coincide, which no force would. */
static void jitter(uint64_t seed, const shoal_partition *rows, shoal_tsne_state *state) {
    for (int64_t row = 0; row < rows->local; row++) {
        shoal_random random = shoal_random_stream(seed, SHOAL_FOR_ALGORITHM + (uint32_t)state->done,
                                                  (uint64_t)(rows->first + row));
        for (int64_t at = 2 * row; at < 2 * row + 2; at++)
            state->places[at] += JITTER * (float)shoal_random_normal(&random);
    }
}

/* Exaggeration shrinks a table without groups towards a point. Forces in so small a picture are
 * linear, so enlarging it changes nothing but the digits that are left. */
static void prevent_collapse(shoal_world *world, int64_t rows, shoal_tsne_state *state) {
    const shoal_box box = shoal_box_around(world, state->places, rows);
    if (box.span >= LEAST_SPAN || box.span == 0)
        return;
    const float factor = LEAST_SPAN / box.span;
    for (int64_t at = 0; at < 2 * rows; at++) {
        state->places[at] = (state->places[at] - box.low[at % 2] - box.sides[at % 2] / 2) * factor;
        state->velocities[at] *= factor;
    }
}

static void step(const shoal_tsne_state *state, const float *gradient, int64_t rows, float rate,
                 float momentum) {
    float *restrict places = state->places, *restrict velocities = state->velocities;
    float *restrict gains = state->gains;
    for (int64_t at = 0; at < 2 * rows; at++) {
        const float keeps_on = (float)(velocities[at] * gradient[at] < 0);
        gains[at] = keeps_on * (gains[at] + GAIN_RISE) +
                    (1 - keeps_on) * (gains[at] * GAIN_FALL + LEAST_GAIN);
        velocities[at] = momentum * velocities[at] - rate * gains[at] * gradient[at];
    }
    for (int64_t at = 0; at < 2 * rows; at += 2) {
        float *velocity = velocities + at;
        const float square = velocity[0] * velocity[0] + velocity[1] * velocity[1];
        if (square > LONGEST_STEP * LONGEST_STEP) {
            velocity[0] *= LONGEST_STEP / sqrtf(square);
            velocity[1] *= LONGEST_STEP / sqrtf(square);
        }
        places[at] += velocity[0];
        places[at + 1] += velocity[1];
    }
}

typedef struct descent {
    shoal_tsne_state *state;
    const shoal_partition *rows;
} descent;

static void list_descent(shoal_state *kept, void *context) {
    const descent *self = context;
    SHOAL_KEEP(kept, "done", &self->state->done, 1);
    SHOAL_KEEP_ROWS(kept, "places", self->state->places, self->rows, 2);
    SHOAL_KEEP_ROWS(kept, "velocities", self->state->velocities, self->rows, 2);
    SHOAL_KEEP_ROWS(kept, "gains", self->state->gains, self->rows, 2);
}

/* Each pass measures the places that the step before it left. */
shoal_status shoal_descend_tsne(shoal_fitting *fitting, const shoal_edges *edges,
                                int64_t iterations, shoal_tsne_state *state) {
    shoal_world *world = fitting->world;
    const shoal_partition *rows = &edges->rows;
    SHOAL_SCRATCH(scratch, world);
    float *gradient = SHOAL_NEW(scratch, float, 2 * rows->local);
    shoal_tsne_objective objective;
    TRY(shoal_new_tsne_objective(scratch, edges, &objective));
    const shoal_resumable work = {"tsne", list_descent, &(descent){state, rows}};
    TRY(shoal_resume(fitting->checkpoints, &work, NULL));
    const int64_t held = llround(HELD_SHARE * (double)iterations), first = state->done;
    const int64_t faded = held + 1 + llround(FADING_SHARE * (double)iterations);
    if (first == 0)
        start_at_rest(rows->local, state);
    for (int64_t reseating = first;;) {
        if (state->done == 0 || state->done == held || state->done == faded)
            jitter(fitting->seed, rows, state);
        prevent_collapse(world, rows->local, state);
        if (state->done == reseating) {
            TRY(shoal_reseat_rows(&objective, state->places));
            reseating = shoal_max(2 * reseating, FIRST_RESEATING);
        }
        const float strength = (float)(faded - state->done) / (float)(faded - held);
        const float exaggeration = powf(EXAGGERATION, fminf(fmaxf(strength, 0), 1));
        double divergence = 0;
        TRY(shoal_tsne_gradient(&objective, state->places, exaggeration, gradient, &divergence));
        if (state->done > 0) {
            shoal_record_add(&fitting->history, "divergence", divergence);
            shoal_progress(world, "iterations", state->done, iterations);
        }
        if (state->done == iterations) {
            shoal_record_add(&fitting->metrics, "divergence", divergence);
            return shoal_agree(world);
        }
        step(state, gradient, rows->local, (float)rows->global / exaggeration,
             state->done < held ? EARLY_MOMENTUM : MOMENTUM);
        state->done++;
        TRY(shoal_offer_checkpoint(fitting->checkpoints, &work));
    }
}
