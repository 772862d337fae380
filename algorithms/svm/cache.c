#include "algorithms/svm/cache.h"

enum { MOST_LINES = SHOAL_LARGEST_WORKING_SET, LINES_AT_ONCE = 8 };

shoal_line_cache shoal_new_line_cache(shoal_arena *arena, int64_t rows, int64_t room) {
    return (shoal_line_cache){.values = SHOAL_RESERVE(arena, float, room),
                              .room = room,
                              .ends = SHOAL_NEW(arena, int64_t, rows)};
}

static void add_afresh(const shoal_space *space, const shoal_point_list *sources,
                       const double *factors, const shoal_point_list *targets, double *sums) {
    const shoal_similarities_kernels *kernels = SHOAL_KERNELS(similarities);
    for (int64_t at = 0; at < targets->count; at += SHOAL_STRIP) {
        const shoal_strip strip = shoal_pack_strip(space, targets, at);
        for (int64_t first = 0; first < sources->count; first += SHOAL_BATCH_LINES) {
            const shoal_point_list batch = shoal_part_of_list(sources, first, SHOAL_BATCH_LINES);
            shoal_compare_own(space, &batch, &strip, space->batch, 0);
            kernels->add_lines(space->batch, 0, factors + first, batch.count, sums + at);
        }
    }
}

/* Finds or computes each source's line. The cache can hold them all. */
static void fetch_lines(const shoal_space *space, shoal_line_cache *cache,
                        const shoal_point_list *sources, const shoal_point_list *targets,
                        int64_t length, float **lines) {
    int64_t needed = 0;
    for (int64_t i = 0; i < sources->count; i++)
        needed += cache->ends[sources->rows[i]] <= cache->start ? length : 0;
    if (cache->end - cache->start + needed > cache->room)
        shoal_empty_cache(cache);
    int32_t rows[MOST_LINES];
    float *new_lines[MOST_LINES];
    shoal_point_list missing = {sources->points, rows, 0};
    for (int64_t i = 0; i < sources->count; i++) {
        int64_t *end = &cache->ends[sources->rows[i]];
        const bool is_missing = *end <= cache->start;
        if (is_missing)
            *end = cache->end += length;
        lines[i] = cache->values + (*end - length - cache->start);
        if (is_missing) {
            rows[missing.count] = sources->rows[i];
            new_lines[missing.count++] = lines[i];
        }
    }
    for (int64_t at = 0; missing.count && at < targets->count; at += SHOAL_STRIP) {
        const shoal_strip strip = shoal_pack_strip(space, targets, at);
        shoal_compare_own(space, &missing, &strip, new_lines, at);
    }
}

void shoal_add_expansion(const shoal_space *space, shoal_line_cache *cache,
                         const shoal_point_list *sources, const double *factors,
                         const shoal_point_list *targets, double *sums) {
    const shoal_similarities_kernels *kernels = SHOAL_KERNELS(similarities);
    const int64_t length = shoal_round_up(targets->count, SHOAL_STRIP);
    if (sources->count == 0 || length == 0)
        return;
    if (!cache || sources->count > MOST_LINES || sources->count * length > cache->room) {
        add_afresh(space, sources, factors, targets, sums);
        return;
    }
    float *lines[MOST_LINES];
    fetch_lines(space, cache, sources, targets, length, lines);
    for (int64_t first = 0; first < sources->count; first += LINES_AT_ONCE)
        for (int64_t at = 0; at < length; at += SHOAL_STRIP)
            kernels->add_lines(lines + first, at, factors + first,
                               shoal_min(LINES_AT_ONCE, sources->count - first), sums + at);
}
