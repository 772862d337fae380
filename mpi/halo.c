#include "mpi/halo.h"

#include "mpi/shared.h"
#include "mpi/traffic.h"

#include <string.h>

typedef struct writer {
    int64_t first, count, node, rank;
} writer;

/* A node's ranks share the receiving: each takes a stretch of the distant writers. Any rank can
 * send what its node has written, so one speaks for all of a stretch that are on the same node.
 * That leaves a rank about 1 + nodes / node_size partners. `writers` is used up. */
static void list_wanted(const shoal_world *world, writer *writers, const uint8_t *is_wanted,
                        shoal_parcel *wanted) {
    int64_t distant = 0;
    for (int rank = 0; rank < world->size; rank++)
        if (writers[rank].node != world->node)
            writers[distant++] = writers[rank];
    int32_t *rows = wanted->items;
    const int64_t end = distant * (world->node_rank + 1) / world->node_size;
    for (int64_t at = distant * world->node_rank / world->node_size; at < end;) {
        const int64_t first = at, before = wanted->count;
        for (; at < end && writers[at].node == writers[first].node; at++)
            for (int64_t row = writers[at].first; row < writers[at].first + writers[at].count;
                 row++)
                if (is_wanted[row])
                    rows[wanted->count++] = (int32_t)row;
        wanted->counts[writers[first + world->node % (at - first)].rank] = wanted->count - before;
    }
}

shoal_status shoal_plan_halo(shoal_arena *arena, int64_t rows, int64_t first, int64_t count,
                             uint8_t *is_wanted, shoal_halo *halo) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    MPI_Allreduce(MPI_IN_PLACE, is_wanted, (int)rows, MPI_UINT8_T, MPI_BOR, world->neighbors);
    shoal_count_message(world, (size_t)rows);
    writer *writers = SHOAL_NEW(scratch, writer, world->size);
    halo->received = (shoal_parcel){.items = SHOAL_RESERVE(arena, int32_t, rows),
                                    .counts = SHOAL_NEW(arena, int64_t, world->size)};
    TRY(shoal_agree(world));
    shoal_allgather(world, &(writer){first, count, world->node, world->rank}, sizeof *writers,
                    writers);
    list_wanted(world, writers, is_wanted, &halo->received);
    return shoal_exchange(arena, halo->received.items, halo->received.counts, sizeof(int32_t),
                          &halo->sent);
}

shoal_status shoal_fill_halo(shoal_world *world, const shoal_halo *halo, void *window,
                             size_t size) {
    shoal_shared_barrier(world);
    if (world->nodes == 1)
        return SHOAL_OK;
    SHOAL_SCRATCH(scratch, world);
    char *outgoing = shoal_allocate(scratch, halo->sent.count, size);
    char *incoming = shoal_allocate(scratch, halo->received.count, size);
    TRY(shoal_agree(world));
    const int32_t *sent = halo->sent.items;
    const int32_t *received = halo->received.items;
    for (int64_t at = 0; at < halo->sent.count; at++)
        memcpy(outgoing + (size_t)at * size, (char *)window + (size_t)sent[at] * size, size);
    shoal_exchange_into(world, outgoing, halo->sent.counts, size, incoming, halo->received.counts);
    for (int64_t at = 0; at < halo->received.count; at++)
        memcpy((char *)window + (size_t)received[at] * size, incoming + (size_t)at * size, size);
    shoal_shared_barrier(world);
    return SHOAL_OK;
}
