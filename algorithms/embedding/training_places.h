/* What an embedding keeps of its training rows, as if it had just predicted them. */
#pragma once

#include "algorithms/algorithm.h"

/* Collective, for a model of the form SHOAL_PLACES. `rows` has any target, and no columns. */
SHOAL_CHECKED shoal_status shoal_recall_training_places(shoal_arena *arena, const void *learned,
                                                        shoal_table *rows,
                                                        shoal_prediction *prediction);
