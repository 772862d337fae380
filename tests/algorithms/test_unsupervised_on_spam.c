/* The expected figures are those of scikit-learn 1.9.1 in float64: KMeans(10, init=X[:10],
 * n_init=1) and PCA(0.95, svd_solver="full"), on the raw columns and on standardised ones. */
#include "algorithms/clusters/kmeans.h"
#include "algorithms/linear/pca/pca.h"
#include "tests/support/training.h"

static shoal_model train(const shoal_algorithm *algorithm, const char *options) {
    const shoal_table *table =
        test_read(SHOAL_SHIPPED_DATA "/spambase.csv", (shoal_input_request){.target = "type"});
    shoal_model model;
    CHECK_OK(test_train(test_arena, algorithm, table, options, &model));
    return model;
}

static void check_kmeans(const char *options, double inertia, int iterations, const int *sizes) {
    const shoal_model trained = train(&shoal_kmeans, options);
    const shoal_kmeans_model *model = trained.learned;
    CHECK_NEAR(model->inertia / inertia, 1, 1e-10);
    CHECK_NEAR(shoal_record_find(&trained.history, "inertia")->count, iterations, 1);
    for (int64_t cluster = 0; cluster < model->clusters; cluster++)
        CHECK_EQUAL(model->sizes[cluster], sizes[cluster]);
}

/* Where no row changes cluster, scikit-learn counts one more iteration. */
static void kmeans_agrees_with_scikit_learn(void **state) {
    (void)state;
    check_kmeans("clusters=10 init=first", 169516401.9555576, 83,
                 (const int[]){76, 47, 5, 183, 324, 1070, 495, 2284, 73, 44});
    check_kmeans("clusters=10 init=first scale=standard", 202637.8294230817, 59,
                 (const int[]){45, 910, 109, 29, 2572, 38, 343, 48, 105, 402});
}

static void check_pca(const char *options, int rank, double first, double last, double loading) {
    const shoal_pca_model *model = train(&shoal_pca, options).learned;
    CHECK_EQUAL(model->rank, rank);
    CHECK_NEAR(model->variance[0] / first, 1, 1e-10);
    CHECK_NEAR(model->variance[rank - 1] / last, 1, 1e-10);
    CHECK_NEAR(model->components[model->columns - 1], loading, 1e-10);
}

static void pca_agrees_with_scikit_learn(void **state) {
    (void)state;
    check_pca("", 2, 377005.59160808154, 28891.928411747103, 0.9864832914353343);
    check_pca("scale=standard", 48, 6.593365501842932, 0.48882345854904563, -0.043670421191743684);
}

int main(void) {
    return RUN_TESTS(TEST(kmeans_agrees_with_scikit_learn), TEST(pca_agrees_with_scikit_learn));
}
