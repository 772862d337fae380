/* Which options exist, and which of them a job takes. All are local, and note any misuse. */
#pragma once

#include "jobs/job.h"

/* The only options that have letters. */
extern const shoal_option shoal_output_options[];

/* Among those of all commands and algorithms; NULL if there is none. */
const shoal_option *shoal_find_any_option(const char *name);

/* Lists the tables of the job's command and algorithm, and sets their presets. */
void shoal_gather_option_groups(shoal_job *job);

void shoal_apply_option(shoal_job *job, const char *name, const char *value);

/* Says whose option it is, or which may have been meant. */
void shoal_refuse_option(shoal_job *job, const char *name);
