#include "algorithms/embedding/training_places.h"
#include "algorithms/pieces.h"
#include "io/saved/json.h"
#include "io/saved/model_file.h"
#include "io/saved/results.h"
#include "jobs/job.h"
#include "mpi/messages.h"

enum { MOST_RESULTS = 9 };

typedef struct settings {
    bool explain, nearest;
    shoal_attribution attribution;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, explain),
     .help = "add each column's contribution to a tree model's prediction"},
    {SHOAL_OPTION(settings, attribution), .preset = "auto", .words = "auto|shapley|path",
     .help = "how --explain shares it out; auto is shapley unless the trees are large"},
    {SHOAL_OPTION(settings, nearest), .help = "add the nearest training rows, and their distances"},
    {0}};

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
    if (prediction->decision)
        *next++ = (shoal_result){"decision",
                                 SHOAL_FLOAT64,
                                 prediction->decision,
                                 .width = prediction->decisions > 1 ? prediction->decisions : 0,
                                 .heading = "decision",
                                 .parts = prediction->decision_names};
    if (prediction->neighbors) {
        *next++ = (shoal_result){"neighbors", SHOAL_INT64, prediction->neighbors,
                                 .width = prediction->neighbor_count, .heading = "neighbor"};
        *next++ = (shoal_result){"distances", SHOAL_FLOAT64, prediction->distances,
                                 .width = prediction->neighbor_count, .heading = "distance"};
    }
    return next - items;
}

/* Each column's name, or with `classes` each pair of a column and a class. */
static shoal_labels name_columns(shoal_arena *arena, const shoal_schema *schema,
                                 const shoal_labels *classes) {
    const int64_t each = classes ? classes->count : 1, count = schema->columns * each;
    const char **names = SHOAL_NEW(arena, const char *, count);
    for (int64_t at = 0; names && at < count; at++) {
        char spare[SHOAL_NUMBER_BYTES];
        const char *name = shoal_column_name(schema->column, at / each, spare);
        names[at] = classes ? shoal_format(arena, "%s_%s", name, classes->text[at % each])
                            : shoal_format(arena, "%s", name);
    }
    return (shoal_labels){.count = count, .text = names};
}

/* Writes two items, and says what they add up to. */
static shoal_status list_explanation(shoal_arena *arena, const shoal_schema *schema,
                                     const shoal_explanation *explanation, shoal_result *items,
                                     shoal_results *results) {
    const shoal_labels *classes = &schema->target.categories;
    const bool is_by_class = explanation->outputs > 1;
    shoal_labels *parts = SHOAL_NEW(arena, shoal_labels, 1);
    results->columns = name_columns(arena, schema, NULL);
    TRY(shoal_agree(arena->world));
    *parts = is_by_class ? name_columns(arena, schema, classes) : results->columns;
    items[0] = (shoal_result){"baseline",
                              SHOAL_FLOAT64,
                              explanation->baselines,
                              .width = is_by_class ? classes->count : 0,
                              .heading = "baseline",
                              .parts = classes};
    items[1] = (shoal_result){"contribution",
                              SHOAL_FLOAT64,
                              explanation->contributions,
                              .width = parts->count,
                              .heading = "contribution",
                              .parts = parts};
    results->count += 2;
    const char *total = explanation->quantity;
    if (is_by_class)
        total = shoal_format(arena, "%s of each class", total);
    else if (classes->count == 2)
        total = shoal_format(arena, "%s of '%s'", total, classes->text[explanation->positive]);
    shoal_set_text(results->run, "explained", total);
    shoal_note(arena->world, "the baseline and the contributions add up to the %s", total);
    return shoal_agree(arena->world);
}

/* With no data, an embedding gives its training rows' places, and their target. */
static shoal_status write_training_places(shoal_job *job) {
    shoal_model model;
    TRY(shoal_load_model(job->arena, job->operands.items[0], &model));
    if (model.algorithm->form != SHOAL_PLACES)
        shoal_misuse(job->world, "predict needs the DATA to apply this %s model to",
                     model.algorithm->name);
    if (job->input.keep.count)
        shoal_misuse(job->world, "--keep needs the DATA that has the column");
    TRY(shoal_agree(job->world));
    shoal_table table;
    shoal_prediction prediction;
    TRY(shoal_recall_training_places(job->arena, model.learned, &table, &prediction));
    shoal_result items[MOST_RESULTS];
    int64_t count = list_results(&model, &prediction, items);
    if (table.labels)
        items[count++] =
            (shoal_result){"target", SHOAL_INT32, table.labels, .labels = &table.target.categories};
    else if (table.numbers)
        items[count++] = (shoal_result){"target", SHOAL_FLOAT64, .values = table.numbers};
    shoal_results results = {.format = "shoal-predictions",
                             .algorithm = model.algorithm->name,
                             .rows = table.rows,
                             .count = count,
                             .items = items};
    shoal_set_text(job->result, "algorithm", model.algorithm->name);
    shoal_set_whole(job->result, "rows", table.rows.global);
    TRY(shoal_describe_run(job, &results.run));
    return shoal_write_results(job->output, &results);
}

/* Predictions that are made as they are written. */
typedef struct feed {
    shoal_piecework *work;
    const shoal_model *model;
    shoal_prediction *prediction;
    shoal_result *items;
    json_t *seconds; /* of predicting, in /run */
} feed;

static int64_t next_piece(void *context) {
    const feed *self = context;
    const double started = shoal_now();
    const int64_t rows = shoal_take_piece(self->work, self->prediction);
    if (rows)
        list_results(self->model, self->prediction, self->items);
    json_real_set(self->seconds, json_real_value(self->seconds) + shoal_now() - started);
    return rows;
}

static shoal_status run(shoal_job *job) {
    settings *chosen = job->settings;
    shoal_model model;
    shoal_table table;
    shoal_prediction prediction = {0};
    feed pieces = {.model = &model, .prediction = &prediction};
    shoal_explanation explanation = {0};
    const bool explains = chosen->explain;
    if (!explains && chosen->attribution != SHOAL_AUTO_ATTRIBUTION)
        shoal_misuse(job->world, "--attribution needs --explain");
    if (explains && chosen->nearest)
        shoal_misuse(job->world,
                     "--explain is for tree models, and --nearest for models of neighbours");
    TRY(shoal_agree(job->world));
    TRY(shoal_prepare_output(job));
    if (job->operands.count == 1)
        return write_training_places(job);
    TRY(shoal_load_model_to_predict(job->arena, job->operands.items[0], &model));
    TRY(shoal_open_data_for(job, false, &model, &table));
    if (explains)
        TRY(shoal_explain(job->arena, &model, &table, chosen->attribution, &prediction,
                          &explanation));
    else if (chosen->nearest)
        TRY(shoal_predict_with_neighbors(job->arena, &model, &table, &prediction));
    else if (model.algorithm->traits & SHOAL_PREDICTS_ALONE &&
             !shoal_names_text_file(job->output->path))
        TRY(shoal_start_piecework(job->arena, &model, &table, &prediction, &pieces.work));
    else
        TRY(shoal_predict(job->arena, &model, &table, &prediction));
    chosen->attribution = explanation.method;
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
                             .items = items,
                             .next_piece = pieces.work ? next_piece : NULL,
                             .context = &pieces};
    TRY(shoal_describe_run(job, &results.run));
    pieces.items = items + table.kept_count;
    pieces.seconds = json_object_get(results.run, "seconds_predict");
    if (explains)
        TRY(list_explanation(job->arena, &model.schema, &explanation, items + results.count,
                             &results));
    return shoal_write_results(job->output, &results);
}

const shoal_command shoal_predict_command = {
    .name = "predict",
    .usage = "MODEL [DATA...] -o OUT.h5|OUT.csv",
    .summary = "give labels, numbers, clusters, projections or ratings, in the data's order",
    .example = "predict forest.h5 inbox.csv -o verdicts.csv",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .traits = SHOAL_READS_DATA | SHOAL_DECIDES | SHOAL_MUST_WRITE | SHOAL_CAN_WRITE_TEXT,
    .options = options,
    .settings_bytes = sizeof(settings),
    .run = run};
