#include "algorithms/columns/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LONGEST_COMPARED = sizeof((shoal_suggestion){0}.nearest) - 1 };
enum { MOST_PARTS = 4 }; /* of a character, as in ᾂ */

/* Edits that turn one into the other, where swapping two neighbours is one edit. */
static int64_t edit_distance(const char *a, int64_t a_length, const char *b, int64_t b_length) {
    int64_t rows[3][LONGEST_COMPARED + 1] = {0};
    for (int64_t i = 0; i <= a_length; i++) {
        int64_t *row = rows[i % 3];
        const int64_t *above = rows[(i + 2) % 3];
        const int64_t *two_above = rows[(i + 1) % 3];
        for (int64_t j = 0; j <= b_length; j++) {
            row[j] = i + j;
            if (i > 0 && j > 0)
                row[j] = shoal_min(shoal_min(above[j], row[j - 1]) + 1,
                                   above[j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = shoal_min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void shoal_consider(shoal_suggestion *suggestion, const char *real) {
    const int64_t typed_length = (int64_t)strlen(suggestion->typed);
    const int64_t real_length = (int64_t)strlen(real);
    const int64_t longer = shoal_max(typed_length, real_length);
    if (longer > LONGEST_COMPARED)
        return;
    const int64_t distance = edit_distance(suggestion->typed, typed_length, real, real_length);
    const bool is_close = 2 * distance <= longer ||
                          (real_length > 2 && strstr(suggestion->typed, real)) ||
                          (typed_length > 2 && strstr(real, suggestion->typed));
    if (is_close && (!suggestion->nearest[0] || distance < suggestion->distance)) {
        memcpy(suggestion->nearest, real, (size_t)real_length + 1);
        suggestion->distance = distance;
    }
}

const char *shoal_hint(shoal_arena *arena, const shoal_suggestion *suggestion, const char *prefix) {
    if (!suggestion->nearest[0])
        return "";
    return shoal_format(arena, "; did you mean '%s%s'?", prefix, suggestion->nearest);
}

/* Reads a name with its accents apart from their letters, however it is spelled. */
typedef struct speller {
    const char *rest;
    int32_t parts[MOST_PARTS];
    int64_t given, count;
} speller;

/* 0 at the end. Loosely, that is once only spaces are left, and letters are in lower case. */
static int32_t next_part(speller *name, bool is_loose) {
    if (name->given >= name->count) {
        if (name->rest[is_loose ? strspn(name->rest, " \t") : 0] == '\0')
            return 0;
        int32_t character;
        const int64_t bytes = utf8proc_iterate((const uint8_t *)name->rest, -1, &character);
        character = bytes > 0 ? character : (uint8_t)*name->rest;
        name->rest += shoal_max(bytes, 1);
        name->count =
            utf8proc_decompose_char(character, name->parts, MOST_PARTS, UTF8PROC_DECOMPOSE, NULL);
        name->given = 0;
    }
    const int32_t part = name->parts[name->given++];
    return is_loose ? utf8proc_tolower(part) : part;
}

static int compare_names(const char *a, const char *b, bool is_loose) {
    speller one = {.rest = a + (is_loose ? strspn(a, " \t") : 0)};
    speller other = {.rest = b + (is_loose ? strspn(b, " \t") : 0)};
    for (; *one.rest == *other.rest && *one.rest > ' ' && (uint8_t)*one.rest < 0x80; one.rest++)
        other.rest++; /* for speed */
    for (;;) {
        const int32_t x = next_part(&one, is_loose);
        const int32_t y = next_part(&other, is_loose);
        if (x != y || x == 0)
            return (x > y) - (x < y);
    }
}

typedef struct entry {
    const shoal_column *columns;
    int64_t position;
} entry;

static int compare_entries(const void *a, const void *b) {
    const entry *x = a;
    const entry *y = b;
    const shoal_column *one = &x->columns[x->position];
    const shoal_column *other = &y->columns[y->position];
    if (one->is_word || other->is_word) /* many, and never typed */
        return one->is_word == other->is_word ? strcmp(one->name, other->name)
                                              : one->is_word - other->is_word;
    char x_spare[SHOAL_NUMBER_BYTES];
    char y_spare[SHOAL_NUMBER_BYTES];
    return compare_names(shoal_column_name(x->columns, x->position, x_spare),
                         shoal_column_name(y->columns, y->position, y_spare), true);
}

static bool is_same_name(const entry *a, const entry *b) {
    char a_spare[SHOAL_NUMBER_BYTES];
    char b_spare[SHOAL_NUMBER_BYTES];
    return compare_names(shoal_column_name(a->columns, a->position, a_spare),
                         shoal_column_name(b->columns, b->position, b_spare), false) == 0;
}

/* Matches within a group whose names are all loosely equal. */
static void match_group(const entry *group, int64_t size, const shoal_column *wanted,
                        int64_t *positions) {
    for (const entry *one = group; one < group + size; one++)
        for (const entry *other = group; one->columns == wanted && other < group + size; other++)
            if (other->columns != wanted && (size == 2 || is_same_name(one, other)))
                positions[one->position] = other->position;
}

int64_t *shoal_match_columns(shoal_arena *arena, const shoal_column *wanted, int64_t wanted_count,
                             const shoal_column *present, int64_t present_count) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t count = wanted_count + present_count;
    int64_t *positions = SHOAL_NEW(arena, int64_t, wanted_count);
    entry *entries = SHOAL_NEW(scratch, entry, count);
    if (!positions || !entries)
        return NULL;
    for (int64_t i = 0; i < wanted_count; i++) {
        positions[i] = wanted == present ? i : -1;
        entries[i] = (entry){wanted, i};
    }
    for (int64_t i = 0; i < present_count; i++)
        entries[wanted_count + i] = (entry){present, i};
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && compare_entries(&entries[first], &entries[end]) == 0)
            end++;
        match_group(entries + first, end - first, wanted, positions);
    }
    return positions;
}

int64_t shoal_count_plain_columns(const shoal_table *table) {
    int64_t count = table->columns;
    while (count > 0 && table->column[count - 1].is_word)
        count--;
    return count;
}

int64_t *shoal_locate_columns(shoal_arena *arena, const shoal_table *known,
                              const shoal_table *table, const char *where) {
    const int64_t wanted = shoal_count_plain_columns(known);
    const int64_t present = shoal_count_plain_columns(table);
    const bool can_name = table->columns > 0 && table->column[0].name && known->column[0].name;
    const bool is_named = can_name && table->column != known->column;
    int64_t *positions = is_named ? shoal_match_columns(arena, known->column, known->columns,
                                                        table->column, table->columns)
                                  : SHOAL_NEW(arena, int64_t, known->columns);
    if (!positions)
        return NULL;
    int64_t found = 0;
    while (is_named && found < wanted && positions[found] >= 0)
        found++;
    const bool has_any_width = table->is_sparse && !table->column[0].name;
    if (is_named && found < wanted && !table->is_unnamed && !known->is_unnamed)
        shoal_fail_no_column(arena->world, where, table->column, table->columns,
                             known->column[found].name);
    else if (!can_name && known->columns != table->columns && !has_any_width)
        shoal_fail(arena->world, "%s has %" PRId64 " columns where %" PRId64 " are needed", where,
                   table->columns, known->columns);
    else if (is_named && found < wanted && present != wanted)
        shoal_fail(arena->world, "%s has %" PRId64 " columns where %" PRId64 " are needed", where,
                   present, wanted);
    const bool has_all_names = is_named && found == wanted;
    const int64_t by_position = is_named ? wanted : known->columns; /* words keep their matches */
    for (int64_t column = 0; !has_all_names && column < by_position; column++)
        positions[column] = column < table->columns ? column : -1;
    return positions;
}

int64_t shoal_find_column(const shoal_column *columns, int64_t count, const char *name) {
    int64_t loose = -1;
    int64_t loose_count = 0;
    for (int64_t column = 0; column < count; column++) {
        char spare[SHOAL_NUMBER_BYTES];
        const char *real = shoal_column_name(columns, column, spare);
        if (compare_names(real, name, true) != 0)
            continue;
        if (compare_names(real, name, false) == 0)
            return column;
        loose = column;
        loose_count++;
    }
    return loose_count == 1 ? loose : -1;
}

void shoal_fail_no_column(shoal_world *world, const char *where, const shoal_column *columns,
                          int64_t count, const char *name) {
    enum { MOST_LISTED = 8 };
    SHOAL_SCRATCH(scratch, world);
    shoal_suggestion suggestion = {.typed = name};
    const char *list = "; its columns are";
    for (int64_t column = 0; column < count; column++) {
        char spare[SHOAL_NUMBER_BYTES];
        const char *real = shoal_column_name(columns, column, spare);
        shoal_consider(&suggestion, real);
        if (column < MOST_LISTED || column == count - 1)
            list = shoal_format(scratch, "%s%s%s '%.40s'", list, column ? "," : "",
                                column > MOST_LISTED ? " ...," : "", real);
    }
    shoal_fail(world, "%s has no column '%s'%s", where, name,
               suggestion.nearest[0] ? shoal_hint(scratch, &suggestion, "") : list);
}

void shoal_refuse_equal_names(shoal_world *world, const char *where, const char **names,
                              int64_t count) {
    qsort(names, (size_t)count, sizeof *names, shoal_compare_texts);
    for (int64_t i = 1; i < count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            shoal_fail(world, "%s has two columns named '%s'", where, names[i]);
}
