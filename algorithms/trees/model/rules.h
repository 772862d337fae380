/* A tree in words, with the input's own names and units. All calls are local, and note a failure
 * when memory runs out. */
#pragma once

#include "algorithms/columns/schema.h"
#include "algorithms/trees/model/ensemble.h"

/* What the rows on one side of a split have in common, such as "age <= 9.5 or missing". */
const char *shoal_describe_side(shoal_arena *arena, const shoal_schema *schema,
                                const shoal_ensemble *model, const shoal_tree *tree, int64_t at,
                                bool is_right);

/* The same without the column's name. A brief one rounds its bound, and leaves out "or missing". */
const char *shoal_describe_test(shoal_arena *arena, const shoal_schema *schema,
                                const shoal_ensemble *model, const shoal_tree *tree, int64_t at,
                                bool is_right, bool is_brief);

/* A shoal_algorithm's `list_rules` for a shoal_ensemble of one tree: a line for each node,
 * indented under its parent's. */
void shoal_list_rules(shoal_arena *arena, const shoal_schema *schema, const void *model,
                      shoal_list *lines);
