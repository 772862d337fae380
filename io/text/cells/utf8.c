#include "io/text/cells/utf8.h"

#include "mpi/types.h"

#include <string.h>
#include <utf8proc.h>

/* Passes eight bytes at a time, while none is zero or beyond ASCII. */
static const char *past_ascii(const char *start, const char *end) {
    const char *at = start;
    while (at < end && end - start >= 8) {
        uint64_t word;
        memcpy(&word, end - at < 8 ? end - 8 : at, sizeof word);
        if ((word | (word - 0x0101010101010101)) & 0x8080808080808080)
            break;
        at += shoal_min(end - at, 8);
    }
    return at;
}

bool shoal_is_utf8(const char *start, const char *end) {
    for (const char *at = past_ascii(start, end); at < end;) {
        int32_t character = (uint8_t)*at;
        const int64_t bytes =
            character < 0x80 ? 1 : utf8proc_iterate((const uint8_t *)at, end - at, &character);
        if (character <= 0)
            return false;
        at += bytes;
    }
    return true;
}

char *shoal_put_character(char *at, uint64_t code) {
    if (code <= 0x10FFFF)
        return at + utf8proc_encode_char((int32_t)code, (uint8_t *)at);
    *at = (char)0xFF;
    return at + 1;
}
