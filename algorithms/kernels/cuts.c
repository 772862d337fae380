/* Each vector lane tries one threshold. First every channel is summed over the rows at or below
 * each threshold, in one of two ways:
 *
 *   - directly, comparing every row with every threshold, if the node has few rows (their bins are
 *     the thresholds) or the column has few bins;
 *   - otherwise through a histogram.
 *
 * With L a channel's sum on the left, and l, r and w the weights on the left, on the right and in
 * all, Gini and variance both gain sum (L - l total / w)^2 w / (l r) over the target's channels.
 * Unlike a difference of impurities, that keeps its precision in float32. */
#include "algorithms/kernels/cuts.h"

#include "algorithms/kernels/vector.h"

enum {
    BINS = 256,
    LANES = FLOAT_LANES,
    BINS_PER_LANE = BINS / LANES,
    FEW_ROWS = 32 + LANES,
    FEW_BINS = 2 * LANES,
};

KERNEL_INLINE ints lane_numbers(void) {
    ints numbers;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        numbers[lane] = lane;
    return numbers;
}

KERNEL_INLINE floats to_floats(ints vector) {
    return __builtin_convertvector(vector, floats);
}

KERNEL_INLINE ints larger_ints(ints a, ints b) {
    for (int lane = 0; lane < LANES; lane++)
        a[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return a;
}

KERNEL_INLINE ints exchange_lanes(ints vector, int distance) {
    ints exchanged;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        exchanged[lane] = vector[lane ^ distance];
    return exchanged;
}

KERNEL_INLINE ints sums_of_earlier_lanes(ints totals) {
    ints earlier = {0};
    UNROLLED
    for (int distance = 1; distance < LANES; distance *= 2) {
        const ints partner = exchange_lanes(totals, distance);
        earlier += partner & ((lane_numbers() & distance) != 0);
        totals += partner;
    }
    return earlier;
}

KERNEL_INLINE int32_t greatest_lane(ints vector) {
    UNROLLED
    for (int distance = 1; distance < LANES; distance *= 2)
        vector = larger_ints(vector, exchange_lanes(vector, distance));
    return vector[0];
}

/* Each lane has consecutive bins, so that running sums go down the vectors and not across. */
KERNEL_INLINE uint8_t place_of_bin(uint8_t bin) {
    return (uint8_t)(bin * LANES | bin / BINS_PER_LANE);
}

KERNEL_INLINE void sum_by_histogram(shoal_channel channel, const uint8_t *bins,
                                    int32_t *restrict histogram, int32_t *restrict left) {
#pragma GCC unroll 4
    for (int64_t row = channel.first; row < channel.end; row++)
        histogram[place_of_bin(bins[row])] += channel.amounts[row];
    ints totals = {0};
    UNROLLED
    for (int at = 0; at < BINS; at += LANES)
        totals += load_ints(histogram + at);
    ints running = sums_of_earlier_lanes(totals);
    UNROLLED
    for (int at = 0; at < BINS; at += LANES) {
        running += load_ints(histogram + at);
        store_ints(left + at, running);
        store_ints(histogram + at, (ints){0});
    }
}

KERNEL_INLINE void sum_directly(shoal_channel channel, const uint8_t *bins,
                                const int32_t *thresholds, int vectors, int32_t *left) {
    ints sums[FEW_ROWS / LANES] = {0};
    for (int64_t row = channel.first; row < channel.end; row++) {
        const int32_t bin = bins ? bins[row] : thresholds[row];
        UNROLLED
        for (int i = 0; i < vectors; i++)
            sums[i] += (bin > load_ints(thresholds + i * LANES)) & channel.amounts[row];
    }
    UNROLLED
    for (int i = 0; i < vectors; i++)
        store_ints(left + i * LANES, channel.total - sums[i]);
}

/* x log2(x / expected), or 0 if x is 0. The series is that of 2 atanh((m - 1) / (m + 1)), for a
 * mantissa m between the square roots of 1/2 and 2. */
KERNEL_INLINE floats surprise(floats x, floats expected) {
    const ints bits = (ints)(x / expected);
    const ints exponent = (bits - 0x3f3504f3) >> 23;
    const floats mantissa = (floats)(bits - exponent * (1 << 23));
    const floats t = (mantissa - 1) / (mantissa + 1), square = t * t;
    const floats series =
        2.8853901f + square * (0.9618007f + square * (0.5765845f + square * 0.4342559f));
    return x * (to_floats(exponent) + t * series);
}

/* `left` has each channel's sums BINS apart. */
KERNEL_INLINE floats gains_of(const shoal_node_sums *node, shoal_criterion criterion, int channels,
                              const int32_t *left, ints left_weight) {
    const float weight = (float)node->weight;
    const floats l = to_floats(left_weight), r = to_floats(node->weight - left_weight);
    floats sum = {0};
    /* Two classes depart equally from their expected sums. */
    const int terms = criterion != SHOAL_ENTROPY && channels == 2 ? 1 : channels;
    for (int64_t i = 0; i < terms; i++) {
        const int32_t total = node->channels[i].total;
        const float mean = (float)total / weight;
        const ints part = load_ints(left + i * BINS);
        const floats departure = to_floats(part) - l * mean;
        if (criterion == SHOAL_ENTROPY)
            sum +=
                surprise(to_floats(part), l * mean) + surprise(to_floats(total - part), r * mean);
        else
            sum += departure * departure;
    }
    if (criterion == SHOAL_ENTROPY)
        return (floats)larger_ints((ints)sum, (ints){0});
    return sum * (criterion == SHOAL_GINI && channels == 2 ? 2 * weight : weight) / (l * r);
}

/* A key is the bits of a gain, which order as it does, with the lowest byte favouring low
 * thresholds. It is -1 where a side is too small. */
KERNEL_INLINE int32_t best_key(const shoal_node_sums *given, shoal_criterion criterion,
                               int channels, const int32_t *thresholds, int64_t count) {
    const shoal_node_sums node = *given;
    const bool counts_rows = node.min_leaf > 1;
    const int32_t most = (counts_rows ? node.rows : node.weight) - node.min_leaf;
    ints best = ~(ints){0};
    for (int64_t at = 0; at < count; at += LANES) {
        const int32_t *left = node.left + at;
        ints weight = {0};
        for (int64_t i = criterion == SHOAL_VARIANCE; i < channels; i++)
            weight += load_ints(left + i * BINS);
        const ints size = counts_rows ? load_ints(left + (int64_t)channels * BINS) : weight;
        const ints gains = (ints)gains_of(&node, criterion, channels, left, weight);
        const ints keys = (gains | (BINS - 1)) ^ load_ints(thresholds + at);
        best = larger_ints(best, keys | (size < node.min_leaf) | (size > most));
    }
    return greatest_lane(best);
}

KERNEL_INLINE shoal_cut best_of(const shoal_node_sums *node, const int32_t *thresholds,
                                int64_t count) {
    const int channels = node->channel_count;
    const int32_t key = node->criterion == SHOAL_VARIANCE
                            ? best_key(node, SHOAL_VARIANCE, 2, thresholds, count)
                        : node->criterion == SHOAL_ENTROPY
                            ? best_key(node, SHOAL_ENTROPY, channels, thresholds, count)
                        : channels == 2 ? best_key(node, SHOAL_GINI, 2, thresholds, count)
                                        : best_key(node, SHOAL_GINI, channels, thresholds, count);
    const int32_t bits = key < 0 ? (int32_t)0xbf800000 : key & -BINS; /* the first is -1.0f */
    shoal_cut cut = {.threshold = ~key & (BINS - 1)};
    memcpy(&cut.gain, &bits, sizeof bits);
    return cut;
}

KERNEL_INLINE int64_t all_channels(const shoal_node_sums *node) {
    return node->channel_count + (node->min_leaf > 1);
}

/* Bytes beyond the node's rows only add thresholds that tie with lower ones. */
KERNEL_INLINE shoal_cut best_directly(const shoal_node_sums *node, const uint8_t *bins,
                                      bool has_few_rows, int vectors) {
    int32_t thresholds[FEW_ROWS];
    for (int i = 0; i < vectors * LANES; i++)
        thresholds[i] = has_few_rows ? bins[i] : i;
    for (int64_t i = 0; i < all_channels(node); i++)
        sum_directly(node->channels[i], has_few_rows ? NULL : bins, thresholds, vectors,
                     node->left + i * BINS);
    return best_of(node, thresholds, (int64_t)vectors * LANES);
}

static shoal_cut best_by_histogram(const shoal_node_sums *node, const uint8_t *bins) {
    int32_t thresholds[BINS];
    UNROLLED
    for (int64_t i = 0; i < BINS_PER_LANE; i++)
        store_ints(thresholds + i * LANES, lane_numbers() * BINS_PER_LANE + (int32_t)i);
    for (int64_t i = 0; i < all_channels(node); i++)
        sum_by_histogram(node->channels[i], bins, node->histogram, node->left + i * BINS);
    return best_of(node, thresholds, BINS);
}

static shoal_cut best(const shoal_node_sums *node, const uint8_t *bins, int last_bin) {
    if (node->rows <= LANES)
        return best_directly(node, bins, true, 1);
    if (node->rows <= 2 * LANES)
        return best_directly(node, bins, true, 2);
    if (last_bin <= LANES)
        return best_directly(node, bins, false, 1);
    if (node->rows <= 3 * LANES)
        return best_directly(node, bins, true, 3);
    if (node->rows <= FEW_ROWS)
        return best_directly(node, bins, true, FEW_ROWS / LANES);
    if (last_bin <= FEW_BINS && node->rows <= BINS)
        return best_directly(node, bins, false, FEW_BINS / LANES);
    return best_by_histogram(node, bins);
}

SHOAL_DEFINE_KERNELS(cuts) = {.best = best};
