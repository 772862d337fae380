#include "mpi/isa.h"

#include "mpi/collectives.h"

#include <stdlib.h>
#include <string.h>

static shoal_isa in_use = SHOAL_BASELINE;

/* These lists match the compiler flags in cmake/Kernels.cmake. */
static shoal_isa best_on_this_cpu(void) {
#ifdef __x86_64__
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")))
        return SHOAL_BASELINE;
    const bool has_avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return has_avx512 || SHOAL_EMULATE_AVX512 ? SHOAL_AVX512 : SHOAL_AVX2;
#else
    return SHOAL_BASELINE;
#endif
}

static shoal_isa cap_named(shoal_world *world, const char *name) {
    if (!name || !name[0] || strcmp(name, "amx") == 0)
        return SHOAL_ISA_COUNT;
    for (shoal_isa isa = 0; isa < SHOAL_ISA_COUNT; isa++)
        if (strcmp(name, shoal_isa_name(isa)) == 0)
            return isa;
    shoal_misuse(world, "SHOAL_ISA is '%s'; it takes baseline, avx2, avx512 or amx", name);
    return SHOAL_BASELINE;
}

shoal_status shoal_choose_isa(shoal_world *world) {
    int64_t isa = shoal_min(best_on_this_cpu(), cap_named(world, getenv("SHOAL_ISA")));
    SHOAL_ALLREDUCE(world, &isa, 1, SHOAL_LEAST);
    in_use = (shoal_isa)isa;
    return shoal_agree(world);
}

void shoal_share_rounding(shoal_world *world, double *values, int64_t count) {
    shoal_broadcast(world, values, (size_t)count * sizeof *values, 0);
}

shoal_isa shoal_isa_in_use(void) {
    return in_use;
}

const char *shoal_isa_name(shoal_isa isa) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[isa];
}
