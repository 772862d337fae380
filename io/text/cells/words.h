/* Splits text into words: runs of two or more letters, digits or underscores, in lower case. */
#pragma once

#include "io/text/cells/dictionary.h"

/* The words of one field. Start from {.dictionary.arena.world = world}, and clear that arena at the
 * end. */
typedef struct shoal_words {
    shoal_dictionary dictionary;
    int32_t *codes; /* of every word, in order; the caller may set `count` back */
    int64_t count, room;

    char *folded;
    uint32_t *edges;
    int64_t folded_room, edge_room;
} shoal_words;

/* Local. Adds the words of a cell, which is UTF-8 and has SHOAL_TEXT_MARGIN bytes after it. Notes a
 * failure when memory runs out. */
void shoal_add_words(shoal_words *words, shoal_cell cell);
