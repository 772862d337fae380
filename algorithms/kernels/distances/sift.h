/* Finds the few pairs of a query and a point that may lie within the query's radius: first by a
 * box around some points, and then by the codes of tiles.h. */
#pragma once

#include "algorithms/kernels/distances/tiles.h"

enum {
    SHOAL_BOX_AXES = 16,
    SHOAL_SIFTED_QUERIES = 12, /* the most that one call takes */
    SHOAL_SIFTED_POINTS = 64,  /* the panels are padded to a multiple of this */
};

typedef struct shoal_box {
    float low[SHOAL_BOX_AXES], high[SHOAL_BOX_AXES], centre[SHOAL_BOX_AXES];
} shoal_box;

/* Where some queries lie on the boxes' axes. */
typedef struct shoal_spots {
    float along[SHOAL_BOX_AXES][SHOAL_PANEL];
} shoal_spots;

typedef struct shoal_candidate {
    int32_t query, place;
    float score; /* the estimated squared distance, less the query's squared length */
} shoal_candidate;

/* The greatest score of a code within `reach` of the query's. A score's rounding is below 2^-20 of
 * the two squared lengths, and the point's length is at most the query's plus the reach. */
static inline float shoal_score_limit(const shoal_code *query, float reach) {
    return reach * reach * (1 + 0x1p-17F) - query->squared_length * (1 - 0x1p-17F);
}

/* One factor is taken unsigned, so the bytes in panels are raised by 128, by this XOR. */
#define SHOAL_RAISED_BYTES ((int32_t)0x80808080U)

typedef struct shoal_sift_kernels {
    /* Brings each value within 2^40 of 0, so that nothing overflows later. That moves no two rows
     * apart. Gives the row's length. `count` is a multiple of SHOAL_PANEL. */
    float (*confine)(float *row, int64_t count);

    /* For each query, the box with the nearest centre. */
    void (*find_homes)(const shoal_spots *spots, int64_t queries, const shoal_box *boxes,
                       int64_t count, int32_t *homes);

    /* Lists the queries that are within their radius of the box, and not at home in it. Those that
     * pad the last panel need a negative radius. Gives how many. */
    int64_t (*list_visitors)(const shoal_spots *spots, int64_t queries, const float *radius,
                             const int32_t *homes, const shoal_box *boxes, int32_t box,
                             uint16_t *visitors);

    /* How far from the query's code that of a point within `radius` can be. */
    float (*reach)(int64_t pairs, const shoal_code *query, float radius);

    /* The greatest magnitude in a byte code that this CPU multiplies exactly, and faster than a
     * 16-bit one: 127 with VNNI, 63 with AVX2, and otherwise 0. */
    int32_t (*largest_byte)(void);

    /* Rounds a code to one with four signed bytes in each of its `pairs`, and their sum in one
     * more. Gives a bound on the distance between the two. */
    float (*shorten)(const shoal_code *code, int64_t pairs, shoal_code *bytes);

    /* Lists the pairs of a listed query and one of `count` points from place `first` whose score
     * is at most limits[query]. Padding may be among them. Gives how many. */
    int64_t (*sift)(const shoal_row_list *queries, const float *limits, const shoal_panels *panels,
                    bool are_bytes, int64_t first, int64_t count, shoal_candidate *found);

    /* All scores of 16-bit codes, query by query. The queries and their scores are padded to a
     * multiple of SHOAL_SIFTED_QUERIES, and `points` includes the panels' padding. */
    void (*score)(const shoal_codes *queries, int64_t count, const shoal_panels *panels,
                  int64_t points, float *scores);
} shoal_sift_kernels;

SHOAL_DECLARE_KERNELS(sift);
