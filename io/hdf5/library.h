/* What reading and writing both need of the HDF5 library. All calls are local. */
#pragma once

#include "mpi/arena.h"
#include "mpi/types.h"

#include <hdf5.h>

enum { SHOAL_FORMAT_VERSION = 1 }; /* of every file that shoal writes */

/* Hands an identifier to the arena, which closes it. A negative one passes through, and HDF5
 * refuses it in the next call, so a chain of calls needs one check at its end. */
hid_t shoal_keep_id(shoal_arena *arena, hid_t id);

/* The root cause of the latest HDF5 call's failure. */
const char *shoal_hdf5_reason(shoal_arena *arena);

hid_t shoal_hdf5_type(shoal_type type);

/* UTF-8 text padded with zero bytes to `bytes`, or H5T_VARIABLE. */
hid_t shoal_hdf5_text_type(shoal_arena *arena, size_t bytes);

/* How to open a file: without locks, which Lustre and NFS often refuse. */
hid_t shoal_hdf5_access(shoal_arena *arena);

/* What keeps the library from reading a dataset's true values, or NULL. */
const char *shoal_hdf5_obstacle(shoal_arena *arena, hid_t dataset);

/* In one call. Ranks then take turns at the file, and the system's cache needs no huge pages, which
 * can be several times slower to come by. */
enum { SHOAL_MOST_WRITTEN_BYTES = 1 << 20 };

/* Consecutive rows of a dataset, and the memory that they go to or come from. */
typedef struct shoal_transfer {
    hid_t dataset, type; /* the type in memory */
    int64_t first, count;
    void *into;       /* for a read; or */
    const void *from; /* for a write */
} shoal_transfer;

/* Moves the rows in pieces that MPI can count. Gives the reason if it fails, else NULL. */
const char *shoal_transfer_rows(shoal_arena *arena, const shoal_transfer *transfer);
