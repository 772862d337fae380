#include "io/text/records/spelling.h"

#include "io/text/cells/number.h"
#include "io/text/cells/typeset.h"
#include "mpi/messages.h"
#include "mpi/unicode.h"

#include <string.h>

/* Whether a number with one mark could also be a whole one in groups of three, as 1,234 could. */
static bool may_be_grouped(shoal_cell cell, const char *mark) {
    const char *first = mark, *end = mark + 1;
    while (first > cell.start &&
           (shoal_is_digit(first[-1]) || first[-1] == ',' || first[-1] == '.'))
        first--;
    while (end < cell.end && (shoal_is_digit(*end) || (*end | ' ') == 'e'))
        end++;
    return end - mark == 4 && mark > first && mark - first <= 3 && *first != '0';
}

/* The first one, other than the point of the currency kr.; or NULL. */
static const char *find_mark(shoal_cell cell, char mark) {
    for (const char *at = cell.start; at < cell.end; at++)
        if (*at == mark && (at == cell.start || at[-1] != 'r'))
            return at;
    return NULL;
}

typedef struct mark_count {
    int64_t all, certain, with_exponents, with_currency, certain_with_currency;
} mark_count;

static mark_count numbers_with(const shoal_sample *sample, char mark) {
    const shoal_spelling trial = {.decimal_mark = mark, .groups_digits = true};
    mark_count found = {0};
    for (const shoal_sample_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        for (int64_t i = 0; i < row->count; i++) {
            const shoal_cell cell = shoal_trimmed(row->cells[i]);
            const char *at = find_mark(cell, mark);
            double value;
            const shoal_meaning meaning = !at ? SHOAL_WORD
                                          : shoal_read_number(cell.start, cell.end, mark, &value)
                                              ? SHOAL_NUMBER
                                              : shoal_read_typeset(cell, &trial, &value);
            if (meaning == SHOAL_WORD)
                continue;
            found.all++;
            found.with_exponents += memchr(at, 'e', (size_t)(cell.end - at)) ||
                                    memchr(at, 'E', (size_t)(cell.end - at));
            const bool is_certain = !may_be_grouped(cell, at);
            found.certain += is_certain;
            found.with_currency += meaning > SHOAL_PERCENTAGE;
            found.certain_with_currency += meaning > SHOAL_PERCENTAGE && is_certain;
        }
    }
    return found;
}

/* Cells are compared as they are written, so each word is listed in both of its spellings. */
static shoal_list gap_words(shoal_arena *arena, shoal_list given) {
    shoal_list words = {0};
    for (int64_t i = 0; i < given.count; i++) {
        const char *composed = shoal_composed(arena, given.items[i]);
        const char *decomposed = shoal_decomposed(arena, given.items[i]);
        shoal_append(arena, &words, composed);
        if (decomposed != composed)
            shoal_append(arena, &words, decomposed);
    }
    return words;
}

/* Semicolons come from places that write decimal commas, so less evidence is needed there. */
shoal_spelling shoal_find_spelling(shoal_arena *arena, const shoal_text_file *file,
                                   const shoal_sample *sample, const shoal_input_request *request) {
    const mark_count points = numbers_with(sample, '.');
    const mark_count commas = numbers_with(sample, ',');
    const bool has_semicolons = sample->dialect.separator[0] == ';';
    /* Money seldom has three decimals, so 1.200 € is whole euros. */
    const bool has_grouped_money = points.with_currency > 0 && points.certain == 0;
    const bool has_commas =
        commas.certain > points.certain ||
        (has_semicolons && ((commas.all > 0 && points.all == 0) || has_grouped_money));
    const mark_count decimals = has_commas ? commas : points;
    if (has_semicolons && !has_commas && points.all > 0 && points.certain == 0 && commas.all == 0)
        shoal_warn(file->world,
                   "%s has semicolons and numbers such as 1.200, whose point is taken as a decimal "
                   "mark; if it marks thousands, save them without it",
                   file->path);
    else if (decimals.with_currency > 0 && decimals.certain_with_currency == 0)
        shoal_warn(file->world,
                   "%s has amounts such as %s, whose %s is taken as a decimal mark; if it marks "
                   "thousands, save them without it",
                   file->path, has_commas ? "1,200" : "1.200", has_commas ? "comma" : "point");
    else if (has_commas && commas.all == 0 && points.all > points.with_currency)
        shoal_warn(file->world,
                   "%s has semicolons and numbers such as 1.200, whose point is taken to mark "
                   "thousands; if it is a decimal mark, save them with a decimal comma",
                   file->path);
    return (shoal_spelling){
        .decimal_mark = has_commas ? ',' : '.',
        .takes_either_mark = has_semicolons && commas.all + points.all == 0,
        .groups_digits = has_commas || points.all > 0 || sample->dialect.separator[0] == ',',
        .favours_exponents = 16 * (points.with_exponents + commas.with_exponents) >
                             sample->count * sample->usual_cells,
        .dates = request->dates,
        .gaps = gap_words(arena, request->missing)};
}
