#include "algorithms/linear/pca/transposed.h"

#include "algorithms/linear/pca/orthonormal.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 8, /* vectors that are multiplied together: a cache line for each row */
    VALUES_AHEAD = 32,
};

typedef struct entry {
    int32_t place, row; /* the first is the column's, among those of its rank */
    double value;
} entry;

static int64_t columns_of(int rank, const shoal_world *world, const shoal_table *table) {
    return (table->columns + world->size - 1 - rank) / world->size;
}

/* Moves on `next` of each value's rank. With `entries`, it first writes the value there. Gives the
 * greatest squared length of a row. */
static double deal(const shoal_table *table, uint32_t ranks, int64_t *next, entry *entries) {
    double longest = 0;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++) {
            const double root = sqrt(shoal_weight(table, first + row));
            const int32_t number = (int32_t)(table->rows.first + first + row);
            const int64_t end = root > 0 ? rows.starts[row + 1] : 0;
            double square = 0;
            for (int64_t at = rows.starts[row]; at < end; at++) {
                const uint32_t column = (uint32_t)rows.indices[at];
                const int64_t to = next[column % ranks]++;
                if (!entries)
                    continue;
                entries[to] =
                    (entry){(int32_t)(column / ranks), number, root * shoal_value_at(&rows, at)};
                square += entries[to].value * entries[to].value;
            }
            longest = fmax(longest, square);
        }
    }
    return longest;
}

static shoal_status send_to_owners(shoal_arena *arena, shoal_transposed *self, shoal_parcel *own) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    int64_t *next = SHOAL_NEW(scratch, int64_t, world->size + 1);
    TRY(shoal_agree(world));
    deal(self->x->table, (uint32_t)world->size, counts, NULL);
    for (int rank = 0; rank < world->size; rank++)
        next[rank + 1] = next[rank] + counts[rank];
    entry *entries = SHOAL_NEW(scratch, entry, next[world->size]);
    TRY(shoal_agree(world));
    self->longest = deal(self->x->table, (uint32_t)world->size, next, entries);
    SHOAL_ALLREDUCE(world, &self->longest, 1, SHOAL_GREATEST);
    return shoal_exchange(arena, entries, counts, sizeof *entries, own);
}

/* Entries arrive in the order of their rows, whatever the ranks, and keep it. */
static shoal_status sort_by_column(shoal_arena *arena, const shoal_parcel *own,
                                   shoal_transposed *self) {
    const shoal_table *table = self->x->table;
    const int64_t count = columns_of(arena->world->rank, arena->world, table);
    int64_t *starts = SHOAL_NEW(arena, int64_t, count + 2);
    int32_t *rows = SHOAL_NEW(arena, int32_t, own->count);
    double *values = SHOAL_NEW(arena, double, own->count);
    TRY(shoal_agree(arena->world));
    const entry *entries = own->items;
    int64_t *next = starts + 1; /* each ends up as the start of the next column */
    for (int64_t at = 0; at < own->count; at++)
        next[entries[at].place + 1]++;
    for (int64_t place = 0; place < count; place++)
        next[place + 1] += next[place];
    for (int64_t at = 0; at < own->count; at++) {
        const int64_t to = next[entries[at].place]++;
        rows[to] = entries[at].row;
        values[to] = entries[at].value;
    }
    self->own = (shoal_rows){count, table->rows.global, SHOAL_FLOAT64, values, starts, rows};
    return SHOAL_OK;
}

shoal_status shoal_transpose(shoal_arena *arena, const shoal_centred *x,
                             shoal_transposed *transposed) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table *table = x->table;
    double *roots = SHOAL_NEW(scratch, double, table->rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < table->rows.local; row++)
        roots[row] = sqrt(shoal_weight(table, row) / x->weight);
    shoal_parcel all_roots, own;
    TRY(shoal_concatenate(arena, roots, table->rows.local, sizeof *roots, &all_roots));
    *transposed = (shoal_transposed){x, .roots = all_roots.items};
    TRY(send_to_owners(scratch, transposed, &own));
    return sort_by_column(arena, &own, transposed);
}

void shoal_centre_vectors(const shoal_transposed *transposed, double *vectors, int64_t count) {
    const int64_t rows = transposed->own.columns;
    double overlap = 0;
    for (int64_t i = 0; i < count; i++)
        shoal_project_out((shoal_long_vectors){vectors + i * rows, 1, rows},
                          (shoal_long_vectors){transposed->roots, 1, rows}, &overlap, 1);
}

typedef struct lanes {
    double of[WIDTH];
} lanes;

static void multiply(const shoal_rows *rows, const lanes *vectors, lanes *products) {
    const double *values = rows->values;
    const int64_t last = rows->starts[rows->count] - 1;
    for (int64_t row = 0; row < rows->count; row++) {
        double sums[WIDTH] = {0};
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            __builtin_prefetch(vectors + rows->indices[shoal_min(at + VALUES_AHEAD, last)]);
            for (int i = 0; i < WIDTH; i++)
                sums[i] += values[at] * vectors[rows->indices[at]].of[i];
        }
        memcpy(products[row].of, sums, sizeof sums);
    }
}

/* Writes every rank's `products` to `count` vectors, which only rank 0 has. */
static void collect(shoal_world *world, const shoal_table *table, lanes *products, int64_t count,
                    double *vectors) {
    if (world->rank > 0)
        shoal_send(world, products, (size_t)columns_of(world->rank, world, table) * sizeof(lanes),
                   0);
    for (int rank = 0; vectors && rank < world->size; rank++) {
        const int64_t held = columns_of(rank, world, table);
        if (rank > 0)
            shoal_receive(world, products, (size_t)held * sizeof(lanes), rank);
        for (int64_t place = 0; place < held; place++)
            for (int64_t i = 0; i < count; i++)
                vectors[i * table->columns + place * world->size + rank] = products[place].of[i];
    }
}

shoal_status shoal_transpose_eigenvectors(shoal_world *world, const shoal_transposed *transposed,
                                          double *by_row, const shoal_eigenpairs *pairs) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t rows = transposed->own.columns;
    lanes *some = SHOAL_NEW(scratch, lanes, rows);
    lanes *products = SHOAL_NEW(scratch, lanes, transposed->own.count);
    double *square = SHOAL_NEW(scratch, double, by_row ? pairs->count * pairs->count : 0);
    TRY(shoal_agree(world));
    if (by_row)
        shoal_centre_vectors(transposed, by_row, pairs->count);
    for (int64_t first = 0; first < pairs->count; first += WIDTH) {
        const int64_t count = shoal_min(WIDTH, pairs->count - first);
        for (int64_t i = 0; by_row && i < count; i++) {
            const double value = pairs->values[first + i], scale = value > 0 ? 1 / sqrt(value) : 0;
            for (int64_t row = 0; row < rows; row++)
                some[row].of[i] = scale * by_row[(first + i) * rows + row];
        }
        shoal_broadcast(world, some, (size_t)rows * sizeof *some, 0);
        multiply(&transposed->own, some, products);
        collect(world, transposed->x->table, products, count,
                by_row ? pairs->vectors + first * pairs->order : NULL);
    }
    /* This mends the rounding of small values' vectors, and makes some up for values of 0. */
    if (by_row)
        shoal_orthonormalise(
            world, (shoal_long_vectors){pairs->vectors, pairs->count, pairs->order}, 2, square);
    return shoal_agree(world);
}
