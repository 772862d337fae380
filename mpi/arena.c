#include "mpi/arena.h"

#include "mpi/memory.h"
#include "mpi/memory_limit.h"
#include "mpi/spill.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 64 };

typedef struct shoal_holding {
    struct shoal_holding *older;
    void *memory;
    size_t bytes;
    void *mapping; /* NULL for heap memory */
    size_t mapped_bytes;
    shoal_claim claim;
    void (*close)(void *item);
} shoal_holding;

static void let_go(shoal_holding *holding) {
    if (holding->close)
        holding->close(holding->memory);
    if (holding->mapping)
        munmap(holding->mapping, holding->mapped_bytes);
    else
        free(holding->memory);
}

static void *hold(shoal_arena *arena, shoal_holding holding) {
    shoal_holding *kept = holding.memory ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        let_go(&holding);
        return NULL;
    }
    *kept = holding;
    kept->older = arena->newest;
    arena->newest = kept;
    return kept->memory;
}

static void unlink_and_let_go(shoal_holding **link) {
    shoal_holding *holding = *link;
    *link = holding->older;
    shoal_drop_claim(holding->claim);
    let_go(holding);
    free(holding);
}

/* A first touch of small pages costs more than reading a file into them. */
static shoal_holding huge_pages(size_t bytes, int protection) {
    const size_t span = (bytes / SHOAL_HUGE_PAGE + 2) * SHOAL_HUGE_PAGE;
    char *mapping = mmap(NULL, span, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return (shoal_holding){0};
    char *aligned = mapping + -(uintptr_t)mapping % SHOAL_HUGE_PAGE;
    madvise(aligned, span - SHOAL_HUGE_PAGE, MADV_HUGEPAGE);
    return (shoal_holding){
        .memory = aligned, .bytes = bytes, .mapping = mapping, .mapped_bytes = span};
}

static shoal_holding heap(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, ALIGNMENT, bytes ? bytes : 1) != 0)
        return (shoal_holding){0};
    return (shoal_holding){.memory = memset(memory, 0, bytes), .bytes = bytes};
}

static bool leaves_a_reserve(size_t bytes) {
    enum { CHECKING_STEP = 1 << 20, MOST_PADDING = 2 * SHOAL_HUGE_PAGE };
    static size_t unchecked;
    unchecked += bytes;
    if (unchecked < CHECKING_STEP)
        return true;
    unchecked = 0;
    return !shoal_has_ulimit() || shoal_can_map(bytes + MOST_PADDING + SHOAL_ULIMIT_RESERVE);
}

/* Up to `most_claimed` of the bytes are sure to be touched. */
static void *allocate(shoal_arena *arena, int64_t count, size_t size, int64_t most_claimed) {
    ptrdiff_t bytes = 0;
    void *memory = NULL;
    if (count >= 0 && !__builtin_mul_overflow(count, size, &bytes) &&
        shoal_may_claim(arena->world, shoal_min(bytes, most_claimed)) &&
        leaves_a_reserve((size_t)bytes))
        memory =
            hold(arena, bytes >= SHOAL_HUGE_PAGE ? huge_pages((size_t)bytes, PROT_READ | PROT_WRITE)
                                                 : heap((size_t)bytes));
    if (memory) {
        arena->newest->claim.own = shoal_min(bytes, most_claimed);
        shoal_add_claim(arena->newest->claim);
        return memory;
    }
    shoal_fail(arena->world, "out of memory: rank %d needs %.0f MiB more", arena->world->rank,
               ceil((double)count * (double)size / (1 << 20)));
    return NULL;
}

void *shoal_allocate(shoal_arena *arena, int64_t count, size_t size) {
    return allocate(arena, count, size, INT64_MAX);
}

void *shoal_reserve_room(shoal_arena *arena, int64_t count, size_t size) {
    return allocate(arena, count, size, 0);
}

static shoal_holding **link_to(shoal_arena *arena, const void *memory) {
    shoal_holding **link = &arena->newest;
    while ((*link)->memory != memory)
        link = &(*link)->older;
    return link;
}

void shoal_claim_room(shoal_arena *arena, const void *room, int64_t bytes) {
    shoal_holding *holding = *link_to(arena, room);
    const int64_t more = bytes - holding->claim.own;
    if (more > 0 && shoal_may_claim(arena->world, more)) {
        holding->claim.own = bytes;
        shoal_add_claim((shoal_claim){.own = more});
    }
}

void *shoal_resize(shoal_arena *arena, void *memory, int64_t count, size_t size) {
    const int64_t old_bytes = memory ? (int64_t)(*link_to(arena, memory))->bytes : 0;
    void *moved = allocate(arena, count, size, old_bytes);
    if (moved && memory) {
        memcpy(moved, memory, (size_t)shoal_min(count * (int64_t)size, old_bytes));
        unlink_and_let_go(link_to(arena, memory));
    }
    return moved;
}

bool shoal_enlarge(shoal_arena *arena, void *array_at, int64_t *room, int64_t needed, size_t size) {
    const int64_t count = shoal_max(needed, *room ? 2 * *room : 1);
    void *array = NULL;
    memcpy(&array, array_at, sizeof array);
    array = shoal_resize(arena, array, count, size);
    if (!array)
        return false;
    memcpy(array_at, &array, sizeof array);
    *room = count;
    return true;
}

const char *shoal_format(shoal_arena *arena, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length >= 0 && hold(arena, (shoal_holding){.memory = text, .bytes = (size_t)length + 1}))
        return text;
    shoal_fail(arena->world, "out of memory on rank %d", arena->world->rank);
    return "";
}

void *shoal_new_handle(shoal_arena *arena, size_t size, void (*close)(void *item)) {
    void *item = shoal_allocate(arena, 1, size);
    if (item)
        arena->newest->close = close;
    return item;
}

void *shoal_map(shoal_arena *arena, int file, int64_t offset, size_t bytes, bool is_writable) {
    const int64_t into_page = offset % sysconf(_SC_PAGESIZE);
    const size_t span = (size_t)into_page + (bytes ? bytes : 1);
    const int protection = is_writable ? PROT_READ | PROT_WRITE : PROT_READ;
    shoal_holding holding = huge_pages(span, PROT_NONE); /* only for its aligned address */
    if (!holding.memory)
        return NULL;
    if (mmap(holding.memory, span, protection, MAP_SHARED | MAP_FIXED, file, offset - into_page) ==
        MAP_FAILED) {
        const int error = errno;
        let_go(&holding);
        errno = error;
        return NULL;
    }
    holding.memory = (char *)holding.memory + into_page;
    holding.bytes = bytes;
    return hold(arena, holding);
}

void shoal_claim_window(shoal_arena *arena) {
    arena->newest->claim.shared = (int64_t)arena->newest->bytes / arena->world->node_size;
    shoal_add_claim(arena->newest->claim);
}

void shoal_release(shoal_arena *arena, const void *memory) {
    shoal_end_spill(arena->world, memory);
    if (memory)
        unlink_and_let_go(link_to(arena, memory));
}

void shoal_arena_clear(void *arena) {
    shoal_holding **newest = &((shoal_arena *)arena)->newest;
    while (*newest)
        unlink_and_let_go(newest);
}
