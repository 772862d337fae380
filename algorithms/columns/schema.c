#include "algorithms/columns/schema.h"

#include "algorithms/algorithm.h"

#include <math.h>

shoal_status shoal_learn_schema(shoal_arena *arena, const shoal_table *table, unsigned traits,
                                shoal_scale scale, shoal_schema *schema) {
    double *fill = SHOAL_NEW(arena, double, table->columns);
    double *centre = SHOAL_NEW(arena, double, table->columns);
    double *spread = SHOAL_NEW(arena, double, table->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < table->columns; column++) {
        spread[column] = 1;
        if (table->column[column].categories.count)
            continue;
        const shoal_profile *profile = &table->profile[column];
        fill[column] = profile->mean;
        if (scale == SHOAL_STANDARD) {
            centre[column] = profile->mean;
            spread[column] = profile->variance > 0 ? sqrt(profile->variance) : 1;
            char spare[SHOAL_NUMBER_BYTES];
            if (!isfinite(profile->variance))
                shoal_fail(arena->world, "column '%s' has values too large to standardise",
                           shoal_column_name(table->column, column, spare));
        }
    }
    *schema = (shoal_schema){.traits = traits,
                             .scale = scale,
                             .columns = table->columns,
                             .column = table->column,
                             .is_unnamed = table->is_unnamed,
                             .fill = fill,
                             .centre = centre,
                             .spread = spread,
                             .target = table->target};
    return shoal_agree(arena->world);
}

shoal_table shoal_raw_shape(const shoal_schema *schema) {
    return (shoal_table){.columns = schema->columns,
                         .column = schema->column,
                         .is_unnamed = schema->is_unnamed,
                         .target = schema->target};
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
            (next++)->name = shoal_format(arena, "%s", name);
        for (int64_t category = 0; category < shoal_expansion(schema, column); category++)
            (next++)->name = shoal_format(arena, "%s=%s", name, categories[category]);
    }
    return shape;
}
