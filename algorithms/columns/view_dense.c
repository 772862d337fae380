/* Makes a view's dense blocks, a tile of rows at a time. The plain numbers are packed together, so
 * that they fill vectors however few they are and whatever stands between them. */
#include "algorithms/columns/viewer.h"

#include <string.h>

enum { NARROW = 128, ROWS_SIDE_BY_SIDE = 16, TILE_VALUES = 4096 };

/* Numbers that are neighbours both in the source and in the view. */
typedef struct run {
    int64_t from, packed, to, count;
} run;

typedef struct shoal_dense_view {
    run *runs;
    int64_t run_count, numbers;
    shoal_rescaling rescaling;
    int64_t *coded, coded_count; /* the steps that renumber */
    bool has_other_steps;

    int64_t tile_rows;
    char *given, *rescaled; /* a tile's packed numbers */
    char *values;
} dense_view;

static void list_steps(const shoal_viewer *viewer, dense_view *self) {
    const shoal_view_plan *plan = &viewer->plan;
    for (int64_t step = 0; step < plan->count; step++) {
        const int64_t from = plan->steps[step].from, to = viewer->to[step];
        run *last = self->run_count ? &self->runs[self->run_count - 1] : NULL;
        if (from >= 0 && plan->steps[step].renumbered) {
            self->coded[self->coded_count++] = step;
        } else if (!shoal_is_plain_step(plan, step) || viewer->shape.type != viewer->source.type) {
            self->has_other_steps |= from >= 0;
        } else if (last && last->from + last->count == from && last->to + last->count == to) {
            last->count++;
            self->numbers++;
        } else {
            self->runs[self->run_count++] = (run){from, self->numbers++, to, 1};
        }
    }
}

/* Turns an array by step into one by packed number, for a period of the rescaling. */
static const double *pack_terms(const shoal_viewer *viewer, const dense_view *self,
                                const double *by_step) {
    double *terms = SHOAL_NEW(viewer->arena, double, self->rescaling.period);
    for (int64_t i = 0, step = 0; terms && i < self->run_count; i++) {
        const run *own = &self->runs[i];
        while (viewer->to[step] < own->to)
            step++;
        for (int64_t at = own->packed; at < self->rescaling.period; at += self->numbers)
            memcpy(terms + at, by_step + step, (size_t)own->count * sizeof *terms);
    }
    return terms;
}

dense_view *shoal_new_dense_view(const shoal_viewer *viewer) {
    shoal_arena *arena = viewer->arena;
    const shoal_view_plan *plan = &viewer->plan;
    dense_view *self = SHOAL_NEW(arena, dense_view, 1);
    run *runs = SHOAL_RESERVE(arena, run, plan->count);
    int64_t *coded = SHOAL_RESERVE(arena, int64_t, plan->count);
    if (!self || !runs || !coded)
        return NULL;
    *self = (dense_view){.runs = runs, .coded = coded};
    list_steps(viewer, self);
    const int64_t side_by_side = self->numbers < NARROW ? ROWS_SIDE_BY_SIDE : 1;
    self->rescaling.period = side_by_side * self->numbers;
    self->rescaling.fill = pack_terms(viewer, self, plan->fill);
    self->rescaling.centre = pack_terms(viewer, self, plan->centre);
    self->rescaling.spread = pack_terms(viewer, self, plan->spread);
    self->rescaling.takes_logs = plan->takes_logs;
    const int64_t width = viewer->shape.columns;
    const size_t bytes = shoal_type_bytes(viewer->shape.type);
    self->tile_rows = shoal_round_up(shoal_pieces(TILE_VALUES, shoal_max(1, width)), side_by_side);
    self->given = shoal_allocate(arena, self->tile_rows * self->numbers, bytes);
    self->rescaled = shoal_allocate(arena, self->tile_rows * self->numbers, bytes);
    const shoal_partition rows = viewer->source.rows;
    self->values = shoal_allocate(arena, shoal_min(rows.block, rows.local) * width, bytes);
    return self;
}

/* `count` columns of some rows, to rows that are `width` values apart. */
static void copy_columns(shoal_rows rows, int64_t first, int64_t count, char *out, int64_t to,
                         int64_t width) {
    const int64_t bytes = (int64_t)shoal_type_bytes(rows.type);
    shoal_copy_strided(out + to * bytes, width * bytes, (const char *)rows.values + first * bytes,
                       rows.columns * bytes, rows.count, count * bytes);
}

/* Gives false if a value is too large, which the slow way then names. */
static bool rescale_numbers(const dense_view *self, const shoal_rows *rows, char *out,
                            int64_t width) {
    const run *end = self->runs + self->run_count;
    const bool is_packed = self->run_count == 1 && self->numbers == rows->columns;
    shoal_rows packed = {rows->count, self->numbers, rows->type,
                         .values = is_packed ? rows->values : self->given};
    for (const run *own = self->runs; !is_packed && own < end; own++)
        copy_columns(*rows, own->from, own->count, self->given, own->packed, self->numbers);
    const bool stays_packed = self->numbers == width;
    const bool is_sound = SHOAL_KERNELS(rescale)->rescale(&packed, &self->rescaling,
                                                          stays_packed ? out : self->rescaled);
    packed.values = self->rescaled;
    for (const run *own = self->runs; !stays_packed && own < end; own++)
        copy_columns(packed, own->packed, own->count, out, own->to, width);
    return is_sound;
}

static void renumber(shoal_step how, int64_t to, shoal_rows rows, shoal_rows shape, char *out) {
    for (int64_t row = 0; row < rows.count; row++) {
        const shoal_view_cell made =
            shoal_renumber_cell(&how, to, shoal_value_at(&rows, row * rows.columns + how.from));
        shoal_set_value(out, shape.type, row * shape.columns + made.column, made.value);
    }
}

static void convert_each(const shoal_viewer *viewer, const shoal_rows *rows, int64_t first,
                         char *out) {
    for (int64_t row = 0; row < rows->count; row++)
        for (int64_t step = 0; step < viewer->plan.count; step++) {
            const int64_t from = viewer->plan.steps[step].from;
            if (from < 0)
                continue;
            const shoal_view_cell made = shoal_convert_cell(
                viewer, step, shoal_value_at(rows, row * rows->columns + from), first + row);
            shoal_set_value(out, viewer->shape.type, row * viewer->shape.columns + made.column,
                            made.value);
        }
}

shoal_rows shoal_make_dense(const shoal_viewer *viewer, const shoal_rows *rows, int64_t first) {
    const dense_view *self = viewer->dense;
    shoal_rows made = viewer->shape;
    made.count = rows->count;
    made.values = self->values;
    const size_t row_bytes = shoal_dense_row_bytes(&made);
    for (int64_t row = 0; row < rows->count; row += self->tile_rows) {
        const shoal_rows tile =
            shoal_rows_slice(rows, row, shoal_min(self->tile_rows, rows->count - row));
        char *out = self->values + (size_t)row * row_bytes;
        if (self->numbers + self->coded_count < made.columns)
            memset(out, 0, (size_t)tile.count * row_bytes);
        if (self->has_other_steps || !rescale_numbers(self, &tile, out, made.columns)) {
            convert_each(viewer, &tile, first + row, out);
            continue;
        }
        for (const int64_t *step = self->coded; step < self->coded + self->coded_count; step++)
            renumber(viewer->plan.steps[*step], viewer->to[*step], tile, made, out);
    }
    return made;
}
