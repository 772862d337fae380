/* The /schema group of a model file. */
#pragma once

#include "algorithms/columns/schema.h"
#include "io/hdf5/columns.h"

void shoal_put_schema(shoal_writer *writer, const shoal_schema *schema);

/* Local; it notes a fault. Sets all but the traits. */
shoal_schema shoal_read_schema(const shoal_reader *reader);
