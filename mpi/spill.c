#include "mpi/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The world's own spill has no list. It heads the others, and gives the least size of one. */
typedef struct shoal_spill {
    struct shoal_spill *next;
    shoal_world *world;
    const void *list; /* NULL once it is released */
    size_t bytes;
} shoal_spill;

static void forget(void *item) {
    const shoal_spill *spill = item;
    shoal_spill **link = &spill->world->spills;
    while (*link != spill)
        link = &(*link)->next;
    *link = spill->next;
}

static void remember(shoal_arena *arena, shoal_spill **link, const void *list, size_t bytes) {
    shoal_spill *spill = SHOAL_NEW_HANDLE(arena, shoal_spill, forget);
    if (!spill)
        return;
    *spill = (shoal_spill){*link, arena->world, list, bytes};
    *link = spill;
}

void shoal_start_spilling(shoal_arena *arena, size_t least_bytes) {
    remember(arena, &arena->world->spills, NULL, least_bytes);
}

static bool is_spilled(const shoal_world *world, size_t bytes) {
    return world->spills && bytes > world->spills->bytes;
}

void shoal_spill_mapped(shoal_arena *arena, const void *list, size_t bytes) {
    if (is_spilled(arena->world, bytes))
        remember(arena, &arena->world->spills->next, list, bytes);
}

void shoal_end_spill(const shoal_world *world, const void *memory) {
    for (shoal_spill *spill = world->spills; spill; spill = spill->next)
        if (spill->list == memory)
            spill->list = NULL;
}

const char *shoal_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

void *shoal_new_list(shoal_arena *arena, int64_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || !is_spilled(arena->world, bytes))
        return shoal_allocate(arena, count, size);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/shoal-list-XXXXXX", shoal_temporary_folder());
    const int file = mkstemp(path);
    void *list = NULL;
    if (file >= 0) {
        unlink(path);
        errno = posix_fallocate(file, 0, (off_t)bytes); /* or a full disk would be a crash later */
        list = errno ? NULL : shoal_map(arena, file, 0, bytes, true);
    }
    if (list) {
        madvise(list, bytes, MADV_HUGEPAGE);
        shoal_spill_mapped(arena, list, bytes);
    } else {
        shoal_fail(arena->world,
                   "cannot keep %zu MiB of targets or weights in %s: %s; TMPDIR names the folder "
                   "to use",
                   bytes >> 20, shoal_temporary_folder(), strerror(errno));
    }
    if (file >= 0)
        close(file);
    return list;
}

/* The pages of a shared mapping keep their contents in the file. */
void shoal_let_go_of_spills(const shoal_world *world) {
    for (const shoal_spill *spill = world->spills; spill; spill = spill->next) {
        const uintptr_t start = (uintptr_t)spill->list;
        const size_t into_page = start % (size_t)sysconf(_SC_PAGESIZE);
        if (spill->list) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            madvise((void *)(start - into_page), into_page + spill->bytes, MADV_DONTNEED);
    }
}

typedef struct watched_table {
    const shoal_world *world;
    shoal_table table;
} watched_table;

static shoal_rows read_block(void *context, int64_t first, int64_t count) {
    (void)count;
    const watched_table *self = context;
    shoal_reach_row(self->world, first);
    return shoal_table_block(&self->table, first);
}

void shoal_reach_rows_by_blocks(shoal_arena *arena, shoal_table *table) {
    const shoal_spill *head = arena->world->spills;
    watched_table *self = head && head->next ? SHOAL_NEW(arena, watched_table, 1) : NULL;
    if (!self)
        return;
    *self = (watched_table){arena->world, *table};
    table->source.read = read_block;
    table->source.context = self;
}
