/* The settings that a search tries: every combination of a grid's values, for each algorithm. All
 * calls are local, and note a misuse. */
#pragma once

#include "algorithms/model.h"

enum { SHOAL_MOST_CANDIDATES = 10000 };

/* One option's values, from "[ALGORITHM:]OPTION=VALUE,...". */
typedef struct shoal_axis {
    const shoal_algorithm *only; /* NULL for every algorithm that has the option */
    const char *name;
    shoal_list values;
} shoal_axis;

typedef struct shoal_axes {
    int64_t count;
    shoal_axis *items;
} shoal_axes;

typedef struct shoal_candidate {
    const shoal_algorithm *algorithm;
    void *settings;
    shoal_training training;
    shoal_list names, values; /* of the grid's options */
    int64_t leader;           /* the first candidate whose work this one can share; maybe itself */
} shoal_candidate;

typedef struct shoal_candidates {
    int64_t count;
    shoal_candidate *items;
} shoal_candidates;

/* What all candidates have in common. An option goes to each algorithm that has it. */
typedef struct shoal_fixed_options {
    shoal_list names, values;
    shoal_training training;
} shoal_fixed_options;

/* `items` are the grid's text, cut at commas. Ranges are spelled out. */
shoal_axes shoal_read_axes(shoal_arena *arena, const shoal_list *items);

/* The option that the axis varies in this algorithm, or NULL. */
const shoal_option *shoal_axis_option(const shoal_axis *axis, const shoal_algorithm *algorithm);

/* Appends the algorithm's candidates. The last axis varies fastest. */
void shoal_add_candidates(shoal_arena *arena, const shoal_algorithm *algorithm,
                          const shoal_axes *axes, const shoal_fixed_options *fixed,
                          shoal_candidates *candidates);

/* Such as "depth=3 criterion=gini". */
const char *shoal_candidate_options(shoal_arena *arena, const shoal_candidate *candidate);
