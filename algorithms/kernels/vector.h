/* Vector types as wide as the instruction set that a kernel is being compiled for. Only kernels
 * include it. The compiler fuses a * b + c there where the CPU can, if it is one expression. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    FLOAT_LANES = SHOAL_VECTOR_BYTES / 4,
    DOUBLE_LANES = SHOAL_VECTOR_BYTES / 8,
    VECTOR_REGISTERS = SHOAL_VECTOR_BYTES == 64 ? 32 : 16,
    LINE_BYTES = 64, /* of the cache */
};

typedef float floats __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint32_t unsigned_ints __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef int64_t longs __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef float half_floats __attribute__((vector_size(SHOAL_VECTOR_BYTES / 2)));

#define KERNEL_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

/* Loads and stores need no alignment. */
KERNEL_INLINE floats load_floats(const float *from) {
    floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

KERNEL_INLINE doubles load_doubles(const double *from) {
    doubles vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

KERNEL_INLINE ints load_ints(const int32_t *from) {
    ints vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* Written lane by lane, which GCC turns into one instruction; __builtin_convertvector takes four.
 */
KERNEL_INLINE doubles load_widened(const float *from) {
    doubles vector;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        vector[lane] = (double)from[lane];
    return vector;
}

KERNEL_INLINE void store_floats(float *to, floats vector) {
    memcpy(to, &vector, sizeof vector);
}

KERNEL_INLINE void store_doubles(double *to, doubles vector) {
    memcpy(to, &vector, sizeof vector);
}

KERNEL_INLINE void store_ints(int32_t *to, ints vector) {
    memcpy(to, &vector, sizeof vector);
}

KERNEL_INLINE floats repeat_float(float value) {
    return value - (floats){0};
}

KERNEL_INLINE doubles repeat_double(double value) {
    return value - (doubles){0};
}

/* A mask is the result of a comparison: all ones or all zeros in each lane. */
KERNEL_INLINE ints choose_ints(ints mask, ints chosen, ints other) {
    return (mask & chosen) | (~mask & other);
}

KERNEL_INLINE floats choose_floats(ints mask, floats chosen, floats other) {
    return (floats)choose_ints(mask, (ints)chosen, (ints)other);
}

KERNEL_INLINE doubles choose_doubles(longs mask, doubles chosen, doubles other) {
    return (doubles)choose_ints((ints)mask, (ints)chosen, (ints)other);
}

KERNEL_INLINE ints lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_ints(numbers);
}

/* Lanes of `a`, then `b`, by their constant positions. */
KERNEL_INLINE ints pick_lanes(ints a, ints b, ints positions) {
#ifdef __clang__
    ints picked = {0};
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        picked[lane] = (positions[lane] < FLOAT_LANES ? a : b)[positions[lane] % FLOAT_LANES];
    return picked;
#else
    return __builtin_shuffle(a, b, positions);
#endif
}

/* Lane i takes lane i ^ `distance`, which is a constant. */
KERNEL_INLINE ints exchange_lanes(ints vector, int distance) {
    return pick_lanes(vector, vector, lane_numbers() ^ distance);
}

/* In a fixed order, halves first. */
KERNEL_INLINE float sum_of_floats(floats vector) {
    UNROLLED
    for (int level = 1; level <= __builtin_ctz(FLOAT_LANES); level++)
        vector += (floats)exchange_lanes((ints)vector, FLOAT_LANES >> level);
    return vector[0];
}

KERNEL_INLINE double sum_of_doubles(doubles vector) {
    UNROLLED
    for (int level = 1; level <= __builtin_ctz(DOUBLE_LANES); level++)
        vector += (doubles)exchange_lanes((ints)vector, FLOAT_LANES >> level);
    return vector[0];
}
