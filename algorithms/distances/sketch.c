#include "algorithms/distances/sketch.h"

#include "algorithms/kernels/columns/rows.h"
#include "algorithms/linear/tile.h"
#include "mpi/random.h"

#include <cblas.h>
#include <string.h>

enum {
    TYPICAL_ROWS = 15,
    FEW_DIRECTIONS = 32,
    MANY_DIRECTIONS = 128,
    LEAST_SHORTENED_COLUMNS = 224,
    SAMPLED_TILES = 16,
    POWER_STEPS = 3,
};

const double *shoal_typical_row(shoal_arena *arena, const shoal_rows *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t count = shoal_min(points->count, TYPICAL_ROWS), columns = points->columns;
    double *some = SHOAL_NEW(scratch, double, count *columns);
    if (!some)
        return NULL;
    for (int64_t i = 0; i < count; i++) {
        const shoal_rows row = shoal_rows_slice(points, i * points->count / count, 1);
        SHOAL_KERNELS(rows)->widen(&row, NULL, some + i * columns, columns);
    }
    return shoal_median_row(arena, some, count, columns);
}

static void load_row(shoal_sketcher *self, const shoal_rows *rows, int64_t row, int64_t place) {
    const shoal_rows one = shoal_rows_slice(rows, row, 1);
    float *centred = (float *)self->tile.values + place * self->tile.stride;
    SHOAL_KERNELS(rows)->narrow(&one, self->origin, centred, self->tile.stride);
    const int64_t width = shoal_round_up(rows->columns, SHOAL_PANEL);
    double square = 0;
    for (int64_t at = 0; at < width; at += SHOAL_STRETCH) {
        const double length = (double)SHOAL_KERNELS(sift)->confine(
            centred + at, shoal_min(SHOAL_STRETCH, width - at));
        square += length * length;
    }
    self->lengths[place] = (float)sqrt(square);
}

static void load_sample(shoal_sketcher *self, const shoal_rows *points, int64_t tile) {
    self->tile.count = SHOAL_TILE_ROWS;
    for (int64_t i = 0; i < SHOAL_TILE_ROWS; i++)
        load_row(self, points,
                 (i * SAMPLED_TILES + tile) * points->count / SAMPLED_TILES / SHOAL_TILE_ROWS, i);
}

static void project(const shoal_sketcher *self) {
    const shoal_products_kernels *products = SHOAL_KERNELS(products);
    const int64_t width = products->width;
    memset(self->projected, 0, (size_t)(self->tile.count * self->directions) * sizeof(float));
    for (int64_t at = 0; at < self->tile.columns; at += SHOAL_STRETCH) {
        shoal_tile stretch = self->tile;
        stretch.values = (float *)stretch.values + at;
        stretch.columns = shoal_min(SHOAL_STRETCH, stretch.columns - at);
        for (int64_t first = 0; first < self->directions; first += width) {
            products->project(&stretch, self->basis + first * stretch.stride + at * width,
                              self->along);
            for (int64_t row = 0; row < stretch.count; row++)
                for (int64_t i = 0; i < width; i++)
                    self->projected[row * self->directions + first + i] +=
                        self->along[row * width + i];
        }
    }
}

/* Gram-Schmidt, twice over. A direction that adds nothing new becomes 0. */
static void set_basis(const shoal_sketcher *self, const float *images, double *vectors) {
    const int64_t width = SHOAL_KERNELS(products)->width;
    const int columns = (int)self->tile.columns;
    for (int i = 0; i < self->directions; i++) {
        const int64_t start = i / width * width * self->tile.stride + i % width;
        double *own = vectors + (int64_t)i * columns, shares[MANY_DIRECTIONS];
        for (int64_t at = 0; at < columns; at++)
            own[at] = (double)images[start + at * width];
        const double before = cblas_dnrm2(columns, own, 1);
        for (int pass = 0; i > 0 && pass < 2; pass++) {
            cblas_dgemv(CblasRowMajor, CblasNoTrans, i, columns, 1, vectors, columns, own, 1, 0,
                        shares, 1);
            cblas_dgemv(CblasRowMajor, CblasTrans, i, columns, -1, vectors, columns, shares, 1, 1,
                        own, 1);
        }
        const double after = cblas_dnrm2(columns, own, 1);
        cblas_dscal(columns, after > 1e-9 * before ? 1 / after : 0, own, 1);
        for (int64_t at = 0; at < columns; at++)
            self->basis[start + at * width] = (float)own[at];
    }
}

/* The first directions part far rows, so it is the later ones that must outweigh what is lost.
 * Otherwise this keeps only a few. `leeway` allows for directions that will still improve. */
static void judge_directions(shoal_sketcher *self, const shoal_rows *points, double leeway) {
    double lost = 0, later = 0;
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_ALGORITHM, 1);
    for (int64_t row = 0; row < SHOAL_TILE_ROWS; row++)
        load_row(self, points, shoal_random_below(&random, points->count), row);
    project(self);
    for (int64_t row = 0; row < SHOAL_TILE_ROWS; row++) {
        lost += (double)(self->lengths[row] * self->lengths[row]);
        for (int64_t i = 0; i < self->directions; i++) {
            const double part = (double)self->projected[row * self->directions + i];
            lost -= part * part;
            later += i < SHOAL_BOX_AXES / 2 ? 0 : part * part;
        }
    }
    self->least_remainder = sqrt(fmax(lost, 0) / SHOAL_TILE_ROWS) / 2;
    self->codes_projection = lost < leeway * later;
    self->directions = self->codes_projection ? MANY_DIRECTIONS : FEW_DIRECTIONS;
}

/* Subspace iteration on a sample. */
static void find_directions(shoal_world *world, shoal_sketcher *self, const shoal_rows *points) {
    SHOAL_SCRATCH(scratch, world);
    const shoal_products_kernels *products = SHOAL_KERNELS(products);
    const int64_t stride = self->tile.stride, size = self->directions * stride;
    float *images = SHOAL_NEW(scratch, float, size);
    double *vectors = SHOAL_NEW(scratch, double, self->directions * points->columns);
    if (shoal_has_failed(world))
        return;
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_ALGORITHM, 0);
    for (int64_t at = 0; at < size; at++)
        self->basis[at] = (float)(int32_t)shoal_random_32(&random) * 0x1p-40F;
    for (int step = 0; step < POWER_STEPS; step++) {
        memset(images, 0, (size_t)size * sizeof *images);
        for (int64_t tile = 0; tile < SAMPLED_TILES; tile++) {
            load_sample(self, points, tile);
            for (int64_t at = 0; at < self->directions * stride; at += products->width * stride)
                products->add_images(&self->tile, self->basis + at, self->along, images + at);
        }
        set_basis(self, images, vectors);
        if (self->directions == MANY_DIRECTIONS)
            judge_directions(self, points, POWER_STEPS - step);
    }
}

shoal_sketcher shoal_new_sketcher(shoal_arena *arena, const shoal_rows *points, bool projects) {
    const int64_t columns = points->columns;
    const int64_t directions = !projects                           ? 0
                               : columns < LEAST_SHORTENED_COLUMNS ? FEW_DIRECTIONS
                                                                   : MANY_DIRECTIONS;
    shoal_sketcher self = {.origin = shoal_typical_row(arena, points),
                           .directions = directions,
                           .tile = shoal_tile_new(arena, columns, SHOAL_FLOAT32),
                           .along =
                               SHOAL_NEW(arena, float, FEW_DIRECTIONS *(int64_t)SHOAL_TILE_ROWS),
                           .projected = SHOAL_NEW(arena, float, SHOAL_TILE_ROWS *directions)};
    self.basis = SHOAL_NEW(arena, float, directions *self.tile.stride);
    if (projects && !shoal_has_failed(arena->world))
        find_directions(arena->world, &self, points);
    self.coded_columns = self.codes_projection ? directions : columns;
    /* A float32 product with a unit vector, in which a term is rounded n times, is within n 2^-24
     * of the row's length. */
    const int64_t roundings = shoal_min(columns, SHOAL_STRETCH) + columns / SHOAL_STRETCH + 8;
    self.error = (sqrt((double)self.directions) * (double)roundings * 1.1 + 8) * 0x1p-24;
    return self;
}

/* Two rows' remainders differ by at least the difference g of their lengths. Rounding adds up to s
 * to that, and (g + s)^2 REMAINDER_SHARE^2 <= g^2 + 10 s^2. */
#define REMAINDER_SHARE 0.95

static void append_remainder(const shoal_sketcher *self, int64_t row) {
    float *projected = self->projected + row * MANY_DIRECTIONS;
    projected[MANY_DIRECTIONS - 1] = 0;
    const double length = (double)self->lengths[row];
    const double square =
        length * length - cblas_dsdot(MANY_DIRECTIONS, projected, 1, projected, 1);
    projected[MANY_DIRECTIONS - 1] =
        (float)(REMAINDER_SHARE * fmax(sqrt(fmax(square, 0)), self->least_remainder));
}

float shoal_sketch_radius(const shoal_sketcher *sketcher, float length, double square) {
    const double distance = sqrt(square), longest = (double)length + distance;
    double radius = distance + 2 * sketcher->error * longest + 0x1p-60;
    if (sketcher->codes_projection) {
        const double doubt = 2.2 * sketcher->error * longest * longest; /* in a squared remainder */
        const double slack = fmin(doubt / sketcher->least_remainder, 2 * sqrt(doubt)) +
                             0x1p-22 * sketcher->least_remainder;
        radius = sqrt(radius * radius + 10 * slack * slack);
    }
    return radius < 0x1p60 ? (float)radius : INFINITY;
}

int64_t shoal_sketch(shoal_sketcher *sketcher, const shoal_rows *rows, int64_t first,
                     const shoal_codes *codes) {
    const int64_t count = sketcher->tile.count = shoal_min(SHOAL_TILE_ROWS, rows->count - first);
    for (int64_t i = 0; i < count; i++)
        load_row(sketcher, rows, first + i, i);
    project(sketcher);
    for (int64_t i = 0; sketcher->codes_projection && i < count; i++)
        append_remainder(sketcher, i);
    const shoal_codes theirs = shoal_codes_from(*codes, first);
    if (sketcher->codes_projection)
        SHOAL_KERNELS(tiles)->encode(sketcher->projected, count, sketcher->directions, &theirs);
    else
        SHOAL_KERNELS(tiles)->encode(sketcher->tile.values, count, sketcher->tile.stride, &theirs);
    return count;
}
