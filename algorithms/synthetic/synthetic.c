#include "algorithms/synthetic/maker.h"

const shoal_option shoal_recipe_options[] = {
    {SHOAL_OPTION(shoal_recipe, rows), .preset = "10000", .range = "[1,1e13]",
     .help = "rows, or ratings, to make"},
    {SHOAL_OPTION(shoal_recipe, columns), .preset = "20", .range = "[1,1e6]",
     .help = "columns; classes and numbers depend on the first 8"},
    {SHOAL_OPTION(shoal_recipe, groups), .preset = "auto", .range = "[2,10000]", .words = "auto",
     .help = "how many blobs or classes; auto is 8 blobs or 2 classes"},
    {SHOAL_OPTION(shoal_recipe, noise), .preset = "1", .range = "[0,1e6]",
     .help = "multiplies the blobs' width, or the noise in the target"},
    {SHOAL_OPTION(shoal_recipe, users), .preset = "auto", .range = "[1,16777216]", .words = "auto",
     .help = "users who rate; auto gives each about 50 ratings"},
    {SHOAL_OPTION(shoal_recipe, items), .preset = "auto", .range = "[1,16777216]", .words = "auto",
     .help = "items to rate; auto is twice the square root of the rows"},
    {SHOAL_OPTION(shoal_recipe, rank), .preset = "5", .range = "[1,256]",
     .help = "hidden factors behind the ratings"},
    {SHOAL_OPTION(shoal_recipe, seed), .preset = "0", .range = "[0,inf)",
     .help = "fixes every random choice"},
    {0}};

typedef struct block_maker {
    shoal_maker maker;
    int64_t first_row;
    float *values;
} block_maker;

static shoal_rows make_block(void *context, int64_t first, int64_t count) {
    const block_maker *self = context;
    self->maker.make_values(self->maker.plan, self->first_row + first, count, self->values);
    return (shoal_rows){.count = count,
                        .columns = self->maker.columns,
                        .type = SHOAL_FLOAT32,
                        .values = self->values};
}

shoal_status shoal_synthesise(shoal_arena *arena, const shoal_recipe *recipe, shoal_table *table) {
    const shoal_partition rows = shoal_own_partition(arena->world, recipe->rows);
    const shoal_maker maker = recipe->kind == SHOAL_RATINGS ? shoal_rating_maker(arena, recipe)
                                                            : shoal_point_maker(arena, recipe);
    block_maker *blocks = SHOAL_NEW(arena, block_maker, 1);
    float *values = SHOAL_NEW(arena, float, shoal_min(rows.block, rows.local) * maker.columns);
    double *targets = SHOAL_NEW(arena, double, rows.local);
    TRY(shoal_agree(arena->world));
    maker.make_targets(maker.plan, rows.first, rows.local, targets);
    *blocks = (block_maker){.maker = maker, .first_row = rows.first, .values = values};
    *table = (shoal_table){.rows = rows,
                           .columns = maker.columns,
                           .column = maker.column,
                           .is_unnamed = true,
                           .type = SHOAL_FLOAT32,
                           .source = {.read = make_block, .context = blocks},
                           .numbers = targets};
    return SHOAL_OK;
}
