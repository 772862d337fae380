#include "io/data_file.h"
#include "jobs/job.h"

static shoal_status run(shoal_job *job) {
    TRY(shoal_prepare_output(job));
    job->input.is_ratings |= job->input.matrix;
    shoal_table table;
    TRY(shoal_open_inputs(job->arena, &job->operands, &job->input, &table));
    shoal_end_phase(job, "read");
    shoal_set_whole(job->result, "rows", table.rows.global);
    shoal_set_whole(job->result, "columns", table.columns);
    json_t *run = NULL;
    TRY(shoal_describe_run(job, &run));
    return shoal_save_table(job->output, &table, job->input.is_ratings, run);
}

const shoal_command shoal_import_command = {.name = "import",
                                            .usage = "DATA... -o DATA.h5",
                                            .summary =
                                                "convert data to HDF5 once, for repeated use",
                                            .example = "import spam.csv --target label -o spam.h5",
                                            .least_operands = 1,
                                            .most_operands = INT_MAX,
                                            .traits = SHOAL_READS_DATA | SHOAL_MUST_WRITE,

                                            .run = run};
