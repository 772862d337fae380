/* A group of ranks that work on one job, and how they agree that it has failed.
 *
 * A failure is noted locally and then agreed. Every function that returns a shoal_status is
 * collective and returns the same value on every rank, so no rank leaves the others waiting. */
#pragma once

#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* The values are the program's exit statuses. */
typedef enum shoal_status {
    SHOAL_OK = 0,
    SHOAL_FAILED = 1,
    SHOAL_MISUSED = 2,
    SHOAL_STOPPED = 75 /* on request; the same command carries on */
} shoal_status;

enum { SHOAL_MESSAGE_BYTES = 1024, SHOAL_PIECE_BYTES = 1 << 30 };

typedef struct shoal_world {
    MPI_Comm all;
    MPI_Comm neighbors; /* the ranks that share this one's memory */
    MPI_Comm leaders;   /* the first rank of each node; MPI_COMM_NULL on the others */
    int rank, size;
    int node, nodes;
    int node_rank, node_size;

    size_t piece_bytes; /* the most that one MPI or HDF5 call moves; their counts are 32-bit */
    int64_t bytes_sent, messages_sent;

    shoal_status status;
    char failure[SHOAL_MESSAGE_BYTES];
    const struct shoal_listener *listener; /* see messages.h; NULL where nobody listens */
    struct shoal_spill *spills;            /* see spill.h */
} shoal_world;

#define SHOAL_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define SHOAL_CHECKED __attribute__((warn_unused_result))

#define TRY(collective_call)                                                                       \
    do {                                                                                           \
        const shoal_status tried = (collective_call);                                              \
        if (tried != SHOAL_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Collective. Makes a world of the ranks in `ranks`. A positive `node_size` cuts each machine
 * into nodes of that many ranks, so that one machine can run the code that crosses nodes. */
void shoal_world_open(shoal_world *world, MPI_Comm ranks, int node_size);

/* Local. A world of only this rank. */
void shoal_world_open_alone(shoal_world *world);

/* Collective. Ranks that give the same `group` form one new world. */
void shoal_world_split(const shoal_world *world, int group, int node_size, shoal_world *part);

/* Collective. */
void shoal_world_close(shoal_world *world);

/* Local. Each notes a failure, unless one is noted already. A misuse is a bad command line. */
void shoal_fail(shoal_world *world, const char *format, ...) SHOAL_PRINTF(2);
void shoal_misuse(shoal_world *world, const char *format, ...) SHOAL_PRINTF(2);

/* Local. Puts context in front of a noted failure's message. */
void shoal_explain_failure(shoal_world *world, const char *format, ...) SHOAL_PRINTF(2);

/* Local. Whether this rank has noted a failure. Skip local work on it, never a collective call. */
static inline bool shoal_has_failed(const shoal_world *world) {
    return world->status != SHOAL_OK;
}

/* Collective. Gives every rank the failure of the lowest rank that has one. Ranks hold rows in
 * order, so that is the input's first fault on any number of ranks. */
SHOAL_CHECKED shoal_status shoal_share_failure(shoal_world *world);

/* Collective. Inline, so that static analysis sees that a noted failure is never SHOAL_OK. */
SHOAL_CHECKED static inline shoal_status shoal_agree(shoal_world *world) {
    const shoal_status own = world->status;
    const shoal_status agreed = shoal_share_failure(world);
    return agreed != SHOAL_OK ? agreed : own;
}

/* Local. Seconds since some fixed moment. */
double shoal_now(void);
