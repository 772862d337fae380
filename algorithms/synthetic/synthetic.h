/* Tables of any size with a planted structure. A row depends only on the recipe and its number. */
#pragma once

#include "algorithms/option.h"
#include "mpi/table.h"

typedef enum shoal_synthetic_kind {
    SHOAL_BLOBS,   /* round clusters; the target is the cluster */
    SHOAL_CLASSES, /* the target is the largest of several noisy functions of the first columns */
    SHOAL_NUMBERS, /* the target is one such function */
    SHOAL_RATINGS, /* from 1 to 5, of distinct pairs of a user and an item */
} shoal_synthetic_kind;

typedef struct shoal_recipe {
    shoal_synthetic_kind kind;
    int64_t rows, seed;
    int64_t columns, groups;
    double noise;
    int64_t users, items, rank;
} shoal_recipe;

/* All members but `kind`. */
extern const shoal_option shoal_recipe_options[];

/* Collective. A float32 table whose blocks are made as they are read. Only its targets, which are
 * in `numbers`, and the ids of users and items are held in memory. */
SHOAL_CHECKED shoal_status shoal_synthesise(shoal_arena *arena, const shoal_recipe *recipe,
                                            shoal_table *table);
