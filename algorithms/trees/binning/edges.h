/* Chooses one column's edges from some of its values. All calls are local. */
#pragma once

#include "algorithms/trees/binning/bins.h"
#include "mpi/sort.h"

/* At least `low` and below `high`, even for adjacent or huge numbers. */
static inline double shoal_between(double low, double high) {
    const double middle = low / 2 + high / 2;
    return middle >= low && middle < high ? middle : low;
}

typedef struct shoal_tally {
    double value;
    int64_t rows; /* of a sample that have this value; 0 for one that is only known to occur */
} shoal_tally;

/* Sorts by value and merges equal values, giving how many are left. `spare` is twice as long. */
int64_t shoal_merge_tallies(shoal_tally *tallies, int64_t count, shoal_pair *spare);

/* Writes fewer than `bins` edges between merged tallies, and gives their number. Every value has
 * its own bin if there are enough. Otherwise most bins hold equally many rows, and the rest halve
 * the widest ones, which keeps tails and rare extremes apart. */
int64_t shoal_choose_edges(const shoal_tally *tallies, int64_t count, int64_t bins, double *edges);

/* Writes the commonest categories, in rising order, and gives their number. */
int64_t shoal_choose_categories(shoal_tally *tallies, int64_t count, double *categories);
