#include "io/text/records/layout.h"

#include "algorithms/columns/names.h"
#include "io/text/records/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STARS = 10 }; /* a row that counts further is of items, not ratings */

static shoal_meaning exact_meaning_at(const shoal_layout *layout, int64_t row, int64_t column) {
    double value;
    if (row >= layout->row_count || column >= layout->rows[row].count)
        return SHOAL_GAP;
    return shoal_meaning_of(layout->rows[row].cells[column], &layout->spelling, &value);
}

static bool has_bare_numbers_below(const shoal_layout *layout, int64_t column) {
    bool has_numbers = false;
    for (int64_t row = 1; row < layout->row_count; row++) {
        const shoal_meaning meaning = exact_meaning_at(layout, row, column);
        if (meaning >= SHOAL_AMOUNT)
            return false;
        has_numbers |= meaning == SHOAL_NUMBER;
    }
    return has_numbers;
}

/* A gap, a word or a number. 25% above bare numbers is a name. */
static shoal_meaning meaning_at(const shoal_layout *layout, int64_t row, int64_t column) {
    const shoal_meaning meaning = exact_meaning_at(layout, row, column);
    if (row == 0 && meaning == SHOAL_PERCENTAGE && has_bare_numbers_below(layout, column))
        return SHOAL_WORD;
    return meaning > SHOAL_NUMBER ? SHOAL_NUMBER : meaning;
}

static int64_t cells_meaning(const shoal_layout *layout, int64_t row, shoal_meaning meaning) {
    int64_t count = 0;
    for (int64_t column = 0; row < layout->row_count && column < layout->rows[row].count; column++)
        count += meaning_at(layout, row, column) == meaning;
    return count;
}

static bool is_like_names(const shoal_layout *layout, int64_t row) {
    return cells_meaning(layout, row, SHOAL_WORD) > 1 && !cells_meaning(layout, row, SHOAL_NUMBER);
}

/* Whether a row of names that is as wide as the table, and nearly full, lies below the first. */
static bool has_names_below(const shoal_layout *layout, int64_t usual_cells) {
    for (int64_t row = 1; row < layout->row_count; row++) {
        const int64_t filled = layout->rows[row].count - cells_meaning(layout, row, SHOAL_GAP);
        if (layout->rows[row].count == usual_cells && filled > 1 && 2 * filled > usual_cells)
            return is_like_names(layout, row);
    }
    return false;
}

/* A title is a few words above the table, which a spreadsheet pads with empty cells. */
static bool starts_with_title(const shoal_layout *layout, int64_t usual_cells) {
    const shoal_sample_row *first = layout->rows;
    if (usual_cells < 2 || layout->row_count < 2 || cells_meaning(layout, 0, SHOAL_WORD) == 0)
        return false;
    if (first->count != usual_cells)
        return first->count == 1 || *first->cells[0].start == '#' ||
               ((first->count == 2 || first->count + 1 != usual_cells) &&
                has_names_below(layout, usual_cells));
    const int64_t filled = first->count - cells_meaning(layout, 0, SHOAL_GAP);
    return 2 * filled <= usual_cells &&
           (usual_cells > 2 || meaning_at(layout, 0, 0) == SHOAL_WORD) &&
           has_names_below(layout, usual_cells);
}

static bool has_numbers_below(const shoal_layout *layout, int64_t column, bool allows_words) {
    int64_t counts[SHOAL_MEANINGS] = {0};
    for (int64_t row = 1; row < layout->row_count; row++)
        counts[meaning_at(layout, row, column)]++;
    return counts[SHOAL_NUMBER] > 3 * counts[SHOAL_WORD] && (allows_words || !counts[SHOAL_WORD]);
}

static bool recurs_below(const shoal_layout *layout, int64_t column) {
    const shoal_cell top = shoal_trimmed(layout->rows[0].cells[column]);
    for (int64_t row = 1; row < layout->row_count; row++)
        if (column < layout->rows[row].count &&
            shoal_are_same_cells(top, shoal_trimmed(layout->rows[row].cells[column])))
            return true;
    return false;
}

/* pandas calls columns 0, 1, 2 and so on when they have no names. */
static bool counts_from(int64_t first, const char *const *names, int64_t count) {
    const bool has_index = names[0][0] == '\0';
    char number[SHOAL_NUMBER_BYTES];
    for (int64_t i = 0; i + has_index < count; i++) {
        snprintf(number, sizeof number, "%" PRId64, first + i);
        if (strcmp(names[i + has_index], number) != 0)
            return false;
    }
    return true;
}

/* Few such numbers may be data, unless they lack the decimal marks of all the cells below. */
static bool has_default_names(const shoal_layout *layout, const char *const *texts) {
    const int64_t count = layout->rows[0].count;
    bool has_marks_below = count == 3 && layout->row_count > 1 && layout->rows[1].count == count;
    for (int64_t i = 0; has_marks_below && i < count; i++) {
        const shoal_cell below = layout->rows[1].cells[i];
        has_marks_below =
            memchr(below.start, layout->spelling.decimal_mark, shoal_cell_length(below));
    }
    return (count >= 4 - !texts[0][0] || has_marks_below) && counts_from(0, texts, count);
}

static bool is_called(const char *text, const char *name) {
    return name && shoal_find_column(&(shoal_column){.name = text}, 1, name) == 0;
}

static bool is_listed(const char *text, shoal_list names) {
    for (int64_t i = 0; i < names.count; i++)
        if (is_called(text, names.items[i]))
            return true;
    return false;
}

static bool is_expected_name(const shoal_input_request *request, const char *text, int64_t column) {
    const shoal_table *known = request->trained_on;
    return is_called(text, request->target) || is_called(text, request->user) ||
           is_called(text, request->weight) || is_listed(text, request->text) ||
           is_listed(text, request->keep) ||
           (known && column < known->columns && !request->is_ratings &&
            is_called(text, known->column[column].name));
}

static bool is_known_category(shoal_world *world, const shoal_table *known, const char *text,
                              int64_t column) {
    return known && column < known->columns &&
           shoal_find_composed(world, &known->column[column].categories, text) >= 0;
}

/* $5 or (1) above bare numbers may be a name, or a ledger's first row. */
static bool has_only_leading_amounts(const shoal_layout *layout) {
    int64_t amounts = 0;
    for (int64_t column = 0; column < layout->rows[0].count; column++)
        amounts += meaning_at(layout, 0, column) == SHOAL_NUMBER &&
                   exact_meaning_at(layout, 0, column) >= SHOAL_AMOUNT &&
                   has_bare_numbers_below(layout, column);
    return amounts > 0 && amounts == cells_meaning(layout, 0, SHOAL_NUMBER);
}

/* A word that was asked for by name, or that heads numbers, shows a header. Failing that, a number
 * or a word that is also a value shows data. Text alone is taken to have a header, unless
 * a model learned its words from a file with none. Notes a failure if amounts leave it open. */
static bool starts_with_header(const shoal_text_file *file, const shoal_layout *layout,
                               const char *const *texts, const shoal_input_request *request) {
    if (request->header != SHOAL_INFER_HEADER)
        return request->header == SHOAL_HAS_HEADER;
    const int64_t count = layout->rows[0].count;
    if (request->matrix && cells_meaning(layout, 0, SHOAL_WORD) == 0)
        return (count > 3 && counts_from(0, texts, count)) ||
               (count > MOST_STARS && counts_from(1, texts, count));
    if (request->is_ratings && !request->matrix && count == 3 &&
        meaning_at(layout, 0, 2) == SHOAL_NUMBER)
        return false;
    const bool has_number = cells_meaning(layout, 0, SHOAL_NUMBER) > 0;
    const shoal_table *known = request->trained_on;
    bool has_value = shoal_has_words(known) && known->is_unnamed;
    for (int64_t column = 0; column < count; column++) {
        if (is_called(texts[column], request->target) && !request->may_lack_target &&
            strtoll(texts[column], NULL, 10) > count)
            return true; /* a name such as 2024, which is no position */
        const bool is_word = meaning_at(layout, 0, column) == SHOAL_WORD;
        if ((is_word || exact_meaning_at(layout, 0, column) >= SHOAL_AMOUNT) &&
            is_expected_name(request, texts[column], column))
            return true;
        if (!is_word)
            continue;
        if (recurs_below(layout, column) ||
            is_known_category(file->world, known, texts[column], column))
            has_value = true;
        else if (has_numbers_below(layout, column, !has_number))
            return true;
    }
    if (!has_value && !known && has_only_leading_amounts(layout))
        shoal_fail(file->world,
                   "%s has amounts in its first row and bare numbers below; give --header yes if "
                   "that row holds names, or --header no",
                   file->path);
    return !(has_number || has_value) || has_default_names(layout, texts);
}

/* R's write.table gives no name to its column of row names, which it quotes or numbers. */
static bool lacks_first_name(const shoal_layout *layout) {
    for (int64_t row = 0; row < layout->row_count; row++)
        if (layout->rows[row].count != layout->columns + 1)
            return false;
    const shoal_cell first = layout->rows[0].cells[0];
    return layout->row_count > 1 && !recurs_below(layout, 0) &&
           (first.start[-1] == '"' ||
            (shoal_cell_is(first, "1") && shoal_cell_is(layout->rows[1].cells[0], "2")));
}

/* Some programs end each row of data with a separator. */
static bool lacks_last_name(const shoal_layout *layout) {
    for (const shoal_sample_row *row = layout->rows; row < layout->rows + layout->row_count; row++)
        if (row->count != layout->columns + 1 || shoal_cell_length(row->cells[layout->columns]))
            return false;
    return true;
}

/* With "" before the first and after the last. NULL with a noted failure. */
static const char **texts_of(shoal_arena *arena, const shoal_sample_row *row) {
    const char **texts = SHOAL_NEW(arena, const char *, row->count + 2);
    char *next = SHOAL_NEW(arena, char, row->cells[row->count - 1].end - row->cells[0].start + 1);
    if (!texts || !next)
        return NULL;
    texts[0] = texts[row->count + 1] = "";
    for (int64_t column = 0; column < row->count; column++) {
        const shoal_cell cell = shoal_as_label(row->cells[column]);
        texts[column + 1] = memcpy(next, cell.start, shoal_cell_length(cell));
        next += shoal_cell_length(cell) + 1;
    }
    return texts + 1;
}

static void drop_first_row(shoal_layout *layout) {
    layout->start = layout->rows->next;
    layout->rows++;
    layout->row_count--;
}

shoal_layout shoal_find_layout(shoal_arena *arena, const shoal_text_file *file,
                               const shoal_sample *sample, const shoal_input_request *request) {
    shoal_layout layout = {.spelling = shoal_find_spelling(arena, file, sample, request),
                           .start = {file->start, 1},
                           .rows = sample->rows,
                           .row_count = sample->count};
    for (; starts_with_title(&layout, sample->usual_cells); layout.title_rows++)
        drop_first_row(&layout);
    layout.columns = layout.rows[0].count;
    const char **texts = texts_of(arena, layout.rows);
    if (!texts || !starts_with_header(file, &layout, texts, request))
        return layout;
    layout.names = texts;
    drop_first_row(&layout);
    if (layout.row_count == 0) {
        shoal_fail(file->world, "%s has a header but no rows", file->path);
    } else if (lacks_last_name(&layout)) {
        layout.columns++;
    } else if (lacks_first_name(&layout)) {
        layout.columns++;
        layout.names--;
    }
    return layout;
}
