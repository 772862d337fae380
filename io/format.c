#include "io/format.h"

#include "mpi/collectives.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* HDF5's signature is at 0, or after a user block of 512 bytes (MATLAB's), 1024, 2048 and so on. */
static bool has_hdf5_signature(int file) {
    char bytes[8];
    for (off_t at = 0; pread(file, bytes, sizeof bytes, at) == sizeof bytes; at = at ? 2 * at : 512)
        if (memcmp(bytes, "\x89HDF\r\n\x1a\n", sizeof bytes) == 0)
            return true;
    return false;
}

shoal_status shoal_find_format(shoal_world *world, const char *path, shoal_file_format *format) {
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    const int cause = errno;
    const bool do_others_open = shoal_total(world, file >= 0) > 0;
    if (file < 0 && do_others_open)
        shoal_fail(world, "cannot read %s on rank %d, though other ranks can: %s", path,
                   world->rank, strerror(cause));
    else if (file < 0)
        shoal_fail(world, "cannot read %s: %s", path, strerror(cause));
    *format = world->rank == 0 && has_hdf5_signature(file) ? SHOAL_HDF5_FILE : SHOAL_TEXT_FILE;
    if (file >= 0)
        close(file);
    shoal_broadcast(world, format, sizeof *format, 0);
    return shoal_agree(world);
}
