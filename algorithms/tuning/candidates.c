#include "algorithms/tuning/candidates.h"

#include <string.h>

static bool is_swept(const shoal_algorithm *algorithm, const char *name) {
    const shoal_option swept = {.kind = SHOAL_WORD_OPTION, .words = algorithm->swept};
    return algorithm->sweep && shoal_is_word_of(&swept, name);
}

static void set(shoal_arena *arena, shoal_candidate *candidate, const char *name,
                const char *value) {
    const shoal_option *own = shoal_find_option(candidate->algorithm->options, name);
    shoal_set_option(arena, own ? own : shoal_find_option(shoal_training_options, name), value,
                     own ? candidate->settings : &candidate->training);
}

static void check(shoal_arena *arena, const shoal_candidate *candidate) {
    const shoal_algorithm *algorithm = candidate->algorithm;
    const shoal_given_rows *given = shoal_rows_option(algorithm, candidate->settings);
    const shoal_option *patience = shoal_find_option(algorithm->options, "patience");
    shoal_check_training(arena->world, algorithm, &candidate->training);
    if (given)
        shoal_misuse(arena->world, "tune starts from no file, such as '%s'", given->path);
    if (patience && strcmp(shoal_option_text(arena, patience, candidate->settings), "none") != 0)
        shoal_misuse(arena->world, "--patience would learn from the rows that score it; use "
                                   "--grid rounds=50..500:50 in its place");
}

/* The axes that apply to the algorithm. Gives how many combinations they have, or 0 if too many. */
static int64_t choose_axes(shoal_arena *arena, const shoal_algorithm *algorithm,
                           const shoal_axes *all, int64_t most, shoal_axes *own) {
    *own = (shoal_axes){.items = SHOAL_NEW(arena, shoal_axis, all->count)};
    int64_t count = 1;
    for (int64_t i = 0; i < all->count && !shoal_has_failed(arena->world); i++) {
        if (!shoal_axis_option(&all->items[i], algorithm))
            continue;
        for (int64_t earlier = 0; earlier < own->count; earlier++)
            if (strcmp(own->items[earlier].name, all->items[i].name) == 0)
                shoal_misuse(arena->world, "--grid names %s twice for %s", all->items[i].name,
                             algorithm->name);
        own->items[own->count++] = all->items[i];
        count = shoal_min(count * all->items[i].values.count, most + 1);
    }
    if (count > most)
        shoal_misuse(arena->world, "--grid makes more than %d candidates, which is the limit",
                     SHOAL_MOST_CANDIDATES);
    return shoal_has_failed(arena->world) ? 0 : count;
}

void shoal_add_candidates(shoal_arena *arena, const shoal_algorithm *algorithm,
                          const shoal_axes *axes, const shoal_fixed_options *fixed,
                          shoal_candidates *candidates) {
    shoal_axes own;
    const int64_t first = candidates->count;
    const int64_t count = choose_axes(arena, algorithm, axes, SHOAL_MOST_CANDIDATES - first, &own);
    if (count == 0)
        return;
    candidates->items = SHOAL_RESIZE(arena, shoal_candidate, candidates->items, first + count);
    for (int64_t at = 0; at < count && !shoal_has_failed(arena->world); at++) {
        shoal_candidate *next = &candidates->items[candidates->count++];
        *next = (shoal_candidate){algorithm, shoal_new_settings(arena, algorithm), fixed->training,
                                  .leader = first + at};
        if (!next->settings)
            return;
        for (int64_t i = 0; i < fixed->names.count; i++)
            if (shoal_find_option(algorithm->options, fixed->names.items[i]))
                set(arena, next, fixed->names.items[i], fixed->values.items[i]);
        int64_t stride = count;
        for (const shoal_axis *axis = own.items; axis < own.items + own.count; axis++) {
            stride /= axis->values.count;
            const int64_t position = at / stride % axis->values.count;
            set(arena, next, axis->name, axis->values.items[position]);
            shoal_append(arena, &next->names, axis->name);
            shoal_append(arena, &next->values, axis->values.items[position]);
            next->leader -= is_swept(algorithm, axis->name) ? position * stride : 0;
        }
        if (shoal_has_failed(arena->world))
            shoal_explain_failure(arena->world, "%s", algorithm->name);
        else
            check(arena, next);
    }
}

const char *shoal_candidate_options(shoal_arena *arena, const shoal_candidate *candidate) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_list pairs = {0};
    for (int64_t i = 0; i < candidate->names.count && i < candidate->values.count; i++)
        shoal_append(
            scratch, &pairs,
            shoal_format(scratch, "%s=%s", candidate->names.items[i], candidate->values.items[i]));
    const char *text = shoal_join(arena, &pairs, " ");
    return text ? text : "";
}
