/* Lloyd's iteration, one step at a time. */
#pragma once

#include "algorithms/clusters/means.h"
#include "algorithms/distances/nearest.h"
#include "algorithms/distances/ruler.h"

/* Between steps every row belongs to its nearest centre. */
typedef struct shoal_lloyd {
    const shoal_clustering *clustering;
    double *centres;
    shoal_nearest *nearest;
    shoal_ruler ruler;
    shoal_means means;
    double inertia;
    double measured; /* the inertia when it was last summed over all rows */
    int64_t empty;   /* clusters */
    bool is_settled; /* another step would change nothing */
    double shift;    /* the last step's sum of squared moves of the centres */

    double *squared_drifts;
    int32_t *labels; /* scratch for one chunk, as are the squares */
    double *squares, *other_squares;
} shoal_lloyd;

/* Collective. The steps move `centres`. */
SHOAL_CHECKED shoal_status shoal_start_lloyd(shoal_arena *arena, const shoal_clustering *clustering,
                                             double *centres, shoal_lloyd *lloyd);

/* Collective. Refills empty clusters, moves the centres to their means and reassigns the rows. */
SHOAL_CHECKED shoal_status shoal_step_lloyd(shoal_lloyd *lloyd);

/* Collective. Steps keep track of the inertia to about ten digits; this sums it afresh. */
void shoal_measure_inertia(shoal_lloyd *lloyd);

/* Local. The weighted sum of the matches' squares, for the chunk that starts at row `first`. */
double shoal_weigh_squares(const shoal_table *table, int64_t first, const shoal_matches *matches,
                           const double *squares);
