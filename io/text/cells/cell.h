/* What one cell of text means. All calls are local. */
#pragma once

#include "io/reading/request.h"
#include "io/text/cells/utf8.h"

#include <string.h>

typedef struct shoal_cell {
    const char *start, *end; /* inside any quotes */
} shoal_cell;

/* How a file writes its values. */
typedef struct shoal_spelling {
    char decimal_mark;
    bool takes_either_mark; /* nothing has shown which is used */
    bool groups_digits;     /* the other mark may stand between thousands */
    bool favours_exponents; /* enough numbers have one for the slower kernel to pay */
    shoal_date_order dates;
    shoal_list gaps; /* the words for a missing value; with none, the usual ones */
} shoal_spelling;

typedef enum shoal_meaning {
    SHOAL_GAP,
    SHOAL_WORD,
    SHOAL_NUMBER,
    /* Numbers too, while the order of day and month is not known: 31/1/24, 1/31/24 and 2/1/24. */
    SHOAL_DAY_FIRST_DATE,
    SHOAL_MONTH_FIRST_DATE,
    SHOAL_EITHER_DATE,
    /* Amounts: (5), 5%, and after those a meaning for each currency. They are tallied as one. */
    SHOAL_AMOUNT,
    SHOAL_BRACKETED = SHOAL_AMOUNT,
    SHOAL_PERCENTAGE,
    SHOAL_MEANINGS = SHOAL_AMOUNT + 1
} shoal_meaning;

static inline size_t shoal_cell_length(shoal_cell cell) {
    return (size_t)(cell.end - cell.start);
}

static inline shoal_cell shoal_trimmed(shoal_cell cell) {
    while (cell.start < cell.end && (*cell.start == ' ' || *cell.start == '\t'))
        cell.start++;
    while (cell.start < cell.end && (cell.end[-1] == ' ' || cell.end[-1] == '\t'))
        cell.end--;
    return cell;
}

/* A cell as a name or a label: spaces around it count only inside quotes. It reads the byte before
 * the cell. */
static inline shoal_cell shoal_as_label(shoal_cell cell) {
    return cell.start[-1] == '"' ? cell : shoal_trimmed(cell);
}

static inline bool shoal_are_same_cells(shoal_cell a, shoal_cell b) {
    return shoal_cell_length(a) == shoal_cell_length(b) &&
           memcmp(a.start, b.start, shoal_cell_length(a)) == 0;
}

bool shoal_cell_is(shoal_cell cell, const char *text);

/* Whether one of the spelling's `gaps` is a number, such as -999, and which. */
bool shoal_gap_number(const shoal_spelling *spelling, int64_t gap, double *value);

/* `value` is NaN unless the cell is a number, which may be infinite. */
shoal_meaning shoal_meaning_of(shoal_cell cell, const shoal_spelling *spelling, double *value);

static inline bool shoal_is_text(shoal_cell cell) {
    return shoal_is_utf8(cell.start, cell.end);
}

/* The cell's start on one line, for a message. */
const char *shoal_excerpt(shoal_arena *arena, shoal_cell cell);
