#include "io/input/choose.h"

#include "algorithms/columns/categorise.h"
#include "algorithms/columns/names.h"
#include "algorithms/columns/view.h"
#include "io/reading/fields.h"
#include "io/text/cells/number.h"
#include "mpi/unicode.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct gap_numbers {
    double *numbers;
    int64_t count;
} gap_numbers;

typedef struct chooser {
    shoal_arena *arena;
    const char *path;
    const shoal_input_request *request;
    shoal_table *table;
    bool *is_left_out, *is_categorical;
    bool is_target_categorical;
    gap_numbers gaps; /* among the features */
} chooser;

/* The numbers of --missing as values of a type hold them. Notes a failure when memory runs out. */
static gap_numbers gaps_as(shoal_arena *arena, const shoal_list *words, shoal_type type) {
    gap_numbers gaps = {.numbers = SHOAL_NEW(arena, double, words->count)};
    for (int64_t i = 0; gaps.numbers && i < words->count; i++) {
        double number;
        if (!shoal_read_number(words->items[i], strchr(words->items[i], '\0'), '.', &number))
            continue;
        const bool is_narrowed = type == SHOAL_FLOAT32 && fabs(number) <= (double)FLT_MAX;
        gaps.numbers[gaps.count++] = is_narrowed ? (double)(float)number : number;
    }
    return gaps;
}

static int64_t find(const chooser *self, const char *name, bool is_needed) {
    const shoal_table *table = self->table;
    const int64_t found = shoal_find_column(table->column, table->columns, name);
    if (found < 0 && is_needed)
        shoal_fail_no_column(self->arena->world, self->path, table->column, table->columns, name);
    return found;
}

static void blank_gaps(gap_numbers gaps, double *numbers, int64_t count) {
    for (int64_t gap = 0; gap < gaps.count; gap++)
        for (int64_t row = 0; row < count; row++)
            numbers[row] = numbers[row] == gaps.numbers[gap] ? (double)NAN : numbers[row];
}

/* NULL with a noted failure when memory runs out. */
static double *read_column(shoal_arena *arena, const chooser *self, int64_t column) {
    const shoal_table *table = self->table;
    double *numbers = SHOAL_NEW(arena, double, table->rows.local);
    for (int64_t first = 0; numbers && first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            numbers[first + row] = shoal_cell_at(&rows, row, column);
    }
    if (numbers && !table->column[column].categories.count)
        blank_gaps(self->gaps, numbers, table->rows.local);
    return numbers;
}

/* Collective. A list of categories that another program stored may not be composed. Leaves
 * `renumbered` alone if it is. */
static shoal_status compose_categories(shoal_arena *arena, shoal_labels *categories,
                                       const int32_t **renumbered) {
    SHOAL_SCRATCH(scratch, arena->world);
    if (categories->count == 0)
        return SHOAL_OK;
    const shoal_labels composed = shoal_compose_labels(scratch, categories);
    TRY(shoal_agree(arena->world));
    if (composed.text == categories->text)
        return SHOAL_OK;
    TRY(shoal_unite_labels(arena, &composed, categories));
    *renumbered = shoal_match_labels(arena, &composed, categories);
    return shoal_agree(arena->world);
}

static shoal_status take_target(const chooser *self, int64_t column) {
    shoal_table *table = self->table;
    char spare[SHOAL_NUMBER_BYTES];
    self->is_left_out[column] = true;
    table->target.name =
        shoal_format(self->arena, "%s", shoal_column_name(table->column, column, spare));
    if (self->request->ignores_target)
        return SHOAL_OK;
    table->target.categories = table->column[column].categories;
    const int32_t *renumbered = NULL;
    TRY(compose_categories(self->arena, &table->target.categories, &renumbered));
    const double *numbers = read_column(self->arena, self, column);
    int32_t *labels = numbers && table->target.categories.count
                          ? SHOAL_NEW(self->arena, int32_t, table->rows.local)
                          : NULL;
    for (int64_t row = 0; labels && row < table->rows.local; row++)
        labels[row] = isnan(numbers[row]) ? -1
                      : renumbered        ? renumbered[(int32_t)numbers[row]]
                                          : (int32_t)numbers[row];
    table->labels = labels;
    table->numbers = labels ? NULL : numbers;
    return shoal_agree(self->arena->world);
}

/* With no names, a file that is just as wide as a model's input has no room for anything else. */
static bool has_only_features(const chooser *self) {
    const shoal_table *known = self->request->trained_on;
    return known && self->table->is_unnamed && known->columns == self->table->columns;
}

/* Collective. A target that lies beside the features need not have their type, and its values show
 * which it had. */
static void blank_target_gaps(const chooser *self) {
    shoal_table *table = self->table;
    const int64_t count = table->rows.local;
    double *copy = SHOAL_NEW(self->arena, double, count);
    bool needs_float64 = false;
    for (int64_t row = 0; copy && row < count; row++) {
        copy[row] = table->numbers[row];
        needs_float64 |= islessgreater((double)(float)copy[row], copy[row]);
    }
    const shoal_type type =
        shoal_total(self->arena->world, needs_float64) ? SHOAL_FLOAT64 : SHOAL_FLOAT32;
    if (copy)
        blank_gaps(gaps_as(self->arena, &self->request->missing, type), copy, count);
    table->numbers = copy;
}

static shoal_status choose_target(const chooser *self) {
    const shoal_input_request *request = self->request;
    shoal_table *table = self->table;
    if (table->numbers && self->gaps.count)
        blank_target_gaps(self);
    if (!request->target || table->target.name ||
        (request->may_lack_target && has_only_features(self)))
        return SHOAL_OK;
    const int64_t column = find(self, request->target, !request->may_lack_target);
    return column < 0 ? SHOAL_OK : take_target(self, column);
}

static void choose_weights(const chooser *self) {
    shoal_table *table = self->table;
    const char *name = table->weights ? NULL : self->request->weight;
    const int64_t column = name ? find(self, name, true) : -1;
    if (column < 0)
        return;
    if (table->column[column].categories.count)
        shoal_fail(self->arena->world, "the weights in column '%s' are not numbers", name);
    self->is_left_out[column] = true;
    table->weights = read_column(self->arena, self, column);
}

/* As read_column, for values that must come back as they were given. */
static const double *read_ids(shoal_arena *arena, const chooser *self, int64_t column) {
    const double *numbers = read_column(arena, self, column);
    char spare[SHOAL_NUMBER_BYTES];
    if (numbers)
        shoal_refuse_rounded_ids(arena->world,
                                 shoal_column_name(self->table->column, column, spare), numbers,
                                 self->table->rows.local);
    return numbers;
}

static shoal_labels cells_of(const chooser *self, int64_t column) {
    const shoal_labels *categories = &self->table->column[column].categories;
    const int64_t count = self->table->rows.local;
    SHOAL_SCRATCH(scratch, self->arena->world);
    const double *numbers = read_ids(scratch, self, column);
    if (!categories->count)
        return shoal_labels_of_numbers(self->arena, numbers, numbers ? count : 0);
    const char **text = numbers ? SHOAL_NEW(self->arena, const char *, count) : NULL;
    for (int64_t row = 0; text && row < count; row++)
        text[row] = isnan(numbers[row]) ? "" : categories->text[(int64_t)numbers[row]];
    return (shoal_labels){.count = text ? count : 0, .text = text};
}

static shoal_status choose_kept(const chooser *self) {
    shoal_table *table = self->table;
    const shoal_table *known = self->request->trained_on;
    const shoal_list *names = &self->request->keep;
    shoal_kept_column *kept = SHOAL_NEW(self->arena, shoal_kept_column, names->count);
    TRY(shoal_agree(self->arena->world));
    for (int64_t i = 0; i < names->count; i++) {
        if (table->kept && table->kept[i].name) {
            kept[i] = table->kept[i];
        } else {
            const int64_t column = find(self, names->items[i], true);
            TRY(shoal_agree(self->arena->world));
            const char *name = table->column[column].name;
            kept[i] = (shoal_kept_column){name ? name : names->items[i], cells_of(self, column)};
            const bool is_feature =
                has_only_features(self) ||
                (known && name && shoal_find_column(known->column, known->columns, name) >= 0);
            self->is_left_out[column] |= !is_feature;
        }
        shoal_agree_on_kind(self->arena->world, &kept[i].cells);
    }
    table->kept = kept;
    table->kept_count = names->count;
    return shoal_agree(self->arena->world);
}

static void mark(const chooser *self, const char *name, bool *marks) {
    const int64_t column = find(self, name, true);
    if (column >= 0)
        marks[column] = true;
}

/* Tells whether the table has the words of a column of text of that name. */
static bool leave_out_words(const chooser *self, const char *name) {
    const size_t length = strlen(name);
    bool has_some = false;
    for (int64_t at = shoal_count_plain_columns(self->table); at < self->table->columns; at++) {
        const char *word = self->table->column[at].name;
        if (strncmp(word, name, length) == 0 && strrchr(word, ':') == word + length)
            has_some = self->is_left_out[at] = true;
    }
    return has_some;
}

static void mark_named_columns(chooser *self) {
    const shoal_input_request *request = self->request;
    const shoal_column *target = &self->table->target;
    for (int64_t i = 0; i < request->drop.count; i++) {
        const char *name = request->drop.items[i];
        if (target->name && shoal_find_column(target, 1, name) == 0)
            shoal_misuse(self->arena->world, "--drop names the target, '%s'", name);
        else if (!leave_out_words(self, shoal_composed(self->arena, name)))
            mark(self, name, self->is_left_out);
    }
    for (int64_t i = 0; i < request->categorical.count; i++) {
        const char *name = request->categorical.items[i];
        if (target->name && shoal_find_column(target, 1, name) == 0)
            self->is_target_categorical = true;
        else
            mark(self, name, self->is_categorical);
    }
}

static shoal_status categorise(const chooser *self, shoal_step *how, shoal_column *column) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    const double *numbers = read_ids(scratch, self, how->from);
    TRY(shoal_agree(scratch->world));
    int32_t *codes = NULL;
    TRY(shoal_categorise(self->arena, numbers, self->table->rows.local, INT32_MAX,
                         &column->categories, &codes));
    shoal_release(self->arena, codes);
    double *levels = SHOAL_NEW(self->arena, double, column->categories.count);
    for (int64_t i = 0; levels && i < column->categories.count; i++)
        levels[i] = strtod(column->categories.text[i], NULL);
    how->levels = levels;
    how->level_count = column->categories.count;
    return shoal_agree(scratch->world);
}

/* Columns with no names are named by their positions in the file wherever those will shift. */
static int64_t list_features(const chooser *self, shoal_step *steps, shoal_column *columns) {
    const shoal_table *table = self->table;
    const shoal_table *known = self->request->trained_on;
    int64_t count = 0;
    for (int64_t column = 0; column < table->columns; column++)
        if (!self->is_left_out[column]) {
            steps[count].from = column;
            columns[count++] = table->column[column];
        }
    const bool needs_names =
        known ? known->is_unnamed && known->column[0].name && known->columns != count
              : count < table->columns;
    for (int64_t i = 0; needs_names && !table->column[0].name && i < count; i++)
        columns[i].name = shoal_format(self->arena, "%" PRId64, steps[i].from + 1);
    return count;
}

static shoal_status choose_features(const chooser *self) {
    shoal_arena *arena = self->arena;
    shoal_table chosen = *self->table;
    shoal_step *steps = SHOAL_NEW(arena, shoal_step, chosen.columns);
    shoal_column *columns = SHOAL_NEW(arena, shoal_column, chosen.columns);
    TRY(shoal_agree(arena->world));
    chosen.column = columns;
    chosen.columns = list_features(self, steps, columns);
    const shoal_table *known = self->request->trained_on;
    if (known && shoal_has_words(&chosen))
        shoal_refuse_words_of_categories(arena->world, self->path, known, &chosen);
    const int64_t *positions =
        known ? shoal_locate_columns(arena, known, &chosen, self->path) : NULL;
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; known && column < known->columns; column++)
        if (known->column[column].categories.count && positions[column] >= 0)
            self->is_categorical[steps[positions[column]].from] = true;
    bool is_same = chosen.columns == self->table->columns && !self->gaps.count;
    for (int64_t column = 0; column < chosen.columns; column++) {
        const shoal_labels *categories = &columns[column].categories;
        TRY(compose_categories(arena, &columns[column].categories, &steps[column].renumbered));
        if (steps[column].renumbered) {
            is_same = false;
        } else if (self->is_categorical[steps[column].from] && !categories->text) {
            TRY(categorise(self, &steps[column], &columns[column]));
            is_same = false;
        } else if (categories->count && self->gaps.count) { /* a position is no gap */
            steps[column].renumbered = shoal_match_labels(arena, categories, categories);
        }
    }
    if (is_same) {
        *self->table = chosen;
        return SHOAL_OK;
    }
    const shoal_view_plan plan = {chosen.columns, steps, columns, .gap_numbers = self->gaps.numbers,
                                  .gap_number_count = self->gaps.count};
    return shoal_view(arena, self->table, &plan, self->table);
}

shoal_status shoal_choose_columns(shoal_arena *arena, const char *path,
                                  const shoal_input_request *request, shoal_table *table) {
    chooser self = {.arena = arena,
                    .path = path,
                    .request = request,
                    .table = table,
                    .is_left_out = SHOAL_NEW(arena, bool, table->columns),
                    .is_categorical = SHOAL_NEW(arena, bool, table->columns),
                    .gaps = gaps_as(arena, &request->missing, table->type)};
    TRY(shoal_agree(arena->world));
    if (table->is_unnamed && !table->conventions.width && !request->is_ratings)
        table->conventions.width = table->columns;
    TRY(choose_target(&self));
    choose_weights(&self);
    mark_named_columns(&self);
    TRY(choose_kept(&self));
    if (self.is_target_categorical && table->numbers) {
        int32_t *labels = NULL;
        shoal_refuse_rounded_ids(arena->world, table->target.name, table->numbers,
                                 table->rows.local);
        TRY(shoal_categorise(arena, table->numbers, table->rows.local, INT32_MAX,
                             &table->target.categories, &labels));
        table->labels = labels;
        table->numbers = NULL;
    }
    return request->is_ratings ? SHOAL_OK : choose_features(&self);
}
