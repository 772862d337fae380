/* Never clears an arena, which a sanitized build must notice. */
#include "mpi/arena.h"
#include "mpi/startup.h"

int main(void) {
    shoal_world world;
    if (shoal_start(&world) == SHOAL_OK)
        for (int i = 0; i < 10; i++) /* a stale pointer on the stack may hide the last */
            SHOAL_NEW(&(shoal_arena){.world = &world}, char, 1);
    shoal_finish(&world);
    return 0;
}
