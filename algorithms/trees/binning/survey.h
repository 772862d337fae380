/* What one rank's rows say about each column, for choosing its edges. Dense and sparse forms of a
 * table say the same. */
#pragma once

#include "algorithms/trees/binning/edges.h"

enum { SHOAL_SAMPLE_ROWS = 1 << 14, SHOAL_SLOT_BITS = 10, SHOAL_SLOTS = 1 << SHOAL_SLOT_BITS };

/* Local. Writes tallies of a column in any order, perhaps repeating values, and gives their number.
 */
typedef int64_t shoal_lister(void *findings, int64_t column, shoal_tally *tallies);

typedef struct shoal_survey {
    shoal_lister *list_distinct; /* all values, up to SHOAL_BINS; not if all rows are sampled */
    shoal_lister *list_sample;   /* the sampled rows, and the least and greatest of every block */
    void *findings;
} shoal_survey;

/* Collective. `sampled` has the sample's local rows, rising, and then one beyond all. */
SHOAL_CHECKED shoal_status shoal_survey_dense(shoal_arena *arena, const shoal_table *table,
                                              const int64_t *sampled, shoal_survey *survey);
SHOAL_CHECKED shoal_status shoal_survey_sparse(shoal_arena *arena, const shoal_table *table,
                                               const int64_t *sampled, shoal_survey *survey);

/* Distinct values, until there are too many for a bin each. All calls are local. */
typedef struct shoal_value_set {
    int64_t count;
    uint16_t taken[SHOAL_BINS];
    double slots[SHOAL_SLOTS]; /* NaN where free */
} shoal_value_set;

static inline uint64_t shoal_slot_of(double value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> (64 - SHOAL_SLOT_BITS);
}

void shoal_open_value_set(shoal_value_set *set);

/* Adds one column of dense rows. */
void shoal_note_values(shoal_value_set *set, const shoal_rows *rows, int64_t column);

/* Lists the values, and leaves the set empty. */
int64_t shoal_drain_value_set(shoal_value_set *set, shoal_tally *tallies);

/* Gives the number of tallies written, which is 0 for a gap. */
static inline int64_t shoal_put_tally(shoal_tally *tally, double value, int64_t rows) {
    *tally = (shoal_tally){value + 0.0, rows}; /* which turns -0 into 0 */
    return __builtin_isfinite(value) != 0;
}
