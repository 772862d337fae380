#include "algorithms/embedding/graph/shortlist.h"

#include "algorithms/kernels/embedding/probing.h"

#include <string.h>

shoal_shortlist *shoal_new_shortlists(shoal_arena *arena, int64_t count, int64_t room) {
    const int64_t stride = ((shoal_pieces(room, SHOAL_PANEL) + 1) | 1) * SHOAL_PANEL;
    shoal_shortlist *lists = SHOAL_NEW(arena, shoal_shortlist, count);
    float *squares = SHOAL_NEW(arena, float, count *stride);
    int32_t *rows = SHOAL_NEW(arena, int32_t, count * stride);
    for (int64_t i = 0; !shoal_has_failed(arena->world) && i < count; i++)
        lists[i] = (shoal_shortlist){.squares = squares + i * stride, .rows = rows + i * stride};
    return lists;
}

void shoal_cut_shortlist(shoal_shortlist *list, int64_t wanted) {
    const int64_t most = wanted + wanted / 8;
    if (list->count > most || (list->count >= wanted && list->bar == FLT_MAX))
        list->count = SHOAL_KERNELS(probing)->keep_least(list->squares, list->rows, list->count,
                                                         wanted, most, &list->bar);
}

shoal_ranking shoal_new_ranking(shoal_arena *arena, int64_t room) {
    room = shoal_round_up(room, SHOAL_PANEL);
    return (shoal_ranking){SHOAL_NEW(arena, double, room), SHOAL_NEW(arena, int64_t, room),
                           SHOAL_NEW(arena, int64_t, room), SHOAL_NEW(arena, shoal_neighbor, room)};
}

const shoal_neighbor *shoal_rank_shortlist(const shoal_ranking *ranking,
                                           const shoal_shortlist *list) {
    SHOAL_KERNELS(probing)->count_less(ranking->squares, list->count, ranking->less);
    memset(ranking->ties, 0, (size_t)list->count * sizeof *ranking->ties);
    for (int64_t i = 0; i < list->count; i++)
        ranking->sorted[ranking->less[i] + ranking->ties[ranking->less[i]]++] =
            (shoal_neighbor){ranking->squares[i], list->rows[i]};
    return ranking->sorted;
}
