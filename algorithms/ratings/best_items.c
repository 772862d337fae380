/* Items are laid out in panels, the longest vectors first. A batch of users goes through the panels
 * together, each with a heap of its best items so far. As u.v <= |u| |v|, a user leaves the batch
 * once no later item can reach the worst of those. */
#include "algorithms/ratings/best_items.h"

#include "algorithms/kernels/ratings/panel_scores.h"
#include "mpi/messages.h"
#include "mpi/shared.h"
#include "mpi/sort.h"

#include <float.h>
#include <math.h>

enum { BATCH = 32 * SHOAL_PANEL_USERS };

/* Over a panel and all later ones, with room for a score's rounding. */
typedef struct ceiling {
    double length, bias;
} ceiling;

typedef struct catalogue {
    const shoal_panel_scores_kernels *kernels;
    int64_t rank, panel_count, panel_floats;
    float *panels;     /* once per node */
    shoal_pair *order; /* the values are the items, as the panels have them */
    ceiling *ceilings;
} catalogue;

typedef struct seeker {
    int64_t member;
    const float *factors;
    double length;
    float floor;    /* the score that an item needs to enter the heap */
    uint64_t *heap; /* of entries, the least first; 0 is an empty place */
} seeker;

double shoal_length_of_factors(const float *factors, int64_t rank) {
    double squares = 0;
    for (int64_t at = 0; at < rank; at++)
        squares += (double)factors[at] * (double)factors[at];
    return sqrt(squares);
}

/* A better item has a greater entry: the score's bits in rising order, then the item's reversed. */
static uint64_t entry_of(float score, int32_t item) {
    uint32_t bits = 0;
    memcpy(&bits, &(float){score + 0.0F}, sizeof bits);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | ~(uint32_t)item;
}

static float score_of(uint64_t entry) {
    const uint32_t key = (uint32_t)(entry >> 32);
    float score = 0;
    memcpy(&score, &(uint32_t){key >> 31 ? key ^ 1U << 31 : ~key}, sizeof score);
    return score;
}

static void replace_least(uint64_t *heap, int64_t count, uint64_t entry) {
    int64_t at = 0;
    for (int64_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (entry <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = entry;
}

static void fill_panel(const catalogue *self, const shoal_offer *offer, int64_t panel) {
    const int64_t width = self->kernels->width;
    for (int64_t lane = 0; lane < width; lane++) {
        float *column = self->panels + panel * self->panel_floats + lane;
        if (panel * width + lane >= offer->count) {
            column[0] = NAN; /* reaches no floor */
            continue;
        }
        const int64_t item = self->order[panel * width + lane].value;
        column[0] = offer->biases ? offer->biases[item] : 0;
        for (int64_t factor = 0; factor < offer->rank; factor++)
            column[(factor + 1) * width] = offer->factors[item * offer->rank + factor];
    }
}

static shoal_status lay_out(shoal_arena *arena, const shoal_offer *offer, catalogue *self) {
    shoal_world *world = arena->world;
    self->kernels = SHOAL_KERNELS(panel_scores);
    const int64_t width = self->kernels->width, rank = offer->rank;
    self->rank = rank;
    self->panel_count = (offer->count + width - 1) / width;
    self->panel_floats = (rank + 1) * width;
    self->panels = SHOAL_NEW_SHARED(arena, float, self->panel_count * self->panel_floats);
    self->order = SHOAL_NEW(arena, shoal_pair, 2 * offer->count);
    self->ceilings = SHOAL_NEW(arena, ceiling, self->panel_count);
    TRY(shoal_agree(world));
    for (int64_t item = 0; item < offer->count; item++)
        self->order[item] = (shoal_pair){
            shoal_key_of_number(-shoal_length_of_factors(offer->factors + item * rank, rank)),
            item};
    shoal_sort_pairs(self->order, offer->count, self->order + offer->count);
    const double rounding = (double)(rank + 2) * (double)FLT_EPSILON;
    double greatest = -HUGE_VAL;
    for (int64_t at = offer->count - 1; at >= 0; at--) {
        const double bias = offer->biases ? (double)offer->biases[self->order[at].value] : 0;
        greatest = fmax(greatest, bias + rounding * fabs(bias) + (double)FLT_MIN);
        self->ceilings[at / width] =
            (ceiling){-shoal_number_of_key(self->order[at].key) * (1 + rounding), greatest};
    }
    for (int64_t panel = world->node_rank; panel < self->panel_count; panel += world->node_size)
        fill_panel(self, offer, panel);
    shoal_shared_barrier(world);
    return SHOAL_OK;
}

static void consider(const shoal_audience *audience, seeker *user, int64_t top,
                     const shoal_pair *items, const float *scores, uint64_t reached) {
    for (; reached; reached &= reached - 1) {
        const int lane = __builtin_ctzll(reached);
        const int32_t item = (int32_t)items[lane].value;
        const uint64_t entry = entry_of(scores[lane], item);
        if (entry > user->heap[0] && !shoal_has_seen(audience, user->member, item))
            replace_least(user->heap, top, entry);
    }
    if (user->heap[0])
        user->floor = score_of(user->heap[0]);
}

static void search(const catalogue *self, const shoal_audience *audience, int64_t top,
                   seeker **active, int64_t count) {
    for (int64_t panel = 0; panel < self->panel_count && count; panel++) {
        const ceiling most = self->ceilings[panel];
        int64_t kept = 0;
        for (int64_t at = 0; at < count; at++)
            if (active[at]->length * most.length + most.bias >= (double)active[at]->floor)
                active[kept++] = active[at];
        count = kept;
        for (int64_t first = 0; first < count; first += SHOAL_PANEL_USERS) {
            shoal_panel_tile tile;
            for (int64_t at = 0; at < SHOAL_PANEL_USERS; at++) {
                const seeker *user = active[first + at < count ? first + at : first];
                tile.factors[at] = user->factors;
                tile.floors[at] = user->floor;
            }
            self->kernels->score(self->panels + panel * self->panel_floats, self->rank, &tile);
            for (int64_t at = 0; at < shoal_min(SHOAL_PANEL_USERS, count - first); at++)
                if (tile.reached[at])
                    consider(audience, active[first + at], top,
                             self->order + panel * self->kernels->width, tile.scores[at],
                             tile.reached[at]);
        }
    }
}

/* Empties the heap, which gives the worst item first. */
static void append(const shoal_audience *audience, const seeker *user, int64_t top,
                   shoal_best_items *best) {
    const int32_t id = audience->users[user->member];
    const double offset =
        audience->mean +
        (audience->biases ? (double)audience->biases[id - audience->first_row] : 0);
    int64_t found = 0;
    for (int64_t left = top; left > 0; left--) {
        const uint64_t entry = user->heap[0];
        replace_least(user->heap, left - 1, user->heap[left - 1]);
        if (!entry)
            continue;
        const int64_t at = best->count + left - 1;
        best->users[at] = id;
        best->items[at] = (int32_t) ~(uint32_t)entry;
        best->places[at] = (int32_t)left;
        best->scores[at] = offset + (double)score_of(entry);
        found++;
    }
    best->count += found;
}

shoal_status shoal_find_best_items(shoal_arena *arena, const shoal_offer *offer,
                                   const shoal_audience *audience, int64_t top,
                                   shoal_best_items *best) {
    SHOAL_SCRATCH(scratch, arena->world);
    top = shoal_min(top, offer->count);
    const int64_t room = audience->count * top;
    *best = (shoal_best_items){.users = SHOAL_NEW(arena, int32_t, room),
                               .items = SHOAL_NEW(arena, int32_t, room),
                               .places = SHOAL_NEW(arena, int32_t, room),
                               .scores = SHOAL_NEW(arena, double, room)};
    uint64_t *heaps = SHOAL_NEW(scratch, uint64_t, shoal_min(BATCH, audience->count) * top);
    TRY(shoal_agree(arena->world));
    catalogue items;
    TRY(lay_out(scratch, offer, &items));
    for (int64_t first = 0; first < audience->count; first += BATCH) {
        const int64_t count = shoal_min(BATCH, audience->count - first);
        seeker batch[BATCH], *active[BATCH];
        memset(heaps, 0, (size_t)(count * top) * sizeof *heaps);
        for (int64_t at = 0; at < count; at++) {
            const float *factors =
                audience->factors +
                (audience->users[first + at] - audience->first_row) * offer->rank;
            batch[at] = (seeker){first + at, factors, shoal_length_of_factors(factors, offer->rank),
                                 -INFINITY, heaps + at * top};
            active[at] = &batch[at];
        }
        search(&items, audience, top, active, count);
        for (int64_t at = 0; at < count; at++)
            append(audience, &batch[at], top, best);
        shoal_progress(arena->world, "users", first + count, audience->count);
    }
    return shoal_agree(arena->world);
}
