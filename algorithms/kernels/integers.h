/* Vectors of bytes, and of the unsigned integers that neighbouring bytes make. */
#pragma once

#include "algorithms/kernels/vector.h"

typedef uint8_t bytes __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef int8_t signed_bytes __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint16_t pairs __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint32_t quads __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
typedef uint32_t half_quads __attribute__((vector_size(SHOAL_VECTOR_BYTES / 2)));
typedef uint64_t words __attribute__((vector_size(SHOAL_VECTOR_BYTES)));
