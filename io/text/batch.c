#include "io/text/batch.h"

#include <math.h>

enum { BATCH_CELLS = 1024 };

static void close_batches(void *item) {
    const shoal_batches *batches = item;
    for (int64_t i = 0; batches->findings && i < batches->plan->field_count; i++)
        shoal_arena_clear(&batches->findings[i].categories.arena);
}

shoal_batches *shoal_new_batches(shoal_arena *arena, const shoal_text_file *file,
                                 shoal_dialect dialect, const shoal_text_range *range,
                                 const shoal_plan *plan) {
    const int64_t most_rows = shoal_pieces(BATCH_CELLS, plan->field_count);
    const int64_t cells = most_rows * plan->field_count;
    const shoal_batches made = {
        .values = SHOAL_NEW(arena, double, cells),
        .tallies = SHOAL_NEW(arena, shoal_tally, plan->field_count),
        .findings = SHOAL_NEW(arena, shoal_findings, plan->field_count),
        .arena = arena,
        .plan = plan,
        .records = shoal_records_from(arena, file, dialect, range->start),
        .rows_to_skip = range->rows_to_skip,
        .rows_left = range->rows.local,
        .most_rows = most_rows,
        .starts = SHOAL_NEW(arena, uint32_t, cells + SHOAL_TEXT_MARGIN),
        .ends = SHOAL_NEW(arena, uint32_t, cells + SHOAL_TEXT_MARGIN),
        .lines = SHOAL_NEW(arena, int64_t, most_rows)};
    shoal_batches *batches = SHOAL_NEW_HANDLE(arena, shoal_batches, close_batches);
    if (shoal_has_failed(arena->world))
        return NULL;
    *batches = made;
    for (int64_t i = 0; i < plan->field_count; i++)
        batches->findings[i].categories.arena.world = arena->world;
    return batches;
}

/* Takes rows until the batch is full or the window ends. False at a ragged one, left in `record`. */
static bool cut_rows(shoal_batches *batches, shoal_record *record) {
    const int64_t fields = batches->plan->field_count;
    const int64_t wanted = shoal_min(batches->most_rows, batches->rows_left);
    for (batches->rows = 0; batches->rows < wanted;) {
        record->starts = batches->starts + batches->rows * fields;
        record->ends = batches->ends + batches->rows * fields;
        record->room = fields;
        if (!shoal_next_record(&batches->records, record)) {
            if (batches->rows > 0 || !shoal_move_window(&batches->records))
                break;
        } else if (batches->rows_to_skip > 0) {
            batches->rows_to_skip--;
        } else if (record->count != fields) {
            return false;
        } else {
            batches->lines[batches->rows++] = record->position.line;
        }
    }
    return true;
}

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

static void meet(shoal_batches *batches, place where, shoal_cell cell, shoal_sighting *first) {
    if (!shoal_is_text(cell))
        shoal_fail_on_encoding(batches->records.file, where.line);
    if (!first->text)
        *first = (shoal_sighting){.text = shoal_excerpt(batches->arena, cell), .line = where.line};
}

static double number_in(shoal_batches *batches, place where, shoal_cell cell) {
    double value;
    const shoal_meaning meaning = shoal_meaning_of(cell, &batches->plan->spelling, &value);
    batches->tallies[where.field].of[meaning]++;
    if (meaning == SHOAL_WORD) {
        meet(batches, where, cell, &batches->findings[where.field].word);
        if (!batches->plan->fields[where.field].is_inferred)
            fail_at(batches, where, cell, "is not a number");
    } else if (meaning == SHOAL_EITHER_DATE) {
        meet(batches, where, cell, &batches->findings[where.field].unclear_date);
    } else if (isinf(value)) {
        fail_at(batches, where, cell, "is infinite");
    }
    return value;
}

static shoal_meaning meet_category(shoal_batches *batches, place where, shoal_cell cell) {
    const bool is_id = batches->plan->fields[where.field].kind == SHOAL_ID_FIELD;
    double value;
    const shoal_meaning meaning =
        is_id ? SHOAL_WORD : shoal_meaning_of(cell, &batches->plan->spelling, &value);
    if (is_id && cell.start == cell.end)
        fail_at(batches, where, cell, "is empty, but an id is needed");
    if (meaning == SHOAL_WORD)
        meet(batches, where, cell, &batches->findings[where.field].word);
    return meaning;
}

static double category_in(shoal_batches *batches, place where, shoal_cell cell) {
    cell = shoal_as_label(cell);
    bool is_new;
    shoal_entry *entry = shoal_look_up(&batches->findings[where.field].categories, cell, &is_new);
    if (!entry)
        return (double)NAN;
    if (is_new)
        entry->meaning = meet_category(batches, where, cell);
    batches->tallies[where.field].of[entry->meaning]++;
    return entry->meaning == SHOAL_GAP ? (double)NAN : entry->code;
}

/* The kernel knows nothing of numbers that stand for a gap, so it is overruled on those. */
static void forget_gap_numbers(shoal_batches *batches, int64_t cells) {
    for (int64_t gap = 0; gap < batches->plan->spelling.gaps.count; gap++) {
        double missing;
        if (!shoal_gap_number(&batches->plan->spelling, gap, &missing))
            continue;
        for (int64_t at = 0; at < cells; at++)
            batches->values[at] = batches->values[at] == missing ? (double)NAN : batches->values[at];
    }
}

/* The kernel reads all the plain decimals, and the rest follow in the file's order, so that the
 * first fault is the one that is noted. */
static void read_cells(shoal_batches *batches) {
    const int64_t field_count = batches->plan->field_count;
    const shoal_text_field *fields = batches->plan->fields;
    const char *text = batches->records.text;
    double *values = batches->values;
    batches->records.kernels->read_decimals(text, batches->starts, batches->ends,
                                            batches->rows * field_count,
                                            batches->plan->spelling.decimal_mark, values);
    forget_gap_numbers(batches, batches->rows * field_count);
    for (int64_t row = 0, at = 0; row < batches->rows; row++) {
        for (int64_t field = 0; field < field_count; field++, at++) {
            const shoal_field_kind kind = fields[field].kind;
            if (kind == SHOAL_NUMBER_FIELD && !isnan(values[at]))
                continue;
            const place where = {.line = batches->lines[row], .field = field};
            const shoal_cell cell = {text + batches->starts[at], text + batches->ends[at]};
            values[at] = kind == SHOAL_NUMBER_FIELD   ? number_in(batches, where, cell)
                         : kind == SHOAL_UNREAD_FIELD ? (double)NAN
                                                      : category_in(batches, where, cell);
        }
    }
}

bool shoal_next_batch(shoal_batches *batches) {
    shoal_world *world = batches->arena->world;
    const char *path = batches->records.file->path;
    if (batches->rows_left == 0 || shoal_has_failed(world))
        return false;
    shoal_record record;
    const bool is_even = cut_rows(batches, &record);
    read_cells(batches);
    batches->rows_left -= batches->rows;
    if (!is_even)
        shoal_fail(world, "%s, line %" PRId64 " has %" PRId64 " %s, but the table has %" PRId64 " columns",
                   path, record.position.line, record.count, record.count == 1 ? "cell" : "cells",
                   batches->plan->field_count);
    if (batches->rows == 0)
        shoal_fail(world, "%s changed while it was read", path);
    return !shoal_has_failed(world);
}
