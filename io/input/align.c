#include "io/input/align.h"

#include "algorithms/columns/names.h"
#include "algorithms/columns/view.h"

#include <string.h>

static shoal_status unite(shoal_arena *arena, const shoal_list *all, shoal_labels *united) {
    const shoal_labels own = {arena->world->rank == 0 ? all->count : 0, .text = all->items};
    return shoal_unite_labels(arena, &own, united);
}

static void append_labels(shoal_arena *arena, shoal_list *list, const shoal_labels *labels) {
    for (int64_t i = 0; i < labels->count; i++)
        shoal_append(arena, list, labels->text[i]);
}

/* The widest part's columns, and then the words of all. */
static shoal_status unite_columns(shoal_arena *arena, const shoal_table *parts, int64_t count,
                                  shoal_table *shape) {
    SHOAL_SCRATCH(scratch, arena->world);
    *shape = parts[0];
    shoal_list all = {0};
    for (const shoal_table *part = parts; part < parts + count; part++) {
        if (part->is_sparse && part->columns > shape->columns && !part->column[0].name)
            *shape = *part;
        for (int64_t column = shoal_count_plain_columns(part); column < part->columns; column++)
            shoal_append(scratch, &all, part->column[column].name);
    }
    shoal_labels words;
    TRY(unite(arena, &all, &words));
    const int64_t plain = shoal_count_plain_columns(shape);
    shoal_column *columns = SHOAL_NEW(arena, shoal_column, plain + words.count);
    TRY(shoal_agree(arena->world));
    memcpy(columns, shape->column, (size_t)plain * sizeof *columns);
    for (int64_t word = 0; word < words.count; word++)
        columns[plain + word] = (shoal_column){words.text[word], .is_word = true};
    shape->column = columns;
    shape->columns = plain + words.count;
    return SHOAL_OK;
}

static shoal_status locate(shoal_arena *arena, const shoal_list *paths, const shoal_table *parts,
                           const shoal_table *shape, int64_t **positions) {
    for (int64_t i = 0; i < paths->count; i++) {
        const shoal_table *part = &parts[i];
        positions[i] = shoal_locate_columns(arena, shape, part, paths->items[i]);
        if (shoal_count_plain_columns(part) > shoal_count_plain_columns(shape))
            shoal_locate_columns(arena, part, shape, paths->items[0]); /* names the extra one */
        if (shoal_has_target(part) != shoal_has_target(parts) || !part->weights != !parts->weights)
            shoal_fail(arena->world, "only one of %s and %s has %s", paths->items[0],
                       paths->items[i], !part->weights != !parts->weights ? "weights" : "a target");
    }
    return shoal_agree(arena->world);
}

shoal_status shoal_list_mixed_columns(shoal_arena *arena, const shoal_list *paths,
                                      const shoal_table *parts, shoal_list *names) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table shape;
    int64_t **positions = SHOAL_NEW(scratch, int64_t *, paths->count);
    const shoal_column **found = SHOAL_NEW(scratch, const shoal_column *, paths->count);
    TRY(unite_columns(scratch, parts, paths->count, &shape));
    TRY(locate(scratch, paths, parts, &shape, positions));
    for (int64_t column = -1; column < shape.columns; column++) { /* the target first */
        bool has_categories = false;
        for (int64_t i = 0; i < paths->count; i++) {
            const int64_t at = column < 0 ? -1 : positions[i][column];
            found[i] = column < 0 ? &parts[i].target : at < 0 ? NULL : &parts[i].column[at];
            has_categories |= found[i] && found[i]->categories.count;
        }
        for (int64_t i = 0; has_categories && i < paths->count; i++)
            if (found[i] && !found[i]->categories.text)
                shoal_append(arena, &names[i],
                             found[i]->name ? found[i]->name
                                            : shoal_format(arena, "%" PRId64, column + 1));
    }
    return shoal_agree(arena->world);
}

static shoal_status align_classes(shoal_arena *arena, shoal_table *parts, int64_t count) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_list all = {0};
    for (int64_t i = 0; i < count; i++)
        append_labels(scratch, &all, &parts[i].target.categories);
    shoal_labels classes;
    TRY(unite(arena, &all, &classes));
    for (shoal_table *part = parts; part < parts + count; part++) {
        const int32_t *renumbered = shoal_match_labels(scratch, &part->target.categories, &classes);
        int32_t *labels = SHOAL_NEW(arena, int32_t, part->rows.local);
        TRY(shoal_agree(arena->world));
        for (int64_t row = 0; row < part->rows.local; row++)
            labels[row] = part->labels[row] < 0 ? -1 : renumbered[part->labels[row]];
        part->labels = labels;
        part->target = (shoal_column){parts->target.name, .categories = classes};
    }
    return SHOAL_OK;
}

static shoal_status unite_categories(shoal_arena *arena, const shoal_table *parts, int64_t count,
                                     int64_t *const *positions, shoal_table *shape) {
    shoal_column *columns = SHOAL_NEW(arena, shoal_column, shape->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < shape->columns; column++) {
        SHOAL_SCRATCH(scratch, arena->world);
        columns[column] = shape->column[column];
        if (!columns[column].categories.text)
            continue;
        shoal_list all = {0};
        for (int64_t i = 0; i < count; i++)
            if (positions[i][column] >= 0)
                append_labels(scratch, &all, &parts[i].column[positions[i][column]].categories);
        TRY(unite(arena, &all, &columns[column].categories));
    }
    shape->column = columns;
    return SHOAL_OK;
}

shoal_status shoal_align_parts(shoal_arena *arena, const shoal_list *paths, shoal_table *parts) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table shape;
    int64_t **positions = SHOAL_NEW(scratch, int64_t *, paths->count);
    TRY(unite_columns(arena, parts, paths->count, &shape));
    TRY(locate(scratch, paths, parts, &shape, positions));
    TRY(unite_categories(arena, parts, paths->count, positions, &shape));
    if (parts->labels)
        TRY(align_classes(arena, parts, paths->count));
    shoal_view_plan plan = {.count = shape.columns, .column = shape.column};
    for (int64_t i = 0; i < paths->count; i++) {
        plan.is_sparse |= parts[i].is_sparse;
        plan.is_float64 |= parts[i].type == SHOAL_FLOAT64;
    }
    for (int64_t i = 0; i < paths->count; i++) {
        shoal_step *steps = SHOAL_NEW(arena, shoal_step, shape.columns);
        for (int64_t column = 0; steps && column < shape.columns; column++) {
            const int64_t from = steps[column].from = positions[i][column];
            if (from >= 0 && shape.column[column].categories.count)
                steps[column].renumbered = shoal_match_labels(
                    arena, &parts[i].column[from].categories, &shape.column[column].categories);
        }
        plan.steps = steps;
        TRY(shoal_view(arena, &parts[i], &plan, &parts[i]));
        shoal_table unchanged; /* its rows can be used where they lie */
        if (shoal_find_unfilled(&parts[i], &unchanged))
            parts[i].source = unchanged.source;
        parts[i].is_unnamed = shape.is_unnamed;
    }
    return SHOAL_OK;
}
