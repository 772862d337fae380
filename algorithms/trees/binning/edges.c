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

static double edge_before(const shoal_tally *tally) {
    return shoal_between(tally[-1].value, tally->value);
}

/* Bins in the order of their making, with a tournament that finds the widest. */
typedef struct bin_list {
    int64_t starts[SHOAL_BINS], ends[SHOAL_BINS];
    uint8_t next[SHOAL_BINS]; /* in the order of their values */
    uint64_t
        keys[2 * SHOAL_BINS]; /* the bins' from SHOAL_BINS; each before is the greater of two */
} bin_list;

/* The width, rounded up to leave a byte for the bin. The earlier wins a tie. */
static uint64_t key_of(const shoal_tally *tallies, const bin_list *list, int64_t bin) {
    const double width = tallies[list->ends[bin] - 1].value - tallies[list->starts[bin]].value;
    uint64_t bits = 0;
    memcpy(&bits, &width, sizeof bits);
    return ((bits + UINT8_MAX) | UINT8_MAX) - (uint64_t)bin;
}

static uint64_t greater(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static void renew_key(const shoal_tally *tallies, bin_list *list, int64_t bin) {
    uint64_t key = list->keys[SHOAL_BINS + bin] = key_of(tallies, list, bin);
    for (int64_t at = SHOAL_BINS + bin; at > 1; at /= 2)
        list->keys[at / 2] = key = greater(key, list->keys[at ^ 1]);
}

/* Halves the widest of `made` bins until there are enough, and writes the edges. */
static void halve_widest(const shoal_tally *tallies, bin_list *list, int64_t made, int64_t bins,
                         double *edges) {
    for (int64_t bin = 0; bin < SHOAL_BINS; bin++) {
        list->starts[bin] = bin < made ? shoal_start_of(list->ends, bin) : 0;
        list->next[bin] = (uint8_t)(bin + 1);
        list->keys[SHOAL_BINS + bin] = bin < made ? key_of(tallies, list, bin) : 0;
    }
    for (int64_t at = SHOAL_BINS - 1; at > 0; at--)
        list->keys[at] = greater(list->keys[2 * at], list->keys[2 * at + 1]);
    for (; made < bins; made++) {
        const uint8_t widest = (uint8_t)~list->keys[1];
        int64_t cut = list->starts[widest];
        const double middle =
            shoal_between(tallies[cut].value, tallies[list->ends[widest] - 1].value);
        while (tallies[cut].value <= middle)
            cut++;
        list->ends[made] = list->ends[widest];
        list->starts[made] = list->ends[widest] = cut;
        list->next[made] = list->next[widest];
        list->next[widest] = (uint8_t)made;
        renew_key(tallies, list, widest);
        renew_key(tallies, list, made);
    }
    for (int64_t edge = 0, bin = 0; edge + 1 < bins; edge++, bin = list->next[bin])
        edges[edge] = edge_before(tallies + list->ends[bin]);
}

int64_t shoal_choose_edges(const shoal_tally *tallies, int64_t count, int64_t bins, double *edges) {
    if (count <= bins) {
        for (int64_t i = 1; i < count; i++)
            edges[i - 1] = edge_before(tallies + i);
        return shoal_max(count - 1, 0);
    }
    bin_list list;
    halve_widest(tallies, &list, cut_by_rows(tallies, count, bins - bins / 8, list.ends), bins,
                 edges);
    return bins - 1;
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
