#include "io/text/plan/percentages.h"

#include "algorithms/columns/names.h"
#include "algorithms/list.h"
#include "mpi/messages.h"

#include <string.h>

enum { MOST_WARNINGS = 5 };

/* The column's name in training, or NULL if it played no part. */
static const char *trained_name(const shoal_table *trained_on, const char *name) {
    const int64_t column = shoal_find_column(trained_on->column, trained_on->columns, name);
    if (column >= 0)
        return trained_on->column[column].name ? trained_on->column[column].name : name;
    const shoal_column *target = &trained_on->target;
    return target->name && shoal_find_column(target, 1, name) == 0 ? target->name : NULL;
}

static bool warn_of_change(const shoal_reading *self, const char *name, bool is_percentage,
                           const shoal_table *trained_on) {
    SHOAL_SCRATCH(scratch, self->file->world);
    const char *earlier = trained_on->conventions.percentages;
    const char *known = earlier || is_percentage ? trained_name(trained_on, name) : NULL;
    if (!known ||
        is_percentage == (earlier && strstr(earlier, shoal_format(scratch, "\n%s\n", known))))
        return false;
    shoal_warn(scratch->world, "column '%.100s' %s; 12.5%% is the same as 0.125, and not 12.5",
               name,
               is_percentage ? "has % signs, but had none in training"
                             : "had % signs in training, but has none here");
    return true;
}

const char *shoal_list_percentages(shoal_arena *arena, const shoal_reading *self,
                                   const shoal_tally *tallies, const shoal_table *trained_on) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_list names = {0};
    for (int64_t i = 0, warnings = 0; i < self->plan.field_count; i++) {
        const shoal_text_field *field = &self->plan.fields[i];
        if (field->kind != SHOAL_NUMBER_FIELD ||
            tallies[i].of[SHOAL_GAP] == self->range.rows.global)
            continue;
        const bool is_percentage = tallies[i].symbols & shoal_symbol_bit(SHOAL_PERCENTAGE);
        if (is_percentage)
            shoal_append(scratch, &names, field->name);
        if (trained_on && warnings < MOST_WARNINGS)
            warnings += warn_of_change(self, field->name, is_percentage, trained_on);
    }
    return names.count ? shoal_format(arena, "\n%s\n", shoal_join(scratch, &names, "\n")) : NULL;
}
