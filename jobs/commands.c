#include "jobs/job.h"

/* In the order that --help lists them. */
#define COMMANDS(X)                                                                                \
    X(train)                                                                                       \
    X(tune) X(predict) X(evaluate) X(report) X(recommend) X(import) X(generate) X(show) X(info)

#define DECLARE(name) extern const shoal_command shoal_##name##_command;
COMMANDS(DECLARE)

#define ADDRESS(name) &shoal_##name##_command,
const shoal_command *const shoal_commands[] = {COMMANDS(ADDRESS) NULL};
