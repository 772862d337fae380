/* A sparse query reads the start of each of its columns' lists, which gives part of its products
 * with some points. The most promising get their whole products, and the best of those are measured
 * exactly. */
#include "algorithms/embedding/graph/impacts.h"
#include "algorithms/embedding/graph/method.h"
#include "algorithms/embedding/graph/shortlist.h"
#include "algorithms/kernels/embedding/probing.h"
#include "algorithms/neighbors/prepared.h"
#include "mpi/stop.h"

#include <string.h>

enum {
    ENTRIES_READ = 8192, /* at effort 1 */
    PROMISING = 8,       /* beyond 2 k, at effort 1 */
    POINTS_PER_ENTRY = 12,
    STRETCH = SHOAL_IMPACT_STRETCH,
    AHEAD = 4,
};

typedef struct searcher {
    shoal_world *world;
    shoal_graph_task task;
    shoal_impacts impacts;
    float *products;        /* by point; 0 between queries */
    int32_t *met;           /* points, in the order that they were met */
    float *spread;          /* the query by column; 0 between queries */
    int64_t *depths;        /* by value of the query: how much of its list is read */
    shoal_full_term *terms; /* the columns of the query that are read in full */
    int64_t term_count;
    shoal_ranking ranking;
} searcher;

static shoal_status create(shoal_arena *arena, const shoal_graph_task *task, void **index) {
    searcher *self = *index = SHOAL_NEW(arena, searcher, 1);
    TRY(shoal_agree(arena->world));
    TRY(shoal_new_impacts(arena, task, &self->impacts));
    self->world = arena->world;
    self->task = *task;
    self->products = SHOAL_NEW(arena, float, self->impacts.padded);
    self->met = SHOAL_RESERVE(arena, int32_t, task->share.global + 1);
    self->spread = SHOAL_NEW(arena, float, self->impacts.points.columns);
    self->depths = SHOAL_NEW(arena, int64_t, self->impacts.points.columns);
    self->terms = SHOAL_NEW(arena, shoal_full_term, self->impacts.points.columns);
    self->ranking = shoal_new_ranking(arena, 2 * task->k + 4);
    return shoal_agree(arena->world);
}

/* Lists the points that it meets, unless `met` is negative. A product of +0 stands for a point that
 * is not yet met, so a sum of 0 is kept as -0. */
static int64_t add_terms(const searcher *self, const shoal_impact *entries, int64_t count,
                         float factor, float addend, int64_t met) {
    float *products = self->products;
    for (int64_t i = 0; met < 0 && i < count; i++)
        products[entries[i].point] += factor * entries[i].value + addend;
    for (int64_t i = 0; met >= 0 && i < count; i++) {
        union {
            float value;
            uint32_t bits;
        } sum = {products[entries[i].point]};
        self->met[met] = entries[i].point;
        met += sum.bits == 0;
        sum.value += factor * entries[i].value + addend;
        sum.bits |= (uint32_t)(sum.bits == 0) << 31;
        products[entries[i].point] = sum.value;
    }
    return met;
}

/* Columns share the entries to be read by their weights in the query. Gives how many points it met,
 * or -1 if they are too many to be worth listing. */
static int64_t read_lists(searcher *self, const shoal_rows *query, double entries) {
    const shoal_impacts *impacts = &self->impacts;
    const int64_t values = query->starts[1], k = self->task.k;
    double total = DBL_MIN;
    for (int64_t at = 0; at < values; at++)
        total += fabs((double)shoal_impact_value(query, at));
    int64_t read = 0;
    for (int64_t at = 0; at < values; at++) {
        const int64_t *range = impacts->starts + query->indices[at];
        const double share = fabs((double)shoal_impact_value(query, at)) / total;
        read += self->depths[at] = shoal_min(range[1] - range[0], 1 + (int64_t)(share * entries));
    }
    const int64_t *equals = impacts->starts + shoal_list_of_equals(impacts, query, 0);
    int64_t met = read > impacts->points.count / POINTS_PER_ENTRY ? -1 : 0;
    met = add_terms(self, impacts->entries + equals[0], shoal_min(equals[1] - equals[0], 2 * k), 0,
                    0x1p120F, met);
    met = add_terms(self, impacts->shortest, k, 0, 0, met);
    self->term_count = 0;
    for (int64_t at = 0; at < values; at++) {
        const int32_t column = query->indices[at];
        const float value = shoal_impact_value(query, at);
        if (met < 0 && self->depths[at] >= impacts->common / 2 && impacts->full_places[column] >= 0)
            self->terms[self->term_count++] = (shoal_full_term){
                impacts->full + impacts->full_places[column] * impacts->padded, value};
        else
            met = add_terms(self, impacts->entries + impacts->starts[column], self->depths[at],
                            value, 0, met);
    }
    return met;
}

static inline void offer(shoal_shortlist *list, int64_t wanted, float square, int32_t point) {
    if (square >= list->bar)
        return;
    shoal_add_candidate(list, square, point);
    if (list->count == 2 * wanted)
        shoal_cut_shortlist(list, wanted);
}

static void pick_promising(const searcher *self, int64_t met, float squared_length, int64_t wanted,
                           shoal_shortlist *list) {
    const shoal_probing_kernels *kernels = SHOAL_KERNELS(probing);
    const float *lengths = self->impacts.squared_lengths;
    shoal_empty_shortlist(list);
    for (int64_t i = 0; i < met; i++) {
        const int32_t point = self->met[i];
        offer(list, wanted, squared_length + lengths[point] - 2 * self->products[point], point);
        self->products[point] = 0;
    }
    for (int64_t first = 0; met < 0 && first < self->impacts.padded; first += STRETCH) {
        float scores[STRETCH];
        uint16_t places[STRETCH + SHOAL_PANEL];
        kernels->score_terms(lengths, self->products, self->terms, self->term_count, first, STRETCH,
                             scores);
        memset(self->products + first, 0, sizeof scores);
        const int64_t near =
            kernels->list_between(scores, STRETCH, -INFINITY, list->bar - squared_length, places);
        for (int64_t i = 0; i < near; i++)
            offer(list, wanted, squared_length + scores[places[i]], (int32_t)first + places[i]);
    }
    shoal_cut_shortlist(list, wanted);
}

static void complete_products(const searcher *self, float squared_length, shoal_shortlist *list) {
    const shoal_rows *points = &self->impacts.points;
    const double *values = points->values;
    const int64_t count = list->count;
    shoal_empty_shortlist(list);
    for (int64_t i = 0; i < count; i++) {
        const int32_t point = list->rows[i];
        const int64_t soon = points->starts[list->rows[shoal_min(i + AHEAD, count - 1)]];
        __builtin_prefetch(points->indices + soon);
        __builtin_prefetch(values + soon);
        double product = 0;
        for (int64_t at = points->starts[point]; at < points->starts[point + 1]; at++)
            product += (double)self->spread[points->indices[at]] * values[at];
        shoal_add_candidate(list,
                            squared_length + self->impacts.squared_lengths[point] -
                                2 * (float)fmax(product, -0x1p120),
                            point);
    }
    shoal_cut_shortlist(list, self->task.k + 2);
}

static void search(void *index, const shoal_rows *queries, double effort, shoal_list_taker taker) {
    searcher *self = index;
    const shoal_rows *rows = queries ? queries : &self->task.points;
    const int64_t k = self->task.k, promising = 2 * k + (int64_t)(sqrt(effort) * PROMISING);
    SHOAL_SCRATCH(scratch, self->world);
    const shoal_row_form form = {rows->columns, rows->type, true, self->task.is_cosine, true};
    shoal_prepared one = shoal_new_prepared(scratch, form, 1, rows->columns + 1);
    shoal_shortlist *list = shoal_new_shortlists(scratch, 1, 2 * promising);
    const shoal_rows *query = &one.rows;
    for (int64_t row = 0; !shoal_should_give_up(self->world) && row < rows->count; row++) {
        one.rows.count = 0;
        shoal_prepare_rows(&one, rows, row, 1);
        float squared_length = 0;
        for (int64_t at = 0; at < query->starts[1]; at++) {
            const float value = self->spread[query->indices[at]] = shoal_impact_value(query, at);
            squared_length += value * value;
        }
        pick_promising(self, read_lists(self, query, effort * ENTRIES_READ), squared_length,
                       promising, list);
        complete_products(self, squared_length, list);
        for (int64_t at = 0; at < query->starts[1]; at++)
            self->spread[query->indices[at]] = 0;
        for (int64_t i = 0; i < list->count; i++)
            self->ranking.squares[i] =
                shoal_sparse_square(query, 0, &self->impacts.points, list->rows[i]);
        taker.take(taker.context, row, shoal_rank_shortlist(&self->ranking, list));
    }
}

const shoal_graph_method shoal_impacts_method = {create, search, .most_effort = 1 << 14};
