#include "io/results.h"
#include "jobs/job.h"

enum { MOST_RESULTS = 4 };

static int64_t list_results(const shoal_model *model, const shoal_prediction *prediction,
                            shoal_result *items) {
    const shoal_labels *classes = &model->schema.target.categories;
    shoal_result *next = items;
    if (prediction->labels)
        *next++ = (shoal_result){"prediction", SHOAL_INT32, prediction->labels,
                                 .labels = classes->count ? classes : NULL};
    else if (prediction->numbers)
        *next++ = (shoal_result){"prediction", SHOAL_FLOAT64, .values = prediction->numbers};
    if (prediction->probability)
        *next++ = (shoal_result){"probability",
                                 SHOAL_FLOAT64,
                                 prediction->probability,
                                 .width = classes->count,
                                 .heading = "probability",
                                 .parts = classes};
    if (prediction->embedding)
        *next++ = (shoal_result){"embedding", SHOAL_FLOAT64, prediction->embedding,
                                 .width = prediction->components, .heading = "component"};
    return next - items;
}

static shoal_status run(shoal_job *job) {
    shoal_model model;
    shoal_table table;
    shoal_prediction prediction;
    TRY(shoal_prepare_output(job));
    TRY(shoal_open_model_and_data(job, false, &model, &table));
    TRY(shoal_predict(job->arena, &model, &table, &prediction));
    shoal_end_phase(job, "predict");
    shoal_result *items = SHOAL_NEW(job->arena, shoal_result, table.kept_count + MOST_RESULTS);
    TRY(shoal_agree(job->world));
    for (int64_t i = 0; i < table.kept_count; i++)
        items[i] = (shoal_result){table.kept[i].name, .labels = &table.kept[i].cells};
    shoal_results results = {.format = "shoal-predictions",
                             .algorithm = model.algorithm->name,
                             .classes = model.schema.target.categories,
                             .rows = table.rows,
                             .count = table.kept_count +
                                      list_results(&model, &prediction, items + table.kept_count),
                             .items = items};
    TRY(shoal_describe_run(job, &results.run));
    return shoal_write_results(job->output, &results);
}

const shoal_command shoal_predict_command = {
    .name = "predict",
    .usage = "MODEL DATA... -o OUT.h5|OUT.csv",
    .summary = "give labels, numbers, clusters, projections or ratings, in the data's order",
    .example = "predict forest.h5 inbox.csv -o verdicts.csv",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .traits = SHOAL_READS_DATA | SHOAL_DECIDES | SHOAL_MUST_WRITE | SHOAL_CAN_WRITE_TEXT,
    .run = run};
