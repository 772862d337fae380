#include "mpi/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { FIRST_ACCENT_BYTE = 0xCC }; /* of U+0300, below which composing changes nothing */

static const char *respelled(shoal_arena *arena, const char *text, utf8proc_option_t form) {
    uint8_t *made = NULL;
    if (utf8proc_map((const uint8_t *)text, 0, &made, UTF8PROC_NULLTERM | UTF8PROC_STABLE | form) ==
        UTF8PROC_ERROR_NOMEM)
        shoal_fail(arena->world, "out of memory on rank %d", arena->world->rank);
    const char *changed =
        made && strcmp((char *)made, text) != 0 ? shoal_format(arena, "%s", (char *)made) : "";
    free(made);
    return *changed ? changed : text;
}

const char *shoal_composed(shoal_arena *arena, const char *text) {
    for (const char *at = text; *at; at++)
        if ((uint8_t)*at >= FIRST_ACCENT_BYTE)
            return respelled(arena, text, UTF8PROC_COMPOSE);
    return text;
}

const char *shoal_decomposed(shoal_arena *arena, const char *text) {
    return respelled(arena, text, UTF8PROC_DECOMPOSE);
}

const char *shoal_folded(shoal_arena *arena, const char *text) {
    return respelled(arena, text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}
