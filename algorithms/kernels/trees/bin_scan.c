#include "algorithms/kernels/trees/bin_scan.h"

#include "algorithms/kernels/integers.h"
#include "algorithms/kernels/lanes.h"

/* The left side of a cut in each lane. Both sides' scores add up to over / under. */
typedef struct cuts_at_bin {
    longs rows;
    doubles weight, over, under;
} cuts_at_bin;

typedef struct best_cuts {
    doubles gains, bar; /* a score below the bar cannot gain more */
    longs bins;
} best_cuts;

KERNEL_INLINE words load_words(const uint64_t *from) {
    words vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

KERNEL_INLINE bool is_any_below(doubles a, doubles b) {
#if defined(__AVX512BW__)
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif defined(X86)
    return X86(movemask_pd)((doubles)(a < b));
#else
    return lanes_unequal((ints)(a < b), (ints){0});
#endif
}

/* For magnitudes below 2^51. */
KERNEL_INLINE doubles to_doubles(longs whole) {
#ifdef __AVX512DQ__
    return __builtin_convertvector(whole, doubles);
#else
    return (doubles)(whole + (longs)repeat_double(0x1.8p52)) - 0x1.8p52;
#endif
}

KERNEL_INLINE longs field_of(words word, shoal_cell_field field) {
    return (longs)(word >> field.shift & field.mask);
}

/* x ln x, and 0 at 0. The series is that of 2 atanh((m - 1) / (m + 1)), for a mantissa m between
 * the square roots of 1/2 and 2. */
KERNEL_INLINE doubles times_log(doubles x) {
    const longs exponent = ((longs)x - 0x3fe6a09e667f3bcd) >> 52;
    const doubles mantissa = (doubles)((words)x - ((words)exponent << 52));
    const doubles t = (mantissa - 1) / (mantissa + 1), square = t * t;
    doubles series = {0};
    UNROLLED
    for (int power = 19; power > 0; power -= 2)
        series = series * square + 2.0 / power;
    return x * (to_doubles(exponent) * M_LN2 + t * series);
}

KERNEL_INLINE doubles bar_for(const shoal_scanned_node *node, doubles gains) {
    return gains * (1 - 0x1p-40) + (node->score - 2 * node->noise);
}

/* Few cuts pass the bar, which takes no division. */
KERNEL_INLINE bool consider(const shoal_scanned_node *node, cuts_at_bin at, int bin,
                            best_cuts *best) {
    if (__builtin_expect(!is_any_below(best->bar * at.under, at.over), true))
        return false;
    doubles gains = at.over / at.under - node->score;
    gains = choose_doubles((gains <= node->noise) & (gains >= -node->noise), (doubles){0}, gains);
    const longs is_better = (gains > best->gains) & (at.rows >= node->min_leaf) &
                            (at.rows <= node->sums.rows - node->min_leaf) &
                            (at.weight >= node->min_weight) &
                            (at.weight <= (double)node->sums.weight - node->min_weight);
    const doubles before = best->gains;
    best->gains = choose_doubles(is_better, gains, before);
    best->bins = (is_better & bin) | (~is_better & best->bins);
    best->bar = bar_for(node, best->gains);
    return is_any_below(before, best->gains);
}

/* The amounts start from a bias that keeps them positive, as AVX2 cannot shift a sign. */
KERNEL_INLINE bool scan_squares(const shoal_scanned_node *node, bool is_one_word,
                                const uint64_t *cells, int64_t plane, int first, int bins,
                                best_cuts *best) {
    const shoal_cell_packing packing = node->packing;
    const double weight = (double)node->sums.weight, amount = (double)node->sums.amount;
    const int shift = packing.amount.shift;
    const uint64_t bias = (uint64_t)1 << (shift > 13 ? 63 - shift : 50);
    words rows = {0}, weights = {0}, amounts = rows + (bias << shift);
    bool has_improved = false;
    for (int bin = first; bin + 1 < bins; bin++) {
        const uint64_t *cell = cells + (int64_t)bin * SHOAL_GROUP_LANES;
        amounts += load_words(cell + (is_one_word ? 0 : packing.amount.word * plane));
        rows = is_one_word ? amounts : rows + load_words(cell + packing.rows.word * plane);
        weights = is_one_word ? amounts : weights + load_words(cell + packing.weight.word * plane);
        const doubles left_weight = to_doubles(field_of(weights, packing.weight));
        const doubles left = to_doubles((longs)((amounts >> shift) - bias));
        const doubles right = amount - left;
        const doubles l = left_weight + node->l2, r = (weight - left_weight) + node->l2;
        const cuts_at_bin at = {field_of(rows, packing.rows), left_weight,
                                left * left * r + right * right * l, l * r};
        has_improved |= consider(node, at, bin, best);
    }
    return has_improved;
}

KERNEL_INLINE bool scan_classes(const shoal_scanned_node *node, bool is_gini, const uint64_t *cells,
                                int64_t plane, int first, int bins, best_cuts *best) {
    const shoal_cell_packing packing = node->packing;
    memset(node->left_weights, 0, (size_t)node->class_count * sizeof(doubles));
    longs rows = {0};
    bool has_improved = false;
    for (int bin = first; bin + 1 < bins; bin++) {
        doubles l = {0}, left_terms = {0}, right_terms = {0};
        for (int64_t k = 0; k < node->class_count; k++) {
            const uint64_t *cell =
                cells + plane * node->classes[k] * packing.words + (int64_t)bin * SHOAL_GROUP_LANES;
            const words weights = load_words(cell + packing.weight.word * plane);
            rows += field_of(load_words(cell), packing.rows);
            const doubles left = load_doubles(node->left_weights + k * DOUBLE_LANES) +
                                 to_doubles(field_of(weights, packing.weight));
            const doubles right = node->class_weights[k] - left;
            store_doubles(node->left_weights + k * DOUBLE_LANES, left);
            l += left;
            left_terms += is_gini ? left * left : times_log(left);
            right_terms += is_gini ? right * right : times_log(right);
        }
        const doubles r = (double)node->sums.weight - l;
        const doubles over = is_gini ? left_terms * r + right_terms * l
                                     : (left_terms - times_log(l)) + (right_terms - times_log(r));
        const cuts_at_bin at = {rows, l, over, is_gini ? l * r : repeat_double(1)};
        has_improved |= consider(node, at, bin, best);
    }
    return has_improved;
}

static bool scan(const shoal_scanned_node *given, const uint64_t *cells, int64_t plane, int first,
                 int bins, shoal_lane_cuts *cuts) {
    const shoal_scanned_node node = *given;
    bool has_improved = false;
    for (int lane = 0; lane < SHOAL_GROUP_LANES; lane += DOUBLE_LANES) {
        best_cuts best = {.gains = load_doubles(cuts->gains + lane)};
        best.bar = bar_for(&node, best.gains);
        memcpy(&best.bins, cuts->bins + lane, sizeof best.bins);
        if (node.kind == SHOAL_SQUARES_GAIN && node.packing.words == 1)
            has_improved |= scan_squares(&node, true, cells + lane, plane, first, bins, &best);
        else if (node.kind == SHOAL_SQUARES_GAIN)
            has_improved |= scan_squares(&node, false, cells + lane, plane, first, bins, &best);
        else if (node.kind == SHOAL_GINI_GAIN)
            has_improved |= scan_classes(&node, true, cells + lane, plane, first, bins, &best);
        else
            has_improved |= scan_classes(&node, false, cells + lane, plane, first, bins, &best);
        store_doubles(cuts->gains + lane, best.gains);
        memcpy(cuts->bins + lane, &best.bins, sizeof best.bins);
    }
    return has_improved;
}

/* Counting has no branches to mispredict, and so beats sorting up to 256 keys. */
static void rank(const double *keys, int count, uint8_t *ranks) {
    for (int first = 0; first < count; first += DOUBLE_LANES) {
        const doubles own = load_doubles(keys + first);
        longs below = {0};
        for (int other = 0; other < count; other++)
            below -= keys[other] < own;
        for (int lane = 0; lane < DOUBLE_LANES; lane++)
            ranks[first + lane] = (uint8_t)below[lane];
    }
}

SHOAL_DEFINE_KERNELS(bin_scan) = {scan, rank};
