/* --help, made from the tables of commands, algorithms and options. */
#pragma once

#include "jobs/job.h"

/* Local. For as much as the job names: the program, a command, or a command and an algorithm. */
void shoal_print_help(const shoal_job *job);
