/* The support vectors and terms of a model: made after training, and checked after loading. */
#include "algorithms/svm/svm.h"
#include "mpi/shared.h"

#include <string.h>

static shoal_status keep_dense(shoal_arena *arena, const shoal_table *table,
                               shoal_svm_model *model) {
    const size_t row_bytes = (size_t)table->columns * shoal_type_bytes(table->type);
    void *values = shoal_new_shared(arena, model->vectors, row_bytes);
    TRY(shoal_agree(arena->world));
    int64_t before = 0;
    while (before < model->vectors && model->support_rows[before] < table->rows.first)
        before++;
    int64_t next = before;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        const int64_t start = table->rows.first + first;
        for (; next < model->vectors && model->support_rows[next] < start + rows.count; next++)
            memcpy((char *)values + (size_t)next * row_bytes,
                   shoal_rows_slice(&rows, model->support_rows[next] - start, 1).values, row_bytes);
    }
    shoal_shared_publish(arena->world, values, before, next - before, row_bytes);
    if (table->type == SHOAL_FLOAT32) {
        model->narrow_vectors = model->vectors;
        model->support_vectors = values;
    } else {
        model->wide_vectors = model->vectors;
        model->support_vectors_float64 = values;
    }
    return shoal_agree(arena->world);
}

static shoal_status keep_sparse(shoal_arena *arena, const shoal_rows *all, shoal_svm_model *model) {
    const int64_t *rows = model->support_rows;
    for (int64_t i = 0; i < model->vectors; i++)
        model->sparse_cells += all->starts[rows[i] + 1] - all->starts[rows[i]];
    model->sparse_bounds = model->vectors + 1;
    int64_t *starts = SHOAL_NEW(arena, int64_t, model->sparse_bounds);
    int32_t *indices = SHOAL_NEW(arena, int32_t, model->sparse_cells);
    double *values = SHOAL_NEW(arena, double, model->sparse_cells);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0, next = 0; i < model->vectors; starts[++i] = next)
        for (int64_t at = all->starts[rows[i]]; at < all->starts[rows[i] + 1]; at++) {
            indices[next] = all->indices[at];
            values[next++] = shoal_value_at(all, at);
        }
    model->sparse_starts = starts;
    model->sparse_indices = indices;
    model->sparse_values = values;
    return SHOAL_OK;
}

shoal_status shoal_keep_support(shoal_arena *arena, const shoal_table *table,
                                const shoal_space *space, const shoal_svm_term *terms,
                                int64_t count, shoal_svm_model *model) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t *places = SHOAL_NEW(scratch, int64_t, table->rows.global);
    int64_t *rows = SHOAL_NEW(arena, int64_t, shoal_min(count, table->rows.global));
    int32_t *vectors = SHOAL_NEW(arena, int32_t, count),
            *machines = SHOAL_NEW(arena, int32_t, count);
    double *coefficients = SHOAL_NEW(arena, double, count);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < count; i++)
        places[terms[i].row]++;
    for (int64_t row = 0, next = 0; row < table->rows.global; row++) {
        const int64_t first = next;
        for (; next < first + places[row]; next++)
            vectors[next] = (int32_t)model->vectors;
        if (next > first)
            rows[model->vectors++] = row;
        places[row] = first;
    }
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = places[terms[i].row]++;
        machines[place] = terms[i].machine;
        coefficients[place] = terms[i].coefficient;
    }
    model->terms = count;
    model->support_rows = rows;
    model->term_vectors = vectors;
    model->term_machines = machines;
    model->term_coefficients = coefficients;
    return table->is_sparse ? keep_sparse(arena, &space->points.rows, model)
                            : keep_dense(arena, table, model);
}

static bool are_sparse_vectors_sound(const shoal_svm_model *model) {
    const int64_t *starts = model->sparse_starts;
    if (model->sparse_bounds != model->vectors + 1 || starts[0] != 0)
        return false;
    for (int64_t i = 0; i < model->vectors; i++) {
        if (starts[i + 1] < starts[i] || starts[i + 1] > model->sparse_cells)
            return false;
        for (int64_t at = starts[i], last = -1; at < starts[i + 1];
             last = model->sparse_indices[at++])
            if (model->sparse_indices[at] <= last || model->sparse_indices[at] >= model->columns)
                return false;
    }
    return true;
}

static bool are_terms_sound(const shoal_svm_model *model) {
    for (int64_t i = 0, last = 0; i < model->terms; last = model->term_vectors[i++])
        if (model->term_vectors[i] < last || model->term_vectors[i] >= model->vectors ||
            model->term_machines[i] < 0 || model->term_machines[i] >= model->machines)
            return false;
    return true;
}

shoal_status shoal_check_svm(shoal_arena *arena, const shoal_table *shape, void *learned) {
    shoal_svm_model *model = learned;
    shoal_world *world = arena->world;
    model->classes = shape->target.categories.count;
    if (model->kernel < 0 || model->kernel > SHOAL_LINEAR || model->gamma <= 0 ||
        model->degree < 1 || model->degree > SHOAL_GREATEST_DEGREE)
        shoal_fail(world, "its kernel, gamma or degree is impossible");
    const int64_t machines = shoal_svm_machines(model->classes);
    const int64_t linear = model->kernel == SHOAL_LINEAR ? machines : 0;
    if (model->machines != machines - linear)
        shoal_fail(world, "its intercepts do not suit its classes");
    if (model->sparse_bounds
            ? !are_sparse_vectors_sound(model)
            : shoal_max(model->narrow_vectors, model->wide_vectors) != model->vectors)
        shoal_fail(world, "its support vectors are incomplete or out of order");
    if (!are_terms_sound(model))
        shoal_fail(world, "a term names no support vector or machine, or is out of order");
    TRY(shoal_agree(world));
    return shoal_affine_check(world, &model->affine, linear);
}
