/* Options may come before the command and the algorithm that give them their meaning. So a first
 * pass only tells options from operands, by the tables of all commands and algorithms, in which one
 * name always takes the same kind of value. getopt_long would do neither that nor refuse --tree
 * for --trees, which a later option could make ambiguous. */
#include "jobs/command_line.h"

#include "algorithms/columns/names.h"
#include "jobs/option_tables.h"

#include <string.h>
#include <unistd.h>

typedef struct given_option {
    const char *name, *value;
    int64_t operands_before;
} given_option;

static bool is_option(const char *word) {
    return word[0] == '-' && word[1];
}

/* Of --name, --name=VALUE, -x, and -xVALUE for a letter that takes one. */
static const char *long_name(shoal_arena *arena, const char *word, const char **value) {
    const bool is_short = word[1] != '-';
    for (const shoal_option *option = shoal_output_options; is_short && option->member; option++) {
        /* A long name with one dash, such as -output, is a slip and not a file called utput. */
        const bool takes_rest = option->takes && !shoal_find_any_option(word + 1);
        if (option->letter == word[1] && (!word[2] || takes_rest)) {
            *value = word[2] ? word + 2 + (word[2] == '=') : NULL;
            return option->member;
        }
    }
    const char *name = is_short ? word : word + 2;
    const int length = (int)strcspn(name, "=");
    *value = name[length] ? name + length + 1 : NULL;
    return shoal_format(arena, "%.*s", length, name);
}

/* Whether the word can only be meant as an option, unlike a value such as -1. */
static bool looks_like_option(const char *word) {
    for (const shoal_option *option = shoal_output_options; is_option(word) && option->member;
         option++)
        if (option->letter == word[1] && !word[2])
            return true;
    return strncmp(word, "--", 2) == 0;
}

/* Reads the option at words[0], and gives how many words it used. */
static int take_option(shoal_job *job, char **words, given_option *given) {
    given->operands_before = job->operands.count;
    given->name = long_name(job->arena, words[0], &given->value);
    const shoal_option *option = shoal_find_any_option(given->name);
    const char *next = words[1];
    if (given->value || !option)
        return 1;
    if (shoal_is_word_of(option, "yes"))
        given->value = next && shoal_is_word_of(option, next) ? next : NULL;
    else if (!next || looks_like_option(next))
        shoal_misuse(job->world, "%s needs a value", words[0]);
    else
        given->value = next;
    return 1 + (given->value != NULL);
}

static const char *take_operand(shoal_list *operands) {
    operands->count--;
    return *operands->items++;
}

static void choose_command(shoal_job *job) {
    shoal_suggestion suggestion = {.typed = take_operand(&job->operands)};
    for (const shoal_command *const *command = shoal_commands; *command; command++) {
        shoal_consider(&suggestion, (*command)->name);
        if (strcmp((*command)->name, suggestion.typed) == 0)
            job->command = *command;
    }
    if (!job->command)
        shoal_misuse(job->world, "there is no command '%s'%s", suggestion.typed,
                     shoal_find_algorithm(suggestion.typed)
                         ? shoal_format(job->arena, "; did you mean 'train %s'?", suggestion.typed)
                         : shoal_hint(job->arena, &suggestion, ""));
}

static void choose_algorithm(shoal_job *job) {
    shoal_suggestion suggestion = {.typed = take_operand(&job->operands)};
    job->algorithm = shoal_find_algorithm(suggestion.typed);
    shoal_list names = {0};
    for (const shoal_algorithm *const *algorithm = shoal_algorithms; *algorithm; algorithm++) {
        shoal_consider(&suggestion, (*algorithm)->name);
        shoal_append(job->arena, &names, (*algorithm)->name);
    }
    if (!job->algorithm)
        shoal_misuse(job->world, "there is no algorithm '%s'%s", suggestion.typed,
                     suggestion.nearest[0] ? shoal_hint(job->arena, &suggestion, "")
                                           : shoal_format(job->arena, "; there are %s",
                                                          shoal_join(job->arena, &names, ", ")));
}

/* A bare word that is no file, and has more after it, is taken for a mistyped algorithm. */
static bool is_algorithm_next(const shoal_list *operands) {
    const char *word = operands->count ? operands->items[0] : NULL;
    return word && (shoal_find_algorithm(word) ||
                    (operands->count > 1 && !strpbrk(word, "./:") && access(word, F_OK) != 0));
}

static void choose_algorithms(shoal_job *job) {
    if ((job->names_all = strcmp(job->operands.items[0], "all") == 0)) {
        take_operand(&job->operands);
        for (const shoal_algorithm *const *algorithm = shoal_algorithms; *algorithm; algorithm++)
            shoal_append(job->arena, &job->algorithms, (*algorithm)->name);
        if (job->operands.count && shoal_find_algorithm(job->operands.items[0]))
            shoal_misuse(job->world, "name some algorithms or all, and not both");
        return;
    }
    do {
        choose_algorithm(job);
        if (!job->algorithm)
            return;
        for (int64_t i = 0; i < job->algorithms.count; i++)
            if (job->algorithms.items[i] == job->algorithm->name)
                shoal_misuse(job->world, "%s is named twice", job->algorithm->name);
        shoal_append(job->arena, &job->algorithms, job->algorithm->name);
    } while (is_algorithm_next(&job->operands));
    if (job->algorithms.count > 1)
        job->algorithm = NULL;
}

/* The value of a mistyped option would be taken for the command or algorithm that follows it. */
static void refuse_unknown_before(shoal_job *job, const given_option *options, int count,
                                  int64_t operand) {
    for (int i = 0; i < count && options[i].operands_before <= operand; i++)
        if (!shoal_find_any_option(options[i].name))
            shoal_refuse_option(job, options[i].name);
}

static void check_completeness(shoal_job *job) {
    const shoal_command *command = job->command;
    if (!command) {
        shoal_misuse(job->world, "name a command; shoal --help lists them");
        return;
    }
    const char *usage =
        shoal_format(job->arena, "usage: shoal %s %s", command->name, command->usage);
    if (job->operands.count < command->least_operands)
        shoal_misuse(job->world, "too few arguments; %s", usage);
    else if (job->operands.count > command->most_operands)
        shoal_misuse(job->world, "'%s' is one argument too many; %s",
                     job->operands.items[command->most_operands], usage);
    else if (command->traits & SHOAL_MUST_WRITE && !job->general.output)
        shoal_misuse(job->world, "name the output with -o; %s", usage);
}

void shoal_read_command_line(shoal_job *job, int count, char **words) {
    given_option *options = SHOAL_NEW(job->arena, given_option, count);
    int option_count = 0;
    for (int at = 0; at < count; at++)
        shoal_append(job->arena, &job->words, words[at]);
    bool are_options_over = false;
    for (int at = 0; options && at < count;) {
        if (are_options_over || !is_option(words[at]))
            shoal_append(job->arena, &job->operands, words[at++]);
        else if ((are_options_over = strcmp(words[at], "--") == 0))
            at++;
        else
            at += take_option(job, words + at, &options[option_count++]);
    }
    const int64_t operand_count = job->operands.count;
    if (job->operands.count && strcmp(job->operands.items[0], "help") == 0)
        job->general.help = take_operand(&job->operands);
    refuse_unknown_before(job, options, option_count, operand_count - job->operands.count);
    if (job->operands.count)
        choose_command(job);
    if (job->operands.count && job->command && job->command->traits & SHOAL_NAMES_ALGORITHM) {
        refuse_unknown_before(job, options, option_count, operand_count - job->operands.count);
        (job->command->traits & SHOAL_NAMES_SEVERAL ? choose_algorithms : choose_algorithm)(job);
    }
    shoal_gather_option_groups(job);
    for (int i = 0; i < option_count && !shoal_has_failed(job->world); i++)
        shoal_apply_option(job, options[i].name, options[i].value);
    if (!job->general.help && !job->general.version)
        check_completeness(job);
}
