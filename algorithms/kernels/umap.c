#include "algorithms/kernels/umap.h"

#include "algorithms/kernels/lanes.h"

enum { GROUP = SHOAL_UMAP_GROUP, MOST = SHOAL_UMAP_MOST_COMPONENTS, ONE = 0x3f800000 };

/* For positive x, within 2e-4. A float's bits, read as a number, are nearly its logarithm; a
 * polynomial in the fraction mends the rest. */
KERNEL_INLINE floats rough_log2(floats x) {
    const floats f = (floats)(((ints)x & 0x7fffff) | ONE) - 1;
    const floats line = __builtin_convertvector((ints)x - ONE, floats) * 0x1p-23f;
    return line + (f - f * f) * (0.43807f + f * (-0.23669f + f * 0.08031f));
}

/* The inverse, within 2 parts in 10^4. For x above -126; it stops rising at 2^60. */
KERNEL_INLINE floats rough_exp2(floats x) {
    const ints line =
        __builtin_convertvector(lesser_floats(x, repeat_float(60)) * 0x1p23f, ints) + ONE;
    const floats f = (floats)((line & 0x7fffff) | ONE) - 1;
    return (floats)(line & 0x7f800000) * (1 + f * (0.69543f + f * (0.22694f + f * 0.07763f)));
}

/* A vector for each component. In the plane, one load fetches both of a row's. */
KERNEL_INLINE void gather(const float *places, const int32_t *rows, int64_t components,
                          floats *gathered) {
    if (components == 2) {
        doubles pairs[2];
        UNROLLED
        for (int lane = 0; lane < FLOAT_LANES; lane++) {
            double pair;
            memcpy(&pair, places + 2 * (int64_t)rows[lane], sizeof pair);
            pairs[lane / DOUBLE_LANES][lane % DOUBLE_LANES] = pair;
        }
        gathered[0] = (floats)pick_lanes((ints)pairs[0], (ints)pairs[1], 2 * lane_numbers());
        gathered[1] = (floats)pick_lanes((ints)pairs[0], (ints)pairs[1], 2 * lane_numbers() + 1);
        return;
    }
    for (int64_t c = 0; c < components; c++) {
        floats values;
        UNROLLED
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            values[lane] = places[rows[lane] * components + c];
        gathered[c] = values;
    }
}

KERNEL_INLINE void pull_lanes(const shoal_umap_scene *scene, const shoal_umap_slabs *slabs,
                              int64_t group, int first_lane, int64_t components, bool is_linear) {
    const int32_t *rows = slabs->rows + group * GROUP + first_lane;
    floats own[MOST], gap[MOST], force[MOST], loss = {0};
    gather(scene->places, rows, components, own);
    for (int64_t c = 0; c < components; c++)
        force[c] = (floats){0};
    for (int64_t at = slabs->starts[group] + first_lane; at < slabs->starts[group + 1];
         at += GROUP) {
        gather(scene->others, slabs->ends + at, components, gap);
        floats square = repeat_float(1e-6f), strength = load_floats(slabs->weights + at);
        for (int64_t c = 0; c < components; c++) {
            gap[c] -= own[c];
            square += gap[c] * gap[c];
        }
        if (!is_linear) {
            const floats odds = scene->a * rough_exp2(scene->b * rough_log2(square));
            loss += strength * rough_log2(1 + odds);
            strength *= odds / (square * (1 + odds));
        }
        for (int64_t c = 0; c < components; c++)
            force[c] += strength * gap[c];
    }
    for (int64_t c = 0; c < components; c++) {
        const floats scaled = force[c] * (is_linear ? 1 : 2 * scene->b);
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            scene->forces[rows[lane] * components + c] = scaled[lane];
    }
    loss *= (float)M_LN2;
    for (int lane = 0; !is_linear && lane < FLOAT_LANES; lane++)
        scene->losses[rows[lane]] = loss[lane];
}

KERNEL_INLINE void pull_groups(const shoal_umap_scene *scene, const shoal_umap_slabs *slabs,
                               bool is_linear) {
    for (int64_t group = 0; group < slabs->groups; group++)
        for (int lane = 0; lane < GROUP; lane += FLOAT_LANES)
            if (scene->components == 2)
                pull_lanes(scene, slabs, group, lane, 2, is_linear);
            else
                pull_lanes(scene, slabs, group, lane, scene->components, is_linear);
}

static void stretch(const shoal_umap_scene *scene, const shoal_umap_slabs *slabs) {
    pull_groups(scene, slabs, true);
}

static void pull(const shoal_umap_scene *scene, const shoal_umap_slabs *slabs) {
    pull_groups(scene, slabs, false);
}

/* Each stage is a loop of its own, as a short chain of operations lets many samples overlap. */
KERNEL_INLINE void push_lanes(const shoal_umap_scene *scene, int64_t first, const float *degrees,
                              float share, const int32_t *samples, int64_t components) {
    const int64_t count = scene->rows - first < FLOAT_LANES ? scene->rows - first : FLOAT_LANES;
    int32_t rows[FLOAT_LANES];
    store_ints(rows, lesser_ints(lane_numbers(), (int32_t)count - 1 + (ints){0}));
    floats own[MOST], squares[SHOAL_UMAP_SAMPLES], strengths[SHOAL_UMAP_SAMPLES], loss = {0};
    gather(scene->places + first * components, rows, components, own);
    for (int i = 0; i < SHOAL_UMAP_SAMPLES; i++) {
        squares[i] = repeat_float(SHOAL_UMAP_SOFTENING);
        for (int64_t c = 0; c < components; c++) {
            const floats gap = own[c] - scene->others[samples[i] * components + c];
            squares[i] += gap * gap;
        }
        strengths[i] = scene->b * rough_log2(squares[i]);
    }
    for (int i = 0; i < SHOAL_UMAP_SAMPLES; i++) {
        const floats q = 1 / (1 + scene->a * rough_exp2(strengths[i]));
        strengths[i] = q;
    }
    for (int i = 0; i < SHOAL_UMAP_SAMPLES; i += 4) { /* one logarithm serves a product */
        const floats *q = strengths + i;
        loss -= rough_log2((1 - q[0]) * (1 - q[1]) * (1 - q[2]) * (1 - q[3]));
    }
    for (int i = 0; i < SHOAL_UMAP_SAMPLES; i++)
        strengths[i] /= squares[i];
    for (int64_t c = 0; c < components; c++) {
        floats force = {0};
        for (int i = 0; i < SHOAL_UMAP_SAMPLES; i++)
            force += strengths[i] * (own[c] - scene->others[samples[i] * components + c]);
        force *= 2 * scene->b * share * load_floats(degrees + first);
        for (int lane = 0; lane < count; lane++)
            scene->forces[(first + lane) * components + c] += force[lane];
    }
    loss *= (float)M_LN2 * share * load_floats(degrees + first);
    store_floats(scene->losses + first, load_floats(scene->losses + first) + loss);
}

static void push(const shoal_umap_scene *scene, int64_t first, const float *degrees, float share,
                 const int32_t samples[SHOAL_UMAP_SAMPLES]) {
    for (int64_t row = first; row < first + GROUP && row < scene->rows; row += FLOAT_LANES)
        if (scene->components == 2)
            push_lanes(scene, row, degrees, share, samples, 2);
        else
            push_lanes(scene, row, degrees, share, samples, scene->components);
}

static void advance(const shoal_umap_step *step, const float *forces, int64_t count) {
    const shoal_umap_step s = *step;
    for (int64_t at = 0; at < count; at += FLOAT_LANES) {
        const floats force = load_floats(forces + at), power = force * force + 1e-12f;
        const floats mean = force + s.mean_memory * (load_floats(s.means + at) - force);
        const floats square = power + s.square_memory * (load_floats(s.squares + at) - power);
        store_floats(s.means + at, mean);
        store_floats(s.squares + at, square);
        store_floats(s.places + at,
                     load_floats(s.places + at) + s.rate * mean / root_of_floats(square));
    }
}

SHOAL_DEFINE_KERNELS(umap) = {.stretch = stretch, .pull = pull, .push = push, .advance = advance};
