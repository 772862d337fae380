#include "io/saved/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void release(void *item) {
    json_decref(*(json_t **)item);
}

json_t *shoal_new_object(shoal_arena *arena) {
    json_t **kept = SHOAL_NEW_HANDLE(arena, json_t *, release);
    if (kept && !(*kept = json_object()))
        shoal_fail(arena->world, "out of memory on rank %d", arena->world->rank);
    return kept ? *kept : NULL;
}

/* Bytes that are not UTF-8, as a file's name may have, become '?'. */
static json_t *text_value(const char *text) {
    json_t *valid = json_string(text);
    char *plain = valid ? NULL : strdup(text);
    if (!plain)
        return valid;
    for (char *at = plain; *at; at++)
        *at = (unsigned char)*at > 127 ? '?' : *at;
    valid = json_string(plain);
    free(plain);
    return valid;
}

/* null for what is not finite. */
static json_t *number_value(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *shoal_json_labels(const shoal_labels *labels) {
    json_t *array = json_array();
    for (int64_t i = 0; i < labels->count; i++) {
        const char *text = labels->text[i];
        if (labels->kind == SHOAL_WHOLE_LABELS)
            json_array_append_new(array, json_integer(strtoll(text, NULL, 10)));
        else if (labels->kind == SHOAL_NUMBER_LABELS)
            json_array_append_new(array, number_value(strtod(text, NULL)));
        else
            json_array_append_new(array, text_value(text));
    }
    return array;
}

void shoal_set_text(json_t *object, const char *name, const char *text) {
    if (text)
        json_object_set_new(object, name, text_value(text));
}

void shoal_set_whole(json_t *object, const char *name, int64_t value) {
    json_object_set_new(object, name, json_integer(value));
}

void shoal_set_number(json_t *object, const char *name, double value) {
    json_object_set_new(object, name, number_value(value));
}

void shoal_set_record(json_t *object, const shoal_record *record) {
    for (const shoal_series *series = record->first; series; series = series->next)
        shoal_set_number(object, series->name, series->values[series->count - 1]);
}

void shoal_set_options(shoal_arena *arena, json_t *object, const shoal_option *options,
                       const void *settings) {
    for (const shoal_option *option = options; option->member; option++) {
        char name[SHOAL_OPTION_NAME_BYTES];
        shoal_option_name(option, name);
        const void *member = (const char *)settings + option->offset;
        if (option->kind == SHOAL_WHOLE_OPTION && !(option->words && *(const int64_t *)member < 0))
            shoal_set_whole(object, name, *(const int64_t *)member);
        else if (option->kind == SHOAL_NUMBER_OPTION &&
                 !(option->words && *(const double *)member < 0))
            shoal_set_number(object, name, *(const double *)member);
        else
            shoal_set_text(object, name, shoal_option_text(arena, option, settings));
    }
}

const char *shoal_get_text(const json_t *object, const char *name) {
    return json_string_value(json_object_get(object, name));
}

void shoal_set_conventions(json_t *object, shoal_conventions conventions) {
    shoal_set_text(object, "missing", conventions.missing);
    shoal_set_text(object, "dates", conventions.dates);
    shoal_set_text(object, "first_index", conventions.first_index);
    shoal_set_text(object, "percentages", conventions.percentages);
    if (conventions.width)
        shoal_set_whole(object, "width", conventions.width);
}

shoal_conventions shoal_get_conventions(const json_t *object) {
    return (shoal_conventions){shoal_get_text(object, "missing"), shoal_get_text(object, "dates"),
                               shoal_get_text(object, "first_index"),
                               json_integer_value(json_object_get(object, "width")),
                               shoal_get_text(object, "percentages")};
}
