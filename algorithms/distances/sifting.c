/* Neighbours among dense points, by ever dearer tests: a leaf's box, the product of two codes, and
 * the exact distance. Each query starts in the leaf nearest to it, which gives it a small radius.
 * Then each leaf, while it is in the cache, meets all the queries that can reach it. */
#include "algorithms/distances/leaves.h"
#include "algorithms/distances/neighbors.h"
#include "mpi/memory.h"

enum {
    MOST_QUERIES = 8192,
    SCORES_PER_RECHECK = 16, /* what the stretches method scores in the time of an exact distance */
};

typedef struct sifter {
    shoal_arena *arena;
    shoal_neighbor_task task;
    const shoal_sift_kernels *kernels;
    shoal_sketcher sketcher;
    shoal_leaves leaves;
    int64_t room;                /* for queries */
    int64_t searched, rechecked; /* queries and pairs so far */
    void *stretches;             /* the index that has taken over, or NULL */

    shoal_rows queries;
    shoal_neighbor *lists;
    shoal_codes codes, sifted; /* the same, unless the leaves have bytes */
    shoal_spots *spots;
    float *lengths, *errors, *radius, *reach, *limits;
    int32_t *homes;
    int32_t *changes;                        /* to a list since its radius was set */
    int32_t *first_resident, *next_resident; /* a chain of each leaf's queries, ending in -1 */
    uint16_t *listed;
    shoal_candidate found[SHOAL_SIFTED_QUERIES * SHOAL_LEAF_POINTS];
} sifter;

static void *create(shoal_arena *arena, const shoal_neighbor_task *task) {
    sifter *self = SHOAL_NEW(arena, sifter, 1);
    if (!self)
        return NULL;
    self->arena = arena;
    self->task = *task;
    self->kernels = SHOAL_KERNELS(sift);
    self->sketcher = shoal_new_sketcher(arena, &task->points, shoal_is_worth_projecting(task));
    if (task->points.columns >= SHOAL_VERY_WIDE && !self->sketcher.codes_projection) {
        self->stretches = shoal_stretches_method.create(arena, task);
        return self;
    }
    self->leaves = shoal_new_leaves(arena, &self->sketcher, &task->points);
    const int64_t room = self->room =
        shoal_min(MOST_QUERIES, shoal_round_up(task->queries + 1, SHOAL_PANEL));
    self->codes = shoal_new_codes(arena, room, self->sketcher.coded_columns);
    self->sifted =
        self->leaves.has_bytes ? shoal_new_byte_codes(arena, room, self->codes.pairs) : self->codes;
    self->errors = SHOAL_NEW(arena, float, room);
    self->reach = SHOAL_NEW(arena, float, room);
    self->spots = SHOAL_NEW(arena, shoal_spots, room / SHOAL_PANEL);
    self->lengths = SHOAL_NEW(arena, float, room);
    self->radius = SHOAL_NEW(arena, float, room);
    self->limits = SHOAL_NEW(arena, float, room);
    self->homes = SHOAL_NEW(arena, int32_t, room);
    self->changes = SHOAL_NEW(arena, int32_t, room);
    self->first_resident = SHOAL_NEW(arena, int32_t, self->leaves.count);
    self->next_resident = SHOAL_NEW(arena, int32_t, room);
    self->listed = SHOAL_NEW(arena, uint16_t, room + SHOAL_SIFTED_QUERIES);
    return self;
}

static void set_radius(const sifter *self, int64_t query) {
    self->changes[query] = 0;
    self->radius[query] = shoal_sketch_radius(&self->sketcher, self->lengths[query],
                                              self->lists[query * self->task.k].square);
    self->reach[query] = self->errors[query] +
                         self->kernels->reach(self->codes.pairs, shoal_code_at(&self->codes, query),
                                              self->radius[query]);
}

static void set_limit(const sifter *self, int64_t query, int64_t leaf) {
    self->limits[query] = shoal_score_limit(shoal_code_at(&self->sifted, query),
                                            self->reach[query] + self->leaves.errors[leaf]);
}

static void sketch_queries(sifter *self) {
    shoal_sketcher *sketcher = &self->sketcher;
    for (int64_t first = 0; first < self->queries.count; first += SHOAL_TILE_ROWS) {
        const int64_t some = shoal_sketch(sketcher, &self->queries, first, &self->codes);
        for (int64_t i = 0, query = first; i < some; i++, query++) {
            for (int axis = 0; sketcher->directions && axis < SHOAL_BOX_AXES; axis++)
                self->spots[query / SHOAL_PANEL].along[axis][query % SHOAL_PANEL] =
                    sketcher->projected[i * sketcher->directions + axis];
            self->lengths[query] = sketcher->lengths[i];
            if (self->leaves.has_bytes)
                self->errors[query] =
                    self->kernels->shorten(shoal_code_at(&self->codes, query), self->codes.pairs,
                                           shoal_code_at(&self->sifted, query));
            set_radius(self, query);
        }
    }
    for (int64_t query = self->queries.count; query % SHOAL_PANEL; query++)
        self->radius[query] = -1;
}

static void recheck(sifter *self, int64_t leaf, int64_t count) {
    const shoal_neighbor_task *task = &self->task;
    for (const shoal_candidate *next = self->found; next < self->found + count; next++) {
        const int32_t point = self->leaves.point_at[next->place];
        if (point < 0 || next->score > self->limits[next->query])
            continue;
        self->rechecked++;
        shoal_neighbor *list = self->lists + next->query * task->k;
        const shoal_neighbor offered =
            shoal_measure_neighbor(task, &self->queries, next->query, point, list->square);
        if (shoal_is_nearer(offered, *list)) {
            shoal_offer_neighbor(list, task->k, offered);
            if (++self->changes[next->query] > task->k / 8) {
                set_radius(self, next->query);
                set_limit(self, next->query, leaf);
            }
        }
    }
}

/* The first `count` listed queries meet a leaf. */
static void visit(sifter *self, int64_t leaf, int64_t count) {
    const int64_t first = leaf * SHOAL_LEAF_POINTS;
    const int64_t points = shoal_min(SHOAL_LEAF_POINTS, self->task.points.count - first);
    for (int64_t at = 0; at < count; at += SHOAL_SIFTED_QUERIES) {
        const shoal_row_list some = {self->sifted, self->listed + at,
                                     shoal_min(SHOAL_SIFTED_QUERIES, count - at)};
        for (int64_t i = 0; i < some.count; i++)
            set_limit(self, some.rows[i], leaf);
        recheck(self, leaf,
                self->kernels->sift(&some, self->limits, &self->leaves.panels,
                                    self->leaves.has_bytes, first, points, self->found));
        for (int64_t i = 0; i < some.count; i++)
            if (self->changes[some.rows[i]])
                set_radius(self, some.rows[i]);
    }
}

static void visit_homes(sifter *self) {
    self->kernels->find_homes(self->spots, self->queries.count, self->leaves.boxes,
                              self->leaves.count, self->homes);
    for (int64_t leaf = 0; leaf < self->leaves.count; leaf++)
        self->first_resident[leaf] = -1;
    for (int32_t query = 0; query < self->queries.count; query++) {
        self->next_resident[query] = self->first_resident[self->homes[query]];
        self->first_resident[self->homes[query]] = query;
    }
    for (int64_t leaf = 0; leaf < self->leaves.count; leaf++) {
        int64_t count = 0;
        for (int32_t at = self->first_resident[leaf]; at >= 0; at = self->next_resident[at])
            self->listed[count++] = (uint16_t)at;
        visit(self, leaf, count);
    }
}

static void sift_queries(sifter *self, const shoal_rows *queries, shoal_neighbor *lists) {
    for (int64_t first = 0; first < queries->count; first += self->room) {
        self->queries =
            shoal_rows_slice(queries, first, shoal_min(self->room, queries->count - first));
        self->lists = lists + first * self->task.k;
        sketch_queries(self);
        visit_homes(self);
        for (int32_t leaf = 0; leaf < self->leaves.count; leaf++)
            visit(self, leaf,
                  self->kernels->list_visitors(self->spots, self->queries.count, self->radius,
                                               self->homes, self->leaves.boxes, leaf,
                                               self->listed));
    }
}

/* Only a search shows whether the sketches of very wide rows rule out enough. */
static bool are_stretches_faster(const sifter *self) {
    const shoal_neighbor_task *task = &self->task;
    return task->points.columns >= SHOAL_VERY_WIDE &&
           self->rechecked >
               self->searched * (task->points.count / SCORES_PER_RECHECK + 2 * task->k);
}

static void search(void *index, const shoal_rows *queries, shoal_neighbor *lists) {
    sifter *self = index;
    if (!self->stretches && are_stretches_faster(self) &&
        shoal_can_spare(self->arena->world, shoal_stretches_bytes(&self->task)))
        self->stretches = shoal_stretches_method.create(self->arena, &self->task);
    if (shoal_has_failed(self->arena->world))
        return;
    if (self->stretches)
        shoal_stretches_method.search(self->stretches, queries, lists);
    else
        sift_queries(self, queries, lists);
    self->searched += queries->count;
}

const shoal_neighbor_method shoal_sifting_method = {create, search};
