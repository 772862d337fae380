#include "io/text/plan/warnings.h"

#include "io/text/cells/typeset.h"
#include "mpi/messages.h"
#include "mpi/unicode.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_WARNINGS = 5, /* of each kind */
    LEAST_ID_ROWS = 16,
    FIRST_YEAR = 1500,
    LAST_YEAR = 2200,
    LEAST_NUMBERED_ROWS = 50,
    MOST_COMPARED_CATEGORIES = 100,
    LEAST_COMPARED_BYTES = 2 /* a and A are often meant to differ */
};

/* Amounts such as 5 kg, or $5 beside €5, make poor categories, but what their signs mean is for the
 * user to say. */
static void warn_of_dressed_numbers(shoal_arena *arena, const shoal_reading *self) {
    const shoal_layout *layout = &self->layout;
    for (int64_t i = 0, warnings = 0; i < layout->columns && warnings < MOST_WARNINGS; i++) {
        const shoal_text_field *field = &self->plan.fields[i];
        const shoal_cell *example = NULL;
        bool are_dressed = field->is_inferred && field->kind == SHOAL_CATEGORY_FIELD;
        for (int64_t row = 0; are_dressed && row < layout->row_count; row++) {
            if (i >= layout->rows[row].count)
                break;
            double value;
            const shoal_cell *cell = &layout->rows[row].cells[i];
            if (shoal_meaning_in(&self->plan, i, *cell, &value) == SHOAL_WORD) {
                are_dressed = shoal_is_dressed_number(*cell) ||
                              shoal_meaning_of(*cell, &self->plan.spelling, &value) >= SHOAL_AMOUNT;
                example = example ? example : cell;
            }
        }
        if (!are_dressed || !example)
            continue;
        warnings++;
        shoal_warn(arena->world,
                   "column '%.100s' is taken as categories because of cells such as '%s'; save "
                   "them as plain numbers if they are amounts",
                   field->name, shoal_excerpt(arena, *example));
    }
}

static bool is_named_like_id(const char *name) {
    const size_t length = strlen(name);
    if (length < 2 || strcasecmp(name + length - 2, "id") != 0)
        return false;
    return length == 2 || name[length - 2] == 'I' || strchr("_-. ", name[length - 3]);
}

/* Whether the sample has distinct whole numbers that have a name like an id's, or that count up or
 * lie as shuffled row numbers would. Years count up too, as does many a short table's x. */
static bool has_row_numbers(const shoal_reading *self, int64_t field) {
    const shoal_layout *layout = &self->layout;
    double values[SHOAL_MOST_SAMPLE_ROWS];
    bool counts_up = true;
    double least = (double)INFINITY;
    double greatest = 0;
    for (int64_t row = 0; row < layout->row_count; row++) {
        if (field >= layout->rows[row].count)
            return false;
        if (shoal_meaning_of(layout->rows[row].cells[field], &self->plan.spelling, &values[row]) >=
                SHOAL_AMOUNT ||
            values[row] != floor(values[row]))
            return false;
        for (int64_t earlier = 0; earlier < row; earlier++)
            if (values[earlier] == values[row])
                return false;
        counts_up &= values[row] == values[0] + (double)row;
        least = fmin(least, values[row]);
        greatest = fmax(greatest, values[row]);
    }
    const double rows = (double)self->range.rows.global;
    const bool are_years = least >= FIRST_YEAR && least + rows <= LAST_YEAR;
    const bool are_shuffled = least >= 0 && greatest <= rows && greatest > 0.95 * rows;
    return is_named_like_id(self->plan.fields[field].name) ||
           (layout->row_count >= LEAST_NUMBERED_ROWS &&
            ((counts_up && !are_years) || are_shuffled));
}

static void warn_of_row_ids(const shoal_reading *self, const shoal_table *table) {
    int64_t warnings = 0;
    for (int64_t column = 0; column < self->plan.columns && warnings < MOST_WARNINGS; column++) {
        const int64_t at = self->plan.sources[column];
        const shoal_text_field *field = &self->plan.fields[at];
        if (field->is_inferred && self->layout.row_count >= LEAST_ID_ROWS &&
            (shoal_has_categories(field)
                 ? table->column[column].categories.count == table->rows.global
                 : has_row_numbers(self, at))) {
            warnings++;
            shoal_warn(self->file->world,
                       "column '%.100s' looks like a row id; if it is one, --drop leaves it out",
                       field->name);
        }
    }
}

/* Whether they differ only in the case of ASCII letters, or by a full stop at the end. */
static bool are_alike(const char *a, const char *b) {
    const size_t length = (size_t)shoal_min((int64_t)strlen(a), (int64_t)strlen(b));
    const char *rest = a[length] ? a + length : b + length;
    return length >= LEAST_COMPARED_BYTES && strncasecmp(a, b, length) == 0 &&
           (!*rest || strcmp(rest, ".") == 0);
}

static bool is_ascii(const char *text) {
    while (*text && (uint8_t)*text < 0x80)
        text++;
    return !*text;
}

static const char *excerpt(shoal_arena *arena, const char *text) {
    return shoal_excerpt(arena, (shoal_cell){text, text + strlen(text)});
}

/* Gives whether it warned. */
static bool warn_of_categories(shoal_world *world, const shoal_column *column) {
    SHOAL_SCRATCH(scratch, world);
    const shoal_labels *categories = &column->categories;
    const char *folded[MOST_COMPARED_CATEGORIES];
    for (int64_t i = 0; categories->count <= MOST_COMPARED_CATEGORIES && i < categories->count;
         i++) {
        const char *text = categories->text[i];
        if (strcasecmp(text, "total") == 0 || strcasecmp(text, "grand total") == 0) {
            shoal_warn(world,
                       "column '%.100s' has a row called '%s', which is read as data; remove it if "
                       "it sums the others",
                       column->name, text);
            return true;
        }
        folded[i] = is_ascii(text) ? text : shoal_folded(scratch, text);
        for (int64_t earlier = 0; earlier < i; earlier++) {
            if (are_alike(folded[earlier], folded[i])) {
                shoal_warn(world,
                           "column '%.100s' has both '%s' and '%s', which are taken as different; "
                           "spell them alike if they mean the same",
                           column->name, excerpt(scratch, categories->text[earlier]),
                           excerpt(scratch, text));
                return true;
            }
        }
    }
    return false;
}

static void warn_of_untidy_categories(const shoal_reading *self, const shoal_table *table) {
    shoal_world *world = self->file->world;
    int64_t warnings = warn_of_categories(world, &table->target);
    for (int64_t column = 0; column < self->plan.columns && warnings < MOST_WARNINGS; column++)
        if (self->plan.fields[self->plan.sources[column]].is_inferred)
            warnings += warn_of_categories(world, &table->column[column]);
}

void shoal_warn_of_columns(const shoal_reading *self, const shoal_table *table) {
    SHOAL_SCRATCH(scratch, self->file->world);
    warn_of_dressed_numbers(scratch, self);
    warn_of_row_ids(self, table);
    warn_of_untidy_categories(self, table);
}
