#include "io/text/cells/dictionary.h"

#include "mpi/unicode.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum {
    OWN_REACH = 12,
    SHORT_REACH = 16,
    HEAD_BYTES = SHOAL_LOOK_UP_REACH,
    MOST_CATEGORIES = 1 << 30,
    FIRST_SLOTS = 16,
    NEAREST_SLOTS = 1 << 14,
    SPARSE_SLOTS = 1 << 15,
    CACHED_SLOTS = 1 << 16
};

/* A text of up to 11 bytes is its own key, so finding it touches nothing else. The top byte of the
 * tail is then its length plus one. A longer text has a hash as its head, and a tail of all ones.
 */
typedef struct key {
    uint64_t head;
    uint32_t tail;
} key;

/* A slot in open addressing, with a key. A tail of 0 marks a free one. */
typedef struct shoal_entry {
    uint64_t head;
    uint32_t tail;
    int32_t code;
} shoal_entry;

static uint64_t mixed(uint64_t first, uint64_t second) {
    const __uint128_t product =
        (__uint128_t)(first ^ 0xC2B2AE3D27D4EB4F) * (second ^ 0x9E3779B97F4A7C15);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static uint64_t word_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Keeps the part of a word of a text's head that is before the text's end. Cells differ in length
 * from row to row, so the head is always taken whole: a loop over it would end on a mispredicted
 * branch. */
static inline uint64_t head_mask(size_t length, size_t at) {
    static const uint64_t masks[2 * HEAD_BYTES / 8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                       UINT64_MAX};
    const size_t past_end = length < HEAD_BYTES ? HEAD_BYTES - length : 0;
    return word_at((const char *)masks + past_end + at);
}

static inline uint64_t head_word(const char *text, size_t length, size_t at) {
    return word_at(text + at) & head_mask(length, at);
}

static inline key own_key(shoal_cell cell) {
    const size_t length = shoal_cell_length(cell);
    return (key){head_word(cell.start, length, 0),
                 (uint32_t)(head_word(cell.start, length, 8) | (length + 1) << 24)};
}

static inline bool has_key(const shoal_entry *entry, key wanted) {
    return ((entry->head ^ wanted.head) | (entry->tail ^ wanted.tail)) == 0;
}

static uint64_t first_slot(key wanted, int64_t slot_count) {
    return mixed(wanted.head, wanted.tail) & (uint64_t)(slot_count - 1);
}

/* Here and below, `reach` is a constant: a number of bytes that no cell fills, or else HEAD_BYTES.
 * It saves work, and changes no result. */
INLINE key key_of(shoal_cell cell, size_t reach) {
    if (reach == OWN_REACH)
        return own_key(cell);
    const size_t length = shoal_cell_length(cell);
    uint64_t hash =
        mixed(head_word(cell.start, length, 0), head_word(cell.start, length, 8)) + length;
    if (reach > SHORT_REACH)
        hash += mixed(head_word(cell.start, length, 16), ~head_word(cell.start, length, 24)) -
                mixed(0, UINT64_MAX);
    for (size_t at = HEAD_BYTES; reach > SHORT_REACH && at < length; at += 8)
        hash = mixed(hash, word_at(at + 8 < length ? cell.start + at : cell.end - 8));
    const uint64_t is_long = -(uint64_t)(length >= OWN_REACH);
    const key own = own_key(cell);
    return (key){(is_long & hash) | (~is_long & own.head), (uint32_t)is_long | own.tail};
}

INLINE bool has_text(const shoal_dictionary *dictionary, int32_t code, shoal_cell cell,
                     size_t reach) {
    const int64_t *start = dictionary->starts + code;
    const size_t length = shoal_cell_length(cell);
    const char *kept = dictionary->bytes + start[0];
    uint64_t differences = (uint64_t)(start[1] - start[0] - 1) ^ length;
    for (size_t at = 0; at < reach; at += 8)
        differences |= (word_at(kept + at) ^ word_at(cell.start + at)) & head_mask(length, at);
    return differences == 0 &&
           (reach < HEAD_BYTES || length <= HEAD_BYTES || memcmp(kept, cell.start, length) == 0);
}

/* A collision costs a mispredicted branch, so a table is kept emptier while that takes little. */
static bool is_full(const shoal_dictionary *dictionary) {
    const int64_t slots_each = dictionary->slot_count < SPARSE_SLOTS ? 8 : 2;
    return slots_each * dictionary->count >= dictionary->slot_count;
}

static void fail_on_too_many(shoal_world *world) {
    shoal_fail(world, "a column has more than 2^30 categories");
}

static bool add_slots(shoal_dictionary *dictionary) {
    shoal_arena *arena = &dictionary->arena;
    const int64_t count = shoal_max(2 * dictionary->slot_count, FIRST_SLOTS);
    if (dictionary->count >= MOST_CATEGORIES)
        fail_on_too_many(arena->world);
    if (shoal_has_failed(arena->world))
        return false;
    shoal_entry *slots = SHOAL_NEW(arena, shoal_entry, count);
    dictionary->starts = SHOAL_RESIZE(arena, int64_t, dictionary->starts, count / 2 + 1);
    dictionary->meanings = SHOAL_RESIZE(arena, uint8_t, dictionary->meanings, count / 2);
    if (shoal_has_failed(arena->world))
        return false;
    const uint64_t mask = (uint64_t)count - 1;
    for (int64_t old = 0; old < dictionary->slot_count; old++) {
        const shoal_entry entry = dictionary->slots[old];
        if (!entry.tail)
            continue;
        uint64_t slot = first_slot((key){entry.head, entry.tail}, count);
        while (slots[slot].tail)
            slot = (slot + 1) & mask;
        slots[slot] = entry;
    }
    shoal_release(&dictionary->arena, dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    return true;
}

static bool keep_text(shoal_dictionary *dictionary, shoal_cell cell) {
    const int64_t start = dictionary->starts[dictionary->count];
    const int64_t end = start + (cell.end - cell.start) + 1;
    if (!SHOAL_MAKE_ROOM(&dictionary->arena, dictionary->bytes, dictionary->byte_room,
                         end + HEAD_BYTES))
        return false;
    memcpy(dictionary->bytes + start, cell.start, shoal_cell_length(cell));
    dictionary->starts[++dictionary->count] = end;
    return true;
}

/* The cell's entry, or the free one where it belongs. */
INLINE shoal_entry *entry_for(const shoal_dictionary *dictionary, shoal_cell cell, key wanted,
                              size_t reach) {
    for (uint64_t slot = first_slot(wanted, dictionary->slot_count);; slot++) {
        shoal_entry *entry = &dictionary->slots[slot & (uint64_t)(dictionary->slot_count - 1)];
        if (has_key(entry, wanted)
                ? reach == OWN_REACH || has_text(dictionary, entry->code, cell, reach)
                : entry->tail == 0)
            return entry;
    }
}

/* Asks for the texts that the keys will most likely be compared with, a step at a time. */
static void fetch_texts(const shoal_dictionary *dictionary, const key *keys, int64_t count) {
    const int64_t *starts[SHOAL_MOST_LOOK_UPS];
    for (int64_t i = 0; i < count; i++) {
        const shoal_entry *entry = &dictionary->slots[first_slot(keys[i], dictionary->slot_count)];
        starts[i] = dictionary->starts + (has_key(entry, keys[i]) ? entry->code : 0);
        __builtin_prefetch(starts[i]);
    }
    for (int64_t i = 0; i < count; i++) {
        __builtin_prefetch(dictionary->bytes + *starts[i]);
        __builtin_prefetch(dictionary->bytes + *starts[i] + HEAD_BYTES - 1);
    }
}

/* All the slots are asked for here, so that their cache misses overlap. */
INLINE void find_keys(const shoal_dictionary *dictionary, const shoal_cell *cells, int64_t count,
                      key *restrict keys, size_t reach) {
    for (int64_t i = 0; i < count; i++) {
        keys[i] = key_of(cells[i], reach);
        if (dictionary->slot_count > NEAREST_SLOTS)
            __builtin_prefetch(&dictionary->slots[first_slot(keys[i], dictionary->slot_count)]);
    }
    if (count > 0 && reach > OWN_REACH && dictionary->slot_count > CACHED_SLOTS)
        fetch_texts(dictionary, keys, count);
}

INLINE bool look_up(shoal_dictionary *dictionary, const shoal_cell *cells, int64_t count,
                    int32_t *restrict codes, size_t reach) {
    key keys[SHOAL_MOST_LOOK_UPS];
    find_keys(dictionary, cells, count, keys, reach);
    for (int64_t i = 0; i < count; i++) {
        shoal_entry *entry = entry_for(dictionary, cells[i], keys[i], reach);
        codes[i] = entry->code;
        if (entry->tail)
            continue;
        codes[i] = (int32_t)dictionary->count;
        *entry = (shoal_entry){keys[i].head, keys[i].tail, codes[i]};
        if (!keep_text(dictionary, cells[i]) || (is_full(dictionary) && !add_slots(dictionary)))
            return false;
    }
    return true;
}

bool shoal_look_up(shoal_dictionary *dictionary, const shoal_cell *cells, int64_t count,
                   int32_t *codes) {
    if (!dictionary->slots && !add_slots(dictionary))
        return false;
    int64_t longest = 0;
    for (int64_t i = 0; i < count; i++)
        longest = shoal_max(longest, cells[i].end - cells[i].start);
    if (longest < OWN_REACH)
        return look_up(dictionary, cells, count, codes, OWN_REACH);
    if (longest < SHORT_REACH)
        return look_up(dictionary, cells, count, codes, SHORT_REACH);
    return look_up(dictionary, cells, count, codes, HEAD_BYTES);
}

/* Stores the position of each of the labels from `first` on that the dictionary has. */
static void find_positions(const shoal_dictionary *dictionary, const shoal_labels *labels,
                           int64_t first, int32_t *positions) {
    const int64_t count = shoal_min(labels->count - first, SHOAL_MOST_LOOK_UPS);
    shoal_cell cells[SHOAL_MOST_LOOK_UPS] = {0};
    key keys[SHOAL_MOST_LOOK_UPS];
    for (int64_t i = 0; i < count; i++)
        __builtin_prefetch(labels->text[first + i]);
    char padded[SHOAL_MOST_LOOK_UPS][HEAD_BYTES];
    for (int64_t i = 0; i < count; i++) {
        const char *text = labels->text[first + i];
        const size_t length = strlen(text);
        text = length < HEAD_BYTES ? strncpy(padded[i], text, HEAD_BYTES) : text;
        cells[i] = (shoal_cell){text, text + length};
    }
    find_keys(dictionary, cells, count, keys, HEAD_BYTES);
    for (int64_t i = 0; i < count; i++) {
        const shoal_entry *entry = entry_for(dictionary, cells[i], keys[i], HEAD_BYTES);
        if (entry->tail)
            positions[entry->code] = (int32_t)(first + i);
    }
}

void shoal_find_positions(const shoal_dictionary *dictionary, const shoal_labels *labels,
                          int32_t *positions) {
    for (int64_t code = 0; code < dictionary->count; code++)
        positions[code] = -1;
    for (int64_t first = 0; dictionary->count > 0 && first < labels->count;
         first += SHOAL_MOST_LOOK_UPS)
        find_positions(dictionary, labels, first, positions);
    for (int64_t code = 0; code < dictionary->count; code++) {
        SHOAL_SCRATCH(scratch, dictionary->arena.world);
        const char *text = dictionary->bytes + dictionary->starts[code];
        const char *composed = positions[code] < 0 ? shoal_composed(scratch, text) : text;
        if (composed != text)
            positions[code] = (int32_t)shoal_find_label(labels, composed);
    }
}

shoal_status shoal_unite_dictionaries(shoal_arena *arena, shoal_dictionary *own,
                                      shoal_labels *united, int32_t *positions) {
    const char **text = SHOAL_NEW(&own->arena, const char *, own->count);
    TRY(shoal_agree(arena->world));
    shoal_labels labels = {.text = text};
    for (int32_t code = 0; code < own->count; code++)
        if (own->meanings[code] != SHOAL_GAP)
            text[labels.count++] = own->bytes + own->starts[code];
    TRY(shoal_unite_labels(arena, &labels, united));
    if (united->count > MOST_CATEGORIES)
        fail_on_too_many(arena->world);
    TRY(shoal_agree(arena->world));
    shoal_find_positions(own, united, positions);
    return shoal_agree(arena->world);
}
