#include "io/text/cells/cell.h"

#include "io/text/cells/date.h"
#include "io/text/cells/number.h"
#include "io/text/cells/typeset.h"
#include "mpi/types.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { EXCERPT_BYTES = 60 };

bool shoal_cell_is(shoal_cell cell, const char *text) {
    for (; cell.start < cell.end; cell.start++, text++)
        if (*text == '\0' || *text != *cell.start)
            return false;
    return *text == '\0';
}

static bool is_among(shoal_cell cell, const char *const *words, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (shoal_cell_is(cell, words[i]))
            return true;
    return false;
}

static bool is_infinity(shoal_cell cell) {
    cell.start += *cell.start == '-' || *cell.start == '+';
    const size_t length = shoal_cell_length(cell);
    return (length == 3 || length == 8) && strncasecmp(cell.start, "infinity", length) == 0;
}

bool shoal_gap_number(const shoal_spelling *spelling, int64_t gap, double *value) {
    const char *word = spelling->gaps.items[gap];
    return shoal_read_number(word, word + strlen(word), '.', value);
}

static shoal_meaning unless_gap(shoal_meaning meaning, const shoal_spelling *spelling,
                                double *value) {
    for (int64_t gap = 0; gap < spelling->gaps.count; gap++) {
        double missing;
        if (shoal_gap_number(spelling, gap, &missing) && *value == missing) {
            *value = (double)NAN;
            return SHOAL_GAP;
        }
    }
    return meaning;
}

static shoal_meaning meaning_of_other(shoal_cell cell, const shoal_spelling *spelling,
                                      double *value) {
    static const char *const usual_gaps[] = {"NA",  "N/A",  "n/a",  "#N/A", "?",    "NaN", "nan",
                                             "NAN", "-nan", "null", "NULL", "<NA>", "\\N"};
    if (spelling->gaps.count == 0 && shoal_cell_length(cell) <= 4 &&
        is_among(cell, usual_gaps, SHOAL_COUNT(usual_gaps)))
        return SHOAL_GAP;
    double seconds;
    const shoal_meaning as_date = shoal_read_date(cell, spelling->dates, &seconds);
    if (as_date != SHOAL_WORD) {
        *value = seconds;
        return as_date;
    }
    if (spelling->takes_either_mark && shoal_read_number(cell.start, cell.end, ',', value))
        return unless_gap(SHOAL_NUMBER, spelling, value);
    const shoal_meaning as_typeset = shoal_read_typeset(cell, spelling, value);
    if (as_typeset != SHOAL_WORD)
        return unless_gap(as_typeset, spelling, value);
    if (!is_infinity(cell))
        return SHOAL_WORD;
    *value = (double)INFINITY;
    return SHOAL_NUMBER;
}

shoal_meaning shoal_meaning_of(shoal_cell cell, const shoal_spelling *spelling, double *value) {
    cell = shoal_trimmed(cell);
    *value = (double)NAN;
    if (cell.start == cell.end || is_among(cell, spelling->gaps.items, spelling->gaps.count))
        return SHOAL_GAP;
    if (shoal_read_number(cell.start, cell.end, spelling->decimal_mark, value))
        return unless_gap(SHOAL_NUMBER, spelling, value);
    return meaning_of_other(cell, spelling, value);
}

const char *shoal_excerpt(shoal_arena *arena, shoal_cell cell) {
    cell = shoal_trimmed(cell);
    const char *end = cell.start;
    while (end < cell.end && (uint8_t)*end >= ' ' &&
           (end - cell.start < EXCERPT_BYTES || shoal_continues_character(*end)))
        end++;
    return shoal_format(arena, "%.*s%s", (int)(end - cell.start), cell.start,
                        end < cell.end ? "..." : "");
}
