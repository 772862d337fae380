#include "algorithms/embedding/graph/cells.h"

#include "algorithms/distances/grouping.h"
#include "algorithms/embedding/graph/method.h"
#include "algorithms/kernels/columns/rows.h"
#include "algorithms/kernels/distances/sift.h"
#include "algorithms/kernels/embedding/probing.h"
#include "mpi/random.h"
#include "mpi/shared.h"

#include <string.h>

enum {
    LEAST_CELL = 192,
    MOST_CELLS = 1 << 15,
    SAMPLED_PER_CELL = 24,
    LLOYD_STEPS = 3,
    TYPICAL_ROWS = 31,
    TILE = SHOAL_SIFTED_QUERIES,
};

void shoal_locate_row(const shoal_cells *cells, const shoal_rows *rows, int64_t row, int64_t spot) {
    SHOAL_KERNELS(probing)->locate(rows, row, cells->origin, cells->scale,
                                   cells->spots + spot * cells->stride);
    SHOAL_KERNELS(sift)->confine(cells->spots + spot * cells->stride, cells->stride);
}

void shoal_score_cells(const shoal_cells *cells, int64_t spots) {
    SHOAL_KERNELS(tiles)->encode(cells->spots, spots, cells->stride, &cells->spot_codes);
    SHOAL_KERNELS(sift)->score(&cells->spot_codes, spots, &cells->centre_panels, cells->padded,
                               cells->scores);
}

void shoal_find_homes(const shoal_cells *cells, int64_t spots, int32_t *homes) {
    const shoal_probing_kernels *kernels = SHOAL_KERNELS(probing);
    shoal_score_cells(cells, spots);
    for (int64_t spot = 0; spot < spots; spot++) {
        const float *scores = cells->scores + spot * cells->padded;
        kernels->list_between(scores, cells->padded, -INFINITY,
                              kernels->least_above(scores, cells->padded, -INFINITY),
                              cells->listed);
        homes[spot] = cells->listed[0];
    }
}

void shoal_encode_gaps(const shoal_cells *cells, const uint16_t *spots, int64_t count,
                       int64_t cell) {
    const shoal_probing_kernels *kernels = SHOAL_KERNELS(probing);
    const int64_t stride = cells->stride;
    for (int64_t first = 0; first < count; first += TILE) {
        const int64_t some = shoal_min(TILE, count - first);
        const shoal_codes codes = shoal_codes_from(cells->gap_codes, first);
        for (int64_t i = 0; i < some; i++)
            kernels->subtract(cells->spots + spots[first + i] * stride,
                              cells->centres + cell * stride, stride, cells->gaps + i * stride);
        if (cells->largest_byte)
            kernels->encode_bytes(cells->gaps, some, stride, cells->largest_byte, &codes);
        else
            SHOAL_KERNELS(tiles)->encode(cells->gaps, some, stride, &codes);
    }
}

static shoal_status share_points(shoal_arena *arena, const shoal_graph_task *task,
                                 shoal_rows *all) {
    const shoal_rows *own = &task->points;
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_prepared unit = shoal_new_prepared(
        scratch, (shoal_row_form){own->columns, own->type, .is_angular = task->is_cosine}, 1, 0);
    *all = (shoal_rows){task->share.global, unit.rows.columns,
                        .type = task->is_cosine ? SHOAL_FLOAT32 : own->type};
    const size_t bytes = shoal_dense_row_bytes(all);
    char *values = shoal_new_shared(arena, all->count, bytes);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < own->count; row++) {
        void *to = values + (size_t)(task->share.first + row) * bytes;
        unit.rows.count = 0;
        shoal_prepare_rows(&unit, own, row, 1);
        if (task->is_cosine)
            SHOAL_KERNELS(rows)->narrow(&unit.rows, NULL, to, all->columns);
        else
            memcpy(to, unit.values, bytes);
    }
    shoal_shared_publish(arena->world, values, task->share.first, own->count, bytes);
    all->values = values;
    return SHOAL_OK;
}

/* Medians, so that outliers move neither the origin nor the unit. */
static void choose_frame(shoal_arena *arena, shoal_cells *self) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t columns = self->points.columns;
    double *some = SHOAL_NEW(scratch, double, TYPICAL_ROWS *columns), reaches[TYPICAL_ROWS];
    for (int64_t i = 0; some && i < TYPICAL_ROWS; i++) {
        const shoal_rows row =
            shoal_rows_slice(&self->points, i * self->points.count / TYPICAL_ROWS, 1);
        SHOAL_KERNELS(rows)->widen(&row, NULL, some + i * columns, columns);
    }
    self->origin = some ? shoal_new_coder(arena, some, TYPICAL_ROWS, columns).origin : NULL;
    int64_t apart = 0;
    for (int64_t i = 0; self->origin && i < TYPICAL_ROWS; i++) {
        reaches[apart] = 0;
        for (int64_t at = 0; at < columns; at++)
            reaches[apart] = fmax(reaches[apart], fabs(some[i * columns + at] - self->origin[at]));
        apart += isnormal(reaches[apart]) != 0;
    }
    self->scale = apart ? 1 / shoal_middle_value(reaches, apart) : 1;
}

static void allocate(shoal_arena *arena, shoal_cells *self) {
    const int64_t columns = self->points.columns, points = self->points.count;
    const int64_t stride = self->stride = shoal_round_up(columns, SHOAL_PANEL);
    self->count =
        shoal_min(shoal_min(points / LEAST_CELL, 2 * (int64_t)sqrt((double)points)), MOST_CELLS);
    self->padded = shoal_round_up(self->count, SHOAL_SIFTED_POINTS);
    self->centres = SHOAL_NEW(arena, float, self->count *stride);
    self->centre_panels = shoal_new_panels(arena, self->padded, columns);
    self->starts = SHOAL_NEW(arena, int64_t, self->count + 1);
    self->sizes = SHOAL_NEW(arena, int64_t, self->count);
    self->spots = SHOAL_NEW(arena, float, SHOAL_CELL_BATCH *stride);
    self->scores = SHOAL_NEW(arena, float, SHOAL_CELL_BATCH * self->padded);
    self->gaps = SHOAL_NEW(arena, float, TILE *stride);
    self->spot_codes = shoal_new_codes(arena, SHOAL_CELL_BATCH, columns);
    self->gap_codes = shoal_new_codes(arena, SHOAL_CELL_BATCH, stride);
    self->gap_codes.pairs = shoal_pieces(columns, self->largest_byte ? 4 : 2);
    self->listed = SHOAL_NEW(arena, uint16_t, self->padded + SHOAL_PANEL);
    self->homes = SHOAL_NEW_SHARED(arena, int32_t, points);
}

/* Orders the centres so that near ones are together, and codes them. */
static void set_centres(shoal_world *world, shoal_cells *self, const double *means, int32_t *order,
                        bool are_final) {
    for (int32_t cell = 0; cell < self->count; cell++)
        order[cell] = cell;
    if (are_final)
        shoal_group_points(world, means, self->count, self->stride, 2, order);
    for (int64_t cell = 0; cell < self->count; cell++) {
        float *centre = self->centres + cell * self->stride;
        for (int64_t at = 0; at < self->stride; at++)
            centre[at] = (float)means[order[cell] * self->stride + at];
        SHOAL_KERNELS(tiles)->encode(centre, 1, self->stride, &self->spot_codes);
        shoal_place_code(shoal_code_at(&self->spot_codes, 0), cell, &self->centre_panels);
    }
    for (int64_t cell = self->count; cell < self->padded; cell++)
        self->centre_panels.squared_lengths[cell] = INFINITY;
}

/* Collective. Sets the first `count` homes: those of the listed points, or else of all. */
static void assign(shoal_world *world, const shoal_cells *self, const int64_t *listed,
                   int64_t count) {
    const shoal_partition own = shoal_own_partition(world, count);
    shoal_shared_barrier(world);
    for (int64_t first = own.first; first < own.first + own.local; first += 4 * (int64_t)TILE) {
        const int64_t some = shoal_min(4 * (int64_t)TILE, own.first + own.local - first);
        for (int64_t i = 0; i < some; i++)
            shoal_locate_row(self, &self->points, listed ? listed[first + i] : first + i, i);
        shoal_find_homes(self, some, self->homes + first);
    }
    shoal_shared_publish(world, self->homes, own.first, own.local, sizeof *self->homes);
}

/* An empty cell's mean stays. NULL homes give each cell one point. */
static void average(const shoal_cells *self, const int64_t *sample, int64_t count,
                    const int32_t *homes, double *means) {
    memset(self->sizes, 0, (size_t)self->count * sizeof *self->sizes);
    for (int64_t i = 0; i < count; i++) {
        const int64_t cell = homes ? homes[i] : i;
        const double share = 1 / (double)++self->sizes[cell];
        double *mean = means + cell * self->stride;
        shoal_locate_row(self, &self->points, sample[i], 0);
        for (int64_t at = 0; at < self->stride; at++)
            mean[at] = mean[at] * (1 - share) + (double)self->spots[at] * share;
    }
}

static shoal_status find_centres(shoal_world *world, shoal_cells *self, uint64_t seed) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t count = self->count * SAMPLED_PER_CELL;
    int64_t *sample = SHOAL_NEW(scratch, int64_t, count);
    int32_t *order = SHOAL_NEW(scratch, int32_t, self->count);
    double *means = SHOAL_NEW(scratch, double, self->count * self->stride);
    TRY(shoal_agree(world));
    shoal_random random = shoal_random_stream(seed, SHOAL_FOR_CELLS, 0);
    for (int64_t i = 0; i < count; i++)
        sample[i] = shoal_random_below(&random, self->points.count);
    average(self, sample, self->count, NULL, means);
    for (int step = 0; step < LLOYD_STEPS; step++) {
        set_centres(world, self, means, order, false);
        assign(world, self, sample, count);
        average(self, sample, count, self->homes, means);
    }
    set_centres(world, self, means, order, true);
    return shoal_agree(world);
}

static void encode_cell(shoal_cells *self, int64_t cell) {
    uint16_t spots[TILE];
    const int64_t end = self->starts[cell] + self->sizes[cell];
    for (int64_t first = self->starts[cell]; first < end; first += TILE) {
        const int64_t some = shoal_min(TILE, end - first);
        for (int64_t i = 0; i < some; i++)
            shoal_locate_row(self, &self->points, self->point_at[first + i],
                             spots[i] = (uint16_t)i);
        shoal_encode_gaps(self, spots, some, cell);
        for (int64_t i = 0; i < some; i++) {
            shoal_code *code = shoal_code_at(&self->gap_codes, i);
            for (int64_t pair = 0; self->largest_byte && pair < self->gap_codes.pairs; pair++)
                code->pairs[pair] ^= SHOAL_RAISED_BYTES;
            shoal_place_code(code, first + i, &self->panels);
        }
    }
    for (int64_t place = end; place < self->starts[cell + 1]; place++)
        self->panels.squared_lengths[place] = INFINITY;
}

/* Each node makes its own panels, and its ranks take the cells in turn. */
static shoal_status fill_cells(shoal_arena *arena, shoal_cells *self) {
    shoal_world *world = arena->world;
    const size_t size_bytes = (size_t)self->count * sizeof *self->sizes;
    memset(self->sizes, 0, size_bytes);
    for (int64_t point = 0; point < self->points.count; point++)
        self->sizes[self->homes[point]]++;
    for (int64_t cell = 0; cell < self->count; cell++)
        self->starts[cell + 1] =
            self->starts[cell] + shoal_round_up(self->sizes[cell], SHOAL_SIFTED_POINTS);
    const int64_t places = self->starts[self->count];
    if (places > INT32_MAX)
        shoal_fail(world, "%" PRId64 " rows are too many to search", self->points.count);
    TRY(shoal_agree(world));
    self->point_at = SHOAL_NEW_SHARED(arena, int32_t, places);
    self->panels.codes.pairs = self->gap_codes.pairs;
    self->panels.pairs = SHOAL_NEW_SHARED(arena, int32_t, places * self->gap_codes.pairs);
    self->panels.steps = SHOAL_NEW_SHARED(arena, float, places);
    self->panels.squared_lengths = SHOAL_NEW_SHARED(arena, float, places);
    TRY(shoal_agree(world));
    memset(self->sizes, 0, size_bytes);
    for (int32_t point = 0; point < self->points.count; point++) {
        const int32_t cell = self->homes[point];
        const int64_t place = self->starts[cell] + self->sizes[cell]++;
        if (cell % world->node_size == world->node_rank)
            self->point_at[place] = point;
    }
    for (int64_t cell = world->node_rank; cell < self->count; cell += world->node_size)
        encode_cell(self, cell);
    shoal_shared_barrier(world);
    return SHOAL_OK;
}

shoal_status shoal_new_cells(shoal_arena *arena, const shoal_graph_task *task, int32_t largest_byte,
                             shoal_cells *cells) {
    *cells = (shoal_cells){.largest_byte = largest_byte};
    TRY(share_points(arena, task, &cells->points));
    choose_frame(arena, cells);
    allocate(arena, cells);
    TRY(shoal_agree(arena->world));
    TRY(find_centres(arena->world, cells, task->seed));
    assign(arena->world, cells, NULL, cells->points.count);
    return fill_cells(arena, cells);
}
