/* The profile of a sparse table, in time that grows with its stored values. Blocks' results would
 * each be as long as a row, so the sums are integers instead, which add up in any order: a first
 * pass finds each column's range, and a second counts in small fractions of it. */
#include "algorithms/columns/profile.h"

#include <math.h>

typedef struct range {
    double negated_least, greatest;
} range;

typedef struct tally {
    int64_t stored, gaps, sum, squares;
} tally;

/* x counts as (x - pivot) * scale, which is at most 1 in size. */
typedef struct frame {
    double pivot, scale;
} frame;

static void find_ranges(shoal_world *world, const shoal_table *table, range *ranges,
                        tally *tallies) {
    for (int64_t column = 0; column < table->columns; column++)
        ranges[column] = (range){-HUGE_VAL, -HUGE_VAL};
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            for (int64_t at = rows.starts[row]; at < rows.starts[row + 1]; at++) {
                const double x = shoal_value_at(&rows, at);
                range *seen = &ranges[rows.indices[at]];
                if (isinf(x))
                    shoal_fail_infinite(world, table, first + row, rows.indices[at]);
                seen->negated_least = -x > seen->negated_least ? -x : seen->negated_least;
                seen->greatest = x > seen->greatest ? x : seen->greatest;
                tallies[rows.indices[at]].stored++;
            }
    }
    shoal_allreduce(world, ranges, 2 * table->columns, SHOAL_FLOAT64, SHOAL_GREATEST);
    shoal_allreduce(world, tallies, 4 * table->columns, SHOAL_INT64, SHOAL_ADD);
}

/* Where zeros are left out the pivot is zero, so that they add nothing. */
static frame start_profile(range seen, bool has_zeros, shoal_profile *profile) {
    if (has_zeros || seen.greatest == -HUGE_VAL)
        seen = (range){fmax(seen.negated_least, 0), fmax(seen.greatest, 0)};
    *profile = (shoal_profile){.least = 0 - seen.negated_least, .greatest = seen.greatest};
    const double pivot = has_zeros ? 0 : profile->least / 2 + profile->greatest / 2;
    int exponent = 0;
    frexp(fmax(profile->greatest - pivot, pivot - profile->least), &exponent);
    return (frame){pivot, ldexp(1, (int)shoal_min(-exponent, 1000))};
}

static void add_up(shoal_world *world, const shoal_table *table, const frame *frames, double unit,
                   tally *tallies) {
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t at = rows.starts[0]; at < rows.starts[rows.count]; at++) {
            const frame *by = &frames[rows.indices[at]];
            tally *own = &tallies[rows.indices[at]];
            const double x = (shoal_value_at(&rows, at) - by->pivot) * by->scale;
            if (isnan(x)) {
                own->gaps++;
            } else {
                own->sum += (int64_t)(x * unit);
                own->squares += (int64_t)(x * x * unit);
            }
        }
    }
    shoal_allreduce(world, tallies, 4 * table->columns, SHOAL_INT64, SHOAL_ADD);
}

shoal_status shoal_profile_sparse(shoal_world *world, const shoal_table *table,
                                  shoal_profile *profile) {
    SHOAL_SCRATCH(scratch, world);
    range *ranges = SHOAL_NEW(scratch, range, table->columns);
    tally *tallies = SHOAL_NEW(scratch, tally, table->columns);
    frame *frames = SHOAL_NEW(scratch, frame, table->columns);
    TRY(shoal_agree(world));
    find_ranges(world, table, ranges, tallies);
    TRY(shoal_agree(world));
    for (int64_t column = 0; column < table->columns; column++) {
        frames[column] = start_profile(ranges[column], tallies[column].stored < table->rows.global,
                                       &profile[column]);
        tallies[column].stored = 0;
    }
    const double unit = ldexp(1, __builtin_clzll((uint64_t)table->rows.global) - 2);
    add_up(world, table, frames, unit, tallies);
    for (int64_t column = 0; column < table->columns; column++) {
        const double count = (double)shoal_max(1, table->rows.global - tallies[column].gaps);
        const double mean = (double)tallies[column].sum / unit / count;
        const double variance = (double)tallies[column].squares / unit / count - mean * mean;
        const double scale = frames[column].scale;
        profile[column].gaps = tallies[column].gaps;
        profile[column].mean = frames[column].pivot + mean / scale;
        profile[column].variance = fmax(variance, 0) / scale / scale;
    }
    return shoal_agree(world);
}
