/* Greedy k-means++ (Arthur and Vassilvitskii 2007): draw candidates by their squared distance to
 * the centres so far, and take the one that lowers the cost most. The candidates fill one panel,
 * and float64 distances are found only for the rows that a candidate may win. Each rank tries
 * them on its own share of the sample, so a centre costs three small exchanges. Sparse
 * rows have no codes, and are measured against all the candidates. */
#include "algorithms/clusters/greedy.h"

#include "algorithms/distances/probes.h"
#include "algorithms/kernels/columns/rows.h"
#include "algorithms/kernels/distances/exact.h"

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
    shoal_world *world;
    shoal_partition share;
    shoal_rows rows;
    const double *weights;
    shoal_codes codes;
    double *square;     /* by row: to the nearest centre */
    float *radius;      /* at least its root */
    int64_t batch;      /* rows; it divides the partition's block */
    int64_t batches;    /* on all ranks */
    double *masses;     /* by batch: its cost, if it is this rank's, and otherwise 0 */
    double *running;    /* by batch: the cost up to its end */
    double *candidates; /* of dense rows, as is the panel */
    shoal_panels panel;
    shoal_probes probes; /* the candidates of sparse rows */
    offer *offers;
    int64_t offer_count;
} contest;

/* Until there is a centre, rows are drawn by their weights alone. */
static double mass_of(const contest *state, int64_t row) {
    return state->weights[row] * (isinf(state->square[row]) ? 1 : state->square[row]);
}

static void weigh_batch(contest *state, int64_t first) {
    double mass = 0;
    for (int64_t row = first; row < shoal_min(first + state->batch, state->rows.count); row++)
        mass += mass_of(state, row);
    state->masses[(state->share.first + first) / state->batch] = mass;
}

/* The first batch that ends beyond `target`, or else the last. */
static int64_t batch_at(const contest *state, double target) {
    int64_t low = 0, high = state->batches - 1;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (state->running[middle] > target)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Gives the total cost. Only a candidate's owner learns its local row; the others get -1. */
static double draw_candidates(contest *state, shoal_random *random, int64_t drawn[SHOAL_PANEL]) {
    double *running =
        memcpy(state->running, state->masses, (size_t)state->batches * sizeof(double));
    shoal_allreduce(state->world, running, state->batches, SHOAL_UINT64, SHOAL_OR);
    for (int64_t batch = 1; batch < state->batches; batch++)
        running[batch] += running[batch - 1];
    const double total = running[state->batches - 1];
    for (int64_t i = 0; i < SHOAL_PANEL; i++) {
        double target = total * shoal_random_uniform(random);
        const int64_t batch = batch_at(state, target);
        int64_t row = batch * state->batch - state->share.first;
        drawn[i] = -1;
        if (row < 0 || row >= state->rows.count)
            continue;
        target -= batch > 0 ? running[batch - 1] : 0;
        const int64_t last = shoal_min(row + state->batch, state->rows.count) - 1;
        for (; row < last && mass_of(state, row) <= target; row++)
            target -= mass_of(state, row);
        drawn[i] = row;
    }
    return total;
}

static void collect_offers(contest *state, int64_t first, unsigned candidates) {
    const int64_t count = shoal_min(BATCH_ROWS, state->rows.count - first);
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
    const shoal_rows batch = shoal_rows_slice(&state->rows, first, count);
    SHOAL_KERNELS(exact)->squared_distances(&batch, &matches, state->candidates, squares);
    for (int64_t i = 0; i < matches.count; i++)
        if (squares[i] < state->square[first + rows[i]])
            state->offers[state->offer_count++] =
                (offer){squares[i], (int32_t)(first + rows[i]), points[i]};
}

static void try_dense(contest *state, const shoal_coder *coder, const int64_t *drawn, int count) {
    const int64_t columns = state->rows.columns;
    const size_t row_bytes = shoal_dense_row_bytes(&state->rows);
    memset(state->candidates, 0, SHOAL_PANEL * row_bytes);
    for (int64_t i = 0; i < SHOAL_PANEL; i++)
        if (drawn[i] >= 0)
            memcpy(state->candidates + i * columns,
                   (const double *)state->rows.values + drawn[i] * columns, row_bytes);
    shoal_allreduce(state->world, state->candidates, SHOAL_PANEL * columns, SHOAL_UINT64, SHOAL_OR);
    shoal_encode_points(coder, state->candidates, NULL, SHOAL_PANEL, &state->panel);
    for (int64_t first = 0; first < state->rows.count; first += BATCH_ROWS)
        collect_offers(state, first, (1U << count) - 1);
}

static void try_sparse(contest *state, int64_t *drawn, int count) {
    _Static_assert((int)SHOAL_PROBES == (int)SHOAL_PANEL, "the candidates are one set of probes");
    for (int i = 0; i < count; i++)
        drawn[i] += drawn[i] >= 0 ? state->share.first : 0;
    SHOAL_ALLREDUCE(state->world, drawn, count, SHOAL_GREATEST);
    shoal_set_probes(&state->probes, drawn, count);
    for (int32_t row = 0; row < state->rows.count; row++) {
        double squares[SHOAL_PROBES];
        shoal_probe(&state->probes, &state->rows, row, squares);
        for (int32_t i = 0; i < count; i++)
            if (squares[i] < state->square[row])
                state->offers[state->offer_count++] = (offer){squares[i], row, i};
    }
}

/* Gains are integer shares of the total cost, so that the ranks' parts add up without rounding. */
static int32_t best_candidate(const contest *state, double total) {
    int64_t gains[SHOAL_PANEL] = {0};
    for (const offer *each = state->offers; each < state->offers + state->offer_count; each++) {
        const double gain = state->weights[each->row] * (state->square[each->row] - each->square);
        if (gain > 0)
            gains[each->candidate] += (int64_t)(gain / total * 0x1p62);
    }
    SHOAL_ALLREDUCE(state->world, gains, SHOAL_PANEL, SHOAL_ADD);
    int32_t best = 0;
    for (int32_t candidate = 1; candidate < SHOAL_PANEL; candidate++)
        best = gains[candidate] > gains[best] ? candidate : best;
    return best;
}

/* Offers are in order of row, so a batch is weighed when the last of its offers has been taken. */
static void take_candidate(contest *state, int32_t candidate, double *centre) {
    int64_t changed = -1;
    for (const offer *each = state->offers; each < state->offers + state->offer_count; each++) {
        if (each->candidate != candidate || each->square >= state->square[each->row])
            continue;
        const int64_t first = each->row & -state->batch;
        if (changed >= 0 && changed != first)
            weigh_batch(state, changed);
        changed = first;
        state->square[each->row] = each->square;
        state->radius[each->row] = shoal_root_above(each->square);
    }
    if (changed >= 0)
        weigh_batch(state, changed);
    const int64_t columns = state->rows.columns;
    const shoal_rows row =
        state->rows.starts
            ? shoal_rows_slice(&state->probes.source, state->probes.rows[candidate], 1)
            : shoal_rows_of_doubles(state->candidates + candidate * columns, 1, columns);
    SHOAL_KERNELS(rows)->widen(&row, NULL, centre, columns);
}

shoal_status shoal_choose_greedily(const shoal_clustering *clustering, const shoal_sample *sample,
                                   shoal_random *random, double *centres) {
    const int64_t count = sample->rows.local, columns = clustering->columns;
    const int64_t batch = shoal_min(BATCH_ROWS, sample->rows.block);
    const int64_t batches = shoal_pieces(sample->rows.global, batch);
    const bool is_sparse = sample->values.starts;
    const int64_t coded = is_sparse ? 0 : columns;
    SHOAL_SCRATCH(scratch, clustering->world);
    contest state = {
        .world = clustering->world,
        .share = sample->rows,
        .rows = shoal_rows_slice(&sample->values, is_sparse ? sample->rows.first : 0, count),
        .weights = sample->weights,
        .codes = shoal_new_codes(scratch, count, coded),
        .square = SHOAL_NEW(scratch, double, count),
        .radius = SHOAL_NEW(scratch, float, count),
        .batch = batch,
        .batches = batches,
        .masses = SHOAL_NEW(scratch, double, batches),
        .running = SHOAL_NEW(scratch, double, batches),
        .candidates = SHOAL_NEW(scratch, double, SHOAL_PANEL *coded),
        .panel = shoal_new_panels(scratch, SHOAL_PANEL, coded),
        .probes = shoal_new_probes(scratch, &sample->values),
        .offers = SHOAL_NEW(scratch, offer, SHOAL_PANEL * count)};
    TRY(shoal_agree(clustering->world));
    if (!is_sparse)
        shoal_encode_rows(&clustering->coder, &state.rows, &state.codes);
    for (int64_t row = 0; row < count; row++)
        state.square[row] = state.radius[row] = INFINITY;
    for (int64_t first = 0; first < count; first += batch)
        weigh_batch(&state, first);

    for (int64_t chosen = 0; chosen < clustering->clusters;) {
        int64_t drawn[SHOAL_PANEL];
        const double total = draw_candidates(&state, random, drawn);
        const int tried = chosen == 0 ? 1 : SHOAL_PANEL;
        state.offer_count = 0;
        if (is_sparse)
            try_sparse(&state, drawn, tried);
        else
            try_dense(&state, &clustering->coder, drawn, tried);
        take_candidate(&state, chosen == 0 ? 0 : best_candidate(&state, total),
                       centres + columns * chosen);
        chosen++;
        if (chosen > MANY_CENTRES && chosen < clustering->clusters)
            take_candidate(&state, best_candidate(&state, total), centres + columns * chosen++);
    }
    return SHOAL_OK;
}
