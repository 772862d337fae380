/* A row's silhouette (Rousseeuw 1987) is (b - a) / max(a, b), where a is its mean distance to the
 * rest of its cluster and b is the least such mean for another. It is 0 for a row that is alone.
 * A sample of rows, the probes, is scored against evenly spaced members of every cluster, so small
 * clusters are not missed. A small table is taken whole. Members stay on their ranks. */
#include "algorithms/clusters/silhouette.h"

#include "algorithms/clusters/excerpt.h"
#include "algorithms/distances/probes.h"
#include "mpi/random.h"

#include <math.h>
#include <string.h>

enum { WHOLE_TABLE = 512, PROBE_COUNT = 256, ALL_MEMBERS = 1024, LEAST_MEMBERS = 16 };

typedef struct pick {
    int64_t row; /* global */
    int64_t cluster;
    double weight;
} pick;

typedef struct sample {
    int64_t count;
    pick *picks;
    shoal_rows rows;
} sample;

static shoal_status copy_picks(shoal_arena *arena, const shoal_table *table, sample *own) {
    int64_t *rows = SHOAL_NEW(arena, int64_t, own->count);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < own->count; i++)
        rows[i] = own->picks[i].row;
    return shoal_excerpt_rows(arena, table, rows, own->count, &own->rows);
}

/* Takes every steps[c]-th row of cluster c, counting only rows with weight. */
static shoal_status pick_members(shoal_arena *arena, const shoal_table *table,
                                 const int32_t *labels, int64_t clusters, sample *members) {
    const int64_t each = table->rows.global <= WHOLE_TABLE
                             ? WHOLE_TABLE
                             : shoal_max(LEAST_MEMBERS, ALL_MEMBERS / clusters);
    int64_t *steps = SHOAL_NEW(arena, int64_t, clusters);
    int64_t *waits = SHOAL_NEW(arena, int64_t, clusters);
    *members =
        (sample){.picks = SHOAL_NEW(arena, pick, shoal_min(table->rows.local, each * clusters))};
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < table->rows.local; row++)
        steps[labels[row]] += shoal_weight(table, row) > 0;
    memcpy(waits, steps, (size_t)clusters * sizeof *steps);
    shoal_totals_before(arena->world, waits, clusters);
    SHOAL_ALLREDUCE(arena->world, steps, clusters, SHOAL_ADD);
    for (int64_t cluster = 0; cluster < clusters; cluster++) {
        steps[cluster] = shoal_max(1, shoal_pieces(steps[cluster], each));
        waits[cluster] = steps[cluster] - waits[cluster] % steps[cluster];
    }
    for (int64_t row = 0; row < table->rows.local; row++)
        if (shoal_weight(table, row) > 0 && --waits[labels[row]] == 0) {
            waits[labels[row]] = steps[labels[row]];
            members->picks[members->count++] =
                (pick){table->rows.first + row, labels[row], shoal_weight(table, row)};
        }
    return copy_picks(arena, table, members);
}

/* One row from each equal stretch of the table, for every rank. */
static shoal_status pick_probes(shoal_arena *arena, const shoal_table *table, const int32_t *labels,
                                sample *probes) {
    const int64_t rows = table->rows.global, count = rows <= WHOLE_TABLE ? rows : PROBE_COUNT;
    pick picks[WHOLE_TABLE];
    sample own = {.picks = picks};
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_ALGORITHM, 0);
    for (int64_t i = 0; i < count; i++) {
        const int64_t first = i * rows / count, end = (i + 1) * rows / count;
        const int64_t row = first + shoal_random_below(&random, end - first) - table->rows.first;
        if (row >= 0 && row < table->rows.local && shoal_weight(table, row) > 0)
            picks[own.count++] =
                (pick){table->rows.first + row, labels[row], shoal_weight(table, row)};
    }
    TRY(copy_picks(arena, table, &own));
    shoal_parcel all;
    TRY(shoal_concatenate(arena, picks, own.count, sizeof *picks, &all));
    *probes = (sample){.count = all.count, .picks = all.items};
    return shoal_unite_excerpts(arena, &own.rows, &probes->rows);
}

/* For each probe, the members' weighted distances and then their weights. */
enum { TERMS = 2 * SHOAL_PROBES };

typedef struct tally {
    int64_t clusters;
    double *terms;    /* member x TERMS */
    double *greatest; /* cluster x TERMS, as is the next */
    int64_t *shares;  /* of the greatest term: integers add up alike on any number of ranks */
} tally;

static void add_up(shoal_world *world, const sample *members, const tally *sums) {
    const int64_t size = sums->clusters * TERMS;
    for (int64_t at = 0; at < size; at++) {
        sums->greatest[at] = 0x1p-960;
        sums->shares[at] = 0;
    }
    for (int64_t i = 0; i < members->count; i++) {
        double *restrict greatest = sums->greatest + members->picks[i].cluster * TERMS;
        const double *restrict terms = sums->terms + i * TERMS;
        for (int term = 0; term < TERMS; term++)
            greatest[term] = terms[term] > greatest[term] ? terms[term] : greatest[term];
    }
    SHOAL_ALLREDUCE(world, sums->greatest, size, SHOAL_GREATEST);
    for (int64_t i = 0; i < members->count; i++)
        for (int64_t term = 0, at = members->picks[i].cluster * TERMS; term < TERMS; term++, at++)
            sums->shares[at] +=
                (int64_t)(sums->terms[i * TERMS + term] / sums->greatest[at] * 0x1p50);
    SHOAL_ALLREDUCE(world, sums->shares, size, SHOAL_ADD);
}

/* NaN if there is no other cluster. */
static double silhouette_of(const tally *sums, int64_t probe, int64_t own_cluster) {
    double own = NAN, other = NAN;
    for (int64_t cluster = 0; cluster < sums->clusters; cluster++) {
        const int64_t distances = cluster * TERMS + probe, weights = distances + SHOAL_PROBES;
        if (sums->shares[weights] == 0)
            continue;
        const double mean = (double)sums->shares[distances] / (double)sums->shares[weights] *
                            (sums->greatest[distances] / sums->greatest[weights]);
        if (cluster == own_cluster)
            own = mean;
        else
            other = fmin(other, mean);
    }
    if (isnan(other))
        return other;
    return isnan(own) || own == other ? 0 : (other - own) / fmax(own, other);
}

static void measure_members(const shoal_probes *panel, const pick *probes, const sample *members,
                            double *terms) {
    for (int64_t i = 0; i < members->count; i++, terms += TERMS) {
        shoal_probe(panel, &members->rows, i, terms);
        for (int64_t probe = 0; probe < SHOAL_PROBES; probe++) {
            const bool counts =
                probe < panel->points.count && probes[probe].row != members->picks[i].row;
            const double weight = counts ? members->picks[i].weight : 0;
            terms[probe] = weight * sqrt(terms[probe] < 1e300 ? fabs(terms[probe]) : 1e300);
            terms[SHOAL_PROBES + probe] = weight;
        }
    }
}

shoal_status shoal_score_silhouette(const shoal_table *table, const int32_t *labels,
                                    int64_t clusters, shoal_record *scores) {
    shoal_world *world = scores->arena->world;
    SHOAL_SCRATCH(scratch, world);
    sample members, probes;
    TRY(pick_members(scratch, table, labels, clusters, &members));
    TRY(pick_probes(scratch, table, labels, &probes));
    shoal_probes panel = shoal_new_probes(scratch, &probes.rows);
    const tally sums = {clusters, SHOAL_NEW(scratch, double, members.count *TERMS),
                        SHOAL_NEW(scratch, double, clusters *TERMS),
                        SHOAL_NEW(scratch, int64_t, clusters * TERMS)};
    TRY(shoal_agree(world));
    double total = 0, weight = 0;
    for (int64_t first = 0; first < probes.count; first += SHOAL_PROBES) {
        const int64_t count = shoal_min(SHOAL_PROBES, probes.count - first);
        const pick *picks = probes.picks + first;
        int64_t rows[SHOAL_PROBES];
        for (int64_t i = 0; i < SHOAL_PROBES; i++)
            rows[i] = first + i;
        shoal_set_probes(&panel, rows, count);
        measure_members(&panel, picks, &members, sums.terms);
        add_up(world, &members, &sums);
        for (int64_t i = 0; i < count; i++) {
            total += picks[i].weight * silhouette_of(&sums, i, picks[i].cluster);
            weight += picks[i].weight;
        }
    }
    if (isfinite(total / weight))
        shoal_record_add(scores, "silhouette", total / weight);
    return shoal_agree(world);
}
