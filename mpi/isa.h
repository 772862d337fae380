/* The instruction set whose kernels run. All ranks use the same one. */
#pragma once

#include "mpi/world.h"

typedef enum shoal_isa { SHOAL_BASELINE, SHOAL_AVX2, SHOAL_AVX512, SHOAL_ISA_COUNT } shoal_isa;

/* Collective. Picks the best that every rank has, capped by the variable SHOAL_ISA. */
SHOAL_CHECKED shoal_status shoal_choose_isa(shoal_world *world);

/* Local. */
shoal_isa shoal_isa_in_use(void);
const char *shoal_isa_name(shoal_isa isa);
