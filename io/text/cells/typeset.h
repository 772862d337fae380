/* Numbers as a spreadsheet shows them. All calls are local. */
#pragma once

#include "io/text/cells/cell.h"

/* Reads a trimmed cell with a typographic minus, thousands set apart, a currency, a percent sign or
 * an accountant's brackets. Gives SHOAL_WORD, and leaves `value` alone, for anything else. */
shoal_meaning shoal_read_typeset(shoal_cell cell, const shoal_spelling *spelling, double *value);

/* Whether a word is a number with any sign or unit, such as $5, (5), 5- or 5 kg. */
bool shoal_is_dressed_number(shoal_cell word);
