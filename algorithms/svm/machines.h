/* Trains a model's machines one after another, each on all the ranks. */
#pragma once

#include "algorithms/svm/svm.h"

typedef struct shoal_svm_settings {
    shoal_kernel_kind kernel;
    double cost, gamma;
    int64_t degree;
    double offset, epsilon, cache;
} shoal_svm_settings;

/* Collective. Each model has its kernel, origin and sizes, and gets the rest. Their settings differ
 * only in cost and epsilon, so they share the kernel values that are kept. */
SHOAL_CHECKED shoal_status shoal_train_machines(shoal_fitting *fitting, void *const *settings,
                                                shoal_svm_model *models, int64_t count);
