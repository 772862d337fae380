/* Equal rows stand in a circle, and each draws its neighbours from all round it, so all are taken
 * about equally often. If all took the same distances ahead, they would be drawn as a ring. */
#include "algorithms/embedding/graph/equals.h"

#include "algorithms/embedding/graph/method.h"
#include "mpi/random.h"
#include "mpi/shared.h"

/* Each array is by global row. */
typedef struct circles {
    int32_t *firsts;         /* the first of the row's equals */
    int32_t *starts, *sizes; /* of a first row's circle, among the members */
    int32_t *positions;      /* in the row's circle */
    int32_t *members;
} circles;

static void form_circles(const circles *self, int32_t rows) {
    for (int32_t row = 0; row < rows; row++) {
        const int32_t first = self->firsts[row] = self->firsts[self->firsts[row]];
        self->positions[row] = self->sizes[first]++;
    }
    for (int32_t row = 1; row < rows; row++)
        self->starts[row] = self->starts[row - 1] + self->sizes[row - 1];
    for (int32_t row = 0; row < rows; row++)
        self->members[self->starts[self->firsts[row]] + self->positions[row]] = row;
}

/* One from each of k stretches of the circle. */
static void take_from_circle(const circles *self, int64_t row, int64_t k, int32_t *neighbors) {
    const int64_t first = self->firsts[row], size = self->sizes[first];
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_EQUALS, (uint64_t)row);
    for (int64_t i = 0; size > k && i < k; i++) {
        const int64_t begin = (size - 1) * i / k, length = (size - 1) * (i + 1) / k - begin;
        const int64_t ahead = 1 + begin + shoal_random_below(&random, length);
        neighbors[i] = self->members[self->starts[first] + (self->positions[row] + ahead) % size];
    }
}

shoal_status shoal_spread_equals(shoal_world *world, const shoal_graph *graph) {
    const shoal_partition rows = graph->rows;
    const int64_t k = graph->k, all = rows.global;
    int64_t crowded = 0;
    for (int64_t row = 0; row < rows.local; row++)
        crowded += graph->squares[row * k + k - 1] == 0;
    if (shoal_total(world, crowded) == 0)
        return SHOAL_OK;
    SHOAL_SCRATCH(scratch, world);
    int32_t *room = SHOAL_NEW_SHARED(scratch, int32_t, 5 * all);
    TRY(shoal_agree(world));
    const circles self = {room, room + all, room + 2 * all, room + 3 * all, room + 4 * all};
    for (int64_t row = 0, own = rows.first; row < rows.local; row++, own++)
        self.firsts[own] = (int32_t)(graph->squares[row * k + k - 1] == 0
                                         ? shoal_min(own, graph->neighbors[row * k])
                                         : own);
    shoal_shared_publish(world, self.firsts, rows.first, rows.local, sizeof *self.firsts);
    if (world->node_rank == 0)
        form_circles(&self, (int32_t)all);
    shoal_shared_barrier(world);
    for (int64_t row = 0; row < rows.local; row++)
        take_from_circle(&self, rows.first + row, k, graph->neighbors + row * k);
    return SHOAL_OK;
}
