/* Dense points, held once per node and grouped into k-means cells. A point's code is of its gap
 * from its cell's centre, so that few bits tell near points apart however far the cells are. */
#pragma once

#include "algorithms/distances/codes.h"
#include "algorithms/embedding/graph/graph.h"
#include "algorithms/neighbors/prepared.h"

enum { SHOAL_CELL_BATCH = 384 }; /* a multiple of SHOAL_SIFTED_QUERIES */

/* A spot is a row less the origin, in float32, and in a unit that makes most about 1 long. */
typedef struct shoal_cells {
    shoal_rows points; /* all ranks'; for the cosine, as prepared.h has them, but in float32 */
    const double *origin;
    double scale;
    int64_t stride; /* of spots */

    int64_t count, padded; /* cells; the second is a multiple of SHOAL_SIFTED_POINTS */
    float *centres;        /* spots; near cells have near numbers */
    shoal_panels centre_panels;
    int32_t *homes; /* by point: its cell */

    int32_t largest_byte;    /* in the codes of the panels, or 0 if they have 16 bits */
    int64_t *starts, *sizes; /* by cell: its places in the panels */
    int32_t *point_at;       /* by place */
    shoal_panels panels;

    /* Scratch, for a batch of rows. */
    float *spots, *scores, *gaps;
    shoal_codes spot_codes, gap_codes;
    uint16_t *listed; /* cells */
} shoal_cells;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_new_cells(shoal_arena *arena, const shoal_graph_task *task,
                                           int32_t largest_byte, shoal_cells *cells);

/* The rest is local. */

/* Sets one spot of the batch. */
void shoal_locate_row(const shoal_cells *cells, const shoal_rows *rows, int64_t row, int64_t spot);

/* Sets `scores`: for each spot and cell, the squared distance less a constant of the spot. */
void shoal_score_cells(const shoal_cells *cells, int64_t spots);

/* The nearest cell of each spot. */
void shoal_find_homes(const shoal_cells *cells, int64_t spots, int32_t *homes);

/* Sets `gap_codes` for the listed spots, in order. */
void shoal_encode_gaps(const shoal_cells *cells, const uint16_t *spots, int64_t count,
                       int64_t cell);
