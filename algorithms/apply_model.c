/* Predicts, explains and scores with a model that is trained, or partly so. */
#include "algorithms/apply_model.h"

#include "algorithms/columns/encode.h"
#include "algorithms/columns/names.h"
#include "algorithms/columns/target.h"
#include "algorithms/columns/weights.h"
#include "algorithms/scores/classes.h"
#include "algorithms/scores/permutation.h"
#include "mpi/messages.h"

#include <assert.h>

shoal_status shoal_prepare_for_scoring(shoal_arena *arena, const shoal_schema *schema,
                                       const shoal_table *raw, shoal_table *encoded) {
    shoal_table labelled = *raw;
    TRY(shoal_match_target(arena, schema, &labelled));
    TRY(shoal_check_weights(arena->world, &labelled));
    return shoal_encode(arena, schema, &labelled, encoded);
}

static shoal_status record_as_validation(const shoal_scores *scores, shoal_record *record) {
    SHOAL_SCRATCH(scratch, record->arena->world);
    for (const shoal_series *score = scores->record.first; score; score = score->next)
        shoal_record_add(record, shoal_format(scratch, "validation_%s", score->name),
                         score->values[0]);
    return shoal_agree(scratch->world);
}

shoal_status shoal_predict_encoded(shoal_arena *arena, const shoal_model *model,
                                   const shoal_table *table, shoal_prediction *prediction) {
    TRY(model->algorithm->predict(arena, model->learned, table, prediction));
    if (prediction->decisions > 1)
        prediction->decision_names = &model->schema.target.categories;
    shoal_decide(arena->world, model->decision, &model->schema.target.categories, table->rows.local,
                 prediction);
    return shoal_agree(arena->world);
}

static shoal_status score_predicted(const shoal_model *model, const shoal_table *table,
                                    const shoal_prediction *prediction, bool by_class,
                                    shoal_scores *scores) {
    shoal_world *world = scores->record.arena->world;
    TRY(shoal_score_prediction(table, prediction, model->algorithm->traits, scores));
    const int32_t positive =
        shoal_positive_class(world, model->decision, &table->target.categories);
    if (table->labels)
        TRY(shoal_score_ranking(table, prediction, scores));
    TRY(shoal_sample_prediction(table, prediction, scores));
    if (table->labels && by_class)
        TRY(shoal_score_each_class(table, prediction->labels, positive, scores));
    return shoal_agree(world);
}

static shoal_status score(const shoal_model *model, const shoal_table *table, bool by_class,
                          shoal_scores *scores) {
    shoal_world *world = scores->record.arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_prediction prediction = {0};
    TRY(shoal_predict_encoded(scratch, model, table, &prediction));
    TRY(score_predicted(model, table, &prediction, by_class, scores));
    if (model->algorithm->score)
        TRY(model->algorithm->score(model->learned, table, &prediction, &scores->record));
    return shoal_agree(world);
}

shoal_status shoal_add_validation(shoal_model *model, const shoal_table *table,
                                  const shoal_prediction *prediction) {
    shoal_record metrics = model->scores.record;
    model->scores = (shoal_scores){.record.arena = metrics.arena};
    TRY(score_predicted(model, table, prediction, true, &model->scores));
    TRY(record_as_validation(&model->scores, &metrics));
    model->scores.record = metrics;
    return SHOAL_OK;
}

/* With a model, its algorithm's own scores are added too. */
static shoal_status add_to_history(shoal_fitting *fitting, const void *model,
                                   const shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, fitting->world);
    const shoal_algorithm *algorithm = fitting->algorithm;
    shoal_scores scores = {.record.arena = scratch};
    TRY(shoal_score_prediction(fitting->validation, prediction, algorithm->traits, &scores));
    if (model && algorithm->score)
        TRY(algorithm->score(model, fitting->validation, prediction, &scores.record));
    return record_as_validation(&scores, &fitting->history);
}

shoal_status shoal_record_validation(shoal_fitting *fitting, const shoal_prediction *prediction) {
    return add_to_history(fitting, NULL, prediction);
}

shoal_status shoal_end_iteration(shoal_fitting *fitting, const void *model, int64_t done,
                                 int64_t most) {
    shoal_progress(fitting->world, "iterations", done, most);
    if (!fitting->validation)
        return shoal_agree(fitting->world);
    SHOAL_SCRATCH(scratch, fitting->world);
    shoal_prediction prediction = {0};
    TRY(fitting->algorithm->predict(scratch, model, fitting->validation, &prediction));
    return add_to_history(fitting, model, &prediction);
}

shoal_status shoal_finish_scores(shoal_fitting *fitting, shoal_model *model) {
    model->scores.record.arena = fitting->arena;
    if (fitting->validation)
        TRY(score(model, fitting->validation, false, &model->scores));
    TRY(record_as_validation(&model->scores, &fitting->metrics));
    model->history = fitting->history;
    model->scores.record = fitting->metrics;
    return SHOAL_OK;
}

static shoal_status predict_raw(shoal_arena *arena, const shoal_model *model,
                                const shoal_table *table, shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table encoded;
    TRY(shoal_encode(scratch, &model->schema, table, &encoded));
    return shoal_predict_encoded(arena, model, &encoded, prediction);
}

shoal_status shoal_predict(shoal_arena *arena, const shoal_model *model, const shoal_table *table,
                           shoal_prediction *prediction) {
    *prediction = (shoal_prediction){0};
    return predict_raw(arena, model, table, prediction);
}

shoal_status shoal_predict_with_neighbors(shoal_arena *arena, const shoal_model *model,
                                          const shoal_table *table, shoal_prediction *prediction) {
    *prediction = (shoal_prediction){.wants_neighbors = true};
    if (!(model->algorithm->traits & SHOAL_FINDS_NEIGHBORS))
        shoal_misuse(arena->world, "--nearest is for models of neighbours, not %s",
                     model->algorithm->name);
    TRY(shoal_agree(arena->world));
    return predict_raw(arena, model, table, prediction);
}

shoal_status shoal_explain(shoal_arena *arena, const shoal_model *model, const shoal_table *table,
                           shoal_attribution method, shoal_prediction *prediction,
                           shoal_explanation *explanation) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_labels *classes = &model->schema.target.categories;
    *explanation = (shoal_explanation){
        .method = method,
        .positive = shoal_positive_class(arena->world, model->decision, classes),
        .classes = classes->count};
    if (!model->algorithm->explain)
        shoal_misuse(arena->world, "--explain is for tree models, not %s", model->algorithm->name);
    TRY(shoal_agree(arena->world));
    assert(model->algorithm->explain);
    shoal_table encoded;
    TRY(shoal_encode(scratch, &model->schema, table, &encoded));
    *prediction = (shoal_prediction){0};
    TRY(shoal_predict_encoded(arena, model, &encoded, prediction));
    return model->algorithm->explain(arena, model->learned, &encoded, explanation);
}

shoal_status shoal_evaluate_columns(shoal_arena *arena, const shoal_model *model,
                                    const shoal_table *table, int64_t repeats, uint64_t seed,
                                    shoal_scores *scores) {
    SHOAL_SCRATCH(scratch, arena->world);
    if (model->algorithm->form == SHOAL_PLACES)
        shoal_misuse(arena->world, "%s has no score for other rows; predict places them",
                     model->algorithm->name);
    TRY(shoal_agree(arena->world));
    shoal_table encoded;
    TRY(shoal_prepare_for_scoring(scratch, &model->schema, table, &encoded));
    *scores = (shoal_scores){.record.arena = arena};
    TRY(score(model, &encoded, true, scores));
    return repeats ? shoal_permute_columns(model, &encoded, repeats, seed, scores) : SHOAL_OK;
}

shoal_status shoal_evaluate(shoal_arena *arena, const shoal_model *model, const shoal_table *table,
                            shoal_scores *scores) {
    return shoal_evaluate_columns(arena, model, table, 0, 0, scores);
}
