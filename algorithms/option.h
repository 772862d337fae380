/* An option is declared once, beside its member in a settings struct. Parsing, help and the record
 * in /run all walk that declaration. All calls are local.
 *
 * The member's name, with dashes for underscores, is the option's. Its type says what is taken:
 *
 *   bool              a flag
 *   int64_t, double   a number in `range`, or one of `words`: word k is stored as -1 - k
 *   an enum           one of `words`, stored as its position
 *   const char *      any text; NULL if not given
 *   shoal_list        text, which may be repeated and is split at commas
 *   shoal_given_rows  one of `words`, or a file of rows, which the job reads
 */
#pragma once

#include "algorithms/list.h"

typedef struct shoal_given_rows {
    int word;         /* its position, or -1 for a file */
    const char *path; /* the rest is for a file, whose rows every rank has */
    int64_t count;
    const double *values; /* count x the training table's columns, encoded as that is */
} shoal_given_rows;

typedef enum shoal_option_kind {
    SHOAL_FLAG_OPTION,
    SHOAL_WHOLE_OPTION,
    SHOAL_NUMBER_OPTION,
    SHOAL_WORD_OPTION,
    SHOAL_TEXT_OPTION,
    SHOAL_LIST_OPTION,
    SHOAL_ROWS_OPTION,
} shoal_option_kind;

/* Tables of these end with {0}. */
typedef struct shoal_option {
    const char *member;
    size_t offset;
    shoal_option_kind kind;
    const char *preset; /* the default, as a user would type it */
    const char *range;  /* such as "[1,inf)" or "(0,1]" */
    const char *words;  /* such as "sqrt|all" */
    const char *takes;  /* what help calls a text value, such as "FILE" */
    const char *help;
    char letter; /* a short form */
} shoal_option;

/* clang-format off */
#define SHOAL_OPTION(settings, name)                                                               \
    .member = #name, .offset = offsetof(settings, name),                                           \
    .kind = _Generic(((settings *)0)->name,                                                        \
                     bool: SHOAL_FLAG_OPTION, int64_t: SHOAL_WHOLE_OPTION,                         \
                     double: SHOAL_NUMBER_OPTION, unsigned: SHOAL_WORD_OPTION,                     \
                     const char *: SHOAL_TEXT_OPTION, shoal_list: SHOAL_LIST_OPTION,               \
                     shoal_given_rows: SHOAL_ROWS_OPTION)
/* clang-format on */

enum { SHOAL_OPTION_NAME_BYTES = 32 };

/* The option's name as users type it, without the leading dashes. Returns `name`. */
char *shoal_option_name(const shoal_option *option, char name[SHOAL_OPTION_NAME_BYTES]);

/* NULL if there is none of that name. */
const shoal_option *shoal_find_option(const shoal_option *options, const char *name);

/* Whether `text` is one of the option's words; a flag's are yes and no. */
bool shoal_is_word_of(const shoal_option *option, const char *text);

/* Stores a value, or notes a misuse that says what the option takes. A flag takes NULL, "yes" or
 * "no". `text` must outlive the settings. */
void shoal_set_option(shoal_arena *arena, const shoal_option *option, const char *text,
                      void *settings);

void shoal_set_presets(shoal_arena *arena, const shoal_option *options, void *settings);

/* The stored value as a user would type it; NULL for text that was not given. */
const char *shoal_option_text(shoal_arena *arena, const shoal_option *option, const void *settings);
