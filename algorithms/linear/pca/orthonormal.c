#include "algorithms/linear/pca/orthonormal.h"

#include <cblas.h>
#include <lapacke.h>

void shoal_project_out(shoal_long_vectors vectors, shoal_long_vectors basis, double *overlaps,
                       int64_t stride) {
    SHOAL_KERNELS(long_vectors)->overlap(vectors, basis, overlaps, stride);
    SHOAL_KERNELS(long_vectors)->subtract(vectors, basis, overlaps, stride);
}

bool shoal_orthonormalise_quickly(shoal_long_vectors vectors, double most_condition,
                                  double least_length, double *scratch) {
    const int count = (int)vectors.count, length = (int)vectors.length;
    double *factor = scratch, reciprocal = 0;
    SHOAL_KERNELS(long_vectors)->overlap(vectors, vectors, factor, count);
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', count, factor, count) ||
        LAPACKE_dtrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', count, factor, count, &reciprocal) ||
        !(reciprocal * most_condition > 1))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (factor[i * count + i] < least_length)
            return false;
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, length, count, 1,
                factor, count, vectors.values, length);
    return true;
}

void shoal_orthonormalise(shoal_world *world, shoal_long_vectors vectors, double most_condition,
                          double *scratch) {
    const int count = (int)vectors.count, length = (int)vectors.length;
    if (shoal_orthonormalise_quickly(vectors, most_condition, 0, scratch))
        return;
    if (LAPACKE_dgeqrf(LAPACK_COL_MAJOR, length, count, vectors.values, length, scratch) ||
        LAPACKE_dorgqr(LAPACK_COL_MAJOR, length, count, count, vectors.values, length, scratch))
        shoal_fail(world, "LAPACK's QR factorisation failed");
}
