/* Greedy k-means++ (Arthur and Vassilvitskii 2007): draw candidates by their squared distance to
 * the centres so far, and take the one that lowers the cost most. The candidates fill one panel,
 * and float64 distances are found only for the rows that a candidate may win. */
#include "algorithms/clusters/greedy.h"

#include "algorithms/kernels/exact.h"

#include <math.h>
#include <string.h>

/* With so many centres candidates seldom compete, and each panel supplies two. */
enum { MANY_CENTRES = 128, BATCH_ROWS = 256 };

/* A row that a candidate is nearer to than any centre. */
typedef struct offer {
    double square;
    int32_t row, candidate;
} offer;

typedef struct contest {
    const shoal_rows *sample;
    const double *weights;
    shoal_codes codes;
    double *square; /* by row: to the nearest centre */
    float *radius;  /* at least its root */
    double *running_mass;
    double *candidates;
    shoal_panels panel;
    offer *offers;
    int64_t offer_count;
} contest;

static void draw_candidates(contest *state, bool is_first, shoal_random *random) {
    const int64_t count = state->sample->count, columns = state->sample->columns;
    double total = 0;
    for (int64_t row = 0; row < count; row++) {
        total += state->weights[row] * (is_first ? 1 : state->square[row]);
        state->running_mass[row] = total;
    }
    for (int64_t i = 0; i < SHOAL_PANEL; i++) {
        const double target = total * shoal_random_uniform(random);
        int64_t low = 0, high = count - 1;
        while (low < high) {
            const int64_t middle = (low + high) / 2;
            if (state->running_mass[middle] > target)
                high = middle;
            else
                low = middle + 1;
        }
        memcpy(state->candidates + i * columns,
               (const double *)state->sample->values + low * columns,
               (size_t)columns * sizeof(double));
    }
}

static void collect_offers(contest *state, int64_t first, unsigned candidates) {
    const int64_t count = shoal_min(BATCH_ROWS, state->sample->count - first);
    uint16_t listed[BATCH_ROWS], marks[BATCH_ROWS], rows[BATCH_ROWS * SHOAL_PANEL];
    int32_t points[BATCH_ROWS * SHOAL_PANEL];
    double squares[BATCH_ROWS * SHOAL_PANEL];
    for (int i = 0; i < BATCH_ROWS; i++)
        listed[i] = i < count ? (uint16_t)i : 0;
    const shoal_row_list list = {shoal_codes_from(state->codes, first), listed, count};
    SHOAL_KERNELS(tiles)->mark_within(&list, &state->panel, 0, state->radius + first, marks);
    shoal_matches matches = {0, rows, points};
    for (int64_t i = 0; i < count; i++)
        for (unsigned bits = marks[i] & candidates; bits; bits &= bits - 1) {
            rows[matches.count] = (uint16_t)i;
            points[matches.count++] = __builtin_ctz(bits);
        }
    const shoal_rows batch = shoal_rows_slice(state->sample, first, count);
    SHOAL_KERNELS(exact)->squared_distances(&batch, &matches, state->candidates, squares);
    for (int64_t i = 0; i < matches.count; i++)
        if (squares[i] < state->square[first + rows[i]])
            state->offers[state->offer_count++] =
                (offer){squares[i], (int32_t)(first + rows[i]), points[i]};
}

static void accept_best(contest *state, double *centre) {
    double gains[SHOAL_PANEL] = {0};
    for (const offer *each = state->offers; each < state->offers + state->offer_count; each++)
        if (each->square < state->square[each->row])
            gains[each->candidate] +=
                state->weights[each->row] * (state->square[each->row] - each->square);
    int32_t best = 0;
    for (int32_t candidate = 1; candidate < SHOAL_PANEL; candidate++)
        best = gains[candidate] > gains[best] ? candidate : best;
    for (const offer *each = state->offers; each < state->offers + state->offer_count; each++)
        if (each->candidate == best && each->square < state->square[each->row]) {
            state->square[each->row] = each->square;
            state->radius[each->row] = shoal_root_above(each->square);
        }
    const int64_t columns = state->sample->columns;
    memcpy(centre, state->candidates + best * columns, (size_t)columns * sizeof(double));
}

void shoal_choose_greedily(const shoal_clustering *clustering, const shoal_rows *sample,
                           const double *weights, shoal_random *random, double *centres) {
    const int64_t count = sample->count, columns = sample->columns;
    SHOAL_SCRATCH(scratch, clustering->world);
    contest state = {.sample = sample,
                     .weights = weights,
                     .codes = shoal_new_codes(scratch, count, columns),
                     .square = SHOAL_NEW(scratch, double, count),
                     .radius = SHOAL_NEW(scratch, float, count),
                     .running_mass = SHOAL_NEW(scratch, double, count),
                     .candidates = SHOAL_NEW(scratch, double, SHOAL_PANEL *columns),
                     .panel = shoal_new_panels(scratch, SHOAL_PANEL, columns),
                     .offers = SHOAL_NEW(scratch, offer, SHOAL_PANEL * count)};
    if (shoal_has_failed(clustering->world))
        return;
    shoal_encode_rows(&clustering->coder, sample, &state.codes);
    for (int64_t row = 0; row < count; row++)
        state.square[row] = state.radius[row] = INFINITY;

    for (int64_t chosen = 0; chosen < clustering->clusters;) {
        draw_candidates(&state, chosen == 0, random);
        shoal_encode_points(&clustering->coder, state.candidates, NULL, SHOAL_PANEL, &state.panel);
        state.offer_count = 0;
        for (int64_t first = 0; first < count; first += BATCH_ROWS)
            collect_offers(&state, first, chosen == 0 ? 1 : UINT16_MAX);
        accept_best(&state, centres + columns * chosen++);
        if (chosen > MANY_CENTRES && chosen < clustering->clusters)
            accept_best(&state, centres + columns * chosen++);
    }
}
