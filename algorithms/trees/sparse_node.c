/* Split search sees one column as a small dense node, its digest. That has a row for each run of
 * cells with one class and bin, and a row for each class's zeros. */
#include "algorithms/trees/sparse_node.h"

#include <string.h>

enum { SPENT_ROWS = 8, SPENT_SCALE = 64 }; /* the factors by which a node may shrink */

enum { LOOK_AHEAD = 8, FETCHED_CELLS = 64, CELLS_PER_LINE = 16 };

typedef struct __attribute__((packed)) cell {
    int32_t row; /* of the node */
    uint8_t bin;
} cell;

/* Its cells rise by row. Those of rows that were taken are dropped when it is next read. */
typedef struct listed_column {
    int32_t column, count;
    uint32_t first;
} listed_column;

typedef struct sums {
    int32_t rows, weight, target;
} sums;

/* The rows of one class, or all rows if the target is a number. */
typedef struct group {
    int32_t end;
    sums left_over;
} group;

struct shoal_sparse_node {
    const shoal_binned_table *table;
    uint32_t *places; /* by column of the table; zeros between uses */
    cell *cells;
    listed_column *columns;
    int64_t column_count;

    shoal_drawn_row *drawn;
    int32_t *weights;       /* 0 once a row is taken */
    const int32_t *targets; /* NULL for classes */
    group *groups;
    int32_t group_count;
    sums at_start, left_over;
    double squares_at_start, squares; /* of weight x target^2 */

    shoal_node_rows digest;
    uint8_t *digest_bins;
    listed_column digested;
};

shoal_sparse_node *shoal_new_sparse_node(shoal_arena *arena, const shoal_binned_table *table,
                                         shoal_criterion criterion, int64_t min_leaf) {
    shoal_sparse_node *node = SHOAL_NEW(arena, shoal_sparse_node, 1);
    if (!node)
        return NULL;
    *node = (shoal_sparse_node){
        .table = table,
        .places = SHOAL_NEW(arena, uint32_t, table->columns),
        .cells = SHOAL_RESERVE(arena, cell, table->sparse.starts[table->rows]),
        .columns = SHOAL_NEW(arena, listed_column, table->columns + 1),
        .drawn = SHOAL_NEW(arena, shoal_drawn_row, table->usable + LOOK_AHEAD),
        .groups = SHOAL_NEW(arena, group, table->classes + 1),
        .digest = shoal_new_node_rows(arena, table, criterion, min_leaf),
        .digest_bins = SHOAL_NEW(arena, uint8_t, table->usable + SHOAL_CUT_SLACK)};
    node->digest.weight_mask = -1;
    node->digest.sums.counting = min_leaf > 1 ? SHOAL_COUNTED_APART : SHOAL_UNCOUNTED;
    return node;
}

/* Rows lie anywhere in the table. */
static inline __attribute__((always_inline)) void fetch_ahead(const shoal_sparse_bins *table,
                                                              const shoal_drawn_row *drawn) {
    __builtin_prefetch(table->starts + drawn[LOOK_AHEAD].row);
    const int64_t first = table->starts[drawn[LOOK_AHEAD / 2].row];
    for (int64_t at = first; at < first + FETCHED_CELLS; at += CELLS_PER_LINE)
        __builtin_prefetch(table->columns + at);
    __builtin_prefetch(table->bins + first);
}

static void index_cells(shoal_sparse_node *node, int32_t rows) {
    const shoal_sparse_bins table = node->table->sparse;
    const shoal_drawn_row *drawn = node->drawn;
    uint32_t *restrict places = node->places;
    listed_column *restrict columns = node->columns;
    cell *restrict cells = node->cells;
    int64_t count = 0;
    for (int32_t row = 0; row < rows; row++) {
        fetch_ahead(&table, drawn + row);
        const int64_t *starts = table.starts + drawn[row].row;
        for (int64_t at = starts[0], end = starts[1]; at < end; at++) {
            columns[count].column = table.columns[at];
            count += places[table.columns[at]]++ == 0;
        }
    }
    uint32_t first = 0;
    for (listed_column *listed = columns; listed < columns + count; listed++) {
        listed->first = first;
        listed->count = (int32_t)places[listed->column];
        places[listed->column] = first;
        first += (uint32_t)listed->count;
    }
    for (int32_t row = 0; row < rows; row++) {
        fetch_ahead(&table, drawn + row);
        const int64_t *starts = table.starts + drawn[row].row;
        for (int64_t at = starts[0], end = starts[1]; at < end; at++)
            cells[places[table.columns[at]]++] = (cell){row, table.bins[at]};
    }
    for (int64_t i = 0; i < count; i++)
        places[columns[i].column] = 0;
    node->column_count = count;
}

static double square_of(const shoal_sparse_node *node, int32_t row) {
    return node->targets ? (double)node->targets[row] * node->targets[row] / node->weights[row] : 0;
}

void shoal_set_sparse_node(shoal_sparse_node *node, shoal_node_rows *rows) {
    const shoal_node_sums *all = &rows->sums;
    const bool has_classes = node->table->classes;
    memcpy(node->drawn, rows->drawn, (size_t)all->rows * sizeof *node->drawn);
    node->weights = rows->weights;
    node->targets = has_classes ? NULL : rows->targets;
    node->squares = 0;
    for (int32_t row = 0; row < all->rows; row++) {
        node->weights[row] &= rows->weight_mask;
        node->squares += square_of(node, row);
    }
    node->squares_at_start = node->squares;
    node->left_over = (sums){all->rows, all->weight, has_classes ? 0 : all->channels[0].total};
    node->at_start = node->left_over;
    node->group_count = has_classes ? all->channel_count : 1;
    for (int32_t i = 0; i < node->group_count; i++) {
        const shoal_channel *channel = all->channels + i + !has_classes;
        node->groups[i] = (group){
            channel->end, {channel->end - channel->first, channel->total, node->left_over.target}};
    }
    index_cells(node, all->rows);
}

static void drop_taken_rows(shoal_sparse_node *node, listed_column *listed) {
    cell *cells = node->cells + listed->first;
    const int32_t *weights = node->weights;
    int32_t kept = 0;
    for (int32_t i = 0, count = listed->count; i < count; i++) {
        const cell each = cells[i];
        cells[kept] = each;
        kept += weights[each.row] != 0;
    }
    listed->count = kept;
}

static void subtract(sums *from, sums part) {
    *from = (sums){from->rows - part.rows, from->weight - part.weight, from->target - part.target};
}

static void add_to_digest(shoal_sparse_node *node, uint8_t bin, sums run) {
    shoal_node_rows *digest = &node->digest;
    const int32_t at = digest->sums.rows++;
    node->digest_bins[at] = bin;
    digest->weights[at] = run.weight;
    if (node->targets)
        digest->targets[at] = run.target;
    if (digest->sums.counting == SHOAL_COUNTED_APART)
        digest->ones[at] = run.rows;
}

static void digest_column(shoal_sparse_node *node, listed_column listed) {
    shoal_node_rows *digest = &node->digest;
    shoal_channel *channel = digest->sums.channels + (node->targets != NULL);
    const cell *at = node->cells + listed.first, *end = at + listed.count;
    digest->sums.rows = 0;
    for (const group *own = node->groups; own < node->groups + node->group_count; own++) {
        const int32_t first = digest->sums.rows;
        sums zeros = own->left_over;
        while (at < end && at->row < own->end) {
            const uint8_t bin = at->bin;
            sums run = {0};
            for (; at < end && at->row < own->end && at->bin == bin; at++)
                run = (sums){run.rows + 1, run.weight + node->weights[at->row],
                             node->targets ? run.target + node->targets[at->row] : 0};
            add_to_digest(node, bin, run);
            subtract(&zeros, run);
        }
        if (zeros.rows)
            add_to_digest(node, node->table->sparse.zero_bins[listed.column], zeros);
        if (own->left_over.rows)
            *channel++ =
                (shoal_channel){digest->weights, first, digest->sums.rows, own->left_over.weight};
    }
    const sums all = node->left_over;
    if (node->targets)
        digest->sums.channels[0] =
            (shoal_channel){digest->targets, 0, digest->sums.rows, all.target};
    *channel = (shoal_channel){digest->ones, 0, digest->sums.rows, all.rows};
    digest->sums.channel_count = (int32_t)(channel - digest->sums.channels);
    digest->sums.weight = all.weight;
    node->digested = listed;
}

static const shoal_split *split_column(shoal_sparse_node *node, shoal_splitter *splitter,
                                       listed_column listed) {
    digest_column(node, listed);
    return shoal_split_column(splitter, &node->digest, listed.column, node->digest_bins);
}

/* Columns that are all zero here cannot split, so it draws only the others' share of `features`. */
const shoal_split *shoal_find_sparse_split(shoal_sparse_node *node, shoal_splitter *splitter,
                                           int64_t features, shoal_random *random) {
    const int64_t all = node->table->columns;
    int64_t wanted = (features * node->column_count + shoal_random_below(random, all)) / all;
    listed_column *columns = node->columns, best = {0};
    const shoal_split *latest = NULL;
    float most = -1;
    for (int64_t tried = 0; tried < node->column_count && (wanted > 0 || most < 0); wanted--) {
        const int64_t choices = node->column_count - tried;
        const int64_t drawn =
            tried + (features < all ? (int64_t)shoal_random_32(random) * choices >> 32 : 0);
        listed_column listed = columns[drawn];
        drop_taken_rows(node, &listed);
        if (listed.count == 0) {
            columns[drawn] = columns[--node->column_count];
            continue;
        }
        columns[drawn] = columns[tried];
        columns[tried++] = listed;
        latest = split_column(node, splitter, listed);
        if (latest && latest->cut.gain > most) {
            most = latest->cut.gain;
            best = listed;
        }
    }
    if (most < 0)
        return NULL;
    return node->digested.column == best.column ? latest : split_column(node, splitter, best);
}

int32_t shoal_take_side(shoal_sparse_node *node, const shoal_split *split, shoal_drawn_row *taken,
                        bool *is_right) {
    bool goes_right[SHOAL_BINS] = {0};
    for (int32_t i = 0; i < split->key_count; i++)
        goes_right[node->digest_bins[i]] = split->keys[i] > split->cut.threshold;
    *is_right = !goes_right[node->table->sparse.zero_bins[split->column]];
    const cell *cells = node->cells + node->digested.first;
    group *own = node->groups;
    int32_t count = 0;
    for (const cell *at = cells; at < cells + node->digested.count; at++) {
        if (goes_right[at->bin] != *is_right)
            continue;
        while (at->row >= own->end)
            own++;
        const sums row = {1, node->weights[at->row], node->targets ? node->targets[at->row] : 0};
        subtract(&own->left_over, row);
        subtract(&node->left_over, row);
        node->squares -= square_of(node, at->row);
        node->weights[at->row] = 0;
        taken[count++] = node->drawn[at->row];
    }
    return count;
}

bool shoal_is_spent(const shoal_sparse_node *node) {
    const sums now = node->left_over;
    if (now.rows <= node->at_start.rows / SPENT_ROWS ||
        now.weight <= node->at_start.weight / SPENT_SCALE)
        return true;
    if (node->targets)
        return node->squares - (double)now.target * now.target / now.weight <=
               node->squares_at_start / SPENT_SCALE;
    int32_t classes = 0;
    for (int32_t i = 0; i < node->group_count; i++)
        classes += node->groups[i].left_over.rows > 0;
    return classes == 1;
}

void shoal_take_rest(const shoal_sparse_node *node, shoal_drawn_row *taken) {
    for (int32_t row = 0; row < node->at_start.rows; row++)
        if (node->weights[row])
            *taken++ = node->drawn[row];
}
