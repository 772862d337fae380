#include "algorithms/svm/working_set.h"

#include "mpi/sort.h"

enum { RISING, FALLING, KEPT, KINDS };

shoal_status shoal_refuse_overflow(shoal_world *world) {
    shoal_fail(world, "the kernel overflowed; rescale the data, or lower --gamma or --degree");
    return shoal_agree(world);
}

shoal_status shoal_find_extremes(shoal_solver *solver, const shoal_row_groups *groups) {
    double gain = -HUGE_VAL, loss = HUGE_VAL;
    bool is_finite = true;
    for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
        for (int64_t i = 0; i < group->list.count; i++) {
            const shoal_variable *v = &solver->variables[group->list.rows[i]];
            const double residual = group->residuals[i];
            const double its_gain = shoal_gain_of_rise(v, residual, solver->epsilon);
            const double its_loss = shoal_loss_of_fall(v, residual, solver->epsilon);
            gain = its_gain > gain ? its_gain : gain;
            loss = its_loss < loss ? its_loss : loss;
            is_finite &= isfinite(residual) != 0;
        }
    double extremes[] = {gain, -loss, !is_finite};
    SHOAL_ALLREDUCE(solver->world, extremes, 3, SHOAL_GREATEST);
    solver->gain = extremes[0];
    solver->loss = -extremes[1];
    return extremes[2] == 0 ? SHOAL_OK : shoal_refuse_overflow(solver->world);
}

/* A row on offer is a pair. Its key is lowest for the greatest excess, and ends in a scrambling of
 * the row's number, so that ties are spread over the table. Its value is the residual's bits. */
static const uint32_t SCRAMBLE = 0x9e3779b1U, UNSCRAMBLE = 0x0e8b2f51U;

static shoal_pair offer_of(int32_t row, double excess, double residual) {
    const uint32_t scrambled = (uint32_t)row * SCRAMBLE;
    shoal_pair offer = {(~shoal_key_of_number(excess) & ~(uint64_t)UINT32_MAX) | scrambled, 0};
    memcpy(&offer.value, &residual, sizeof residual);
    return offer;
}

static int32_t row_of(shoal_pair offer) {
    return (int32_t)((uint32_t)offer.key * UNSCRAMBLE);
}

/* Moves the `wanted` lowest of distinct keys to the front, and gives how many there are. */
static int64_t keep_lowest(shoal_pair *pairs, int64_t count, int64_t wanted) {
    for (int64_t low = 0, high = count; low < wanted && wanted < high;) {
        const int64_t middle = low + (high - low) / 2;
        const shoal_pair pivot = pairs[middle];
        pairs[middle] = pairs[high - 1];
        int64_t below = low;
        for (int64_t i = low; i < high - 1; i++) {
            const shoal_pair pair = pairs[i];
            pairs[i] = pairs[below];
            pairs[below] = pair;
            below += pair.key < pivot.key;
        }
        pairs[high - 1] = pairs[below];
        pairs[below] = pivot;
        if (below < wanted)
            low = below + 1;
        else
            high = below;
    }
    return shoal_min(count, wanted);
}

/* Marks the rows to keep: the newest come first in a working set. */
static int64_t keep_free_rows(shoal_solver *solver, int64_t most) {
    int64_t kept = 0;
    for (int64_t i = 0; i < solver->count && kept < most; i++) {
        const int32_t row = solver->rows[i];
        const shoal_variable *v = &solver->variables[row];
        if (v->coefficient != 0 && v->coefficient > v->least && v->coefficient < v->most)
            solver->marks[row] = (int16_t)++kept;
    }
    return kept;
}

/* Fills `most` places for each kind with this rank's best offers, and the rest with UINT64_MAX. */
static void make_offers(const shoal_solver *solver, const shoal_row_groups *groups, int64_t most,
                        shoal_pair *offers) {
    shoal_pair *found[KINDS] = {solver->keys, solver->keys + solver->own_rows + 1,
                                offers + KEPT * most};
    int64_t rising = 0, falling = 0, kept = 0;
    for (const shoal_row_group *group = groups->group; group < groups->group + 2; group++)
        for (int64_t i = 0; i < group->list.count; i++) {
            const int32_t row = group->list.rows[i];
            const double residual = group->residuals[i];
            if (solver->marks[row]) {
                found[KEPT][kept++] = offer_of(row, -solver->marks[row], residual);
                continue;
            }
            const shoal_variable *v = &solver->variables[row];
            const double rise = shoal_gain_of_rise(v, residual, solver->epsilon) - solver->loss;
            const double fall = solver->gain - shoal_loss_of_fall(v, residual, solver->epsilon);
            found[RISING][rising] = offer_of(row, rise, residual);
            found[FALLING][falling] = offer_of(row, fall, residual);
            rising += rise >= 0;
            falling += fall >= 0;
        }
    const int64_t counts[] = {keep_lowest(found[RISING], rising, most),
                              keep_lowest(found[FALLING], falling, most), kept};
    for (int64_t kind = 0; kind < KINDS; kind++)
        for (int64_t i = 0; i < most; i++)
            offers[kind * most + i] =
                i < counts[kind] ? found[kind][i] : (shoal_pair){UINT64_MAX, 0};
}

/* Sorts the best of one kind among `own` and `theirs`, which may be NULL, into `own`. */
static void merge_offers(const shoal_solver *solver, shoal_pair *own, const shoal_pair *theirs,
                         int64_t most) {
    int64_t count = 0;
    for (int64_t i = 0; i < most && own[i].key != UINT64_MAX; i++)
        solver->keys[count++] = own[i];
    for (int64_t i = 0; theirs && i < most && theirs[i].key != UINT64_MAX; i++)
        solver->keys[count++] = theirs[i];
    count = keep_lowest(solver->keys, count, most);
    memcpy(own, solver->keys, (size_t)count * sizeof *own);
    shoal_sort_pairs(own, count, solver->keys);
}

/* Leaves the best of all ranks' offers on each, sorted. They meet in a binary tree. */
static void rank_offers(const shoal_solver *solver, int64_t most, shoal_pair *offers) {
    shoal_world *world = solver->world;
    const size_t bytes = (size_t)(KINDS * most) * sizeof *offers;
    for (int64_t at = 0; world->size == 1 && at < KINDS * most; at += most)
        merge_offers(solver, offers + at, NULL, most);
    for (int reach = 1; reach < world->size && world->rank % reach == 0; reach *= 2) {
        if (world->rank & reach) {
            shoal_send(world, offers, bytes, world->rank - reach);
        } else if (world->rank + reach < world->size) {
            shoal_receive(world, solver->offers, bytes, world->rank + reach);
            for (int64_t at = 0; at < KINDS * most; at += most)
                merge_offers(solver, offers + at, solver->offers + at, most);
        }
    }
    shoal_broadcast(world, offers, bytes, 0);
}

static void take(shoal_solver *solver, shoal_pair offer) {
    solver->rows[solver->count] = row_of(offer);
    memcpy(&solver->residuals[solver->count++], &offer.value, sizeof offer.value);
    solver->marks[row_of(offer)] = 1;
}

void shoal_choose_working_set(shoal_solver *solver, const shoal_row_groups *groups, int64_t size) {
    const int64_t most = size / 2, fresh = size - keep_free_rows(solver, most);
    shoal_pair offers[KINDS * SHOAL_LARGEST_WORKING_SET / 2];
    make_offers(solver, groups, most, offers);
    rank_offers(solver, most, offers);
    int64_t counts[KINDS] = {0};
    for (int64_t at = 0; at < KINDS * most; at++)
        counts[at / most] += offers[at].key != UINT64_MAX;
    for (int64_t i = 0; i < solver->count; i++)
        solver->marks[solver->rows[i]] = 0;

    solver->count = 0;
    for (int64_t i = 0; i < most; i++)
        for (int64_t kind = RISING; kind <= FALLING && solver->count < fresh; kind++)
            if (i < counts[kind] && !solver->marks[row_of(offers[kind * most + i])])
                take(solver, offers[kind * most + i]);
    for (int64_t i = 0; i < counts[KEPT]; i++)
        take(solver, offers[KEPT * most + i]);
    for (int64_t i = 0; i < solver->count; i++)
        solver->marks[solver->rows[i]] = 0;
}
