#include "algorithms/trees/adaboost/median.h"

#include <math.h>
#include <stdlib.h>

typedef struct leaf {
    double value;
    int64_t place, vote;
} leaf;

static int by_value(const void *a, const void *b) {
    const leaf *first = a, *second = b;
    if (first->value == second->value)
        return (first->place > second->place) - (first->place < second->place);
    return first->value > second->value ? 1 : -1;
}

shoal_ranked_leaves shoal_rank_leaves(shoal_arena *arena, const shoal_ensemble *model) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t count = model->value_count;
    shoal_ranked_leaves ranked = {.words = shoal_pieces(count, 64),
                                  .ranks = SHOAL_NEW(arena, int64_t, count),
                                  .values = SHOAL_NEW(arena, double, count),
                                  .votes = SHOAL_NEW(arena, int64_t, count)};
    leaf *leaves = SHOAL_NEW(scratch, leaf, count);
    if (shoal_has_failed(arena->world))
        return ranked;
    double greatest = DBL_MIN;
    for (int64_t tree = 0; tree < model->trees; tree++)
        greatest = fmax(greatest, model->votes[tree]);
    const double most = 0x1p60 / (double)model->trees;
    for (int64_t tree = 0, place = 0; tree < model->trees; tree++) {
        const int64_t vote = 1 + (int64_t)(fmax(model->votes[tree], 0) / greatest * most);
        ranked.total += vote;
        for (; place < model->value_ends[tree]; place++)
            leaves[place] = (leaf){model->values[place], place, vote};
    }
    qsort(leaves, (size_t)count, sizeof *leaves, by_value);
    for (int64_t rank = 0; rank < count; rank++) {
        ranked.ranks[leaves[rank].place] = rank;
        ranked.values[rank] = leaves[rank].value;
        ranked.votes[rank] = leaves[rank].vote;
    }
    return ranked;
}

double shoal_median_of(const shoal_ranked_leaves *leaves, const uint64_t *ballot) {
    int64_t lead = -leaves->total;
    for (int64_t word = 0;; word++)
        for (uint64_t bits = ballot[word]; bits; bits &= bits - 1) {
            const int64_t rank = 64 * word + __builtin_ctzll(bits);
            lead += 2 * leaves->votes[rank];
            if (lead >= 0)
                return leaves->values[rank];
        }
}

static int64_t mark_above(const uint64_t *ballot, int64_t rank) {
    int64_t word = rank / 64;
    uint64_t bits = ballot[word] & ~(uint64_t)1 << rank % 64;
    while (!bits)
        bits = ballot[++word];
    return 64 * word + __builtin_ctzll(bits);
}

static int64_t mark_below(const uint64_t *ballot, int64_t rank) {
    int64_t word = rank / 64;
    uint64_t bits = ballot[word] & (((uint64_t)1 << rank % 64) - 1);
    while (!bits)
        bits = ballot[--word];
    return 64 * word + 63 - __builtin_clzll(bits);
}

double shoal_move_median(const shoal_ranked_leaves *leaves, uint64_t *ballot, int64_t rank,
                         shoal_running_median *median) {
    const int64_t *votes = leaves->votes;
    shoal_mark_ballot(ballot, rank);
    int64_t at = median->rank;
    int64_t lead = median->lead + (rank <= at ? votes[rank] : -votes[rank]);
    while (lead < 0) {
        at = mark_above(ballot, at);
        lead += 2 * votes[at];
    }
    for (; lead >= 2 * votes[at]; at = mark_below(ballot, at))
        lead -= 2 * votes[at];
    *median = (shoal_running_median){at, lead};
    return leaves->values[at];
}
