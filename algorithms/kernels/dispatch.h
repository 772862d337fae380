/* Every .c file under this folder is compiled once for each instruction set, and exports one table
 * of functions. For a file NAME.c:
 *
 *     NAME.h   typedef struct shoal_NAME_kernels { ... } shoal_NAME_kernels;
 *              SHOAL_DECLARE_KERNELS(NAME);
 *     NAME.c   SHOAL_DEFINE_KERNELS(NAME) = { ... };     everything else there is static
 *     a user   SHOAL_KERNELS(NAME)->function(...)
 */
#pragma once

#include "mpi/isa.h"

#define SHOAL_DECLARE_KERNELS(name)                                                                \
    extern const shoal_##name##_kernels shoal_##name##_baseline, shoal_##name##_avx2,              \
        shoal_##name##_avx512

#define SHOAL_TABLE_FOR_(name, isa) shoal_##name##_##isa
#define SHOAL_TABLE_FOR(name, isa) SHOAL_TABLE_FOR_(name, isa)
#define SHOAL_DEFINE_KERNELS(name)                                                                 \
    const shoal_##name##_kernels SHOAL_TABLE_FOR(name, SHOAL_KERNEL_ISA)

#ifdef __x86_64__
#define SHOAL_KERNELS(name)                                                                        \
    (shoal_isa_in_use() == SHOAL_AVX512 ? &shoal_##name##_avx512                                   \
     : shoal_isa_in_use() == SHOAL_AVX2 ? &shoal_##name##_avx2                                     \
                                        : &shoal_##name##_baseline)
#else
#define SHOAL_KERNELS(name) (&shoal_##name##_baseline)
#endif
