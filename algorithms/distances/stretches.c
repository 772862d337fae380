/* Neighbours among very wide dense points. The error of one code grows with the root of its
 * columns while distances draw together, so that it would rule out nothing. Here each stretch of a
 * row has its own code. By Minkowski's inequality the bound of tiles.h holds for the sum of their
 * scores, with the columns of one stretch and the root of the sum of the squared steps. */
#include "algorithms/distances/leaves.h"
#include "algorithms/distances/neighbors.h"
#include "algorithms/kernels/columns/rows.h"

#include <string.h>

enum {
    /* So many of each are scored together, in the cache. */
    BLOCK_QUERIES = 8 * SHOAL_SIFTED_QUERIES,
    BLOCK_POINTS = 4 * SHOAL_SIFTED_POINTS,
};

typedef struct stretcher {
    shoal_neighbor_task task;
    int64_t stretches;
    int64_t places; /* the points with their padding */
    const double *origin;
    shoal_panels panels; /* stretch x place */

    float *centred;
    shoal_codes codes; /* row x stretch */
    float *block_scores;
    double *scores; /* query x place */
    shoal_neighbor *likeliest;
} stretcher;

/* Gives how many rows from `first` it coded. */
static int64_t encode(const stretcher *self, const shoal_rows *rows, int64_t first, int64_t most) {
    const int64_t count = shoal_min(most, rows->count - first),
                  width = self->stretches * SHOAL_STRETCH;
    for (int64_t i = 0; i < count; i++) {
        const shoal_rows row = shoal_rows_slice(rows, first + i, 1);
        const shoal_codes own = shoal_codes_from(self->codes, i * self->stretches);
        SHOAL_KERNELS(rows)->narrow(&row, self->origin, self->centred, width);
        SHOAL_KERNELS(sift)->confine(self->centred, width);
        SHOAL_KERNELS(tiles)->encode(self->centred, self->stretches, SHOAL_STRETCH, &own);
    }
    return count;
}

int64_t shoal_stretches_bytes(const shoal_neighbor_task *task) {
    const int64_t code =
        shoal_round_up(task->points.columns, SHOAL_STRETCH) * (int64_t)sizeof(int16_t);
    return (task->points.count + BLOCK_QUERIES) * (code + BLOCK_QUERIES * (int64_t)sizeof(double));
}

static void *create(shoal_arena *arena, const shoal_neighbor_task *task) {
    stretcher *self = SHOAL_NEW(arena, stretcher, 1);
    if (!self)
        return NULL;
    const int64_t stretches = shoal_pieces(task->points.columns, SHOAL_STRETCH);
    const int64_t places = shoal_round_up(task->points.count, SHOAL_SIFTED_POINTS);
    *self =
        (stretcher){.task = *task,
                    .stretches = stretches,
                    .places = places,
                    .origin = shoal_typical_row(arena, &task->points),
                    .panels = shoal_new_sifted_panels(arena, stretches * places, SHOAL_STRETCH / 2),
                    .centred = SHOAL_NEW(arena, float, stretches *SHOAL_STRETCH),
                    .codes = shoal_new_codes(arena, BLOCK_QUERIES * stretches, SHOAL_STRETCH),
                    .block_scores = SHOAL_NEW(arena, float, (int64_t)BLOCK_QUERIES *BLOCK_POINTS),
                    .scores = SHOAL_NEW(arena, double, BLOCK_QUERIES *places),
                    .likeliest = SHOAL_NEW(arena, shoal_neighbor, task->k)};
    for (int64_t first = 0; !shoal_has_failed(arena->world) && first < task->points.count;
         first += SHOAL_PANEL) {
        const int64_t count = encode(self, &task->points, first, SHOAL_PANEL);
        for (int64_t stretch = 0; stretch < stretches; stretch++)
            for (int64_t i = 0; i < count; i++)
                shoal_place_code(shoal_code_at(&self->codes, i * stretches + stretch),
                                 stretch * places + first + i, &self->panels);
    }
    return self;
}

/* Adds one stretch's share to the scores of the coded queries and a block of points. */
static void add_scores(const stretcher *self, int64_t queries, int64_t stretch, int64_t first) {
    const int64_t place = stretch * self->places + first;
    const int64_t points = shoal_min(BLOCK_POINTS, self->places - first);
    shoal_panels panels = self->panels;
    panels.pairs += place * panels.codes.pairs;
    panels.steps += place;
    panels.squared_lengths += place;
    shoal_codes codes = shoal_codes_from(self->codes, stretch);
    codes.stride *= self->stretches;
    SHOAL_KERNELS(sift)->score(&codes, queries, &panels, points, self->block_scores);
    for (int64_t query = 0; query < queries; query++) {
        double *totals = self->scores + query * self->places + first;
        const float *shares = self->block_scores + query * points;
        for (int64_t i = 0; i < points; i++)
            totals[i] += (double)shares[i];
    }
}

/* The step and length that stand for all of a query's codes. */
static shoal_code whole_code(const stretcher *self, int64_t query) {
    double squared_step = 0, squared_length = 0;
    for (int64_t stretch = 0; stretch < self->stretches; stretch++) {
        const shoal_code *code = shoal_code_at(&self->codes, query * self->stretches + stretch);
        squared_step += (double)code->step * (double)code->step;
        squared_length += (double)code->squared_length;
    }
    return (shoal_code){.step = (float)sqrt(squared_step), .squared_length = (float)squared_length};
}

static double score_limit(const shoal_code *whole, const shoal_neighbor *list) {
    const float radius = shoal_root_above(list->square);
    return (double)shoal_score_limit(whole,
                                     SHOAL_KERNELS(sift)->reach(SHOAL_STRETCH / 2, whole, radius));
}

/* The k least scores go first, which leaves few others within the limit. */
static void recheck(const stretcher *self, const shoal_rows *queries, int64_t query,
                    shoal_neighbor *list) {
    const shoal_neighbor_task *task = &self->task;
    const double *scores = self->scores + query * self->places;
    for (int64_t i = 0; i < task->k; i++)
        self->likeliest[i] = SHOAL_NO_NEIGHBOR;
    for (int64_t point = 0; point < task->points.count; point++)
        shoal_offer_neighbor(self->likeliest, task->k, (shoal_neighbor){scores[point], point});
    const shoal_code whole = whole_code(self, query);
    double limit = score_limit(&whole, list);
    for (int pass = 0; pass < 2; pass++)
        for (int64_t point = 0; point < task->points.count; point++) {
            const shoal_neighbor scored = {scores[point], point};
            if (scored.square > limit || shoal_is_nearer(*self->likeliest, scored) != pass)
                continue;
            shoal_offer_neighbor(list, task->k,
                                 shoal_measure_neighbor(task, queries, query, point, list->square));
            limit = score_limit(&whole, list);
        }
}

static void search(void *index, const shoal_rows *queries, shoal_neighbor *lists) {
    const stretcher *self = index;
    for (int64_t first = 0; first < queries->count; first += BLOCK_QUERIES) {
        const int64_t count = encode(self, queries, first, BLOCK_QUERIES);
        const shoal_rows block = shoal_rows_slice(queries, first, count);
        memset(self->scores, 0, (size_t)(count * self->places) * sizeof *self->scores);
        for (int64_t place = 0; place < self->places; place += BLOCK_POINTS)
            for (int64_t stretch = 0; stretch < self->stretches; stretch++)
                add_scores(self, count, stretch, place);
        for (int64_t query = 0; query < count; query++)
            recheck(self, &block, query, lists + (first + query) * self->task.k);
    }
}

const shoal_neighbor_method shoal_stretches_method = {create, search};
