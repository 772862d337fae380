#include "algorithms/tuning/entrants.h"

#include "algorithms/columns/names.h"

#include <string.h>

bool shoal_can_be_tuned(const shoal_algorithm *algorithm) {
    return algorithm->search.grid || shoal_is_supervised(algorithm->traits);
}

static bool is_fixed(const shoal_entrants *self, const char *name) {
    for (int64_t i = 0; i < self->fixed.names.count; i++)
        if (strcmp(self->fixed.names.items[i], name) == 0)
            return true;
    return false;
}

/* Whether it is an option of every algorithm, and has been moved from its preset. */
static bool is_fixed_for_all(shoal_arena *arena, const shoal_entrants *self, const char *name) {
    const shoal_option *option = shoal_find_option(shoal_training_options, name);
    shoal_training presets = {0};
    shoal_set_presets(arena, shoal_training_options, &presets);
    return option && strcmp(shoal_option_text(arena, option, &self->fixed.training),
                            shoal_option_text(arena, option, &presets)) != 0;
}

static void check_axis(shoal_arena *arena, const shoal_entrants *self, const shoal_axis *axis) {
    shoal_suggestion suggestion = {.typed = axis->name};
    bool is_used = false, is_entered = false;
    for (int64_t i = 0; i < self->algorithms.count; i++) {
        const shoal_algorithm *algorithm = shoal_find_algorithm(self->algorithms.items[i]);
        char name[SHOAL_OPTION_NAME_BYTES];
        is_used |= shoal_axis_option(axis, algorithm) != NULL;
        is_entered |= axis->only == algorithm;
        for (const shoal_option *option = algorithm->options; option->member; option++)
            if (!axis->only || axis->only == algorithm)
                shoal_consider(&suggestion, shoal_option_name(option, name));
    }
    if (axis->only && !is_entered)
        shoal_misuse(arena->world, "--grid names %s, which is not being tuned", axis->only->name);
    else if (!is_used)
        shoal_misuse(arena->world, "--grid: '%s' is not an option of %s%s", axis->name,
                     axis->only ? axis->only->name : shoal_join(arena, &self->algorithms, " or "),
                     shoal_hint(arena, &suggestion, ""));
    else if (!axis->only && strcmp(axis->name, "seed") != 0 && /* --seed still deals the folds */
             (is_fixed(self, axis->name) || is_fixed_for_all(arena, self, axis->name)))
        shoal_misuse(arena->world, "--%s is given both alone and in --grid", axis->name);
}

void shoal_check_entrants(shoal_arena *arena, const shoal_entrants *entrants) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_fixed_options fixed = entrants->fixed;
    if (entrants->are_all) /* these need suit only the algorithms that suit the table */
        fixed.training = (shoal_training){0};
    for (int64_t i = 0; i < entrants->axes.count; i++)
        check_axis(scratch, entrants, &entrants->axes.items[i]);
    shoal_candidates candidates = {0};
    for (int64_t i = 0; i < entrants->algorithms.count; i++) {
        const shoal_algorithm *algorithm = shoal_find_algorithm(entrants->algorithms.items[i]);
        if (!shoal_can_be_tuned(algorithm))
            shoal_misuse(arena->world, "%s has no score to be tuned by", algorithm->name);
        if (!entrants->are_all || algorithm->traits & SHOAL_CLASSIFIES)
            shoal_add_candidates(scratch, algorithm, &entrants->axes, &fixed, &candidates);
    }
}

/* NULL if it suits the table. */
static const char *why_unsuited(shoal_arena *arena, const shoal_entrants *self,
                                const shoal_algorithm *algorithm, const shoal_table *table,
                                bool is_ratings) {
    const unsigned traits = algorithm->traits;
    const shoal_usual_search *usual = &algorithm->search;
    const int64_t most_rows = table->is_sparse ? usual->most_sparse_rows : usual->most_rows;
    if (is_ratings != ((traits & SHOAL_LEARNS_RATINGS) != 0))
        return is_ratings ? "it takes a table, and not ratings" : "it takes ratings";
    if (shoal_is_supervised(traits) != shoal_has_target(table))
        return shoal_has_target(table) ? "it predicts no target" : "it needs a --target";
    if (table->labels && !(traits & SHOAL_CLASSIFIES))
        return "it predicts numbers, and the target is classes";
    if (table->numbers && !(traits & SHOAL_REGRESSES))
        return "it predicts classes, and the target is numbers";
    if (self->are_all && most_rows && table->rows.global > most_rows)
        return shoal_format(arena, "it is slow beyond %" PRId64 " rows; name it to try it",
                            most_rows);
    return NULL;
}

static shoal_axes axes_for(shoal_arena *arena, const shoal_entrants *self,
                           const shoal_algorithm *algorithm, const shoal_table *table) {
    bool is_given = self->axes.count && !self->are_all;
    for (int64_t i = 0; i < self->axes.count; i++)
        is_given |= shoal_axis_option(&self->axes.items[i], algorithm) != NULL;
    if (is_given)
        return self->axes;
    const shoal_usual_search *usual = &algorithm->search;
    if (!usual->grid)
        return (shoal_axes){0};
    shoal_list items = {0};
    shoal_set_option(
        arena, &(shoal_option){.kind = SHOAL_LIST_OPTION},
        table->numbers && usual->grid_for_numbers ? usual->grid_for_numbers : usual->grid, &items);
    const shoal_axes all = shoal_read_axes(arena, &items);
    shoal_axes open = {.items = all.items};
    for (int64_t i = 0; i < all.count; i++)
        if (!is_fixed(self, all.items[i].name))
            open.items[open.count++] = all.items[i];
    return open;
}

shoal_candidates shoal_enter_candidates(shoal_arena *arena, const shoal_entrants *entrants,
                                        const shoal_table *table, bool is_ratings,
                                        shoal_skipped *skipped) {
    shoal_candidates candidates = {0};
    for (int64_t i = 0; i < entrants->algorithms.count; i++) {
        const shoal_algorithm *algorithm = shoal_find_algorithm(entrants->algorithms.items[i]);
        const char *reason = why_unsuited(arena, entrants, algorithm, table, is_ratings);
        if (reason) {
            shoal_append(arena, &skipped->names, algorithm->name);
            shoal_append(arena, &skipped->reasons, reason);
        } else {
            const shoal_axes axes = axes_for(arena, entrants, algorithm, table);
            shoal_add_candidates(arena, algorithm, &axes, &entrants->fixed, &candidates);
        }
    }
    if (candidates.count == 0 && !shoal_has_failed(arena->world))
        shoal_misuse(arena->world, "%s does not suit the data: %s", skipped->names.items[0],
                     skipped->reasons.items[0]);
    return candidates;
}
