#include "io/report/figures/figures.h"

#include "io/report/figures/coefficients.h"
#include "io/report/figures/learned.h"

#include <string.h>

static const shoal_illustrator illustrators[] = {
    {"linear", .of_model = shoal_draw_coefficients},
    {"logistic", .of_model = shoal_draw_coefficients},
    {"svm", .of_model = shoal_draw_coefficients},
    {"bayes", .of_model = shoal_draw_evidence},
    {"tree", .of_model = shoal_draw_trees},
    {"forest", .of_model = shoal_draw_trees},
    {"adaboost", .of_model = shoal_draw_trees},
    {"boost", .of_model = shoal_draw_trees},
    {"kmeans", .of_model = shoal_draw_clusters},
    {"pca", shoal_draw_components, shoal_draw_projected_data},
    {"tsne", shoal_draw_embedding, shoal_draw_embedded_data},
    {"umap", shoal_draw_embedding, shoal_draw_embedded_data},
    {"als", shoal_draw_item_similarity, shoal_draw_ratings},
};

shoal_illustrator shoal_find_illustrator(const shoal_algorithm *algorithm) {
    for (int64_t at = 0; at < SHOAL_COUNT(illustrators); at++)
        if (strcmp(illustrators[at].algorithm, algorithm->name) == 0)
            return illustrators[at];
    return (shoal_illustrator){0};
}
