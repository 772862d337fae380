/* Sparse points, held once per node, with a list for each column of the points that use it. Those
 * in which it weighs most come first, so a search can stop early. */
#pragma once

#include "algorithms/embedding/graph/graph.h"

enum { SHOAL_IMPACT_STRETCH = 512 };

typedef struct shoal_impact {
    int32_t point;
    float value;
} shoal_impact;

typedef struct shoal_impacts {
    shoal_rows points;      /* all ranks', as prepared.h has them */
    int64_t padded;         /* points, to a multiple of SHOAL_IMPACT_STRETCH */
    float *squared_lengths; /* infinite in the padding */
    shoal_impact *shortest; /* the k shortest points, which are near to rows that share nothing */

    /* After the columns come as many lists as points, and each point is in the one that its hash
     * names. So an equal of a query is always found. */
    int64_t *starts;
    shoal_impact *entries;

    /* A column with at least `common` entries is also written out in full, in 16 bits a point,
     * which is quicker to read than a long list. */
    int64_t common;
    int32_t *full_places; /* by column */
    uint16_t *full;       /* place x padded */
} shoal_impacts;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_new_impacts(shoal_arena *arena, const shoal_graph_task *task,
                                             shoal_impacts *impacts);

/* Local. The list that has a prepared row's equals. */
int64_t shoal_list_of_equals(const shoal_impacts *impacts, const shoal_rows *rows, int64_t row);

/* A prepared row's value, in a range where sums of products cannot overflow. */
static inline float shoal_impact_value(const shoal_rows *rows, int64_t at) {
    const double value = ((const double *)rows->values)[at];
    const double above = value > -0x1p45 ? value : -0x1p45;
    return (float)(above < 0x1p45 ? above : 0x1p45);
}
