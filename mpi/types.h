/* The element types of arrays that are exchanged, saved or read. */
#pragma once

#include <float.h>
#include <stddef.h>
#include <stdint.h>

typedef enum shoal_type {
    SHOAL_UINT8,
    SHOAL_UINT16,
    SHOAL_INT32,
    SHOAL_UINT32,
    SHOAL_INT64,
    SHOAL_UINT64,
    SHOAL_FLOAT32,
    SHOAL_FLOAT64,
} shoal_type;

/* clang-format off */
#define SHOAL_TYPE_OF(value)                                                                       \
    _Generic((value), uint8_t: SHOAL_UINT8, uint16_t: SHOAL_UINT16,                                \
             int32_t: SHOAL_INT32, uint32_t: SHOAL_UINT32,                                         \
             int64_t: SHOAL_INT64, uint64_t: SHOAL_UINT64,                                         \
             float: SHOAL_FLOAT32, double: SHOAL_FLOAT64)
/* clang-format on */

static inline size_t shoal_type_bytes(shoal_type type) {
    static const size_t bytes[] = {1, 2, 4, 4, 8, 8, 4, 8};
    return bytes[type];
}

/* The largest finite value of a floating-point type. */
static inline double shoal_largest_of(shoal_type type) {
    return type == SHOAL_FLOAT32 ? (double)FLT_MAX : DBL_MAX;
}

#define SHOAL_COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))

static inline int64_t shoal_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t shoal_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* How many pieces of `size` it takes to cover `count`. */
static inline int64_t shoal_pieces(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

static inline int64_t shoal_round_up(int64_t count, int64_t multiple) {
    return shoal_pieces(count, multiple) * multiple;
}
