#include "jobs/checkpoints.h"

#include "io/checkpoint/file.h"
#include "mpi/stop.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const shoal_option shoal_checkpoint_options[] = {
    {SHOAL_OPTION(shoal_checkpoint_request, checkpoint_every), .preset = "auto",
     .words = "auto|never", .range = "[0,inf)",
     .help = "seconds between checkpoints; auto is 30, or more where they are slow to write"},
    {SHOAL_OPTION(shoal_checkpoint_request, time_limit), .takes = "TIME",
     .help = "stop at a checkpoint within this time, such as 90 (seconds), 30m, 2h or 1-12:00:00; "
             "Slurm's own limit counts too"},
    {0}};

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* Takes a plain number from the front of the text, or gives NaN. */
static double take_number(const char **text) {
    char *end = NULL;
    const double number = strtod(*text, &end);
    const bool is_plain =
        isdigit((unsigned char)**text) && end == *text + strspn(*text, "0123456789.");
    *text = end;
    return is_plain ? number : (double)NAN;
}

/* A number with or without a unit, or Slurm's M:S, H:M:S or D-H[:M[:S]]. NaN if it is none. */
static double seconds_in(const char *text) {
    static const char letters[] = "smhd";
    static const double units[] = {1, MINUTE, HOUR, DAY};
    double number = take_number(&text), days = 0;
    if (text[0] && !text[1] && strchr(letters, text[0]))
        return number * units[strchr(letters, text[0]) - letters];
    const bool has_days = *text == '-';
    if (has_days) {
        days = number;
        text++;
        number = take_number(&text);
    }
    int colons = 0;
    for (; *text == ':' && colons < 2; colons++) {
        text++;
        number = MINUTE * number + take_number(&text);
    }
    return *text ? (double)NAN : days * DAY + number * (has_days ? units[2 - colons] : 1);
}

void shoal_check_time_limit(shoal_job *job) {
    const char *given = job->checkpointing.time_limit;
    if (given && isnan(seconds_in(given)))
        shoal_misuse(job->world,
                     "--time-limit takes a time such as 90 (seconds), 30m, 2h or 1-12:00:00, "
                     "not '%s'",
                     given);
}

/* An end that had passed when the program started is of a limit that has since been raised. */
static double deadline_of(const shoal_job *job) {
    const char *given = job->checkpointing.time_limit, *end = getenv("SLURM_JOB_END_TIME");
    const double slurms =
        end ? strtod(end, NULL) - (double)time(NULL) + shoal_seconds_running() : 0;
    return fmin(given ? seconds_in(given) : HUGE_VAL, slurms > 0 ? slurms : HUGE_VAL);
}

/* The options for reading data count through the tables that they give. */
static void identify_options(shoal_job *job, shoal_identity *identity) {
    shoal_arena *arena = job->arena;
    const char *algorithms =
        job->algorithm ? job->algorithm->name : shoal_join(arena, &job->algorithms, " ");
    shoal_append(
        arena, &identity->settings,
        shoal_format(arena, "%s %s", job->command->name, job->names_all ? "all" : algorithms));
    for (const shoal_option_group *group = job->groups; group->options; group++) {
        if (group->settings == &job->general || group->settings == &job->input ||
            group->settings == &job->checkpointing)
            continue;
        for (const shoal_option *option = group->options; option->member; option++)
            if (strcmp(option->member, "share") != 0) /* it changes only the speed */
                shoal_identify_option(arena, option, group->settings, identity);
    }
    for (int64_t i = 0; i < job->option_names.count; i++) {
        const char *value = job->option_values.items[i];
        shoal_append(
            arena, &identity->settings,
            shoal_format(arena, "--%s %s", job->option_names.items[i], value ? value : "yes"));
    }
}

shoal_status shoal_prepare_checkpoints(shoal_job *job, const shoal_table *data,
                                       const shoal_table *validation, const shoal_table *given_rows,
                                       shoal_checkpoints **checkpoints) {
    shoal_identity *identity = SHOAL_NEW(job->arena, shoal_identity, 1);
    const char *path = shoal_format(job->arena, "%s.checkpoint", job->output->path);
    TRY(shoal_agree(job->world));
    *identity = (shoal_identity){.data = data, .validation = validation, .given_rows = given_rows};
    identify_options(job, identity);
    TRY(shoal_open_checkpoint_file(job->arena, path, &job->inputs, identity, &job->checkpoint));
    const shoal_checkpoint_plan plan = {job->checkpoint, job->checkpointing.checkpoint_every,
                                        .deadline = deadline_of(job)};
    *checkpoints = shoal_new_checkpoints(job->arena, plan);
    return shoal_agree(job->world);
}
