/* What the start of a file shows of how it writes numbers. */
#pragma once

#include "io/text/records/sample.h"

/* Local. The request gives the words for a gap and the order of dates. */
shoal_spelling shoal_find_spelling(shoal_arena *arena, const shoal_text_file *file,
                                   const shoal_sample *sample, const shoal_input_request *request);
