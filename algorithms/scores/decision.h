/* Which of two classes is the one being looked for, and how likely it must be to be predicted. */
#pragma once

#include "algorithms/algorithm.h"

typedef struct shoal_decision {
    const char *positive; /* NULL for the later class */
    double threshold;     /* if not positive, the likelier class is predicted */
} shoal_decision;

extern const shoal_option shoal_decision_options[];

/* Local. The positive class's position. It notes a misuse if the decision does not suit the
 * classes, so call it before any long work too. */
int32_t shoal_positive_class(shoal_world *world, shoal_decision decision,
                             const shoal_labels *classes);

/* Local. Sets the labels of `rows` rows by the threshold, if there is one. */
void shoal_decide(shoal_world *world, shoal_decision decision, const shoal_labels *classes,
                  int64_t rows, shoal_prediction *prediction);
