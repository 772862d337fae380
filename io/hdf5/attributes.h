/* Reads the attributes of an HDF5 file. Calls are local, and note a fault as in reader.h. */
#pragma once

#include "io/hdf5/reader.h"

#include <jansson.h>

/* An object's single texts and numbers and its pairs of integers, as a JSON object; empty where
 * there is no such object. */
json_t *shoal_read_attributes(shoal_arena *arena, const shoal_reader *reader, const char *path);

/* The format, such as "shoal-model", that the root's attributes give to one of shoal's own files;
 * NULL for any other. Fails if it is from a later shoal. */
const char *shoal_own_format(const shoal_reader *reader, const json_t *attributes);
