/* Turns lists of neighbours into predictions. The targets are sharded with the rows, so a batch's
 * ballots go round the ranks once, and each fills in those of its own rows. */
#include "algorithms/neighbors/knn.h"
#include "algorithms/neighbors/ring.h"
#include "algorithms/votes.h"

typedef struct ballot {
    int64_t row, row_number;
    double target, weight;
} ballot;

typedef struct election {
    shoal_world *world;
    const shoal_knn_model *model;
    shoal_prediction *prediction;
    ballot *ballots, *spare;
} election;

static void fill_own(const shoal_knn_model *model, ballot *ballots, int64_t count) {
    for (ballot *next = ballots; next < ballots + count; next++) {
        const int64_t row = next->row - model->rows.first;
        if (row < 0 || row >= model->rows.local)
            continue;
        next->row_number = model->numbered_rows.global ? model->row_numbers[row] : next->row;
        next->target = model->targets[row];
        next->weight = model->weighted_rows.global ? model->weights[row] : 1;
    }
}

static void collect_ballots(election *self, const shoal_neighbor *neighbors, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        self->ballots[i].row = neighbors[i].row;
    for (int step = 0; step < self->world->size; step++) {
        fill_own(self->model, self->ballots, count);
        if (self->world->size == 1)
            return;
        ballot *out = self->ballots;
        const int64_t leaving = count;
        shoal_pass_on(self->world, &leaving, sizeof leaving, &count);
        shoal_pass_on(self->world, out, (size_t)leaving * sizeof *out, self->spare);
        self->ballots = self->spare;
        self->spare = out;
    }
}

static double distance_of(const shoal_knn_model *model, shoal_neighbor neighbor) {
    return model->metric == SHOAL_COSINE ? neighbor.square / 2 : sqrt(neighbor.square);
}

/* Votes by distance are relative to the nearest, so they cannot overflow. If that one is at
 * distance 0, only such rows vote. */
static double weigh_ballots(const shoal_knn_model *model, const shoal_neighbor *list,
                            ballot *ballots) {
    const double nearest = distance_of(model, list[0]);
    double total = 0;
    for (int64_t i = 0; i < model->neighbors; i++) {
        if (model->vote == SHOAL_DISTANCE_VOTE && distance_of(model, list[i]) > nearest)
            ballots[i].weight *= nearest / distance_of(model, list[i]);
        total += ballots[i].weight;
    }
    return total;
}

static void count_ballots(const election *self, int64_t row, const shoal_neighbor *list,
                          ballot *ballots) {
    const shoal_knn_model *model = self->model;
    const shoal_prediction *out = self->prediction;
    const int64_t k = model->neighbors, classes = model->class_count;
    const double total = weigh_ballots(model, list, ballots);
    for (int64_t i = 0; out->neighbors && i < k; i++) {
        out->neighbors[row * k + i] = ballots[i].row_number;
        out->distances[row * k + i] = distance_of(model, list[i]);
    }
    if (!classes) {
        double sum = 0, safer = 0;
        for (int64_t i = 0; i < k; i++)
            sum += ballots[i].weight * ballots[i].target;
        for (int64_t i = 0; !isfinite(sum) && i < k; i++)
            safer += ballots[i].weight / total * ballots[i].target;
        out->numbers[row] = isfinite(sum) ? sum / total : safer;
        return;
    }
    double *shares = out->probability + row * classes;
    for (int64_t i = 0; i < k; i++)
        shares[(int64_t)ballots[i].target] += ballots[i].weight;
    for (int64_t i = 0; i < classes; i++)
        shares[i] /= total;
    out->labels[row] = shoal_likeliest_class(shares, classes);
}

shoal_status shoal_vote_by_neighbors(shoal_arena *arena, const void *learned,
                                     const shoal_table *table, shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_knn_model *model = learned;
    const int64_t rows = table->rows.local, k = model->neighbors;
    if (model->class_count) {
        prediction->labels = SHOAL_NEW(arena, int32_t, rows);
        prediction->probability = SHOAL_NEW(arena, double, rows * model->class_count);
    } else {
        prediction->numbers = SHOAL_NEW(arena, double, rows);
    }
    if (prediction->wants_neighbors) {
        prediction->neighbors = SHOAL_NEW(arena, int64_t, rows * k);
        prediction->distances = SHOAL_NEW(arena, double, rows *k);
        prediction->neighbor_count = k;
    }
    const shoal_ring_task task = {model->points.own, model->rows, k, model->metric == SHOAL_COSINE,
                                  table};
    shoal_ring *ring = NULL;
    TRY(shoal_new_ring(scratch, &task, &ring));
    election self = {arena->world, model, prediction,
                     .ballots = SHOAL_NEW(scratch, ballot, shoal_ring_room(ring) * k),
                     .spare = SHOAL_NEW(scratch, ballot, shoal_ring_room(ring) * k)};
    TRY(shoal_agree(arena->world));
    for (shoal_neighbor_batch batch; shoal_next_neighbors(ring, &batch);) {
        collect_ballots(&self, batch.lists, batch.count * k);
        for (int64_t i = 0; i < batch.count; i++)
            count_ballots(&self, batch.first + i, batch.lists + i * k, self.ballots + i * k);
    }
    return shoal_agree(arena->world);
}
