#include "io/text/plan/summary.h"

#include "mpi/messages.h"

#include <string.h>

enum { MOST_NAMED_COLUMNS = 5 };

static const char *separator_name(shoal_arena *arena, const char *separator) {
    static const char *const names[][2] = {
        {",", "commas"}, {"\t", "tabs"}, {";", "semicolons"}, {" ", "spaces"}};
    for (int64_t i = 0; i < SHOAL_COUNT(names); i++)
        if (strcmp(separator, names[i][0]) == 0)
            return names[i][1];
    return shoal_format(arena, "'%s'", separator);
}

typedef enum remark { NO_REMARK, CATEGORIES, MIXED, MONEY, PERCENTAGES } remark;

static remark remark_on(const shoal_text_field *field, shoal_tally tally, int64_t rows) {
    if (field->kind == SHOAL_CATEGORY_FIELD)
        return field->is_inferred && tally.of[SHOAL_WORD] + tally.of[SHOAL_GAP] < rows ? MIXED
                                                                                       : CATEGORIES;
    return !tally.symbols                                       ? NO_REMARK
           : tally.symbols & shoal_symbol_bit(SHOAL_PERCENTAGE) ? PERCENTAGES
                                                                : MONEY;
}

/* `opening` and the names of the first few fields with that remark; "" if there is none. */
static const char *list_fields(shoal_arena *arena, const shoal_reading *self, const char *opening,
                               const shoal_tally *tallies, remark wanted) {
    const char *list = "";
    int64_t count = 0;
    for (int64_t i = 0; i < self->plan.field_count; i++) {
        const shoal_text_field *field = &self->plan.fields[i];
        if (remark_on(field, tallies[i], self->range.rows.global) == wanted &&
            count++ < MOST_NAMED_COLUMNS)
            list = shoal_format(arena, "%s%s'%.40s'", list, *list ? ", " : opening, field->name);
    }
    if (count <= MOST_NAMED_COLUMNS)
        return list;
    return shoal_format(arena, "%s and %" PRId64 " more", list, count - MOST_NAMED_COLUMNS);
}

void shoal_tell_how_it_was_read(const shoal_reading *self, const shoal_tally *tallies,
                                const shoal_table *table) {
    static const char *const date_orders[] = {"", ", day before month", ", month before day"};
    SHOAL_SCRATCH(scratch, self->file->world);
    int64_t gaps = 0;
    for (int64_t i = 0; i < self->plan.field_count; i++)
        gaps += self->plan.fields[i].is_left_out ? 0 : tallies[i].of[SHOAL_GAP];
    shoal_note(
        self->file->world,
        "read %s: %" PRId64 " %s of %" PRId64 " %s, separated by %s%s%s%s%s%s%s%s%s%s%s%s",
        self->file->path, self->range.rows.global, self->range.rows.global == 1 ? "row" : "rows",
        self->plan.field_count, self->plan.field_count == 1 ? "cell" : "cells",
        separator_name(scratch, self->dialect.separator),
        self->plan.spelling.decimal_mark == ',' ? ", decimal commas" : "",
        date_orders[self->plan.spelling.dates], self->layout.names ? "" : ", no header",
        self->layout.title_rows ? ", title skipped" : "",
        self->plan.has_index ? ", index column left out" : "",
        gaps ? shoal_format(scratch, "; %" PRId64 " missing", gaps) : "",
        list_fields(scratch, self, "; amounts in ", tallies, MONEY),
        list_fields(scratch, self, "; percentages, as fractions of 1, in ", tallies, PERCENTAGES),
        list_fields(scratch, self, "; categories in ", tallies, CATEGORIES),
        list_fields(scratch, self, "; a mix of numbers and text, taken as categories, in ", tallies,
                    MIXED),
        table->is_sparse
            ? shoal_format(scratch, "; %" PRId64 " words", table->columns - self->plan.columns)
            : "");
    for (int64_t i = 0; i < self->plan.field_count; i++)
        if (self->plan.fields[i].looks_like_sentences)
            shoal_note(self->file->world,
                       "column '%.100s' looks like sentences, so its words are counted; "
                       "--categorical takes each cell whole",
                       self->plan.fields[i].name);
}
