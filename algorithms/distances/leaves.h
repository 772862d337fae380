/* The sketches of some points, in leaves of points that lie close together. */
#pragma once

#include "algorithms/distances/sketch.h"

enum { SHOAL_LEAF_POINTS = 256 };

typedef struct shoal_leaves {
    int64_t count;
    int32_t *point_at; /* by place in the panels; -1 for padding */
    shoal_panels panels;
    shoal_box *boxes; /* all 0 if the sketcher does not project */
} shoal_leaves;

/* Local; notes a failure when memory runs out. */
shoal_leaves shoal_new_leaves(shoal_arena *arena, shoal_sketcher *sketcher,
                              const shoal_rows *points);
