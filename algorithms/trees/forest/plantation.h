/* Grows the trees of a model that averages them. */
#pragma once

#include "algorithms/trees/forest/averaged.h"

/* Collective. Sets the model's trees and importances, resuming from any checkpoint. The fitting's
 * settings start with a shoal_tree_settings. */
SHOAL_CHECKED shoal_status shoal_plant_trees(shoal_fitting *fitting,
                                             const shoal_binned_table *table, shoal_growth growth,
                                             shoal_averaging averaging, shoal_ensemble *model);
