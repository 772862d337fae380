#include "algorithms/tuning/measure.h"

#include "algorithms/ratings/later_ratings.h"
#include "algorithms/scores/classes.h"

#include <string.h>

enum { RECOMMENDED = 10 };
enum { CLASSES = 1, NUMBERS = 2, RATINGS = 4, CLUSTERS = 8 };

/* The first that suits a target is its usual one. */
static const shoal_measure measures[] = {{"accuracy", CLASSES, SHOAL_BY_ONE_PASS, true},
                                         {"log_loss", CLASSES, SHOAL_BY_PROBABILITY, false},
                                         {"auc", CLASSES, SHOAL_BY_RANKING, true},
                                         {"precision", CLASSES, SHOAL_BY_CLASS, true},
                                         {"recall", CLASSES, SHOAL_BY_CLASS, true},
                                         {"f1", CLASSES, SHOAL_BY_CLASS, true},
                                         {"rmse", NUMBERS | RATINGS, SHOAL_BY_ONE_PASS, false},
                                         {"mae", NUMBERS | RATINGS, SHOAL_BY_ONE_PASS, false},
                                         {"r2", NUMBERS | RATINGS, SHOAL_BY_ONE_PASS, true},
                                         {"sign_accuracy", RATINGS, SHOAL_BY_ONE_PASS, true},
                                         {"recall_at_10", RATINGS, SHOAL_BY_RECOMMENDING, true},
                                         {"ndcg_at_10", RATINGS, SHOAL_BY_RECOMMENDING, true},
                                         {"silhouette", CLUSTERS, SHOAL_BY_MODEL, true},
                                         {"inertia", CLUSTERS, SHOAL_BY_MODEL, false}};

const shoal_measure *shoal_choose_measure(shoal_arena *arena, const char *name,
                                          const shoal_table *table, bool is_ratings) {
    static const char *const kind_names[] = {[CLASSES] = "classes",
                                             [NUMBERS] = "numbers",
                                             [RATINGS] = "ratings",
                                             [CLUSTERS] = "clusters"};
    const unsigned predicted = table->labels ? CLASSES : table->numbers ? NUMBERS : CLUSTERS;
    const unsigned kind = is_ratings ? RATINGS : predicted;
    shoal_list suited = {0};
    for (const shoal_measure *own = measures; own < measures + SHOAL_COUNT(measures); own++) {
        if (!(own->kinds & kind))
            continue;
        if (strcmp(name, "auto") == 0 || strcmp(name, own->name) == 0)
            return own;
        shoal_append(arena, &suited, own->name);
    }
    shoal_misuse(arena->world, "--score %s is not a score of %s, which have %s", name,
                 kind_names[kind], shoal_join(arena, &suited, ", "));
    return NULL;
}

shoal_status shoal_take_measure(shoal_world *world, const shoal_measure *measure,
                                const shoal_model *model, const shoal_table *table,
                                shoal_prediction prediction, double *value) {
    SHOAL_SCRATCH(scratch, world);
    shoal_scores scores = {.record.arena = scratch};
    const shoal_algorithm *algorithm = model->algorithm;
    const bool ranks = measure->scorer == SHOAL_BY_RANKING;
    if ((ranks || measure->scorer == SHOAL_BY_PROBABILITY) && !prediction.probability &&
        !(ranks && prediction.decisions == 1))
        shoal_misuse(world, "it gives no probabilities, and so no %s", measure->name);
    if (measure->scorer == SHOAL_BY_ONE_PASS)
        prediction.probability = NULL; /* spares the logarithms */
    const int32_t positive =
        shoal_positive_class(world, model->decision, &table->target.categories);
    TRY(shoal_agree(world));
    if (ranks)
        TRY(shoal_score_ranking(table, &prediction, &scores));
    else if (measure->scorer == SHOAL_BY_CLASS)
        TRY(shoal_score_each_class(table, prediction.labels, positive, &scores));
    else if (measure->scorer == SHOAL_BY_MODEL)
        TRY(algorithm->score(model->learned, table, &prediction, &scores.record));
    else if (measure->scorer == SHOAL_BY_RECOMMENDING)
        TRY(shoal_score_recommendations(world, model, table, RECOMMENDED, &scores));
    else
        TRY(shoal_score_prediction(table, &prediction, algorithm->traits, &scores));
    *value = shoal_record_last(&scores.record, measure->name);
    return SHOAL_OK;
}
