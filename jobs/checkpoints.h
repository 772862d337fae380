/* The checkpoints of the commands that fit models. */
#pragma once

#include "jobs/job.h"

extern const shoal_option shoal_checkpoint_options[];

/* Local. Notes a misuse if --time-limit is not a time. */
void shoal_check_time_limit(shoal_job *job);

/* Collective. Call it once the tables are open, and before a fit changes any option. The tables
 * must last while checkpoints are offered; the last two may be NULL. */
SHOAL_CHECKED shoal_status shoal_prepare_checkpoints(shoal_job *job, const shoal_table *data,
                                                     const shoal_table *validation,
                                                     const shoal_table *given_rows,
                                                     shoal_checkpoints **checkpoints);
