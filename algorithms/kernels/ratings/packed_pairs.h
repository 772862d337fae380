/* The words of packing.h. For kernels only. */
#pragma once

#include "algorithms/kernels/lanes.h"

KERNEL_INLINE ints raise_lower(ints words) {
    return (ints)((unsigned_ints)words << 16);
}

/* Rounds both to int16. Adding 1.5 x 2^23 leaves the nearest integer in a float's last bits. */
KERNEL_INLINE ints pack_pair(floats upper, floats lower) {
    return raise_lower((ints)(upper + 0x1.8p23F)) | ((ints)(lower + 0x1.8p23F) & 0xffff);
}
