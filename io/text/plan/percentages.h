/* 12.5% is read as 0.125, and a bare 12.5 in another file may mean the same. So a model remembers
 * which columns were percentages. */
#pragma once

#include "io/text/plan/summary.h"

/* Local. The names of those fields, each between line breaks; NULL if there is none. It warns of
 * any that differ from training, or else from the first of several files. The tallies are those of
 * all ranks. */
const char *shoal_list_percentages(shoal_arena *arena, const shoal_reading *self,
                                   const shoal_tally *tallies, const shoal_input_request *request);
