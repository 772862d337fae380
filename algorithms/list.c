#include "algorithms/list.h"

#include <string.h>

void shoal_append(shoal_arena *arena, shoal_list *list, const char *text) {
    const bool is_full = (list->count & (list->count - 1)) == 0; /* room doubles from 1 */
    const char **items =
        is_full ? SHOAL_RESIZE(arena, const char *, list->items, list->count ? 2 * list->count : 1)
                : list->items;
    if (!items)
        return;
    items[list->count++] = text;
    list->items = items;
}

const char *shoal_join(shoal_arena *arena, const shoal_list *list, const char *separator) {
    size_t bytes = 1;
    for (int64_t i = 0; i < list->count; i++)
        bytes += strlen(list->items[i]) + strlen(separator);
    char *joined = list->count ? SHOAL_NEW(arena, char, (int64_t)bytes) : NULL;
    char *at = joined;
    for (int64_t i = 0; joined && i < list->count; i++)
        at = stpcpy(stpcpy(at, i ? separator : ""), list->items[i]);
    return joined;
}
