/* The part of plan.h that fits a plan to what the cells turn out to hold. */
#include "io/text/plan/plan.h"

bool shoal_has_stray_words(shoal_tally tally, int64_t rows) {
    return tally.of[SHOAL_WORD] > 0 && 20 * tally.of[SHOAL_WORD] < rows - tally.of[SHOAL_GAP];
}

static int64_t cells_among_numbers(const shoal_plan *plan, const shoal_tally *tallies,
                                   shoal_meaning meaning) {
    int64_t cells = 0;
    for (int64_t i = 0; i < plan->field_count; i++)
        cells += plan->fields[i].kind == SHOAL_NUMBER_FIELD ? tallies[i].of[meaning] : 0;
    return cells;
}

/* A file has one order of day and month. Once it is set, no date is tallied by its order. */
static bool revise_dates(shoal_plan *plan, const shoal_tally *tallies) {
    const int64_t day_first = cells_among_numbers(plan, tallies, SHOAL_DAY_FIRST_DATE);
    const int64_t month_first = cells_among_numbers(plan, tallies, SHOAL_MONTH_FIRST_DATE);
    if (day_first + month_first == 0)
        return false;
    plan->spelling.dates = day_first >= month_first ? SHOAL_DAY_FIRST : SHOAL_MONTH_FIRST;
    return true;
}

/* A currency may stand beside bare numbers, but 5 beside 5% could be either 5 or 0.05. Cells that
 * are all like (5) are more likely codes than debts, unless they are known to be numbers. */
static bool has_unclear_amounts(shoal_tally tally, int64_t rows, bool is_inferred) {
    const uint64_t named = tally.symbols & ~shoal_symbol_bit(SHOAL_BRACKETED);
    const bool has_bare_numbers =
        tally.of[SHOAL_AMOUNT] + tally.of[SHOAL_WORD] + tally.of[SHOAL_GAP] < rows;
    if (named & shoal_symbol_bit(SHOAL_PERCENTAGE))
        return has_bare_numbers || tally.symbols != shoal_symbol_bit(SHOAL_PERCENTAGE);
    return named ? __builtin_popcountll(named) > 1
                 : is_inferred && tally.symbols && !has_bare_numbers;
}

bool shoal_revise_plan(shoal_plan *plan, const shoal_tally *tallies, int64_t rows) {
    bool has_new_kind = false;
    bool has_new_columns = false;
    for (int64_t i = 0; i < plan->field_count; i++) {
        shoal_text_field *field = &plan->fields[i];
        shoal_tally tally = tallies[i];
        if ((field->is_inferred || field->kind == SHOAL_NUMBER_FIELD) &&
            has_unclear_amounts(tally, rows, field->is_inferred)) {
            field->has_unclear_amounts = has_new_kind = true;
            tally.of[SHOAL_WORD] += tally.of[SHOAL_AMOUNT];
        }
        if (!field->is_inferred)
            continue;
        const bool has_categories = tally.of[SHOAL_WORD] && !shoal_has_stray_words(tally, rows);
        const shoal_field_kind kind = has_categories ? SHOAL_CATEGORY_FIELD : SHOAL_NUMBER_FIELD;
        const bool is_left_out = field->is_unnamed && tally.of[SHOAL_GAP] == rows;
        has_new_kind |= kind != field->kind;
        has_new_columns |= is_left_out != field->is_left_out;
        field->kind = kind;
        field->is_left_out = is_left_out;
    }
    if (has_new_columns)
        shoal_list_sources(plan);
    return revise_dates(plan, tallies) || has_new_kind || has_new_columns;
}
