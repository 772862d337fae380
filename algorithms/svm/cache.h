/* Adds multiples of the kernel's rows to this rank's residuals, and keeps those that are costly to
 * compute. The sums have the same bits whatever is kept. All calls are local. */
#pragma once

#include "algorithms/kernels/svm/smo.h"
#include "algorithms/svm/space.h"

/* Lines of kernel values, at most one for each row of the space. A full cache starts afresh, since
 * most rows soon settle at a bound and are not asked for again. */
typedef struct shoal_line_cache {
    float *values;
    int64_t room;
    int64_t start, end; /* counts of the values ever stored: before it was last emptied, and all */
    int64_t *ends;      /* by row: `end` just after its line was stored */
} shoal_line_cache;

/* Notes a failure when memory runs out. */
shoal_line_cache shoal_new_line_cache(shoal_arena *arena, int64_t rows, int64_t room);

static inline void shoal_empty_cache(shoal_line_cache *cache) {
    cache->start = cache->end;
}

/* sums[i] += sum over j of factors[j] K(sources j, targets i). `sums` is padded to whole strips.
 * A source's line in `cache`, which may be NULL, must be for these targets. */
void shoal_add_expansion(const shoal_space *space, shoal_line_cache *cache,
                         const shoal_point_list *sources, const double *factors,
                         const shoal_point_list *targets, double *sums);
