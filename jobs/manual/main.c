/* Not a part of shoal itself, because it must run where MPI cannot start, as on a login node. */
#include "jobs/manual/manual.h"

#include <stdio.h>
#include <string.h>

int main(int count, char **words) {
    shoal_world world = {.size = 1};
    SHOAL_SCRATCH(arena, &world);
    if (count == 2 && strcmp(words[1], "man") == 0)
        shoal_print_man_page(arena);
    else if (count == 2 && strcmp(words[1], "bash") == 0)
        shoal_print_completion_tables(arena);
    else
        shoal_misuse(&world, "usage: print_manual man|bash");
    if (fflush(stdout) != 0 || ferror(stdout))
        shoal_fail(&world, "cannot print the manual");
    if (shoal_has_failed(&world))
        fprintf(stderr, "%s\n", world.failure);
    return (int)world.status;
}
