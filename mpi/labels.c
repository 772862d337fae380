#include "mpi/labels.h"

#include "mpi/label_sort.h"
#include "mpi/unicode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_plain_integer(const char *text) {
    const bool is_negative = text[0] == '-';
    const char *digits = text + is_negative;
    const size_t length = strspn(digits, "0123456789");
    if (length == 0 || digits[length] || (digits[0] == '0' && (length > 1 || is_negative)))
        return false;
    const char *largest = is_negative ? "9223372036854775808" : "9223372036854775807";
    return length < strlen(largest) || (length == strlen(largest) && strcmp(digits, largest) <= 0);
}

static bool are_plain_integers(const char *const *text, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!is_plain_integer(text[i]))
            return false;
    return true;
}

/* Gives room for each label's spelling, `bytes` apart. They must be written in order, as a
 * spelling may use SHOAL_NUMBER_BYTES for a moment. */
static char *new_spellings(shoal_arena *arena, int64_t count, int64_t bytes, shoal_labels *labels) {
    const char **text = SHOAL_NEW(arena, const char *, count);
    char *spellings = shoal_allocate(arena, count + SHOAL_NUMBER_BYTES, (size_t)bytes);
    *labels = (shoal_labels){.count = text && spellings ? count : 0, .text = text};
    for (int64_t i = 0; i < labels->count; i++)
        text[i] = spellings + i * bytes;
    return spellings;
}

shoal_labels shoal_labels_of_integers(shoal_arena *arena, const int64_t *values, int64_t count) {
    int64_t least = 0, greatest = 0;
    for (int64_t i = 0; i < count; i++) {
        least = shoal_min(least, values[i]);
        greatest = shoal_max(greatest, values[i]);
    }
    char spare[SHOAL_NUMBER_BYTES];
    const int64_t bytes = 1 + shoal_max(shoal_spell_integer(least, spare) - spare,
                                        shoal_spell_integer(greatest, spare) - spare);
    shoal_labels labels;
    char *spellings = new_spellings(arena, count, bytes, &labels);
    for (int64_t i = 0; i < labels.count; i++)
        shoal_spell_integer(values[i], spellings + i * bytes);
    labels.kind = SHOAL_WHOLE_LABELS;
    return labels;
}

shoal_labels shoal_labels_of_unsigned(shoal_arena *arena, const uint64_t *values, int64_t count) {
    shoal_labels labels;
    char *spellings = new_spellings(arena, count, SHOAL_NUMBER_BYTES, &labels);
    labels.kind = SHOAL_WHOLE_LABELS;
    for (int64_t i = 0; i < labels.count; i++) {
        char *text = spellings + i * SHOAL_NUMBER_BYTES;
        if (values[i] <= INT64_MAX) {
            shoal_spell_integer((int64_t)values[i], text);
        } else {
            snprintf(text, SHOAL_NUMBER_BYTES, "%" PRIu64, values[i]);
            labels.kind = SHOAL_TEXT_LABELS;
        }
    }
    return labels;
}

shoal_labels shoal_labels_of_numbers(shoal_arena *arena, const double *values, int64_t count) {
    shoal_labels labels;
    char *spellings = new_spellings(arena, count, SHOAL_NUMBER_BYTES, &labels);
    for (int64_t i = 0; i < labels.count; i++)
        shoal_spell_number(values[i], spellings + i * SHOAL_NUMBER_BYTES);
    labels.kind =
        are_plain_integers(labels.text, labels.count) ? SHOAL_WHOLE_LABELS : SHOAL_NUMBER_LABELS;
    return labels;
}

int shoal_compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Plain integers order by sign, then length, then digits. Other text equals none of them. */
static int compare_whole(const void *a, const void *b) {
    const char *x = *(const char *const *)a;
    const char *y = *(const char *const *)b;
    if ((x[0] == '-') != (y[0] == '-'))
        return x[0] == '-' ? -1 : 1;
    const size_t x_length = strlen(x);
    const size_t y_length = strlen(y);
    const int by_size = x_length == y_length ? strcmp(x, y) : x_length < y_length ? -1 : 1;
    return x[0] == '-' ? -by_size : by_size;
}

static int compare_numbers(const void *a, const void *b) {
    const double x = strtod(*(const char *const *)a, NULL);
    const double y = strtod(*(const char *const *)b, NULL);
    return x < y ? -1 : x > y ? 1 : shoal_compare_texts(a, b);
}

static int (*const comparisons[])(const void *, const void *) = {
    [SHOAL_TEXT_LABELS] = shoal_compare_texts,
    [SHOAL_WHOLE_LABELS] = compare_whole,
    [SHOAL_NUMBER_LABELS] = compare_numbers,
};

/* A hash picks the rank that meets all copies of a label. */
static int meeting_rank(const char *text, int ranks) {
    const size_t length = ranks > 1 ? strlen(text) : 0;
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at += length < 8 ? 1 : 8) {
        uint64_t word = (uint8_t)text[at];
        if (length >= 8)
            memcpy(&word, text + (at + 8 < length ? at : length - 8), sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15;
    }
    return (int)((hash >> 32) * (uint64_t)ranks >> 32);
}

/* The labels one after another, each ending in a zero byte, in order of their meeting ranks. */
static shoal_status pack(shoal_arena *arena, const shoal_labels *labels, int ranks,
                         shoal_parcel *packed) {
    int64_t *next = SHOAL_NEW(arena, int64_t, ranks);
    *packed = (shoal_parcel){.counts = SHOAL_NEW(arena, int64_t, ranks)};
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < labels->count; i++)
        packed->counts[meeting_rank(labels->text[i], ranks)] +=
            (int64_t)strlen(labels->text[i]) + 1;
    for (int rank = 0; rank < ranks; rank++) {
        next[rank] = packed->count;
        packed->count += packed->counts[rank];
    }
    char *bytes = packed->items = SHOAL_NEW(arena, char, packed->count);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < labels->count; i++) {
        int64_t *at = &next[meeting_rank(labels->text[i], ranks)];
        *at = stpcpy(bytes + *at, labels->text[i]) + 1 - bytes;
    }
    return SHOAL_OK;
}

static shoal_status unpack_distinct(shoal_arena *arena, const shoal_parcel *packed,
                                    shoal_labels *sorted) {
    const char *next = packed->items;
    int64_t count = 0;
    for (int64_t at = 0; at < packed->count; at++)
        count += next[at] == '\0';
    const char **text = SHOAL_NEW(arena, const char *, count);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < count; next += strlen(next) + 1)
        text[i++] = next;

    const shoal_label_kind kind =
        are_plain_integers(text, count) ? SHOAL_WHOLE_LABELS : SHOAL_TEXT_LABELS;
    shoal_sort_labels(arena->world, text, count, kind);
    TRY(shoal_agree(arena->world));
    int64_t distinct = 0;
    for (int64_t i = 0; i < count; i++)
        if (distinct == 0 || strcmp(text[i], text[distinct - 1]) != 0)
            text[distinct++] = text[i];
    *sorted = (shoal_labels){.count = distinct, .text = text, .kind = kind};
    return SHOAL_OK;
}

shoal_labels shoal_compose_labels(shoal_arena *arena, const shoal_labels *given) {
    const char **text = NULL;
    for (int64_t i = 0; i < given->count; i++) {
        const char *composed = shoal_composed(arena, given->text[i]);
        if (composed == given->text[i])
            continue;
        if (!text) {
            text = SHOAL_NEW(arena, const char *, given->count);
            if (!text)
                break;
            memcpy(text, given->text, (size_t)given->count * sizeof *text);
        }
        text[i] = composed;
    }
    return (shoal_labels){given->count, text ? text : given->text, given->kind};
}

/* Copies are dropped where they meet. Gathering them all would take memory that grows with the
 * ranks, since most ranks know most labels. */
shoal_status shoal_unite_labels(shoal_arena *arena, const shoal_labels *own, shoal_labels *united) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_parcel packed;
    shoal_parcel arrived;
    const shoal_labels composed = shoal_compose_labels(scratch, own);
    TRY(pack(scratch, &composed, arena->world->size, &packed));
    if (arena->world->size > 1) {
        shoal_labels met;
        TRY(shoal_exchange(scratch, packed.items, packed.counts, 1, &arrived));
        TRY(unpack_distinct(scratch, &arrived, &met));
        shoal_release(scratch, packed.items);
        TRY(pack(scratch, &met, 1, &packed));
    }
    TRY(shoal_concatenate(arena, packed.items, packed.count, 1, &arrived));
    return unpack_distinct(arena, &arrived, united);
}

void shoal_agree_on_kind(shoal_world *world, shoal_labels *own) {
    const bool are_numbers = shoal_total(world, own->count && own->kind == SHOAL_TEXT_LABELS) == 0;
    const bool are_whole = shoal_total(world, !are_plain_integers(own->text, own->count)) == 0;
    own->kind = are_whole     ? SHOAL_WHOLE_LABELS
                : are_numbers ? SHOAL_NUMBER_LABELS
                              : SHOAL_TEXT_LABELS;
}

bool shoal_are_sorted(const shoal_labels *labels) {
    for (int64_t i = 1; i < labels->count; i++)
        if (comparisons[labels->kind](&labels->text[i - 1], &labels->text[i]) >= 0)
            return false;
    return true;
}

int64_t shoal_find_label(const shoal_labels *sorted, const char *text) {
    if (sorted->count == 0)
        return -1;
    const char *const *found = bsearch(&text, sorted->text, (size_t)sorted->count,
                                       sizeof *sorted->text, comparisons[sorted->kind]);
    return found ? found - sorted->text : -1;
}

int64_t shoal_find_composed(shoal_world *world, const shoal_labels *sorted, const char *text) {
    SHOAL_SCRATCH(scratch, world);
    return shoal_find_label(sorted, shoal_composed(scratch, text));
}

/* Similar lists run nearly in step, so a few guesses save most of the searches. */
static int64_t find_from(const shoal_labels *sorted, int64_t guess, const char *text) {
    enum { GUESSES = 8 };
    const int64_t end = shoal_min(guess + GUESSES, sorted->count);
    for (int64_t at = guess; at < end; at++)
        if (strcmp(sorted->text[at], text) == 0)
            return at;
    const bool belongs_among_guesses =
        (guess == 0 || comparisons[sorted->kind](&text, &sorted->text[guess - 1]) > 0) &&
        (end == sorted->count || comparisons[sorted->kind](&text, &sorted->text[end]) < 0);
    return belongs_among_guesses ? -1 : shoal_find_label(sorted, text);
}

int32_t *shoal_match_labels(shoal_arena *arena, const shoal_labels *labels,
                            const shoal_labels *sorted) {
    int32_t *positions = SHOAL_NEW(arena, int32_t, labels->count);
    for (int64_t i = 0, next = 0; positions && i < labels->count; i++) {
        const char *text = labels->text[i];
        positions[i] = (int32_t)find_from(sorted, next, text);
        SHOAL_SCRATCH(scratch, arena->world);
        const char *composed = positions[i] < 0 ? shoal_composed(scratch, text) : text;
        if (composed != text)
            positions[i] = (int32_t)find_from(sorted, next, composed);
        next = positions[i] < 0 ? next : positions[i] + 1;
    }
    return positions;
}
