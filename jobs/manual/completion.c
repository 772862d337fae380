#include "algorithms/tuning/entrants.h"
#include "jobs/help.h"
#include "jobs/manual/manual.h"
#include "jobs/option_tables.h"

#include <stdio.h>

static void print_option(shoal_arena *arena, const shoal_option *option) {
    char name[SHOAL_OPTION_NAME_BYTES];
    const char *values =
        option->kind == SHOAL_WORD_OPTION ? option->words : shoal_value_name(arena, option);
    printf(" --%s:%s", shoal_option_name(option, name), values);
    if (option->letter)
        printf(" -%c:%s", option->letter, values);
}

static void print_options(shoal_arena *arena, const shoal_command *command,
                          const shoal_algorithm *algorithm) {
    shoal_job job = {
        .world = arena->world, .arena = arena, .command = command, .algorithm = algorithm};
    shoal_gather_option_groups(&job);
    printf("    'options/%s/%s') echo '", command ? command->name : "",
           algorithm ? algorithm->name : "");
    for (const shoal_option_group *group = job.groups; group->options; group++)
        for (const shoal_option *option = group->options; option->member; option++)
            print_option(arena, option);
    puts("' ;;");
}

static void print_command(shoal_arena *arena, const shoal_command *command) {
    print_options(arena, command, NULL);
    if (!(command->traits & SHOAL_NAMES_ALGORITHM))
        return;
    const bool names_several = command->traits & SHOAL_NAMES_SEVERAL;
    shoal_list names = {0};
    for (const shoal_algorithm *const *algorithm = shoal_algorithms; *algorithm; algorithm++)
        if (!names_several || shoal_can_be_tuned(*algorithm)) {
            print_options(arena, command, *algorithm);
            shoal_append(arena, &names, (*algorithm)->name);
        }
    const char *list = shoal_join(arena, &names, " ");
    printf("    'algorithms/%s') echo '%s%s' ;;\n", command->name, list,
           names_several ? " all" : "");
    if (names_several)
        printf("    'further-algorithms/%s') echo '%s' ;;\n", command->name, list);
}

void shoal_print_completion_tables(shoal_arena *arena) {
    puts("_shoal_table() {\n    case $1 in");
    print_options(arena, NULL, NULL);
    shoal_list names = {0};
    for (const shoal_command *const *command = shoal_commands; *command; command++) {
        print_command(arena, *command);
        shoal_append(arena, &names, (*command)->name);
    }
    printf("    commands) echo '%s' ;;\n    esac\n}\n\n", shoal_join(arena, &names, " "));
}
