/* Linear machines, which keep their weights in place of support vectors. */
#pragma once

#include "algorithms/svm/machines.h"

/* Collective. The model has its classes and a zeroed `affine` with an origin. */
SHOAL_CHECKED shoal_status shoal_train_linear_machines(shoal_fitting *fitting,
                                                       shoal_svm_model *model);
