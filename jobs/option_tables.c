#include "jobs/option_tables.h"

#include "algorithms/columns/names.h"
#include "jobs/checkpoints.h"

const shoal_option shoal_output_options[] = {
    {SHOAL_OPTION(shoal_general_options, output), .letter = 'o', .takes = "FILE",
     .help = "the file to write"},
    {SHOAL_OPTION(shoal_general_options, json), .help = "print the result as one JSON object"},
    {SHOAL_OPTION(shoal_general_options, quiet), .letter = 'q',
     .help = "leave out notes and progress"},
    {SHOAL_OPTION(shoal_general_options, help), .letter = 'h', .help = "print this help"},
    {SHOAL_OPTION(shoal_general_options, version), .help = "print the version"},
    {0}};
static const shoal_option *const general_options = shoal_output_options + 1;

/* Calls `visit` on each table of options, with what it belongs to, until that gives true. */
typedef bool table_visitor(const shoal_option *options, const char *owner, void *context);

static void visit_all_tables(table_visitor *visit, void *context) {
    if (visit(shoal_output_options, "commands that write a file", context) ||
        visit(shoal_decision_options, "classifiers", context) ||
        visit(shoal_checkpoint_options, "train and tune", context) ||
        visit(shoal_input_options, "commands that read data", context))
        return;
    for (const shoal_command *const *command = shoal_commands; *command; command++)
        if ((*command)->options && visit((*command)->options, (*command)->name, context))
            return;
    for (const shoal_algorithm *const *algorithm = shoal_algorithms; *algorithm; algorithm++)
        if (visit((*algorithm)->options, (*algorithm)->name, context))
            return;
    visit(shoal_training_options, "train", context);
}

typedef struct search {
    const char *name;
    const shoal_option *option;
} search;

static bool has_option(const shoal_option *options, const char *owner, void *context) {
    (void)owner;
    search *self = context;
    self->option = shoal_find_option(options, self->name);
    return self->option != NULL;
}

const shoal_option *shoal_find_any_option(const char *name) {
    search found = {.name = name};
    visit_all_tables(has_option, &found);
    return found.option;
}

void shoal_gather_option_groups(shoal_job *job) {
    shoal_option_group *next = job->groups;
    const shoal_command *command = job->command;
    const unsigned traits = command ? command->traits : 0;
    if (job->algorithm) {
        job->algorithm_settings = shoal_allocate(job->arena, 1, job->algorithm->settings_bytes);
        *next++ = (shoal_option_group){job->algorithm->name, job->algorithm->options,
                                       job->algorithm_settings};
    }
    if (traits & SHOAL_NAMES_ALGORITHM)
        *next++ = (shoal_option_group){"every algorithm", shoal_training_options, &job->training};
    if (command && command->options) {
        job->settings = shoal_allocate(job->arena, 1, command->settings_bytes);
        *next++ = (shoal_option_group){command->name, command->options, job->settings};
    }
    if (traits & SHOAL_DECIDES && (!job->algorithm || job->algorithm->traits & SHOAL_CLASSIFIES))
        *next++ = (shoal_option_group){"two classes", shoal_decision_options, &job->decision};
    if (traits & SHOAL_READS_DATA)
        *next++ = (shoal_option_group){"the data", shoal_input_options, &job->input};
    if (traits & SHOAL_CHECKPOINTS)
        *next++ = (shoal_option_group){"long runs", shoal_checkpoint_options, &job->checkpointing};
    const bool writes = traits & (SHOAL_MAY_WRITE | SHOAL_MUST_WRITE);
    *next++ = (shoal_option_group){"output", writes ? shoal_output_options : general_options,
                                   &job->general};
    for (const shoal_option_group *group = job->groups; group < next && group->settings; group++)
        shoal_set_presets(job->arena, group->options, group->settings);
}

typedef struct unknown_option {
    shoal_arena *arena;
    shoal_suggestion suggestion;
    shoal_list owners;
} unknown_option;

static bool consider_table(const shoal_option *options, const char *owner, void *context) {
    unknown_option *self = context;
    char name[SHOAL_OPTION_NAME_BYTES];
    for (const shoal_option *option = options; option->member; option++)
        shoal_consider(&self->suggestion, shoal_option_name(option, name));
    if (shoal_find_option(options, self->suggestion.typed))
        shoal_append(self->arena, &self->owners, owner);
    return false;
}

void shoal_refuse_option(shoal_job *job, const char *name) {
    unknown_option anywhere = {job->arena, .suggestion.typed = name};
    unknown_option here = anywhere;
    visit_all_tables(consider_table, &anywhere);
    for (const shoal_option_group *group = job->groups; group->options; group++)
        consider_table(group->options, group->title, &here);
    for (int64_t i = 0; i < job->algorithms.count; i++)
        consider_table(shoal_find_algorithm(job->algorithms.items[i])->options, "", &here);
    if (anywhere.owners.count && job->command)
        shoal_misuse(job->world, "--%s is not an option of %s, but of %s", name,
                     job->algorithms.count ? shoal_join(job->arena, &job->algorithms, " or ")
                     : job->algorithm      ? job->algorithm->name
                                           : job->command->name,
                     shoal_join(job->arena, &anywhere.owners, ", "));
    else if (!anywhere.owners.count)
        shoal_misuse(job->world, "there is no option %s%s%s", name[0] == '-' ? "" : "--", name,
                     shoal_hint(job->arena,
                                job->groups->options && job->command ? &here.suggestion
                                                                     : &anywhere.suggestion,
                                "--"));
}

void shoal_apply_option(shoal_job *job, const char *name, const char *value) {
    for (int64_t i = 0; i < job->algorithms.count; i++)
        if (shoal_find_option(shoal_find_algorithm(job->algorithms.items[i])->options, name)) {
            shoal_append(job->arena, &job->option_names, name);
            shoal_append(job->arena, &job->option_values, value);
            return;
        }
    for (const shoal_option_group *group = job->groups; group->options; group++) {
        const shoal_option *option = shoal_find_option(group->options, name);
        if (option) {
            shoal_set_option(job->arena, option, value, group->settings);
            return;
        }
    }
    shoal_refuse_option(job, name);
}
