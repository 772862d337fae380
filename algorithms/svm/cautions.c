#include "algorithms/svm/cautions.h"

#include "mpi/messages.h"

#include <float.h>
#include <math.h>

shoal_target_spread shoal_spread_of_targets(const double *numbers, const double *weights,
                                            int64_t rows) {
    shoal_target_spread spread = {0};
    double least = HUGE_VAL, greatest = -HUGE_VAL, mean = 0;
    for (int64_t row = 0; row < rows; row++) {
        const double weight = weights ? weights[row] : 1;
        if (weight <= 0)
            continue;
        least = fmin(least, numbers[row]);
        greatest = fmax(greatest, numbers[row]);
        spread.weight += weight;
        mean += (numbers[row] - mean) * (weight / spread.weight);
    }
    for (int64_t row = 0; row < rows; row++)
        spread.deviation += fabs(numbers[row] - mean) * (weights ? weights[row] : 1);
    spread.deviation /= spread.weight;
    spread.range = greatest - least;
    return spread;
}

/* The terms' errors are independent, and each goes by its vector's greatest kernel value. */
double shoal_rounding_of_machine(const shoal_space *space, const shoal_svm_term *terms,
                                 int64_t count) {
    const shoal_similarity *kernel = &space->similarity;
    double total = 0;
    for (const shoal_svm_term *term = terms; term < terms + count; term++) {
        const double base = kernel->gamma * space->points.squares[term->row] + fabs(kernel->offset);
        const double size =
            term->coefficient * (kernel->kind == SHOAL_RBF ? 1 : pow(base, (double)kernel->degree));
        total += size * size;
    }
    return sqrt(total) * (double)FLT_EPSILON / 2;
}

/* RBF values are at most 1, and those of two rows differ by far less on average, so the values of
 * a machine stay well within cost x weight of each other. */
void shoal_caution_on_units(const shoal_world *world, const shoal_svm_settings *settings,
                            shoal_target_spread spread) {
    if (spread.range > 0 && spread.range <= 2 * settings->epsilon)
        shoal_warn(world,
                   "every target is within --epsilon %g of one number, which is all that svm "
                   "will predict; try --epsilon %.1g",
                   settings->epsilon, spread.deviation / 10);
    else if (settings->kernel == SHOAL_RBF && spread.deviation > settings->cost * spread.weight / 4)
        shoal_warn(world,
                   "the target varies by about %.3g, which svm cannot follow at --cost %g; "
                   "rescale the target, or raise --cost towards that size",
                   spread.deviation, settings->cost);
}

void shoal_caution_on_rounding(const shoal_world *world, double rounding, double scale) {
    if (rounding > scale / 10)
        shoal_warn(world,
                   "rounding in the kernel may move svm's values by about %.2g; scale the "
                   "columns, or lower --cost",
                   rounding);
}
