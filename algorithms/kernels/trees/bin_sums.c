#include "algorithms/kernels/trees/bin_sums.h"

#include "algorithms/kernels/vector.h"

static uint32_t magnitude_of(int32_t amount) {
    return amount < 0 ? -(uint32_t)amount : (uint32_t)amount;
}

/* Gives the sum of the taken values, and adds to the other totals. */
KERNEL_INLINE int64_t total_taken(const int32_t *values, const uint8_t *is_taken, int64_t count,
                                  int64_t *magnitude, int64_t *bits) {
    int64_t sum = 0, magnitudes = 0;
    uint32_t any = 0;
    for (int64_t row = 0; row < count; row++) {
        const int32_t value = values[row] & -(int32_t)(!is_taken || is_taken[row]);
        sum += value;
        magnitudes += magnitude_of(value);
        any |= magnitude_of(value);
    }
    *magnitude = magnitudes;
    *bits |= any;
    return sum;
}

static int64_t total_values(const int32_t *values, const uint8_t *is_taken, int64_t count,
                            int64_t *magnitude, int64_t *bits) {
    return is_taken ? total_taken(values, is_taken, count, magnitude, bits)
                    : total_taken(values, NULL, count, magnitude, bits);
}

static shoal_row_totals total_rows(const int32_t *amounts, const int32_t *weights,
                                   const uint8_t *is_taken, int64_t count) {
    int64_t rows = count;
    for (int64_t row = 0; is_taken && row < count; row++)
        rows -= !is_taken[row];
    shoal_row_totals totals = {.sums = {.rows = rows, .weight = rows}};
    if (weights)
        total_values(weights, is_taken, count, &totals.sums.weight, &totals.bits);
    if (amounts)
        totals.sums.amount =
            total_values(amounts, is_taken, count, &totals.magnitude, &totals.bits);
    return totals;
}

KERNEL_INLINE int64_t pack_present(const shoal_cell_packing *packing, int word,
                                   const int32_t *amounts, const int32_t *weights,
                                   shoal_listed_words list) {
    const uint64_t one = shoal_field_unit(packing->rows, word);
    const int weight_shift = packing->weight.shift, amount_shift = packing->amount.shift;
    int64_t weight = 0, magnitude = 0;
    for (int64_t i = 0; i < list.count; i++) {
        const int32_t its_weight = weights ? weights[list.rows[i]] : 0;
        const int32_t amount = amounts ? amounts[list.rows[i]] : 0;
        list.words[i] =
            one + ((uint64_t)its_weight << weight_shift) + ((uint64_t)amount << amount_shift);
        weight += its_weight;
        magnitude += magnitude_of(amount);
    }
    return weight > magnitude ? weight : magnitude;
}

static int64_t pack_rows(const shoal_cell_packing *packing, int word,
                         const shoal_listed_words *list) {
    const int32_t *amounts = list->amounts, *weights = list->weights;
    const bool has_amounts = amounts && packing->amount.word == word;
    if (weights && packing->weight.word == word)
        return has_amounts ? pack_present(packing, word, amounts, weights, *list)
                           : pack_present(packing, word, NULL, weights, *list);
    return has_amounts ? pack_present(packing, word, amounts, NULL, *list)
                       : pack_present(packing, word, NULL, NULL, *list);
}

/* The first loop runs in vectors. */
static int64_t list_changes(const int32_t *amounts, const int32_t *weights, int64_t first,
                            int64_t end, uint64_t *restrict kept, uint32_t *restrict rows,
                            uint64_t *restrict differences) {
    for (int64_t row = first; row < end; row++) {
        const uint64_t word = shoal_halves_of(amounts, weights, row);
        differences[row - first] = word - kept[row];
        kept[row] = word;
    }
    int64_t count = 0;
#pragma GCC unroll 4
    for (int64_t row = first; row < end; row++) {
        const uint64_t difference = differences[row - first];
        rows[count] = (uint32_t)row;
        differences[count] = difference;
        count += difference != 0;
    }
    return count;
}

static void pack_halves(const uint64_t *halves, const uint64_t *rows, int64_t count,
                        const shoal_cell_packing *packing, uint64_t *restrict planes) {
    const shoal_cell_packing to = *packing;
    for (int word = 0; word < to.words; word++)
        for (int64_t i = 0; i < count; i++) {
            const shoal_cell_sums sums = {(int64_t)rows[i], (uint32_t)halves[i],
                                          (int64_t)halves[i] >> 32};
            planes[word * count + i] = shoal_pack_sums(&to, sums, word);
        }
}

KERNEL_INLINE void add_lanes(shoal_listed_words list, const uint8_t *bins, int lanes,
                             shoal_fetch fetch, uint64_t *cells, uint64_t *next_cells) {
    const int32_t *amounts = list.amounts ? list.amounts : list.weights;
    const int32_t *weights = list.weights ? list.weights : list.amounts;
    for (int64_t i = 0; i < list.count; i++) {
        if (fetch.panel) {
            __builtin_prefetch(fetch.panel +
                               (size_t)list.rows[i + fetch.rows_ahead] * SHOAL_PANEL_BYTES);
        } else if (amounts) {
            __builtin_prefetch(amounts + list.rows[i + SHOAL_LISTED_ROWS], 0, 2);
            __builtin_prefetch(weights + list.rows[i + SHOAL_LISTED_ROWS], 0, 2);
        }
        const uint8_t *row = bins + (size_t)list.rows[i] * SHOAL_PANEL_BYTES;
        const uint64_t word = list.words[i];
        UNROLLED
        for (int lane = 0; lane < lanes; lane++) {
            uint64_t *group = lane < SHOAL_GROUP_LANES ? cells : next_cells;
            group[(size_t)row[lane] * SHOAL_GROUP_LANES + (size_t)lane % SHOAL_GROUP_LANES] += word;
        }
    }
}

static void add_dense(const shoal_listed_words *list, const uint8_t *bins, int lanes,
                      shoal_fetch fetch, uint64_t *cells, uint64_t *next_cells) {
    UNROLLED
    for (int fixed = 1; fixed <= 2 * SHOAL_GROUP_LANES; fixed++) /* a loop of its own for each */
        if (lanes == fixed)
            add_lanes(*list, bins, fixed, fetch, cells, next_cells);
}

static void add_group(const shoal_listed_words *given, const uint8_t *bins, uint64_t *cells) {
    const shoal_listed_words list = *given;
    for (int64_t i = 0; i < list.count; i++) {
        const uint8_t *row = bins + (size_t)list.rows[i] * SHOAL_GROUP_LANES;
        const uint64_t word = list.words[i];
        UNROLLED
        for (size_t lane = 0; lane < SHOAL_GROUP_LANES; lane++)
            cells[(size_t)row[lane] * SHOAL_GROUP_LANES + lane] += word;
    }
}

static void add_wide(const uint64_t *words, const uint8_t *bins, int64_t count, uint64_t *cells) {
    typedef uint64_t part __attribute__((vector_size(SHOAL_VECTOR_BYTES), may_alias));
    enum { PARTS = SHOAL_WIDE_WORDS / DOUBLE_LANES };
    for (int64_t row = 0; row < count; row++, bins += SHOAL_PANEL_BYTES) {
        part own[PARTS];
        UNROLLED
        for (int i = 0; i < PARTS; i++)
            own[i] = ((const part *)words)[row * PARTS + i];
        UNROLLED
        for (int64_t lane = 0; lane < SHOAL_GROUP_LANES; lane++) {
            part *cell = (part *)cells + ((int64_t)bins[lane] * SHOAL_GROUP_LANES + lane) * PARTS;
            UNROLLED
            for (int i = 0; i < PARTS; i++)
                cell[i] += own[i];
        }
    }
}

static void add_sparse(const shoal_listed_words *given, const int64_t *starts,
                       const uint32_t *stored_cells, uint64_t *cells) {
    const shoal_listed_words list = *given;
    for (int64_t i = 0; i < list.count; i++) {
        __builtin_prefetch(starts + list.rows[i + 16]);
        const uint32_t *ahead = stored_cells + starts[list.rows[i + 8]];
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + 16);
        const uint64_t word = list.words[i];
        for (int64_t at = starts[list.rows[i]], end = starts[list.rows[i] + 1]; at < end; at++)
            cells[stored_cells[at]] += word;
    }
}

static void spill(const shoal_cell_packing *narrow, uint64_t *restrict cells, int64_t count,
                  const shoal_cell_packing *wide, bool adds, uint64_t *restrict planes) {
    const shoal_cell_packing from = *narrow, to = *wide;
    for (int word = 0; word < to.words; word++) {
        uint64_t *restrict plane = planes + word * count;
        const uint64_t kept = -(uint64_t)adds;
        for (int64_t i = 0; i < count; i++)
            plane[i] = (plane[i] & kept) +
                       shoal_pack_sums(&to, shoal_unpack_sums(&from, cells + i, 0), word);
    }
}

static void subtract(uint64_t *restrict from, const uint64_t *restrict cells, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        from[i] -= cells[i];
}

SHOAL_DEFINE_KERNELS(bin_sums) = {total_rows, pack_rows, list_changes, pack_halves, add_dense,
                                  add_group,  add_wide,  add_sparse,   spill,       subtract};
