/* The instruction set whose kernels run. All ranks use the same one. */
#pragma once

#include "mpi/world.h"

typedef enum shoal_isa { SHOAL_BASELINE, SHOAL_AVX2, SHOAL_AVX512, SHOAL_ISA_COUNT } shoal_isa;

/* Collective. Picks the best that every rank has, capped by the variable SHOAL_ISA. */
SHOAL_CHECKED shoal_status shoal_choose_isa(shoal_world *world);

/* Collective. Gives every rank the first rank's values. For results of libm or BLAS that all ranks
 * go on with, as those libraries choose their own code by the CPU, and may round differently. */
void shoal_share_rounding(shoal_world *world, double *values, int64_t count);

/* Local. */
shoal_isa shoal_isa_in_use(void);
const char *shoal_isa_name(shoal_isa isa);
