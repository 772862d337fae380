#include "io/report/figures/figures.h"

#include "io/report/figures/coefficients.h"
#include "io/report/figures/learned.h"

static const shoal_illustrator illustrators[SHOAL_FORMS] = {
    [SHOAL_AFFINE] = {.of_model = shoal_draw_coefficients},
    [SHOAL_PAIRWISE_AFFINE] = {.of_model = shoal_draw_coefficients},
    [SHOAL_LIKELIHOODS] = {.of_model = shoal_draw_evidence},
    [SHOAL_AVERAGED_TREES] = {.of_model = shoal_draw_trees},
    [SHOAL_VOTING_TREES] = {.of_model = shoal_draw_trees},
    [SHOAL_ADDED_TREES] = {.of_model = shoal_draw_trees},
    [SHOAL_CENTRES] = {.of_model = shoal_draw_clusters},
    [SHOAL_COMPONENTS] = {shoal_draw_components, shoal_draw_projected_data},
    [SHOAL_PLACES] = {shoal_draw_embedding, shoal_draw_embedded_data},
    [SHOAL_FACTORS] = {shoal_draw_item_similarity, shoal_draw_ratings},
};

shoal_illustrator shoal_find_illustrator(const shoal_algorithm *algorithm) {
    return illustrators[algorithm->form];
}
