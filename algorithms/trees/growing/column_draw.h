/* Draws a node's columns without replacement, as far as they are needed. All calls are local. */
#pragma once

#include "mpi/arena.h"
#include "mpi/random.h"

#define SHOAL_MOST_USED ((uint64_t)1 << 40)

typedef struct shoal_column_draw {
    int64_t all, features; /* with as many features as columns, they come in order */
    int32_t *columns;      /* shuffled as they are drawn */
    int64_t drawn;
    shoal_random random;
    uint64_t fraction, used;
} shoal_column_draw;

/* Notes a failure when memory runs out. */
static inline shoal_column_draw shoal_new_column_draw(shoal_arena *arena, int64_t all,
                                                      int64_t features) {
    int32_t *columns = SHOAL_NEW(arena, int32_t, all);
    for (int32_t column = 0; columns && column < all; column++)
        columns[column] = column;
    return (shoal_column_draw){.all = all, .features = features, .columns = columns};
}

/* Puts the columns back in order. A later place has changed only if its column was drawn. */
static inline void shoal_start_drawing(shoal_column_draw *draw, shoal_random random) {
    int32_t *columns = draw->columns;
    for (int32_t i = 0; i < draw->drawn; i++) {
        const int32_t place = columns[i] < draw->drawn ? i : columns[i];
        columns[place] = place;
        columns[i] = i;
    }
    draw->drawn = 0;
    draw->random = random;
    draw->used = SHOAL_MOST_USED;
}

/* A random fraction times the choices gives a draw, and leaves a fraction for the next. One serves
 * until 40 of its 64 bits are used. */
static inline void shoal_draw_columns(shoal_column_draw *draw, int64_t first, int64_t count) {
    const int64_t all = draw->all;
    int32_t *columns = draw->columns;
    uint64_t fraction = draw->fraction, used = draw->used;
    for (int64_t i = first; draw->features < all && i < first + count; i++) {
        const uint64_t choices = (uint64_t)(all - i);
        if (used * choices >= SHOAL_MOST_USED) {
            fraction = shoal_random_64(&draw->random);
            used = 1;
        }
        const int64_t other = i + (int64_t)((__uint128_t)fraction * choices >> 64);
        fraction *= choices;
        used *= choices;
        const int32_t drawn = columns[other];
        columns[other] = columns[i];
        columns[i] = drawn;
    }
    draw->fraction = fraction;
    draw->used = used;
    draw->drawn = draw->features < all ? first + count : 0;
}
