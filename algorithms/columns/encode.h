/* Turns a raw table's columns into the ones that a model's algorithm takes. */
#pragma once

#include "algorithms/columns/schema.h"

/* Collective. Finds the schema's columns in `raw`, renumbers or expands categories, fills gaps and
 * scales, a block at a time as the result is read. A category that the schema lacks is a gap, and
 * is counted in a warning. `raw` must outlive the result, which keeps its target. */
SHOAL_CHECKED shoal_status shoal_encode(shoal_arena *arena, const shoal_schema *schema,
                                        const shoal_table *raw, shoal_table *encoded);
