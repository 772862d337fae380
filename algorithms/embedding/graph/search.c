/* A large input gets an approximate method, at the least effort with which a sample of the points
 * finds enough of its true neighbours. If no effort does, the next method is tried, and the last is
 * exact. */
#include "algorithms/embedding/graph/search.h"

#include "algorithms/neighbors/ring.h"
#include "mpi/random.h"

enum {
    MOST_EXACT_POINTS = 4096,
    MOST_TREE_COLUMNS = 4, /* up to here the exact search is by a k-d tree, and as fast */
    LEAST_POINTS_PER_NEIGHBOR = 16,
    SAMPLED = 384,
    BISECTIONS = 3,
};

/* Three of the sample's usual errors above 0.95. */
static const double wanted_recall = 0.965;
static const double least_effort = 0.25;

static shoal_table table_of(const shoal_graph_task *task) {
    return (shoal_table){task->share, task->points.columns, .type = task->points.type,
                         .is_sparse = task->points.starts != NULL, .source.whole = task->points};
}

static shoal_status search_exactly(shoal_world *world, const shoal_graph_task *task,
                                   const shoal_table *queries, shoal_list_taker taker) {
    SHOAL_SCRATCH(scratch, world);
    shoal_ring *ring = NULL;
    TRY(shoal_new_ring(
        scratch, &(shoal_ring_task){task->points, task->share, task->k, task->is_cosine, queries},
        &ring));
    for (shoal_neighbor_batch batch; shoal_next_neighbors(ring, &batch);)
        for (int64_t i = 0; i < batch.count; i++)
            taker.take(taker.context, batch.first + i, batch.lists + i * task->k);
    return shoal_agree(world);
}

/* A neighbour is true if it is as near as the last of the exact list, so ties count alike. */
typedef struct exam {
    int64_t k, found;
    shoal_table sample;
    double radii[SAMPLED]; /* squared */
} exam;

static void note_radius(void *context, int64_t query, const shoal_neighbor *list) {
    exam *self = context;
    self->radii[query] = list[self->k - 1].square * (1 + 0x1p-18);
}

/* The first of a list is the point itself, which earns nothing. */
static void mark(void *context, int64_t query, const shoal_neighbor *list) {
    exam *self = context;
    for (int64_t i = 1; i < self->k; i++)
        self->found += list[i].square <= self->radii[query];
}

static shoal_status set_exam(shoal_arena *arena, const shoal_graph_task *task, exam *self) {
    bool *is_chosen = SHOAL_NEW(arena, bool, task->share.local);
    TRY(shoal_agree(arena->world));
    shoal_random random = shoal_random_stream(task->seed, SHOAL_FOR_RECALL, 0);
    for (int i = 0; i < SAMPLED; i++) {
        const int64_t row = shoal_random_below(&random, task->share.global) - task->share.first;
        if (row >= 0 && row < task->share.local)
            is_chosen[row] = true;
    }
    const shoal_table all = table_of(task);
    self->k = task->k;
    TRY(shoal_table_select(arena, &all, is_chosen, &self->sample));
    return search_exactly(arena->world, task, &self->sample, (shoal_list_taker){note_radius, self});
}

static double sit_exam(shoal_world *world, exam *self, const shoal_graph_method *method,
                       void *index, double effort) {
    self->found = 0;
    method->search(index, &self->sample.source.whole, effort, (shoal_list_taker){mark, self});
    return (double)shoal_total(world, self->found) /
           (double)(self->sample.rows.global * (self->k - 1));
}

/* Gives 0 if none is enough. */
static double choose_effort(shoal_world *world, exam *test, const shoal_graph_method *method,
                            void *index, double *recall) {
    double failed = 0, passed = 0, effort = 1;
    for (int halved = 0; effort >= least_effort && effort <= method->most_effort;) {
        const double reached = sit_exam(world, test, method, index, effort);
        *(reached < wanted_recall ? &failed : &passed) = effort;
        *recall = reached < wanted_recall ? *recall : reached;
        if (failed == 0 || passed == 0)
            effort *= passed == 0 ? 2 : 0.5;
        else if (halved++ < BISECTIONS)
            effort = sqrt(failed * passed);
        else
            break;
    }
    return passed;
}

static bool is_exact_faster(const shoal_graph_task *task) {
    return task->share.global <=
               shoal_max(MOST_EXACT_POINTS, LEAST_POINTS_PER_NEIGHBOR * task->k) ||
           (task->points.columns <= MOST_TREE_COLUMNS && !task->points.starts && !task->is_cosine);
}

shoal_status shoal_search_graph(shoal_world *world, const shoal_graph_task *task,
                                const shoal_table *queries, shoal_list_taker taker,
                                double *recall) {
    static const shoal_graph_method *const dense[] = {&shoal_coarse_cells_method,
                                                      &shoal_fine_cells_method, NULL},
                                           *const sparse[] = {&shoal_impacts_method, NULL};
    const shoal_table own = table_of(task);
    *recall = 1;
    if (is_exact_faster(task))
        return search_exactly(world, task, queries ? queries : &own, taker);
    SHOAL_SCRATCH(scratch, world);
    exam test;
    TRY(set_exam(scratch, task, &test));
    for (const shoal_graph_method *const *method = own.is_sparse ? sparse : dense; *method;
         method++) {
        SHOAL_SCRATCH(attempt, world);
        void *index = NULL;
        TRY((*method)->create(attempt, task, &index));
        const double effort = choose_effort(world, &test, *method, index, recall);
        TRY(shoal_agree(world));
        if (effort > 0) {
            (*method)->search(index, queries ? &queries->source.whole : NULL, effort, taker);
            return shoal_agree(world);
        }
    }
    return search_exactly(world, task, queries ? queries : &own, taker);
}
