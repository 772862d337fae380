#include "algorithms/trees/binning/edges.h"

#include <stdlib.h>
#include <string.h>

int64_t shoal_merge_tallies(shoal_tally *tallies, int64_t count, shoal_pair *spare) {
    for (int64_t i = 0; i < count; i++)
        spare[i] = (shoal_pair){shoal_key_of_number(tallies[i].value), tallies[i].rows};
    shoal_sort_pairs(spare, count, spare + count);
    int64_t merged = 0;
    for (int64_t i = 0; i < count; i++)
        if (i && spare[i - 1].key == spare[i].key)
            tallies[merged - 1].rows += spare[i].value;
        else
            tallies[merged++] = (shoal_tally){shoal_number_of_key(spare[i].key), spare[i].value};
    return merged;
}

/* Bin b is the tallies up to ends[b]. Each takes an equal share of the rows that are left, and a
 * value with more than that stands alone. */
static int64_t cut_by_rows(const shoal_tally *tallies, int64_t count, int64_t bins, int64_t *ends) {
    int64_t rows_left = 0, rows = 0, made = 0;
    for (int64_t i = 0; i < count; i++)
        rows_left += tallies[i].rows;
    for (int64_t i = 0; i + 1 < count && made + 1 < bins; i++) {
        rows += tallies[i].rows;
        if (rows && shoal_max(rows, tallies[i + 1].rows) * (bins - made) >= rows_left) {
            ends[made++] = i + 1;
            rows_left -= rows;
            rows = 0;
        }
    }
    ends[made] = count;
    return made + 1;
}

static void halve_widest(const shoal_tally *tallies, int64_t *ends, int64_t bins) {
    int64_t widest = 0;
    double most = -1;
    for (int64_t bin = 0; bin < bins; bin++) {
        const double width =
            tallies[ends[bin] - 1].value - tallies[shoal_start_of(ends, bin)].value;
        if (width > most) {
            most = width;
            widest = bin;
        }
    }
    int64_t cut = shoal_start_of(ends, widest);
    const double middle = shoal_between(tallies[cut].value, tallies[ends[widest] - 1].value);
    while (tallies[cut].value <= middle)
        cut++;
    memmove(ends + widest + 1, ends + widest, (size_t)(bins - widest) * sizeof *ends);
    ends[widest] = cut;
}

int64_t shoal_choose_edges(const shoal_tally *tallies, int64_t count, int64_t bins, double *edges) {
    int64_t ends[SHOAL_BINS] = {0}, made = 0;
    if (count <= bins)
        for (; made < count; made++)
            ends[made] = made + 1;
    else
        for (made = cut_by_rows(tallies, count, bins - bins / 8, ends); made < bins; made++)
            halve_widest(tallies, ends, made);
    for (int64_t bin = 0; bin + 1 < made; bin++)
        edges[bin] = shoal_between(tallies[ends[bin] - 1].value, tallies[ends[bin]].value);
    return shoal_max(made - 1, 0);
}

static int by_value(const void *a, const void *b) {
    const shoal_tally *first = a, *second = b;
    return (first->value > second->value) - (first->value < second->value);
}

static int commonest_first(const void *a, const void *b) {
    const shoal_tally *first = a, *second = b;
    return first->rows == second->rows ? by_value(a, b) : first->rows > second->rows ? -1 : 1;
}

int64_t shoal_choose_categories(shoal_tally *tallies, int64_t count, double *categories) {
    int64_t kept = shoal_min(count, SHOAL_MOST_EDGES);
    qsort(tallies, (size_t)count, sizeof *tallies, commonest_first);
    /* Among ids, a bin of one row would only let a split learn that row by heart. */
    while (count > SHOAL_MOST_EDGES && kept > 0 && tallies[kept - 1].rows < 2)
        kept--;
    qsort(tallies, (size_t)kept, sizeof *tallies, by_value);
    for (int64_t i = 0; i < kept; i++)
        categories[i] = tallies[i].value;
    return kept;
}
