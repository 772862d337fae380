/* Matching the names that people type and save. An exact match wins; failing that, one that differs
 * only in case and surrounding spaces, if there is just one. Composed and decomposed letters are
 * the same. All calls are local. */
#pragma once

#include "mpi/table.h"

/* The nearest real name to a mistyped one. Start from {.typed = ...}. */
typedef struct shoal_suggestion {
    const char *typed;
    char nearest[128]; /* empty while nothing is close */
    int64_t distance;
} shoal_suggestion;

void shoal_consider(shoal_suggestion *suggestion, const char *real);

/* "; did you mean 'PREFIXnearest'?", or "" when nothing is close. */
const char *shoal_hint(shoal_arena *arena, const shoal_suggestion *suggestion, const char *prefix);

/* For each wanted column, its position among `present`, or -1. NULL when memory runs out. */
int64_t *shoal_match_columns(shoal_arena *arena, const shoal_column *wanted, int64_t wanted_count,
                             const shoal_column *present, int64_t present_count);

/* `table` may be NULL. */
static inline bool shoal_has_words(const shoal_table *table) {
    return table && table->columns > 0 && table->column[table->columns - 1].is_word;
}

/* How many come before the words. */
int64_t shoal_count_plain_columns(const shoal_table *table);

/* For each of `known`'s columns, its position in `table`: by name where that has all the names, and
 * otherwise by position, if either side has none. A word that it lacks is -1, and so is a column
 * past the end of a sparse table with no names. Any other is a failure that names `where`. */
int64_t *shoal_locate_columns(shoal_arena *arena, const shoal_table *known,
                              const shoal_table *table, const char *where);

/* The position of one name, or -1. */
int64_t shoal_find_column(const shoal_column *columns, int64_t count, const char *name);

/* Notes the failure that `where`, such as a file's name, has no such column. */
void shoal_fail_no_column(shoal_world *world, const char *where, const shoal_column *columns,
                          int64_t count, const char *name);

/* Notes a failure if two columns share a name, since a model could not tell them apart. Sorts
 * `names`. */
void shoal_refuse_equal_names(shoal_world *world, const char *where, const char **names,
                              int64_t count);
