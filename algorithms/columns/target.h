/* Prepares a raw table's target. Every function is collective, changes the table in place, and
 * drops the rows that have no target, with a note of how many. */
#pragma once

#include "algorithms/columns/schema.h"

enum { SHOAL_MOST_INFERRED_CLASSES = 32, SHOAL_MOST_CLASSES = 10000 };

/* For training: makes the target classes or numbers, as `task` and the algorithm's traits allow,
 * and leaves the choice in `task`. An unsupervised algorithm's table loses its target. */
SHOAL_CHECKED shoal_status shoal_settle_target(shoal_arena *arena, unsigned traits,
                                               shoal_task *task, shoal_table *table);

/* For scoring: numbers the target's classes as the schema does. An unknown one is a failure. */
SHOAL_CHECKED shoal_status shoal_match_target(shoal_arena *arena, const shoal_schema *schema,
                                              shoal_table *table);

/* Local. Notes the failure. */
void shoal_refuse_infinite_target(shoal_world *world, const shoal_table *table);

/* Local. Whether a row is one that is kept. */
bool shoal_has_target_at(const shoal_table *table, int64_t row);

/* Local. Whether the target will be classes whatever it holds. */
bool shoal_must_classify(unsigned traits, shoal_task task);
