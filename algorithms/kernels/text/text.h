/* The inner loops of reading text: finding lines, cells and words. Cell i is the bytes from
 * text[starts[i]] up to text[ends[i]]. */
#pragma once

#include "algorithms/kernels/dispatch.h"

/* The kernels may read this many bytes before and after the text, and use this many entries
 * beyond the cells in `starts`, `ends` and `values`. */
enum { SHOAL_TEXT_MARGIN = 80 };

enum { SHOAL_MOST_RANKED = 1024 };

/* The whole lines from text[start] up to text[end], as far as they are regular. A regular line has
 * something besides separators, quotes and spaces; its quotes enclose whole cells or are doubled
 * inside those; and it has no '\r' but one at its end. */
typedef struct shoal_lines {
    const char *text;
    uint32_t start, end;
    char separator, line_end;
    bool may_have_quotes;
    int64_t most;
} shoal_lines;

typedef struct shoal_lines_taken {
    int64_t count;
    uint32_t end;
    bool may_have_doubled_quotes;
} shoal_lines_taken;

typedef struct shoal_text_kernels {
    shoal_lines_taken (*pass_lines)(const shoal_lines *lines);

    /* Also stores the cells, without their quotes. It may take no line at all unless each has
     * `width` cells. */
    shoal_lines_taken (*cut_lines)(const shoal_lines *lines, int64_t width, uint32_t *starts,
                                   uint32_t *ends);

    /* Copies ASCII letters in lower case, digits and underscores, and turns other bytes to zero.
     * Gives whether all were ASCII. The margin after the copy is written too.
     */
    bool (*fold_ascii)(const char *text, int64_t length, char *folded);

    /* Stores the start and the end of each run of bytes that are not zero, and counts the runs. */
    int64_t (*find_runs)(const char *text, int64_t length, uint32_t *edges);

    /* Sorts up to SHOAL_MOST_RANKED distinct numbers. It reads the margin after `given`. */
    void (*sort_few)(const int32_t *given, int64_t count, int32_t *sorted);
} shoal_text_kernels;

SHOAL_DECLARE_KERNELS(text);
