#include "io/text/words.h"

#include "algorithms/kernels/text.h"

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
    return character == '_' || iswalnum(character);
}

static int bytes_in_character(char first) {
    const uint8_t byte = (uint8_t)first;
    return 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

static wint_t character_at(const char *text) {
    const int bytes = bytes_in_character(*text);
    wint_t character = (uint8_t)*text & (bytes == 1 ? 0x7FU : 0x7FU >> bytes);
    for (int i = 1; i < bytes; i++)
        character = character << 6 | (text[i] & 0x3F);
    return character;
}

/* As the kernel fold_ascii, for any text. Gives the copy's length, which is at most twice the
 * cell's. */
static int64_t fold_unicode(shoal_cell cell, char *folded) {
    char *end = folded;
    wint_t last = 0;
    while (cell.start < cell.end) {
        const wint_t given = character_at(cell.start);
        cell.start += bytes_in_character(*cell.start);
        const bool is_final_sigma = given == CAPITAL_SIGMA && iswalpha(last) &&
                                    (cell.start == cell.end || !iswalpha(character_at(cell.start)));
        last = is_final_sigma ? FINAL_SIGMA : is_in_words(given) ? towlower(given) : 0;
        if (last < 0x80)
            *end++ = (char)last;
        else
            end += wcrtomb(end, (wchar_t)last, &(mbstate_t){0});
    }
    return end - folded;
}

static bool make_room(shoal_words *words, int64_t length) {
    shoal_arena *arena = &words->dictionary.arena;
    if (length > words->cell_room) {
        words->cell_room = length + length / 2;
        words->folded =
            SHOAL_RESIZE(arena, char, words->folded, 2 * words->cell_room + SHOAL_TEXT_MARGIN);
        words->edges =
            SHOAL_RESIZE(arena, uint32_t, words->edges, words->cell_room + SHOAL_TEXT_MARGIN);
    }
    if (words->count + length > words->room) {
        words->room = 2 * (words->count + length);
        words->codes = SHOAL_RESIZE(arena, int32_t, words->codes, words->room);
    }
    return !shoal_has_failed(arena->world);
}

void shoal_add_words(shoal_words *words, shoal_cell cell) {
    const shoal_text_kernels *kernels = SHOAL_KERNELS(text);
    int64_t length = cell.end - cell.start;
    if (length == 0 || !make_room(words, length))
        return;
    const char *folded = words->folded;
    if (!kernels->fold_ascii(cell.start, length, words->folded))
        length = fold_unicode(cell, words->folded);
    const uint32_t *edge = words->edges;
    const uint32_t *end = edge + 2 * kernels->find_runs(folded, length, words->edges);
    while (edge < end) {
        shoal_cell found[SHOAL_MOST_LOOK_UPS];
        int64_t count = 0;
        for (; edge < end && count < SHOAL_MOST_LOOK_UPS; edge += 2) {
            found[count] = (shoal_cell){folded + edge[0], folded + edge[1]};
            count += (int64_t)(edge[1] - edge[0]) > bytes_in_character(folded[edge[0]]);
        }
        if (!shoal_look_up(&words->dictionary, found, count, words->codes + words->count))
            return;
        words->count += count;
    }
}
