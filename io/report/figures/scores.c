/* How predictions compare with the truth. */
#include "io/report/figures/general.h"
#include "io/saved/describe.h"
#include "io/saved/json.h"

#include <math.h>

enum { MOST_CONFUSED = 40, MOST_RANKED = 20 };

static const char *class_name(const shoal_subject *subject, const shoal_column *target,
                              int64_t label) {
    return shoal_fit_text(subject->arena, target->categories.text[label], SHOAL_FONT, 240);
}

static void draw_confusion(const shoal_subject *subject, const shoal_scores *scores,
                           const shoal_column *target, const char *rows) {
    const int64_t classes = scores->classes, shown = shoal_min(classes, MOST_CONFUSED);
    double *sizes = SHOAL_NEW(subject->arena, double, classes);
    if (!sizes)
        return;
    double total = 0;
    for (int64_t at = 0; at < classes * classes; at++) {
        sizes[at / classes] += (double)scores->confusion[at];
        total += (double)scores->confusion[at];
    }
    int64_t order[MOST_CONFUSED];
    const char *names[MOST_CONFUSED];
    shoal_find_strongest(sizes, classes, shown, order);
    for (int64_t at = 0; at < shown; at++) {
        order[at] = shown == classes ? at : order[at];
        names[at] = target->categories.text[order[at]];
    }
    double counts[MOST_CONFUSED * MOST_CONFUSED], shares[MOST_CONFUSED * MOST_CONFUSED];
    for (int64_t at = 0; at < shown * shown; at++) {
        const int64_t truth = order[at / shown], guess = order[at % shown];
        counts[at] = (double)scores->confusion[truth * classes + guess];
        shares[at] = counts[at] / sizes[truth];
    }
    const char *which =
        shown < classes
            ? shoal_format(subject->arena, ", for the %" PRId64 " commonest of %" PRId64 " classes",
                           shown, classes)
            : "";
    shoal_draw_heatmap(shoal_begin_figure(subject->page, "confusion", "Confusion matrix",
                                          shoal_format(subject->arena, "Counts of %.0f %s%s.",
                                                       total, rows, which)),
                       &(shoal_heatmap){shown, shown, shares, names, names, "true class",
                                        "predicted class", "share of the true class", 0, 1,
                                        .printed = counts, .is_pale = true});
    shoal_end_figure(subject->page);
}

/* Of two classes, the earlier one's curve is the later one's reflected. */
static shoal_line line_of_positive(const shoal_subject *subject, const shoal_column *target,
                                   const shoal_roc *later, shoal_roc *earlier) {
    const char *positive = subject->model ? subject->model->decision.positive
                                          : shoal_get_text(subject->run, "positive");
    const bool is_earlier =
        positive && shoal_find_composed(subject->arena->world, &target->categories, positive) == 0;
    for (int at = 0; at < SHOAL_ROC_POINTS; at++) {
        earlier->false_positive[at] = 1 - later->true_positive[at];
        earlier->true_positive[at] = 1 - later->false_positive[at];
    }
    const shoal_roc *roc = is_earlier ? earlier : later;
    return (shoal_line){class_name(subject, target, !is_earlier), SHOAL_ROC_POINTS,
                        roc->false_positive, .y = roc->true_positive};
}

static void draw_roc(const shoal_subject *subject, const shoal_scores *scores,
                     const shoal_column *target, const char *rows) {
    shoal_line *lines = SHOAL_NEW(subject->arena, shoal_line, scores->curves + 1);
    if (!lines)
        return;
    const int64_t classes = target->categories.count;
    int64_t count = 0;
    shoal_roc reflected;
    if (classes == 2)
        lines[count++] = line_of_positive(subject, target, scores->roc, &reflected);
    for (int64_t curve = 0; classes > 2 && curve < scores->curves; curve++) {
        const shoal_roc *roc = &scores->roc[curve];
        if (roc->true_positive[SHOAL_ROC_POINTS - 1] > 0)
            lines[count++] = (shoal_line){scores->curves == 1 ? "mean over the classes"
                                                              : class_name(subject, target, curve),
                                          SHOAL_ROC_POINTS,
                                          roc->false_positive,
                                          roc->true_positive,
                                          .colour = shoal_class_colour(curve % SHOAL_CLASS_COLOURS),
                                          .is_dashed = curve >= SHOAL_CLASS_COLOURS};
    }
    static const double ends[] = {0, 1};
    lines[count++] = (shoal_line){"chance", 2, ends, ends, .colour = 0xaaaaaa, .is_dashed = true};
    const double auc = shoal_record_last(&scores->record, "auc");
    const char *caption = shoal_format(
        subject->arena,
        classes > 2 ? "On %s, each class against the rest. The mean area under the curve is %s."
                    : "On %s. The area under the curve is %s.",
        rows, shoal_brief_number(subject->arena, auc));
    shoal_draw_lines(shoal_begin_figure(subject->page, "roc", "ROC curve", caption),
                     &(shoal_lines){{.label = "false positive rate"},
                                    {.label = "true positive rate"},
                                    count,
                                    lines,
                                    .is_square = true});
    shoal_end_figure(subject->page);
}

static bool has_three_values(const double *values, int64_t count) {
    double second = values[0];
    for (int64_t at = 1; at < count; at++) {
        second = second == values[0] ? values[at] : second;
        if (values[at] != values[0] && values[at] != second)
            return true;
    }
    return false;
}

static void draw_errors(const shoal_subject *subject, const shoal_scores *scores,
                        const shoal_column *target, const char *rows) {
    shoal_arena *arena = subject->arena;
    const int64_t count = scores->sample_count;
    double *residuals = SHOAL_NEW(arena, double, count);
    bool are_only_signs = shoal_record_find(&scores->record, "sign_accuracy");
    for (int64_t at = 0; at < count; at++)
        are_only_signs &= fabs(scores->sample_actual[at]) == 1;
    if (!residuals || are_only_signs) /* a rating's distance from a sign is no error */
        return;
    for (int64_t at = 0; at < count; at++)
        residuals[at] = scores->sample_actual[at] - scores->sample_predicted[at];
    const char *name = target->name ? target->name : "value";
    const shoal_chart_axis predicted = {.label = shoal_format(arena, "predicted %s", name)};
    const char *caption = shoal_format(
        arena, "%" PRId64 " of the %s. Perfect predictions lie on the dashed line.", count, rows);
    shoal_draw_scatter(
        shoal_begin_figure(subject->page, "predicted", "Predicted against actual", caption),
        &(shoal_scatter){{.label = shoal_format(arena, "actual %s", name)},
                         predicted,
                         count,
                         scores->sample_actual,
                         scores->sample_predicted,
                         .has_diagonal = true});
    shoal_end_figure(subject->page);
    /* Residuals from two values, such as liked and disliked, are two lines whatever the model. */
    if (!has_three_values(scores->sample_actual, count))
        return;
    shoal_draw_scatter(
        shoal_begin_figure(
            subject->page, "residuals", "Residuals",
            "The same rows. A curve or a funnel is a pattern that the model missed."),
        &(shoal_scatter){predicted,
                         {.label = "actual − predicted"},
                         count,
                         scores->sample_predicted,
                         residuals,
                         .has_zero_line = true});
    shoal_end_figure(subject->page);
}

static void draw_importance(const shoal_subject *subject, const shoal_scores *scores,
                            const shoal_column *target) {
    const int64_t count = scores->importance_count;
    double *means = SHOAL_NEW(subject->arena, double, 2 * count);
    const char **names = SHOAL_NEW(subject->arena, const char *, count);
    if (!means || !names)
        return;
    for (int64_t at = 0; at < count; at++) {
        names[at] = scores->importance[at].column;
        means[at] = scores->importance[at].mean;
        means[count + at] = scores->importance[at].deviation;
    }
    shoal_draw_bars(
        shoal_begin_figure(subject->page, "permutation-importance", "Permutation importance",
                           "The columns whose shuffling matters most, with one deviation."),
        &(shoal_bars){target->categories.count ? "fall in accuracy" : "fall in r2", count, names,
                      means, means + count, .strongest = MOST_RANKED});
    shoal_end_figure(subject->page);
}

static void list_classes(const shoal_subject *subject, const shoal_scores *scores,
                         const shoal_column *target) {
    json_t *rows = shoal_describe_classes(&target->categories, scores->by_class);
    shoal_add_table(subject->page, "classes", "Scores by class", rows);
    json_decref(rows);
}

void shoal_draw_scores(const shoal_subject *subject, const shoal_scores *scores,
                       const shoal_column *target, const char *rows) {
    if (scores->by_class)
        list_classes(subject, scores, target);
    if (scores->confusion)
        draw_confusion(subject, scores, target, rows);
    if (scores->curves)
        draw_roc(subject, scores, target, rows);
    if (scores->sample_count)
        draw_errors(subject, scores, target, rows);
    if (scores->importance_count)
        draw_importance(subject, scores, target);
}
