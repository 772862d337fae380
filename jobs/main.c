#include "io/checkpoint/file.h"
#include "jobs/checkpoints.h"
#include "jobs/command_line.h"
#include "jobs/console.h"
#include "jobs/help.h"
#include "jobs/print_result.h"
#include "mpi/startup.h"
#include "mpi/stop.h"

#include <errno.h>
#include <string.h>

/* This runs before the libraries start up, which is long enough for a signal to come. */
__attribute__((used, section(".preinit_array"))) static void (*const first_of_all)(void) =
    shoal_catch_usr1;

static shoal_status run_command(shoal_job *job) {
    job->result = shoal_new_object(job->arena);
    job->seconds = shoal_new_object(job->arena);
    for (int64_t i = 0; job->command->traits & SHOAL_READS_DATA && i < job->operands.count; i++)
        shoal_add_input(job, job->operands.items[i]);
    shoal_check_time_limit(job);
    TRY(shoal_agree(job->world));
    job->started = job->phase_started = shoal_now();
    TRY(job->command->run(job));
    shoal_defer_stops(true);
    if (job->checkpoint)
        shoal_remove_checkpoint_file(job->checkpoint);
    if (job->output) {
        shoal_set_text(job->result, "output", job->output->path);
        shoal_set_number(job->result, "seconds", shoal_now() - job->started);
    }
    return SHOAL_OK;
}

static void print_outcome(const shoal_job *job) {
    shoal_clear_progress();
    if (job->general.help)
        shoal_print_help(job);
    else if (job->general.version)
        printf("shoal %s\n", SHOAL_VERSION);
    else
        shoal_print_result(job->arena, job->result, job->general.json);
    if (fflush(stdout) != 0 || ferror(stdout))
        shoal_fail(job->world, "cannot print the result: %s", strerror(errno));
}

static shoal_status run(shoal_world *world, int count, char **words) {
    SHOAL_SCRATCH(arena, world);
    shoal_job job = {.world = world, .arena = arena};
    shoal_read_command_line(&job, count, words);
    TRY(shoal_agree(world));
    if (world->rank == 0)
        world->listener = shoal_open_console(job.general.quiet);
    if (!job.general.help && !job.general.version)
        TRY(run_command(&job));
    if (world->rank == 0)
        print_outcome(&job);
    return shoal_agree(world);
}

int main(int count, char **words) {
    shoal_world world;
    shoal_status status = shoal_start(&world);
    if (status == SHOAL_OK)
        status = run(&world, count - 1, words + 1);
    /* Before any rank exits, because a launcher then kills the rest. */
    if (status == SHOAL_STOPPED && world.rank == 0)
        shoal_print_stop(world.failure);
    else if (status != SHOAL_OK && world.rank == 0)
        shoal_print_error(world.failure);
    shoal_finish(&world);
    return (int)status;
}
