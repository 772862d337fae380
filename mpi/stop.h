/* Requests to end the job early, which signals make. They belong to the process, not to a world.
 *
 * A request ends the job with SHOAL_STOPPED at the next agreement, unless requests are deferred:
 * work that can be saved defers them, and answers them itself where it can save. */
#pragma once

#include "mpi/world.h"

/* Local. From now on USR1 is a request. It is safe before MPI or the C library has started. */
void shoal_catch_usr1(void);

/* Local. So is TERM, which until then ends the process at once. */
void shoal_catch_term(void);

/* Local. Seconds since shoal_catch_usr1. */
double shoal_seconds_running(void);

/* Local. The signal that this rank has had or heard of, or 0. */
int shoal_stop_signal(void);

/* Local. Acts as if that signal had come; 0 withdraws a request. */
void shoal_request_stop(int signal_number);

/* Local. Acts as if ALRM came when the program has run that long. */
void shoal_request_stop_at(double seconds);

/* Local, but all ranks must do it between the same agreements. */
void shoal_defer_stops(bool are_deferred);

/* Local. Notes SHOAL_STOPPED if there is a request that is not deferred, and tells whether this
 * rank has that or a failure. Agreements call it, and so should long loops between them. */
bool shoal_should_give_up(shoal_world *world);

/* Local. Such as "by USR1". */
const char *shoal_stop_cause(int signal_number);

/* Collective. Between these two, a request to any rank also reaches the ranks that it does not
 * agree with, as groups that work apart need. */
void shoal_start_relaying_stops(const shoal_world *world);
void shoal_finish_relaying_stops(void);
