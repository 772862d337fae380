/* The repulsion is -1/2 the gradient of the potential sum 1 / (1 + r^2), and
 *
 *     1 / (1 + r^2) = the integral of t e^-t e^(-t r^2) over log t,
 *
 * which steps of log 2 give to five digits. So the potential is a sum of Gaussian blurs of the
 * places. Each is a short filter along both axes of a mesh whose spacing suits its width, and the
 * meshes nest exactly, as in multilevel summation with B-splines (Hardy and others, 2016). The cost
 * is a constant for each place and each node. Charges are integers until the ranks have added them,
 * and then every rank blurs the same meshes. */
#include "algorithms/embedding/tsne/repulsion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_NODES = 96,    /* along a side; a small picture gets finer spacing, up to this many */
    MOST_NODES = 4096, /* and a huge one coarser */
    MOST_LEVELS = 16,
    USUAL_FILTER = 20, /* has a standard deviation of two nodes */
    SHARPENING_REACH = 20,
};

static const float USUAL_SPACING = 0.375f, FINEST_SPACING = 0.375f / 8;
static const double LARGEST_T = 12; /* narrower Gaussians have no weight to speak of */

shoal_box shoal_box_around(shoal_world *world, const float *places, int64_t count) {
    float most[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (const float *place = places; place < places + 2 * count; place += 2) {
        const float own[4] = {place[0], place[1], -place[0], -place[1]};
        for (int i = 0; i < 4; i++)
            most[i] = most[i] > own[i] ? most[i] : own[i];
    }
    SHOAL_ALLREDUCE(world, most, 4, SHOAL_GREATEST);
    shoal_box box = {{-most[2], -most[3]}, {most[0] + most[2], most[1] + most[3]}, 0};
    box.span = fmaxf(box.sides[0], box.sides[1]);
    return box;
}

/* The t of a filter where the spacing is 1. */
static double sharpness(int filter) {
    return ldexp(1.0 / 8, filter - USUAL_FILTER);
}

/* Spreading and sampling each blur by a spline. This filter undoes both. */
static double sharpening_tap(int k) {
    const double distance = abs(k);
    return (3 * distance + 2 * sqrt(3)) * pow(sqrt(3) - 2, distance);
}

shoal_repulsion shoal_new_repulsion(shoal_arena *arena) {
    shoal_repulsion repulsion = {.arena = arena};
    for (int filter = 0; filter < SHOAL_MESH_FILTERS; filter++)
        for (int k = 0; k <= SHOAL_MESH_REACH; k++) {
            double tap = 0;
            for (int x = k - SHARPENING_REACH; x <= k + SHARPENING_REACH; x++)
                tap += sharpening_tap(x - k) * exp(-sharpness(filter) * x * x);
            repulsion.gaussians.taps[filter][k] = (float)tap;
        }
    return repulsion;
}

typedef struct pyramid {
    shoal_mesh_frame frame;
    int levels;
    shoal_mesh meshes[MOST_LEVELS]; /* the finest first */
    int32_t *counts;
    float *lines;
} pyramid;

static int64_t padded_nodes(const shoal_mesh *mesh) {
    return (mesh->height + 2 * (int64_t)SHOAL_MESH_MARGIN) * mesh->stride;
}

/* The coarsest mesh is the first after the finest that a filter reaches across. */
static pyramid shape_pyramid(shoal_box box) {
    float spacing = FINEST_SPACING;
    while (box.span > spacing * (float)(spacing < USUAL_SPACING ? FEW_NODES : MOST_NODES))
        spacing *= 2;
    pyramid shape = {.frame = {{box.low[0] - 2 * spacing, box.low[1] - 2 * spacing}, 1 / spacing}};
    int64_t width = (int64_t)(box.sides[0] / spacing) + 6;
    int64_t height = (int64_t)(box.sides[1] / spacing) + 6;
    for (;;) {
        shape.meshes[shape.levels++] =
            (shoal_mesh){.width = width,
                         .height = height,
                         .stride = shoal_round_up(width, SHOAL_MESH_MARGIN) + SHOAL_MESH_MARGIN};
        if (shape.levels > 1 && shoal_max(width, height) <= SHOAL_MESH_REACH + 1)
            return shape;
        width = (width + 1) / 2 + 2;
        height = (height + 1) / 2 + 2;
    }
}

/* Gives the pyramid zeroed memory. The counts borrow the finest potentials, until `refine` sets
 * them. */
static shoal_status furnish(shoal_repulsion *repulsion, pyramid *stack) {
    const int64_t lines = SHOAL_MESH_FILTERS * (stack->meshes[0].stride + SHOAL_MESH_MARGIN);
    int64_t needed = lines;
    for (int level = 0; level < stack->levels; level++)
        needed += 2 * padded_nodes(&stack->meshes[level]);
    if (needed > repulsion->room) {
        shoal_release(repulsion->arena, repulsion->memory);
        repulsion->room = needed + needed / 2;
        repulsion->memory = SHOAL_RESERVE(repulsion->arena, float, repulsion->room);
        TRY(shoal_agree(repulsion->arena->world));
    }
    stack->lines = memset(repulsion->memory, 0, (size_t)needed * sizeof(float));
    float *next = repulsion->memory + lines;
    for (shoal_mesh *mesh = stack->meshes; mesh < stack->meshes + stack->levels; mesh++) {
        mesh->charges = next + SHOAL_MESH_MARGIN * mesh->stride;
        mesh->potentials = mesh->charges + padded_nodes(mesh);
        next += 2 * padded_nodes(mesh);
    }
    stack->counts = (int32_t *)stack->meshes[0].potentials;
    return SHOAL_OK;
}

/* A node gets at most 4/9 of a place's charge, so all places together fit in an int32. */
static void charge(shoal_world *world, const pyramid *stack, const shoal_partition *rows,
                   const float *places) {
    const shoal_mesh *mesh = stack->meshes;
    const float unit = (float)shoal_min((INT64_C(1) << 32) / rows->global - 1, 1 << 22);
    const int64_t nodes = mesh->height * mesh->stride;
    SHOAL_KERNELS(mesh)->spread(mesh, stack->frame, places, rows->local, unit, stack->counts);
    SHOAL_ALLREDUCE(world, stack->counts, nodes, SHOAL_ADD);
    const float share = 1 / unit;
    for (int64_t node = 0; node < nodes; node++)
        mesh->charges[node] = (float)stack->counts[node] * share;
}

/* A mesh takes two Gaussians, the finest also all narrower ones, and the coarsest all wider. */
static void weigh_gaussians(const pyramid *stack, int level, shoal_mesh_blur *blur) {
    const double density = ldexp((double)stack->frame.density, -level);
    const int end = level == 0 ? SHOAL_MESH_FILTERS : USUAL_FILTER + 2;
    blur->first = level == stack->levels - 1 ? 0 : USUAL_FILTER;
    for (blur->end = blur->first; blur->end < end; blur->end++) {
        const double t = sharpness(blur->end) * density * density;
        if (t > LARGEST_T)
            return;
        blur->weights[blur->end] = (float)(M_LN2 * t * exp(-t));
    }
}

shoal_status shoal_repel_on_meshes(shoal_repulsion *repulsion, const shoal_partition *rows,
                                   const float *places, shoal_tsne_force *forces) {
    shoal_world *world = repulsion->arena->world;
    const shoal_mesh_kernels *kernels = SHOAL_KERNELS(mesh);
    pyramid stack = shape_pyramid(shoal_box_around(world, places, rows->local));
    TRY(furnish(repulsion, &stack));
    const shoal_mesh *meshes = stack.meshes;
    charge(world, &stack, rows, places);
    for (int level = 1; level < stack.levels; level++)
        kernels->coarsen(&meshes[level - 1], &meshes[level], stack.lines);
    for (int level = stack.levels - 1; level >= 0; level--) {
        weigh_gaussians(&stack, level, &repulsion->gaussians);
        kernels->blur(&meshes[level], &repulsion->gaussians, stack.lines);
        if (level > 0)
            kernels->refine(&meshes[level], &meshes[level - 1], stack.lines);
    }
    kernels->sample(meshes, stack.frame, places, rows->local, forces);
    return SHOAL_OK;
}
