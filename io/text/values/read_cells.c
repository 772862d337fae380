#include "io/text/values/read_cells.h"

#include "algorithms/kernels/text/decimals.h"

#include <math.h>

typedef struct place {
    int64_t line, field;
} place;

void shoal_fail_at_cell(const shoal_text_file *file, shoal_sighting cell, const char *column,
                        const char *fault) {
    shoal_fail(file->world, "%s, line %" PRId64 ", column '%.100s': '%s' %s", file->path, cell.line,
               column, cell.text, fault);
}

static void fail_at(const shoal_batches *batches, place where, shoal_cell cell, const char *fault) {
    const shoal_sighting seen = {.text = shoal_excerpt(batches->arena, cell), .line = where.line};
    shoal_fail_at_cell(batches->records.file, seen, batches->plan->fields[where.field].name, fault);
}

static void check_encoding(const shoal_batches *batches, place where, shoal_cell cell) {
    if (!shoal_is_text(cell))
        shoal_fail_on_encoding(batches->records.file, where.line);
}

static void keep_first(shoal_batches *batches, place where, shoal_cell cell,
                       shoal_sighting *first) {
    if (!first->text)
        *first = (shoal_sighting){.text = shoal_excerpt(batches->arena, cell), .line = where.line};
}

static double number_in(shoal_batches *batches, place where, shoal_cell cell) {
    double value;
    const shoal_meaning meaning = shoal_meaning_in(batches->plan, where.field, cell, &value);
    shoal_tally_cell(&batches->tallies[where.field], meaning);
    if (meaning == SHOAL_WORD) {
        check_encoding(batches, where, cell);
        keep_first(batches, where, cell, &batches->findings[where.field].word);
        if (!batches->plan->fields[where.field].is_inferred)
            fail_at(batches, where, cell,
                    batches->plan->fields[where.field].has_unclear_amounts
                        ? "is not a number, or not in the same unit as the rest of the column"
                        : "is not a number");
    } else if (meaning == SHOAL_EITHER_DATE) {
        keep_first(batches, where, cell, &batches->findings[where.field].unclear_date);
    } else if (isinf(value)) {
        fail_at(batches, where, cell, "is infinite");
    }
    return value;
}

/* A faulty cell passes for a gap here, to be reported in its turn by check_gap. */
static shoal_meaning meet_category(shoal_batches *batches, place where, shoal_cell cell) {
    const bool is_id = batches->plan->fields[where.field].kind == SHOAL_ID_FIELD;
    if (cell.start == cell.end || !shoal_is_text(cell))
        return SHOAL_GAP;
    double value;
    const shoal_meaning meaning =
        is_id ? SHOAL_WORD : shoal_meaning_in(batches->plan, where.field, cell, &value);
    if (meaning == SHOAL_WORD)
        keep_first(batches, where, cell, &batches->findings[where.field].word);
    return meaning;
}

static void check_gap(const shoal_batches *batches, place where, shoal_cell cell) {
    check_encoding(batches, where, cell);
    if (batches->plan->fields[where.field].kind == SHOAL_ID_FIELD)
        fail_at(batches, where, cell,
                "is empty, but an id is needed; for a table of users by items, give --matrix");
}

static void read_categories(shoal_batches *batches, int64_t field) {
    const int64_t rows = batches->rows;
    const int64_t width = batches->plan->field_count;
    shoal_dictionary *dictionary = &batches->findings[field].categories;
    shoal_cell cells[SHOAL_MOST_LOOK_UPS];
    int32_t codes[SHOAL_MOST_LOOK_UPS];
    if (batches->plan->fields[field].kind == SHOAL_ID_FIELD &&
        shoal_look_up_numbers(dictionary, batches->records.text, batches->starts + field,
                              batches->ends + field, rows, width, batches->values + field) == rows)
        return;
    for (int64_t row = 0; row < rows; row++)
        cells[row] = shoal_as_label(shoal_batch_cell(batches, row * width + field));
    int64_t known = dictionary->count;
    if (rows == 0 || !shoal_look_up(dictionary, cells, rows, codes))
        return;
    int64_t words = 0;
    for (int64_t row = 0; row < rows; row++) {
        if (codes[row] == known)
            dictionary->meanings[known++] =
                (uint8_t)meet_category(batches, (place){batches->lines[row], field}, cells[row]);
        const shoal_meaning meaning = dictionary->meanings[codes[row]];
        if (meaning == SHOAL_WORD)
            words++;
        else
            shoal_tally_cell(&batches->tallies[field], meaning);
        batches->values[row * width + field] = meaning == SHOAL_GAP ? (double)NAN : codes[row];
    }
    batches->tallies[field].of[SHOAL_WORD] += words;
}

/* The kernel knows nothing of numbers that stand for a gap, so it is overruled on those. */
static void forget_gap_numbers(shoal_batches *batches, int64_t cells) {
    for (int64_t gap = 0; gap < batches->plan->spelling.gaps.count; gap++) {
        double missing;
        if (!shoal_gap_number(&batches->plan->spelling, gap, &missing))
            continue;
        for (int64_t at = 0; at < cells; at++)
            batches->values[at] =
                batches->values[at] == missing ? (double)NAN : batches->values[at];
    }
}

static void run_kernel(const shoal_batches *batches, const uint32_t *starts, const uint32_t *ends,
                       int64_t count, double *values) {
    const shoal_spelling *spelling = &batches->plan->spelling;
    const shoal_decimals_kernels *kernels = SHOAL_KERNELS(decimals);
    (spelling->favours_exponents ? kernels->read_scientific : kernels->read_decimals)(
        batches->records.text, starts, ends, count, spelling->decimal_mark, values);
}

static void read_decimals_in(shoal_batches *batches, int64_t field) {
    const int64_t width = batches->plan->field_count;
    uint32_t starts[SHOAL_MOST_LOOK_UPS + SHOAL_TEXT_MARGIN] = {0};
    uint32_t ends[SHOAL_MOST_LOOK_UPS + SHOAL_TEXT_MARGIN] = {0};
    double values[SHOAL_MOST_LOOK_UPS + SHOAL_TEXT_MARGIN];
    for (int64_t row = 0; row < batches->rows; row++) {
        starts[row] = batches->starts[row * width + field];
        ends[row] = batches->ends[row * width + field];
    }
    run_kernel(batches, starts, ends, batches->rows, values);
    for (int64_t row = 0; row < batches->rows; row++)
        batches->values[row * width + field] = values[row];
}

/* Unless numbers are few, trying every cell is quicker than picking theirs out. */
static void read_decimals(shoal_batches *batches) {
    const shoal_plan *plan = batches->plan;
    if (batches->has_few_numbers) {
        for (int64_t field = 0; field < plan->field_count; field++)
            if (plan->fields[field].kind == SHOAL_NUMBER_FIELD)
                read_decimals_in(batches, field);
    } else {
        run_kernel(batches, batches->starts, batches->ends, batches->rows * plan->field_count,
                   batches->values);
    }
    forget_gap_numbers(batches, batches->rows * plan->field_count);
}

static void fill_field(shoal_batches *batches, int64_t field, double value) {
    for (int64_t row = 0; row < batches->rows; row++)
        batches->values[row * batches->plan->field_count + field] = value;
}

/* Plain decimals and categories are read in bulk. What that leaves as NaN follows in the file's
 * order, so that the first fault is the one that is noted. */
void shoal_read_cells(shoal_batches *batches) {
    const shoal_plan *plan = batches->plan;
    const shoal_decimals_kernels *kernels = SHOAL_KERNELS(decimals);
    const int64_t cells = batches->rows * plan->field_count;
    double *values = batches->values;
    read_decimals(batches);
    for (int64_t field = 0; field < plan->field_count; field++)
        if (shoal_has_categories(&plan->fields[field]))
            read_categories(batches, field);
        else if (plan->fields[field].kind != SHOAL_NUMBER_FIELD)
            fill_field(
                batches, field,
                plan->fields[field].is_left_out && !plan->fields[field].is_kept ? 0 : (double)NAN);
    const int64_t count = kernels->find_nans(values, cells, batches->unsettled);
    const uint32_t width = (uint32_t)plan->field_count;
    for (const uint32_t *at = batches->unsettled; at < batches->unsettled + count; at++) {
        const place where = {.line = batches->lines[*at / width], .field = *at % width};
        if (plan->fields[where.field].kind == SHOAL_NUMBER_FIELD &&
            batches->starts[*at] == batches->ends[*at])
            batches->tallies[where.field].of[SHOAL_GAP]++;
        else if (plan->fields[where.field].kind == SHOAL_NUMBER_FIELD)
            values[*at] = number_in(batches, where, shoal_batch_cell(batches, *at));
        else if (shoal_has_categories(&plan->fields[where.field]))
            check_gap(batches, where, shoal_batch_cell(batches, *at));
        else if (plan->fields[where.field].kind == SHOAL_TEXT_FIELD ||
                 plan->fields[where.field].is_kept)
            check_encoding(batches, where, shoal_batch_cell(batches, *at));
    }
}
