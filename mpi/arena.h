/* Memory and handles that are all released together, newest first. All calls are local. */
#pragma once

#include "mpi/world.h"

enum { SHOAL_HUGE_PAGE = 2 << 20 };

typedef struct shoal_arena {
    shoal_world *world;
    struct shoal_holding *newest;
} shoal_arena;

/* Declares an arena that is cleared when its scope ends, by whichever return. */
#define SHOAL_SCRATCH(name, its_world)                                                             \
    __attribute__((cleanup(shoal_arena_clear))) shoal_arena name[1] = {{.world = (its_world)}}

/* Zeroed memory, aligned to 64 bytes, on huge pages when it is large. A count of 0 is fine.
 * When memory runs out it notes a failure and gives NULL: agree before using the result. */
#define SHOAL_NEW(arena, type, count) ((type *)shoal_allocate(arena, count, sizeof(type)))
void *shoal_allocate(shoal_arena *arena, int64_t count, size_t size);

/* The same for room that may stay mostly untouched, such as a cache or a bound on the worst case.
 * It does not count against the node's memory (memory.h) until it is touched. */
#define SHOAL_RESERVE(arena, type, count) ((type *)shoal_reserve_room(arena, count, sizeof(type)))
void *shoal_reserve_room(shoal_arena *arena, int64_t count, size_t size);

/* Says that the first `bytes` of such room will be filled after all. Notes a failure if they cannot
 * be. */
void shoal_claim_room(shoal_arena *arena, const void *room, int64_t bytes);

/* Moves `memory`, which is this arena's or NULL, to room for `count` items; any new ones are
 * zero, and only reserved. On failure it gives NULL and the old memory stays as it was. */
#define SHOAL_RESIZE(arena, type, memory, count)                                                   \
    ((type *)shoal_resize(arena, memory, count, sizeof(type)))
void *shoal_resize(shoal_arena *arena, void *memory, int64_t count, size_t size);

/* For an array that grows: resizes it, at least doubling its `room`, unless that holds `needed`
 * items already. Start from NULL and 0. On failure it gives false and changes neither. */
#define SHOAL_MAKE_ROOM(arena, array, room, needed)                                                \
    shoal_make_room(arena, &(array), &(room), needed, sizeof *(array))
bool shoal_enlarge(shoal_arena *arena, void *array_at, int64_t *room, int64_t needed, size_t size);
static inline bool shoal_make_room(shoal_arena *arena, void *array_at, int64_t *room,
                                   int64_t needed, size_t size) {
    return (*room > 0 && needed <= *room) || shoal_enlarge(arena, array_at, room, needed, size);
}

/* A formatted string. On failure it notes that and gives "". */
const char *shoal_format(shoal_arena *arena, const char *format, ...) SHOAL_PRINTF(2);

/* Like SHOAL_NEW for one item, but `close` is called on the item just before it is freed. */
#define SHOAL_NEW_HANDLE(arena, type, close) ((type *)shoal_new_handle(arena, sizeof(type), close))
void *shoal_new_handle(shoal_arena *arena, size_t size, void (*close)(void *item));

/* Maps part of an open file, which may then be closed. Gives NULL, with errno set and no failure
 * noted, where that cannot be done. */
void *shoal_map(shoal_arena *arena, int file, int64_t offset, size_t bytes, bool is_writable);

/* For mpi/ itself. The arena's newest mapping takes up memory, which the node's ranks share. */
void shoal_claim_window(shoal_arena *arena);

/* Releases one thing early. NULL is fine. */
void shoal_release(shoal_arena *arena, const void *memory);

/* Releases everything in a shoal_arena, which can then be used again. */
void shoal_arena_clear(void *arena);
