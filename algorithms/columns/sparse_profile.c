/* The profile of a sparse table, in time that grows with its stored values. Blocks' results would
 * each be as long as a row, so values are instead rounded to fractions of a frame, which add up
 * exactly in any order. One frame, guessed from the first block, suits all columns of most tables.
 * Where it does not, a second pass gives each column a frame of its own. */
#include "algorithms/columns/profile.h"
#include "algorithms/columns/weights.h"

#include <math.h>

enum { HEADROOM_BITS = 4, MOST_UNUSED_BITS = 16, VALUES_AHEAD = 96 };

typedef double pair __attribute__((vector_size(2 * sizeof(double))));

/* One cache line. The sums of x and of its square are each coarse + fine. */
typedef struct tally {
    pair coarse, fine;
    double stored, gaps;
    double negated_least, greatest;
} tally;

/* x counts as (x - pivot) * scale, which must be at most 1 in size. */
typedef struct frame {
    double pivot, scale;
} frame;

static frame frame_around(double pivot, double reach) {
    int exponent = 0;
    frexp(reach, &exponent);
    return (frame){pivot, ldexp(1, (int)shoal_min(-exponent, 1000))};
}

static frame guess_frame(shoal_world *world, const shoal_table *table) {
    double largest = 0;
    if (world->rank == 0) {
        const shoal_rows rows = shoal_table_block(table, 0);
        for (int64_t at = rows.starts[0]; at < rows.starts[rows.count]; at++)
            largest = fmax(largest, fabs(shoal_value_at(&rows, at)));
    }
    shoal_broadcast(world, &largest, sizeof largest, 0);
    return frame_around(0, ldexp(fmin(largest, 1e300), HEADROOM_BITS));
}

static void fail_at(shoal_world *world, const shoal_table *table, int64_t first,
                    const shoal_rows *rows, int64_t at) {
    int64_t row = 0;
    while (rows->starts[row + 1] <= at)
        row++;
    shoal_fail_infinite(world, table, first + row, rows->indices[at]);
}

/* Column c has frames[c * step]. */
static void add_rows(shoal_world *world, const shoal_table *table, int64_t first, shoal_rows rows,
                     const frame *frames, int64_t step, tally *tallies) {
    /* Adding and taking away one of these leaves bits enough to sum every row. */
    const int row_bits = 64 - __builtin_clzll((uint64_t)table->rows.global);
    const double coarse_rounder = ldexp(3, row_bits);
    const double fine_rounder = ldexp(3, 2 * row_bits - 52);
    const int64_t end = rows.starts[rows.count];
    for (int64_t at = rows.starts[0]; at < end; at++) {
        __builtin_prefetch(&tallies[rows.indices[shoal_min(at + VALUES_AHEAD, end - 1)]], 1);
        const double x = shoal_value_at(&rows, at);
        const frame *by = &frames[rows.indices[at] * step];
        tally *own = &tallies[rows.indices[at]];
        own->stored++;
        if (__builtin_expect(!isfinite(x), 0)) {
            own->gaps++;
            if (isinf(x) && !shoal_has_failed(world))
                fail_at(world, table, first, &rows, at);
            continue;
        }
        const double framed = (x - by->pivot) * by->scale;
        const pair powers = {framed, framed * framed};
        const pair coarse = powers + coarse_rounder - coarse_rounder;
        own->coarse += coarse;
        own->fine += powers - coarse + fine_rounder - fine_rounder;
        own->negated_least = own->negated_least > -x ? own->negated_least : -x;
        own->greatest = own->greatest > x ? own->greatest : x;
    }
}

static shoal_status add_up(shoal_world *world, const shoal_table *table, const frame *frames,
                           int64_t step, tally *tallies) {
    SHOAL_SCRATCH(scratch, world);
    pair *ranges = SHOAL_NEW(scratch, pair, table->columns);
    TRY(shoal_agree(world));
    for (int64_t column = 0; column < table->columns; column++)
        tallies[column] = (tally){.negated_least = -HUGE_VAL, .greatest = -HUGE_VAL};
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        const int64_t run = table->weights ? 1 : block.count;
        for (int64_t row = 0; row < block.count; row += run)
            if (shoal_weight(table, first + row) > 0)
                add_rows(world, table, first + row, shoal_rows_slice(&block, row, run), frames,
                         step, tallies);
    }
    for (int64_t column = 0; column < table->columns; column++)
        ranges[column] = (pair){tallies[column].negated_least, tallies[column].greatest};
    shoal_allreduce(world, ranges, 2 * table->columns, SHOAL_FLOAT64, SHOAL_GREATEST);
    shoal_allreduce(world, tallies, 8 * table->columns, SHOAL_FLOAT64, SHOAL_ADD_EXACT);
    for (int64_t column = 0; column < table->columns; column++) {
        tallies[column].negated_least = ranges[column][0];
        tallies[column].greatest = ranges[column][1];
    }
    return shoal_agree(world);
}

static shoal_profile profile_of(const tally *sums, frame by, double rows) {
    const bool has_zeros = sums->stored < rows || sums->gaps == rows;
    const pair means = (sums->coarse + sums->fine) / fmax(1, rows - sums->gaps);
    return (shoal_profile){
        .gaps = (int64_t)sums->gaps,
        .least = 0 - (has_zeros && sums->negated_least < 0 ? 0 : sums->negated_least),
        .greatest = (has_zeros && sums->greatest < 0 ? 0 : sums->greatest) + 0.0,
        .mean = by.pivot + means[0] / by.scale,
        .variance = fmax(means[1] - means[0] * means[0], 0) / by.scale / by.scale};
}

static bool suits(frame guess, const tally *sums, const shoal_profile *profile, double rows) {
    const double reach = fmax(-profile->least, profile->greatest) * guess.scale;
    return sums->stored < rows && reach <= 1 &&
           (profile->least == profile->greatest || reach * (1 << MOST_UNUSED_BITS) >= 1);
}

/* Where zeros are left out the pivot is zero, so that they add nothing. */
static frame own_frame(const tally *sums, const shoal_profile *profile, double rows) {
    const double pivot = sums->stored < rows ? 0 : profile->least / 2 + profile->greatest / 2;
    return frame_around(pivot, fmax(profile->greatest - pivot, pivot - profile->least));
}

shoal_status shoal_profile_sparse(shoal_world *world, const shoal_table *table,
                                  shoal_profile *profile) {
    SHOAL_SCRATCH(scratch, world);
    const double rows = (double)shoal_rows_with_weight(world, table);
    tally *tallies = SHOAL_NEW(scratch, tally, table->columns);
    const frame guess = guess_frame(world, table);
    TRY(shoal_agree(world));
    TRY(add_up(world, table, &guess, 0, tallies));
    bool suits_all = true;
    for (int64_t column = 0; column < table->columns; column++) {
        profile[column] = profile_of(&tallies[column], guess, rows);
        suits_all &= suits(guess, &tallies[column], &profile[column], rows);
    }
    if (suits_all)
        return SHOAL_OK;
    frame *frames = SHOAL_NEW(scratch, frame, table->columns);
    TRY(shoal_agree(world));
    for (int64_t column = 0; column < table->columns; column++)
        frames[column] = own_frame(&tallies[column], &profile[column], rows);
    TRY(add_up(world, table, frames, 1, tallies));
    for (int64_t column = 0; column < table->columns; column++)
        profile[column] = profile_of(&tallies[column], frames[column], rows);
    return SHOAL_OK;
}
