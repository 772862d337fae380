/* Which algorithms enter a search, and with what grid. All calls are local, and note a misuse. */
#pragma once

#include "algorithms/tuning/candidates.h"

typedef struct shoal_entrants {
    shoal_list algorithms; /* names */
    bool are_all;          /* so any that would be slow on the table is left out */
    shoal_axes axes;
    shoal_fixed_options fixed;
} shoal_entrants;

/* What was not scored, and why. */
typedef struct shoal_skipped {
    shoal_list names, reasons;
} shoal_skipped;

bool shoal_can_be_tuned(const shoal_algorithm *algorithm);

/* Checks all that can be checked before the data is read, every value of the grid included. */
void shoal_check_entrants(shoal_arena *arena, const shoal_entrants *entrants);

/* The candidates for a table whose target is settled. */
shoal_candidates shoal_enter_candidates(shoal_arena *arena, const shoal_entrants *entrants,
                                        const shoal_table *table, bool is_ratings,
                                        shoal_skipped *skipped);
