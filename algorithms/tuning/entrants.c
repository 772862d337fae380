#include "algorithms/tuning/entrants.h"

#include "algorithms/columns/names.h"

#include <string.h>

typedef struct usual_search {
    const char *algorithm;
    const char *grid, *grid_for_numbers; /* the second only where it differs */
    int64_t most_rows, most_sparse_rows; /* for `all`, where time grows with the rows' square */
} usual_search;

static const usual_search usual_searches[] = {
    {"linear", .grid = "l2=0,0.1..1000:x10"},
    {"bayes", .grid = "smoothing=0.1,1"},
    {"logistic", .grid = "l2=0.1..100:x10"},
    {"knn", .grid = "neighbors=1,3,5,9,15,25", .most_rows = 100000, .most_sparse_rows = 20000},
    {"svm", "cost=0.1,1,10", "cost=auto", .most_rows = 20000, .most_sparse_rows = 20000},
    {"tree", .grid = "depth=2,3,4,6,8,12,16,none"},
    {"forest", .grid = "min-leaf=1,5"},
    {"adaboost", .grid = "depth=1,3,rounds=25,50,100"},
    {"boost", .grid = "leaves=7,31,rounds=50,100,200"},
    {"kmeans", .grid = "clusters=2..10"},
    {"als", .grid = "rank=8,16,32"}};

static const usual_search *usual_search_of(const shoal_algorithm *algorithm) {
    for (int64_t i = 0; i < SHOAL_COUNT(usual_searches); i++)
        if (strcmp(usual_searches[i].algorithm, algorithm->name) == 0)
            return &usual_searches[i];
    return NULL;
}

bool shoal_can_be_tuned(const shoal_algorithm *algorithm) {
    return usual_search_of(algorithm) != NULL;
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
    const usual_search *usual = usual_search_of(algorithm);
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
    const usual_search *usual = usual_search_of(algorithm);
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
