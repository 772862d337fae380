#include "algorithms/scores/decision.h"

#include <stdlib.h>

const shoal_option shoal_decision_options[] = {
    {SHOAL_OPTION(shoal_decision, positive), .takes = "CLASS",
     .help = "the one that is looked for; by default the later in sorted order"},
    {SHOAL_OPTION(shoal_decision, threshold), .preset = "auto", .words = "auto", .range = "(0,1]",
     .help = "predict it from this probability up; auto takes the likelier class"},
    {0}};

static int64_t find_class(shoal_world *world, const shoal_labels *classes, const char *name) {
    char *end = NULL;
    const double number = strtod(name, &end);
    char spelled[SHOAL_NUMBER_BYTES];
    const int64_t exact = shoal_find_composed(world, classes, name);
    if (exact >= 0 || classes->kind == SHOAL_TEXT_LABELS || end == name || *end)
        return exact;
    shoal_spell_number(number, spelled); /* +1 and 1.0 are the class 1 */
    return shoal_find_label(classes, spelled);
}

int32_t shoal_positive_class(shoal_world *world, shoal_decision decision,
                             const shoal_labels *classes) {
    if (classes->count != 2 && (decision.positive || decision.threshold > 0))
        shoal_misuse(world, "--positive and --threshold need a model of two classes, not %" PRId64,
                     classes->count);
    if (classes->count != 2 || !decision.positive)
        return 1;
    const int64_t found = find_class(world, classes, decision.positive);
    if (found < 0)
        shoal_misuse(world, "--positive takes '%.60s' or '%.60s', not '%s'", classes->text[0],
                     classes->text[1], decision.positive);
    return found != 0;
}

void shoal_decide(shoal_world *world, shoal_decision decision, const shoal_labels *classes,
                  int64_t rows, shoal_prediction *prediction) {
    const int32_t positive = shoal_positive_class(world, decision, classes);
    if (decision.threshold > 0 && !prediction->probability)
        shoal_misuse(world, "--threshold needs probabilities, which this model does not give");
    else if (decision.threshold > 0 && !shoal_has_failed(world))
        for (int64_t row = 0; row < rows; row++)
            prediction->labels[row] =
                prediction->probability[2 * row + positive] >= decision.threshold ? positive
                                                                                  : !positive;
}
