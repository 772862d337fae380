/* Numbers the distinct texts of a column in the order met. Start from {.arena.world = world}, and
 * clear the arena at the end. */
#pragma once

#include "io/text/cells/cell.h"
#include "mpi/labels.h"

typedef struct shoal_dictionary {
    shoal_arena arena;
    struct shoal_entry *slots;
    int64_t slot_count, count;
    int64_t *starts;   /* by code: where its text begins in `bytes`, to end in a zero byte */
    uint8_t *meanings; /* by code: a shoal_meaning, the caller's to set */
    char *bytes;
    int64_t byte_room;
    int32_t *by_number; /* for a text that is a small whole number: its code plus one, or 0 */
    int64_t number_room;
} shoal_dictionary;

enum { SHOAL_MOST_LOOK_UPS = 128, SHOAL_LOOK_UP_REACH = 32 };

/* Local. The codes of up to SHOAL_MOST_LOOK_UPS cells; false with a noted failure when there is no
 * room. Up to SHOAL_LOOK_UP_REACH bytes past a cell may be read. */
bool shoal_look_up(shoal_dictionary *dictionary, const shoal_cell *cells, int64_t count,
                   int32_t *codes);

/* Local. A quicker way for ids. It takes cells that lie `stride` apart in `starts`, `ends` and
 * `codes`, as long as they are plainly written whole numbers of a few million at most, and gives
 * how many it took. Each new one is a SHOAL_WORD. */
int64_t shoal_look_up_numbers(shoal_dictionary *dictionary, const char *text,
                              const uint32_t *starts, const uint32_t *ends, int64_t count,
                              int64_t stride, double *codes);

/* Local. Each code's position among the sorted labels, or -1. Codes whose texts compose alike share
 * one. */
void shoal_find_positions(const shoal_dictionary *dictionary, const shoal_labels *labels,
                          int32_t *positions);

/* Collective. The sorted texts of all ranks, gaps aside, and each own code's position among them.
 */
SHOAL_CHECKED shoal_status shoal_unite_dictionaries(shoal_arena *arena, shoal_dictionary *own,
                                                    shoal_labels *united, int32_t *positions);
