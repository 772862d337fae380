#include "algorithms/logistic/hessians.h"

#include "algorithms/kernels/linear/products.h"
#include "algorithms/logistic/sample.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Beyond these, blocks would outweigh the table in time or in memory. */
enum { MOST_SPARSE_COLUMNS = 512, MOST_COLUMNS = 2048, MOST_TALL_COLUMNS = 4096, TALL_RATIO = 16 };
enum { MOST_CELLS = 1 << 23, FEW_CLASSES = 32 };

/* The share of the diagonal that is added to cover float32's rounding, and the least curvature. */
static const double DAMPING = 1e-6, FLATTEST = 1e-12;

/* Of a column's usual curvature. Little is left once a vast outlier that set its unit is fitted. */
static const double LEAST_SHARE = 1e-35;

typedef struct block {
    float *gram;     /* stride x stride, the upper triangle */
    float *factor;   /* Cholesky's, of the chosen part */
    int32_t *chosen; /* the columns that it is for */
    int order;       /* their number; -1 when there is no factor yet */
} block;

struct shoal_hessians {
    shoal_world *world;
    const shoal_objective *objective;
    shoal_sampler sampler;
    double *curvature; /* by output, over all rows */
    int64_t stride;
    int64_t in_use; /* blocks */
    block *blocks;  /* block b is on rank b mod the ranks */
    float *packed;
};

int64_t shoal_hessian_blocks(const shoal_table *table, int64_t outputs) {
    const int64_t columns = table->columns;
    const bool is_tall = table->rows.global >= TALL_RATIO * columns;
    const int64_t most_dense = is_tall ? MOST_TALL_COLUMNS : MOST_COLUMNS;
    if (columns > (table->is_sparse ? MOST_SPARSE_COLUMNS : most_dense))
        return 0;
    const bool has_room =
        outputs * columns * columns <= MOST_CELLS && outputs <= shoal_max(FEW_CLASSES, columns);
    return has_room ? outputs : 1;
}

shoal_status shoal_hessians_new(shoal_arena *arena, const shoal_objective *objective, uint64_t seed,
                                shoal_hessians **hessians) {
    shoal_world *world = arena->world;
    const int64_t width = objective->width;
    shoal_hessians *self = *hessians = SHOAL_NEW(arena, shoal_hessians, 1);
    block *blocks = SHOAL_NEW(arena, block, objective->curved);
    TRY(shoal_agree(world));
    *self = (shoal_hessians){.world = world,
                             .objective = objective,
                             .curvature = SHOAL_NEW(arena, double, objective->outputs),
                             .stride = shoal_tile_stride(width, SHOAL_FLOAT32),
                             .blocks = blocks,
                             .packed = SHOAL_NEW(arena, float, width)};
    for (int64_t b = world->rank; b < objective->curved; b += world->size)
        blocks[b] = (block){.gram = SHOAL_NEW(arena, float, self->stride * self->stride),
                            .factor = SHOAL_NEW(arena, float, width *width),
                            .chosen = SHOAL_NEW(arena, int32_t, width)};
    TRY(shoal_agree(world));
    return objective->curved ? shoal_sampler_new(arena, objective->design, seed, &self->sampler)
                             : SHOAL_OK;
}

double shoal_hessians_cost(const shoal_hessians *self) {
    const shoal_objective *objective = self->objective;
    const double width = (double)objective->width;
    const double rows = (double)objective->design->table->rows.global;
    const double each = width * (fmin((double)self->sampler.size, rows) + width);
    return (double)objective->curved * each / (4 * rows * (double)(objective->outputs + 8));
}

shoal_status shoal_hessians_estimate(shoal_hessians *self, bool is_start) {
    const shoal_objective *objective = self->objective;
    const int ranks = self->world->size;
    for (int64_t output = 0; output < objective->outputs; output++)
        self->curvature[output] = fmax(objective->total_curvature[output], FLATTEST);
    self->in_use = is_start ? shoal_min(1, objective->curved) : objective->curved;
    for (int64_t b = 0; b < self->in_use; b++)
        self->blocks[b].order = -1;
    for (int64_t first = 0; first < self->in_use; first += ranks) {
        const int64_t own = first + self->world->rank;
        TRY(shoal_sample_grams(&self->sampler,
                               objective->curvatures + first * objective->design->rows.count,
                               (int)shoal_min(ranks, self->in_use - first),
                               own < self->in_use ? self->blocks[own].gram : NULL));
    }
    return SHOAL_OK;
}

double shoal_hessians_diagonal(const shoal_hessians *self, int64_t output, int64_t column) {
    const shoal_objective *objective = self->objective;
    const double variance = column + 1 < objective->width ? objective->design->variance[column] : 1;
    return self->curvature[output] * (variance > 0 ? variance : 1) + objective->l2[column];
}

/* Gives whether the factor is for other columns than these. */
static bool choose(block *part, const bool *is_free, int64_t width) {
    int order = 0;
    bool differs = false;
    for (int32_t column = 0; column < width; column++)
        if (!is_free || is_free[column]) {
            differs |= part->chosen[order] != column;
            part->chosen[order++] = column;
        }
    differs |= order != part->order;
    part->order = order;
    return differs;
}

/* The damping rises until the matrix is positive definite, as it is once its diagonal dominates. */
static void factorise(const shoal_hessians *self, block *part, int64_t output) {
    const int order = part->order;
    int info = 1;
    for (int attempt = 0; info > 0 && attempt < 12; attempt++) {
        const double damping = DAMPING * pow(10, attempt);
        for (int i = 0; i < order; i++) {
            const int32_t column = part->chosen[i];
            const float *from = part->gram + column * self->stride;
            float *to = part->factor + i * order;
            for (int j = i + 1; j < order; j++)
                to[j] = from[part->chosen[j]];
            const double own = (double)from[column], l2 = self->objective->l2[column];
            const double usual = shoal_hessians_diagonal(self, output, column);
            to[i] = (float)(own > 0 ? own * (1 + damping) + l2 +
                                          (self->objective->has_outliers ? LEAST_SHARE : FLATTEST) *
                                              usual
                                    : usual);
        }
        info = LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'L', order, part->factor, order);
    }
}

static void solve_output(shoal_hessians *self, int64_t output, const bool *is_free,
                         double *vector) {
    const int64_t b = output % self->in_use;
    block *part = &self->blocks[b];
    if (choose(part, is_free, self->objective->width))
        factorise(self, part, b);
    const int order = part->order;
    for (int i = 0; i < order; i++)
        self->packed[i] = (float)vector[part->chosen[i]];
    for (int turn = 0; turn < 2; turn++)
        cblas_strsv(CblasColMajor, CblasLower, turn ? CblasTrans : CblasNoTrans, CblasNonUnit,
                    order, part->factor, order, self->packed, 1);
    /* The first block, standing in for the rest, is scaled to each one's curvature. */
    const double scale =
        self->in_use < self->objective->curved ? self->curvature[0] / self->curvature[output] : 1;
    for (int i = 0; i < order; i++)
        vector[part->chosen[i]] = (double)self->packed[i] * scale;
}

void shoal_hessians_solve(shoal_hessians *self, const bool *is_free, double *vector) {
    const int64_t outputs = self->objective->outputs, width = self->objective->width;
    for (int64_t output = 0; output < outputs; output++) {
        double *own = vector + output * width;
        if (!self->in_use)
            for (int64_t column = 0; column < width; column++)
                own[column] /= shoal_hessians_diagonal(self, output, column);
        else if (output % self->in_use % self->world->size == self->world->rank)
            solve_output(self, output, is_free ? is_free + output * width : NULL, own);
        else
            memset(own, 0, (size_t)width * sizeof *own);
    }
    if (self->in_use) /* each value's bits come from one rank */
        shoal_allreduce(self->world, vector, outputs * width, SHOAL_UINT64, SHOAL_OR);
}
