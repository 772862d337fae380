/* Starting and ending MPI, and what the run was given. */
#pragma once

#include "mpi/arena.h"

/* Collective. Starts MPI with one compute thread a rank and picks the kernels. Whatever it
 * returns, `world` is open and shoal_finish must follow. */
SHOAL_CHECKED shoal_status shoal_start(shoal_world *world);

/* Collective. */
void shoal_finish(shoal_world *world);

/* Collective. The nodes' host names, separated by commas. */
SHOAL_CHECKED shoal_status shoal_hosts(shoal_arena *arena, const char **hosts);

/* Local. The MPI library's name and version. */
const char *shoal_mpi_version(shoal_arena *arena);

/* Local. The version and the kernels of OpenBLAS; NULL with another BLAS. */
const char *shoal_blas_version(void);

/* Collective. The most memory that any rank has had resident, in bytes. */
int64_t shoal_peak_memory(shoal_world *world);
