/* Numbers the distinct texts of a column in the order met. Start from {.arena.world = world}, and
 * clear the arena at the end. */
#pragma once

#include "io/text/cell.h"
#include "mpi/labels.h"

typedef struct shoal_entry {
    uint64_t key; /* a text of up to 7 bytes is its own key, so finding it touches nothing else */
    int32_t code; /* the text's number */
    shoal_meaning meaning; /* the caller's to set */
} shoal_entry;

typedef struct shoal_dictionary {
    shoal_arena arena;
    shoal_entry *slots; /* open addressing; a key of 0 marks a free one */
    int64_t slot_count, count;
    int64_t *starts; /* by code: where its text begins in `bytes`, to end in a zero byte */
    char *bytes;
    int64_t byte_room;
} shoal_dictionary;

/* Local. The cell's entry, valid until the next call; NULL with a noted failure when there is no room.
 * Up to 8 bytes past the cell may be read. */
shoal_entry *shoal_look_up(shoal_dictionary *dictionary, shoal_cell cell, bool *is_new);

/* Collective. The sorted texts of all ranks, gaps aside, and each own code's position among them.
 * It uses the dictionary up. */
SHOAL_CHECKED shoal_status shoal_unite_dictionaries(shoal_arena *arena, shoal_dictionary *own,
                                                    shoal_labels *united, int32_t *positions);
