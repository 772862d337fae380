/* Checksums that do not depend on the ranks. They guard against accidents, not against forgery. */
#pragma once

#include "mpi/table.h"

/* Local. Of bytes that stand at `offset` in a longer run. The checksums of a run's parts add up to
 * that of the whole, however it is cut, and zeros add nothing. */
uint64_t shoal_checksum(int64_t offset, const void *bytes, int64_t count);

/* Collective. Of a table's values, target, weights, kept columns, names and categories. */
uint64_t shoal_table_checksum(shoal_world *world, const shoal_table *table);
