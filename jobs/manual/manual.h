/* What the build makes from the tables of commands, algorithms and options. All calls are local. */
#pragma once

#include "jobs/job.h"

void shoal_print_man_page(shoal_arena *arena);

/* The tables that complete.sh reads, as a bash function. */
void shoal_print_completion_tables(shoal_arena *arena);
