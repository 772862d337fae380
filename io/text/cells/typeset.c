#include "io/text/cells/typeset.h"

#include "io/text/cells/number.h"
#include "mpi/types.h"

#include <ctype.h>

enum { LONGEST_TYPESET_NUMBER = 48 };

/* In the order of their meanings, from SHOAL_BRACKETED on. Each comes before any that it starts
 * with. */
static const char *const symbols[] = {"",    "%",   "$",  "€",   "£",   "¥",   "￥",  "₹",   "₩",
                                      "₽", "₺",   "₪",  "₫",   "฿",   "₴",   "₦",   "₱",   "R$",
                                      "US$", "A$",  "C$", "CA$", "HK$", "MX$", "NZ$", "CHF", "EUR",
                                      "GBP", "USD", "Ft", "Kč",  "kr.", "kr",  "zł"};
_Static_assert(SHOAL_COUNT(symbols) <= 64, "a tally has a bit for each");

/* What stands around the digits. */
typedef struct dress {
    int symbol, minuses, late_minuses, pluses, openings, closings, spaces;
} dress;

static bool take(shoal_cell *rest, const char *text) {
    const char *at = rest->start;
    for (; *text; at++, text++)
        if (at == rest->end || *at != *text)
            return false;
    rest->start = at;
    return true;
}

static bool take_fixed_space(shoal_cell *rest) {
    return take(rest, "\u00A0") || take(rest, "\u202F");
}

static int take_symbol(shoal_cell *rest) {
    for (int symbol = 1; symbol < SHOAL_COUNT(symbols); symbol++)
        if (take(rest, symbols[symbol]))
            return symbol;
    return 0;
}

/* False at anything that does not belong on that side of the digits. */
static bool take_dress(shoal_cell rest, bool is_before, dress *found) {
    while (rest.start < rest.end) {
        if (take(&rest, " ") || take_fixed_space(&rest))
            found->spaces++;
        else if (take(&rest, "-") || take(&rest, "\u2212"))
            ++*(is_before ? &found->minuses : &found->late_minuses);
        else if (is_before && take(&rest, "+"))
            found->pluses++;
        else if (take(&rest, is_before ? "(" : ")"))
            ++*(is_before ? &found->openings : &found->closings);
        else if (found->symbol || !(found->symbol = take_symbol(&rest)))
            return false;
    }
    return true;
}

static shoal_meaning meaning_of_dress(dress found) {
    if (found.openings != found.closings ||
        found.openings + found.minuses + found.late_minuses + found.pluses > 1)
        return SHOAL_WORD;
    if (!found.symbol && !found.openings)
        return found.spaces || found.pluses ? SHOAL_WORD : SHOAL_NUMBER;
    return (shoal_meaning)(SHOAL_BRACKETED + found.symbol);
}

static size_t leading_digits(shoal_cell cell) {
    size_t count = 0;
    while (count < shoal_cell_length(cell) && shoal_is_digit(cell.start[count]))
        count++;
    return count;
}

/* A symbol shows that the cell is one number, so it allows more ways to set thousands apart. */
static bool take_group_mark(shoal_cell *rest, const shoal_spelling *spelling, bool has_symbol) {
    return (spelling->groups_digits && take(rest, spelling->decimal_mark == '.' ? "," : ".")) ||
           take_fixed_space(rest) ||
           (has_symbol && (take(rest, " ") || take(rest, "'") || take(rest, "\u2019")));
}

/* Copies the number without its group marks, and gives the copy's end; NULL if a group is wrong.
 * In India all groups but the last have two digits. */
static char *ungroup(shoal_cell rest, const shoal_spelling *spelling, bool has_symbol, char *end) {
    size_t digits = leading_digits(rest);
    if (digits == 0 || digits > 3 || *rest.start == '0')
        return mempcpy(end, rest.start, shoal_cell_length(rest));
    for (bool is_first = true, has_more = true; has_more; is_first = false) {
        digits = leading_digits(rest);
        end = mempcpy(end, rest.start, digits);
        rest.start += digits;
        has_more = take_group_mark(&rest, spelling, has_symbol);
        if (!is_first && digits != 3 && !(digits == 2 && has_more && has_symbol))
            return NULL;
    }
    return mempcpy(end, rest.start, shoal_cell_length(rest));
}

/* From the first digit to the last, with a decimal mark before them; empty if there is none. */
static shoal_cell digits_in(shoal_cell cell, char decimal_mark) {
    shoal_cell digits = cell;
    while (digits.start < digits.end && !shoal_is_digit(*digits.start))
        digits.start++;
    while (digits.start < digits.end && !shoal_is_digit(digits.end[-1]))
        digits.end--;
    digits.start -=
        digits.start > cell.start && digits.start < digits.end && digits.start[-1] == decimal_mark;
    return digits;
}

/* EUR1 is more likely a code than an amount. */
static bool touches_letter(shoal_cell digits, shoal_cell cell) {
    return digits.start < digits.end &&
           ((digits.start > cell.start && isalpha((uint8_t)digits.start[-1])) ||
            (digits.end < cell.end && isalpha((uint8_t)*digits.end)));
}

shoal_meaning shoal_read_typeset(shoal_cell cell, const shoal_spelling *spelling, double *value) {
    if (shoal_cell_length(cell) > LONGEST_TYPESET_NUMBER)
        return SHOAL_WORD;
    const shoal_cell digits = digits_in(cell, spelling->decimal_mark);
    if (touches_letter(digits, cell))
        return SHOAL_WORD;
    dress found = {0};
    if (!take_dress((shoal_cell){cell.start, digits.start}, true, &found) ||
        !take_dress((shoal_cell){digits.end, cell.end}, false, &found))
        return SHOAL_WORD;
    if (found.late_minuses &&
        !memchr(digits.start, spelling->decimal_mark, shoal_cell_length(digits)))
        return SHOAL_WORD; /* a ledger writes 2.50-, but 2- may be a grade */
    const shoal_meaning meaning = meaning_of_dress(found);
    if (digits.start == digits.end && meaning > SHOAL_PERCENTAGE && found.minuses) {
        *value = 0; /* as the accounting format writes it: $ - */
        return meaning;
    }
    char plain[LONGEST_TYPESET_NUMBER + sizeof "e-2"];
    char *end = meaning == SHOAL_WORD ? NULL : ungroup(digits, spelling, found.symbol, plain);
    if (end && meaning == SHOAL_PERCENTAGE)
        end = stpcpy(end, "e-2"); /* dividing would round twice */
    if (!end || !(shoal_read_number(plain, end, spelling->decimal_mark, value) ||
                  (spelling->takes_either_mark && shoal_read_number(plain, end, ',', value))))
        return SHOAL_WORD;
    *value = found.minuses || found.late_minuses || found.openings ? -*value : *value;
    return meaning;
}

bool shoal_is_dressed_number(shoal_cell word) {
    static const char *const openings[] = {"(", "-", "$", "\u20AC", "\u00A3", "\u00A5", " "};
    word = shoal_trimmed(word);
    for (int64_t i = 0; i < SHOAL_COUNT(openings); i++)
        take(&word, openings[i]);
    if (leading_digits(word) == 0)
        return false;
    while (word.start < word.end && (shoal_is_digit(*word.start) || strchr(".,", *word.start)))
        word.start++;
    for (const char *at = word.start; at < word.end; at++)
        if (shoal_is_digit(*at))
            return false;
    return word.start == word.end || (uint8_t)*word.start >= 0x80 || strchr(" %)-", *word.start);
}
