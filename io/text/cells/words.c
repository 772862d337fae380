#include "io/text/cells/words.h"

#include "algorithms/kernels/text/text.h"
#include "io/text/cells/utf8.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

/* The C library does not count superscripts, fractions and circled numbers as digits. */
static bool is_in_words(wint_t character) {
    static const wint_t numerals[][2] = {
        {0xB2, 0xB3},     {0xB9, 0xB9},     {0xBC, 0xBE},     {0x2070, 0x2070}, {0x2074, 0x2079},
        {0x2080, 0x2089}, {0x2150, 0x215F}, {0x2460, 0x249B}, {0x24EA, 0x24FF}, {0x2776, 0x2793}};
    for (int64_t i = 0; i < SHOAL_COUNT(numerals) && character >= numerals[i][0]; i++)
        if (character <= numerals[i][1])
            return true;
    return iswalnum(character) != 0;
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
 * is at most twice the cell's. */
static int64_t fold_unicode(shoal_cell cell, const char *ascii, char *folded) {
    char *end = folded;
    for (const char *at = cell.start; at < cell.end;) {
        if ((uint8_t)*at < 0x80) {
            *end++ = ascii[at++ - cell.start];
            continue;
        }
        const wint_t given = shoal_character_at(at);
        if (is_in_words(given))
            end += wcrtomb(end, (wchar_t)in_lower_case(given, at, cell), &(mbstate_t){0});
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

void shoal_add_words(shoal_words *words, shoal_cell cell) {
    const shoal_text_kernels *kernels = SHOAL_KERNELS(text);
    int64_t length = cell.end - cell.start;
    if (length == 0 || !make_room(words, length))
        return;
    const char *folded = words->folded;
    if (!kernels->fold_ascii(cell.start, length, words->folded)) {
        folded += length;
        length = fold_unicode(cell, words->folded, words->folded + length);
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
            return;
        words->count += count;
    }
}
