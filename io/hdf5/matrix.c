#include "io/hdf5/matrix.h"

#include "io/input.h"
#include "io/mapped_rows.h"

typedef struct block_reader {
    shoal_dataset dataset;
    int64_t first_row;
    shoal_type type;
    void *values;
} block_reader;

static shoal_rows read_block(void *context, int64_t first, int64_t count) {
    const block_reader *self = context;
    shoal_read_rows(&self->dataset, self->type, self->first_row + first, count, self->values);
    return (shoal_rows){count, self->dataset.shape[1], self->type, .values = self->values};
}

/* The narrowest type that holds every value exactly. */
static shoal_type type_for(const shoal_dataset *dataset) {
    return H5Tget_size(dataset->type) <= (dataset->kind == H5T_FLOAT ? 4 : 2) ? SHOAL_FLOAT32
                                                                              : SHOAL_FLOAT64;
}

static void check_shape(const shoal_dataset *dataset) {
    shoal_world *world = dataset->reader->arena->world;
    const char *file = dataset->reader->path;
    if (dataset->kind == H5T_STRING)
        shoal_fail(world, "%s in %s holds text, not numbers", dataset->path, file);
    if (dataset->axes == 0 || dataset->shape[0] == 0 || dataset->shape[1] == 0)
        shoal_fail(world, "%s in %s is empty", dataset->path, file);
    if (dataset->shape[1] > SHOAL_MOST_DENSE_COLUMNS)
        shoal_fail(world, "%s in %s has %" PRId64 " columns, and the limit is %d", dataset->path,
                   file, dataset->shape[1], SHOAL_MOST_DENSE_COLUMNS);
}

shoal_status shoal_open_matrix(const shoal_reader *reader, const char *path, shoal_table *table) {
    shoal_arena *arena = reader->arena;
    const shoal_dataset dataset = shoal_open_dataset(reader, path);
    check_shape(&dataset);
    TRY(shoal_agree(arena->world));
    const shoal_partition rows = shoal_own_partition(arena->world, dataset.shape[0]);
    const shoal_type type = type_for(&dataset);
    *table = (shoal_table){.rows = rows, .columns = dataset.shape[1], .type = type};
    const void *mapped = shoal_map_rows(arena, &dataset, type, rows.first, rows.local);
    if (mapped) {
        table->source = shoal_mapped_source(
            arena, (shoal_rows){rows.local, table->columns, type, .values = mapped});
        return shoal_agree(arena->world);
    }
    block_reader *blocks = SHOAL_NEW(arena, block_reader, 1);
    void *values = shoal_allocate(arena, shoal_min(rows.block, rows.local) * table->columns,
                                  shoal_type_bytes(type));
    TRY(shoal_agree(arena->world));
    *blocks = (block_reader){dataset, rows.first, type, values};
    table->source = (shoal_source){.read = read_block, .context = blocks};
    return SHOAL_OK;
}
