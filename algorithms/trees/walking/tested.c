#include "algorithms/trees/walking/tested.h"

/* Larger models test most edges of the columns that they test at all. */
enum { MOST_WORDS_TO_SIFT = 1 << 16 };

/* Renumbering copies the nodes, which does not pay if most columns are tested. Then this marks them
 * all. */
static int64_t mark_columns(const shoal_ensemble *ensemble, int32_t *is_marked) {
    const int64_t count = shoal_mark_tested_columns(ensemble, is_marked);
    if (2 * count <= ensemble->columns)
        return count;
    for (int64_t column = 0; column < ensemble->columns; column++)
        is_marked[column] = 1;
    return ensemble->columns;
}

/* The number of the edge that a node compares with, or -1. */
static int64_t edge_of(const shoal_ensemble *ensemble, shoal_node node) {
    const int64_t column = shoal_node_column(node), threshold = shoal_node_threshold(node);
    const int64_t count = shoal_min(shoal_length_of(ensemble->edge_ends, column), SHOAL_MOST_EDGES);
    return threshold > SHOAL_GAP_BIN && threshold <= count
               ? shoal_start_of(ensemble->edge_ends, column) + threshold - 1
               : -1;
}

/* Gives the tested ensemble only the edges that its nodes compare with, so that a bin takes fewer
 * steps to find. Columns with sets keep all. Gives each kept edge's new threshold. */
static const uint8_t *sift_edges(shoal_arena *arena, const shoal_ensemble *ensemble,
                                 shoal_tested *tested) {
    uint8_t *thresholds = SHOAL_NEW(arena, uint8_t, ensemble->edge_count);
    bool *has_sets = SHOAL_NEW(arena, bool, ensemble->columns);
    int64_t *ends = SHOAL_NEW(arena, int64_t, ensemble->columns), kept = 0;
    double *edges = SHOAL_RESERVE(arena, double, ensemble->edge_count);
    if (shoal_has_failed(arena->world))
        return NULL;
    for (int64_t index = 0; index < ensemble->trees; index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        for (int64_t at = 0; at < tree.node_count; at++) {
            const shoal_node node = shoal_node_at(&tree, at);
            has_sets[shoal_node_column(node)] |= (node & SHOAL_TESTS_SET) != 0;
            if (edge_of(ensemble, node) >= 0)
                thresholds[edge_of(ensemble, node)] = 1;
        }
    }
    for (int64_t column = 0, edge = 0; column < ensemble->columns; ends[column++] = kept)
        for (; edge < ensemble->edge_ends[column]; edge++)
            if (thresholds[edge] || has_sets[column]) {
                edges[kept++] = ensemble->edges[edge];
                thresholds[edge] = (uint8_t)(kept - shoal_start_of(ends, column));
            }
    shoal_set_binning(&tested->ensemble, &(shoal_binning){ensemble->columns, ends, edges});
    return thresholds;
}

/* `thresholds` is by edge, or NULL if they stay. */
static const uint32_t *renumber_nodes(shoal_arena *arena, const shoal_ensemble *ensemble,
                                      const int32_t *places, const uint8_t *thresholds) {
    uint32_t *all = SHOAL_NEW(arena, uint32_t, ensemble->node_words);
    for (int64_t index = 0; all && index < ensemble->trees; index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        uint32_t *words = all + shoal_start_of(ensemble->node_ends, index);
        for (int64_t at = 0; at < tree.node_count; at++) {
            shoal_node node = shoal_node_at(&tree, at);
            const int64_t column = shoal_node_column(node);
            if (thresholds && edge_of(ensemble, node) >= 0)
                node +=
                    (shoal_node)(shoal_node_threshold(node) - thresholds[edge_of(ensemble, node)]);
            node -= (shoal_node)(column - places[column]) << SHOAL_COLUMN_SHIFT;
            if (tree.link_bits == SHOAL_WIDE_LINK_BITS)
                memcpy(words + 2 * at, &node, sizeof node);
            else
                words[at] = shoal_narrow_node(node, tree.link_bits);
        }
    }
    return all;
}

shoal_tested shoal_find_tested(shoal_arena *arena, const shoal_ensemble *ensemble,
                               const shoal_table *table) {
    shoal_tested tested = {.ensemble = *ensemble, .table = table};
    int32_t *places = SHOAL_NEW(arena, int32_t, ensemble->columns);
    tested.count = places ? mark_columns(ensemble, places) : 0;
    int32_t *columns = SHOAL_NEW(arena, int32_t, tested.count);
    uint8_t *zero_bins = SHOAL_NEW(arena, uint8_t, tested.count);
    if (!places || !columns || !zero_bins)
        return tested;
    const bool sifts = ensemble->node_words <= MOST_WORDS_TO_SIFT && !ensemble->bound_count;
    const uint8_t *thresholds = sifts ? sift_edges(arena, ensemble, &tested) : NULL;
    const shoal_binning binning = shoal_ensemble_binning(&tested.ensemble);
    for (int32_t column = 0, place = 0; column < ensemble->columns; column++) {
        places[column] = places[column] ? place : -1;
        if (places[column] < 0)
            continue;
        columns[place] = column;
        zero_bins[place++] = shoal_bin_of(&binning, table->column, column, 0);
    }
    if (sifts || tested.count < ensemble->columns)
        tested.ensemble.nodes = renumber_nodes(arena, ensemble, places, thresholds);
    tested.columns = columns;
    tested.places = places;
    tested.zero_bins = zero_bins;
    return tested;
}

static void bin_sparse_rows(const shoal_tested *tested, const shoal_rows *rows, uint8_t *bins,
                            int64_t row_stride, int64_t place_stride) {
    const shoal_binning binning = shoal_ensemble_binning(&tested->ensemble);
    if (place_stride == 1)
        for (int64_t row = 0; row < rows->count; row++)
            memcpy(bins + row * row_stride, tested->zero_bins, (size_t)tested->count);
    else
        for (int64_t place = 0; place < tested->count; place++)
            memset(bins + place * place_stride, tested->zero_bins[place], (size_t)rows->count);
    for (int64_t row = 0; row < rows->count; row++)
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            const int64_t column = rows->indices[at], place = tested->places[column];
            if (place >= 0)
                bins[row * row_stride + place * place_stride] =
                    shoal_bin_of(&binning, tested->table->column, column, shoal_value_at(rows, at));
        }
}

static void bin_dense_rows(const shoal_tested *tested, const shoal_rows *rows, uint8_t *bins,
                           int64_t row_stride, int64_t place_stride) {
    const shoal_binning binning = shoal_ensemble_binning(&tested->ensemble);
    const shoal_bin_layout layout = {tested->count, tested->columns, row_stride, place_stride};
    shoal_bin_dense_rows(&binning, tested->table->column, rows, layout, bins);
}

void shoal_bin_next_rows(shoal_tested *tested, int64_t count, uint8_t *bins, int64_t row_stride,
                         int64_t place_stride) {
    for (int64_t done = 0; done < count;) {
        if (tested->unread.count == 0)
            tested->unread = shoal_table_block(tested->table, tested->next_row);
        const shoal_rows unread = tested->unread;
        const int64_t taken = shoal_min(unread.count, count - done);
        const shoal_rows rows = shoal_rows_slice(&unread, 0, taken);
        (rows.starts ? bin_sparse_rows : bin_dense_rows)(tested, &rows, bins + done * row_stride,
                                                         row_stride, place_stride);
        tested->unread = shoal_rows_slice(&unread, taken, unread.count - taken);
        tested->next_row += taken;
        done += taken;
    }
}
