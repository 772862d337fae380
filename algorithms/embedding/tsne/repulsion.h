/* The repulsion between all pairs of places, in linear time. Every function is collective unless it
 * says otherwise. */
#pragma once

#include "algorithms/kernels/embedding/mesh.h"
#include "mpi/partition.h"

typedef struct shoal_box {
    float low[2], sides[2];
    float span; /* the longer side */
} shoal_box;

/* The box around all ranks' places. */
shoal_box shoal_box_around(shoal_world *world, const float *places, int64_t count);

typedef struct shoal_repulsion {
    shoal_arena *arena;
    shoal_mesh_blur gaussians; /* without weights */
    float *memory;
    int64_t room;
} shoal_repulsion;

/* Local. */
shoal_repulsion shoal_new_repulsion(shoal_arena *arena);

/* For this rank's places, what the kernel `repel` gives, to within about 1%. */
SHOAL_CHECKED shoal_status shoal_repel_on_meshes(shoal_repulsion *repulsion,
                                                 const shoal_partition *rows, const float *places,
                                                 shoal_tsne_force *forces);
