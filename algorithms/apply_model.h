/* What algorithms/ itself needs of apply_model.c; the rest is declared in model.h. Collective. */
#pragma once

#include "algorithms/model.h"

/* Encodes a raw table, with its target in the schema's terms. */
SHOAL_CHECKED shoal_status shoal_prepare_for_scoring(shoal_arena *arena, const shoal_schema *schema,
                                                     const shoal_table *raw, shoal_table *encoded);

/* Predicts a table that is encoded already, and applies the model's threshold. */
SHOAL_CHECKED shoal_status shoal_predict_encoded(shoal_arena *arena, const shoal_model *model,
                                                 const shoal_table *table,
                                                 shoal_prediction *prediction);

/* Gives a fitted model its history and metrics, with the scores of any held-out rows. */
SHOAL_CHECKED shoal_status shoal_finish_scores(shoal_fitting *fitting, shoal_model *model);
