/* A search's leaderboard as part of a command's result. */
#pragma once

#include "algorithms/tuning/leaderboard.h"
#include "jobs/job.h"

/* Local. Candidates are listed from the best down, or for clusters in the grid's order. */
void shoal_report_leaderboard(shoal_job *job, const shoal_leaderboard *board);
