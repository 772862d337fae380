/* The columns or words that weigh most in a model. */
#pragma once

#include "io/report/figures/figures.h"

shoal_figures shoal_draw_coefficients; /* for a model that begins with a shoal_affine */
shoal_figures shoal_draw_evidence;     /* for naive Bayes */
