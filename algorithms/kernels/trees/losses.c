#include "algorithms/kernels/trees/losses.h"

#include "algorithms/kernels/exponential.h"

KERNEL_INLINE floats magnitudes_of(floats values) {
    return (floats)((ints)values & INT32_MAX);
}

/* Gives the loss, and which lanes are right. */
KERNEL_INLINE floats logistic_loss(floats scores, ints labels, ints *is_right) {
    const floats sizes = magnitudes_of(scores), odds = exponential(-sizes);
    *is_right = (scores > 0) == (labels != 0);
    return log_of_ratio(odds / (2 + odds)) + (floats)((ints)sizes & ~*is_right);
}

KERNEL_INLINE floats softmax_loss(const shoal_scored_block *block, int64_t row, ints *is_right) {
    const ints labels = load_ints(block->labels + row);
    floats greatest = repeat_float(-HUGE_VALF), truth = {0}, sum = {0};
    ints likeliest = {0};
    for (int32_t output = 0; output < block->outputs; output++) {
        const floats scores = load_floats(block->scores + output * block->stride + row);
        likeliest = choose_ints(scores > greatest, output + (ints){0}, likeliest);
        greatest = greater_floats(scores, greatest);
        truth = choose_floats(labels == output, scores, truth);
    }
    for (int64_t output = 0; output < block->outputs; output++)
        sum += exponential(load_floats(block->scores + output * block->stride + row) - greatest);
    const floats log_sum = logarithm(sum);
    store_floats(block->shifts + row, greatest + log_sum);
    *is_right = likeliest == labels;
    return (greatest - truth) + log_sum;
}

static void measure(const shoal_scored_block *given, double sums[2]) {
    const shoal_scored_block block = *given;
    floats losses = {0}, others = {0};
    for (int64_t row = 0; row < block.count; row += FLOAT_LANES) {
        const floats weights = load_floats(block.weights + row);
        const floats scores = load_floats(block.scores + row);
        if (block.loss == SHOAL_SQUARED_LOSS) {
            losses += weights * scores * scores;
            others += weights * magnitudes_of(scores);
            continue;
        }
        ints is_right;
        losses += weights * (block.loss == SHOAL_LOGISTIC_LOSS
                                 ? logistic_loss(scores, load_ints(block.labels + row), &is_right)
                                 : softmax_loss(&block, row, &is_right));
        others += (floats)((ints)weights & is_right);
    }
    sums[0] = (double)sum_of_floats(losses);
    sums[1] = (double)sum_of_floats(others);
}

static void differentiate(const shoal_scored_block *given, int32_t output, shoal_slopes slopes) {
    const shoal_scored_block block = *given;
    for (int64_t row = 0; row < block.count; row += FLOAT_LANES) {
        const floats scores = load_floats(block.scores + output * block.stride + row);
        floats gradients = scores, hessians = repeat_float(1);
        if (block.loss == SHOAL_LOGISTIC_LOSS) {
            const floats odds = exponential(-magnitudes_of(scores));
            const floats likelier = 1 / (1 + odds), other = odds * likelier;
            const ints is_first = load_ints(block.labels + row) == 0;
            const floats wrong = choose_floats((scores > 0) == is_first, likelier, other);
            gradients = choose_floats(is_first, wrong, -wrong);
            hessians = likelier * other;
        } else if (block.loss == SHOAL_SOFTMAX_LOSS) {
            const floats shares = exponential(scores - load_floats(block.shifts + row));
            gradients = shares + to_floats(load_ints(block.labels + row) == output);
            hessians = shares * magnitudes_of(1 - shares);
        }
        store_floats(slopes.gradients + row, gradients * load_floats(block.weights + row));
        store_floats(slopes.hessians + row, hessians * load_floats(block.weights + row));
    }
}

static void size_up(shoal_slopes slopes, double magnitudes[4]) {
    floats sums[2] = {0}, greatest[2] = {0};
    for (int64_t row = 0; row < slopes.count; row += FLOAT_LANES)
        for (int i = 0; i < 2; i++) {
            const floats sizes =
                magnitudes_of(load_floats((i ? slopes.hessians : slopes.gradients) + row));
            sums[i] += sizes;
            greatest[i] = greater_floats(greatest[i], sizes);
        }
    for (int i = 0; i < 2; i++) {
        float most = 0;
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            most = greatest[i][lane] > most ? greatest[i][lane] : most;
        magnitudes[SHOAL_GRADIENT_SUM + i] = (double)sum_of_floats(sums[i]);
        magnitudes[SHOAL_GREATEST_GRADIENT + i] = (double)most;
    }
}

/* In [0, 1), from a hash of each lane's place in the sequence. Philox would cost more than the
 * derivatives do. */
KERNEL_INLINE floats uniform(uint32_t first_draw, int64_t row) {
    unsigned_ints bits =
        ((unsigned_ints)lane_numbers() + (first_draw + (uint32_t)row)) * 0x9e3779b1U;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return to_floats((ints)(bits >> 8)) * 0x1p-24f;
}

static void quantise(const float *values, int64_t count, float scale, uint32_t first_draw,
                     int32_t *levels) {
    for (int64_t row = 0; row < count; row += FLOAT_LANES) {
        const floats scaled = load_floats(values + row) * scale;
        const ints whole = __builtin_convertvector(scaled, ints);
        const floats rest = scaled - to_floats(whole), chance = uniform(first_draw, row);
        store_ints(levels + row, whole - (rest > chance) + (-rest > chance));
    }
}

static void sample(const float *weights, int64_t count, double chance, uint32_t first_draw,
                   uint8_t *is_taken) {
    for (int64_t row = 0; row < count; row += FLOAT_LANES) {
        const ints taken =
            (uniform(first_draw, row) < (float)chance) & (load_floats(weights + row) > 0);
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            is_taken[row + lane] = (uint8_t)(taken[lane] & 1);
    }
}

SHOAL_DEFINE_KERNELS(losses) = {measure, differentiate, size_up, quantise, sample};
