#include "algorithms/logistic/design.h"

#include "algorithms/kernels/columns/rows.h"
#include "mpi/exact_sum.h"

#include <math.h>

/* What float32 products can bear: a mean of so many deviations, a magnitude, and for the integer
 * sums of sparse rows a ratio between two columns' magnitudes. */
static const double FARTHEST_MEAN = 16, LARGEST = 1e10, WIDEST_RATIO = 4096;

static double spread_of(const shoal_profile *profile) {
    const double half_range = profile->greatest / 2 - profile->least / 2;
    return half_range > 0 && isnormal(profile->variance) ? sqrt(profile->variance) : half_range;
}

/* Only a column far from the origin is centred, since an outlier drags the mean away from the other
 * values. A sparse one must store every row. */
static double centre_of(const shoal_table *table, const shoal_profile *profile) {
    const bool is_full = !table->is_sparse || profile->least > 0 || profile->greatest < 0;
    return is_full && fabs(profile->mean) > FARTHEST_MEAN * spread_of(profile) ? profile->mean : 0;
}

/* The mean, unless one outlier has most of the variance. Measured from the mean that it drags away,
 * the other values would differ by less than float32 can tell. */
double shoal_design_origin(const shoal_table *table, int64_t column) {
    const shoal_profile *profile = &table->profile[column];
    const double reach = fmax(profile->greatest, -profile->least),
                 rows = (double)table->rows.global;
    const bool is_dragged =
        reach > spread_of(profile) * sqrt(rows / 2) && fabs(profile->mean) < spread_of(profile) / 2;
    return is_dragged ? 0 : profile->mean;
}

static double reach_of(const shoal_profile *profile, double centre) {
    return fmax(profile->greatest - centre, centre - profile->least);
}

/* The largest magnitude if the values can be used as they are, and otherwise 0. */
static double largest_if_usable(const shoal_table *table) {
    double largest = 1 / LARGEST, least = LARGEST;
    bool is_usable = table->type == SHOAL_FLOAT32;
    for (int64_t column = 0; column < table->columns; column++) {
        const shoal_profile *profile = &table->profile[column];
        const double spread = spread_of(profile), reach = reach_of(profile, 0);
        largest = fmax(largest, reach);
        if (spread > 0) {
            least = fmin(least, reach);
            is_usable &= spread > 1 / LARGEST && centre_of(table, profile) == 0;
        }
    }
    is_usable &= largest < LARGEST && (!table->is_sparse || largest <= WIDEST_RATIO * least);
    return is_usable ? largest : 0;
}

static shoal_status copy_sparse(shoal_arena *arena, const double *centre, const double *scale,
                                shoal_design *design) {
    shoal_rows *rows = &design->rows;
    TRY(shoal_table_hold(arena, design->table, rows));
    const int64_t first = rows->count ? rows->starts[0] : 0;
    const int64_t end = rows->count ? rows->starts[rows->count] : 0;
    float *values = SHOAL_NEW(arena, float, end);
    TRY(shoal_agree(arena->world));
    for (int64_t at = first; at < end; at++)
        values[at] = (float)((shoal_value_at(rows, at) - centre[rows->indices[at]]) *
                             scale[rows->indices[at]]);
    rows->values = values;
    rows->type = SHOAL_FLOAT32;
    return SHOAL_OK;
}

static shoal_status copy_dense(shoal_arena *arena, const double *centre, const double *scale,
                               shoal_design *design) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table *table = design->table;
    const int64_t columns = table->columns;
    float *values = SHOAL_NEW(arena, float, table->rows.local *columns);
    double *centred = SHOAL_NEW(scratch, double, columns);
    TRY(shoal_agree(arena->world));
    design->rows = (shoal_rows){
        .count = table->rows.local, .columns = columns, .type = SHOAL_FLOAT32, .values = values};
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        for (int64_t row = 0; row < block.count; row++, values += columns) {
            const shoal_rows one = shoal_rows_slice(&block, row, 1);
            SHOAL_KERNELS(rows)->widen(&one, centre, centred, columns);
            for (int64_t column = 0; column < columns; column++)
                values[column] = (float)(centred[column] * scale[column]);
        }
    }
    return shoal_agree(arena->world);
}

/* Holds each column within [-1, 1]. */
static shoal_status hold_rescaled(shoal_arena *arena, shoal_design *design) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table *table = design->table;
    double *centre = SHOAL_NEW(scratch, double, table->columns);
    double *scale = SHOAL_NEW(scratch, double, table->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < table->columns; column++) {
        const shoal_profile *profile = &table->profile[column];
        centre[column] = centre_of(table, profile);
        const double reach = reach_of(profile, centre[column]);
        char spare[SHOAL_NUMBER_BYTES];
        if (isinf(reach))
            shoal_fail(arena->world, "the range of column '%s' overflowed; rescale its values",
                       shoal_column_name(table->column, column, spare));
        scale[column] = design->per_unit[column] > 0 ? 1 / reach : 0;
        design->mean[column] =
            (shoal_design_origin(table, column) - centre[column]) * scale[column];
        design->factor[column] *= reach;
    }
    TRY(shoal_agree(arena->world));
    design->largest = 1;
    return (table->is_sparse ? copy_sparse : copy_dense)(arena, centre, scale, design);
}

static shoal_status normalise_weights(shoal_arena *arena, shoal_design *design) {
    const shoal_table *table = design->table;
    shoal_exact_sum sum = {0};
    for (int64_t row = 0; row < table->rows.local; row++)
        shoal_exact_add(&sum, table->weights[row] / (double)table->rows.global);
    design->mean_weight = shoal_exact_total(arena->world, &sum);
    design->weights = SHOAL_NEW(arena, float, table->rows.local);
    if (!(design->mean_weight > 0))
        shoal_fail(arena->world, "every row has a weight of 0");
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < table->rows.local; row++)
        design->weights[row] = (float)(table->weights[row] / design->mean_weight);
    return SHOAL_OK;
}

shoal_status shoal_design_new(shoal_arena *arena, const shoal_table *table, double l2,
                              shoal_design *design) {
    const int64_t columns = table->columns;
    *design = (shoal_design){.table = table,
                             .largest = largest_if_usable(table),
                             .mean = SHOAL_NEW(arena, double, columns),
                             .factor = SHOAL_NEW(arena, double, columns),
                             .per_unit = SHOAL_NEW(arena, double, columns),
                             .reach = SHOAL_NEW(arena, double, columns),
                             .variance = SHOAL_NEW(arena, double, columns),
                             .mean_weight = 1};
    TRY(shoal_agree(arena->world));
    if (table->weights)
        TRY(normalise_weights(arena, design));
    const double least_unit = sqrt(l2 / (double)table->rows.global) / sqrt(design->mean_weight);
    for (int64_t column = 0; column < columns; column++) {
        const double spread = spread_of(&table->profile[column]);
        const double per_unit = isnormal(spread) ? 1 / fmax(spread, least_unit) : 0;
        design->mean[column] = shoal_design_origin(table, column);
        design->factor[column] = design->per_unit[column] = per_unit;
        design->reach[column] = reach_of(&table->profile[column], design->mean[column]) * per_unit;
        design->variance[column] = (spread * per_unit) * (spread * per_unit);
    }
    return design->largest > 0 ? shoal_table_hold(arena, table, &design->rows)
                               : hold_rescaled(arena, design);
}
