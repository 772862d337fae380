/* t-SNE's divergence and its gradient. Places are two floats for each of this rank's rows. Every
 * function is collective. */
#pragma once

#include "algorithms/embedding/edges.h"
#include "algorithms/embedding/tsne/repulsion.h"

/* Work space: no result depends on what earlier calls left here. A rank's rows are seated in its
 * part of `window` so that neighbours share cache lines. */
typedef struct shoal_tsne_objective {
    shoal_world *world;
    shoal_edges edges; /* from seat to seat */
    double entropy;    /* of the edges */
    float *window;     /* all rows' places, by seat */
    int32_t *seated;   /* the local row in each of this rank's seats */
    shoal_repulsion repulsion;
    shoal_tsne_force *pulls, *pushes; /* by seat */
} shoal_tsne_objective;

/* Takes over edges whose weights add up to twice the number of rows. */
SHOAL_CHECKED shoal_status shoal_new_tsne_objective(shoal_arena *arena, const shoal_edges *edges,
                                                    shoal_tsne_objective *objective);

/* Seats the rows by these places, which changes only the speed. */
SHOAL_CHECKED shoal_status shoal_reseat_rows(shoal_tsne_objective *objective, const float *places);

/* Gives a quarter of the gradient, with the attraction exaggerated, and the plain divergence. */
SHOAL_CHECKED shoal_status shoal_tsne_gradient(shoal_tsne_objective *objective, const float *places,
                                               float exaggeration, float *gradient,
                                               double *divergence);
