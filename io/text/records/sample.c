#include "io/text/records/sample.h"

#include "io/text/cells/number.h"
#include "mpi/types.h"

#include <string.h>

enum { LEAST_ROWS = 8, ENOUGH_BYTES = 1 << 18, GLANCE_BYTES = 1 << 16 };

void shoal_fail_on_encoding(const shoal_text_file *file, int64_t line) {
    shoal_fail(file->world,
               "%s, line %" PRId64 " is not UTF-8 text; name the file's encoding, as in "
               "--encoding windows-1252 or --encoding utf-16",
               file->path, line);
}

/* Lines end in '\r' only where that alone is used. A file with no break this early is wide. */
static char line_end_of(const shoal_text_file *file) {
    char bytes[GLANCE_BYTES];
    char line_end = '\n';
    for (int64_t at = file->start; at < shoal_min(file->end, SHOAL_LONGEST_RECORD);) {
        const int64_t count = shoal_min(file->end - at, GLANCE_BYTES);
        if (!shoal_read_text(file, at, count, bytes))
            break;
        int64_t feeds = 0;
        int64_t returns = 0;
        for (int64_t i = 0; i < count; i++) {
            feeds += bytes[i] == '\n';
            returns += bytes[i] == '\r' && (i + 1 == count || bytes[i + 1] != '\n');
        }
        if (feeds > 0)
            return returns > 2 * feeds && bytes[count - 1] != '\n' ? '\r' : '\n';
        if (line_end == '\r')
            break;
        line_end = returns > 0 ? '\r' : '\n';
        at += count;
    }
    return line_end;
}

static shoal_sample_row copy_of(shoal_arena *arena, const shoal_records *records,
                                const shoal_record *record) {
    const int64_t start = record->position.offset - records->offset;
    const int64_t length = records->at - start;
    const int64_t count = shoal_min(record->count, record->room);
    char *text = SHOAL_NEW(arena, char, length + 1); /* a cell has a byte before it */
    shoal_cell *cells = SHOAL_NEW(arena, shoal_cell, count);
    if (!text || !cells)
        return (shoal_sample_row){0};
    memcpy(++text, records->text + start, (size_t)length);
    for (int64_t i = 0; i < count; i++)
        cells[i] =
            (shoal_cell){text + (record->starts[i] - start), text + (record->ends[i] - start)};
    return (shoal_sample_row){.position = record->position,
                              .next = shoal_position_of(records),
                              .count = count,
                              .cells = cells,
                              .has_stray_quote = record->has_stray_quote};
}

static int64_t rows_with(const shoal_sample *sample, int64_t cells) {
    int64_t rows = 0;
    for (int64_t row = 0; row < sample->count; row++)
        rows += sample->rows[row].count == cells;
    return rows;
}

static int64_t usual_cells(const shoal_sample *sample) {
    int64_t usual = 1;
    int64_t most = 0;
    for (int64_t row = 0; row < sample->count; row++) {
        const int64_t rows = rows_with(sample, sample->rows[row].count);
        if (rows > most || (rows == most && usual == 1)) {
            most = rows;
            usual = sample->rows[row].count;
        }
    }
    return usual;
}

static shoal_sample sample_as(shoal_arena *arena, const shoal_text_file *file,
                              shoal_dialect dialect) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_record record = {.room = shoal_min(file->end, SHOAL_MOST_TEXT_COLUMNS) + 1};
    record.starts = SHOAL_RESERVE(scratch, uint32_t, record.room);
    record.ends = SHOAL_RESERVE(scratch, uint32_t, record.room);
    shoal_sample_row *rows = SHOAL_NEW(arena, shoal_sample_row, SHOAL_MOST_SAMPLE_ROWS);
    shoal_sample sample = {.dialect = dialect, .rows = rows};
    shoal_records records =
        shoal_records_from(scratch, file, dialect, (shoal_position){file->start, 1});
    while (!shoal_has_failed(arena->world) && sample.count < SHOAL_MOST_SAMPLE_ROWS &&
           (sample.count < LEAST_ROWS || shoal_position_of(&records).offset < ENOUGH_BYTES)) {
        if (shoal_next_record(&records, &record))
            rows[sample.count++] = copy_of(arena, &records, &record);
        else if (!shoal_move_window(&records))
            break;
    }
    if (records.is_too_long)
        shoal_fail_on_long_line(file, records.line);
    sample.usual_cells = usual_cells(&sample);
    return sample;
}

static bool is_mostly_numbers(const shoal_sample_row *row) {
    const shoal_spelling spelling = {.decimal_mark = '.'};
    int64_t words = 0;
    double value;
    for (int64_t i = 0; i < row->count; i++)
        words += shoal_meaning_of(row->cells[i], &spelling, &value) == SHOAL_WORD;
    return 2 * words < row->count;
}

/* From 0 to 1: how well the sample forms a table. Spaces are too common in text to be taken as
 * separators between anything but numbers. */
static double fitness(const shoal_sample *sample) {
    if (sample->usual_cells < 2 || (sample->dialect.separator[0] == ' ' &&
                                    !is_mostly_numbers(&sample->rows[sample->count - 1])))
        return 0;
    double fit = 0;
    for (int64_t row = 0; row < sample->count; row++)
        if (sample->rows[row].count == sample->usual_cells)
            fit += sample->rows[row].has_stray_quote ? 0.75 : 1;
    return fit / (double)sample->count;
}

/* A tie goes to the separator that is less likely to be part of a cell. */
static const char *best_separator(const shoal_text_file *file, shoal_dialect dialect) {
    static const char *const separators[] = {"\t", ";", "::", ",", "|", " "};
    const char *best = ",";
    double best_fit = 0;
    for (int64_t i = 0; i < SHOAL_COUNT(separators) && best_fit < 1; i++) {
        SHOAL_SCRATCH(scratch, file->world);
        dialect.separator = separators[i];
        const shoal_sample sample = sample_as(scratch, file, dialect);
        const double fit = shoal_has_failed(file->world) ? 0 : fitness(&sample);
        if (fit > best_fit) {
            best_fit = fit;
            best = dialect.separator;
        }
    }
    return best;
}

static int64_t digits_after(const char *mark, shoal_cell cell) {
    const char *end = mark + 1;
    while (end < cell.end && shoal_is_digit(*end))
        end++;
    return end - mark - 1;
}

/* Where semicolons separate, a lone column is saved as a name above unquoted cells such as 5,20.
 * That is also a title above pairs, unless a cell has a currency, a percent sign or no comma.
 * Notes a failure if nothing tells them apart, or if every comma may set thousands apart. */
static bool is_column_of_decimal_commas(const shoal_text_file *file, const shoal_sample *lines) {
    const shoal_spelling spelling = {.decimal_mark = ',', .groups_digits = true};
    bool has_comma = false, has_decimals = false, is_unlike_pairs = false;
    for (int64_t row = 0; row < lines->count; row++) {
        if (lines->rows[row].count != 1)
            return false;
        const shoal_cell cell = lines->rows[row].cells[0];
        double value;
        const shoal_meaning meaning = shoal_meaning_of(cell, &spelling, &value);
        if (row == 0 ? meaning != SHOAL_WORD || *cell.start == '#' : meaning == SHOAL_WORD)
            return false;
        const char *comma =
            cell.start[-1] == '"' ? NULL : memchr(cell.start, ',', shoal_cell_length(cell));
        has_comma |= comma != NULL;
        has_decimals |= comma && digits_after(comma, cell) != 3;
        is_unlike_pairs |= meaning >= SHOAL_AMOUNT || (meaning == SHOAL_NUMBER && !comma);
    }
    if (has_comma && !(has_decimals && is_unlike_pairs))
        shoal_fail(file->world,
                   "%s has one name above numbers with commas; give --separator ';' if those are "
                   "decimal marks, or --separator , if they part two columns",
                   file->path);
    return has_comma;
}

static shoal_sample inferred_sample(shoal_arena *arena, const shoal_text_file *file,
                                    shoal_dialect dialect) {
    dialect.separator = best_separator(file, dialect);
    const shoal_sample sample = sample_as(arena, file, dialect);
    if (*dialect.separator != ',' || sample.count == 0 || sample.rows[0].count != 1)
        return sample;
    dialect.separator = ";";
    const shoal_sample lines = sample_as(arena, file, dialect);
    return is_column_of_decimal_commas(file, &lines) ? lines : sample;
}

static const char *given_separator(shoal_world *world, const char *separator) {
    if (!strcmp(separator, "tab") || !strcmp(separator, "\\t"))
        return "\t";
    if (!strcmp(separator, "space"))
        return " ";
    if (!separator[0] || strpbrk(separator, "\"\r\n") ||
        (strpbrk(separator, " \t") && separator[1]))
        shoal_misuse(world, "--separator takes tab, space, or characters such as ; or ::");
    return separator;
}

static void check_row(const shoal_text_file *file, const shoal_sample_row *row) {
    for (int64_t i = 0; i < row->count; i++)
        if (!shoal_is_text(row->cells[i]))
            shoal_fail_on_encoding(file, row->position.line);
    if (row->count > SHOAL_MOST_TEXT_COLUMNS)
        shoal_fail(file->world, "%s, line %" PRId64 ": a row may have at most %d cells", file->path,
                   row->position.line, SHOAL_MOST_TEXT_COLUMNS);
}

shoal_sample shoal_take_sample(shoal_arena *arena, const shoal_text_file *file,
                               const char *separator) {
    shoal_dialect dialect = {.line_end = line_end_of(file), .quotes_span_lines = true};
    dialect.separator = separator ? given_separator(file->world, separator) : NULL;
    const shoal_sample sample =
        separator ? sample_as(arena, file, dialect) : inferred_sample(arena, file, dialect);
    for (int64_t row = 0; row < sample.count; row++)
        check_row(file, &sample.rows[row]);
    if (sample.count == 0)
        shoal_fail(file->world, "%s is empty", file->path);
    return sample;
}
