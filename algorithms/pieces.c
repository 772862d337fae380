#include "algorithms/pieces.h"

#include "algorithms/apply_model.h"
#include "algorithms/columns/encode.h"
#include "mpi/stop.h"

enum {
    LEAST_PIECE_BYTES = 1 << 19, /* worth a write, and few enough to stay cached */
    RESULTS_PER_MODEL = 4,
};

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

static int64_t model_bytes(const shoal_model *model) {
    int64_t bytes = 0;
    for (const shoal_field *field = model->algorithm->fields; field->name; field++) {
        const shoal_array array = shoal_field_array(field, model->learned);
        bytes += shoal_array_local_count(&array) * (int64_t)shoal_type_bytes(array.type);
    }
    return bytes;
}

/* Each call of `predict` prepares the model anew, which results of several times its size pay for.
 * Factors are only looked up. A projection has a number for each column and result. */
static int64_t rows_of_a_piece(const shoal_model *model, const shoal_table *table) {
    const shoal_form form = model->algorithm->form;
    const int64_t prepared = form == SHOAL_FACTORS ? 0 : model_bytes(model);
    const int64_t row_bytes =
        form == SHOAL_COMPONENTS
            ? shoal_max(1, prepared / table->columns)
            : (1 + model->schema.target.categories.count) * (int64_t)sizeof(double);
    const int64_t bytes = shoal_max(LEAST_PIECE_BYTES, RESULTS_PER_MODEL * prepared);
    return shoal_round_up(shoal_pieces(bytes, row_bytes), table->rows.block);
}

static int64_t next_count(const shoal_piecework *self) {
    return shoal_min(self->piece_rows, self->encoded.rows.local - self->done);
}

static void predict_next(shoal_piecework *self, shoal_prediction *prediction) {
    const shoal_table rows = shoal_table_slice(&self->encoded, self->done, next_count(self));
    shoal_arena_clear(&self->piece);
    *prediction = (shoal_prediction){0};
    const shoal_status status = shoal_predict_encoded(&self->piece, self->model, &rows, prediction);
    if (status != SHOAL_OK && !shoal_should_give_up(self->world))
        (status == SHOAL_MISUSED ? shoal_misuse : shoal_fail)(self->world, "%s",
                                                              self->alone.failure);
}

shoal_status shoal_start_piecework(shoal_arena *arena, const shoal_model *model,
                                   const shoal_table *table, shoal_prediction *prediction,
                                   shoal_piecework **work) {
    shoal_piecework *self = *work = SHOAL_NEW_HANDLE(arena, shoal_piecework, close_piecework);
    TRY(shoal_agree(arena->world));
    *self = (shoal_piecework){.world = arena->world, .piece.world = &self->alone, .model = model};
    shoal_world_open_alone(&self->alone);
    TRY(shoal_encode(arena, &model->schema, table, &self->encoded));
    self->piece_rows = rows_of_a_piece(model, &self->encoded);
    predict_next(self, prediction);
    return shoal_agree(arena->world);
}

int64_t shoal_take_piece(shoal_piecework *self, shoal_prediction *prediction) {
    const int64_t count = next_count(self);
    if (count == 0 || shoal_should_give_up(self->world))
        return 0;
    if (self->done > 0)
        predict_next(self, prediction);
    self->done += count;
    return shoal_has_failed(self->world) ? 0 : count;
}
