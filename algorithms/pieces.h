/* Predicts a table a piece at a time, for a caller that writes each piece before it asks for the
 * next. The predictions are then never held, a piece stays in the cache, and one rank works while
 * another writes. */
#pragma once

#include "algorithms/model.h"

typedef struct shoal_piecework shoal_piecework;

/* Collective. For an algorithm with SHOAL_PREDICTS_ALONE. `prediction` gets the first piece, which
 * shows what arrays there are. The model and the table must outlive the work. */
SHOAL_CHECKED shoal_status shoal_start_piecework(shoal_arena *arena, const shoal_model *model,
                                                 const shoal_table *table,
                                                 shoal_prediction *prediction,
                                                 shoal_piecework **work);

/* Local. Gives the number of rows in this rank's next piece: 0 at the end, and with a noted
 * failure. The first is in `prediction` already, and each later one replaces the one before. */
int64_t shoal_take_piece(shoal_piecework *self, shoal_prediction *prediction);
