#include "algorithms/trees/sharded/search.h"

#include "algorithms/trees/model/node.h"

#include <math.h>
#include <string.h>

enum { LANES = SHOAL_GROUP_LANES, MOST_RANKINGS = 4, RANKED_PLANE = SHOAL_BINS * LANES };

static const uint64_t COLUMN_BITS = SHOAL_MOST_TREE_COLUMNS - 1;

shoal_search shoal_new_search(shoal_arena *arena, int64_t plane, int64_t classes,
                              bool has_categories) {
    const int64_t planes = shoal_outputs(classes) * SHOAL_MOST_CELL_WORDS;
    return (shoal_search){
        .plane = plane,
        .classes = classes,
        .node = {.classes = SHOAL_NEW(arena, int32_t, shoal_outputs(classes)),
                 .class_weights = SHOAL_NEW(arena, double, classes),
                 .left_weights = SHOAL_NEW(arena, double, classes *LANES)},
        .ranked = SHOAL_NEW(arena, uint64_t, has_categories ? planes * RANKED_PLANE : 0)};
}

/* Lists the classes that are present, starting with the heaviest few. */
static void list_classes(shoal_scanned_node *node, const shoal_cell_sums *sums, int64_t classes) {
    int32_t *listed = node->classes;
    node->class_count = 0;
    for (int32_t label = 0; label < classes; label++)
        if (sums[label].rows)
            listed[node->class_count++] = label;
    for (int64_t k = 0; k < node->class_count; k++) {
        for (int64_t other = k + 1; k < MOST_RANKINGS && other < node->class_count; other++)
            if (sums[listed[other]].weight > sums[listed[k]].weight) {
                const int32_t heavier = listed[other];
                listed[other] = listed[k];
                listed[k] = heavier;
            }
        node->class_weights[k] = (double)sums[listed[k]].weight;
    }
}

static void score_node(shoal_scanned_node *node) {
    const double weight = (double)node->sums.weight, amount = (double)node->sums.amount;
    node->score = node->kind == SHOAL_SQUARES_GAIN ? amount * amount / (weight + node->l2) : 0;
    for (int64_t k = 0; node->kind != SHOAL_SQUARES_GAIN && k < node->class_count; k++) {
        const double own = node->class_weights[k];
        if (own > 0)
            node->score += own * (node->kind == SHOAL_GINI_GAIN ? own / weight : log(own / weight));
    }
    node->noise = 0x1p-48 * (node->kind == SHOAL_ENTROPY_GAIN ? weight * log(weight) : node->score);
}

void shoal_start_search(shoal_search *search, const shoal_split_rules *rules,
                        const shoal_cell_packing *packing, const shoal_cell_sums *sums) {
    shoal_scanned_node *node = &search->node;
    search->rules = rules;
    search->merit = 0;
    node->kind = rules->kind;
    node->packing = *packing;
    node->min_leaf = shoal_max(rules->min_leaf, 1);
    node->min_weight = fmax(rules->min_weight, 1);
    node->l2 = rules->l2;
    node->sums = (shoal_cell_sums){0};
    for (int64_t label = 0; label < shoal_outputs(search->classes); label++)
        shoal_add_sums(&node->sums, sums[label]);
    list_classes(node, sums, search->classes);
    node->class_count += !search->classes; /* numbers have the planes of class 0 */
    score_node(node);
}

static shoal_cell_sums class_sums(const shoal_search *search, const uint64_t *cell, int64_t label) {
    const shoal_cell_packing *packing = &search->node.packing;
    const int64_t plane = search->plane;
    return shoal_unpack_sums(packing, cell + label * packing->words * plane, plane);
}

static shoal_cell_sums bin_sums(const shoal_search *search, const uint64_t *lane, int64_t bin) {
    shoal_cell_sums sums = {0};
    for (int64_t k = 0; k < search->node.class_count; k++)
        shoal_add_sums(&sums, class_sums(search, lane + bin * LANES, search->node.classes[k]));
    return sums;
}

/* Scans for cuts that can beat the best so far. A lane without one is left with a bin of -1. */
static bool scan(const shoal_search *search, const shoal_column_group *group, const uint64_t *cells,
                 int64_t plane, int first, int bins, shoal_lane_cuts *cuts) {
    const shoal_split_rules *rules = search->rules;
    const double bar = search->merit ? search->best.gain * (1 - 0x1p-28) - DBL_MIN : -1;
    for (int lane = 0; lane < LANES; lane++) {
        cuts->gains[lane] = bar > rules->least_gain ? bar : rules->least_gain;
        cuts->bins[lane] = -1;
    }
    for (int lane = rules->is_usable ? 0 : group->lanes; lane < LANES; lane++)
        if (lane >= group->lanes || !rules->is_usable[group->columns[lane]])
            cuts->gains[lane] = HUGE_VAL;
    return SHOAL_KERNELS(bin_scan)->scan(&search->node, cells, plane, first, bins, cuts);
}

static bool improve(shoal_search *search, const shoal_column_group *group, int lane,
                    const shoal_lane_cuts *cuts) {
    const int32_t column = group->columns[lane];
    const double gain = cuts->gains[lane] > 0 ? cuts->gains[lane] : 0;
    uint64_t merit = 0;
    memcpy(&merit, &gain, sizeof merit);
    merit = ((uint64_t)1 << 63 | merit | COLUMN_BITS) - (uint64_t)column;
    if (cuts->bins[lane] < 0 || merit <= search->merit)
        return false;
    search->merit = merit;
    search->best_group = group;
    search->best_lane = lane;
    search->best =
        (shoal_bin_split){.gain = gain, .column = column, .threshold = (uint8_t)cuts->bins[lane]};
    return true;
}

static void search_thresholds(shoal_search *search, const shoal_column_group *group,
                              const uint64_t *cells, bool gaps_go_right) {
    const int first = gaps_go_right || !group->has_gaps;
    shoal_lane_cuts cuts;
    if (scan(search, group, cells, search->plane, first, group->bins, &cuts))
        for (int lane = 0; lane < group->lanes; lane++)
            if (improve(search, group, lane, &cuts))
                search->best.gaps_go_right = gaps_go_right;
}

/* Its lowest bits tell equal means apart. */
static double key_of(const shoal_search *search, shoal_cell_sums sums, double mean, int place) {
    const double prior = search->rules->category_prior, weight = (double)sums.weight + prior;
    double key = weight > 0 ? ((double)sums.amount + prior * mean) / weight : mean;
    key = key == 0 ? 0x1p-200 : key;
    uint64_t bits = 0;
    memcpy(&bits, &key, sizeof bits);
    bits = bits / SHOAL_BINS * SHOAL_BINS + (uint64_t)place;
    memcpy(&key, &bits, sizeof key);
    return key;
}

/* Ranks a lane's bins by the mean amount, or by the share of the k-th class. Those with few rows
 * share one rank, and those with none get -1. Gives the number of ranks. */
static int rank_bins(const shoal_search *search, const uint64_t *lane, int bins, int64_t k,
                     int16_t *ranks) {
    const shoal_scanned_node *node = &search->node;
    const double mean = (search->classes ? node->class_weights[k] : (double)node->sums.amount) /
                        (double)node->sums.weight;
    double keys[SHOAL_BINS] = {0};
    shoal_cell_sums rare = {0};
    int count = 0, rare_place = -1;
    for (int64_t bin = 0; bin < bins; bin++) {
        shoal_cell_sums sums = bin_sums(search, lane, bin);
        if (search->classes)
            sums.amount = class_sums(search, lane + bin * LANES, node->classes[k]).weight;
        if (sums.rows == 0) {
            ranks[bin] = -1;
        } else if (sums.rows < search->rules->min_category) {
            rare_place = rare_place < 0 ? count++ : rare_place;
            ranks[bin] = (int16_t)rare_place;
            shoal_add_sums(&rare, sums);
        } else {
            keys[count] = key_of(search, sums, mean, count);
            ranks[bin] = (int16_t)count++;
        }
    }
    if (rare_place >= 0)
        keys[rare_place] = key_of(search, rare, mean, rare_place);
    uint8_t by_place[SHOAL_BINS];
    SHOAL_KERNELS(bin_scan)->rank(keys, count, by_place);
    for (int bin = 0; bin < bins; bin++)
        if (ranks[bin] >= 0)
            ranks[bin] = by_place[ranks[bin]];
    return count;
}

static void sort_cells(const shoal_search *search, const shoal_column_group *group,
                       const uint64_t *cells, int16_t ranks[][SHOAL_BINS], int count) {
    const shoal_scanned_node *node = &search->node;
    for (int64_t k = 0; k < node->class_count; k++)
        for (int64_t word = 0; word < node->packing.words; word++) {
            const int64_t plane = (int64_t)node->classes[k] * node->packing.words + word;
            const uint64_t *from = cells + plane * search->plane;
            uint64_t *to = search->ranked + plane * RANKED_PLANE;
            memset(to, 0, (size_t)count * LANES * sizeof *to);
            for (int lane = 0; lane < group->lanes; lane++)
                for (int bin = 0; bin < group->bins; bin++)
                    to[shoal_max(ranks[lane][bin], 0) * LANES + lane] += from[bin * LANES + lane];
        }
}

static void search_sets(shoal_search *search, const shoal_column_group *group,
                        const uint64_t *cells, int64_t k) {
    int16_t ranks[LANES][SHOAL_BINS];
    int most = 0;
    for (int lane = 0; lane < group->lanes; lane++)
        most = (int)shoal_max(most, rank_bins(search, cells + lane, group->bins, k, ranks[lane]));
    sort_cells(search, group, cells, ranks, most);
    shoal_lane_cuts cuts;
    scan(search, group, search->ranked, RANKED_PLANE, 0, most, &cuts);
    for (int lane = 0; lane < group->lanes; lane++)
        if (improve(search, group, lane, &cuts)) {
            search->best.is_set = true;
            for (int bin = 0; bin < group->bins; bin++)
                shoal_set_bin(search->best.goes_right, bin, ranks[lane][bin] > cuts.bins[lane]);
        }
}

void shoal_search_group(shoal_search *search, const shoal_column_group *group,
                        const uint64_t *cells) {
    const int64_t classes = search->node.class_count;
    if (group->lanes == 0)
        return;
    if (group->has_categories) {
        for (int64_t k = 0; k < (classes > 2 ? shoal_min(classes, MOST_RANKINGS) : 1); k++)
            search_sets(search, group, cells, k);
        return;
    }
    search_thresholds(search, group, cells, false);
    if (group->has_gaps)
        search_thresholds(search, group, cells, true);
}

/* Moves the threshold halfway across the empty bins after it. */
static void spell_threshold(shoal_search *search, const uint64_t *lane, int bins) {
    shoal_bin_split *split = &search->best;
    int next = split->threshold + 1;
    while (split->threshold != SHOAL_GAP_BIN && next < bins && !bin_sums(search, lane, next).rows)
        next++;
    if (next < bins)
        split->threshold = (uint8_t)((split->threshold + next - 1) / 2);
    for (int word = 0; word < SHOAL_BINS / 64; word++) {
        const int64_t left = shoal_max(split->threshold + 1 - 64 * word, 0);
        split->goes_right[word] = left < 64 ? UINT64_MAX << left : 0;
    }
    shoal_set_bin(split->goes_right, SHOAL_GAP_BIN, split->gaps_go_right);
}

/* Gaps and categories that no row of the node has follow the larger side. */
void shoal_end_search(shoal_search *search, const uint64_t *cells, shoal_cell_sums *left) {
    shoal_bin_split *split = &search->best;
    const shoal_scanned_node *node = &search->node;
    const int bins = search->best_group->bins;
    const uint64_t *lane = cells + search->best_lane;
    if (!split->is_set)
        spell_threshold(search, lane, bins);
    memset(left, 0, (size_t)shoal_outputs(search->classes) * sizeof *left);
    int64_t rows = 0;
    for (int64_t k = 0; k < node->class_count; k++) {
        const int32_t label = node->classes[k];
        for (int bin = 0; bin < bins; bin++)
            if (!shoal_has_bin(split->goes_right, bin))
                shoal_add_sums(&left[label],
                               class_sums(search, lane + (int64_t)bin * LANES, label));
        rows += left[label].rows;
    }
    const bool is_right_larger = 2 * rows < node->sums.rows;
    for (int bin = 0; bin < (split->is_set ? bins : 1); bin++)
        if (!bin_sums(search, lane, bin).rows)
            shoal_set_bin(split->goes_right, bin, is_right_larger);
    split->gaps_go_right = shoal_has_bin(split->goes_right, SHOAL_GAP_BIN);
}
