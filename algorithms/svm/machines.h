/* Trains a model's machines one after another, each on all the ranks. */
#pragma once

#include "algorithms/svm/svm.h"

typedef struct shoal_svm_settings {
    shoal_kernel_kind kernel;
    double cost, gamma;
    int64_t degree;
    double offset, epsilon, cache;
} shoal_svm_settings;

/* From one machine's classes to the next one's: (0, 1), (0, 2), (1, 2), (0, 3) and so on. */
static inline void shoal_next_pair(int32_t pair[2]) {
    if (++pair[0] == pair[1]) {
        pair[0] = 0;
        pair[1]++;
    }
}

/* Collective. Each model has its kernel, origin and sizes, and gets the rest. Their settings differ
 * only in cost and epsilon, so they share the kernel values that are kept. */
SHOAL_CHECKED shoal_status shoal_train_machines(shoal_fitting *fitting, void *const *settings,
                                                shoal_svm_model *models, int64_t count);
