/* For mpi/ itself: the counters of docs/scaling.md. A rank counts one message for each send, and
 * for each collective call that it adds to, with the bytes that it adds. */
#pragma once

#include "mpi/world.h"

static inline void shoal_count_message(shoal_world *world, size_t bytes) {
    if (world->size > 1) {
        world->bytes_sent += (int64_t)bytes;
        world->messages_sent++;
    }
}
