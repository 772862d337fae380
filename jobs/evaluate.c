#include "algorithms/ratings/later_ratings.h"
#include "io/saved/model_file.h"
#include "jobs/job.h"

typedef struct settings {
    bool importance;
    int64_t repeats, seed, top;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, importance),
     .help = "find how far accuracy or r2 falls when each column is shuffled"},
    {SHOAL_OPTION(settings, repeats), .preset = "5", .range = "[1,1000]",
     .help = "shuffles of each column"},
    {SHOAL_OPTION(settings, seed), .preset = "0", .range = "[0,inf)", .help = "fixes the shuffles"},
    {SHOAL_OPTION(settings, top), .preset = "10", .range = "[0,inf)",
     .help = "for ratings, the recommendations that recall and NDCG look at; 0 for neither"},
    {0}};

static shoal_status run(shoal_job *job) {
    const settings *chosen = job->settings;
    shoal_model model;
    shoal_table table;
    shoal_scores scores;
    TRY(shoal_prepare_output(job));
    TRY(shoal_load_model(job->arena, job->operands.items[0], &model));
    TRY(shoal_open_data_for(job, true, &model, &table));
    TRY(shoal_evaluate_columns(job->arena, &model, &table, chosen->importance ? chosen->repeats : 0,
                               (uint64_t)chosen->seed, &scores));
    if (model.algorithm->form == SHOAL_FACTORS && chosen->top)
        TRY(shoal_score_recommendations(job->world, &model, &table, chosen->top, &scores));
    shoal_end_phase(job, "evaluate");
    shoal_report_scores(job, &model, &scores);
    if (!job->output)
        return SHOAL_OK;
    json_t *run = NULL;
    TRY(shoal_describe_run(job, &run));
    return shoal_save_scores(job->output, &model, &scores, run);
}

const shoal_command shoal_evaluate_command = {.name = "evaluate",
                                              .usage = "MODEL DATA... [-o OUT.h5]",
                                              .summary = "score a model on labelled data",
                                              .example = "evaluate forest.h5 checked.csv --json",
                                              .least_operands = 2,
                                              .most_operands = INT_MAX,
                                              .traits = SHOAL_READS_DATA | SHOAL_DECIDES |
                                                        SHOAL_MAY_WRITE,
                                              .options = options,
                                              .settings_bytes = sizeof(settings),
                                              .run = run};
