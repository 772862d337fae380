/* With p an edge's share of all weight, q = 1 / (1 + distance^2) and Z the sum of q over all pairs,
 *
 *     divergence = sum p log p - sum p log q + log Z
 *     gradient / 4 = sum (p q - q^2 / Z) (own place - other place) */
#include "algorithms/embedding/tsne/gradient.h"

#include "mpi/exact_sum.h"
#include "mpi/shared.h"

#include <math.h>
#include <string.h>

enum {
    MOST_EXACT_ROWS = 2500, /* up to here, visiting every pair costs little more than meshes */
    CURVE_BITS = 8,         /* for each axis */
    CURVE_CELLS = 1 << 2 * CURVE_BITS,
    LOG_BITS = 8, /* the rows' -weight x log q average less than 2 to this power */
};

static bool is_exact(const shoal_partition *rows) {
    return rows->global <= MOST_EXACT_ROWS;
}

static double entropy_of(shoal_world *world, const shoal_edges *edges) {
    const double total = 2 * (double)edges->rows.global;
    shoal_exact_sum sum = {0};
    for (int64_t row = 0; row < edges->rows.local; row++) {
        double own = 0;
        for (int64_t at = edges->starts[row]; at < edges->starts[row + 1]; at++)
            own += (double)(edges->weights[at] * logf(edges->weights[at]));
        shoal_exact_add(&sum, own);
    }
    return log(total) - shoal_exact_total(world, &sum) / total;
}

shoal_status shoal_new_tsne_objective(shoal_arena *arena, const shoal_edges *edges,
                                      shoal_tsne_objective *objective) {
    const shoal_partition rows = edges->rows;
    *objective = (shoal_tsne_objective){
        .world = arena->world,
        .edges = *edges,
        .seated = SHOAL_NEW(arena, int32_t, rows.local),
        .repulsion = shoal_new_repulsion(arena),
        .pulls = SHOAL_NEW(arena, shoal_tsne_force, rows.local),
        .pushes = SHOAL_NEW(arena, shoal_tsne_force, rows.local),
    };
    objective->window = SHOAL_NEW_SHARED(arena, float, 2 * (rows.global + SHOAL_TSNE_LANES));
    TRY(shoal_agree(arena->world));
    objective->entropy = entropy_of(arena->world, edges);
    for (int32_t row = 0; row < rows.local; row++)
        objective->seated[row] = row;
    return SHOAL_OK;
}

/* Along Morton's curve through the box. */
static int32_t cell_of(shoal_box box, const float *place) {
    int32_t cell = 0;
    for (int axis = 0; axis < 2 && box.span > 0; axis++) {
        const float share = (place[axis] - box.low[axis]) / box.span;
        const int32_t step = (int32_t)(share * ((1 << CURVE_BITS) - 1));
        for (int bit = 0; bit < CURVE_BITS; bit++)
            cell |= (step >> bit & 1) << (2 * bit + axis);
    }
    return cell;
}

/* A counting sort. Gives the present seat of the row that is to have each seat. */
static shoal_status order_seats(const shoal_tsne_objective *objective, const float *places,
                                int32_t *origins) {
    const int64_t rows = objective->edges.rows.local;
    SHOAL_SCRATCH(scratch, objective->world);
    int32_t *cells = SHOAL_NEW(scratch, int32_t, rows);
    int32_t *next_seat = SHOAL_NEW(scratch, int32_t, CURVE_CELLS + 1);
    TRY(shoal_agree(scratch->world));
    const shoal_box box = shoal_box_around(scratch->world, places, rows);
    for (int64_t seat = 0; seat < rows; seat++) {
        cells[seat] = cell_of(box, places + 2 * (int64_t)objective->seated[seat]);
        next_seat[cells[seat] + 1]++;
    }
    for (int cell = 0; cell < CURVE_CELLS; cell++)
        next_seat[cell + 1] += next_seat[cell];
    for (int32_t seat = 0; seat < rows; seat++)
        origins[next_seat[cells[seat]]++] = seat;
    return SHOAL_OK;
}

/* Puts one of the edges' arrays in the new order. A row's own edges keep theirs. */
static void move_lists(const shoal_edges *edges, const int32_t *origins, void *lists, char *spare) {
    const size_t size = sizeof(int32_t);
    char *next = spare;
    for (int64_t seat = 0; seat < edges->rows.local; seat++) {
        const int64_t *start = edges->starts + origins[seat];
        next = mempcpy(next, (char *)lists + (size_t)start[0] * size,
                       (size_t)(start[1] - start[0]) * size);
    }
    memcpy(lists, spare, (size_t)(next - spare));
}

shoal_status shoal_reseat_rows(shoal_tsne_objective *objective, const float *places) {
    const shoal_edges *edges = &objective->edges;
    const shoal_partition rows = edges->rows;
    if (is_exact(&rows)) /* that sum runs in the order of the seats */
        return SHOAL_OK;
    SHOAL_SCRATCH(scratch, objective->world);
    const int64_t count = edges->starts[rows.local];
    int32_t *moves = SHOAL_NEW_SHARED(scratch, int32_t, rows.global); /* from old seat to new */
    int32_t *origins = SHOAL_NEW(scratch, int32_t, rows.local);
    int32_t *seated = SHOAL_NEW(scratch, int32_t, rows.local);
    int64_t *starts = SHOAL_NEW(scratch, int64_t, rows.local + 1);
    void *spare = SHOAL_NEW(scratch, int32_t, count);
    TRY(shoal_agree(scratch->world));
    TRY(order_seats(objective, places, origins));
    move_lists(edges, origins, edges->ends, spare);
    move_lists(edges, origins, edges->weights, spare);
    for (int64_t seat = 0; seat < rows.local; seat++) {
        const int32_t old = origins[seat];
        seated[seat] = objective->seated[old];
        starts[seat + 1] = starts[seat] + edges->starts[old + 1] - edges->starts[old];
        moves[rows.first + old] = (int32_t)(rows.first + seat);
    }
    memcpy(objective->seated, seated, (size_t)rows.local * sizeof *seated);
    memcpy(edges->starts, starts, (size_t)(rows.local + 1) * sizeof *starts);
    shoal_shared_publish(scratch->world, moves, rows.first, rows.local, sizeof *moves);
    for (int64_t at = 0; at < count; at++)
        edges->ends[at] = moves[edges->ends[at]];
    return SHOAL_OK;
}

/* Totals in fixed point. No rank leaves before all have finished with the window. */
static void total_terms(const shoal_tsne_objective *objective, double *cost, double *z) {
    const shoal_partition *rows = &objective->edges.rows;
    const double pull_unit = ldexp(1, shoal_term_bits(rows) - LOG_BITS);
    const double push_unit = ldexp(1, shoal_term_bits(rows)) / (double)rows->global;
    int64_t sums[2] = {0};
    for (int64_t seat = 0; seat < rows->local; seat++) {
        sums[0] += (int64_t)((double)objective->pulls[seat].term * pull_unit);
        sums[1] += (int64_t)((double)objective->pushes[seat].term * push_unit);
    }
    SHOAL_ALLREDUCE(objective->world, sums, 2, SHOAL_ADD);
    *cost = (double)sums[0] / pull_unit / (2 * (double)rows->global);
    *z = (double)shoal_max(sums[1], 1) / push_unit;
}

shoal_status shoal_tsne_gradient(shoal_tsne_objective *objective, const float *places,
                                 float exaggeration, float *gradient, double *divergence) {
    const shoal_tsne_kernels *kernels = SHOAL_KERNELS(tsne);
    const shoal_edges *edges = &objective->edges;
    const shoal_partition rows = edges->rows;
    const int32_t *seated = objective->seated;
    float *window = objective->window, *own = window + 2 * rows.first;
    for (int64_t seat = 0; seat < rows.local; seat++)
        memcpy(own + 2 * seat, places + 2 * (int64_t)seated[seat], 2 * sizeof *own);
    shoal_shared_publish(objective->world, window, rows.first, rows.local, 2 * sizeof *own);

    if (is_exact(&rows))
        kernels->repel(window, rows.global, rows.first, rows.local, objective->pushes);
    else
        TRY(shoal_repel_on_meshes(&objective->repulsion, &rows, own, objective->pushes));
    const shoal_tsne_springs springs = {edges->starts, edges->ends, edges->weights};
    kernels->attract(&springs, window, rows.first, rows.local, objective->pulls);

    double cost = 0, z = 0;
    total_terms(objective, &cost, &z);
    *divergence = cost + log(z) - objective->entropy;
    const float pull = exaggeration / (2 * (float)rows.global), push = (float)(1 / z);
    for (int64_t seat = 0; seat < rows.local; seat++) {
        float *its = gradient + 2 * (int64_t)seated[seat];
        its[0] = pull * objective->pulls[seat].x - push * objective->pushes[seat].x;
        its[1] = pull * objective->pulls[seat].y - push * objective->pushes[seat].y;
    }
    return SHOAL_OK;
}
