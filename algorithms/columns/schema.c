#include "algorithms/columns/schema.h"

#include "algorithms/algorithm.h"
#include "mpi/messages.h"

#include <math.h>

/* Centring would fill in a column's zeros. Beside words, the other columns are dense anyway. */
static bool is_mostly_zeros(const shoal_table *table, int64_t column) {
    return table->is_sparse &&
           (table->column[column].is_word || !table->column[table->columns - 1].is_word);
}

bool shoal_are_columns_plain(const shoal_table *table, unsigned traits, shoal_scale scale) {
    for (int64_t column = 0; column < table->columns; column++)
        if (table->column[column].is_word ||
            (table->column[column].categories.count && !(traits & SHOAL_TAKES_CATEGORIES)))
            return false;
    return scale == SHOAL_AUTO_SCALE ? !(traits & SHOAL_WANTS_STANDARD) : scale == SHOAL_UNSCALED;
}

/* With no target to go by, a column counts in proportion to its variance. */
static void note_dominant_column(shoal_world *world, const shoal_table *table) {
    int64_t widest = 0, counted = 0;
    double total = 0, greatest = 0;
    for (int64_t column = 0; column < table->columns; column++) {
        const double variance =
            table->column[column].categories.count ? 0 : table->profile[column].variance;
        counted += variance > 0;
        total += variance;
        widest = variance > greatest ? column : widest;
        greatest = fmax(greatest, variance);
    }
    char spare[SHOAL_NUMBER_BYTES];
    if (counted > 2 && greatest > 0.95 * total)
        shoal_note(world,
                   "column '%.60s' has %.0f%% of the variance, so the others hardly count; "
                   "--scale standard evens them out",
                   shoal_column_name(table->column, widest, spare), floor(100 * greatest / total));
}

shoal_status shoal_learn_schema(shoal_arena *arena, const shoal_table *table, unsigned traits,
                                shoal_scale scale, shoal_schema *schema) {
    shoal_column *columns = SHOAL_NEW(arena, shoal_column, table->columns);
    double *fill = SHOAL_NEW(arena, double, table->columns);
    double *centre = SHOAL_NEW(arena, double, table->columns);
    double *spread = SHOAL_NEW(arena, double, table->columns);
    TRY(shoal_agree(arena->world));
    const bool is_automatic = scale == SHOAL_AUTO_SCALE;
    scale = is_automatic ? SHOAL_UNSCALED : scale;
    if (is_automatic && table->profile && !shoal_is_supervised(traits))
        note_dominant_column(arena->world, table);
    int64_t count = 0;
    for (int64_t column = 0; column < table->columns; column++) {
        if (table->column[column].is_word && table->profile && table->profile[column].greatest == 0)
            continue;
        const int64_t at = count++;
        columns[at] = table->column[column];
        spread[at] = 1;
        if (columns[at].categories.count || !table->profile)
            continue;
        const shoal_profile *profile = &table->profile[column];
        fill[at] = isfinite(profile->mean) ? profile->mean /* else its sum overflowed */
                                           : profile->least / 2 + profile->greatest / 2;
        if (is_automatic ? traits & SHOAL_WANTS_STANDARD && !is_mostly_zeros(table, column)
                         : scale == SHOAL_STANDARD) {
            scale = SHOAL_STANDARD;
            centre[at] = is_mostly_zeros(table, column) ? 0 : profile->mean;
            spread[at] = profile->variance > 0 ? sqrt(profile->variance) : 1;
            char spare[SHOAL_NUMBER_BYTES];
            if (!isfinite(profile->variance))
                shoal_fail(arena->world, "column '%s' has values too large to standardise",
                           shoal_column_name(table->column, column, spare));
        }
    }
    if (count == 0)
        shoal_fail(arena->world, "the training rows have no words");
    *schema = (shoal_schema){.traits = traits,
                             .scale = scale,
                             .columns = count,
                             .column = count == table->columns ? table->column : columns,
                             .is_unnamed = table->is_unnamed,
                             .fill = fill,
                             .centre = centre,
                             .spread = spread,
                             .target = table->target,
                             .conventions = table->conventions};
    return shoal_agree(arena->world);
}

shoal_table shoal_raw_shape(const shoal_schema *schema) {
    return (shoal_table){.columns = schema->columns,
                         .column = schema->column,
                         .is_unnamed = schema->is_unnamed,
                         .target = schema->target,
                         .conventions = schema->conventions};
}

int64_t shoal_expansion(const shoal_schema *schema, int64_t column) {
    const bool keeps_categories = schema->traits & (SHOAL_TAKES_CATEGORIES | SHOAL_LEARNS_RATINGS);
    return keeps_categories ? 0 : schema->column[column].categories.count;
}

shoal_table shoal_encoded_shape(shoal_arena *arena, const shoal_schema *schema) {
    shoal_table shape = shoal_raw_shape(schema);
    int64_t width = 0;
    bool is_expanded = false;
    for (int64_t column = 0; column < schema->columns; column++) {
        width += shoal_max(1, shoal_expansion(schema, column));
        is_expanded |= shoal_expansion(schema, column) > 0;
    }
    shoal_column *next = is_expanded ? SHOAL_NEW(arena, shoal_column, width) : NULL;
    if (!next)
        return shape;
    shape.columns = width;
    shape.column = next;
    for (int64_t column = 0; column < schema->columns; column++) {
        char spare[SHOAL_NUMBER_BYTES];
        const char *name = shoal_column_name(schema->column, column, spare);
        const char *const *categories = schema->column[column].categories.text;
        if (shoal_expansion(schema, column) == 0)
            *next++ = (shoal_column){name == spare ? shoal_format(arena, "%s", name) : name,
                                     .is_word = schema->column[column].is_word};
        for (int64_t category = 0; category < shoal_expansion(schema, column); category++)
            (next++)->name = shoal_format(arena, "%s=%s", name, categories[category]);
    }
    return shape;
}

const char *shoal_column_title(shoal_arena *arena, const shoal_table *shape, int64_t column) {
    char spare[SHOAL_NUMBER_BYTES];
    const bool is_named = shape->column[column].name && !shape->is_unnamed;
    return shoal_format(arena, "%s%s", is_named ? "" : "column ",
                        shoal_column_name(shape->column, column, spare));
}
