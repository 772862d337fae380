/* For a file that holds a model and more. */
#pragma once

#include "algorithms/model.h"
#include "io/hdf5/writer.h"

/* Collective. Starts a model file and puts all of the model in it. The caller finishes it. */
SHOAL_CHECKED shoal_status shoal_put_model(shoal_arena *scratch, const shoal_output *output,
                                           const shoal_model *model, json_t *run,
                                           shoal_writer **started);
