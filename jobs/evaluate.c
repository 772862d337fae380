#include "io/model_file.h"
#include "jobs/job.h"

static shoal_status run(shoal_job *job) {
    shoal_model model;
    shoal_table table;
    shoal_scores scores;
    TRY(shoal_prepare_output(job));
    TRY(shoal_open_model_and_data(job, true, &model, &table));
    TRY(shoal_evaluate(job->arena, &model, &table, &scores));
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
                                              .traits = SHOAL_READS_DATA | SHOAL_MAY_WRITE,
                                              .run = run};
