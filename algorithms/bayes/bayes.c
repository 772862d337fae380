#include "algorithms/bayes/census.h"

#include "algorithms/columns/names.h"
#include "algorithms/columns/profile.h"
#include "mpi/messages.h"

#include <math.h>

enum { MOST_NUMBERED_LEVELS = 1 << 16, LEAST_COUNT_COLUMNS = 8 };

/* Added to a class's variance, as a share of the same column's variance over all classes. */
static const double variance_floor = 1e-9;
static const double least_smoothing = 1e-10;

typedef struct settings {
    shoal_bayes_kind kind;
    double smoothing;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, kind), .preset = "auto",
     .words = "auto|gaussian|multinomial|bernoulli|categorical",
     .help = "what the numbers are: measurements, counts, flags or codes; auto goes by column"},
    {SHOAL_OPTION(settings, smoothing), .preset = "1", .range = "[0,1e9]",
     .help = "added to every count of a word, a flag or a category"},
    {0}};

static const shoal_field fields[] = {
    {SHOAL_VECTOR(shoal_bayes_model, prior, classes), .help = "each class's share of the weight"},
    {SHOAL_VECTOR(shoal_bayes_model, kinds, columns),
     .help = "0 unused, 1 gaussian, 2 multinomial, 3 bernoulli, 4 categorical"},
    {SHOAL_MATRIX(shoal_bayes_model, mean, classes, columns),
     .help = "a Gaussian's mean, a count's share of all counts, or a flag's chance"},
    {SHOAL_MATRIX(shoal_bayes_model, variance, classes, plain), .help = "of each Gaussian"},
    {SHOAL_VECTOR(shoal_bayes_model, level_ends, plain), .help = "where each column's levels end"},
    {SHOAL_VECTOR(shoal_bayes_model, first_levels, plain), .help = "the value of its first level"},
    {SHOAL_MATRIX(shoal_bayes_model, level_chances, levels, classes),
     .help = "each level's chance in each class; 0 if training never saw it"},
    {0}};

static int64_t count_plain(const shoal_table *table, shoal_bayes_kind kind) {
    if (!table->is_sparse || kind == SHOAL_GAUSSIAN || kind == SHOAL_CATEGORICAL)
        return table->columns;
    int64_t plain = shoal_count_plain_columns(table);
    if (plain < table->columns)
        return plain;
    while (plain > 0 && !table->column[plain - 1].categories.count)
        plain--;
    return plain;
}

static shoal_status lay_out(shoal_fitting *fitting, shoal_bayes_kind kind,
                            shoal_bayes_model *model) {
    shoal_table table = *fitting->table;
    if (kind == SHOAL_CATEGORICAL)
        TRY(shoal_profile_table(fitting->arena, &table));
    const int64_t plain = count_plain(&table, kind);
    *model = (shoal_bayes_model){table.target.categories.count, table.columns, plain,
                                 .level_ends = SHOAL_NEW(fitting->arena, int64_t, plain),
                                 .first_levels = SHOAL_NEW(fitting->arena, double, plain)};
    TRY(shoal_agree(fitting->world));
    for (int64_t column = 0; column < plain; model->level_ends[column++] = model->levels) {
        model->levels += table.column[column].categories.count;
        if (kind != SHOAL_CATEGORICAL || table.column[column].categories.count)
            continue;
        model->first_levels[column] = floor(table.profile[column].least);
        const double span = table.profile[column].greatest - model->first_levels[column];
        char spare[SHOAL_NUMBER_BYTES];
        if (span < MOST_NUMBERED_LEVELS)
            model->levels += (int64_t)span + 1;
        else
            shoal_fail(fitting->world,
                       "the codes in column '%s' span more than %d; name it in --categorical",
                       shoal_column_name(table.column, column, spare), MOST_NUMBERED_LEVELS);
    }
    return shoal_agree(fitting->world);
}

static void choose_kinds(const shoal_table *table, const shoal_census *census,
                         shoal_bayes_kind kind, shoal_bayes_model *model) {
    int64_t measured = 0;
    for (int64_t column = 0; column < model->plain; column++)
        measured += !table->column[column].categories.count && !census->is_flag[column];
    const bool are_counts = census->looks_like_counts && measured >= LEAST_COUNT_COLUMNS;
    for (int64_t column = 0; column < model->columns; column++) {
        shoal_bayes_kind own = SHOAL_MULTINOMIAL;
        if (table->column[column].categories.count)
            own = SHOAL_CATEGORICAL;
        else if (kind != SHOAL_NO_KIND)
            own = kind;
        else if (column < model->plain && !are_counts)
            own = census->is_flag[column] ? SHOAL_BERNOULLI : SHOAL_GAUSSIAN;
        else if (column >= model->plain && census->has_only_flags && !table->column[column].is_word)
            own = SHOAL_BERNOULLI;
        model->kinds[column] = (uint8_t)own;
    }
}

static void fit_gaussian(const shoal_census *census, int64_t column, shoal_bayes_model *model) {
    shoal_spread all = {0};
    for (int64_t label = 0; label < model->classes; label++)
        shoal_merge_spreads(&all, &census->moments[label * model->plain + column]);
    const double variance = all.deviations / all.weight;
    if (all.weight == 0 || variance_floor * variance < DBL_MIN) {
        model->kinds[column] = SHOAL_NO_KIND;
        return;
    }
    for (int64_t label = 0; label < model->classes; label++) {
        const shoal_spread *found = &census->moments[label * model->plain + column];
        const shoal_spread *own = found->weight > 0 ? found : &all;
        model->mean[label * model->columns + column] = own->mean;
        model->variance[label * model->plain + column] =
            own->deviations / own->weight + variance_floor * variance;
    }
}

/* A class's weighted sum in a column of counts or flags. */
static double sum_in(const shoal_census *census, const shoal_bayes_model *model, int64_t label,
                     int64_t column) {
    if (column >= model->plain)
        return census->counts[(model->levels + column - model->plain) * model->classes + label];
    const shoal_spread *own = &census->moments[label * model->plain + column];
    return fmax(0, own->weight * own->mean);
}

static void fit_flag(const shoal_census *census, int64_t column, double smoothing,
                     shoal_bayes_model *model) {
    for (int64_t label = 0; label < model->classes; label++) {
        const double weight = column < model->plain
                                  ? census->moments[label * model->plain + column].weight
                                  : census->class_weights[label];
        const double chance =
            (sum_in(census, model, label, column) + smoothing) / (weight + 2 * smoothing);
        model->mean[label * model->columns + column] = fmin(chance, 1 - DBL_EPSILON);
    }
}

static void fit_counts(const shoal_census *census, double smoothing, shoal_bayes_model *model) {
    for (int64_t label = 0; label < model->classes; label++) {
        double *shares = model->mean + label * model->columns;
        double total = 0;
        for (int64_t column = 0; column < model->columns; column++)
            if (model->kinds[column] == SHOAL_MULTINOMIAL)
                total += shares[column] = sum_in(census, model, label, column) + smoothing;
        for (int64_t column = 0; column < model->columns; column++)
            if (model->kinds[column] == SHOAL_MULTINOMIAL)
                shares[column] /= total;
    }
}

static bool is_unseen(const double *counts, int64_t classes) {
    for (int64_t label = 0; label < classes; label++)
        if (counts[label] > 0)
            return false;
    return true;
}

static void fit_levels(const shoal_census *census, int64_t column, double smoothing,
                       shoal_bayes_model *model) {
    const int64_t classes = model->classes;
    const int64_t start = shoal_levels_before(model, column) * classes;
    const int64_t end = model->level_ends[column] * classes;
    for (int64_t at = start; at < end; at += classes)
        if (!is_unseen(census->counts + at, classes))
            for (int64_t label = 0; label < classes; label++)
                model->level_chances[at + label] = census->counts[at + label] + smoothing;
    for (int64_t label = 0; label < classes; label++) {
        double total = 0;
        for (int64_t at = start + label; at < end; at += classes)
            total += model->level_chances[at];
        for (int64_t at = start + label; total > 0 && at < end; at += classes)
            model->level_chances[at] /= total;
    }
}

static void estimate(const shoal_table *table, const shoal_census *census, double smoothing,
                     shoal_bayes_model *model) {
    double weight = 0;
    for (int64_t label = 0; label < model->classes; label++)
        weight += census->class_weights[label];
    for (int64_t label = 0; label < model->classes; label++)
        model->prior[label] = census->class_weights[label] / weight;
    for (int64_t column = 0; column < model->columns; column++) {
        if (column >= model->plain && table->column[column].is_word &&
            is_unseen(census->counts + (model->levels + column - model->plain) * model->classes,
                      model->classes))
            model->kinds[column] = SHOAL_NO_KIND;
        else if (model->kinds[column] == SHOAL_GAUSSIAN)
            fit_gaussian(census, column, model);
        else if (model->kinds[column] == SHOAL_BERNOULLI)
            fit_flag(census, column, smoothing, model);
        else if (model->kinds[column] == SHOAL_CATEGORICAL)
            fit_levels(census, column, smoothing, model);
    }
    fit_counts(census, smoothing, model);
}

static void tell_kinds(shoal_world *world, const shoal_bayes_model *model) {
    static const char *const names[] = {"", "gaussian", "multinomial", "bernoulli", "categorical"};
    SHOAL_SCRATCH(scratch, world);
    int64_t counts[SHOAL_COUNT(names)] = {0};
    for (int64_t column = 0; column < model->columns; column++)
        counts[model->kinds[column]]++;
    shoal_list parts = {0};
    for (int kind = SHOAL_GAUSSIAN; kind <= SHOAL_CATEGORICAL; kind++)
        if (counts[kind])
            shoal_append(scratch, &parts,
                         shoal_format(scratch, "%" PRId64 " %s as %s", counts[kind],
                                      counts[kind] == 1 ? "column" : "columns", names[kind]));
    if (!shoal_has_failed(world))
        shoal_note(world, "bayes takes %s", shoal_join(scratch, &parts, ", "));
}

static shoal_status fit(shoal_fitting *fitting, void *learned) {
    shoal_bayes_model *model = learned;
    settings *chosen = fitting->settings;
    shoal_arena *arena = fitting->arena;
    SHOAL_SCRATCH(scratch, fitting->world);
    shoal_census census;
    TRY(lay_out(fitting, chosen->kind, model));
    TRY(shoal_take_census(scratch, fitting->table, model, chosen->kind, &census));
    if (census.may_have_infinities) {
        shoal_table table = *fitting->table;
        TRY(shoal_profile_table(scratch, &table)); /* it names the cell */
    }
    if (census.has_negatives && chosen->kind == SHOAL_NO_KIND) {
        shoal_note(fitting->world,
                   "the sparse columns have negative values, so they are taken as gaussian");
        chosen->kind = SHOAL_GAUSSIAN;
        return fit(fitting, model);
    }
    if (census.has_negatives)
        shoal_fail(fitting->world,
                   "--kind multinomial takes counts, and the data has negative values");
    model->prior = SHOAL_NEW(arena, double, model->classes);
    model->kinds = SHOAL_NEW(arena, uint8_t, model->columns);
    model->mean = SHOAL_NEW(arena, double, model->classes * model->columns);
    model->variance = SHOAL_NEW(arena, double, model->classes * model->plain);
    model->level_chances = SHOAL_NEW(arena, double, model->levels * model->classes);
    TRY(shoal_agree(fitting->world));
    choose_kinds(fitting->table, &census, chosen->kind, model);
    if (chosen->kind == SHOAL_NO_KIND)
        tell_kinds(fitting->world, model);
    estimate(fitting->table, &census, fmax(chosen->smoothing, least_smoothing), model);
    return shoal_agree(fitting->world);
}

static bool is_column_sound(const shoal_bayes_model *model, int64_t column) {
    const shoal_bayes_kind kind = model->kinds[column];
    const bool is_plain = column < model->plain;
    if (kind > SHOAL_CATEGORICAL ||
        (!is_plain && (kind == SHOAL_GAUSSIAN || kind == SHOAL_CATEGORICAL)))
        return false;
    if (is_plain && (model->level_ends[column] < shoal_levels_before(model, column) ||
                     model->level_ends[column] > model->levels))
        return false;
    for (int64_t label = 0; label < model->classes; label++) {
        const double mean = model->mean[label * model->columns + column];
        if ((kind == SHOAL_GAUSSIAN && model->variance[label * model->plain + column] <= 0) ||
            (kind == SHOAL_MULTINOMIAL && (mean <= 0 || mean > 1)) ||
            (kind == SHOAL_BERNOULLI && (mean <= 0 || mean >= 1)))
            return false;
    }
    return true;
}

static bool are_chances(const double *values, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        if (values[at] < 0 || values[at] > 1)
            return false;
    return true;
}

static shoal_status check(shoal_arena *arena, const shoal_table *shape, void *learned) {
    const shoal_bayes_model *model = learned;
    bool is_sound = model->plain <= shape->columns && are_chances(model->prior, model->classes) &&
                    are_chances(model->level_chances, model->levels * model->classes);
    for (int64_t column = 0; is_sound && column < model->columns; column++)
        is_sound = is_column_sound(model, column);
    if (!is_sound)
        shoal_fail(arena->world, "the model has an impossible kind, level, chance or variance");
    return shoal_agree(arena->world);
}

const shoal_algorithm shoal_bayes = {
    .name = "bayes",
    .summary = "naive Bayes: a quick classifier, and a strong one for words",
    .traits = SHOAL_CLASSIFIES | SHOAL_TAKES_GAPS | SHOAL_TAKES_CATEGORIES | SHOAL_READS_ONCE |
              SHOAL_PREDICTS_ALONE,
    .form = SHOAL_LIKELIHOODS,
    .search = {.grid = "smoothing=0.1,1"},
    .options = options,
    .settings_bytes = sizeof(settings),
    .fields = fields,
    .model_bytes = sizeof(shoal_bayes_model),
    .fit = fit,
    .check = check,
    .predict = shoal_predict_bayes};
