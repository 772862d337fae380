/* Models that average independently grown trees: a forest, or a single tree. */
#pragma once

#include "algorithms/trees/growing/grow.h"
#include "algorithms/trees/walking/stages.h"

enum { SHOAL_NO_DEPTH_LIMIT = -1 }; /* the word "none" */

/* The options of one tree. */
typedef struct shoal_tree_settings {
    int64_t depth, min_leaf, bins;
    shoal_criterion criterion;
    double prune;
    int64_t reserved_levels; /* not an option: see shoal_sweep_averaged */
} shoal_tree_settings;

/* For settings that start with a shoal_tree_settings. */
/* clang-format off */
#define SHOAL_TREE_OPTIONS                                                                         \
    {SHOAL_OPTION(shoal_tree_settings, depth), .preset = "none", .range = "[1,inf)", .words = "none",\
     .help = "the most splits above a leaf"},                                                      \
    {SHOAL_OPTION(shoal_tree_settings, min_leaf), .preset = "1", .range = "[1,inf)",               \
     .help = "the fewest distinct rows in a leaf"},                                                \
    {SHOAL_OPTION(shoal_tree_settings, criterion), .preset = "auto", .words = "auto|gini|entropy|variance",\
     .help = "the impurity that splits lower; auto is gini or variance"},                          \
    {SHOAL_OPTION(shoal_tree_settings, prune), .preset = "0", .range = "[0,inf)",                  \
     .help = "the fall in mean impurity that each further leaf must bring"},                       \
    {SHOAL_OPTION(shoal_tree_settings, bins), .preset = "255", .range = "[2,255]", .words = "exact",\
     .help = "the most ranges that a column of numbers is cut into; exact tries every threshold"}
/* clang-format on */

typedef struct shoal_averaging {
    int64_t trees;
    int64_t features; /* from 1 to all */
    bool is_bagged;   /* or else each tree has every row once, and no row is out of bag */
} shoal_averaging;

/* Collective. Replaces an automatic criterion by its choice. The growth tries every column. */
SHOAL_CHECKED shoal_status shoal_settle_growth(shoal_world *world, const shoal_table *table,
                                               shoal_tree_settings *settings, shoal_growth *growth);

/* Collective. */
SHOAL_CHECKED shoal_status shoal_fit_averaged(shoal_fitting *fitting, shoal_tree_settings *settings,
                                              shoal_averaging averaging, shoal_ensemble *model);

/* Collective. A `sweep` of depth, pruning and size, given each candidate's number of trees. It
 * calls `grow` once, with the settings of the largest candidate made as deep as any and unpruned.
 */
SHOAL_CHECKED shoal_status shoal_sweep_averaged(shoal_fitting *fitting, const shoal_sweep *sweep,
                                                int64_t (*trees_of)(const void *settings),
                                                shoal_status (*grow)(shoal_fitting *fitting,
                                                                     void *model));

/* Collective. These two are a shoal_algorithm's `check` and `predict`. */
SHOAL_CHECKED shoal_status shoal_check_averaged(shoal_arena *arena, const shoal_table *shape,
                                                void *model);
SHOAL_CHECKED shoal_status shoal_predict_averaged(shoal_arena *arena, const void *model,
                                                  const shoal_table *table,
                                                  shoal_prediction *prediction);
