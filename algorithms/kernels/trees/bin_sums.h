/* Adds rows into the histograms of the sharded grower. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "algorithms/kernels/trees/cell_packing.h"

enum {
    SHOAL_PANEL_BYTES = 32,
    SHOAL_LISTED_ROWS = 1024, /* whose bins stay in the cache until all groups have taken them */
    SHOAL_WIDE_WORDS = 8,     /* that fill a cache line */
    SHOAL_BINS_AHEAD = 48,
    SHOAL_ROWS_AHEAD = SHOAL_LISTED_ROWS, /* entries that are read beyond a list, to prefetch */
};

/* Bounds on what any rows of a list sum to. */
typedef struct shoal_row_totals {
    shoal_cell_sums sums;
    int64_t magnitude; /* of the amounts */
    int64_t bits;      /* that any weight or magnitude has */
} shoal_row_totals;

typedef struct shoal_listed_words {
    const uint32_t *rows;
    uint64_t *words; /* by place in the list */
    int64_t count;
    const int32_t *amounts, *weights; /* by row, or NULL */
} shoal_listed_words;

/* The bins in a panel of the rows some way down the list; or else, with no panel, the next list's
 * amounts and weights. */
typedef struct shoal_fetch {
    const uint8_t *panel;
    int64_t rows_ahead;
} shoal_fetch;

/* A row's amount in the upper half of a word, and any weight in the lower. */
static inline uint64_t shoal_halves_of(const int32_t *amounts, const int32_t *weights,
                                       int64_t row) {
    return (uint64_t)amounts[row] << 32 | (uint32_t)(weights ? weights[row] : 0);
}

typedef struct shoal_bin_sums_kernels {
    /* Any of the arrays may be NULL. */
    shoal_row_totals (*total_rows)(const int32_t *amounts, const int32_t *weights,
                                   const uint8_t *is_taken, int64_t count);
    /* Writes one word of each listed row, and gives the greater of their weight and magnitude. */
    int64_t (*pack_rows)(const shoal_cell_packing *packing, int word,
                         const shoal_listed_words *list);

    /* Replaces `kept[row]` by the row's halves, for rows `first` to `end`. Lists those that change
     * with the differences, and gives their number. */
    int64_t (*list_changes)(const int32_t *amounts, const int32_t *weights, int64_t first,
                            int64_t end, uint64_t *kept, uint32_t *rows, uint64_t *differences);
    /* Packs `count` cells, from sums of such words and from their numbers of rows. */
    void (*pack_halves)(const uint64_t *halves, const uint64_t *rows, int64_t count,
                        const shoal_cell_packing *packing, uint64_t *planes);

    /* Adds to one group's cells, or to two groups' if `lanes` exceeds 8. A row's bins start at
     * `bins` + row x SHOAL_PANEL_BYTES. The additions leave time to fetch what comes next. */
    void (*add_dense)(const shoal_listed_words *list, const uint8_t *bins, int lanes,
                      shoal_fetch fetch, uint64_t *cells, uint64_t *next_cells);
    /* Adds to one group, whose rows' bins are end to end. */
    void (*add_group)(const shoal_listed_words *list, const uint8_t *bins, uint64_t *cells);
    /* Adds `count` consecutive rows to one group, where a row and a cell each fill a cache line. */
    void (*add_wide)(const uint64_t *words, const uint8_t *bins, int64_t count, uint64_t *cells);
    void (*add_sparse)(const shoal_listed_words *list, const int64_t *starts,
                       const uint32_t *stored_cells, uint64_t *cells);

    /* Moves `count` cells of one word to the planes of a wider packing, adding or replacing. */
    void (*spill)(const shoal_cell_packing *narrow, uint64_t *cells, int64_t count,
                  const shoal_cell_packing *wide, bool adds, uint64_t *planes);
    void (*subtract)(uint64_t *from, const uint64_t *cells, int64_t count);
} shoal_bin_sums_kernels;

SHOAL_DECLARE_KERNELS(bin_sums);
