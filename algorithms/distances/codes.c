#include "algorithms/distances/codes.h"

#include "algorithms/kernels/columns/rows.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TYPICAL_ROWS = 63, BATCH_ROWS = 16 };

static int compare_values(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double shoal_middle_value(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, compare_values);
    return values[count / 2];
}

double *shoal_median_row(shoal_arena *arena, const double *typical, int64_t count,
                         int64_t columns) {
    double *median = SHOAL_NEW(arena, double, columns);
    const int64_t used = shoal_min(count, MOST_TYPICAL_ROWS);
    for (int64_t column = 0; median && column < columns; column++) {
        double values[MOST_TYPICAL_ROWS];
        for (int64_t i = 0; i < used; i++)
            values[i] = typical[i * count / used * columns + column];
        median[column] = shoal_middle_value(values, used);
    }
    return median;
}

shoal_coder shoal_new_coder(shoal_arena *arena, const double *typical, int64_t count,
                            int64_t columns) {
    return (shoal_coder){
        .columns = columns,
        .origin = shoal_median_row(arena, typical, count, columns),
        .centred = SHOAL_NEW(arena, float, shoal_round_up(columns, SHOAL_PANEL) * BATCH_ROWS)};
}

static shoal_codes new_codes(shoal_arena *arena, int64_t rows, int64_t columns, int64_t multiple) {
    const int64_t pairs = shoal_pieces(columns, 2), pair_bytes = sizeof(int32_t);
    const int64_t stride =
        (int64_t)sizeof(shoal_code) + shoal_round_up(pairs, multiple) * pair_bytes;
    return (shoal_codes){.pairs = pairs,
                         .stride = stride,
                         .bytes = SHOAL_NEW(arena, char, rows *stride + SHOAL_PANEL * pair_bytes)};
}

shoal_codes shoal_new_codes(shoal_arena *arena, int64_t rows, int64_t columns) {
    return new_codes(arena, rows, columns, 1);
}

shoal_panels shoal_new_panels(shoal_arena *arena, int64_t points, int64_t columns) {
    const int64_t room = shoal_round_up(points, SHOAL_PANEL);
    return (shoal_panels){.codes = new_codes(arena, room, columns, SHOAL_PANEL),
                          .pairs = SHOAL_NEW(arena, int32_t, shoal_pieces(columns, 2) * room),
                          .steps = SHOAL_NEW(arena, float, room),
                          .squared_lengths = SHOAL_NEW(arena, float, room)};
}

void shoal_encode_rows(const shoal_coder *coder, const shoal_rows *rows, const shoal_codes *codes) {
    const int64_t stride = shoal_round_up(coder->columns, SHOAL_PANEL);
    const shoal_rows_kernels *copies = SHOAL_KERNELS(rows);
    const shoal_tiles_kernels *tiles = SHOAL_KERNELS(tiles);
    for (int64_t first = 0; first < rows->count; first += BATCH_ROWS) {
        const shoal_rows batch =
            shoal_rows_slice(rows, first, shoal_min(BATCH_ROWS, rows->count - first));
        const shoal_codes theirs = shoal_codes_from(*codes, first);
        copies->narrow(&batch, coder->origin, coder->centred, stride);
        tiles->encode(coder->centred, batch.count, stride, &theirs);
    }
}

void shoal_place_code(const shoal_code *code, int64_t place, shoal_panels *panels) {
    const int64_t pairs = panels->codes.pairs;
    int32_t *panel = panels->pairs + place / SHOAL_PANEL * pairs * SHOAL_PANEL;
    for (int64_t pair = 0; pair < pairs; pair++)
        panel[pair * SHOAL_PANEL + place % SHOAL_PANEL] = code->pairs[pair];
    panels->steps[place] = code->step;
    panels->squared_lengths[place] = code->squared_length;
    if (code->step >= SHOAL_UNCODED_STEP)
        panels->slack = INFINITY;
}

void shoal_encode_point(const shoal_coder *coder, const double *point, int64_t place,
                        shoal_panels *panels) {
    const shoal_rows row = shoal_rows_of_doubles(point, 1, coder->columns);
    const shoal_codes own = shoal_codes_from(panels->codes, place);
    shoal_encode_rows(coder, &row, &own);
    shoal_place_code(shoal_code_at(&own, 0), place, panels);
}

void shoal_encode_points(const shoal_coder *coder, const double *points, const int32_t *order,
                         int64_t count, shoal_panels *panels) {
    panels->slack = 0;
    for (int64_t i = 0; i < count; i++)
        shoal_encode_point(coder, points + (order ? order[i] : i) * coder->columns, i, panels);
    for (int64_t i = count; i % SHOAL_PANEL != 0; i++) {
        panels->steps[i] = 0;
        panels->squared_lengths[i] = SHOAL_FILLER_SQUARED_LENGTH;
    }
}
