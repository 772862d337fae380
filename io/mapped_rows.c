#include "io/mapped_rows.h"

#include <sys/mman.h>

/* Mapping pages afresh on every pass costs time, which a small share need not pay. */
enum { WINDOW_BYTES = 16 << 20, MOST_RESIDENT_BYTES = 160 << 20 };

static int64_t bytes_in(const shoal_rows *rows, int64_t count) {
    return count * rows->columns * (int64_t)shoal_type_bytes(rows->type);
}

/* Lets go of the windows that the previous block was the last to need. */
static shoal_rows read_block(void *context, int64_t first, int64_t count) {
    const shoal_rows *all = context;
    const uintptr_t start = (uintptr_t)all->values;
    const uintptr_t previous = start + (uintptr_t)bytes_in(all, shoal_max(0, first - count));
    const uintptr_t from = previous / WINDOW_BYTES * WINDOW_BYTES;
    const uintptr_t to = (start + (uintptr_t)bytes_in(all, first)) / WINDOW_BYTES * WINDOW_BYTES;
    if (start <= from && from < to)
        madvise((void *)from, to - from, MADV_DONTNEED); /* NOLINT(performance-no-int-to-ptr) */
    return shoal_rows_slice(all, first, count);
}

shoal_source shoal_mapped_source(shoal_arena *arena, shoal_rows rows) {
    shoal_rows *all =
        bytes_in(&rows, rows.count) > MOST_RESIDENT_BYTES ? SHOAL_NEW(arena, shoal_rows, 1) : NULL;
    if (!all)
        return (shoal_source){.whole = rows};
    *all = rows;
    return (shoal_source){.whole = rows, .read = read_block, .context = all};
}
