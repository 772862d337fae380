#include "io/text/dictionary.h"

#include <string.h>

enum { LONGEST_OWN_KEY = 7, FIRST_SLOTS = 16 };

static uint64_t mixed(uint64_t word) {
    const __uint128_t product = (__uint128_t)word * 0x9E3779B97F4A7C15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The top byte is a short text's length plus one, and has its top bit set for a hash. */
static uint64_t key_of(shoal_cell cell) {
    const size_t length = shoal_cell_length(cell);
    if (length <= LONGEST_OWN_KEY)
        return (word_at(cell.start) & (((uint64_t)1 << 8 * length) - 1)) | (length + 1) << 56;
    uint64_t hash = length;
    for (const char *at = cell.start; at + 8 < cell.end; at += 8)
        hash = mixed(hash ^ word_at(at));
    return mixed(hash ^ word_at(cell.end - 8)) | (uint64_t)1 << 63;
}

static bool has_text(const shoal_dictionary *dictionary, int32_t code, shoal_cell cell) {
    const int64_t *start = dictionary->starts + code;
    const size_t length = shoal_cell_length(cell);
    return (size_t)(start[1] - start[0]) == length + 1 &&
           memcmp(dictionary->bytes + start[0], cell.start, length) == 0;
}

static bool add_slots(shoal_dictionary *dictionary) {
    const int64_t count = shoal_max(2 * dictionary->slot_count, FIRST_SLOTS);
    if (count / 2 > INT32_MAX) {
        shoal_fail(dictionary->arena.world, "a column has more than 2^30 categories");
        return false;
    }
    shoal_entry *slots = SHOAL_NEW(&dictionary->arena, shoal_entry, count);
    int64_t *starts =
        slots ? SHOAL_RESIZE(&dictionary->arena, int64_t, dictionary->starts, count / 2 + 1) : NULL;
    if (!starts)
        return false;
    const uint64_t mask = (uint64_t)count - 1;
    for (int64_t old = 0; old < dictionary->slot_count; old++) {
        if (!dictionary->slots[old].key)
            continue;
        uint64_t slot = mixed(dictionary->slots[old].key) & mask;
        while (slots[slot].key)
            slot = (slot + 1) & mask;
        slots[slot] = dictionary->slots[old];
    }
    shoal_release(&dictionary->arena, dictionary->slots);
    dictionary->slots = slots;
    dictionary->starts = starts;
    dictionary->slot_count = count;
    return true;
}

static bool keep_text(shoal_dictionary *dictionary, shoal_cell cell) {
    const int64_t start = dictionary->starts[dictionary->count];
    const int64_t end = start + (cell.end - cell.start) + 1;
    if (end > dictionary->byte_room) {
        char *bytes = SHOAL_RESIZE(&dictionary->arena, char, dictionary->bytes, 2 * end);
        if (!bytes)
            return false;
        dictionary->bytes = bytes;
        dictionary->byte_room = 2 * end;
    }
    memcpy(dictionary->bytes + start, cell.start, shoal_cell_length(cell));
    dictionary->starts[++dictionary->count] = end;
    return true;
}

shoal_entry *shoal_look_up(shoal_dictionary *dictionary, shoal_cell cell, bool *is_new) {
    if (2 * dictionary->count >= dictionary->slot_count && !add_slots(dictionary))
        return NULL;
    const uint64_t key = key_of(cell);
    const uint64_t mask = (uint64_t)dictionary->slot_count - 1;
    for (uint64_t slot = mixed(key) & mask;; slot = (slot + 1) & mask) {
        shoal_entry *entry = &dictionary->slots[slot];
        *is_new = entry->key == 0;
        if (entry->key == key && (key >> 63 == 0 || has_text(dictionary, entry->code, cell)))
            return entry;
        if (*is_new) {
            if (!keep_text(dictionary, cell))
                return NULL;
            *entry = (shoal_entry){.key = key, .code = (int32_t)(dictionary->count - 1)};
            return entry;
        }
    }
}

shoal_status shoal_unite_dictionaries(shoal_arena *arena, shoal_dictionary *own,
                                      shoal_labels *united, int32_t *positions) {
    const char **text = SHOAL_NEW(&own->arena, const char *, own->count);
    int32_t *codes = SHOAL_NEW(&own->arena, int32_t, own->count);
    TRY(shoal_agree(arena->world));
    shoal_labels labels = {.text = text};
    for (const shoal_entry *entry = own->slots; entry < own->slots + own->slot_count; entry++) {
        if (entry->key && entry->meaning != SHOAL_GAP) {
            codes[labels.count] = entry->code;
            text[labels.count++] = own->bytes + own->starts[entry->code];
        }
    }
    TRY(shoal_unite_labels(arena, &labels, united));
    const int32_t *found = shoal_match_labels(&own->arena, &labels, united);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < labels.count; i++)
        positions[codes[i]] = found[i];
    shoal_arena_clear(&own->arena);
    return SHOAL_OK;
}
