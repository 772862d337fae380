#include "mpi/block_sum.h"

#include <assert.h>
#include <string.h>

enum { MOST_SUBTREES = 128 };

struct shoal_block_sum {
    shoal_world *world;
    shoal_partition rows;
    int64_t length;
    shoal_merge *merge;
    double *vectors;               /* a stack, with one vector for each finished subtree */
    int64_t widths[MOST_SUBTREES]; /* the blocks in each */
    int depth;
    int64_t end; /* the global block after the last one on the stack */
};

static void add(double *restrict earlier, const double *restrict later, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        earlier[i] += later[i];
}

static int64_t first_block_of(const shoal_block_sum *sum, int rank) {
    const int ranks = sum->world->size;
    const int64_t row =
        rank < ranks ? shoal_partition_of(sum->rows.global, rank, ranks).first : sum->rows.global;
    return shoal_pieces(row, sum->rows.block);
}

shoal_block_sum *shoal_block_sum_new(shoal_arena *arena, const shoal_partition *rows,
                                     int64_t length, shoal_merge *merge) {
    int64_t deepest = 2;
    for (int64_t blocks = shoal_pieces(rows->global, rows->block); blocks > 1; blocks /= 2)
        deepest += 2;
    shoal_block_sum *sum = SHOAL_NEW(arena, shoal_block_sum, 1);
    double *vectors = SHOAL_RESERVE(arena, double, deepest *length);
    if (!sum || !vectors)
        return NULL;
    *sum = (shoal_block_sum){.world = arena->world,
                             .rows = *rows,
                             .length = length,
                             .merge = merge ? merge : add,
                             .vectors = vectors};
    sum->end = first_block_of(sum, arena->world->rank);
    return sum;
}

static double *vector_at(const shoal_block_sum *sum, int depth) {
    return sum->vectors + depth * sum->length;
}

static size_t vector_bytes(const shoal_block_sum *sum) {
    return (size_t)sum->length * sizeof(double);
}

static void merge_top_two(shoal_block_sum *sum) {
    const int top = --sum->depth;
    sum->merge(vector_at(sum, top - 1), vector_at(sum, top), sum->length);
    sum->widths[top - 1] += sum->widths[top];
}

static void merge_siblings(shoal_block_sum *sum) {
    while (sum->depth >= 2 && sum->widths[sum->depth - 1] == sum->widths[sum->depth - 2] &&
           sum->end % (2 * sum->widths[sum->depth - 1]) == 0)
        merge_top_two(sum);
}

static double *push(shoal_block_sum *sum, int64_t width) {
    merge_siblings(sum);
    sum->widths[sum->depth] = width;
    sum->end += width;
    return vector_at(sum, sum->depth++);
}

double *shoal_block_sum_next(shoal_block_sum *sum) {
    return memset(push(sum, 1), 0, vector_bytes(sum));
}

/* The sender's stack is the fewest whole subtrees that cover its blocks, so we know their widths.
 */
static void receive_subtrees(shoal_block_sum *sum, int from, int64_t end) {
    while (sum->end < end) {
        int64_t width = 1;
        while (sum->end % (2 * width) == 0 && sum->end + 2 * width <= end)
            width *= 2;
        shoal_receive(sum->world, push(sum, width), vector_bytes(sum), from);
    }
    merge_siblings(sum);
}

const double *shoal_block_sum_total(shoal_block_sum *sum) {
    shoal_world *world = sum->world;
    assert(sum->end == first_block_of(sum, world->rank + 1));
    merge_siblings(sum);
    for (int reach = 1; reach < world->size; reach *= 2) {
        if (world->rank & reach) {
            for (int depth = 0; depth < sum->depth; depth++)
                shoal_send(world, vector_at(sum, depth), vector_bytes(sum), world->rank - reach);
            break;
        }
        receive_subtrees(sum, world->rank + reach, first_block_of(sum, world->rank + 2 * reach));
    }
    if (sum->depth == 0)
        memset(sum->vectors, 0, vector_bytes(sum));
    while (world->rank == 0 && sum->depth > 1)
        merge_top_two(sum);
    shoal_broadcast(world, sum->vectors, vector_bytes(sum), 0);
    sum->depth = 0;
    sum->end = first_block_of(sum, world->rank);
    return sum->vectors;
}
