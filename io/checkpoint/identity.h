/* What a result depends on, and so what two runs must have in common to share a checkpoint. */
#pragma once

#include "algorithms/option.h"
#include "mpi/table.h"

typedef struct shoal_identity {
    shoal_list settings; /* such as "--seed 1" */
    /* They are read only if a checkpoint is written or found. NULL where there is none. */
    const shoal_table *data, *validation, *given_rows;
} shoal_identity;

/* Local. Adds an option with its present value. */
void shoal_identify_option(shoal_arena *arena, const shoal_option *option, const void *settings,
                           shoal_identity *identity);

/* Collective. A line for the version, the kernels, each setting and each table. */
SHOAL_CHECKED shoal_status shoal_spell_identity(shoal_arena *arena, const shoal_identity *identity,
                                                const char **lines);

/* Local. How an earlier run differed, in words; NULL if it did not. */
const char *shoal_identity_difference(shoal_arena *arena, const char *earlier, const char *present);
