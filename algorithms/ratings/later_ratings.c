#include "algorithms/ratings/later_ratings.h"

#include <math.h>

shoal_status shoal_group_known_ratings(shoal_arena *arena, const shoal_als_model *model,
                                       const shoal_table *encoded, shoal_ratings *ratings) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    bool *is_known = SHOAL_NEW(scratch, bool, encoded->rows.local);
    TRY(shoal_agree(world));
    int64_t count = 0;
    for (int64_t first = 0; first < encoded->rows.local; first += encoded->rows.block) {
        const shoal_rows rows = shoal_table_block(encoded, first);
        for (int64_t row = 0; row < rows.count; row++)
            count += is_known[first + row] =
                !isunordered(shoal_value_at(&rows, SHOAL_SIDES * row + SHOAL_USERS),
                             shoal_value_at(&rows, SHOAL_SIDES * row + SHOAL_ITEMS));
    }
    TRY(shoal_agree(world));
    *ratings = (shoal_ratings){0};
    count = shoal_total(world, count);
    if (count == 0)
        return SHOAL_OK;
    shoal_table known = *encoded;
    if (count < encoded->rows.global)
        TRY(shoal_table_select(scratch, encoded, is_known, &known));
    return shoal_group_ratings(arena, &known, model->implicit ? SHOAL_COUNTS : SHOAL_PLAIN_RATINGS,
                               ratings);
}
