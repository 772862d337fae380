#include "io/text/plan/percentages.h"

#include "algorithms/columns/names.h"
#include "algorithms/list.h"
#include "mpi/messages.h"

#include <string.h>

enum { MOST_WARNINGS = 5 };

/* The column's name in the table that was read before, or NULL if it played no part. */
static const char *earlier_name(const shoal_table *before, const char *name) {
    const int64_t column = shoal_find_column(before->column, before->columns, name);
    if (column >= 0)
        return before->column[column].name ? before->column[column].name : name;
    const shoal_column *target = &before->target;
    return target->name && shoal_find_column(target, 1, name) == 0 ? target->name : NULL;
}

static bool warn_of_change(const shoal_reading *self, const char *name, bool is_percentage,
                           const shoal_table *before, const char *where) {
    SHOAL_SCRATCH(scratch, self->file->world);
    const char *earlier = before->conventions.percentages;
    const char *known = earlier || is_percentage ? earlier_name(before, name) : NULL;
    if (!known ||
        is_percentage == (earlier && strstr(earlier, shoal_format(scratch, "\n%s\n", known))))
        return false;
    shoal_warn(scratch->world,
               "column '%.100s' %s in %s%s; 12.5%% is the same as 0.125, and not 12.5", name,
               is_percentage ? "has % signs, but had none" : "had % signs", where,
               is_percentage ? "" : ", but has none here");
    return true;
}

const char *shoal_list_percentages(shoal_arena *arena, const shoal_reading *self,
                                   const shoal_tally *tallies, const shoal_input_request *request) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table *before = request->trained_on ? request->trained_on : request->first_part;
    const char *where = request->trained_on ? "training" : "the first file";
    shoal_list names = {0};
    for (int64_t i = 0, warnings = 0; i < self->plan.field_count; i++) {
        const shoal_text_field *field = &self->plan.fields[i];
        if (field->kind != SHOAL_NUMBER_FIELD ||
            tallies[i].of[SHOAL_GAP] == self->range.rows.global)
            continue;
        const bool is_percentage = tallies[i].symbols & shoal_symbol_bit(SHOAL_PERCENTAGE);
        if (is_percentage)
            shoal_append(scratch, &names, field->name);
        if (before && warnings < MOST_WARNINGS)
            warnings += warn_of_change(self, field->name, is_percentage, before, where);
    }
    return names.count ? shoal_format(arena, "\n%s\n", shoal_join(scratch, &names, "\n")) : NULL;
}
