#include "algorithms/linear/pca/lanczos.h"

#include "algorithms/linear/pca/gram_operator.h"
#include "algorithms/linear/pca/orthonormal.h"
#include "algorithms/linear/root_state.h"
#include "mpi/messages.h"
#include "mpi/random.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Beside X'X, which is scaled to a trace of 1. */
static const double NEGLIGIBLE = 1e-14;

/* The least value, beside the largest, that float32 products are trusted with. */
static const double FLOAT32_REACH = 1e-4;

/* Rank 0's state. Vectors are rows, `order` long. */
typedef struct shoal_krylov {
    shoal_world *world;
    int order, wanted, capacity;
    int size, block; /* the finished vectors, and the next ones that follow them */
    int next_check;
    int64_t passes;
    double trace, tolerance;
    double reach; /* smaller values, beside the largest, need only be known to be so small */
    double *basis;
    double *projected;     /* basis X'X basis', capacity x capacity */
    double *overlaps;      /* block x capacity */
    double *combined;      /* ritz x basis */
    shoal_eigenpairs ritz; /* of `projected` */
    shoal_random random;
} krylov;

static double *vector_at(const krylov *space, int64_t index) {
    return space->basis + index * space->order;
}

static int kept_at_restart(const krylov *space) {
    return space->wanted + (space->capacity - space->wanted) / 3;
}

static shoal_long_vectors block_in(const krylov *space) {
    return (shoal_long_vectors){vector_at(space, space->size), space->block, space->order};
}

/* Takes the finished vectors from `first` on out of the block, and leaves how much of each. */
static void project_out(const krylov *space, int first, double *overlaps) {
    const shoal_long_vectors finished = {vector_at(space, first), space->size - first,
                                         space->order};
    shoal_project_out(block_in(space), finished, overlaps + first, space->capacity);
}

/* Writes the block's overlaps with the basis, and takes them out. Except after a restart, all but
 * those with the last two blocks are rounding; once these are gone, one sweep is as good as two.
 * Gives the most that the sweep took. */
static double take_overlaps(const krylov *space, double *overlaps) {
    const int recent = (int)shoal_max(0, space->size - 2 * space->block);
    project_out(space, recent, space->overlaps);
    project_out(space, 0, overlaps);
    double most = 0;
    for (int64_t i = 0; i < space->block; i++)
        for (int64_t j = 0, at = i * space->capacity; j < space->size; j++, at++) {
            most = fmax(most, fabs(overlaps[at]));
            overlaps[at] += j < recent ? 0 : space->overlaps[at];
        }
    return most;
}

/* The noise starts the search, and carries it on where the block has lost rank. */
static void orthonormalise_block(krylov *space) {
    double *block = vector_at(space, space->size);
    const int order = space->order;
    const double noise = NEGLIGIBLE / sqrt(order) * 0x1p-31;
    for (int64_t i = 0; i < (int64_t)space->block * order; i++)
        block[i] += noise * (int32_t)shoal_random_32(&space->random);
    for (int round = 0; round < 2; round++) {
        project_out(space, 0, space->overlaps);
        shoal_orthonormalise(space->world, block_in(space), round == 0 ? 1e5 : 2, space->overlaps);
    }
}

static void find_ritz_pairs(krylov *space, int count) {
    space->ritz.count = count;
    space->ritz.order = space->size;
    shoal_eigen_of_gram(space->world, space->projected, space->capacity, &space->ritz);
}

static void combine_ritz_vectors(const krylov *space, int count, double *vectors) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, count, space->order, space->size, 1,
                space->ritz.vectors, space->size, space->basis, space->order, 0, vectors,
                space->order);
}

/* A Ritz vector's residual is the block's remainder, mixed by the vector's last coordinates. */
static bool are_residuals_small(const krylov *space) {
    for (int64_t i = space->wanted - 1; i >= 0; i--) {
        const double *last = space->ritz.vectors + (i + 1) * space->size - space->block;
        cblas_dgemv(CblasRowMajor, CblasTrans, space->block, space->order, 1,
                    vector_at(space, space->size), space->order, last, 1, 0, space->combined, 1);
        const double residual = cblas_dnrm2(space->order, space->combined, 1);
        const double value = space->ritz.values[i];
        const double least = space->reach * space->ritz.values[0];
        if (residual > space->tolerance * value + 10 * NEGLIGIBLE && value + 10 * residual > least)
            return false;
    }
    return true;
}

static void restart(krylov *space) {
    const int kept = (int)space->ritz.count;
    const size_t bytes = (size_t)space->order * sizeof(double);
    combine_ritz_vectors(space, kept, space->combined);
    memcpy(space->basis, space->combined, (size_t)kept * bytes);
    memmove(vector_at(space, kept), vector_at(space, space->size), (size_t)space->block * bytes);
    for (int64_t i = 0; i < kept; i++)
        for (int64_t j = 0; j <= i; j++)
            space->projected[i * space->capacity + j] = i == j ? space->ritz.values[i] : 0;
    space->size = space->next_check = kept;
}

typedef struct verdict {
    int size, block; /* for the next step; the block is 0 at the end */
    bool has_converged;
} verdict;

/* Takes in the block, whose images follow it, and makes the next one from those. */
static verdict advance(krylov *space, bool is_out_of_budget) {
    double *new_rows = space->projected + (int64_t)space->size * space->capacity;
    space->size += space->block;
    double *images = vector_at(space, space->size);
    for (int64_t i = 0; i < (int64_t)space->block * space->order; i++)
        images[i] /= space->trace;
    const double swept = take_overlaps(space, new_rows);

    const int next = (int)shoal_min(space->block, space->order - space->size);
    const bool is_full = space->size + next > space->capacity;
    const bool must_end = next == 0 || (is_out_of_budget && space->size >= space->wanted);
    if (is_full || must_end || space->size >= space->next_check) {
        find_ritz_pairs(space, is_full ? kept_at_restart(space) : space->wanted);
        const bool has_converged = next == 0 || are_residuals_small(space);
        if (has_converged || must_end)
            return (verdict){.size = space->size, .has_converged = has_converged};
        space->next_check = space->size + space->size / 16;
    }
    space->block = next;
    if (!shoal_orthonormalise_quickly(block_in(space), 16, fmax(swept, 1e4 * NEGLIGIBLE),
                                      space->overlaps))
        orthonormalise_block(space);
    if (is_full)
        restart(space);
    return (verdict){.size = space->size, .block = next};
}

static double tolerance_of(const shoal_lanczos *search) {
    return search->precision == SHOAL_FLOAT32 ? 1e-4 : 1e-7;
}

static int64_t block_of(const shoal_lanczos *search) {
    const int64_t width = shoal_gram_operator_width(search->x);
    return search->seeks_copies ? shoal_round_up(search->count, width) : width;
}

static shoal_status open_space(shoal_lanczos *search) {
    shoal_arena *arena = search->room;
    const int64_t wanted = search->count, block = block_of(search);
    const shoal_table *table = search->x->table;
    const int64_t order = search->is_transposed ? table->rows.global : table->columns;
    const int64_t roomy = 3 * wanted + 6 * block;
    const int64_t capacity = roomy + block < order ? roomy : order;
    const double trace = shoal_centred_trace(search->x);
    krylov space = {.world = arena->world,
                    .order = (int)order,
                    .wanted = (int)wanted,
                    .capacity = (int)capacity,
                    .block = (int)shoal_min(block, order),
                    .next_check = (int)(2 * wanted),
                    .trace = trace > 0 ? trace : 1,
                    .tolerance = tolerance_of(search),
                    .reach = search->precision == SHOAL_FLOAT32 ? FLOAT32_REACH : 0,
                    .random = shoal_random_stream(search->seed, SHOAL_FOR_ALGORITHM, 0)};
    if (arena->world->rank == 0) {
        space.basis = SHOAL_RESERVE(arena, double, (capacity + block) * order);
        space.projected = SHOAL_RESERVE(arena, double, capacity *capacity);
        space.overlaps = SHOAL_NEW(arena, double, block *capacity);
        space.combined = SHOAL_NEW(arena, double, kept_at_restart(&space) * order);
        space.ritz = shoal_eigenpairs_new(arena, kept_at_restart(&space), capacity);
    }
    search->space = SHOAL_NEW(arena, krylov, 1);
    TRY(shoal_agree(arena->world));
    *search->space = space;
    return SHOAL_OK;
}

static void list_state(shoal_state *state, void *context) {
    shoal_lanczos *search = context;
    SHOAL_KEEP(state, "count", &search->count, 1);
    SHOAL_KEEP(state, "precision", &search->precision, 1);
    SHOAL_KEEP(state, "directions_left", &search->directions_left, 1);
    SHOAL_KEEP(state, "seeks_copies", &search->seeks_copies, 1);
    if (shoal_is_restoring(state) && open_space(search) != SHOAL_OK)
        return;
    krylov *space = search->space;
    SHOAL_KEEP(state, "passes", &space->passes, 1);
    SHOAL_KEEP(state, "size", &space->size, 1);
    SHOAL_KEEP(state, "block", &space->block, 1);
    const int64_t size = space->size;
    SHOAL_KEEP_ON_ROOT(state, space->world, "next_check", &space->next_check, 1);
    SHOAL_KEEP_ON_ROOT(state, space->world, "random", &space->random, 1);
    SHOAL_KEEP_ON_ROOT(state, space->world, "basis", space->basis,
                       (size + space->block) * space->order);
    SHOAL_KEEP_ON_ROOT(state, space->world, "projected", space->projected, size * space->capacity);
}

static shoal_resumable work_of(shoal_lanczos *search) {
    return (shoal_resumable){"lanczos", list_state, search};
}

shoal_status shoal_lanczos_resume(shoal_lanczos *search) {
    const shoal_resumable work = work_of(search);
    return shoal_resume(search->checkpoints, &work, NULL);
}

/* Puts the images of the block after it. */
static void multiply_block(shoal_gram_operator *gram, int64_t width, const krylov *space,
                           int block) {
    double *images = space->basis ? vector_at(space, space->size + block) : NULL;
    if (images)
        memcpy(images, vector_at(space, space->size),
               (size_t)block * (size_t)space->order * sizeof *images);
    for (int64_t first = 0; first < block; first += width)
        shoal_gram_operator_apply(gram, images ? images + first * space->order : NULL,
                                  shoal_min(width, block - first));
}

static shoal_status take_pass(shoal_lanczos *search, shoal_gram_operator *gram) {
    krylov *space = search->space;
    multiply_block(gram, shoal_gram_operator_width(search->x), space, space->block);
    search->directions_left -= space->block;
    verdict step = space->basis ? advance(space, search->directions_left <= 0) : (verdict){0};
    TRY(shoal_agree(space->world));
    shoal_broadcast(space->world, &step, sizeof step, 0);
    space->size = step.size;
    space->block = step.block;
    search->has_converged = step.has_converged;
    const int64_t done = ++space->passes;
    shoal_progress(space->world, "passes", done,
                   step.block ? shoal_max(done + 1, space->capacity / block_of(search)) : done);
    return SHOAL_OK;
}

static shoal_status search_in_blocks(shoal_lanczos *search, const shoal_eigenpairs *pairs) {
    shoal_world *world = search->room->world;
    if (!search->space) {
        TRY(open_space(search));
        if (search->space->basis)
            orthonormalise_block(search->space);
    }
    const krylov *space = search->space;
    shoal_transposed transposed;
    if (search->is_transposed)
        TRY(shoal_transpose(search->room, search->x, &transposed));
    shoal_gram_operator *gram = shoal_gram_operator_new(
        search->room, search->x, search->is_transposed ? &transposed : NULL, search->precision);
    TRY(shoal_agree(world));
    const shoal_resumable work = work_of(search);
    while (space->block > 0) {
        TRY(shoal_offer_checkpoint(search->checkpoints, &work));
        TRY(take_pass(search, gram));
    }
    if (space->basis) {
        combine_ritz_vectors(space, space->wanted,
                             search->is_transposed ? space->combined : pairs->vectors);
        for (int64_t i = 0; i < pairs->count; i++)
            pairs->values[i] = space->ritz.values[i] * space->trace;
    }
    shoal_broadcast(world, pairs->values, (size_t)pairs->count * sizeof(double), 0);
    shoal_zero_rounding(pairs->values, pairs->count, pairs->order);
    if (search->is_transposed)
        TRY(shoal_transpose_eigenvectors(world, &transposed, space->combined, pairs));
    shoal_arena_clear(search->room);
    search->space = NULL;
    return SHOAL_OK;
}

/* A block sees no more copies of a repeated value than it has vectors. If it saw that many, others
 * may be missing, with smaller values in their place. */
static bool may_miss_copies(const shoal_eigenpairs *pairs, int64_t block, double tolerance) {
    const double *values = pairs->values;
    for (int64_t i = 0; i + block < pairs->count; i++)
        if (values[i + block - 1] > values[i] * (1 - 10 * tolerance) &&
            values[pairs->count - 1] < values[i] * (1 - tolerance))
            return true;
    return false;
}

shoal_status shoal_lanczos_search(shoal_lanczos *search, const shoal_eigenpairs *pairs) {
    if (!search->seeks_copies) {
        TRY(search_in_blocks(search, pairs));
        if (search->precision == SHOAL_FLOAT32 &&
            pairs->values[pairs->count - 1] < FLOAT32_REACH * pairs->values[0]) {
            search->precision = SHOAL_FLOAT64;
            TRY(search_in_blocks(search, pairs));
        }
        search->seeks_copies =
            search->has_converged && may_miss_copies(pairs, block_of(search), tolerance_of(search));
    }
    if (search->seeks_copies)
        TRY(search_in_blocks(search, pairs));
    search->seeks_copies = false;
    return SHOAL_OK;
}
