/* A machine can meet its optimality conditions and still be of no use. These say when. */
#pragma once

#include "algorithms/svm/machines.h"

/* Of the rows that have weight. */
typedef struct shoal_target_spread {
    double range, weight;
    double deviation; /* the mean distance from the mean */
} shoal_target_spread;

/* Local. `weights` may be NULL. */
shoal_target_spread shoal_spread_of_targets(const double *numbers, const double *weights,
                                            int64_t rows);

/* Local. The usual error that float32 kernel values put into the value of a machine. */
double shoal_rounding_of_machine(const shoal_space *space, const shoal_svm_term *terms,
                                 int64_t count);

/* Local. These warn if the options do not suit the target's units, or if the rounding matters
 * beside `scale`, which is the size of the values wanted. */
void shoal_caution_on_units(const shoal_world *world, const shoal_svm_settings *settings,
                            shoal_target_spread spread);
void shoal_caution_on_rounding(const shoal_world *world, double rounding, double scale);
