#include "algorithms/algorithm.h"

#include <string.h>

/* In the order that --help lists them. */
// clang-format off
#define ALGORITHMS(X) \
    X(linear) \
    X(bayes) \
    X(logistic) \
    X(knn) \
    X(svm) \
    X(decision_tree) \
    X(forest) \
    X(adaboost) \
    X(boost) \
    X(kmeans) \
    X(pca) \
    X(tsne) \
    X(umap) \
    X(als)
// clang-format on

#define DECLARE(name) extern const shoal_algorithm shoal_##name;
ALGORITHMS(DECLARE)

#define ADDRESS(name) &shoal_##name,
const shoal_algorithm *const shoal_algorithms[] = {ALGORITHMS(ADDRESS) NULL};

const shoal_algorithm *shoal_find_algorithm(const char *name) {
    const shoal_algorithm *const *algorithm = shoal_algorithms;
    while (*algorithm && strcmp((*algorithm)->name, name) != 0)
        algorithm++;
    return *algorithm;
}
