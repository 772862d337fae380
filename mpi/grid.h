/* Symmetric matrices that are spread over all of a world's ranks in ScaLAPACK's block-cyclic
 * layout. Every function is collective. The last bits of a result depend on the rank count. */
#pragma once

#include "mpi/collectives.h"

typedef struct shoal_grid_matrix shoal_grid_matrix;

/* A matrix of zeros. */
SHOAL_CHECKED shoal_status shoal_grid_matrix_new(shoal_arena *arena, int64_t order,
                                                 shoal_grid_matrix **matrix);

/* Adds X'X, where X is all ranks' `rows`. Each has count x order, with the same count. */
SHOAL_CHECKED shoal_status shoal_grid_add_gram(shoal_grid_matrix *matrix, const double *rows,
                                               int64_t count);

/* Replaces the matrix by its eigenvectors, and gives every rank the eigenvalues, falling. Fails
 * unless the vectors are orthonormal and the relative residual is below 1e-9. */
SHOAL_CHECKED shoal_status shoal_grid_diagonalise(shoal_grid_matrix *matrix, double *values);

/* After that, gives rank 0 the vectors of the `count` largest values, as count x order. */
void shoal_grid_leading_vectors(const shoal_grid_matrix *matrix, int64_t count, double *vectors);

/* Finds Cholesky's factor of the matrix with `added` on its diagonal, and gives every rank the
 * factor's diagonal. The matrix stays as it was. Fails unless the sum is positive definite. */
SHOAL_CHECKED shoal_status shoal_grid_factorise(shoal_arena *arena, shoal_grid_matrix *matrix,
                                                const double *added, double *diagonal);

/* After that, replaces a vector that every rank has by that sum's inverse times it. */
void shoal_grid_solve(const shoal_grid_matrix *matrix, double *vector);
