/* Making long vectors orthogonal. All calls are local. */
#pragma once

#include "algorithms/kernels/linear/long_vectors.h"
#include "mpi/world.h"

/* Takes an orthonormal `basis` out of each vector, and leaves how much in a row of `overlaps`. */
void shoal_project_out(shoal_long_vectors vectors, shoal_long_vectors basis, double *overlaps,
                       int64_t stride);

/* Cholesky's QR is several times faster than Householder's on long vectors, but its error grows
 * with the square of their condition. Gives false, and leaves the vectors, if that is too large or
 * if one adds less than `least_length` to those before it. `scratch` is count x count. */
bool shoal_orthonormalise_quickly(shoal_long_vectors vectors, double most_condition,
                                  double least_length, double *scratch);

/* The same, and where that declines, Householder's QR, which takes any vectors. Notes a failure. */
void shoal_orthonormalise(shoal_world *world, shoal_long_vectors vectors, double most_condition,
                          double *scratch);
