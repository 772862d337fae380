#include "io/text/cells/words.h"

#include "algorithms/kernels/text/text.h"
#include "io/text/cells/utf8.h"
#include "mpi/unicode.h"

#include <string.h>
#include <utf8proc.h>
#include <wctype.h>

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

/* The C library does not count superscripts, fractions and circled numbers as digits. */
static bool is_in_words(wint_t character) {
    return iswalnum(character) || utf8proc_category((int32_t)character) == UTF8PROC_CATEGORY_NO;
}

/* Whether composing could change where a word ends or how long it is, as with an accent apart from
 * its letter, or a Korean syllable in pieces. Anything else is composed later, once for each
 * distinct word. The marks that Hindi and Thai are full of join nothing, so they are spared the
 * cost. */
static bool is_loose_part(wint_t character) {
    enum { FIRST_ACCENT = 0x300, FIRST_JAMO = 0x1100, LAST_JAMO = 0x11FF, SINHALA_VIRAMA = 0xDCA };
    enum { VIRAMA_CLASS = 9, FIRST_ACCENT_CLASS = 200 };
    if (character < FIRST_ACCENT)
        return false;
    const utf8proc_property_t *its = utf8proc_get_property((int32_t)character);
    return its->comp_exclusion || its->combining_class >= FIRST_ACCENT_CLASS ||
           (its->combining_class > 0 && its->combining_class < VIRAMA_CLASS) ||
           character == SINHALA_VIRAMA || (character >= FIRST_JAMO && character <= LAST_JAMO);
}

/* `character` is at `at`, inside the cell. Sigma has a form of its own at the end of a word. */
static wint_t in_lower_case(wint_t character, const char *at, shoal_cell cell) {
    if (character != CAPITAL_SIGMA || at == cell.start)
        return towlower(character);
    const char *before = at - 1;
    while (shoal_continues_character(*before))
        before--;
    const bool is_last = at + 2 == cell.end || !iswalpha(shoal_character_at(at + 2));
    return is_last && iswalpha(shoal_character_at(before)) ? FINAL_SIGMA : towlower(character);
}

/* Completes the work of the kernel fold_ascii, which is in `ascii`. Gives the copy's length, which
 * is at most twice the cell's; or -1 if the cell must be composed first. */
static int64_t fold_unicode(shoal_cell cell, bool is_composed, const char *ascii, char *folded) {
    char *end = folded;
    for (const char *at = cell.start; at < cell.end;) {
        if ((uint8_t)*at < 0x80) {
            *end++ = ascii[at++ - cell.start];
            continue;
        }
        const wint_t given = shoal_character_at(at);
        if (!is_composed && is_loose_part(given))
            return -1;
        if (is_in_words(given))
            end = shoal_put_character(end, in_lower_case(given, at, cell));
        else
            *end++ = 0;
        at += shoal_bytes_in_character(*at);
    }
    return end - folded;
}

static bool make_room(shoal_words *words, int64_t length) {
    shoal_arena *arena = &words->dictionary.arena;
    return !shoal_has_failed(arena->world) &&
           SHOAL_MAKE_ROOM(arena, words->folded, words->folded_room,
                           3 * length + SHOAL_TEXT_MARGIN) &&
           SHOAL_MAKE_ROOM(arena, words->edges, words->edge_room, length + SHOAL_TEXT_MARGIN) &&
           SHOAL_MAKE_ROOM(arena, words->codes, words->room, words->count + length);
}

/* Gives false, and adds nothing, for a cell that must be composed first. */
static bool add_words(shoal_words *words, shoal_cell cell, bool is_composed) {
    const shoal_text_kernels *kernels = SHOAL_KERNELS(text);
    int64_t length = cell.end - cell.start;
    if (length == 0 || !make_room(words, length))
        return true;
    const char *folded = words->folded;
    if (!kernels->fold_ascii(cell.start, length, words->folded)) {
        folded += length;
        length = fold_unicode(cell, is_composed, words->folded, words->folded + length);
        if (length < 0)
            return false;
    }
    const uint32_t *edge = words->edges;
    const uint32_t *end = edge + 2 * kernels->find_runs(folded, length, words->edges);
    while (edge < end) {
        shoal_cell found[SHOAL_MOST_LOOK_UPS];
        int64_t count = 0;
        for (; edge < end && count < SHOAL_MOST_LOOK_UPS; edge += 2) {
            found[count] = (shoal_cell){folded + edge[0], folded + edge[1]};
            count += (int64_t)(edge[1] - edge[0]) > shoal_bytes_in_character(folded[edge[0]]);
        }
        if (!shoal_look_up(&words->dictionary, found, count, words->codes + words->count))
            break;
        words->count += count;
    }
    return true;
}

void shoal_add_words(shoal_words *words, shoal_cell cell) {
    if (add_words(words, cell, false))
        return;
    SHOAL_SCRATCH(scratch, words->dictionary.arena.world);
    const char *padded =
        shoal_composed(scratch, shoal_format(scratch, "%.*s%*s", (int)shoal_cell_length(cell),
                                             cell.start, SHOAL_TEXT_MARGIN, ""));
    if (*padded)
        add_words(words, (shoal_cell){padded, strchr(padded, '\0') - SHOAL_TEXT_MARGIN}, true);
}
