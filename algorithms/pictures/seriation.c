/* Clustering by average linkage, where each cluster is a run of the order. Two runs are joined by
 * their most similar ends. It costs count^3, which suits the side of a picture. */
#include "algorithms/pictures/seriation.h"

#include <math.h>
#include <string.h>

typedef struct runs {
    int64_t count;
    const double *similarity;
    double *linkage;  /* count x count: the mean similarity between two runs' members */
    int64_t *members; /* count x count: a run in each row */
    int64_t *lengths; /* 0 once a run has joined another */
} runs;

static void reverse(int64_t *members, int64_t length) {
    for (int64_t low = 0, high = length - 1; low < high; low++, high--) {
        const int64_t member = members[low];
        members[low] = members[high];
        members[high] = member;
    }
}

static void join(const runs *all, int64_t a, int64_t b) {
    const int64_t count = all->count, a_length = all->lengths[a], b_length = all->lengths[b];
    int64_t *first = all->members + a * count, *second = all->members + b * count;
    int turns = 0; /* a bit for each run that is to be reversed */
    double closest = -HUGE_VAL;
    for (int way = 0; way < 4; way++) {
        const int64_t end = first[way & 1 ? 0 : a_length - 1];
        const double similarity = all->similarity[end * count + second[way & 2 ? b_length - 1 : 0]];
        if (similarity > closest) {
            closest = similarity;
            turns = way;
        }
    }
    reverse(first, turns & 1 ? a_length : 0);
    reverse(second, turns & 2 ? b_length : 0);
    memcpy(first + a_length, second, (size_t)b_length * sizeof *second);
    for (int64_t other = 0; other < count; other++)
        all->linkage[a * count + other] = all->linkage[other * count + a] =
            (all->linkage[a * count + other] * (double)a_length +
             all->linkage[b * count + other] * (double)b_length) /
            (double)(a_length + b_length);
    all->lengths[a] += b_length;
    all->lengths[b] = 0;
}

static void join_closest(const runs *all) {
    int64_t best = -1;
    for (int64_t a = 0; a < all->count; a++)
        for (int64_t b = a + 1; all->lengths[a] && b < all->count; b++)
            if (all->lengths[b] &&
                (best < 0 || all->linkage[a * all->count + b] > all->linkage[best]))
                best = a * all->count + b;
    join(all, best / all->count, best % all->count);
}

void shoal_seriate(shoal_world *world, const double *similarity, int64_t count, int64_t *order) {
    SHOAL_SCRATCH(scratch, world);
    const runs all = {count, similarity, SHOAL_NEW(scratch, double, count *count),
                      SHOAL_NEW(scratch, int64_t, count * count),
                      SHOAL_NEW(scratch, int64_t, count)};
    if (shoal_has_failed(world))
        return;
    for (int64_t at = 0; at < count * count; at++)
        all.linkage[at] = isnan(similarity[at]) ? 0 : similarity[at];
    for (int64_t run = 0; run < count; run++) {
        all.members[run * count] = run;
        all.lengths[run] = 1;
    }
    for (int64_t joined = 1; joined < count; joined++)
        join_closest(&all);
    memcpy(order, all.members, (size_t)count * sizeof *order);
}
