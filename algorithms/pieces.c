#include "algorithms/pieces.h"

#include "algorithms/apply_model.h"
#include "algorithms/columns/encode.h"
#include "mpi/stop.h"

enum { LEAST_PIECE_BYTES = 1 << 19 }; /* worth a write, and few enough to stay cached */

struct shoal_piecework {
    shoal_world *world;
    shoal_world alone; /* so that `predict` waits for no other rank */
    shoal_arena piece;
    const shoal_model *model;
    shoal_table encoded;
    int64_t done, piece_rows;
};

static void close_piecework(void *item) {
    shoal_piecework *self = item;
    shoal_arena_clear(&self->piece);
    if (self->world)
        shoal_world_close(&self->alone);
}

/* Factors are only looked up, and need no preparing. */
static int64_t prepared_bytes(const shoal_model *model) {
    if (model->algorithm->form == SHOAL_FACTORS)
        return 0;
    int64_t bytes = 0;
    for (const shoal_field *field = model->algorithm->fields; field->name; field++) {
        const shoal_array array = shoal_field_array(field, model->learned);
        bytes += shoal_array_local_count(&array) * (int64_t)shoal_type_bytes(array.type);
    }
    return bytes;
}

/* Each call of `predict` prepares the model anew, which is paid for by results of the model's size.
 */
static int64_t rows_of_a_piece(const shoal_piecework *self, const shoal_prediction *prediction) {
    const int64_t classes =
        prediction->probability ? self->model->schema.target.categories.count : 0;
    const int64_t row_bytes = (1 + classes + prediction->components) * (int64_t)sizeof(double);
    const int64_t bytes = shoal_max(LEAST_PIECE_BYTES, prepared_bytes(self->model));
    return shoal_round_up(shoal_pieces(bytes, row_bytes), self->encoded.rows.block);
}

shoal_status shoal_start_piecework(shoal_arena *arena, const shoal_model *model,
                                   const shoal_table *table, shoal_prediction *prediction,
                                   shoal_piecework **work) {
    shoal_piecework *self = *work = SHOAL_NEW_HANDLE(arena, shoal_piecework, close_piecework);
    TRY(shoal_agree(arena->world));
    *self = (shoal_piecework){.world = arena->world, .piece.world = &self->alone, .model = model};
    shoal_world_open_alone(&self->alone);
    TRY(shoal_encode(arena, &model->schema, table, &self->encoded));
    const shoal_table no_rows = shoal_table_slice(&self->encoded, 0, 0);
    *prediction = (shoal_prediction){0};
    TRY(shoal_predict_encoded(arena, model, &no_rows, prediction));
    self->piece_rows = rows_of_a_piece(self, prediction);
    return SHOAL_OK;
}

int64_t shoal_predict_piece(shoal_piecework *self, shoal_prediction *prediction) {
    const int64_t count = shoal_min(self->piece_rows, self->encoded.rows.local - self->done);
    shoal_arena_clear(&self->piece);
    if (count == 0 || shoal_should_give_up(self->world))
        return 0;
    const shoal_table rows = shoal_table_slice(&self->encoded, self->done, count);
    self->done += count;
    *prediction = (shoal_prediction){0};
    const shoal_status status = shoal_predict_encoded(&self->piece, self->model, &rows, prediction);
    if (status != SHOAL_OK && !shoal_should_give_up(self->world))
        shoal_fail(self->world, "%s", self->alone.failure);
    return shoal_has_failed(self->world) ? 0 : count;
}
