/* Turns the words of a command line into a job. */
#pragma once

#include "jobs/job.h"

/* Local; it notes a misuse. With --help or --version, the command and what follows may be absent.
 */
void shoal_read_command_line(shoal_job *job, int count, char **words);
