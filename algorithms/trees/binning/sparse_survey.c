/* Sorts the stored values by column. Zeros that are not stored are only counted. */
#include "algorithms/trees/binning/survey.h"

#include <math.h>

typedef struct findings {
    shoal_partition rows;
    int64_t sample_rows;
    bool *is_sampled; /* by local row */
    int64_t *ends;    /* by column */
    shoal_type type;
    void *values;
    uint32_t *places; /* each value's local row */
    shoal_value_set set;
} findings;

static shoal_rows values_of(const findings *found, int64_t column) {
    const shoal_rows all = {.columns = 1, .type = found->type, .values = found->values};
    return shoal_rows_slice(&all, shoal_start_of(found->ends, column),
                            shoal_length_of(found->ends, column));
}

static int64_t list_distinct(void *context, int64_t column, shoal_tally *tallies) {
    findings *found = context;
    const shoal_rows stored = values_of(found, column);
    const shoal_rows zero = {.count = stored.count < found->rows.local,
                             .columns = 1,
                             .type = SHOAL_FLOAT64,
                             .values = &(double){0}};
    shoal_note_values(&found->set, &zero, 0);
    shoal_note_values(&found->set, &stored, 0);
    return shoal_drain_value_set(&found->set, tallies);
}

static int64_t list_sample(void *context, int64_t column, shoal_tally *tallies) {
    const findings *found = context;
    const shoal_partition rows = found->rows;
    const shoal_rows stored = values_of(found, column);
    const uint32_t *places = found->places + shoal_start_of(found->ends, column);
    int64_t count = 0, zeros = found->sample_rows, empty = shoal_pieces(rows.local, rows.block);
    for (int64_t at = 0; at < stored.count; empty--) {
        const int64_t first = places[at] / rows.block * rows.block, start = at;
        double least = HUGE_VAL, greatest = -HUGE_VAL;
        for (; at < stored.count && places[at] < first + rows.block; at++) {
            const double value = shoal_value_at(&stored, at);
            least = value < least ? value : least;
            greatest = value > greatest ? value : greatest;
            zeros -= found->is_sampled[places[at]];
            if (found->is_sampled[places[at]])
                count += shoal_put_tally(tallies + count, value, 1);
        }
        const bool has_zero = at - start < shoal_min(rows.block, rows.local - first);
        count += shoal_put_tally(tallies + count, has_zero && least > 0 ? 0 : least, 0);
        count += shoal_put_tally(tallies + count, has_zero && greatest < 0 ? 0 : greatest, 0);
    }
    return zeros || empty ? count + shoal_put_tally(tallies + count, 0, zeros) : count;
}

/* Sets `ends` to where each column starts, and gives the number of values. */
static int64_t count_values(const shoal_table *table, int64_t *ends) {
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        for (int64_t at = block.starts[0]; at < block.starts[block.count]; at++)
            ends[block.indices[at]]++;
    }
    int64_t total = 0;
    for (int64_t column = 0; column < table->columns; column++) {
        total += ends[column];
        ends[column] = total - ends[column];
    }
    return total;
}

static void sort_values(const shoal_table *table, findings *found) {
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        for (int64_t row = 0; row < block.count; row++)
            for (int64_t at = block.starts[row]; at < block.starts[row + 1]; at++) {
                const int64_t to = found->ends[block.indices[at]]++;
                shoal_set_value(found->values, found->type, to, shoal_value_at(&block, at));
                found->places[to] = (uint32_t)(first + row);
            }
    }
}

shoal_status shoal_survey_sparse(shoal_arena *arena, const shoal_table *table,
                                 const int64_t *sampled, shoal_survey *survey) {
    findings *found = SHOAL_NEW(arena, findings, 1);
    TRY(shoal_agree(arena->world));
    *found = (findings){.rows = table->rows,
                        .type = table->type,
                        .is_sampled = SHOAL_NEW(arena, bool, table->rows.local),
                        .ends = SHOAL_NEW(arena, int64_t, table->columns)};
    TRY(shoal_agree(arena->world));
    shoal_open_value_set(&found->set);
    while (sampled[found->sample_rows] < table->rows.local)
        found->is_sampled[sampled[found->sample_rows++]] = true;
    const int64_t count = count_values(table, found->ends);
    found->values = shoal_allocate(arena, count, shoal_type_bytes(table->type));
    found->places = SHOAL_NEW(arena, uint32_t, count);
    TRY(shoal_agree(arena->world));
    sort_values(table, found);
    *survey = (shoal_survey){list_distinct, list_sample, found};
    return shoal_agree(arena->world);
}
