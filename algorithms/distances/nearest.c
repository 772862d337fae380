/* Here a point goes by its place in the panels, where each group's points are together. */
#include "algorithms/distances/nearest.h"

#include "algorithms/distances/grouping.h"
#include "algorithms/kernels/bounds.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { FEW_GROUPS = 8, CHEAP_PANEL_PAIRS = 16, LONG_ROW = 192 };

struct shoal_nearest {
    const shoal_chunks *chunks;
    const double *points;
    int64_t count, group_panels;
    int32_t *point_at, *place_of;
    shoal_panels panels;
    float *drift, *group_drift;
    bool remembers;
    shoal_bounds bounds; /* the first chunk's; the others follow if they are remembered */

    /* Scratch for one chunk. */
    shoal_row_list list;
    shoal_brackets brackets;
    uint16_t *marks;
    int32_t *places_before, *before, *after;
    double *least_square; /* by row, while close calls are settled */
    uint16_t *rival_rows;
    int32_t *rivals;
    double *squares;
};

/* Bounds take at most half the memory of float32 rows, unless those are very narrow. Long rows
 * make it worth having one for every point (Elkan 2003). */
static int64_t group_size_for(const shoal_chunks *chunks, int64_t count, bool remembers) {
    const int64_t columns = remembers && chunks->keeps_codes ? chunks->coder->columns : 0;
    if (columns >= LONG_ROW && count > 1 && count <= columns / 2)
        return 1;
    const int64_t groups = shoal_max(FEW_GROUPS, columns / 2);
    return SHOAL_PANEL * shoal_max(shoal_pieces(count, groups * SHOAL_PANEL),
                                   shoal_pieces(CHEAP_PANEL_PAIRS, chunks->codes.pairs));
}

static void allocate_scratch(shoal_arena *arena, shoal_nearest *nearest, int64_t size) {
    const bool by_pairs = nearest->bounds.group_size == 1;
    const int64_t listed = by_pairs ? size * nearest->count : size;
    const int64_t rivals = by_pairs ? listed : size * SHOAL_PANEL;
    nearest->bounds.own_lower = SHOAL_NEW(arena, float, size);
    nearest->list.rows = SHOAL_NEW(arena, uint16_t, listed + SHOAL_PANEL);
    nearest->brackets = (shoal_brackets){.point = SHOAL_NEW(arena, int32_t, listed),
                                         .lower = SHOAL_NEW(arena, float, listed),
                                         .upper = SHOAL_NEW(arena, float, listed),
                                         .rest = SHOAL_NEW(arena, float, size)};
    nearest->marks = SHOAL_NEW(arena, uint16_t, size);
    nearest->places_before = SHOAL_NEW(arena, int32_t, size);
    nearest->before = SHOAL_NEW(arena, int32_t, size);
    nearest->after = SHOAL_NEW(arena, int32_t, size);
    nearest->least_square = SHOAL_NEW(arena, double, size);
    nearest->rival_rows = SHOAL_NEW(arena, uint16_t, rivals);
    nearest->rivals = SHOAL_NEW(arena, int32_t, rivals);
    nearest->squares = SHOAL_NEW(arena, double, rivals);
}

shoal_nearest *shoal_new_nearest(shoal_arena *arena, const shoal_chunks *chunks,
                                 const double *points, int64_t count, bool remembers) {
    shoal_nearest *nearest = SHOAL_NEW(arena, shoal_nearest, 1);
    if (!nearest)
        return NULL;
    const int64_t columns = chunks->coder->columns;
    const int64_t group_size = group_size_for(chunks, count, remembers);
    const int64_t groups = shoal_pieces(count, group_size);
    const int64_t rows = shoal_round_up(remembers ? chunks->rows.count : 1, chunks->size);
    *nearest = (shoal_nearest){.chunks = chunks,
                               .points = points,
                               .count = count,
                               .group_panels = group_size / SHOAL_PANEL,
                               .point_at = SHOAL_NEW(arena, int32_t, count),
                               .place_of = SHOAL_NEW(arena, int32_t, count),
                               .panels = shoal_new_panels(arena, count, columns),
                               .drift = SHOAL_NEW(arena, float, count),
                               .group_drift = SHOAL_NEW(arena, float, groups),
                               .remembers = remembers,
                               .bounds = {.room = chunks->size,
                                          .groups = groups,
                                          .group_size = (int32_t)group_size,
                                          .point = SHOAL_NEW(arena, int32_t, rows),
                                          .upper = SHOAL_NEW(arena, float, rows),
                                          .lower = SHOAL_NEW(arena, float,
                                                             shoal_group_stride(chunks->size) *
                                                                 groups * (rows / chunks->size))}};
    allocate_scratch(arena, nearest, chunks->size);
    shoal_group_points(arena->world, points, count, columns,
                       remembers && group_size > 1 ? group_size : count, nearest->point_at);
    if (shoal_has_failed(arena->world))
        return NULL;
    for (int32_t place = 0; place < count; place++)
        nearest->place_of[nearest->point_at[place]] = place;
    shoal_encode_points(chunks->coder, points, nearest->point_at, count, &nearest->panels);
    return nearest;
}

static shoal_bounds bounds_at(const shoal_nearest *nearest, int64_t first) {
    shoal_bounds bounds = nearest->bounds;
    bounds.rows = shoal_min(bounds.room, nearest->chunks->rows.count - first);
    if (nearest->remembers) {
        bounds.point += first;
        bounds.upper += first;
        bounds.lower += first / bounds.room * bounds.groups * shoal_group_stride(bounds.room);
    }
    return bounds;
}

static int64_t panels_in(const shoal_nearest *nearest, int64_t group) {
    return shoal_min(nearest->group_panels,
                     shoal_pieces(nearest->count, SHOAL_PANEL) - group * nearest->group_panels);
}

static void search_listed(shoal_nearest *nearest, const shoal_bounds *bounds, int64_t group) {
    const shoal_tiles_kernels *tiles = SHOAL_KERNELS(tiles);
    tiles->bracket_nearest(&nearest->list, &nearest->panels, group * nearest->group_panels,
                           panels_in(nearest, group), &nearest->brackets);
    SHOAL_KERNELS(bounds)->absorb(bounds, group, &nearest->list, &nearest->brackets);
}

/* Renews the bounds on the distance from each listed row to its own point. */
static void tighten(shoal_nearest *nearest, const shoal_bounds *bounds) {
    const shoal_row_list list = nearest->list;
    const shoal_brackets own = nearest->brackets;
    for (int64_t i = 0; i < list.count; i++)
        own.point[i] = bounds->point[list.rows[i]];
    SHOAL_KERNELS(tiles)->bracket_pairs(&list, &nearest->panels, &own);
    for (int64_t i = 0; i < list.count; i++) {
        bounds->own_lower[list.rows[i]] = own.lower[i];
        bounds->upper[list.rows[i]] = own.upper[i];
    }
}

/* For groups of one point. A row's own group has no other point to bound. */
static void search_pairs(shoal_nearest *nearest, const shoal_bounds *bounds) {
    const shoal_brackets found = nearest->brackets;
    SHOAL_KERNELS(bounds)->list_pairs(bounds, &nearest->list, found.point);
    SHOAL_KERNELS(tiles)->bracket_pairs(&nearest->list, &nearest->panels, &found);
    for (int64_t i = 0; i < nearest->list.count; i++) {
        const int64_t row = nearest->list.rows[i];
        if (found.upper[i] < bounds->upper[row]) {
            *shoal_lower_bound(bounds, bounds->point[row], row) = bounds->own_lower[row];
            bounds->point[row] = found.point[i];
            bounds->upper[row] = found.upper[i];
            bounds->own_lower[row] = found.lower[i];
        }
        *shoal_lower_bound(bounds, found.point[i], row) =
            found.point[i] == bounds->point[row] ? FLT_MAX : found.lower[i];
    }
}

static void search_groups(shoal_nearest *nearest, const shoal_bounds *bounds) {
    if (bounds->group_size == 1) {
        search_pairs(nearest, bounds);
        return;
    }
    for (int64_t group = 0; group < bounds->groups; group++) {
        SHOAL_KERNELS(bounds)->list_doubtful(bounds, group, 1, &nearest->list);
        search_listed(nearest, bounds, group);
    }
}

/* The points of one panel that may be as near to a listed row as its own. */
static shoal_matches list_rivals(shoal_nearest *nearest, const shoal_bounds *bounds,
                                 int64_t panel) {
    SHOAL_KERNELS(tiles)->mark_within(&nearest->list, &nearest->panels, panel, bounds->upper,
                                      nearest->marks);
    const int64_t first = panel * SHOAL_PANEL;
    const unsigned real = (1U << shoal_min(SHOAL_PANEL, nearest->count - first)) - 1;
    int64_t count = 0;
    for (int64_t i = 0; i < nearest->list.count; i++) {
        const uint16_t row = nearest->list.rows[i];
        const int32_t own = bounds->point[row];
        const unsigned own_bit = (unsigned)(own / SHOAL_PANEL == panel) << own % SHOAL_PANEL;
        for (unsigned bits = nearest->marks[i] & real & ~own_bit; bits; bits &= bits - 1) {
            nearest->rival_rows[count] = row;
            nearest->rivals[count++] = nearest->point_at[first + __builtin_ctz(bits)];
        }
    }
    return (shoal_matches){count, nearest->rival_rows, nearest->rivals};
}

/* A nearer point leaves the row's upper bound true. The point that it replaces is not covered by
 * its group's lower bound, which is therefore given up. */
static void try_rivals(shoal_nearest *nearest, const shoal_bounds *bounds, const shoal_rows *rows,
                       const shoal_matches *rivals) {
    SHOAL_KERNELS(exact)->squared_distances(rows, rivals, nearest->points, nearest->squares);
    for (int64_t i = 0; i < rivals->count; i++) {
        const int64_t row = rivals->rows[i];
        const int32_t place = bounds->point[row];
        const double square = nearest->squares[i], least = nearest->least_square[row];
        if (square < least || (square == least && rivals->points[i] < nearest->point_at[place])) {
            *shoal_lower_bound(bounds, place / bounds->group_size, row) = -1;
            bounds->point[row] = nearest->place_of[rivals->points[i]];
            nearest->least_square[row] = square;
        }
    }
}

static void settle_close_calls(shoal_nearest *nearest, const shoal_bounds *bounds,
                               const shoal_rows *rows) {
    shoal_row_list *list = &nearest->list;
    SHOAL_KERNELS(bounds)->list_doubtful(bounds, 0, bounds->groups, list);
    if (list->count == 0)
        return;
    for (int64_t i = 0; i < list->count; i++)
        nearest->rivals[i] = nearest->point_at[bounds->point[list->rows[i]]];
    const shoal_matches own = {list->count, list->rows, nearest->rivals};
    SHOAL_KERNELS(exact)->squared_distances(rows, &own, nearest->points, nearest->squares);
    for (int64_t i = 0; i < list->count; i++)
        nearest->least_square[list->rows[i]] = nearest->squares[i];

    if (bounds->group_size == 1) {
        SHOAL_KERNELS(bounds)->list_pairs(bounds, list, nearest->rivals);
        try_rivals(nearest, bounds, rows,
                   &(shoal_matches){list->count, list->rows, nearest->rivals});
        return;
    }
    for (int64_t group = 0; group < bounds->groups; group++) {
        if (bounds->groups > 1)
            SHOAL_KERNELS(bounds)->list_doubtful(bounds, group, 1, list);
        for (int64_t i = 0; list->count > 0 && i < panels_in(nearest, group); i++) {
            const shoal_matches rivals =
                list_rivals(nearest, bounds, group * nearest->group_panels + i);
            try_rivals(nearest, bounds, rows, &rivals);
        }
    }
}

shoal_search shoal_find_nearest(shoal_nearest *nearest, int64_t first) {
    const shoal_bounds bounds = bounds_at(nearest, first);
    const shoal_rows rows = shoal_chunk_values(nearest->chunks, first);
    memset(bounds.point, 0, (size_t)bounds.room * sizeof *bounds.point);
    memset(bounds.lower, 0,
           (size_t)(bounds.groups * shoal_group_stride(bounds.room)) * sizeof *bounds.lower);
    for (int64_t row = 0; row < bounds.rows; row++)
        bounds.upper[row] = INFINITY;
    nearest->list.codes = shoal_chunk_codes(nearest->chunks, first);
    search_groups(nearest, &bounds);
    settle_close_calls(nearest, &bounds, &rows);
    for (int64_t row = 0; row < bounds.rows; row++)
        nearest->after[row] = nearest->point_at[bounds.point[row]];
    return (shoal_search){.rows = rows, .found = {.count = rows.count, .points = nearest->after}};
}

void shoal_points_moved(shoal_nearest *nearest, const double *squared_drifts) {
    memset(nearest->group_drift, 0, (size_t)nearest->bounds.groups * sizeof(float));
    for (int64_t place = 0; place < nearest->count; place++) {
        const double drift = sqrt(squared_drifts[nearest->point_at[place]]);
        float *most = &nearest->group_drift[place / nearest->bounds.group_size];
        nearest->drift[place] = drift > 0 ? nextafterf((float)drift, INFINITY) : 0;
        *most = fmaxf(*most, nearest->drift[place]);
    }
    shoal_encode_points(nearest->chunks->coder, nearest->points, nearest->point_at, nearest->count,
                        &nearest->panels);
}

shoal_search shoal_update_nearest(shoal_nearest *nearest, int64_t first) {
    const shoal_bounds_kernels *books = SHOAL_KERNELS(bounds);
    const shoal_bounds bounds = bounds_at(nearest, first);
    const shoal_rows rows = shoal_chunk_values(nearest->chunks, first);
    shoal_row_list *list = &nearest->list;
    list->codes = shoal_chunk_codes(nearest->chunks, first);
    memcpy(nearest->places_before, bounds.point, (size_t)bounds.room * sizeof *bounds.point);
    books->loosen(&bounds, nearest->drift, nearest->group_drift, list);
    if (bounds.groups > 1 || list->codes.pairs >= CHEAP_PANEL_PAIRS) {
        tighten(nearest, &bounds);
        search_groups(nearest, &bounds);
    } else {
        search_listed(nearest, &bounds, 0);
    }
    settle_close_calls(nearest, &bounds, &rows);

    books->list_changed(&bounds, nearest->places_before, list);
    for (int64_t i = 0; i < list->count; i++) {
        nearest->before[i] = nearest->point_at[nearest->places_before[list->rows[i]]];
        nearest->after[i] = nearest->point_at[bounds.point[list->rows[i]]];
    }
    return (shoal_search){rows, {list->count, list->rows, nearest->after}, nearest->before};
}

void shoal_recall_nearest(const shoal_nearest *nearest, int64_t first, int64_t count,
                          int32_t *points) {
    for (int64_t i = 0; i < count; i++)
        points[i] = nearest->point_at[nearest->bounds.point[first + i]];
}

void shoal_impose_nearest(shoal_nearest *nearest, int64_t row, int32_t point) {
    const int64_t within = row % nearest->bounds.room;
    const shoal_bounds bounds = bounds_at(nearest, row - within);
    bounds.point[within] = nearest->place_of[point];
    bounds.upper[within] = INFINITY;
    for (int64_t group = 0; group < bounds.groups; group++)
        *shoal_lower_bound(&bounds, group, within) = 0;
}
