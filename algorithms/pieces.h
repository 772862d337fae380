/* Predicts a table a piece at a time, for a caller that writes each piece before it asks for the
 * next. The predictions are then never held, a piece stays in the cache, and one rank works while
 * another writes. */
#pragma once

#include "algorithms/model.h"

typedef struct shoal_piecework shoal_piecework;

/* Collective. For an algorithm with SHOAL_PREDICTS_ALONE. `prediction` has no rows yet, but shows
 * which arrays there will be. The model and the table must outlive the work. */
SHOAL_CHECKED shoal_status shoal_start_piecework(shoal_arena *arena, const shoal_model *model,
                                                 const shoal_table *table,
                                                 shoal_prediction *prediction,
                                                 shoal_piecework **work);

/* Local. Predicts this rank's next rows, which last until the next call, and gives their number:
 * 0 at the end, and with a noted failure. */
int64_t shoal_predict_piece(shoal_piecework *work, shoal_prediction *prediction);
