#include "io/text/records/ranges.h"

/* A record's place, with lines and rows counted from the start of a rank's share. */
typedef struct landmark {
    int64_t offset, line, row;
} landmark;

/* What a rank found in its share. Lines count from 1 at `start`. */
typedef struct census {
    int64_t start, end; /* `end` is where the next share's records start */
    int64_t rows, lines;
    int64_t unclosed_line, long_line; /* 0 for none */
} census;

typedef struct survey {
    shoal_arena *arena;
    const shoal_text_file *file;
    shoal_dialect dialect;
    int64_t share_end;
    census *all;         /* by rank */
    landmark *landmarks; /* one for each window */
    int64_t landmark_count, landmark_room;
} survey;

static void add_landmark(survey *surveying, shoal_position position, int64_t row) {
    if (SHOAL_MAKE_ROOM(surveying->arena, surveying->landmarks, surveying->landmark_room,
                        surveying->landmark_count + 1))
        surveying->landmarks[surveying->landmark_count++] =
            (landmark){.offset = position.offset, .line = position.line, .row = row};
}

/* Blank lines that run into the next share are counted here up to the next record, and each side
 * agrees on that record as the border. So `start` is the first record's offset too. */
static void count_window(survey *surveying, shoal_records *records, census *found) {
    shoal_record record = {0};
    if (found->start >= 0) {
        add_landmark(surveying, shoal_position_of(records), found->rows);
        found->rows += shoal_pass_regular_records(records, surveying->share_end);
    }
    while (shoal_next_record(records, &record)) {
        if (found->start < 0) {
            found->start = record.position.offset;
            const int64_t passed = record.position.line - 1;
            records->line -= passed;
            records->unclosed_line -= records->unclosed_line ? passed : 0;
            record.position.line = 1;
            add_landmark(surveying, record.position, 0);
        }
        if (record.position.offset >= surveying->share_end) {
            found->end = record.position.offset;
            found->lines = record.position.line - 1;
            return;
        }
        found->rows += 1 + shoal_pass_regular_records(records, surveying->share_end);
    }
}

static census count_records(survey *surveying, int64_t from, bool is_line_start) {
    SHOAL_SCRATCH(scratch, surveying->arena->world);
    const shoal_position origin = {.offset = is_line_start ? from : from - 1, .line = 1};
    shoal_records records =
        shoal_records_from(scratch, surveying->file, surveying->dialect, origin);
    census found = {.start = -1, .end = -1};
    surveying->landmark_count = 0;
    if (!is_line_start && shoal_move_window(&records))
        shoal_skip_line(&records);
    do
        count_window(surveying, &records, &found);
    while (found.end < 0 && !records.is_too_long && shoal_move_window(&records));
    found.start = found.start < 0 ? surveying->file->end : found.start;
    found.end = found.end < 0 ? surveying->file->end : found.end;
    found.unclosed_line = records.unclosed_line;
    found.long_line = records.is_too_long ? records.line : 0;
    return found;
}

/* A wrong start nearly always falls into step before its share ends, so two rounds are usual where
 * cells hold line breaks, and one elsewhere. */
static shoal_status take_census(survey *surveying, int64_t first) {
    shoal_world *world = surveying->arena->world;
    const int64_t share = shoal_pieces(surveying->file->end - first, world->size);
    const int64_t from = first + share * world->rank;
    surveying->share_end = from + share;
    census own = count_records(surveying, from, from == first);
    for (;;) {
        TRY(shoal_agree(world));
        shoal_allgather(world, &own, sizeof own, surveying->all);
        bool is_joined = true;
        for (int rank = 1; rank < world->size; rank++)
            is_joined &= surveying->all[rank].start == surveying->all[rank - 1].end;
        if (is_joined)
            return SHOAL_OK;
        if (world->rank > 0 && own.start != surveying->all[world->rank - 1].end) {
            const int64_t start = surveying->all[world->rank - 1].end;
            own = count_records(surveying, start, true);
        }
    }
}

static bool has_unclosed_quote(const survey *surveying) {
    for (int rank = 0; rank < surveying->arena->world->size; rank++)
        if (surveying->all[rank].unclosed_line)
            return true;
    return false;
}

static void report_faults(const shoal_text_file *file, const census *own, int64_t lines_before) {
    if (own->unclosed_line)
        shoal_fail(file->world, "%s, line %" PRId64 ": a quote opens here and is not closed",
                   file->path, lines_before + own->unclosed_line);
    if (own->long_line)
        shoal_fail_on_long_line(file, lines_before + own->long_line);
}

/* For each rank whose first row is in this share, the last landmark that is not beyond it. */
static void offer_starts(const survey *surveying, landmark before, int64_t global,
                         landmark *starts) {
    const shoal_world *world = surveying->arena->world;
    int64_t next = 0;
    for (int rank = 0; rank < world->size; rank++) {
        const int64_t row = shoal_partition_of(global, rank, world->size).first - before.row;
        if (row < 0 || row >= surveying->all[world->rank].rows)
            continue;
        while (next < surveying->landmark_count && surveying->landmarks[next].row <= row)
            next++;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a share with rows has landmarks */
        starts[rank] = surveying->landmarks[next - 1];
        starts[rank].line += before.line;
        starts[rank].row += before.row;
    }
}

shoal_status shoal_find_own_range(const shoal_text_file *file, shoal_dialect *dialect,
                                  shoal_position first, shoal_text_range *range) {
    shoal_world *world = file->world;
    SHOAL_SCRATCH(scratch, world);
    survey surveying = {.arena = scratch, .file = file, .dialect = *dialect};
    surveying.all = SHOAL_NEW(scratch, census, world->size);
    landmark *starts = SHOAL_NEW(scratch, landmark, world->size);
    TRY(shoal_agree(world));
    TRY(take_census(&surveying, first.offset));
    if (dialect->separator[0] == '\t' && has_unclosed_quote(&surveying)) {
        surveying.dialect.quotes_span_lines = dialect->quotes_span_lines = false;
        TRY(take_census(&surveying, first.offset));
    }

    landmark before = {.line = first.line - 1};
    for (int rank = 0; rank < world->rank; rank++) {
        before.line += surveying.all[rank].lines;
        before.row += surveying.all[rank].rows;
    }
    report_faults(file, &surveying.all[world->rank], before.line);
    TRY(shoal_agree(world));

    range->rows = shoal_own_partition(world, shoal_total(world, surveying.all[world->rank].rows));
    offer_starts(&surveying, before, range->rows.global, starts);
    shoal_allreduce(world, starts, 3 * (int64_t)world->size, SHOAL_INT64, SHOAL_ADD);
    const landmark own = starts[world->rank];
    range->start = (shoal_position){.offset = own.offset, .line = own.line};
    range->rows_to_skip = range->rows.first - own.row;
    return SHOAL_OK;
}
