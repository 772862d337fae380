#include "algorithms/kernels/embedding/mesh.h"

#include "algorithms/kernels/lanes.h"

typedef int32_t four_ints __attribute__((vector_size(16)));

/* The four splines that are not 0 at a place, along one axis. */
typedef struct splines {
    int64_t first;
    four_floats values, slopes;
} splines;

KERNEL_INLINE splines splines_at(shoal_mesh_frame frame, const float *place, int axis) {
    const four_floats cubic = {-1.0f / 6, 0.5f, -0.5f, 1.0f / 6}, square = {0.5f, -1, 0.5f, 0};
    const four_floats linear = {-0.5f, 0, 0.5f, 0}, constant = {1.0f / 6, 2.0f / 3, 1.0f / 6, 0};
    const float at = (place[axis] - frame.origin[axis]) * frame.density;
    const int32_t node = (int32_t)at;
    const float t = at - (float)node;
    return (splines){node - 1, ((cubic * t + square) * t + linear) * t + constant,
                     (3 * cubic * t + 2 * square) * t + linear};
}

static void spread(const shoal_mesh *mesh, shoal_mesh_frame frame, const float *places,
                   int64_t count, float unit, int32_t *counts) {
    const int64_t stride = mesh->stride;
    for (int64_t i = 0; i < count; i++) {
        const splines x = splines_at(frame, places + 2 * i, 0);
        const splines y = splines_at(frame, places + 2 * i, 1);
        UNROLLED
        for (int row = 0; row < 4; row++) {
            int32_t *nodes = counts + (y.first + row) * stride + x.first;
            four_ints sum;
            memcpy(&sum, nodes, sizeof sum);
            sum += __builtin_convertvector(x.values * unit * y.values[row] + 0.5f, four_ints);
            memcpy(nodes, &sum, sizeof sum);
        }
    }
}

KERNEL_INLINE float sum_of_four(four_floats four) {
    return (four[0] + four[2]) + (four[1] + four[3]);
}

static void sample(const shoal_mesh *mesh, shoal_mesh_frame frame, const float *places,
                   int64_t count, shoal_tsne_force *forces) {
    const float scale = -frame.density / 2;
    for (int64_t i = 0; i < count; i++) {
        const splines x = splines_at(frame, places + 2 * i, 0);
        const splines y = splines_at(frame, places + 2 * i, 1);
        four_floats level = {0}, rise = {0};
        UNROLLED
        for (int row = 0; row < 4; row++) {
            four_floats nodes;
            memcpy(&nodes, mesh->potentials + (y.first + row) * mesh->stride + x.first,
                   sizeof nodes);
            level += nodes * y.values[row];
            rise += nodes * y.slopes[row];
        }
        forces[i] = (shoal_tsne_force){scale * sum_of_four(level * x.slopes),
                                       scale * sum_of_four(rise * x.values),
                                       sum_of_four(level * x.values) - 1};
    }
}

/* A spline of twice the width is (1 4 6 4 1) / 8 of the narrow ones. This is 8 times that. */
KERNEL_INLINE float widened(const float *middle, int64_t step) {
    return middle[-2 * step] + middle[2 * step] + 4 * (middle[-step] + middle[step]) +
           6 * middle[0];
}

static void coarsen(const shoal_mesh *fine, const shoal_mesh *coarse, float *restrict lines) {
    const int64_t width = coarse->width, stride = fine->stride;
    for (int64_t y = 0; y < coarse->height; y++) {
        const float *from = fine->charges + (2 * y - 2) * stride - 4;
        for (int64_t x = 0; x < 2 * width + 3; x++)
            lines[x] = widened(from + x, stride);
        float *to = coarse->charges + y * coarse->stride;
        for (int64_t x = 0; x < width; x++)
            to[x] = widened(lines + 2 * x + 2, 1) / 64;
    }
}

static void refine(const shoal_mesh *coarse, const shoal_mesh *fine, float *restrict lines) {
    const int64_t width = coarse->width, stride = coarse->stride;
    for (int64_t y = 0; y < fine->height; y++) {
        const float *from = coarse->potentials + y / 2 * stride;
        const float before = y % 2 ? 0 : 1, middle = y % 2 ? 4 : 6, after = y % 2 ? 4 : 1;
        for (int64_t x = 0; x < width; x++)
            lines[x] = before * from[x] + middle * from[x + stride] + after * from[x + 2 * stride];
        float *to = fine->potentials + y * fine->stride;
        for (int64_t x = 0; x < width - 2; x++) {
            to[2 * x] = (lines[x] + 6 * lines[x + 1] + lines[x + 2]) / 64;
            to[2 * x + 1] = (lines[x + 1] + lines[x + 2]) / 16;
        }
    }
}

/* Each filter down the columns, for one row and the margins beside it. */
KERNEL_INLINE void blur_columns(const shoal_mesh *mesh, const shoal_mesh_blur *blur, int64_t y,
                                float *restrict lines) {
    const int64_t stride = mesh->stride, length = stride + SHOAL_MESH_MARGIN;
    for (int64_t x = 0; x < length; x += FLOAT_LANES) {
        const float *middle = mesh->charges + y * stride + x - SHOAL_MESH_MARGIN;
        floats pairs[SHOAL_MESH_REACH + 1] = {load_floats(middle)};
        UNROLLED
        for (int k = 1; k <= SHOAL_MESH_REACH; k++)
            pairs[k] = load_floats(middle - k * stride) + load_floats(middle + k * stride);
        for (int filter = blur->first; filter < blur->end; filter++) {
            floats sum = {0};
            UNROLLED
            for (int k = 0; k <= SHOAL_MESH_REACH; k++)
                sum += blur->taps[filter][k] * pairs[k];
            store_floats(lines + filter * length + x, sum * blur->weights[filter]);
        }
    }
}

static void blur(const shoal_mesh *mesh, const shoal_mesh_blur *blur, float *lines) {
    const int64_t width = mesh->width, length = mesh->stride + SHOAL_MESH_MARGIN;
    for (int64_t y = 0; y < mesh->height; y++) {
        blur_columns(mesh, blur, y, lines);
        float *restrict to = mesh->potentials + y * mesh->stride;
        for (int filter = blur->first; filter < blur->end; filter++) {
            const float *taps = blur->taps[filter];
            const float *line = lines + filter * length + SHOAL_MESH_MARGIN;
            for (int64_t x = 0; x < width; x += FLOAT_LANES) {
                floats sum = load_floats(to + x) + taps[0] * load_floats(line + x);
                UNROLLED
                for (int k = 1; k <= SHOAL_MESH_REACH; k++)
                    sum += taps[k] * (load_floats(line + x - k) + load_floats(line + x + k));
                store_floats(to + x, sum);
            }
        }
    }
}

SHOAL_DEFINE_KERNELS(mesh) = {
    .spread = spread, .coarsen = coarsen, .refine = refine, .blur = blur, .sample = sample};
