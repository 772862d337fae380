/* Unicode has two spellings of a letter such as é: composed (NFC), and as a letter and an accent
 * (NFD), which macOS writes. Labels and names are held composed. All calls are local. */
#pragma once

#include "mpi/arena.h"

/* `text` itself if that has the spelling already or is not UTF-8, and after a noted failure. */
const char *shoal_composed(shoal_arena *arena, const char *text);
const char *shoal_decomposed(shoal_arena *arena, const char *text);

/* Likewise in lower case, with plain letters for forms such as full-width ones. For comparing. */
const char *shoal_folded(shoal_arena *arena, const char *text);
