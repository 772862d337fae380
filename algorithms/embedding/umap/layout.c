#include "algorithms/embedding/umap/layout.h"

#include "mpi/shared.h"

#include <math.h>
#include <string.h>

enum { GROUP = SHOAL_UMAP_GROUP };

static const float REPULSION = 5, MEAN_MEMORY = 0.8f, SQUARE_MEMORY = 0.95f;

static int64_t edge_count(const shoal_edges *edges, int64_t row) {
    return edges->starts[row + 1] - edges->starts[row];
}

/* A counting sort, so that a group's rows have about as many edges as each other. */
static void sort_by_edge_count(shoal_world *world, const shoal_edges *edges, int32_t *rows) {
    SHOAL_SCRATCH(scratch, world);
    int64_t most = 0;
    for (int64_t row = 0; row < edges->rows.local; row++)
        most = shoal_max(most, edge_count(edges, row));
    int32_t *next = SHOAL_NEW(scratch, int32_t, most + 2);
    if (!next)
        return;
    for (int64_t row = 0; row < edges->rows.local; row++)
        next[edge_count(edges, row) + 1]++;
    for (int64_t count = 0; count < most; count++)
        next[count + 1] += next[count];
    for (int32_t row = 0; row < edges->rows.local; row++)
        rows[next[edge_count(edges, row)]++] = row;
    for (int64_t at = edges->rows.local; at % GROUP; at++)
        rows[at] = rows[at - 1];
}

static void fill_slabs(shoal_arena *arena, const shoal_edges *edges, shoal_umap_layout *layout) {
    shoal_umap_slabs *slabs = &layout->slabs;
    sort_by_edge_count(arena->world, edges, slabs->rows);
    for (int64_t group = 1; group <= slabs->groups; group++)
        slabs->starts[group] =
            slabs->starts[group - 1] + GROUP * edge_count(edges, slabs->rows[group * GROUP - 1]);
    slabs->ends = SHOAL_NEW(arena, int32_t, slabs->starts[slabs->groups]);
    slabs->weights = SHOAL_NEW(arena, float, slabs->starts[slabs->groups]);
    if (shoal_has_failed(arena->world))
        return;
    for (int64_t at = 0; at < slabs->groups * GROUP; at++) {
        const int32_t row = slabs->rows[at];
        int64_t to = slabs->starts[at / GROUP] + at % GROUP;
        float degree = 0;
        for (int64_t edge = edges->starts[row]; edge < edges->starts[row + 1];
             edge++, to += GROUP) {
            slabs->ends[to] = edges->ends[edge];
            degree += slabs->weights[to] = edges->weights[edge];
        }
        layout->degrees[row] = degree;
    }
}

void shoal_prepare_layout(shoal_arena *arena, const shoal_edges *edges, shoal_umap_layout *layout) {
    const int64_t groups = shoal_pieces(edges->rows.local, GROUP), room = groups * GROUP;
    shoal_umap_scene *scene = &layout->scene;
    layout->rows = edges->rows;
    layout->degrees = SHOAL_NEW(arena, float, room);
    layout->slabs = (shoal_umap_slabs){.groups = groups,
                                       .starts = SHOAL_NEW(arena, int64_t, groups + 1),
                                       .rows = SHOAL_NEW(arena, int32_t, room)};
    const int64_t values = room * scene->components;
    layout->state = (shoal_umap_state){.places = SHOAL_NEW(arena, float, values),
                                       .means = SHOAL_NEW(arena, float, values),
                                       .squares = SHOAL_NEW(arena, float, values)};
    scene->rows = edges->rows.local;
    scene->places = layout->state.places;
    scene->forces = SHOAL_NEW(arena, float, values);
    scene->losses = SHOAL_NEW(arena, float, room);
    if (!shoal_has_failed(arena->world))
        fill_slabs(arena, edges, layout);
}

/* A random start and stride make the samples uniform and independent in pairs, from one draw. */
static void draw_samples(const shoal_umap_layout *layout, int64_t first, int32_t *samples) {
    const int64_t row = layout->shares_samples ? 0 : layout->rows.first + first;
    shoal_random random = shoal_random_stream(layout->seed, SHOAL_FOR_UMAP_SAMPLES,
                                              (uint64_t)layout->state.done << 32 | (uint64_t)row);
    uint64_t point = shoal_random_64(&random);
    const uint64_t stride = shoal_random_64(&random);
    for (int i = 0; i < SHOAL_UMAP_SAMPLES; i++, point += stride) {
        samples[i] = (int32_t)((__uint128_t)point * (uint64_t)layout->other_count >> 64);
        __builtin_prefetch(layout->scene.others + samples[i] * layout->scene.components);
    }
}

static float progress(const shoal_umap_layout *layout) {
    return (float)layout->state.done / (float)layout->iterations;
}

/* A group shares its samples. It never straddles two ranks, as it divides a partition's block. */
void shoal_find_forces(const shoal_umap_layout *layout) {
    const shoal_umap_kernels *kernels = SHOAL_KERNELS(umap);
    kernels->pull(&layout->scene, &layout->slabs);
    /* Weak pushes at first let groups pass through each other without tearing. */
    const float share = REPULSION * fminf(1, 0.3f + 3 * progress(layout)) / SHOAL_UMAP_SAMPLES;
    int32_t samples[2][SHOAL_UMAP_SAMPLES]; /* the next group's are fetched ahead */
    draw_samples(layout, 0, samples[0]);
    for (int64_t group = 0; group < layout->slabs.groups; group++) {
        draw_samples(layout, (group + 1) * GROUP, samples[(group + 1) % 2]);
        kernels->push(&layout->scene, group * GROUP, layout->degrees, share, samples[group % 2]);
    }
}

void shoal_advance_layout(shoal_umap_layout *layout) {
    shoal_find_forces(layout);
    shoal_umap_state *state = &layout->state;
    const float left = 1 - progress(layout);
    const float averaged = (float)++state->done;
    const float unbiasing =
        sqrtf(1 - powf(SQUARE_MEMORY, averaged)) / (1 - powf(MEAN_MEMORY, averaged));
    const shoal_umap_step step = {.rate = layout->first_rate * left * left * unbiasing,
                                  .mean_memory = MEAN_MEMORY,
                                  .square_memory = SQUARE_MEMORY,
                                  .places = state->places,
                                  .means = state->means,
                                  .squares = state->squares};
    SHOAL_KERNELS(umap)->advance(&step, layout->scene.forces,
                                 layout->rows.local * layout->scene.components);
}

void shoal_publish_layout(shoal_world *world, const shoal_umap_layout *layout, float *window) {
    const shoal_partition *rows = &layout->rows;
    const int64_t components = layout->scene.components;
    const size_t size = (size_t)components * sizeof *window;
    shoal_shared_barrier(world); /* nobody still reads the old places */
    memcpy(window + rows->first * components, layout->state.places, (size_t)rows->local * size);
    shoal_shared_publish(world, window, rows->first, rows->local, size);
}
