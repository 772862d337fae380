/* Values at the nodes of a square mesh in the plane, as the coefficients of cubic B-splines. */
#pragma once

#include "algorithms/kernels/embedding/tsne.h"

enum {
    SHOAL_MESH_REACH = 7,   /* nodes that a filter reads on each side */
    SHOAL_MESH_MARGIN = 16, /* nodes of padding on every side; rows are whole multiples of it */
    SHOAL_MESH_FILTERS = 32,
};

/* Node (x, y) is at y x stride + x. Charges are 0 in the margins. */
typedef struct shoal_mesh {
    int64_t width, height, stride;
    float *charges, *potentials;
} shoal_mesh;

/* A place lies at (place - origin) x density on the mesh, at least 1 from its first node and more
 * than 2 from its last. */
typedef struct shoal_mesh_frame {
    float origin[2], density;
} shoal_mesh_frame;

/* A weighted sum of filters, each symmetric and applied along both axes. */
typedef struct shoal_mesh_blur {
    int first, end; /* the filters in use */
    float weights[SHOAL_MESH_FILTERS];
    float taps[SHOAL_MESH_FILTERS][SHOAL_MESH_REACH + 1];
} shoal_mesh_blur;

/* `lines` is work space of SHOAL_MESH_FILTERS x (stride + SHOAL_MESH_MARGIN). */
typedef struct shoal_mesh_kernels {
    /* Adds a charge of `unit` for each place to `counts`, which is laid out as the mesh. */
    void (*spread)(const shoal_mesh *mesh, shoal_mesh_frame frame, const float *places,
                   int64_t count, float unit, int32_t *counts);

    /* Sets the charges of a mesh of twice the spacing, whose node i lies on node 2i - 2. */
    void (*coarsen)(const shoal_mesh *fine, const shoal_mesh *coarse, float *lines);

    /* Sets the fine potentials to the same surface as the coarse ones. */
    void (*refine)(const shoal_mesh *coarse, const shoal_mesh *fine, float *lines);

    /* Adds the blurred charges to the potentials. */
    void (*blur)(const shoal_mesh *mesh, const shoal_mesh_blur *blur, float *lines);

    /* Gives -1/2 the potential's gradient at each place, and as the term, the potential less 1. */
    void (*sample)(const shoal_mesh *mesh, shoal_mesh_frame frame, const float *places,
                   int64_t count, shoal_tsne_force *forces);
} shoal_mesh_kernels;

SHOAL_DECLARE_KERNELS(mesh);
