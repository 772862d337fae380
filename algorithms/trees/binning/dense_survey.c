/* One pass over the blocks, which keeps the sampled rows and little else. */
#include "algorithms/trees/binning/survey.h"

#include "algorithms/kernels/trees/binning.h"

typedef struct findings {
    int64_t columns, blocks, sample_rows;
    shoal_type type;
    void *sample; /* column by column */

    /* A sample of all rows needs neither of these. */
    double *extremes; /* by block: each column's least, then each column's greatest */
    shoal_value_set *sets;
} findings;

static shoal_rows sample_of(const findings *found, int64_t column) {
    const shoal_rows all = {.columns = 1, .type = found->type, .values = found->sample};
    return shoal_rows_slice(&all, column * found->sample_rows, found->sample_rows);
}

static int64_t list_distinct(void *context, int64_t column, shoal_tally *tallies) {
    findings *found = context;
    return shoal_drain_value_set(found->sets + column, tallies);
}

static int64_t list_sample(void *context, int64_t column, shoal_tally *tallies) {
    const findings *found = context;
    const shoal_rows sample = sample_of(found, column);
    int64_t count = 0;
    int32_t latest[SHOAL_SLOTS] = {0}; /* most repeats join their value's tally, to sort fewer */
    for (int64_t row = 0; row < sample.count; row++) {
        const double value = shoal_value_at(&sample, row);
        int32_t *same = latest + shoal_slot_of(value);
        if (count && tallies[*same].value == value) {
            tallies[*same].rows++;
        } else if (shoal_put_tally(tallies + count, value, 1)) {
            *same = (int32_t)count++;
        }
    }
    for (int64_t i = 0; i < 2 * found->blocks; i++)
        count += shoal_put_tally(tallies + count, found->extremes[i * found->columns + column], 0);
    return count;
}

/* Keeps the sampled rows from number `kept` that a block has, and gives the next one's number. */
static int64_t keep_sample(findings found, shoal_rows block, int64_t first, const int64_t *sampled,
                           int64_t kept) {
    int64_t end = kept;
    while (sampled[end] < first + block.count)
        end++;
    for (int64_t column = 0; column < block.columns; column++)
        for (int64_t i = kept; i < end; i++)
            shoal_set_value(found.sample, found.type, column * found.sample_rows + i,
                            shoal_value_at(&block, (sampled[i] - first) * block.columns + column));
    return end;
}

shoal_status shoal_survey_dense(shoal_arena *arena, const shoal_table *table,
                                const int64_t *sampled, shoal_survey *survey) {
    const shoal_partition rows = table->rows;
    const int64_t columns = table->columns;
    findings *found = SHOAL_NEW(arena, findings, 1);
    TRY(shoal_agree(arena->world));
    *found = (findings){.columns = columns, .type = table->type};
    const bool is_all_sampled = rows.global <= SHOAL_SAMPLE_ROWS;
    while (sampled[found->sample_rows] < rows.local)
        found->sample_rows++;
    const int64_t sets = is_all_sampled ? 0 : columns;
    found->blocks = is_all_sampled ? 0 : shoal_pieces(rows.local, rows.block);
    found->sample =
        shoal_allocate(arena, found->sample_rows * columns, shoal_type_bytes(table->type));
    found->extremes = SHOAL_NEW(arena, double, 2 * found->blocks * columns);
    found->sets = SHOAL_NEW(arena, shoal_value_set, sets);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < sets; i++)
        shoal_open_value_set(found->sets + i);
    for (int64_t first = 0, kept = 0; first < rows.local; first += rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        if (!is_all_sampled) {
            double *least = found->extremes + first / rows.block * 2 * columns;
            SHOAL_KERNELS(binning)->find_extremes(&block, least, least + columns);
            for (int64_t column = 0; column < columns; column++)
                shoal_note_values(found->sets + column, &block, column);
        }
        kept = keep_sample(*found, block, first, sampled, kept);
    }
    *survey = (shoal_survey){list_distinct, list_sample, found};
    return shoal_agree(arena->world);
}
