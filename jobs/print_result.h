/* A command's result on standard output. */
#pragma once

#include "mpi/arena.h"

#include <jansson.h>

/* Local. For people, values stand in a column, an object is an indented section, and a list of
 * objects is a table. */
void shoal_print_result(shoal_arena *arena, json_t *result, bool as_json);
