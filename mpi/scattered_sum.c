#include "mpi/scattered_sum.h"

#include "mpi/shared.h"
#include "mpi/traffic.h"

#include <limits.h>
#include <string.h>

struct shoal_scattered_sum {
    shoal_world *world;
    const int64_t *bounds;
    int64_t length, room; /* of one vector, and of all of one rank's */
    uint64_t *window;     /* on one node: every rank's vectors */
    uint64_t *terms;
    uint64_t *parts; /* across nodes: the terms in the order of their owners, then the totals */
    int *counts;
};

shoal_status shoal_scattered_sum_new(shoal_arena *arena, int64_t vectors, const int64_t *bounds,
                                     shoal_scattered_sum **sum) {
    shoal_world *world = arena->world;
    const int64_t length = bounds[world->size], room = vectors * length;
    shoal_scattered_sum made = {.world = world, .bounds = bounds, .length = length, .room = room};
    if (room > INT_MAX)
        shoal_fail(world, "%" PRId64 " sums are too many to combine at once", room);
    *sum = SHOAL_NEW(arena, shoal_scattered_sum, 1);
    TRY(shoal_agree(world));
    if (world->nodes == 1) {
        made.window = SHOAL_NEW_SHARED(arena, uint64_t, room * world->size);
    } else {
        made.terms = SHOAL_NEW(arena, uint64_t, room);
        made.parts = SHOAL_NEW(arena, uint64_t, room);
        made.counts = SHOAL_NEW(arena, int, world->size);
    }
    TRY(shoal_agree(world));
    if (made.window)
        made.terms = made.window + room * world->rank;
    **sum = made;
    return SHOAL_OK;
}

uint64_t *shoal_scattered_terms(const shoal_scattered_sum *sum) {
    return sum->terms;
}

void shoal_scatter_sums(shoal_scattered_sum *sum, int64_t vectors) {
    shoal_world *world = sum->world;
    const int64_t own = sum->bounds[world->rank + 1] - sum->bounds[world->rank];
    shoal_count_message(world, (size_t)(vectors * (sum->length - own)) * sizeof *sum->terms);
    if (sum->window) {
        shoal_shared_barrier(world);
        return;
    }
    uint64_t *next = sum->parts;
    for (int rank = 0; rank < world->size; rank++) {
        const int64_t first = sum->bounds[rank], count = sum->bounds[rank + 1] - first;
        for (int64_t vector = 0; vector < vectors; vector++, next += count)
            memcpy(next, sum->terms + vector * sum->length + first, (size_t)count * sizeof *next);
        sum->counts[rank] = (int)(vectors * count);
    }
    MPI_Reduce_scatter(MPI_IN_PLACE, sum->parts, sum->counts, MPI_UINT64_T, MPI_SUM, world->all);
}

static void add(const uint64_t *a, const uint64_t *b, int64_t count, uint64_t *totals) {
    for (int64_t i = 0; i < count; i++)
        totals[i] = a[i] + b[i];
}

void shoal_read_scattered(const shoal_scattered_sum *sum, int64_t vector, int64_t first,
                          int64_t count, uint64_t *totals) {
    const shoal_world *world = sum->world;
    const int64_t *own = sum->bounds + world->rank;
    const uint64_t *terms = sum->window ? sum->window + vector * sum->length + own[0] + first
                                        : sum->parts + vector * (own[1] - own[0]) + first;
    if (!sum->window || world->size == 1)
        memcpy(totals, terms, (size_t)count * sizeof *totals);
    else
        for (int rank = 1; rank < world->size; rank++)
            add(rank == 1 ? terms : totals, terms + rank * sum->room, count, totals);
}
