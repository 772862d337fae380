#include "algorithms/trees/single/handover.h"

#include <string.h>

enum { LOOK_AHEAD = 24 }; /* rows that are fetched before they are needed */
enum { PANEL_GROUPS = SHOAL_PANEL_BYTES / SHOAL_GROUP_LANES };

/* The local rows to send, owner by owner. */
typedef struct shipment {
    int64_t count;
    int64_t *counts; /* by owner */
    uint32_t *rows;
    int32_t *twigs;
} shipment;

static shoal_status list_rows(shoal_arena *arena, const shoal_handover *from,
                              const shoal_twig *twigs, int64_t count, shipment *sent) {
    const int ranks = arena->world->size;
    *sent = (shipment){.counts = SHOAL_NEW(arena, int64_t, ranks)};
    for (int64_t i = 0; i < count; i++)
        sent->count += twigs[i].node->count;
    sent->rows = SHOAL_NEW(arena, uint32_t, sent->count + LOOK_AHEAD);
    sent->twigs = SHOAL_NEW(arena, int32_t, sent->count);
    int64_t *places = SHOAL_NEW(arena, int64_t, ranks);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < count; i++)
        sent->counts[twigs[i].owner] += twigs[i].node->count;
    for (int rank = 1; rank < ranks; rank++)
        places[rank] = places[rank - 1] + sent->counts[rank - 1];
    for (int32_t i = 0; i < count; i++) {
        const shoal_grown_node *node = twigs[i].node;
        const int64_t first = places[twigs[i].owner];
        memcpy(sent->rows + first, from->order + node->first,
               (size_t)node->count * sizeof *sent->rows);
        for (int64_t row = 0; row < node->count; row++)
            sent->twigs[first + row] = i;
        places[twigs[i].owner] += node->count;
    }
    return SHOAL_OK;
}

/* Sends each row's item of an array by local row. */
static inline shoal_status send_items(shoal_arena *arena, const shipment *sent, const void *items,
                                      size_t size, const void **received) {
    char *packed = shoal_allocate(arena, sent->count, size);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < sent->count; i++)
        memcpy(packed + (size_t)i * size, (const char *)items + sent->rows[i] * size, size);
    shoal_parcel parcel;
    TRY(shoal_exchange(arena, packed, sent->counts, size, &parcel));
    shoal_release(arena, packed);
    *received = parcel.items;
    return SHOAL_OK;
}

/* A column that cannot be split has no lane, and stays 0. */
static void pack_panel(const shoal_shard *shard, int64_t panel, const shipment *sent,
                       uint8_t *packed) {
    int32_t columns[SHOAL_PANEL_BYTES], lanes[SHOAL_PANEL_BYTES], count = 0;
    const shoal_column_group *groups = shard->grouping.groups + panel * PANEL_GROUPS;
    for (int i = 0;
         i < PANEL_GROUPS && groups + i < shard->grouping.groups + shard->grouping.summed_groups;
         i++)
        for (int lane = 0; lane < groups[i].lanes; lane++, count++) {
            columns[count] = groups[i].columns[lane];
            lanes[count] = i * SHOAL_GROUP_LANES + lane;
        }
    const uint8_t *bins = shard->panels + shoal_panel_offset(shard, panel * PANEL_GROUPS);
    const uint32_t *rows = sent->rows;
    for (int64_t i = 0, end = sent->count, width = shard->columns; i < end; i++, packed += width) {
        __builtin_prefetch(bins + (int64_t)rows[i + LOOK_AHEAD] * SHOAL_PANEL_BYTES);
        const uint8_t *row = bins + (int64_t)rows[i] * SHOAL_PANEL_BYTES;
#pragma GCC unroll 4
        for (int k = 0; k < count; k++)
            packed[columns[k]] = row[lanes[k]];
    }
}

static void pack_bundle(const shoal_shard *shard, const shoal_bundle *bundle, const shipment *sent,
                        uint8_t *restrict packed) {
    for (int at = 0; at < bundle->count; at++) {
        const int64_t column = bundle->digits[at].column;
        const uint8_t *bins = shard->by_column + column * shard->rows.local;
        for (int64_t i = 0; i < sent->count; i++)
            packed[i * shard->columns + column] = bins[sent->rows[i]];
    }
}

static shoal_status send_dense_bins(shoal_arena *arena, const shoal_shard *shard,
                                    const shipment *sent, shoal_binned_table *received) {
    uint8_t *packed = SHOAL_NEW(arena, uint8_t, sent->count * shard->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t panel = 0; panel * PANEL_GROUPS < shard->grouping.summed_groups; panel++)
        pack_panel(shard, panel, sent, packed);
    for (int64_t at = 0; at < shard->grouping.bundle_count; at++)
        pack_bundle(shard, &shard->grouping.bundles[at], sent, packed);
    shoal_parcel parcel;
    TRY(shoal_exchange(arena, packed, sent->counts, (size_t)shard->columns, &parcel));
    shoal_release(arena, packed);
    received->bins = parcel.items;
    return SHOAL_OK;
}

static shoal_status send_sparse_bins(shoal_arena *arena, const shoal_sparse_bins *own,
                                     const shipment *sent, shoal_binned_table *received) {
    int64_t room = 0;
    for (int64_t i = 0; i < sent->count; i++)
        room += own->starts[sent->rows[i] + 1] - own->starts[sent->rows[i]];
    int64_t *cells = SHOAL_NEW(arena, int64_t, arena->world->size);
    int32_t *lengths = SHOAL_NEW(arena, int32_t, sent->count);
    int32_t *columns = SHOAL_NEW(arena, int32_t, room);
    uint8_t *bins = SHOAL_NEW(arena, uint8_t, room);
    int64_t *starts = SHOAL_NEW(arena, int64_t, received->rows + 1);
    TRY(shoal_agree(arena->world));
    for (int64_t owner = 0, i = 0, count = 0; owner < arena->world->size; owner++)
        for (const int64_t end = i + sent->counts[owner]; i < end; i++) {
            const int64_t first = own->starts[sent->rows[i]];
            lengths[i] = (int32_t)(own->starts[sent->rows[i] + 1] - first);
            memcpy(columns + count, own->columns + first, (size_t)lengths[i] * sizeof *columns);
            memcpy(bins + count, own->bins + first, (size_t)lengths[i]);
            count += lengths[i];
            cells[owner] += lengths[i];
        }
    shoal_parcel parcels[3];
    TRY(shoal_exchange(arena, lengths, sent->counts, sizeof *lengths, &parcels[0]));
    TRY(shoal_exchange(arena, columns, cells, sizeof *columns, &parcels[1]));
    TRY(shoal_exchange(arena, bins, cells, sizeof *bins, &parcels[2]));
    for (int64_t row = 0; row < received->rows; row++)
        starts[row + 1] = starts[row] + ((const int32_t *)parcels[0].items)[row];
    received->sparse =
        (shoal_sparse_bins){own->zero_bins, starts, parcels[1].items, parcels[2].items};
    return SHOAL_OK;
}

static shoal_status send_bins(shoal_arena *arena, const shoal_handover *from, const shipment *sent,
                              shoal_binned_table *received) {
    const shoal_sparse_bins *sparse = from->shard ? &from->shard->sparse : &from->binned->sparse;
    if (sparse->starts)
        return send_sparse_bins(arena, sparse, sent, received);
    if (from->shard)
        return send_dense_bins(arena, from->shard, sent, received);
    const void *bins = NULL;
    TRY(send_items(arena, sent, from->binned->bins, (size_t)received->columns, &bins));
    received->bins = bins;
    return SHOAL_OK;
}

/* Keeps the order of rows whose keys are equal. NULL stands for all rows in their own order. */
static const uint32_t *sort_rows(shoal_arena *arena, const uint32_t *rows, int64_t count,
                                 const int32_t *keys, int64_t key_count) {
    uint32_t *sorted = SHOAL_NEW(arena, uint32_t, count);
    int64_t *places = SHOAL_NEW(arena, int64_t, key_count + 1);
    if (!sorted || !places)
        return NULL;
    for (int64_t row = 0; row < count; row++)
        places[keys[row] + 1]++;
    for (int64_t key = 1; key < key_count; key++)
        places[key] += places[key - 1];
    for (uint32_t i = 0; i < count; i++)
        sorted[places[keys[rows ? rows[i] : i]]++] = rows ? rows[i] : i;
    return sorted;
}

shoal_status shoal_hand_over(shoal_arena *arena, const shoal_handover *from,
                             const shoal_twig *twigs, int64_t count, shoal_binned_table *received,
                             const uint8_t **draws) {
    const shoal_table *table = from->table;
    shipment sent;
    shoal_parcel twig_of_row;
    TRY(list_rows(arena, from, twigs, count, &sent));
    TRY(shoal_exchange(arena, sent.twigs, sent.counts, sizeof *sent.twigs, &twig_of_row));
    received->rows = received->usable = twig_of_row.count;
    TRY(send_bins(arena, from, &sent, received));
    const void *targets = NULL, *weights = NULL, *times = NULL;
    if (from->draws)
        TRY(send_items(arena, &sent, from->draws, 1, &times));
    *draws = times;
    TRY(received->classes ? send_items(arena, &sent, table->labels, sizeof(int32_t), &targets)
                          : send_items(arena, &sent, table->numbers, sizeof(double), &targets));
    if (from->has_weights)
        TRY(send_items(arena, &sent, table->weights, sizeof(double), &weights));
    received->labels = received->classes ? targets : NULL;
    received->numbers = received->classes ? NULL : targets;
    received->weights = weights;
    const uint32_t *by_class =
        received->classes ? sort_rows(arena, NULL, received->rows, targets, received->classes)
                          : NULL;
    received->order = sort_rows(arena, by_class, received->rows, twig_of_row.items, count);
    return shoal_agree(arena->world);
}
