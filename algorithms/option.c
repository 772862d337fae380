#include "algorithms/option.h"

#include "mpi/labels.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *shoal_option_name(const shoal_option *option, char name[SHOAL_OPTION_NAME_BYTES]) {
    snprintf(name, SHOAL_OPTION_NAME_BYTES, "%s", option->member);
    for (char *at = name; (at = strchr(at, '_'));)
        *at = '-';
    return name;
}

const shoal_option *shoal_find_option(const shoal_option *options, const char *name) {
    char own[SHOAL_OPTION_NAME_BYTES];
    for (const shoal_option *option = options; option->member; option++)
        if (strcmp(shoal_option_name(option, own), name) == 0)
            return option;
    return NULL;
}

static int position_among(const char *words, const char *text) {
    for (int position = 0; words; position++) {
        const size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncmp(words, text, length) == 0)
            return position;
        words = words[length] ? words + length + 1 : NULL;
    }
    return -1;
}

bool shoal_is_word_of(const shoal_option *option, const char *text) {
    return position_among(option->kind == SHOAL_FLAG_OPTION ? "yes|no" : option->words, text) >= 0;
}

static const char *word_at(shoal_arena *arena, const char *words, int position) {
    for (; position > 0; position--)
        words = strchr(words, '|') + 1;
    return shoal_format(arena, "%.*s", (int)strcspn(words, "|"), words);
}

static bool is_in_range(const char *range, double value) {
    if (!range)
        return isfinite(value);
    char *end = NULL;
    const double low = strtod(range + 1, &end);
    const double high = strtod(end + 1, &end);
    return (range[0] == '[' ? value >= low : value > low) &&
           (end[0] == ']' ? value <= high : value < high);
}

static bool set_whole(const shoal_option *option, const char *text, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (*end) { /* people write counts as 1e6 */
        const double number = strtod(text, &end);
        if (number != floor(number) || fabs(number) > 0x1p53)
            return false;
        *value = (int64_t)number;
    }
    return end != text && !*end && errno == 0 && is_in_range(option->range, (double)*value);
}

static bool set_number(const shoal_option *option, const char *text, double *value) {
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && !*end && is_in_range(option->range, *value);
}

static void append_items(shoal_arena *arena, const char *text, shoal_list *list) {
    for (const char *item = text; item;) {
        const size_t length = strcspn(item, ",");
        shoal_append(arena, list, shoal_format(arena, "%.*s", (int)length, item));
        item = item[length] ? item + length + 1 : NULL;
    }
}

static bool store(shoal_arena *arena, const shoal_option *option, const char *text, void *member) {
    const int word = position_among(option->words, text);
    switch (option->kind) {
    case SHOAL_FLAG_OPTION:
        *(bool *)member = strcmp(text, "yes") == 0;
        return shoal_is_word_of(option, text);
    case SHOAL_WHOLE_OPTION:
        *(int64_t *)member = -1 - word;
        return word >= 0 || set_whole(option, text, member);
    case SHOAL_NUMBER_OPTION:
        *(double *)member = -1 - word;
        return word >= 0 || set_number(option, text, member);
    case SHOAL_WORD_OPTION:
        *(unsigned *)member = (unsigned)word;
        return word >= 0;
    case SHOAL_TEXT_OPTION:
        *(const char **)member = text;
        return true;
    case SHOAL_LIST_OPTION:
        append_items(arena, text, member);
        return true;
    case SHOAL_ROWS_OPTION:
        *(shoal_given_rows *)member = (shoal_given_rows){.word = word, .path = text};
        return true;
    }
    return false;
}

static const char *what_it_takes(shoal_arena *arena, const shoal_option *option) {
    if (option->kind == SHOAL_FLAG_OPTION)
        return "yes or no";
    if (option->kind == SHOAL_WORD_OPTION)
        return option->words;
    return shoal_format(arena, "a %snumber%s%s%s%s",
                        option->kind == SHOAL_WHOLE_OPTION ? "whole " : "",
                        option->range ? " in " : "", option->range ? option->range : "",
                        option->words ? " or " : "", option->words ? option->words : "");
}

void shoal_set_option(shoal_arena *arena, const shoal_option *option, const char *text,
                      void *settings) {
    char name[SHOAL_OPTION_NAME_BYTES];
    text = text ? text : "yes";
    if (!store(arena, option, text, (char *)settings + option->offset))
        shoal_misuse(arena->world, "--%s takes %s, not '%s'", shoal_option_name(option, name),
                     what_it_takes(arena, option), text);
}

void shoal_set_presets(shoal_arena *arena, const shoal_option *options, void *settings) {
    for (const shoal_option *option = options; option->member; option++)
        if (option->preset)
            shoal_set_option(arena, option, option->preset, settings);
}

const char *shoal_option_text(shoal_arena *arena, const shoal_option *option,
                              const void *settings) {
    const void *member = (const char *)settings + option->offset;
    char number[SHOAL_NUMBER_BYTES];
    switch (option->kind) {
    case SHOAL_FLAG_OPTION:
        return *(const bool *)member ? "yes" : "no";
    case SHOAL_WHOLE_OPTION:
        if (option->words && *(const int64_t *)member < 0)
            return word_at(arena, option->words, (int)(-1 - *(const int64_t *)member));
        return shoal_format(arena, "%" PRId64, *(const int64_t *)member);
    case SHOAL_NUMBER_OPTION:
        if (option->words && *(const double *)member < 0)
            return word_at(arena, option->words, (int)(-1 - *(const double *)member));
        shoal_spell_number(*(const double *)member, number);
        return shoal_format(arena, "%s", number);
    case SHOAL_WORD_OPTION:
        return word_at(arena, option->words, (int)*(const unsigned *)member);
    case SHOAL_TEXT_OPTION:
        return *(const char *const *)member;
    case SHOAL_LIST_OPTION:
        return shoal_join(arena, member, ",");
    case SHOAL_ROWS_OPTION:
        return ((const shoal_given_rows *)member)->path;
    }
    return NULL;
}
