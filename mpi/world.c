#include "mpi/world.h"

#include "mpi/memory.h"
#include "mpi/stop.h"
#include "mpi/traffic.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void shoal_world_open(shoal_world *world, MPI_Comm ranks, int node_size) {
    *world = (shoal_world){.piece_bytes = SHOAL_PIECE_BYTES};
    MPI_Comm_dup(ranks, &world->all);
    MPI_Comm_rank(world->all, &world->rank);
    MPI_Comm_size(world->all, &world->size);

    MPI_Comm_split_type(world->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &world->neighbors);
    if (node_size > 0) {
        MPI_Comm machine = world->neighbors;
        MPI_Comm_split(machine, world->rank / node_size, 0, &world->neighbors);
        MPI_Comm_free(&machine);
    }
    MPI_Comm_rank(world->neighbors, &world->node_rank);
    MPI_Comm_size(world->neighbors, &world->node_size);

    MPI_Comm_split(world->all, world->node_rank == 0 ? 0 : MPI_UNDEFINED, 0, &world->leaders);
    if (world->node_rank == 0) {
        MPI_Comm_rank(world->leaders, &world->node);
        MPI_Comm_size(world->leaders, &world->nodes);
    }
    MPI_Bcast(&world->node, 1, MPI_INT, 0, world->neighbors);
    MPI_Bcast(&world->nodes, 1, MPI_INT, 0, world->neighbors);
}

void shoal_world_open_alone(shoal_world *world) {
    shoal_world_open(world, MPI_COMM_SELF, 0);
}

void shoal_world_split(const shoal_world *world, int group, int node_size, shoal_world *part) {
    MPI_Comm ranks = MPI_COMM_NULL;
    MPI_Comm_split(world->all, group, 0, &ranks);
    shoal_world_open(part, ranks, node_size);
    part->piece_bytes = world->piece_bytes;
    MPI_Comm_free(&ranks);
}

void shoal_world_close(shoal_world *world) {
    if (world->leaders != MPI_COMM_NULL)
        MPI_Comm_free(&world->leaders);
    MPI_Comm_free(&world->neighbors);
    MPI_Comm_free(&world->all);
}

__attribute__((format(printf, 3, 0))) static void
note_failure(shoal_world *world, shoal_status status, const char *format, va_list arguments) {
    if (shoal_has_failed(world))
        return;
    world->status = status;
    vsnprintf(world->failure, sizeof world->failure, format, arguments);
}

void shoal_fail(shoal_world *world, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    note_failure(world, SHOAL_FAILED, format, arguments);
    va_end(arguments);
}

void shoal_misuse(shoal_world *world, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    note_failure(world, SHOAL_MISUSED, format, arguments);
    va_end(arguments);
}

void shoal_explain_failure(shoal_world *world, const char *format, ...) {
    if (world->status == SHOAL_STOPPED)
        return;
    char cause[SHOAL_MESSAGE_BYTES];
    memcpy(cause, world->failure, sizeof cause);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world->failure, sizeof world->failure, format, arguments);
    va_end(arguments);
    const size_t used = strlen(world->failure);
    snprintf(world->failure + used, sizeof world->failure - used, ": %.900s", cause);
}

/* A stop comes before any failure, since others may fail for the work that it left undone. */
static int own_vote(shoal_world *world) {
    if (!shoal_should_give_up(world))
        return world->size;
    return world->status == SHOAL_STOPPED ? world->rank - world->size : world->rank;
}

/* When a rank has claimed much more memory, the nodes weigh their claims and all vote again. */
static int first_to_fail(shoal_world *world) {
    for (bool has_weighed = false;; has_weighed = true) {
        int votes[] = {own_vote(world), has_weighed || !shoal_claims_have_grown()};
        MPI_Allreduce(MPI_IN_PLACE, votes, 2, MPI_INT, MPI_MIN, world->all);
        shoal_count_message(world, sizeof votes);
        if (votes[0] < world->size || votes[1])
            return votes[0] < 0 ? votes[0] + world->size : votes[0];
        shoal_weigh_claims(world, 0, 0);
    }
}

shoal_status shoal_share_failure(shoal_world *world) {
    const int first_failed = first_to_fail(world);
    if (first_failed < world->size) {
        MPI_Bcast(&world->status, sizeof world->status, MPI_BYTE, first_failed, world->all);
        MPI_Bcast(world->failure, sizeof world->failure, MPI_CHAR, first_failed, world->all);
    }
    return world->status;
}

double shoal_now(void) {
    return MPI_Wtime();
}
