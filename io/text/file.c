#include "io/text/file.h"

#include "io/text/gzip.h"
#include "mpi/shared.h"
#include "mpi/spill.h"
#include "mpi/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 18 };

typedef struct unpacker {
    const shoal_text_file *file;
    const char *encoding;

    iconv_t decoder;
    char raw[PIECE_BYTES], decoded[PIECE_BYTES];
} unpacker;

static void close_file(void *item) {
    const shoal_text_file *file = item;
    if (file->descriptor >= 0)
        close(file->descriptor);
}

static void close_unpacker(void *item) {
    unpacker *unpacking = item;

    if (unpacking->decoder)
        iconv_close(unpacking->decoder);
}

static void fail_to_unpack(const shoal_text_file *file) {
    shoal_fail(file->world, "cannot unpack %s in %s: %s; TMPDIR names the folder to use",
               file->path, shoal_temporary_folder(), strerror(errno));
}

static void append(const shoal_text_file *file, const char *bytes, size_t count) {
    while (count > 0) {
        const ssize_t written = write(file->descriptor, bytes, count);
        if (written < 0) {
            fail_to_unpack(file);
            return;
        }
        bytes += written;
        count -= (size_t)written;
    }
}

static void fail_to_decode(const unpacker *unpacking) {
    shoal_fail(unpacking->file->world, "%s is not %s text; check --encoding", unpacking->file->path,
               unpacking->encoding);
}

/* Gives how many bytes of an unfinished character are left at the start of `raw`. */
static size_t append_decoded(unpacker *unpacking, size_t count) {
    char *from = unpacking->raw;
    int fault = E2BIG;
    while (fault == E2BIG) {
        char *to = unpacking->decoded;
        size_t room = PIECE_BYTES;
        fault = iconv(unpacking->decoder, &from, &count, &to, &room) == (size_t)-1 ? errno : 0;
        append(unpacking->file, unpacking->decoded, PIECE_BYTES - room);
    }
    if (fault == EILSEQ)
        fail_to_decode(unpacking);
    memmove(unpacking->raw, from, count);
    return count;
}

static bool starts_with(const shoal_text_file *file, const char *signature) {
    char first[4] = {0};
    return pread(file->descriptor, first, sizeof first, 0) > 0 &&
           memcmp(first, signature, strlen(signature)) == 0;
}

static bool is_gzipped(const shoal_text_file *file) {
    return starts_with(file, "\x1F\x8B");
}

static void copy_unpacked(unpacker *unpacking, const shoal_text_file *source, shoal_gzip *gzip) {
    size_t left = 0;
    for (int64_t done = 0, count; !shoal_has_failed(source->world); done += count) {
        char *bytes = unpacking->raw + left;
        const int64_t room = PIECE_BYTES - (int64_t)left;
        count = gzip ? shoal_read_gzip(gzip, bytes, room) : shoal_min(source->end - done, room);
        if (count == 0 || (!gzip && !shoal_read_text(source, done, count, bytes)))
            break;
        if (unpacking->decoder)
            left = append_decoded(unpacking, left + (size_t)count);
        else
            append(unpacking->file, bytes, (size_t)count);
    }
    if (left > 0)
        fail_to_decode(unpacking);
}

static void unpack(const shoal_text_file *source, const shoal_text_file *file,
                   const char *encoding) {
    SHOAL_SCRATCH(scratch, file->world);
    unpacker *unpacking = SHOAL_NEW_HANDLE(scratch, unpacker, close_unpacker);
    if (!unpacking)
        return;
    unpacking->file = file;
    unpacking->encoding = encoding;
    iconv_t decoder = encoding ? iconv_open("UTF-8", encoding) : NULL;
    if ((intptr_t)decoder == -1) {
        shoal_misuse(file->world, "--encoding %s is unknown; `iconv -l` lists the names", encoding);
        return;
    }
    unpacking->decoder = decoder;
    copy_unpacked(unpacking, source, is_gzipped(source) ? shoal_new_gzip(scratch, source) : NULL);
}

/* The temporary file loses its name before it holds anything, so no run leaves data behind. */
static shoal_status switch_to_unpacked(shoal_text_file *file, const char *encoding) {
    shoal_world *world = file->world;
    SHOAL_SCRATCH(scratch, world);
    char *name = SHOAL_NEW_SHARED(scratch, char, PATH_MAX);
    shoal_text_file *source = SHOAL_NEW_HANDLE(scratch, shoal_text_file, close_file);
    if (source) {
        *source = *file;
        file->descriptor = -1;
    }
    TRY(shoal_agree(world));
    if (world->node_rank == 0) {
        snprintf(name, PATH_MAX, "%s/shoal-XXXXXX", shoal_temporary_folder());
        file->descriptor = mkstemp(name);
        if (file->descriptor < 0)
            fail_to_unpack(file);
    }
    shoal_shared_barrier(world);
    if (world->node_rank > 0) {
        file->descriptor = open(name, O_RDONLY | O_CLOEXEC);
        if (file->descriptor < 0)
            fail_to_unpack(file);
    }
    shoal_shared_barrier(world);
    if (world->node_rank == 0 && file->descriptor >= 0) {
        unlink(name);
        unpack(source, file, encoding);
    }
    return shoal_agree(world);
}

static void measure(shoal_text_file *file) {
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        shoal_fail(file->world, "cannot read %s: %s", file->path, strerror(errno));
    else if (!S_ISREG(facts.st_mode))
        shoal_fail(file->world, "%s is not a regular file, which ranks could share", file->path);
    else
        file->end = facts.st_size;
}

shoal_status shoal_open_text(shoal_arena *arena, const char *path, const char *encoding,
                             const shoal_text_file **file) {
    shoal_world *world = arena->world;
    shoal_text_file *opened = SHOAL_NEW_HANDLE(arena, shoal_text_file, close_file);
    if (opened) {
        *opened = (shoal_text_file){
            .world = world, .path = path, .descriptor = open(path, O_RDONLY | O_NONBLOCK)};
        measure(opened);
    }
    TRY(shoal_agree(world));
    if (shoal_total(world, encoding || is_gzipped(opened)) > 0) {
        TRY(switch_to_unpacked(opened, encoding));
        measure(opened);
    }
    int64_t end = opened->end;
    SHOAL_ALLREDUCE(world, &end, 1, SHOAL_GREATEST);
    if (end != opened->end)
        shoal_fail(world, "%s differs between ranks, or is still being written", path);
    opened->start = starts_with(opened, "\xEF\xBB\xBF") ? 3 : 0;
    *file = opened;
    return shoal_agree(world);
}

bool shoal_read_text(const shoal_text_file *file, int64_t offset, int64_t count, char *bytes) {
    if (shoal_should_give_up(file->world))
        return false;
    for (int64_t done = 0; done < count;) {
        const ssize_t got =
            pread(file->descriptor, bytes + done, (size_t)(count - done), offset + done);
        if (got <= 0) {
            shoal_fail(file->world, "cannot read %s: %s", file->path,
                       got < 0 ? strerror(errno) : "it changed while it was read");
            return false;
        }
        done += got;
    }
    return true;
}

void shoal_fail_on_change(const shoal_text_file *file) {
    shoal_fail(file->world, "%s changed while it was read", file->path);
}
