/* The part of dictionary.h that finds whole numbers by their value. */
#include "io/text/cells/dictionary.h"

#include <string.h>

enum { SMALL_NUMBERS = 1 << 22 };

/* The value of up to 8 digits with no leading zero, taken all at once; otherwise SMALL_NUMBERS. */
static inline int64_t plain_number(const char *text, uint32_t length) {
    const uint64_t ones = 0x0101010101010101;
    if (length - 1 > 7)
        return SMALL_NUMBERS;
    uint64_t digits;
    memcpy(&digits, text, sizeof digits);
    digits = (digits ^ '0' * ones) << (64 - 8 * length);
    if ((digits | (digits + 6 * ones)) & 0xF0 * ones || (*text == '0' && length > 1))
        return SMALL_NUMBERS;
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return (int64_t)(digits * ((uint64_t)10000 << 32 | 1) >> 32);
}

static bool meet_number(shoal_dictionary *dictionary, shoal_cell cell, int64_t number) {
    if (number >= SMALL_NUMBERS || !SHOAL_MAKE_ROOM(&dictionary->arena, dictionary->by_number,
                                                    dictionary->number_room, number + 1))
        return false;
    int32_t code;
    if (!shoal_look_up(dictionary, &cell, 1, &code))
        return false;
    dictionary->meanings[code] = SHOAL_WORD;
    dictionary->by_number[number] = code + 1;
    return true;
}

int64_t shoal_look_up_numbers(shoal_dictionary *dictionary, const char *text,
                              const uint32_t *starts, const uint32_t *ends, int64_t count,
                              int64_t stride, double *codes) {
    for (int64_t i = 0, at = 0; i < count; i++, at += stride) {
        const int64_t number = plain_number(text + starts[at], ends[at] - starts[at]);
        const bool is_known = number < dictionary->number_room && dictionary->by_number[number];
        if (!is_known &&
            !meet_number(dictionary, (shoal_cell){text + starts[at], text + ends[at]}, number))
            return i;
        codes[at] = dictionary->by_number[number] - 1;
    }
    return count;
}
