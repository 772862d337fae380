/* A cell of a sharded histogram sums rows, their weights and their amounts. As many of those as fit
 * share a 64-bit word, and so one addition. Each word of a cell lies in a plane of its own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { SHOAL_GROUP_LANES = 8, SHOAL_MOST_CELL_WORDS = 3 };

typedef struct shoal_cell_sums {
    int64_t rows, weight, amount;
} shoal_cell_sums;

typedef struct shoal_cell_field {
    int word, shift;
    uint64_t mask;
} shoal_cell_field;

/* The amount has a sign, and all the bits above its shift. An absent one has no mask. Where all
 * weights are 1, their field is that of the rows. */
typedef struct shoal_cell_packing {
    int words;
    bool has_weights;
    shoal_cell_field rows, weight, amount;
} shoal_cell_packing;

/* What a word gains from 1 in a field. */
static inline uint64_t shoal_field_unit(shoal_cell_field field, int word) {
    return (uint64_t)(field.word == word && field.mask) << field.shift;
}

static inline uint64_t shoal_pack_sums(const shoal_cell_packing *packing, shoal_cell_sums sums,
                                       int word) {
    const uint64_t weight = packing->has_weights ? (uint64_t)sums.weight : 0;
    return (uint64_t)sums.rows * shoal_field_unit(packing->rows, word) +
           weight * shoal_field_unit(packing->weight, word) +
           (uint64_t)sums.amount * shoal_field_unit(packing->amount, word);
}

static inline int64_t shoal_read_field(shoal_cell_field field, const uint64_t *cell,
                                       int64_t plane) {
    return (int64_t)(cell[field.word * plane] >> field.shift & field.mask);
}

/* The cell's words are `plane` apart. */
static inline shoal_cell_sums shoal_unpack_sums(const shoal_cell_packing *packing,
                                                const uint64_t *cell, int64_t plane) {
    const shoal_cell_field amount = packing->amount;
    return (shoal_cell_sums){shoal_read_field(packing->rows, cell, plane),
                             shoal_read_field(packing->weight, cell, plane),
                             amount.mask ? (int64_t)cell[amount.word * plane] >> amount.shift : 0};
}

static inline void shoal_add_sums(shoal_cell_sums *to, shoal_cell_sums sums) {
    to->rows += sums.rows;
    to->weight += sums.weight;
    to->amount += sums.amount;
}
