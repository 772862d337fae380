#include "io/text/dictionary.h"

#include <string.h>

enum { LONGEST_OWN_KEY = 7, FIRST_SLOTS = 16, SPARSE_SLOTS = 1 << 12 };

/* A slot in open addressing. A key of 0 marks a free one. */
typedef struct shoal_entry {
    uint64_t key; /* a text of up to 7 bytes is its own key, so finding it touches nothing else */
    int32_t code;
} shoal_entry;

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

/* For a cell of at least 8 bytes. */
static bool has_text(const shoal_dictionary *dictionary, int32_t code, shoal_cell cell) {
    const int64_t *start = dictionary->starts + code;
    const int64_t length = cell.end - cell.start;
    if (start[1] - start[0] != length + 1)
        return false;
    const char *kept = dictionary->bytes + start[0];
    uint64_t differences = word_at(kept + length - 8) ^ word_at(cell.end - 8);
    for (int64_t at = 0; at + 8 < length; at += 8)
        differences |= word_at(kept + at) ^ word_at(cell.start + at);
    return differences == 0;
}

/* A collision costs a mispredicted branch, so a table is kept emptier while that takes little. */
static bool is_full(const shoal_dictionary *dictionary) {
    const int64_t slots_each = dictionary->slot_count < SPARSE_SLOTS ? 8 : 2;
    return slots_each * dictionary->count >= dictionary->slot_count;
}

static bool add_slots(shoal_dictionary *dictionary) {
    shoal_arena *arena = &dictionary->arena;
    const int64_t count = shoal_max(2 * dictionary->slot_count, FIRST_SLOTS);
    if (count / 2 > INT32_MAX)
        shoal_fail(arena->world, "a column has more than 2^30 categories");
    if (shoal_has_failed(arena->world))
        return false;
    shoal_entry *slots = SHOAL_NEW(arena, shoal_entry, count);
    dictionary->starts = SHOAL_RESIZE(arena, int64_t, dictionary->starts, count / 2 + 1);
    dictionary->meanings = SHOAL_RESIZE(arena, uint8_t, dictionary->meanings, count / 2);
    if (shoal_has_failed(arena->world))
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

static uint64_t first_slot(const shoal_dictionary *dictionary, uint64_t key) {
    return mixed(key) & (uint64_t)(dictionary->slot_count - 1);
}

/* The cell's entry, or the free one where it belongs. */
static shoal_entry *entry_for(const shoal_dictionary *dictionary, shoal_cell cell, uint64_t key) {
    for (uint64_t slot = first_slot(dictionary, key);; slot++) {
        shoal_entry *entry = &dictionary->slots[slot & (uint64_t)(dictionary->slot_count - 1)];
        if (entry->key == key ? key >> 63 == 0 || has_text(dictionary, entry->code, cell)
                              : entry->key == 0)
            return entry;
    }
}

/* All the slots are asked for first, so that their cache misses overlap. */
bool shoal_look_up(shoal_dictionary *dictionary, const shoal_cell *cells, int64_t count,
                   int32_t *codes) {
    if (!dictionary->slots && !add_slots(dictionary))
        return false;
    uint64_t keys[SHOAL_MOST_LOOK_UPS];
    for (int64_t i = 0; i < count; i++) {
        keys[i] = key_of(cells[i]);
        __builtin_prefetch(&dictionary->slots[first_slot(dictionary, keys[i])]);
    }
    for (int64_t i = 0; i < count; i++) {
        shoal_entry *entry = entry_for(dictionary, cells[i], keys[i]);
        codes[i] = entry->code;
        if (entry->key)
            continue;
        codes[i] = (int32_t)dictionary->count;
        *entry = (shoal_entry){.key = keys[i], .code = codes[i]};
        if (!keep_text(dictionary, cells[i]) || (is_full(dictionary) && !add_slots(dictionary)))
            return false;
    }
    return true;
}

shoal_status shoal_unite_dictionaries(shoal_arena *arena, shoal_dictionary *own,
                                      shoal_labels *united, int32_t *positions) {
    const char **text = SHOAL_NEW(&own->arena, const char *, own->count);
    int32_t *codes = SHOAL_NEW(&own->arena, int32_t, own->count);
    TRY(shoal_agree(arena->world));
    shoal_labels labels = {.text = text};
    for (int32_t code = 0; code < own->count; code++) {
        if (own->meanings[code] != SHOAL_GAP) {
            codes[labels.count] = code;
            text[labels.count++] = own->bytes + own->starts[code];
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
