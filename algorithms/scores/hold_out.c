#include "algorithms/scores/hold_out.h"

#include "mpi/random.h"

#include <math.h>
#include <string.h>

static int64_t class_of(const shoal_table *table, int64_t row) {
    return table->labels ? table->labels[row] : 0;
}

static shoal_status choose_rows(shoal_world *world, const shoal_table *table, double share,
                                uint64_t seed, bool *is_held) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t classes = table->labels ? table->target.categories.count : 1;
    int64_t *sizes = SHOAL_NEW(scratch, int64_t, classes);
    int64_t *seen = SHOAL_NEW(scratch, int64_t, classes);
    int64_t *quotas = SHOAL_NEW(scratch, int64_t, classes);
    uint64_t *shuffles = SHOAL_NEW(scratch, uint64_t, classes);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < table->rows.local; row++)
        sizes[class_of(table, row)]++;
    memcpy(seen, sizes, (size_t)classes * sizeof *seen);
    shoal_totals_before(world, seen, classes);
    SHOAL_ALLREDUCE(world, sizes, classes, SHOAL_ADD);

    shoal_random random = shoal_random_stream(seed, SHOAL_FOR_HOLDING_OUT, 0);
    int64_t rows = 0;
    int64_t held = 0;
    for (int64_t label = 0; label < classes; label++) { /* rounding errors carry to the next */
        const int64_t due_before = llround(share * (double)rows);
        rows += sizes[label];
        quotas[label] = shoal_min(llround(share * (double)rows) - due_before, sizes[label] - 1);
        held += shoal_max(0, quotas[label]);
        shuffles[label] = shoal_random_64(&random);
    }
    if (held == 0)
        shoal_fail(world, "--validate %g holds out none of the %" PRId64 " rows", share, rows);
    for (int64_t row = 0; row < table->rows.local; row++) {
        const int64_t label = class_of(table, row);
        is_held[row] =
            shoal_shuffled_place(shuffles[label], seen[label]++, sizes[label]) < quotas[label];
    }
    return shoal_agree(world);
}

shoal_status shoal_hold_out(shoal_arena *arena, double share, uint64_t seed, shoal_table *table,
                            shoal_table *held) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table all = *table;
    bool *is_chosen = SHOAL_NEW(scratch, bool, all.rows.local);
    TRY(shoal_agree(arena->world));
    TRY(choose_rows(arena->world, &all, share, seed, is_chosen));
    TRY(shoal_table_select(arena, &all, is_chosen, held));
    for (int64_t row = 0; row < all.rows.local; row++)
        is_chosen[row] = !is_chosen[row];
    return shoal_table_select(arena, &all, is_chosen, table);
}
