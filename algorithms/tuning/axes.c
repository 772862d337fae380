/* Reads the text of --grid. */
#include "algorithms/tuning/candidates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_number(const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

/* A value that is named again, as in 1..5,3, is tried once. */
static void add_value(shoal_arena *arena, shoal_list *values, const char *value) {
    for (int64_t i = 0; value && i < values->count; i++)
        if (strcmp(values->items[i], value) == 0)
            return;
    if (values->count <= SHOAL_MOST_CANDIDATES) /* one more is enough to be refused */
        shoal_append(arena, values, value);
}

/* FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR. */
static void spell_range(shoal_arena *arena, const char *text, shoal_list *values) {
    const char *dots = strstr(text, ".."), *colon = strchrnul(dots, ':');
    const bool multiplies = *colon && colon[1] == 'x';
    double first = 0, last = 0, step = 1;
    if (!read_number(shoal_format(arena, "%.*s", (int)(dots - text), text), &first) ||
        !read_number(shoal_format(arena, "%.*s", (int)(colon - dots - 2), dots + 2), &last) ||
        (*colon ? !read_number(colon + 1 + multiplies, &step)
                : first != floor(first) || last != floor(last)) ||
        last < first || step <= multiplies || (multiplies && first <= 0)) {
        shoal_misuse(arena->world,
                     "--grid takes a rising range such as 1..20, 0.1..0.5:0.1 or 0.01..100:x10, "
                     "not '%s'",
                     text);
        return;
    }
    /* The margin keeps the last value where a decimal step was rounded up. */
    double steps = multiplies ? 0 : 1e-9 + (last - first) / step;
    double next = first * step;
    while (multiplies && next <= last * (1 + 1e-9) && steps < SHOAL_MOST_CANDIDATES) {
        next *= step;
        steps++;
    }
    if (steps + (double)values->count >= SHOAL_MOST_CANDIDATES) {
        shoal_misuse(arena->world, "--grid: '%s' makes more than %d candidates, which is the limit",
                     text, SHOAL_MOST_CANDIDATES);
        return;
    }
    /* Whole numbers keep every digit. Others drop the last, which hold a decimal step's error. */
    const bool are_whole = !multiplies && first == floor(first) && step == floor(step);
    if (are_whole && fmax(-first, last) >= 0x1p53)
        shoal_misuse(arena->world, "--grid: '%s' is too large to count through; list its values",
                     text);
    double value = first;
    for (int i = 1; i <= (int)steps + 1; i++) {
        add_value(arena, values, shoal_format(arena, "%.*g", are_whole ? 17 : 14, value));
        value = multiplies ? value * step : first + i * step;
    }
}

static shoal_axis read_name(shoal_arena *arena, const char *text, const char *equals) {
    const char *colon = memchr(text, ':', (size_t)(equals - text));
    const char *name = colon ? colon + 1 : text;
    const char *owner = colon ? shoal_format(arena, "%.*s", (int)(colon - text), text) : NULL;
    const shoal_axis axis = {owner ? shoal_find_algorithm(owner) : NULL,
                             .name = shoal_format(arena, "%.*s", (int)(equals - name), name)};
    if (owner && !axis.only)
        shoal_misuse(arena->world, "--grid: there is no algorithm '%s'", owner);
    return axis;
}

shoal_axes shoal_read_axes(shoal_arena *arena, const shoal_list *items) {
    shoal_axes axes = {.items = SHOAL_NEW(arena, shoal_axis, items->count)};
    for (int64_t i = 0; i < items->count && !shoal_has_failed(arena->world); i++) {
        const char *text = items->items[i], *equals = strchr(text, '=');
        const char *value = equals ? equals + 1 : text;
        if (equals)
            axes.items[axes.count++] = read_name(arena, text, equals);
        if (axes.count == 0)
            shoal_misuse(arena->world, "--grid takes OPTION=VALUES, such as depth=1..20, not '%s'",
                         text);
        else if (strstr(value, ".."))
            spell_range(arena, value, &axes.items[axes.count - 1].values);
        else
            add_value(arena, &axes.items[axes.count - 1].values, value);
    }
    return axes;
}

const shoal_option *shoal_axis_option(const shoal_axis *axis, const shoal_algorithm *algorithm) {
    if ((axis->only && axis->only != algorithm) || strcmp(axis->name, "task") == 0)
        return NULL;
    const shoal_option *own = shoal_find_option(algorithm->options, axis->name);
    return own ? own : shoal_find_option(shoal_training_options, axis->name);
}
