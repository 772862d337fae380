/* What a file records about the run that made it. */
#include "jobs/job.h"
#include "mpi/isa.h"
#include "mpi/startup.h"

#include <string.h>

/* As a shell would need it, so that the recorded command can be run again. */
static const char *quoted(shoal_arena *arena, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return word;
    char *text = SHOAL_NEW(arena, char, 4 * (int64_t)strlen(word) + 3);
    if (!text)
        return "";
    char *at = stpcpy(text, "'");
    for (; *word; word++)
        at = *word == '\'' ? stpcpy(at, "'\\''") : mempcpy(at, word, 1);
    *at = '\'';
    return text;
}

static const char *command_line(shoal_arena *arena, const shoal_list *words) {
    shoal_list line = {0};
    shoal_append(arena, &line, "shoal");
    for (int64_t i = 0; i < words->count; i++)
        shoal_append(arena, &line, quoted(arena, words->items[i]));
    return shoal_join(arena, &line, " ");
}

shoal_status shoal_describe_machine(shoal_job *job, json_t *description) {
    const char *hosts = NULL;
    TRY(shoal_hosts(job->arena, &hosts));
    shoal_set_text(description, "version", SHOAL_VERSION);
    shoal_set_whole(description, "ranks", job->world->size);
    shoal_set_text(description, "hosts", hosts);
    shoal_set_text(description, "kernels", shoal_isa_name(shoal_isa_in_use()));
    return SHOAL_OK;
}

shoal_status shoal_describe_run(shoal_job *job, json_t **run) {
    shoal_arena *arena = job->arena;
    *run = shoal_new_object(arena);
    for (const shoal_option_group *group = job->groups; group->options; group++)
        if (group->settings != &job->general)
            shoal_set_options(arena, *run, group->options, group->settings);
    shoal_set_text(*run, "command", command_line(arena, &job->words));
    if (job->command->traits & SHOAL_READS_DATA)
        shoal_set_text(*run, "input", shoal_join(arena, &job->operands, ","));
    const char *phase = NULL;
    json_t *seconds = NULL;
    json_object_foreach(job->seconds, phase, seconds)
        json_object_set(*run, shoal_format(arena, "seconds_%s", phase), seconds);
    int64_t sent[] = {job->world->bytes_sent, job->world->messages_sent};
    SHOAL_ALLREDUCE(job->world, sent, SHOAL_COUNT(sent), SHOAL_ADD);
    shoal_set_whole(*run, "bytes_sent", sent[0]);
    shoal_set_whole(*run, "messages_sent", sent[1]);
    shoal_set_whole(*run, "peak_memory", shoal_peak_memory(job->world));
    return shoal_describe_machine(job, *run);
}
