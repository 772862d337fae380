/* Reductions and exchanges of any size. Every function is collective unless it says otherwise. */
#pragma once

#include "mpi/arena.h"
#include "mpi/types.h"

typedef enum shoal_operation {
    SHOAL_ADD,
    SHOAL_LEAST,
    SHOAL_GREATEST,
    SHOAL_OR,
    SHOAL_ADD_EXACT, /* floats that were rounded so that every sum of them is exact */
} shoal_operation;

/* In place. SHOAL_ADD is for integers: a floating-point total would depend on the rank count, so
 * those go through block_sum.h or exact_sum.h. */
#define SHOAL_ALLREDUCE(world, values, count, operation)                                           \
    shoal_allreduce(world, values, count, SHOAL_TYPE_OF(*(values)), operation)
void shoal_allreduce(shoal_world *world, void *values, int64_t count, shoal_type type,
                     shoal_operation operation);

int64_t shoal_total(shoal_world *world, int64_t own);

/* Replaces each of `count` values by its total over the lower ranks. */
void shoal_totals_before(shoal_world *world, int64_t *values, int64_t count);

void shoal_broadcast(shoal_world *world, void *data, size_t bytes, int root);

/* `all` receives every rank's `bytes`, which are few, in rank order. */
void shoal_allgather(shoal_world *world, const void *own, size_t bytes, void *all);

/* Items that arrived from the ranks, in rank order. */
typedef struct shoal_parcel {
    void *items;
    int64_t count;
    int64_t *counts; /* from each rank */
} shoal_parcel;

/* Gives every rank the items of all ranks. */
SHOAL_CHECKED shoal_status shoal_concatenate(shoal_arena *arena, const void *items, int64_t count,
                                             size_t size, shoal_parcel *all);

/* Sends the first counts[0] items to rank 0, the next counts[1] to rank 1, and so on. */
SHOAL_CHECKED shoal_status shoal_exchange(shoal_arena *arena, const void *items,
                                          const int64_t *counts, size_t size,
                                          shoal_parcel *received);

/* The same exchange into the caller's memory, for one that repeats with known counts. */
void shoal_exchange_into(shoal_world *world, const void *items, const int64_t *counts, size_t size,
                         void *received, const int64_t *received_counts);

/* Sends to the next rank of a ring, and receives what the one before sends, which must fit. */
void shoal_pass_on(shoal_world *world, const void *data, size_t bytes, void *received);

/* Not collective: each call pairs with the other on the named rank. */
void shoal_send(shoal_world *world, const void *data, size_t bytes, int to);
void shoal_receive(shoal_world *world, void *data, size_t bytes, int from);

typedef struct shoal_stretch {
    int64_t first, bytes;
} shoal_stretch;

/* For mpi/ itself. Each of `ranks` has written its one of the `stretches` of an array, and gets the
 * others. */
void shoal_swap_stretches(shoal_world *world, MPI_Comm ranks, void *array,
                          const shoal_stretch *stretches);
