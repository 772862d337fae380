#include "algorithms/kernels/bayes/bayes.h"

#include "algorithms/kernels/row_parts.h"

enum { BYTES_AHEAD = 4096, VALUES_AHEAD = 32 };

KERNEL_INLINE longs add_vector(doubles x, double weight, const shoal_class_sums *sums, int64_t at) {
    const doubles zero = {0};
    const longs is_there = x == x; /* NOLINT(misc-redundant-expression) */
    if (sums->takes_signs)
        x = choose_doubles(x > 0, repeat_double(1), zero);
    const doubles before = load_doubles(sums->weight + at);
    const doubles pivot = choose_doubles(before == 0, x, load_doubles(sums->pivot + at));
    const doubles offset = choose_doubles(is_there, x - pivot, zero);
    store_doubles(sums->pivot + at, pivot);
    store_doubles(sums->weight + at,
                  before + choose_doubles(is_there, repeat_double(weight), zero));
    store_doubles(sums->sum + at, load_doubles(sums->sum + at) + weight * offset);
    store_doubles(sums->squares + at, load_doubles(sums->squares + at) + weight * offset * offset);
    return x < 0;
}

KERNEL_INLINE doubles load_values(const shoal_rows *rows, shoal_type type, int64_t at) {
    __builtin_prefetch((const char *)rows->values + (size_t)at * shoal_type_bytes(type) +
                       BYTES_AHEAD);
    return load_part(rows->values, type, at);
}

/* A row's last vector runs on into the next row, whose values then land in the padding. */
KERNEL_INLINE bool add_as(shoal_type type, shoal_rows rows, const int32_t *labels,
                          const double *weights, shoal_class_sums sums) {
    const int64_t cells = rows.count * rows.columns;
    longs is_negative = {0};
    for (int64_t row = 0; row < rows.count; row++)
        for (int64_t column = 0; column < rows.columns; column += DOUBLE_LANES) {
            const int64_t at = row * rows.columns + column;
            doubles x = {0};
            if (at + DOUBLE_LANES <= cells)
                x = load_values(&rows, type, at);
            else
                for (int64_t lane = 0; at + lane < cells; lane++)
                    x[lane] = shoal_value_at(&rows, at + lane);
            is_negative |= add_vector(x, weights ? weights[row] : 1, &sums,
                                      labels[row] * sums.stride + column);
        }
    int64_t any = 0;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        any |= is_negative[lane];
    return any;
}

static bool add(const shoal_rows *rows, const int32_t *labels, const double *weights,
                const shoal_class_sums *sums) {
    return rows->type == SHOAL_FLOAT32 ? add_as(SHOAL_FLOAT32, *rows, labels, weights, *sums)
                                       : add_as(SHOAL_FLOAT64, *rows, labels, weights, *sums);
}

static void score(const double *rows, int64_t count, const shoal_class_terms *terms,
                  double *scores) {
    const doubles zero = {0};
    for (int64_t row = 0; row < count; row++)
        for (int64_t label = 0; label < terms->classes; label++) {
            doubles sum = zero;
            for (int64_t column = 0; column < terms->stride; column += DOUBLE_LANES) {
                const int64_t at = label * terms->stride + column;
                const doubles x = load_doubles(rows + row * terms->stride + column);
                const doubles z =
                    (x - load_doubles(terms->centre + at)) * load_doubles(terms->scale + at);
                const doubles term =
                    load_doubles(terms->constant + at) + load_doubles(terms->slope + at) * x +
                    choose_doubles(x > 0, load_doubles(terms->step + at), zero) - z * z;
                sum += choose_doubles(x == x, term, zero); /* NOLINT(misc-redundant-expression) */
            }
            for (int lane = 0; lane < DOUBLE_LANES; lane++)
                scores[row * terms->classes + label] += sum[lane];
        }
}

/* Scores `vectors` of classes from `label`. Lanes past the last class take the next column's
 * slopes, and are dropped. */
KERNEL_INLINE void score_some_counts(shoal_rows rows, shoal_count_terms terms, int64_t label,
                                     int64_t vectors, double *scores) {
    const int64_t last = shoal_row_start(&rows, rows.count) - 1;
    for (int64_t row = 0; row < rows.count; row++, scores += terms.classes) {
        const int64_t start = shoal_row_start(&rows, row), end = shoal_row_start(&rows, row + 1);
        doubles sums[2] = {0};
        for (int64_t at = rows.starts ? start : start + terms.first; at < end; at++) {
            const int64_t column = rows.starts ? rows.indices[at] : at - start;
            const int64_t later =
                rows.starts ? rows.indices[shoal_min(at + VALUES_AHEAD, last)] : column;
            const double x = shoal_value_at(&rows, at);
            if (column < terms.first || !(x > 0))
                continue;
            const double amount = terms.kinds[column] == terms.counts_once ? 1 : x;
            const double *slopes = terms.slopes + (column - terms.first) * terms.classes + label;
            UNROLLED
            for (int64_t v = 0; v < vectors; v++) {
                __builtin_prefetch(slopes + (later - column) * terms.classes + v * DOUBLE_LANES);
                sums[v] += amount * load_doubles(slopes + v * DOUBLE_LANES);
            }
        }
        double lanes[2 * DOUBLE_LANES];
        store_doubles(lanes, sums[0]);
        store_doubles(lanes + DOUBLE_LANES, sums[1]);
        for (int64_t lane = 0; lane < shoal_min(2 * DOUBLE_LANES, terms.classes - label); lane++)
            scores[label + lane] += lanes[lane];
    }
}

static void score_counts(const shoal_rows *rows, const shoal_count_terms *terms, double *scores) {
    for (int64_t label = 0; label < terms->classes; label += 2 * DOUBLE_LANES)
        if (label + DOUBLE_LANES < terms->classes)
            score_some_counts(*rows, *terms, label, 2, scores);
        else
            score_some_counts(*rows, *terms, label, 1, scores);
}

KERNEL_INLINE shoal_stored_survey survey_as(shoal_type type, shoal_rows rows) {
    const double rounder = 0x1p52; /* adding it rounds a small number to a whole one */
    int64_t has_other = 0, has_large = 0, has_odd = 0;
    rows.type = type;
    for (int64_t at = rows.starts[0], end = rows.starts[rows.count]; at < end; at++) {
        const double x = shoal_value_at(&rows, at);
        has_other |= x != 1;
        has_large |= !((x >= 0) & (x <= 1));
        has_odd |= !((x >= 0) & (x <= 0x1p20) & (x + rounder - rounder == x));
    }
    return (shoal_stored_survey){!has_other, !has_large, !has_odd};
}

static shoal_stored_survey survey(const shoal_rows *rows) {
    return rows->type == SHOAL_FLOAT32 ? survey_as(SHOAL_FLOAT32, *rows)
                                       : survey_as(SHOAL_FLOAT64, *rows);
}

SHOAL_DEFINE_KERNELS(bayes) = {
    .survey = survey, .add = add, .score = score, .score_counts = score_counts};
