/* A trained model with everything that it needs to be applied to a raw table. Every function is
 * collective. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/columns/schema.h"
#include "algorithms/scores/decision.h"
#include "algorithms/scores/scores.h"

typedef struct shoal_model {
    const shoal_algorithm *algorithm;
    shoal_schema schema;
    void *learned; /* the algorithm's own struct */
    shoal_decision decision;
    shoal_record history;
    shoal_scores scores;
    const struct shoal_points *projection; /* some rows of a PCA that is to be saved, or NULL */
} shoal_model;

/* The options that every algorithm takes. */
typedef struct shoal_training {
    int64_t seed;
    shoal_task task; /* training replaces SHOAL_INFER_TASK by its choice */
    shoal_scale scale;
    bool balance;
} shoal_training;

extern const shoal_option shoal_training_options[];

/* Local. The algorithm's default settings; NULL with a noted failure when memory runs out. */
void *shoal_new_settings(shoal_arena *arena, const shoal_algorithm *algorithm);

/* Local. The option among `settings` that names a file of rows, or NULL. */
shoal_given_rows *shoal_rows_option(const shoal_algorithm *algorithm, void *settings);

/* Local. Notes a misuse if an option means nothing to the algorithm. */
void shoal_check_training(shoal_world *world, const shoal_algorithm *algorithm,
                          const shoal_training *training);

typedef struct shoal_lesson {
    const shoal_algorithm *algorithm;
    void *settings;
    shoal_training training;
    shoal_decision decision;
    const shoal_table *table;       /* raw, as are the other tables here */
    const shoal_table *validation;  /* held-out rows, or NULL */
    double validation_share;        /* in their place, the share of `table` to hold out */
    const shoal_table *given_rows;  /* the file that a shoal_given_rows option names, or NULL */
    bool are_given_rows_encoded;    /* as an earlier model's are */
    shoal_checkpoints *checkpoints; /* may be NULL */

    int64_t training_rows, validation_rows; /* set by training: how many it used */
} shoal_lesson;

/* The tables must outlive the model. */
SHOAL_CHECKED shoal_status shoal_train(shoal_arena *arena, shoal_lesson *lesson,
                                       shoal_model *model);

/* The steps before and after an algorithm's `fit`, for a caller that fits by itself. A model that
 * could not be loaded again fails the second. */
SHOAL_CHECKED shoal_status shoal_prepare_fitting(shoal_arena *arena, shoal_lesson *lesson,
                                                 shoal_fitting *fitting, shoal_model *model);
SHOAL_CHECKED shoal_status shoal_require_finite(shoal_world *world, const shoal_model *model);

/* Adds the scores of a prediction to a trained model's, as those of its validation rows. Only the
 * table's target and weights are read. */
SHOAL_CHECKED shoal_status shoal_add_validation(shoal_model *model, const shoal_table *table,
                                                const shoal_prediction *prediction);

SHOAL_CHECKED shoal_status shoal_predict(shoal_arena *arena, const shoal_model *model,
                                         const shoal_table *table, shoal_prediction *prediction);

/* It is a misuse unless the algorithm finds them. */
SHOAL_CHECKED shoal_status shoal_predict_with_neighbors(shoal_arena *arena,
                                                        const shoal_model *model,
                                                        const shoal_table *table,
                                                        shoal_prediction *prediction);

/* Predicts too. It is a misuse unless the algorithm can explain. */
SHOAL_CHECKED shoal_status shoal_explain(shoal_arena *arena, const shoal_model *model,
                                         const shoal_table *table, shoal_attribution method,
                                         shoal_prediction *prediction,
                                         shoal_explanation *explanation);

SHOAL_CHECKED shoal_status shoal_evaluate(shoal_arena *arena, const shoal_model *model,
                                          const shoal_table *table, shoal_scores *scores);

/* The same, and permutation importance from that many shuffles of each column. */
SHOAL_CHECKED shoal_status shoal_evaluate_columns(shoal_arena *arena, const shoal_model *model,
                                                  const shoal_table *table, int64_t repeats,
                                                  uint64_t seed, shoal_scores *scores);
