/* A window is a mapped, unlinked file. MPI_Win_allocate_shared would do, but it hangs or dies of
 * SIGBUS when /dev/shm is small, as in containers, and freeing its window is collective. */
#include "mpi/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; an older one refuses it, which does no harm */
#endif

enum { RANK_BUFFER_BYTES = 16 << 20 }; /* the most that Open MPI keeps in /dev/shm for a rank */

/* MPI claims its pages only as it touches them, and dies if a window has taken them by then. */
static bool fits_beside_mpi(const shoal_world *world, const char *folder, size_t bytes) {
    struct statvfs space;
    return statvfs(folder, &space) == 0 &&
           space.f_bavail * space.f_frsize >= bytes + (size_t)world->node_size * RANK_BUFFER_BYTES;
}

/* Systems give shared memory small pages unless asked outright, and those are slow to touch first
 * and to read at random. A huge page can be made wherever the file has one small page. */
static void ask_for_huge_pages(int file, size_t bytes) {
    SHOAL_SCRATCH(scratch, NULL);
    const size_t whole = bytes / SHOAL_HUGE_PAGE * SHOAL_HUGE_PAGE;
    for (size_t end = SHOAL_HUGE_PAGE; end <= whole; end += SHOAL_HUGE_PAGE)
        if (pwrite(file, "", 1, (off_t)end - 1) != 1)
            return;
    void *window = shoal_map(scratch, file, 0, whole, true);
    if (window)
        madvise(window, whole, MADV_COLLAPSE);
}

/* Reserves the space at once, so that running out is an error here and not a signal later. */
static int reserve_file(const char *folder, bool is_memory, size_t bytes, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/shoal-window-XXXXXX", folder);
    const int file = mkstemp(path);
    if (file < 0)
        return errno;
    if (is_memory)
        ask_for_huge_pages(file, bytes);
    const int error = posix_fallocate(file, 0, (off_t)(bytes ? bytes : 1));
    close(file);
    if (error)
        unlink(path);
    return error;
}

static void create_backing(shoal_world *world, size_t bytes, char path[PATH_MAX]) {
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && temporary[0] ? temporary : P_tmpdir;
    if (fits_beside_mpi(world, "/dev/shm", bytes) &&
        reserve_file("/dev/shm", true, bytes, path) == 0)
        return;
    const int error = reserve_file(temporary, false, bytes, path);
    if (error) {
        shoal_fail(world, "no room for %.0f MiB of shared memory in /dev/shm or in %s: %s",
                   (double)bytes / (1 << 20), temporary, strerror(error));
        path[0] = '\0';
    }
}

static void *map_backing(shoal_arena *arena, const char *path, size_t bytes) {
    const int file = open(path, O_RDWR);
    void *window = file < 0 ? NULL : shoal_map(arena, file, 0, bytes, true);
    if (!window)
        shoal_fail(arena->world, "cannot map %.0f MiB of shared memory: %s",
                   (double)bytes / (1 << 20), strerror(errno));
    if (file >= 0)
        close(file);
    return window;
}

void *shoal_new_shared(shoal_arena *arena, int64_t count, size_t size) {
    shoal_world *world = arena->world;
    ptrdiff_t bytes = 0;
    if (world->node_size == 1 || count < 0 || __builtin_mul_overflow(count, size, &bytes))
        return shoal_allocate(arena, count, size);
    char path[PATH_MAX] = "";
    if (world->node_rank == 0)
        create_backing(world, (size_t)bytes, path);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, world->neighbors);
    void *window = map_backing(arena, path, (size_t)bytes);
    MPI_Barrier(world->neighbors);
    if (world->node_rank == 0 && path[0])
        unlink(path);
    return window;
}

void shoal_shared_barrier(shoal_world *world) {
    atomic_thread_fence(memory_order_seq_cst);
    MPI_Barrier(world->neighbors);
    atomic_thread_fence(memory_order_seq_cst);
}

typedef struct stretch {
    int64_t first, count;
} stretch;

/* A node's ranks usually write side by side, so their stretches travel as one. */
static void broadcast_node(shoal_world *world, int node, const stretch *own, int own_count,
                           char *window, size_t size) {
    for (int next = 0;;) {
        stretch joined = {0};
        for (; node == world->node && next < own_count; next++) {
            if (joined.count == 0)
                joined = own[next];
            else if (own[next].count == 0 || own[next].first == joined.first + joined.count)
                joined.count += own[next].count;
            else
                break;
        }
        MPI_Bcast(&joined, sizeof joined, MPI_BYTE, node, world->leaders);
        if (joined.count == 0)
            return;
        shoal_broadcast_among(world, world->leaders, window + (size_t)joined.first * size,
                              (size_t)joined.count * size, node);
    }
}

void shoal_shared_publish(shoal_world *world, void *window, int64_t first, int64_t count,
                          size_t size) {
    shoal_shared_barrier(world);
    if (world->nodes == 1)
        return;
    const stretch own = {first, count};
    stretch written[world->node_size];
    MPI_Gather(&own, sizeof own, MPI_BYTE, written, sizeof own, MPI_BYTE, 0, world->neighbors);
    for (int node = 0; world->node_rank == 0 && node < world->nodes; node++)
        broadcast_node(world, node, written, world->node_size, window, size);
    shoal_shared_barrier(world);
}
