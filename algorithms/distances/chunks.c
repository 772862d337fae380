#include "algorithms/distances/chunks.h"

#include "algorithms/kernels/rows.h"

enum { MOST_CELLS = 1 << 17, LEAST_DENSE_ROWS = 128 };

shoal_chunks shoal_new_chunks(shoal_arena *arena, const shoal_table *table,
                              const shoal_coder *coder) {
    const int64_t least = table->is_sparse ? SHOAL_PANEL : LEAST_DENSE_ROWS;
    int64_t size = table->rows.block;
    while (size > least && size * table->columns > MOST_CELLS)
        size /= 2;
    return (shoal_chunks){
        .coder = coder,
        .size = size,
        .type = table->is_sparse ? SHOAL_FLOAT64 : table->type,
        .codes = shoal_new_codes(arena, size, table->columns),
        .widened = SHOAL_NEW(arena, double, table->is_sparse ? size * table->columns : 0)};
}

void shoal_keep_codes(shoal_arena *arena, shoal_chunks *chunks) {
    if (chunks->rows.starts)
        return;
    shoal_release(arena, chunks->codes.bytes);
    chunks->codes = shoal_new_codes(arena, chunks->rows.count, chunks->coder->columns);
    chunks->keeps_codes = true;
    if (!shoal_has_failed(arena->world))
        shoal_encode_rows(chunks->coder, &chunks->rows, &chunks->codes);
}

static shoal_rows chunk_at(const shoal_chunks *chunks, int64_t first) {
    return shoal_rows_slice(&chunks->rows, first,
                            shoal_min(chunks->size, chunks->rows.count - first));
}

shoal_rows shoal_chunk_values(const shoal_chunks *chunks, int64_t first) {
    const shoal_rows rows = chunk_at(chunks, first);
    if (!rows.starts)
        return rows;
    SHOAL_KERNELS(rows)->widen(&rows, NULL, chunks->widened, rows.columns);
    return shoal_rows_of_doubles(chunks->widened, rows.count, rows.columns);
}

shoal_codes shoal_chunk_codes(const shoal_chunks *chunks, int64_t first) {
    if (chunks->keeps_codes)
        return shoal_codes_from(chunks->codes, first);
    const shoal_rows rows = chunk_at(chunks, first);
    shoal_encode_rows(chunks->coder, &rows, &chunks->codes);
    return chunks->codes;
}
