/* Split search sees one column as its digest, which has a row for each class's zeros. */
#include "algorithms/trees/sparse_node.h"

#include "algorithms/trees/digest.h"
#include "mpi/sort.h"

#include <string.h>

enum { SPENT_SCALE = 64 }; /* the factor by which a node's weight and squares may shrink */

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

typedef shoal_row_sums sums;

struct shoal_sparse_node {
    const shoal_binned_table *table;
    uint32_t *places; /* by column of the table; zeros between uses */
    cell *cells;
    listed_column *columns;
    int64_t column_count;

    shoal_drawn_row *drawn;
    int32_t *weights;       /* 0 once a row is taken */
    const int32_t *targets; /* NULL for classes */
    int32_t own_rows, group_count;
    int32_t *group_ends;
    sums *groups; /* what is left of each */
    sums at_start, left_over;
    int64_t squares_at_start, squares; /* of weight x target^2 */

    int64_t *firsts; /* this and the next two serve unite_columns */
    shoal_pair *ranking;
    listed_column *own_columns;

    shoal_digest *digest;
    listed_column digested;
};

shoal_sparse_node *shoal_new_sparse_node(shoal_arena *arena, const shoal_binned_table *table,
                                         shoal_criterion criterion, int64_t min_leaf) {
    shoal_sparse_node *node = SHOAL_NEW(arena, shoal_sparse_node, 1);
    if (!node)
        return NULL;
    const int64_t united = table->shards ? table->columns : 0;
    *node =
        (shoal_sparse_node){.table = table,
                            .places = SHOAL_NEW(arena, uint32_t, table->columns),
                            .cells = SHOAL_RESERVE(arena, cell, table->sparse.starts[table->rows]),
                            .columns = SHOAL_NEW(arena, listed_column, table->columns + 1),
                            .drawn = SHOAL_NEW(arena, shoal_drawn_row, table->usable + LOOK_AHEAD),
                            .group_ends = SHOAL_NEW(arena, int32_t, table->classes + 1),
                            .groups = SHOAL_NEW(arena, sums, table->classes + 1),
                            .firsts = SHOAL_NEW(arena, int64_t, united),
                            .ranking = SHOAL_NEW(arena, shoal_pair, 2 * united),
                            .own_columns = SHOAL_NEW(arena, listed_column, united),
                            .digest = shoal_new_digest(arena, table, criterion, min_leaf)};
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

/* Lists the columns that any rank has, in the order in which index_cells would meet them. */
static void unite_columns(shoal_sparse_node *node) {
    const shoal_binned_table *table = node->table;
    for (int32_t column = 0; column < table->columns; column++) {
        node->firsts[column] = INT64_MAX;
        node->own_columns[column] = (listed_column){.column = column};
    }
    for (const listed_column *own = node->columns; own < node->columns + node->column_count;
         own++) {
        const shoal_drawn_row first = node->drawn[node->cells[own->first].row];
        node->firsts[own->column] = (int64_t)first.label << 32 | (table->first_row + first.row);
        node->own_columns[own->column] = *own;
    }
    SHOAL_ALLREDUCE(table->shards->world, node->firsts, table->columns, SHOAL_LEAST);
    node->column_count = 0;
    for (int64_t column = 0; column < table->columns; column++)
        if (node->firsts[column] < INT64_MAX)
            node->ranking[node->column_count++] =
                (shoal_pair){(uint64_t)node->firsts[column], column};
    shoal_sort_pairs(node->ranking, node->column_count, node->ranking + table->columns);
    for (int64_t i = 0; i < node->column_count; i++)
        node->columns[i] = node->own_columns[node->ranking[i].value];
}

static int64_t square_of(const shoal_sparse_node *node, int32_t row) {
    return node->targets
               ? (int64_t)((double)node->targets[row] * node->targets[row] / node->weights[row])
               : 0;
}

static sums sums_of(const shoal_sparse_node *node, int32_t row) {
    return (sums){1, node->weights[row], node->targets ? node->targets[row] : 0};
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
    const shoal_shards *shards = node->table->shards;
    if (shards)
        node->squares = shoal_total(shards->world, node->squares);
    node->own_rows = all->rows;
    node->squares_at_start = node->squares;
    node->left_over = (sums){rows->all_rows, all->weight, has_classes ? 0 : all->channels[0].total};
    node->at_start = node->left_over;
    node->group_count = shoal_group_count(rows, node->table);
    for (int32_t i = 0; i < node->group_count; i++) {
        const shoal_channel *channel = all->channels + i + !has_classes;
        node->group_ends[i] = channel->end;
        node->groups[i] = (sums){shards ? rows->groups[i].rows : channel->end - channel->first,
                                 channel->total, node->left_over.target};
    }
    index_cells(node, all->rows);
    if (shards)
        unite_columns(node);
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

static bool digest_cells(shoal_sparse_node *node, listed_column listed) {
    if (listed.count == 0)
        return false;
    shoal_digest *digest = node->digest;
    const cell *at = node->cells + listed.first, *end = at + listed.count;
    shoal_start_digest(digest);
    for (int32_t group = 0; group < node->group_count; group++) {
        const int32_t first = digest->node.sums.rows, group_end = node->group_ends[group];
        sums zeros = node->groups[group];
        while (at < end && at->row < group_end) {
            const uint8_t bin = at->bin;
            sums run = {0};
            for (; at < end && at->row < group_end && at->bin == bin; at++)
                shoal_add_sums(&run, sums_of(node, at->row));
            shoal_add_to_digest(digest, bin, run);
            shoal_subtract_sums(&zeros, run);
        }
        if (zeros.rows)
            shoal_add_to_digest(digest, node->table->sparse.zero_bins[listed.column], zeros);
        shoal_end_group(digest, first, node->groups[group]);
    }
    shoal_end_digest(digest, node->left_over);
    return true;
}

static bool digest_shards(shoal_sparse_node *node, listed_column listed) {
    const shoal_binned_table *table = node->table;
    const int64_t bins = table->last_bins[listed.column] + 1;
    sums *tallies = node->digest->tallies;
    memset(tallies, 0, (size_t)(node->group_count * bins) * sizeof *tallies);
    const cell *at = node->cells + listed.first, *end = at + listed.count;
    for (int32_t group = 0; group < node->group_count; group++)
        for (; at < end && at->row < node->group_ends[group]; at++)
            shoal_add_sums(tallies + group * bins + at->bin, sums_of(node, at->row));
    shoal_total_sums(table->shards->world, tallies, node->group_count * bins);
    bool has_cells = false;
    for (int32_t group = 0; group < node->group_count; group++) {
        sums zeros = node->groups[group];
        for (int64_t bin = 0; bin < bins; bin++)
            shoal_subtract_sums(&zeros, tallies[group * bins + bin]);
        tallies[group * bins + table->sparse.zero_bins[listed.column]] = zeros;
        has_cells |= zeros.rows < node->groups[group].rows;
    }
    if (has_cells)
        shoal_digest_tallies(node->digest, tallies, node->group_count, bins, (int)bins - 1);
    return has_cells;
}

/* Gives false, and keeps the digest that it has, if the column has no cells left. */
static bool digest_column(shoal_sparse_node *node, listed_column listed) {
    const bool has_cells =
        node->table->shards ? digest_shards(node, listed) : digest_cells(node, listed);
    if (has_cells)
        node->digested = listed;
    return has_cells;
}

static const shoal_split *split_digested(shoal_sparse_node *node, shoal_splitter *splitter) {
    return shoal_split_column(splitter, &node->digest->node, node->digested.column,
                              node->digest->bins);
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
        if (!digest_column(node, listed)) {
            columns[drawn] = columns[--node->column_count];
            continue;
        }
        columns[drawn] = columns[tried];
        columns[tried++] = listed;
        latest = split_digested(node, splitter);
        if (latest && latest->cut.gain > most) {
            most = latest->cut.gain;
            best = listed;
        }
    }
    if (most < 0)
        return NULL;
    if (node->digested.column == best.column)
        return latest;
    digest_column(node, best);
    return split_digested(node, splitter);
}

int32_t shoal_take_side(shoal_sparse_node *node, const shoal_split *split, shoal_drawn_row *taken,
                        bool *is_right) {
    bool goes_right[SHOAL_BINS] = {0};
    for (int32_t i = 0; i < split->key_count; i++)
        goes_right[node->digest->bins[i]] = split->keys[i] > split->cut.threshold;
    *is_right = !goes_right[node->table->sparse.zero_bins[split->column]];
    const cell *cells = node->cells + node->digested.first;
    const shoal_shards *shards = node->table->shards;
    if (shards && shards->world->rank) { /* so that the ranks' totals are what is left */
        memset(node->groups, 0, (size_t)node->group_count * sizeof *node->groups);
        node->squares = 0;
    }
    int32_t count = 0, group = 0;
    for (const cell *at = cells; at < cells + node->digested.count; at++) {
        if (goes_right[at->bin] != *is_right)
            continue;
        while (at->row >= node->group_ends[group])
            group++;
        shoal_subtract_sums(node->groups + group, sums_of(node, at->row));
        node->squares -= square_of(node, at->row);
        node->weights[at->row] = 0;
        taken[count++] = node->drawn[at->row];
    }
    if (shards) {
        shoal_total_sums(shards->world, node->groups, node->group_count);
        node->squares = node->targets ? shoal_total(shards->world, node->squares) : 0;
    }
    node->left_over = (sums){0};
    for (int32_t i = 0; i < node->group_count; i++)
        shoal_add_sums(&node->left_over, node->groups[i]);
    return count;
}

int32_t shoal_rows_left(const shoal_sparse_node *node) {
    return node->left_over.rows;
}

bool shoal_is_spent(const shoal_sparse_node *node) {
    const sums now = node->left_over;
    if (now.rows <= node->at_start.rows / SHOAL_SPENT_ROWS ||
        now.weight <= node->at_start.weight / SPENT_SCALE)
        return true;
    if (node->targets)
        return (double)node->squares - (double)now.target * now.target / now.weight <=
               (double)node->squares_at_start / SPENT_SCALE;
    int32_t classes = 0;
    for (int32_t i = 0; i < node->group_count; i++)
        classes += node->groups[i].rows > 0;
    return classes == 1;
}

void shoal_take_rest(const shoal_sparse_node *node, shoal_drawn_row *taken) {
    for (int32_t row = 0; row < node->own_rows; row++)
        if (node->weights[row])
            *taken++ = node->drawn[row];
}
