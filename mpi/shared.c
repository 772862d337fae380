/* A window is a mapped, unlinked file. MPI_Win_allocate_shared would do, but it hangs or dies of
 * SIGBUS when /dev/shm is small, as in containers, and freeing its window is collective. */
#include "mpi/shared.h"

#include "mpi/memory.h"
#include "mpi/spill.h"
#include "mpi/traffic.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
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

/* The most that Open MPI keeps in /dev/shm for a rank. It claims those pages only as it touches
 * them, and dies if a window has taken them by then. */
enum { RANK_BUFFER_BYTES = 16 << 20 };

static bool has_room(const char *folder, int64_t bytes, size_t left_free) {
    struct statvfs space;
    return statvfs(folder, &space) == 0 &&
           space.f_bavail * space.f_frsize >= (size_t)bytes + left_free;
}

/* Systems give shared memory small pages unless asked outright, and those are slow to touch first
 * and to read at random. A huge page can be made wherever the file has one small page. */
static void ask_for_huge_pages(int file, int64_t first, int64_t bytes) {
    SHOAL_SCRATCH(scratch, NULL);
    const int64_t whole = bytes / SHOAL_HUGE_PAGE * SHOAL_HUGE_PAGE;
    for (int64_t end = SHOAL_HUGE_PAGE; end <= whole; end += SHOAL_HUGE_PAGE)
        if (pwrite(file, "", 1, first + end - 1) != 1)
            return;
    void *pages = whole ? shoal_map(scratch, file, first, (size_t)whole, true) : NULL;
    if (pages)
        madvise(pages, (size_t)whole, MADV_COLLAPSE);
}

/* Space is reserved at once, so that running out is an error here and not a signal later. The ranks
 * share that work. Returns an error number. */
static int reserve_share(const shoal_world *world, int file, bool is_memory, int64_t bytes) {
    const int64_t share = shoal_round_up(shoal_pieces(bytes, world->node_size), SHOAL_HUGE_PAGE);
    const int64_t first = share * world->node_rank;
    const int64_t own = shoal_min(share, bytes - first);
    if (own <= 0)
        return 0;
    if (is_memory)
        ask_for_huge_pages(file, first, own);
    return posix_fallocate(file, first, own);
}

/* A window's file has a name, with its maker's process id, until all ranks have opened it. A job
 * that is killed just then leaves it. */
static void remove_abandoned(const char *folder) {
    static const char prefix[] = "shoal-window-";
    DIR *files = opendir(folder);
    if (!files)
        return;
    for (const struct dirent *file = readdir(files); file; file = readdir(files)) {
        if (strncmp(file->d_name, prefix, strlen(prefix)) != 0)
            continue;
        const pid_t maker = (pid_t)strtol(file->d_name + strlen(prefix), NULL, 10);
        if (maker > 0 && kill(maker, 0) != 0 && errno == ESRCH)
            unlinkat(dirfd(files), file->d_name, 0);
    }
    closedir(files);
}

typedef struct backing {
    int error;
    char path[PATH_MAX];
} backing;

/* Collective on the node. Opens one nameless file, or gives all ranks -1 and the same errno. */
static int open_backing(shoal_world *world, const char *folder, bool is_memory, int64_t bytes) {
    backing made = {0};
    int file = -1;
    if (world->node_rank == 0) {
        snprintf(made.path, PATH_MAX, "%s/shoal-window-%d-XXXXXX", folder, getpid());
        if (is_memory) /* TMPDIR may be shared with other nodes, whose process ids mean nothing */
            remove_abandoned(folder);
        errno = ENOSPC;
        if (has_room(folder, bytes, is_memory ? (size_t)world->node_size * RANK_BUFFER_BYTES : 0))
            file = mkstemp(made.path);
        made.error = file < 0 ? errno : 0;
        shoal_count_message(world, sizeof made);
    }
    MPI_Bcast(&made, sizeof made, MPI_BYTE, 0, world->neighbors);
    if (world->node_rank > 0 && !made.error) {
        file = open(made.path, O_RDWR);
        made.error = file < 0 ? errno : 0;
    }
    shoal_shared_barrier(world);
    if (world->node_rank == 0 && file >= 0)
        unlink(made.path);
    int error = made.error ? made.error : reserve_share(world, file, is_memory, bytes);
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, world->neighbors);
    shoal_count_message(world, sizeof error);
    if (error && file >= 0)
        close(file);
    errno = error;
    return error ? -1 : file;
}

void *shoal_new_shared(shoal_arena *arena, int64_t count, size_t size) {
    shoal_world *world = arena->world;
    ptrdiff_t bytes = 0;
    if (world->node_size == 1 || count < 0 || __builtin_mul_overflow(count, size, &bytes))
        return shoal_allocate(arena, count, size);
    if (!shoal_may_share(world, bytes))
        return NULL;
    const char *temporary = shoal_temporary_folder();
    int file = open_backing(world, "/dev/shm", true, shoal_max(bytes, 1));
    const bool is_memory = file >= 0;
    if (!is_memory)
        file = open_backing(world, temporary, false, shoal_max(bytes, 1));
    if (file < 0) {
        shoal_fail(world, "no room for %.0f MiB of shared memory in /dev/shm or in %s: %s",
                   (double)bytes / (1 << 20), temporary, strerror(errno));
        return NULL;
    }
    void *window = shoal_map(arena, file, 0, (size_t)bytes, true);
    if (!window)
        shoal_fail(world, "cannot map %.0f MiB of shared memory: %s", (double)bytes / (1 << 20),
                   strerror(errno));
    else if (is_memory)
        shoal_claim_window(arena);
    close(file);
    return window;
}

void *shoal_new_shared_parts(shoal_arena *arena, int64_t count, size_t size, int64_t *first) {
    int64_t total = 0;
    MPI_Allreduce(&count, &total, 1, MPI_INT64_T, MPI_SUM, arena->world->neighbors);
    shoal_count_message(arena->world, sizeof count);
    MPI_Scan(&count, first, 1, MPI_INT64_T, MPI_SUM, arena->world->neighbors);
    shoal_count_message(arena->world, sizeof count);
    *first -= count;
    return shoal_new_shared(arena, total, size);
}

void shoal_shared_barrier(shoal_world *world) {
    atomic_thread_fence(memory_order_seq_cst);
    MPI_Barrier(world->neighbors);
    atomic_thread_fence(memory_order_seq_cst);
    shoal_count_message(world, 0);
}

/* A node's ranks usually write side by side, so their stretches travel as one. */
static shoal_stretch join_next(const shoal_stretch *written, int count, int *next) {
    shoal_stretch joined = {0};
    for (; *next < count; ++*next) {
        const shoal_stretch its = written[*next];
        if (joined.bytes == 0)
            joined = its;
        else if (its.bytes == 0 || its.first == joined.first + joined.bytes)
            joined.bytes += its.bytes;
        else
            break;
    }
    return joined;
}

/* Collective on the leaders. In each round every node gives one stretch; most need one round. */
static void swap_between_nodes(shoal_world *world, void *window, const shoal_stretch *written) {
    struct offer {
        shoal_stretch stretch;
        int64_t has_more;
    } own, offers[world->nodes];
    shoal_stretch stretches[world->nodes];
    int next = 0;
    for (bool has_more = true; has_more;) {
        own.stretch = join_next(written, world->node_size, &next);
        own.has_more = next < world->node_size;
        MPI_Allgather(&own, sizeof own, MPI_BYTE, offers, sizeof own, MPI_BYTE, world->leaders);
        shoal_count_message(world, sizeof own);
        has_more = false;
        for (int node = 0; node < world->nodes; node++) {
            stretches[node] = offers[node].stretch;
            has_more |= offers[node].has_more != 0;
        }
        shoal_swap_stretches(world, world->leaders, window, stretches);
    }
}

void shoal_shared_publish(shoal_world *world, void *window, int64_t first, int64_t count,
                          size_t size) {
    shoal_shared_barrier(world);
    if (world->nodes == 1)
        return;
    const shoal_stretch own = {first * (int64_t)size, count * (int64_t)size};
    shoal_stretch written[world->node_size];
    MPI_Gather(&own, sizeof own, MPI_BYTE, written, sizeof own, MPI_BYTE, 0, world->neighbors);
    shoal_count_message(world, sizeof own);
    if (world->node_rank == 0)
        swap_between_nodes(world, window, written);
    shoal_shared_barrier(world);
}

void *shoal_shared_copy(shoal_arena *arena, int64_t total, const void *own, int64_t first,
                        int64_t count, size_t size) {
    char *all = shoal_new_shared(arena, total, size);
    if (shoal_agree(arena->world) != SHOAL_OK)
        return NULL;
    if (own)
        memcpy(all + (size_t)first * size, own, (size_t)count * size);
    shoal_shared_publish(arena->world, all, first, count, size);
    return all;
}
