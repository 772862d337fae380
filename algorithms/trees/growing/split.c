#include "algorithms/trees/growing/split.h"

#include "algorithms/trees/growing/column_draw.h"
#include "algorithms/trees/growing/digest.h"

#include <string.h>

enum {
    MOST_RANKINGS = 4,       /* classes by whose share categories are ranked */
    MOST_COMPARED = 1 << 16, /* cells of a node that is searched for constant columns up front */
};

struct shoal_splitter {
    const shoal_binned_table *table;
    const shoal_cuts_kernels *cuts;
    const shoal_node_bins_kernels *node_bins;
    int64_t features;
    shoal_column_draw draw;
    uint8_t *copies;       /* a batch of columns, of a node that has few rows */
    uint8_t *single;       /* one column of any node */
    uint8_t *trial, *kept; /* keys that are being tried, and those of the best split */
    shoal_sweep *sweep;    /* for exact thresholds */
    shoal_split best;
    int32_t bin_weights[SHOAL_BINS], bin_sums[SHOAL_BINS]; /* zeros between uses */

    /* Finding the columns that vary in a node only saves time, so it is done while that pays. */
    uint8_t *varies;
    bool knows_varying;
    int64_t futile; /* columns that could not split the latest node */
};

shoal_splitter *shoal_new_splitter(shoal_arena *arena, const shoal_binned_table *table,
                                   int64_t features) {
    shoal_splitter *splitter = SHOAL_NEW(arena, shoal_splitter, 1);
    const int64_t room =
        shoal_max(table->usable, table->shards ? shoal_tallies_per_column(table) : 0) +
        SHOAL_CUT_SLACK;
    if (splitter)
        *splitter = (shoal_splitter){
            .table = table,
            .cuts = SHOAL_KERNELS(cuts),
            .node_bins = SHOAL_KERNELS(node_bins),
            .features = features,
            .sweep = table->values ? shoal_new_sweep(arena, table) : NULL,
            .draw = shoal_new_column_draw(arena, table->columns, features),
            .copies = SHOAL_NEW(arena, uint8_t, (int64_t)SHOAL_CUT_BATCH * SHOAL_CUT_SLACK),
            .single = SHOAL_RESERVE(arena, uint8_t, room),
            .varies = SHOAL_NEW(arena, uint8_t, table->columns + SHOAL_CUT_SLACK),
            .trial = SHOAL_RESERVE(arena, uint8_t, room),
            .kept = SHOAL_RESERVE(arena, uint8_t, room)};
    return splitter;
}

/* `keys` is NULL for a column's own bins, which are copied only if it wins in the end. */
static bool improve(shoal_split *best, shoal_cut cut, int64_t column, shoal_key_kind kind,
                    const uint8_t *keys) {
    if (!(cut.gain > best->cut.gain))
        return false;
    best->cut = cut;
    best->column = column;
    best->kind = kind;
    best->keys = keys;
    return true;
}

static bool improve_by_trial(shoal_splitter *splitter, shoal_cut cut, int64_t column,
                             shoal_key_kind kind) {
    uint8_t *trial = splitter->trial;
    if (!improve(&splitter->best, cut, column, kind, trial))
        return false;
    splitter->trial = splitter->kept;
    splitter->kept = trial;
    return true;
}

static void try_gaps_last(shoal_splitter *splitter, const shoal_node_sums *sums, int64_t column,
                          const uint8_t *bins) {
    uint8_t *restrict keys = splitter->trial, greatest = 0;
    for (int64_t i = 0, rows = sums->rows; i < rows; i++) {
        keys[i] = (uint8_t)(bins[i] - 1);
        greatest = bins[i] > greatest ? bins[i] : greatest;
    }
    const shoal_cut cut = splitter->cuts->in_keys(sums, keys, SHOAL_LAST_BIN);
    if (cut.threshold + 1 < greatest) /* or else gaps stand alone, which has been tried */
        improve_by_trial(splitter, cut, column, SHOAL_GAPS_LAST_KEY);
}

/* Ranks the bins that occur by their mean of one channel, and gives their number. */
static int rank_bins(shoal_splitter *splitter, const shoal_node_rows *node,
                     const shoal_channel *channel, const uint8_t *bins, int last_bin,
                     int32_t *ranks) {
    int32_t *restrict weights = splitter->bin_weights, *restrict sums = splitter->bin_sums;
    const int32_t *amounts = channel->amounts, weight_mask = node->weight_mask;
    const int32_t mask = amounts == node->weights ? weight_mask : -1;
    const int32_t first = channel->first, end = channel->end;
    for (int32_t i = 0, rows = node->sums.rows; i < rows; i++) {
        weights[bins[i]] += node->weights[i] & weight_mask;
        sums[bins[i]] += amounts[i] & mask & -((i >= first) & (i < end));
    }
    return splitter->node_bins->rank_bins(weights, sums, last_bin, ranks);
}

/* For numbers or two classes, the best of all sets is a cut of one ranking (Fisher, 1958). With
 * more classes, the heaviest and the next few each rank the categories in turn. */
static void try_categories(shoal_splitter *splitter, const shoal_node_rows *node, int64_t column,
                           const uint8_t *bins) {
    const shoal_node_sums *sums = &node->sums;
    const int last_bin = splitter->table->last_bins[column], channels = sums->channel_count;
    int heaviest = 0;
    for (int i = 1; channels > 2 && i < channels; i++)
        heaviest = sums->channels[i].total > sums->channels[heaviest].total ? i : heaviest;
    for (int i = 0; i < (channels > 2 ? shoal_min(channels, MOST_RANKINGS) : 1); i++) {
        int32_t ranks[SHOAL_BINS];
        const int count = rank_bins(splitter, node, &sums->channels[(heaviest + i) % channels],
                                    bins, last_bin, ranks);
        splitter->futile += count < 2;
        if (count < 2)
            return;
        uint8_t *keys = splitter->trial;
        for (int32_t row = 0, rows = sums->rows; row < rows; row++)
            ((volatile uint8_t *)keys)[row] = (uint8_t)ranks[bins[row]];
        const shoal_cut cut = splitter->cuts->in_keys(sums, keys, count - 1);
        if (improve_by_trial(splitter, cut, column, SHOAL_RANK_KEY))
            memcpy(splitter->best.ranks, ranks, (size_t)(last_bin + 1) * sizeof *ranks);
    }
}

static void try_other_keys(shoal_splitter *splitter, const shoal_node_rows *node, int64_t column,
                           const uint8_t *bins) {
    const shoal_binned_column kind = splitter->table->column[column];
    if (kind.has_categories)
        try_categories(splitter, node, column, bins);
    else if (kind.has_gaps && memchr(bins, SHOAL_GAP_BIN, (size_t)node->sums.rows))
        try_gaps_last(splitter, &node->sums, column, bins);
}

static const uint8_t *copy_column(const shoal_splitter *splitter, const shoal_node_rows *node,
                                  int64_t column, uint8_t *restrict copy) {
    const uint8_t *bins = splitter->table->bins + column;
    const shoal_drawn_row *drawn = node->drawn;
    const int64_t width = splitter->table->columns, count = node->sums.rows;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        ((volatile uint8_t *)copy)[i] = bins[drawn[i].row * width];
    return copy;
}

static void try_numbers(shoal_splitter *splitter, const shoal_node_rows *node,
                        const int32_t *columns, int64_t count) {
    const shoal_binned_table *table = splitter->table;
    const shoal_column_batch batch = {.table = table->bins,
                                      .width = table->columns,
                                      .drawn = node->drawn,
                                      .count = count,
                                      .columns = columns,
                                      .last_bins = table->last_bins,
                                      .copies = splitter->copies};
    shoal_cut cuts[SHOAL_CUT_BATCH];
    const bool is_copied = splitter->cuts->in_columns(&node->sums, &batch, cuts);
    int64_t winner = 0;
    float most = -1;
    for (int64_t i = 0; i < count; i++) {
        splitter->futile += cuts[i].gain < 0;
        winner += (i - winner) * (cuts[i].gain > most);
        most = cuts[i].gain > most ? cuts[i].gain : most;
    }
    improve(&splitter->best, cuts[winner], columns[winner], SHOAL_BIN_KEY,
            is_copied ? batch.copies + winner * SHOAL_CUT_SLACK : NULL);
    for (int64_t i = 0; i < count; i++)
        if (table->column[columns[i]].has_gaps)
            try_other_keys(splitter, node, columns[i],
                           is_copied ? batch.copies + i * SHOAL_CUT_SLACK
                                     : copy_column(splitter, node, columns[i], splitter->single));
}

static void try_columns(shoal_splitter *splitter, const shoal_node_rows *node,
                        const int32_t *columns, int64_t count) {
    int32_t numbers[SHOAL_CUT_BATCH], categories[SHOAL_CUT_BATCH];
    int64_t number_count = 0, category_count = 0;
    for (int64_t i = 0; i < count; i++) {
        const bool may_vary = !splitter->knows_varying | (splitter->varies[columns[i]] != 0);
        const bool has_categories = splitter->table->column[columns[i]].has_categories;
        numbers[number_count] = categories[category_count] = columns[i];
        number_count += may_vary & !has_categories;
        category_count += may_vary & has_categories;
    }
    splitter->futile += count - number_count - category_count;
    if (number_count)
        try_numbers(splitter, node, numbers, number_count);
    for (int64_t i = 0; i < category_count; i++)
        try_categories(splitter, node, categories[i],
                       copy_column(splitter, node, categories[i], splitter->single));
}

static bool find_varying(shoal_splitter *splitter, const shoal_node_rows *node) {
    splitter->knows_varying = true;
    if (splitter->sweep || node->digest) /* values may vary within a bin, or between ranks */
        return true;
    return splitter->node_bins->find_varying(splitter->table->bins, splitter->table->columns,
                                             node->drawn, node->sums.rows, splitter->varies);
}

static void try_columns_exactly(shoal_splitter *splitter, const shoal_node_rows *node,
                                const int32_t *columns, int64_t count) {
    for (const int32_t *column = columns; column < columns + count; column++) {
        if (splitter->table->column[*column].has_categories) {
            try_categories(splitter, node, *column,
                           copy_column(splitter, node, *column, splitter->single));
            continue;
        }
        const shoal_exact_cut cut = shoal_sweep_column(splitter->sweep, node, *column);
        if (improve(&splitter->best, (shoal_cut){(float)cut.gain, 0}, *column, SHOAL_SIDE_KEY,
                    splitter->kept))
            splitter->best.exact = cut;
    }
}

/* Ties go to the earlier, so this takes the steps of try_columns in their order. */
static void try_sharded_columns(shoal_splitter *splitter, const shoal_node_rows *node,
                                const int32_t *columns, int64_t count) {
    enum { THRESHOLDS, GAPS_LAST, CATEGORIES, STEPS };
    const shoal_binned_table *table = splitter->table;
    shoal_digest *digest = node->digest;
    const shoal_node_sums *sums = &digest->node.sums;
    int32_t starts[SHOAL_CUT_BATCH + 1];
    shoal_tally_columns(digest, table, node, columns, count, starts);
    for (int step = 0; step < STEPS; step++)
        for (int64_t i = 0; i < count; i++) {
            const shoal_binned_column kind = table->column[columns[i]];
            if (kind.has_categories != (step == CATEGORIES) ||
                (step == GAPS_LAST && !kind.has_gaps))
                continue;
            const int last_bin = table->last_bins[columns[i]];
            const float before = splitter->best.cut.gain;
            shoal_digest_tallies(digest, digest->tallies + starts[i],
                                 shoal_group_count(node, table), starts[count], last_bin);
            if (step == THRESHOLDS) {
                const uint8_t *keys = memcpy(splitter->trial, digest->bins, (size_t)sums->rows);
                improve_by_trial(splitter, splitter->cuts->in_keys(sums, keys, last_bin),
                                 columns[i], SHOAL_BIN_KEY);
            } else {
                try_other_keys(splitter, &digest->node, columns[i], digest->bins);
            }
            if (splitter->best.cut.gain > before)
                splitter->best.key_count = sums->rows;
        }
}

static const uint8_t *find_own_keys(shoal_splitter *splitter, const shoal_node_rows *node) {
    const shoal_split *best = &splitter->best;
    uint8_t *keys = splitter->single;
    copy_column(splitter, node, best->column, keys);
    for (int32_t i = 0; best->kind != SHOAL_BIN_KEY && i < node->sums.rows; i++)
        keys[i] = (uint8_t)(best->kind == SHOAL_RANK_KEY ? best->ranks[keys[i]] : keys[i] - 1);
    return keys;
}

const shoal_split *shoal_find_split(shoal_splitter *splitter, const shoal_node_rows *node,
                                    shoal_random random) {
    shoal_start_drawing(&splitter->draw, random);
    const int64_t columns = splitter->table->columns, features = splitter->features;
    shoal_split *best = &splitter->best;
    best->cut.gain = -1;
    best->keys = NULL;
    best->key_count = node->sums.rows;
    splitter->knows_varying = false;
    const bool is_worth_knowing =
        8 * splitter->futile >= features && node->sums.rows * columns <= MOST_COMPARED;
    bool may_split = !is_worth_knowing || find_varying(splitter, node);
    splitter->futile = 0;
    for (int64_t tried = 0; tried < (best->cut.gain >= 0 ? features : columns);) {
        if (tried == features && !splitter->knows_varying)
            may_split = find_varying(splitter, node);
        if (tried == features && !may_split)
            break;
        if (best->keys && best->keys != splitter->kept)
            best->keys = memcpy(splitter->kept, best->keys, (size_t)node->sums.rows);
        const int64_t count = tried < features ? shoal_min(SHOAL_CUT_BATCH, features - tried) : 1;
        shoal_draw_columns(&splitter->draw, tried, count);
        if (splitter->sweep)
            try_columns_exactly(splitter, node, splitter->draw.columns + tried, count);
        else if (node->digest)
            try_sharded_columns(splitter, node, splitter->draw.columns + tried, count);
        else
            try_columns(splitter, node, splitter->draw.columns + tried, count);
        tried += count;
    }
    if (best->cut.gain < 0)
        return NULL;
    if (best->kind == SHOAL_SIDE_KEY)
        shoal_find_sides(splitter->table, node, best->column, best->exact, splitter->kept);
    if (!best->keys)
        best->keys = copy_column(splitter, node, best->column, splitter->kept);
    best->own_keys = node->digest ? find_own_keys(splitter, node) : best->keys;
    return best;
}

const shoal_split *shoal_split_column(shoal_splitter *splitter, const shoal_node_rows *node,
                                      int64_t column, const uint8_t *bins) {
    const shoal_binned_table *table = splitter->table;
    shoal_split *best = &splitter->best;
    best->cut.gain = -1;
    best->key_count = node->sums.rows;
    if (!table->column[column].has_categories)
        improve(best, splitter->cuts->in_keys(&node->sums, bins, table->last_bins[column]), column,
                SHOAL_BIN_KEY, bins);
    try_other_keys(splitter, node, column, bins);
    return best->cut.gain < 0 ? NULL : best;
}
