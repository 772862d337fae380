/* Each directed edge goes, as an arrow, to the rank that has its end. Arrows are sorted by the
 * block of that end first, so that the rest happens in the cache. A row's edges are its own
 * neighbours in their order, and then the other rows that point at it, rising. */
#include "algorithms/embedding/edges.h"

#include <string.h>

/* A large graph takes several rounds, each for a slice of every rank's blocks, to save memory. */
enum { ROUND_ARROWS = 1 << 20, MOST_ROUNDS = 6 };

typedef struct arrow {
    int32_t from, to;
    float weight;
} arrow;

typedef struct merger {
    shoal_arena *arena;
    const shoal_graph *graph;
    const float *weights;
    shoal_edge_merge merge;
    shoal_edges *edges;
    int rounds, block_bits, slot_bits;
    int32_t *slots; /* a hash table of one row's neighbours: each one's position, plus 1 */
} merger;

typedef struct block_range {
    int64_t first, end;
} block_range;

static block_range blocks_in_round(const merger *self, int rank, int round) {
    const shoal_partition rows =
        shoal_partition_of(self->graph->rows.global, rank, self->arena->world->size);
    const int64_t first = shoal_pieces(rows.first, rows.block);
    const int64_t count = shoal_pieces(rows.local, rows.block);
    return (block_range){first + count * round / self->rounds,
                         first + count * (round + 1) / self->rounds};
}

/* `tallies` has how many of this rank's edges end in each block. */
static shoal_status send_arrows(shoal_arena *arena, const merger *self, const int64_t *tallies,
                                int round, shoal_parcel *arrived) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_graph *graph = self->graph;
    const int64_t blocks = shoal_pieces(graph->rows.global, graph->rows.block);
    int64_t *next = SHOAL_NEW(scratch, int64_t, blocks);
    bool *is_due = SHOAL_NEW(scratch, bool, blocks);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    TRY(shoal_agree(world));
    int64_t total = 0;
    for (int rank = 0; rank < world->size; rank++) {
        const block_range due = blocks_in_round(self, rank, round);
        for (int64_t block = due.first; block < due.end; block++) {
            is_due[block] = true;
            next[block] = total;
            total += tallies[block];
            counts[rank] += tallies[block];
        }
    }
    for (int64_t block = 0; block < blocks; block++)
        next[block] = is_due[block] ? next[block] : total; /* a place that is never sent */
    arrow *sent = SHOAL_NEW(scratch, arrow, total + 1);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < graph->rows.local; row++)
        for (int64_t at = row * graph->k; at < (row + 1) * graph->k; at++) {
            const int32_t to = graph->neighbors[at], block = to >> self->block_bits;
            sent[next[block]] = (arrow){(int32_t)(graph->rows.first + row), to, self->weights[at]};
            next[block] += is_due[block];
        }
    return shoal_exchange(arena, sent, counts, sizeof *sent, arrived);
}

/* The slot that has `end`, or the empty one where it belongs. */
static int32_t *slot_of(const merger *self, const int32_t *ends, int32_t end) {
    uint32_t slot = (uint32_t)end * UINT32_C(0x9E3779B1) >> (32 - self->slot_bits);
    while (self->slots[slot] && ends[self->slots[slot] - 1] != end)
        slot = (slot + 1) & ((UINT32_C(1) << self->slot_bits) - 1);
    return &self->slots[slot];
}

static void merge_row(const merger *self, int64_t row, const arrow *arrows, int64_t arrow_count) {
    const int64_t k = self->graph->k, start = self->edges->starts[row];
    int32_t *ends = self->edges->ends + start;
    float *weights = self->edges->weights + start;
    memcpy(ends, self->graph->neighbors + row * k, (size_t)k * sizeof *ends);
    memcpy(weights, self->weights + row * k, (size_t)k * sizeof *weights);
    memset(self->slots, 0, sizeof *self->slots << self->slot_bits);
    for (int32_t i = 0; i < k; i++)
        *slot_of(self, ends, ends[i]) = i + 1;
    const float overlap = self->merge == SHOAL_EDGE_UNION ? 1 : 0;
    int64_t count = k;
    for (const arrow *back = arrows; back < arrows + arrow_count; back++) {
        const int32_t known = *slot_of(self, ends, back->from);
        const int64_t at = known ? known - 1 : count++;
        const float forth = known ? weights[at] : 0;
        ends[at] = back->from;
        weights[at] = forth + back->weight - overlap * (forth * back->weight);
    }
    int64_t kept = 0;
    for (int64_t at = 0; at < count; at++) {
        ends[kept] = ends[at];
        weights[kept] = weights[at];
        kept += weights[at] > 0;
    }
    self->edges->starts[row + 1] = start + kept;
}

/* What each rank sent and is not yet used. */
typedef struct stream {
    const arrow *next, *block_end, *end;
} stream;

static void merge_block(const merger *self, int64_t block, stream *streams) {
    shoal_world *world = self->arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition *rows = &self->graph->rows;
    const int64_t first = block * rows->block;
    const int64_t count = shoal_min(rows->block, rows->global - first);
    int64_t next[SHOAL_LARGEST_BLOCK + 1] = {0};
    for (stream *from = streams; from < streams + world->size; from++)
        for (; from->block_end < from->end && from->block_end->to < first + count;
             from->block_end++)
            next[from->block_end->to - first + 1]++;
    for (int64_t row = 0; row < count; row++)
        next[row + 1] += next[row];
    arrow *sorted = SHOAL_NEW(scratch, arrow, next[count]);
    if (!sorted)
        return;
    for (stream *from = streams; from < streams + world->size; from++)
        for (; from->next < from->block_end; from->next++)
            sorted[next[from->next->to - first]++] = *from->next;
    for (int64_t row = 0, begin = 0; row < count; begin = next[row++])
        merge_row(self, first - rows->first + row, sorted + begin, next[row] - begin);
}

static shoal_status merge_round(const merger *self, const int64_t *tallies, int round) {
    shoal_world *world = self->arena->world;
    SHOAL_SCRATCH(scratch, world);
    stream *streams = SHOAL_NEW(scratch, stream, world->size);
    shoal_parcel arrived;
    TRY(send_arrows(scratch, self, tallies, round, &arrived));
    const arrow *next = arrived.items;
    for (int rank = 0; rank < world->size; next += arrived.counts[rank++])
        streams[rank] = (stream){next, next, next + arrived.counts[rank]};
    const block_range due = blocks_in_round(self, world->rank, round);
    for (int64_t block = due.first; block < due.end && !shoal_has_failed(world); block++)
        merge_block(self, block, streams);
    return shoal_agree(world);
}

shoal_status shoal_merge_edges(shoal_arena *arena, const shoal_graph *graph, const float *weights,
                               shoal_edge_merge merge, shoal_edges *edges) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition *rows = &graph->rows;
    const int64_t blocks = shoal_pieces(rows->global, rows->block), own = rows->local * graph->k;
    const int64_t rounds = shoal_pieces(rows->global * graph->k / world->size + 1, ROUND_ARROWS);
    merger self = {arena,
                   graph,
                   weights,
                   merge,
                   edges,
                   .rounds = (int)shoal_min(rounds, MOST_ROUNDS),
                   .block_bits = __builtin_ctzll((uint64_t)rows->block),
                   .slot_bits = (int)shoal_min(67 - __builtin_clzll((uint64_t)graph->k), 31)};
    self.slots = SHOAL_NEW(scratch, int32_t, INT64_C(1) << self.slot_bits);
    int64_t *tallies = SHOAL_NEW(scratch, int64_t, blocks);
    int64_t *incoming = SHOAL_NEW(scratch, int64_t, blocks);
    TRY(shoal_agree(world));
    for (int64_t at = 0; at < own; at++)
        tallies[graph->neighbors[at] >> self.block_bits]++;
    memcpy(incoming, tallies, (size_t)blocks * sizeof *tallies);
    SHOAL_ALLREDUCE(world, incoming, blocks, SHOAL_ADD);
    int64_t room = own; /* what mutual edges leave of it is never touched */
    for (int64_t row = 0; row < rows->local; row += rows->block)
        room += incoming[(rows->first + row) >> self.block_bits];
    *edges = (shoal_edges){*rows, SHOAL_NEW(arena, int64_t, rows->local + 1),
                           SHOAL_RESERVE(arena, int32_t, room), SHOAL_RESERVE(arena, float, room)};
    TRY(shoal_agree(world));
    for (int round = 0; round < self.rounds; round++)
        TRY(merge_round(&self, tallies, round));
    return SHOAL_OK;
}
