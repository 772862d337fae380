/* The two inner loops of reading text: finding cells, and reading short decimals. Cell i is the
 * bytes from text[starts[i]] up to text[ends[i]]. */
#pragma once

#include "algorithms/kernels/dispatch.h"

/* The kernels may read this many bytes before and after the text, and write this many entries
 * beyond the room in `starts` and `ends`. */
enum { SHOAL_TEXT_MARGIN = 80 };

typedef struct shoal_text_kernels {
    /* Cuts text[start] up to text[end] at each separator. Gives the number of cells, of which the
     * first `room` are stored. */
    int64_t (*split)(const char *text, uint32_t start, uint32_t end, char separator,
                     uint32_t *starts, uint32_t *ends, int64_t room);

    /* Correctly rounded values of cells such as -12.5, with at most 16 bytes after the sign. Any
     * other cell gives NaN. */
    void (*read_decimals)(const char *text, const uint32_t *starts, const uint32_t *ends,
                          int64_t count, char decimal_mark, double *values);
} shoal_text_kernels;

SHOAL_DECLARE_KERNELS(text);
