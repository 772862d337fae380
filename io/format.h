/* Tells a file's format from its first bytes, whatever its name. */
#pragma once

#include "mpi/world.h"

typedef enum shoal_file_format { SHOAL_TEXT_FILE, SHOAL_HDF5_FILE } shoal_file_format;

/* Collective. Fails if any rank cannot open the file. */
SHOAL_CHECKED shoal_status shoal_find_format(shoal_world *world, const char *path,
                                             shoal_file_format *format);
