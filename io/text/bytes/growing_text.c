#include "io/text/bytes/growing_text.h"

char *shoal_text_room(shoal_text *text, int64_t bytes) {
    const bool has_room = SHOAL_MAKE_ROOM(text->arena, text->bytes, text->room, text->used + bytes);
    return has_room ? text->bytes + text->used : NULL;
}
