/* Each vector lane tries one threshold. First every channel is summed over the rows at or below
 * each threshold, in one of two ways:
 *
 *   - if the node has few rows, their bins are the thresholds, and each is compared with all;
 *   - otherwise through histograms, which are filled in the one pass that reads the rows.
 *
 * With L a channel's sum on the left, and l, r and w the weights on the left, on the right and in
 * all, Gini and variance both gain sum (L - l total / w)^2 w / (l r) over the target's channels.
 * Unlike a difference of impurities, that keeps its precision in float32. */
#include "algorithms/kernels/cuts.h"

#include "algorithms/kernels/lanes.h"

enum {
    BINS = 256,
    LANES = FLOAT_LANES,
    BINS_PER_LANE = BINS / LANES,
    FEW_ROWS = 32 + LANES,
    FEW_BINS = 16,
    CACHE_LINE = 64,
    TILE = 4,        /* rows that are read together */
    LOOK_AHEAD = 32, /* rows that are fetched before they are needed */
    WEIGHT_BITS = (1 << SHOAL_COUNT_SHIFT) - 1,
};

KERNEL_INLINE ints load_bytes(const uint8_t *from) {
    ints vector;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        vector[lane] = from[lane];
    return vector;
}

KERNEL_INLINE floats to_floats(ints vector) {
    return __builtin_convertvector(vector, floats);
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
        vector = greater_ints(vector, exchange_lanes(vector, distance));
    return vector[0];
}

/* Each lane has consecutive bins, so that running sums go down the vectors and not across. */
KERNEL_INLINE uint8_t place_of_bin(uint8_t bin) {
    return (uint8_t)(bin * LANES | bin / BINS_PER_LANE);
}

/* Asks for each cache line of a row, or only for its cells in the batch if those are fewer. */
KERNEL_INLINE void fetch_row(const shoal_column_batch *batch, int64_t at) {
    const uint8_t *row = batch->table + batch->drawn[at].row * batch->width;
    if (batch->width > batch->count * CACHE_LINE) {
        for (int64_t i = 0; i < batch->count; i++)
            __builtin_prefetch(row + batch->columns[i]);
        return;
    }
    __builtin_prefetch(row);
    for (int64_t cell = CACHE_LINE; cell < batch->width; cell += CACHE_LINE)
        __builtin_prefetch(row + cell);
    __builtin_prefetch(row + batch->width - 1);
}

/* Copies the bins of a channel's rows, and adds the amounts of `channels` channels from that one
 * on to each column's histograms. The rows after a node's are also rows of the table. */
KERNEL_INLINE void read_rows(const shoal_column_batch *given, const shoal_channel *channel,
                             int channels, int32_t *restrict histograms) {
    const shoal_column_batch batch = *given;
    const int64_t end = channel->end;
    for (int64_t first = channel->first; first < end; first += TILE) {
        const uint8_t *rows[TILE];
        int32_t amounts[2][TILE];
        for (int i = 0; i < TILE; i++) {
            rows[i] = batch.table + batch.drawn[first + i].row * batch.width;
            if (channels)
                fetch_row(&batch, first + i + LOOK_AHEAD);
            for (int k = 0; k < channels; k++)
                amounts[k][i] = first + i < end ? channel[k].amounts[first + i] : 0;
        }
        /* Volatile, or else the compiler spends more on joining the bytes than stores cost. */
        volatile uint8_t *copy = batch.copies + first;
        int32_t *histogram = histograms;
        for (int64_t column = 0; column < batch.count; column++) {
            const int64_t at = batch.columns[column];
            for (int i = 0; i < TILE; i++) {
                const uint8_t bin = rows[i][at];
                copy[i] = bin;
                for (int64_t k = 0; k < channels; k++)
                    histogram[k * BINS + place_of_bin(bin)] += amounts[k][i];
            }
            copy += batch.stride;
            histogram += (int64_t)channels * BINS;
        }
    }
}

/* Turns a histogram into running sums, and clears it. Those of few bins are in their own order. */
static void accumulate(int32_t *restrict histogram, int last_bin, int32_t *restrict left) {
    if (last_bin < FEW_BINS) {
        int32_t running = 0;
        UNROLLED
        for (int bin = 0; bin < FEW_BINS; bin++) {
            left[bin] = running += histogram[place_of_bin((uint8_t)bin)];
            histogram[place_of_bin((uint8_t)bin)] = 0;
        }
        return;
    }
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

static void sum_by_histogram(shoal_channel channel, const uint8_t *bins, int last_bin,
                             int32_t *restrict histogram, int32_t *restrict left) {
#pragma GCC unroll 4
    for (int64_t row = channel.first; row < channel.end; row++)
        histogram[place_of_bin(bins[row])] += channel.amounts[row];
    accumulate(histogram, last_bin, left);
}

/* Sums `channels` channels that have the same rows. */
KERNEL_INLINE void sum_directly(const shoal_channel *channel, int channels, const int32_t *bins,
                                int vectors, int32_t *left) {
    ints sums[2][FEW_ROWS / LANES] = {0};
    for (int64_t row = channel->first; row < channel->end; row++) {
        UNROLLED
        for (int64_t i = 0; i < vectors; i++) {
            const ints is_left = load_ints(bins + i * LANES) > bins[row] - 1;
            for (int k = 0; k < channels; k++)
                sums[k][i] += is_left & channel[k].amounts[row];
        }
    }
    for (int64_t k = 0; k < channels; k++)
        for (int64_t i = 0; i < vectors; i++)
            store_ints(left + k * BINS + i * LANES, sums[k][i]);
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

/* `left` has each channel's sums BINS apart, in the bits of `mask`. */
KERNEL_INLINE floats gains_of(const shoal_node_sums *node, shoal_criterion criterion, int channels,
                              const int32_t *left, ints left_weight, int32_t mask) {
    const float weight = (float)node->weight;
    const floats l = to_floats(left_weight), r = to_floats(node->weight - left_weight);
    floats sum = {0};
    /* Two classes depart equally from their expected sums. */
    const int terms = criterion != SHOAL_ENTROPY && channels == 2 ? 1 : channels;
    for (int64_t i = 0; i < terms; i++) {
        const int32_t total = node->channels[i].total;
        const float mean = (float)total / weight;
        const ints part = load_ints(left + i * BINS) & mask;
        const floats departure = to_floats(part) - l * mean;
        if (criterion == SHOAL_ENTROPY)
            sum +=
                surprise(to_floats(part), l * mean) + surprise(to_floats(total - part), r * mean);
        else
            sum += departure * departure;
    }
    if (criterion == SHOAL_ENTROPY)
        return (floats)greater_ints((ints)sum, (ints){0});
    return sum * (criterion == SHOAL_GINI && channels == 2 ? 2 * weight : weight) / (l * r);
}

/* A key is the bits of a gain, which order as it does, with the lowest byte favouring low
 * thresholds. It is -1 where a side is too small. */
KERNEL_INLINE int32_t best_key(const shoal_node_sums *node, shoal_criterion criterion, int channels,
                               shoal_counting counting, const int32_t *left,
                               const int32_t *thresholds, int64_t count) {
    const int32_t least = node->min_leaf;
    const int32_t most = (counting == SHOAL_UNCOUNTED ? node->weight : node->rows) - least;
    const int32_t mask = counting == SHOAL_COUNTED_WITHIN ? WEIGHT_BITS : -1;
    ints best = ~(ints){0};
    for (int64_t at = 0; at < count; at += LANES) {
        ints weight = {0};
        for (int64_t i = criterion == SHOAL_VARIANCE; i < channels; i++)
            weight += load_ints(left + at + i * BINS);
        const ints size = counting == SHOAL_UNCOUNTED ? weight
                          : counting == SHOAL_COUNTED_APART
                              ? load_ints(left + at + (int64_t)channels * BINS)
                              : weight >> SHOAL_COUNT_SHIFT;
        const ints gains = (ints)gains_of(node, criterion, channels, left + at, weight & mask,
                                          criterion == SHOAL_VARIANCE ? -1 : mask);
        const ints keys = (gains | (BINS - 1)) ^ load_ints(thresholds + at);
        best = greater_ints(best, keys | (size < least) | (size > most));
    }
    return greatest_lane(best);
}

/* The commonest cases are compiled apart. */
KERNEL_INLINE shoal_cut best_of(const shoal_node_sums *node, const int32_t *left,
                                const int32_t *thresholds, int64_t count) {
    const int channels = node->channel_count;
    const shoal_counting counting = node->counting;
    int32_t key = 0;
    if (node->criterion == SHOAL_VARIANCE)
        key = best_key(node, SHOAL_VARIANCE, 2, counting, left, thresholds, count);
    else if (node->criterion == SHOAL_ENTROPY)
        key = best_key(node, SHOAL_ENTROPY, channels, counting, left, thresholds, count);
    else if (channels == 2 && counting == SHOAL_UNCOUNTED)
        key = best_key(node, SHOAL_GINI, 2, SHOAL_UNCOUNTED, left, thresholds, count);
    else
        key = best_key(node, SHOAL_GINI, channels, counting, left, thresholds, count);
    const int32_t bits = key < 0 ? (int32_t)0xbf800000 : key & -BINS; /* the first is -1.0f */
    shoal_cut cut = {.threshold = ~key & (BINS - 1)};
    memcpy(&cut.gain, &bits, sizeof bits);
    return cut;
}

KERNEL_INLINE int64_t all_channels(const shoal_node_sums *node) {
    return node->channel_count + (node->counting == SHOAL_COUNTED_APART);
}

/* Bytes beyond the node's rows only add thresholds that tie with lower ones. */
KERNEL_INLINE void cut_directly(const shoal_node_sums *given, const uint8_t *copies, int64_t stride,
                                int64_t count, int vectors, shoal_cut *restrict cuts) {
    const shoal_node_sums node = *given;
    const int64_t paired = node.criterion == SHOAL_VARIANCE ? 2 : 0;
    for (int64_t column = 0; column < count; column++) {
        int32_t bins[FEW_ROWS];
        for (int64_t at = 0; at < vectors * LANES; at += LANES)
            store_ints(bins + at, load_bytes(copies + column * stride + at));
        if (paired)
            sum_directly(node.channels, 2, bins, vectors, node.left);
        for (int64_t i = paired; i < all_channels(&node); i++)
            sum_directly(node.channels + i, 1, bins, vectors, node.left + i * BINS);
        cuts[column] = best_of(&node, node.left, bins, (int64_t)vectors * LANES);
    }
}

static void cut_few_rows(const shoal_node_sums *node, const uint8_t *copies, int64_t stride,
                         int64_t count, shoal_cut *cuts) {
    if (node->rows <= LANES)
        cut_directly(node, copies, stride, count, 1, cuts);
    else if (node->rows <= 2 * LANES)
        cut_directly(node, copies, stride, count, 2, cuts);
    else if (node->rows <= 3 * LANES)
        cut_directly(node, copies, stride, count, 3, cuts);
    else
        cut_directly(node, copies, stride, count, FEW_ROWS / LANES, cuts);
}

static shoal_cut cut_running_sums(const shoal_node_sums *node, const int32_t *left, int last_bin) {
    int32_t thresholds[BINS];
    if (last_bin < FEW_BINS) {
        for (int bin = 0; bin < FEW_BINS; bin++)
            thresholds[bin] = bin;
        return best_of(node, left, thresholds, FEW_BINS);
    }
    UNROLLED
    for (int64_t i = 0; i < BINS_PER_LANE; i++)
        store_ints(thresholds + i * LANES, lane_numbers() * BINS_PER_LANE + (int32_t)i);
    return best_of(node, left, thresholds, BINS);
}

static shoal_cut in_keys(const shoal_node_sums *node, const uint8_t *keys, int last_key) {
    if (node->rows <= FEW_ROWS) {
        shoal_cut cut;
        cut_few_rows(node, keys, 0, 1, &cut);
        return cut;
    }
    for (int64_t i = 0; i < all_channels(node); i++)
        sum_by_histogram(node->channels[i], keys, last_key, node->histograms,
                         node->left + i * BINS);
    return cut_running_sums(node, node->left, last_key);
}

KERNEL_INLINE int32_t *left_of(const shoal_node_sums *node, int64_t column, int64_t channel) {
    return node->left + (column * all_channels(node) + channel) * BINS;
}

KERNEL_INLINE void sum_columns(const shoal_node_sums *node, const shoal_column_batch *batch,
                               int64_t first_channel, int channels) {
    read_rows(batch, node->channels + first_channel, channels, node->histograms);
    for (int64_t column = 0; column < batch->count; column++)
        for (int64_t k = 0; k < channels; k++)
            accumulate(node->histograms + (column * channels + k) * BINS,
                       batch->last_bins[batch->columns[column]],
                       left_of(node, column, first_channel + k));
}

static void in_columns(const shoal_node_sums *node, const shoal_column_batch *batch,
                       shoal_cut *cuts) {
    if (node->rows <= FEW_ROWS) {
        read_rows(batch, &(shoal_channel){.end = node->rows}, 0, node->histograms);
        cut_few_rows(node, batch->copies, batch->stride, batch->count, cuts);
        return;
    }
    const int64_t channels = node->channel_count;
    if (node->criterion == SHOAL_VARIANCE)
        sum_columns(node, batch, 0, 2);
    else
        for (int64_t i = 0; i < channels; i++)
            sum_columns(node, batch, i, 1);
    for (int64_t column = 0; column < batch->count; column++) {
        const int last_bin = batch->last_bins[batch->columns[column]];
        if (node->counting == SHOAL_COUNTED_APART)
            sum_by_histogram(node->channels[channels], batch->copies + column * batch->stride,
                             last_bin, node->histograms, left_of(node, column, channels));
        cuts[column] = cut_running_sums(node, left_of(node, column, 0), last_bin);
    }
}

SHOAL_DEFINE_KERNELS(cuts) = {.in_columns = in_columns, .in_keys = in_keys};
