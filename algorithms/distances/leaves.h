/* The sketches of some points, in leaves of points that lie close together. */
#pragma once

#include "algorithms/distances/sketch.h"

enum { SHOAL_LEAF_POINTS = 256 };

typedef struct shoal_leaves {
    int64_t count;
    int32_t *point_at; /* by place in the panels; -1 for padding */
    shoal_panels panels;
    bool has_bytes;   /* the panels hold byte codes, and not 16-bit ones */
    float *errors;    /* by leaf: the most that this moved a code */
    shoal_box *boxes; /* all 0 if the sketcher does not project */
} shoal_leaves;

/* Local. Room for what kernels/distances/sift.h shortens codes of so many pairs to. */
shoal_codes shoal_new_byte_codes(shoal_arena *arena, int64_t rows, int64_t pairs);

/* Local. Panels as that file reads them, without `codes`. */
shoal_panels shoal_new_sifted_panels(shoal_arena *arena, int64_t points, int64_t pairs);

/* Local; notes a failure when memory runs out. */
shoal_leaves shoal_new_leaves(shoal_arena *arena, shoal_sketcher *sketcher,
                              const shoal_rows *points);
