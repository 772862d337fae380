/* A query visits its nearest cell, and then those whose centres are little farther, measured by the
 * radius of what it has found. So a query deep in a cell visits few. Queries of one cell go
 * together, and meet each cell as a tile of products. The best few are then measured exactly. */
#include "algorithms/embedding/graph/cells.h"
#include "algorithms/embedding/graph/method.h"
#include "algorithms/embedding/graph/shortlist.h"
#include "algorithms/kernels/columns/rows.h"
#include "algorithms/kernels/distances/pairs.h"
#include "algorithms/kernels/distances/sift.h"
#include "algorithms/kernels/embedding/probing.h"
#include "mpi/sort.h"
#include "mpi/stop.h"

enum {
    BATCH = SHOAL_CELL_BATCH,
    TILE = SHOAL_SIFTED_QUERIES,
    STRETCH = 256, /* points between two looks at a shortlist */
    MOST_BYTE_COLUMNS = 1 << 15,
};

/* At effort 1, a centre's square may exceed the nearest one's by these shares of the squared
 * radius. The first round shrinks the radius for the second. */
static const double round_reaches[] = {0.15, 0.4};

typedef struct searcher {
    shoal_world *world;
    shoal_graph_task task;
    shoal_cells cells;
    int64_t wanted; /* candidates, which allows for the error of the codes */

    shoal_rows queries; /* the batch, in the form of the cells' points */
    float *units;       /* its values, for the cosine */
    shoal_shortlist *lists;
    float nearest[BATCH], visited[BATCH]; /* scores: the least, and the greatest so far */
    uint16_t *visitors;                   /* cell x BATCH */
    int32_t *visitor_counts;
    shoal_ranking ranking;

    /* By visitor of one cell. */
    float lengths[BATCH], limits[BATCH];
    uint16_t open[BATCH + TILE]; /* those that go on to the next stretch */
    shoal_candidate found[TILE * STRETCH];
} searcher;

static shoal_status create(shoal_arena *arena, const shoal_graph_task *task, int32_t largest_byte,
                           void **index) {
    searcher *self = *index = SHOAL_NEW(arena, searcher, 1);
    TRY(shoal_agree(arena->world));
    TRY(shoal_new_cells(arena, task, largest_byte, &self->cells));
    self->world = arena->world;
    self->task = *task;
    self->wanted = task->k + task->k / 32 + 2;
    self->units = SHOAL_NEW(arena, float, task->is_cosine ? BATCH * self->cells.stride : 0);
    self->lists = shoal_new_shortlists(arena, BATCH, 2 * self->wanted + STRETCH);
    self->visitors = SHOAL_NEW(arena, uint16_t, self->cells.count * BATCH);
    self->visitor_counts = SHOAL_NEW(arena, int32_t, self->cells.count);
    self->ranking = shoal_new_ranking(arena, 2 * self->wanted);
    return shoal_agree(arena->world);
}

static shoal_status create_coarse(shoal_arena *arena, const shoal_graph_task *task, void **index) {
    int32_t largest_byte =
        task->points.columns <= MOST_BYTE_COLUMNS ? SHOAL_KERNELS(sift)->largest_byte() : 0;
    SHOAL_ALLREDUCE(arena->world, &largest_byte, 1, SHOAL_LEAST);
    return create(arena, task, largest_byte, index);
}

static shoal_status create_fine(shoal_arena *arena, const shoal_graph_task *task, void **index) {
    return create(arena, task, 0, index);
}

/* Ties with the bar stay out. A bar within rounding of 0 cannot be bettered, so thousands of equal
 * rows cost no more than a few. */
static float limit_for(const shoal_shortlist *list, float squared_length) {
    return list->bar > 0x1p-20F * squared_length
               ? list->bar * (1 - 0x1p-18F) - squared_length * (1 + 0x1p-22F)
               : -INFINITY;
}

/* The listed codes, which are of the cell's visitors, meet a stretch of its points. */
static void meet(searcher *self, const uint16_t *visitors, shoal_row_list open, int64_t first,
                 int64_t count) {
    const shoal_cells *cells = &self->cells;
    const shoal_sift_kernels *kernels = SHOAL_KERNELS(sift);
    for (int64_t at = 0; at < open.count; at += TILE) {
        const shoal_row_list tile = {open.codes, open.rows + at, shoal_min(TILE, open.count - at)};
        const int64_t found = kernels->sift(&tile, self->limits, &cells->panels,
                                            cells->largest_byte > 0, first, count, self->found);
        for (const shoal_candidate *next = self->found; next < self->found + found; next++) {
            const int32_t code = next->query;
            shoal_add_candidate(self->lists + visitors[code], next->score + self->lengths[code],
                                cells->point_at[next->place]);
        }
    }
}

static void visit(searcher *self, int64_t cell, int64_t stretch) {
    const shoal_cells *cells = &self->cells;
    const uint16_t *visitors = self->visitors + cell * BATCH;
    shoal_row_list open = {cells->gap_codes, self->open, self->visitor_counts[cell]};
    shoal_encode_gaps(cells, visitors, open.count, cell);
    for (int64_t code = 0; code < open.count; code++) {
        const shoal_shortlist *list = self->lists + visitors[code];
        open.rows[code] = (uint16_t)code;
        self->lengths[code] = shoal_code_at(&open.codes, code)->squared_length;
        self->limits[code] = limit_for(list, self->lengths[code]);
    }
    const int64_t end = cells->starts[cell] + cells->sizes[cell];
    for (int64_t first = cells->starts[cell]; first < end && open.count > 0;
         first += stretch, stretch = STRETCH) {
        meet(self, visitors, open, first, shoal_min(stretch, end - first));
        const int64_t count = open.count;
        open.count = 0;
        for (int64_t i = 0; i < count; i++) {
            const uint16_t code = open.rows[open.count] = open.rows[i];
            shoal_shortlist *list = self->lists + visitors[code];
            if (list->count >= 2 * self->wanted) {
                shoal_cut_shortlist(list, self->wanted);
                self->limits[code] = limit_for(list, self->lengths[code]);
            }
            open.count += self->limits[code] > -INFINITY;
        }
    }
}

/* Books visits to the cells whose scores are up to `ceiling`. Gives how many points they have. */
static int64_t book(searcher *self, int64_t query, float ceiling) {
    const shoal_cells *cells = &self->cells;
    if (ceiling <= self->visited[query])
        return 0;
    const int64_t count =
        SHOAL_KERNELS(probing)->list_between(cells->scores + query * cells->padded, cells->padded,
                                             self->visited[query], ceiling, cells->listed);
    self->visited[query] = ceiling;
    int64_t points = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t cell = cells->listed[i];
        self->visitors[cell * BATCH + self->visitor_counts[cell]++] = (uint16_t)query;
        points += cells->sizes[cell];
    }
    return points;
}

static void make_visits(searcher *self, int64_t first_stretch) {
    for (int64_t cell = 0; cell < self->cells.count; cell++) {
        if (self->visitor_counts[cell] > 0 && self->cells.sizes[cell] > 0)
            visit(self, cell, first_stretch);
        self->visitor_counts[cell] = 0;
    }
    for (int64_t query = 0; query < self->queries.count; query++)
        shoal_cut_shortlist(self->lists + query, self->wanted);
}

static void fill_shortlists(searcher *self, double effort) {
    const shoal_cells *cells = &self->cells;
    shoal_score_cells(cells, self->queries.count);
    for (int64_t query = 0; query < self->queries.count; query++) {
        shoal_empty_shortlist(self->lists + query);
        self->visited[query] = -INFINITY;
        for (int64_t points = 0; points < self->wanted;) {
            const float next = SHOAL_KERNELS(probing)->least_above(
                cells->scores + query * cells->padded, cells->padded, self->visited[query]);
            self->nearest[query] = points ? self->nearest[query] : next;
            points += book(self, query, next);
        }
    }
    make_visits(self, SHOAL_SIFTED_POINTS); /* with no bar yet, every point is a candidate */
    for (int round = 0; round < SHOAL_COUNT(round_reaches); round++) {
        const float reach = (float)(effort * round_reaches[round]);
        for (int64_t query = 0; query < self->queries.count; query++)
            book(self, query, self->nearest[query] + reach * self->lists[query].bar);
        make_visits(self, STRETCH);
    }
}

/* Float32 rows need float64 arithmetic only for squares near the ends of their range. */
static const shoal_neighbor *measure(const searcher *self, int64_t query) {
    const shoal_rows *queries = &self->queries, *points = &self->cells.points;
    const shoal_shortlist *list = self->lists + query;
    double *squares = self->ranking.squares;
    const bool is_narrow = queries->type == SHOAL_FLOAT32 && points->type == SHOAL_FLOAT32 &&
                           points->columns >= SHOAL_PANEL;
    if (is_narrow)
        SHOAL_KERNELS(probing)->measure((const float *)queries->values + query * queries->columns,
                                        points, list->rows, list->count, squares);
    for (int64_t i = 0; i < list->count; i++)
        if (!is_narrow || squares[i] < 0x1p-100 || isinf(squares[i]))
            squares[i] = SHOAL_KERNELS(pairs)->square_within(queries, query, points, list->rows[i],
                                                             INFINITY);
    return shoal_rank_shortlist(&self->ranking, list);
}

static void load(searcher *self, shoal_prepared *batch, const shoal_rows *rows,
                 const shoal_pair *order, int64_t count) {
    batch->rows.count = 0;
    for (int64_t i = 0; i < count; i++)
        shoal_prepare_rows(batch, rows, order[i].value, 1);
    self->queries = batch->rows;
    if (self->task.is_cosine) {
        SHOAL_KERNELS(rows)->narrow(&batch->rows, NULL, self->units, batch->rows.columns);
        self->queries.type = SHOAL_FLOAT32;
        self->queries.values = self->units;
    }
    for (int64_t i = 0; i < count; i++)
        shoal_locate_row(&self->cells, &self->queries, i, i);
}

static void search(void *index, const shoal_rows *queries, double effort, shoal_list_taker taker) {
    searcher *self = index;
    const shoal_rows *rows = queries ? queries : &self->task.points;
    SHOAL_SCRATCH(scratch, self->world);
    const shoal_row_form form = {rows->columns, rows->type, false, self->task.is_cosine, true};
    shoal_prepared batch = shoal_new_prepared(scratch, form, BATCH, 0);
    shoal_pair *order = SHOAL_NEW(scratch, shoal_pair, 2 * rows->count);
    if (shoal_has_failed(self->world))
        return;
    for (int64_t row = 0; row < rows->count; row++)
        order[row] = (shoal_pair){
            queries ? 0 : (uint64_t)self->cells.homes[self->task.share.first + row], row};
    for (int64_t first = 0; queries && rows->count > BATCH && first < rows->count; first += BATCH) {
        int32_t homes[BATCH];
        load(self, &batch, rows, order + first, shoal_min(BATCH, rows->count - first));
        shoal_find_homes(&self->cells, self->queries.count, homes);
        for (int64_t i = 0; i < self->queries.count; i++)
            order[first + i].key = (uint64_t)homes[i];
    }
    shoal_sort_pairs(order, rows->count, order + rows->count);
    for (int64_t first = 0; first < rows->count && !shoal_should_give_up(self->world);
         first += BATCH) {
        load(self, &batch, rows, order + first, shoal_min(BATCH, rows->count - first));
        fill_shortlists(self, effort);
        for (int64_t i = 0; i < self->queries.count; i++)
            taker.take(taker.context, order[first + i].value, measure(self, i));
    }
}

const shoal_graph_method shoal_coarse_cells_method = {create_coarse, search, .most_effort = 8},
                         shoal_fine_cells_method = {create_fine, search, .most_effort = 1024};
