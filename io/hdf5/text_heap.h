/* HDF5 keeps text attributes in "global heaps", which have no checksum, and it overruns memory when
 * one is damaged. shoal's files have theirs near the start, where they are cheap to check first. */
#pragma once

#include <stdbool.h>

/* Local. Whether the objects of each heap there fill it exactly, as the format requires. */
bool shoal_are_text_heaps_sound(int file);
