/* Messages and progress on standard error. Only rank 0 calls these. */
#pragma once

#include "mpi/messages.h"

#include <stdio.h>

const shoal_listener *shoal_open_console(bool is_quiet);

/* Takes the progress bar off the screen. */
void shoal_clear_progress(void);

void shoal_print_error(const char *message);
void shoal_print_stop(const char *message);

/* Users' text, with '?' for anything that a terminal might act on. Gives its width on the screen;
 * with a NULL stream it only measures. */
int shoal_print_text(FILE *stream, const char *text);
