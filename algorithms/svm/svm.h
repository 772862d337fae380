/* A trained support vector machine: one machine for numbers, or one for each pair of classes, in
 * the order (0, 1), (0, 2), (1, 2), (0, 3) and so on. A machine's value at x is
 *
 *     its intercept + the sum over its terms of coefficient K(vector - origin, x - origin),
 *
 * which is positive for the later class. Linear machines have no terms or intercepts: they are the
 * outputs of `affine`. */
#pragma once

#include "algorithms/linear/affine.h"
#include "algorithms/svm/space.h"

typedef struct shoal_svm_model {
    shoal_affine affine; /* with another kernel, only its origin */
    int64_t columns, classes, machines, vectors;
    int32_t kernel; /* a shoal_kernel_kind */
    double gamma, offset;
    int64_t degree;
    const double *intercepts;
    const int64_t *support_rows;

    /* The vectors are in one of three forms, as the training rows were; the others are empty. */
    int64_t narrow_vectors, wide_vectors, sparse_bounds, sparse_cells;
    const float *support_vectors;
    const double *support_vectors_float64;
    const int64_t *sparse_starts;
    const int32_t *sparse_indices;
    const double *sparse_values;

    int64_t terms; /* in order of their vectors */
    const int32_t *term_vectors, *term_machines;
    const double *term_coefficients;
} shoal_svm_model;

static inline int64_t shoal_svm_machines(int64_t classes) {
    return classes ? classes * (classes - 1) / 2 : 1;
}

/* A space that is yet to be filled. */
static inline shoal_space shoal_svm_space(const shoal_svm_model *model) {
    return (shoal_space){.similarity = {.kind = (shoal_kernel_kind)model->kernel,
                                        .gamma = model->gamma,
                                        .offset = model->offset,
                                        .degree = model->degree},
                         .origin = model->affine.origin};
}

enum { SHOAL_GREATEST_DEGREE = 32 };

typedef struct shoal_svm_term {
    int32_t row, machine;
    double coefficient;
} shoal_svm_term;

/* Collective. Gives the model these terms, which every rank has, and the rows that they name. */
SHOAL_CHECKED shoal_status shoal_keep_support(shoal_arena *arena, const shoal_table *table,
                                              const shoal_space *space, const shoal_svm_term *terms,
                                              int64_t count, shoal_svm_model *model);

/* Models of one kernel and one set of classes, whose terms name places in one list of vectors. */
typedef struct shoal_svm_panel {
    const shoal_svm_model *models;
    int64_t count;
    const shoal_space *space;
    shoal_point_list vectors;
} shoal_svm_panel;

/* Collective. Gives a prediction for each model. */
SHOAL_CHECKED shoal_status shoal_predict_by_panel(shoal_arena *arena, const shoal_svm_panel *panel,
                                                  const shoal_table *table,
                                                  shoal_prediction *predictions);

/* Collective. Fits a model for each of a few settings, which differ only in cost and epsilon. */
SHOAL_CHECKED shoal_status shoal_fit_svms(shoal_fitting *fitting, void *const *settings,
                                          shoal_svm_model *models, int64_t count);

/* The descriptor's functions; see algorithm.h. */
SHOAL_CHECKED shoal_status shoal_sweep_svm(shoal_fitting *fitting, const shoal_sweep *sweep);
SHOAL_CHECKED shoal_status shoal_check_svm(shoal_arena *arena, const shoal_table *shape,
                                           void *learned);
SHOAL_CHECKED shoal_status shoal_predict_svm(shoal_arena *arena, const void *learned,
                                             const shoal_table *table,
                                             shoal_prediction *prediction);
