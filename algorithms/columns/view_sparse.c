/* Makes a view's sparse blocks, in time that grows with the values that they store. */
#include "algorithms/columns/viewer.h"

#include <math.h>
#include <stdlib.h>

/* What becomes of a source column. */
typedef struct fate {
    double spread;
    int32_t step, to; /* -1 if it is left out */
} fate;

typedef struct shoal_sparse_view {
    fate *fates;
    int64_t *visited; /* the source columns whose zero is not a zero in the view, rising */
    int64_t visited_count;
    bool keeps_order;
    int64_t tail; /* the columns from here on, such as words, are only moved and divided */

    int64_t value_room, index_room, used;
    void *values;
    int64_t *starts;
    int32_t *indices;
} sparse_view;

sparse_view *shoal_new_sparse_view(const shoal_viewer *viewer) {
    const shoal_view_plan *plan = &viewer->plan;
    const int64_t columns = viewer->source.columns;
    sparse_view *self = SHOAL_NEW(viewer->arena, sparse_view, 1);
    fate *fates = SHOAL_NEW(viewer->arena, fate, columns);
    int64_t *visited = SHOAL_NEW(viewer->arena, int64_t, columns);
    if (!self || !fates || !visited)
        return NULL;
    *self =
        (sparse_view){fates, visited, .keeps_order = true,
                      .starts = SHOAL_NEW(viewer->arena, int64_t, viewer->source.rows.block + 1)};
    for (int64_t column = 0; column < columns; column++)
        fates[column] = (fate){1, -1, -1};
    for (int32_t step = 0; step < plan->count; step++)
        if (plan->steps[step].from >= 0)
            fates[plan->steps[step].from] =
                (fate){plan->spread[step], step, (int32_t)viewer->to[step]};
    for (int64_t column = 0, last = -1; column < columns; column++) {
        const int64_t step = fates[column].step;
        if (step < 0)
            continue;
        self->keeps_order &= step > last;
        last = step;
        const bool is_visited =
            !viewer->source.is_sparse || shoal_convert_cell(viewer, step, 0, 0).value != 0;
        if (is_visited)
            visited[self->visited_count++] = column;
        if (is_visited || !self->keeps_order || !shoal_is_plain_step(plan, step))
            self->tail = column + 1;
    }
    return self;
}

static int by_column(const void *a, const void *b) {
    return (int)(((const shoal_view_cell *)a)->column - ((const shoal_view_cell *)b)->column);
}

/* Merges a row's stored values up to `end` with the columns that are always visited. */
static void add_head(const shoal_viewer *viewer, const shoal_rows *row, int64_t end,
                     int64_t local_row, shoal_view_cell *cells) {
    sparse_view *self = viewer->sparse;
    int64_t at = row->starts ? row->starts[0] : 0;
    int64_t count = 0;
    for (int64_t next = 0; at < end || next < self->visited_count;) {
        const int64_t stored = at < end ? row->indices[at] : INT64_MAX;
        const int64_t from =
            shoal_min(stored, next < self->visited_count ? self->visited[next] : INT64_MAX);
        next += next < self->visited_count && self->visited[next] == from;
        const double x = !row->starts     ? shoal_value_at(row, from)
                         : stored == from ? shoal_value_at(row, at++)
                                          : 0;
        if (self->fates[from].step >= 0) {
            cells[count] = shoal_convert_cell(viewer, self->fates[from].step, x, local_row);
            count += cells[count].value != 0;
        }
    }
    if (!self->keeps_order)
        qsort(cells, (size_t)count, sizeof *cells, by_column);
    for (int64_t i = 0; i < count; i++, self->used++) {
        self->indices[self->used] = (int32_t)cells[i].column;
        shoal_set_value(self->values, viewer->shape.type, self->used, cells[i].value);
    }
}

/* A row's stored values from `first` on. */
static void add_tail(const shoal_viewer *viewer, shoal_rows row, int64_t first, int64_t local_row,
                     double *numbers) {
    const sparse_view self = *viewer->sparse;
    const shoal_type type = viewer->shape.type;
    const int64_t count = row.starts[1] - first;
    for (int64_t i = 0; i < count; i++)
        numbers[i] = shoal_value_at(&row, first + i);
    if (viewer->plan.takes_logs)
        SHOAL_KERNELS(rescale)->take_logs(numbers, count);
    int64_t used = self.used;
    for (int64_t i = 0; i < count; i++) {
        const fate own = self.fates[row.indices[first + i]];
        if (own.step < 0)
            continue;
        double x = numbers[i] / own.spread;
        if (!(fabs(x) <= shoal_largest_of(type))) /* a gap, or a fault */
            x = shoal_convert_cell(viewer, own.step, shoal_value_at(&row, first + i), local_row)
                    .value;
        self.indices[used] = own.to;
        shoal_set_value(self.values, type, used, x);
        used += x != 0;
    }
    viewer->sparse->used = used;
}

static bool make_room(const shoal_viewer *viewer, const shoal_rows *rows) {
    sparse_view *self = viewer->sparse;
    const int64_t most = rows->count * self->visited_count +
                         (rows->starts ? rows->starts[rows->count] - rows->starts[0] : 0);
    return shoal_make_room(viewer->arena, &self->values, &self->value_room, most + 1,
                           shoal_type_bytes(viewer->shape.type)) &&
           SHOAL_MAKE_ROOM(viewer->arena, self->indices, self->index_room, most + 1);
}

shoal_rows shoal_make_sparse(const shoal_viewer *viewer, const shoal_rows *rows, int64_t first) {
    SHOAL_SCRATCH(scratch, viewer->arena->world);
    sparse_view *self = viewer->sparse;
    int64_t longest = 0;
    for (int64_t row = 0; rows->starts && row < rows->count; row++)
        longest = shoal_max(longest, rows->starts[row + 1] - rows->starts[row]);
    shoal_view_cell *cells = SHOAL_NEW(scratch, shoal_view_cell, longest + self->visited_count);
    double *numbers = SHOAL_NEW(scratch, double, longest);
    const bool has_room = make_room(viewer, rows) && cells && numbers;
    self->used = 0;
    for (int64_t at = 0; at < rows->count; self->starts[++at] = self->used) {
        if (!has_room)
            continue;
        const shoal_rows row = shoal_rows_slice(rows, at, 1);
        int64_t tail = row.starts ? row.starts[0] : 0;
        while (row.starts && tail < row.starts[1] && row.indices[tail] < self->tail)
            tail++;
        add_head(viewer, &row, tail, first + at, cells);
        if (row.starts)
            add_tail(viewer, row, tail, first + at, numbers);
    }
    return (shoal_rows){rows->count,  viewer->shape.columns, viewer->shape.type,
                        self->values, self->starts,          self->indices};
}
