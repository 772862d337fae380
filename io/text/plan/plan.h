/* What becomes of each of a file's columns. Kinds are guessed from the sample and then checked
 * against the whole file's tallies, which are the same on any number of ranks. All calls are
 * local. */
#pragma once

#include "io/text/records/layout.h"

typedef enum shoal_field_kind {
    SHOAL_NUMBER_FIELD,
    SHOAL_CATEGORY_FIELD,
    SHOAL_ID_FIELD,   /* categories with no gaps: "NA" is an id like any other */
    SHOAL_TEXT_FIELD, /* its words are counted */
    SHOAL_UNREAD_FIELD,
} shoal_field_kind;

typedef struct shoal_text_field {
    const char *name;
    const char *word_prefix; /* for text: what its columns are called before the colon */
    shoal_field_kind kind;
    bool is_inferred;
    bool looks_like_sentences; /* in the sample, which is why it is text */
    bool is_left_out;          /* of the features */
    bool is_kept;
    bool has_unclear_amounts; /* such as $5 and €5, which are then words */
    bool is_unnamed;          /* under a header; it is left out unless it holds something */
} shoal_text_field;

static inline bool shoal_has_categories(const shoal_text_field *field) {
    return field->kind == SHOAL_CATEGORY_FIELD || field->kind == SHOAL_ID_FIELD;
}

typedef struct shoal_kept_field {
    const char *name;
    int64_t field;
} shoal_kept_field;

typedef struct shoal_plan {
    shoal_spelling spelling;
    int64_t field_count;
    shoal_text_field *fields; /* the file's columns */
    int64_t target, weight;   /* a field, or -1 */
    int64_t kept_count;
    shoal_kept_field *kept;
    int64_t columns;  /* words aside */
    int64_t *sources; /* for each of the table's columns, its field */
    bool has_index;   /* the first field is row names, and is left out */
} shoal_plan;

/* A field's cells by meaning. Plain numbers need not be counted. */
typedef struct shoal_tally {
    int64_t of[SHOAL_MEANINGS];
    uint64_t symbols; /* a bit for each meaning of its amounts */
} shoal_tally;

static inline uint64_t shoal_symbol_bit(shoal_meaning amount) {
    return UINT64_C(1) << (amount - SHOAL_AMOUNT);
}

static inline void shoal_tally_cell(shoal_tally *tally, shoal_meaning meaning) {
    tally->of[shoal_min(meaning, SHOAL_AMOUNT)]++;
    if (meaning >= SHOAL_AMOUNT)
        tally->symbols |= shoal_symbol_bit(meaning);
}

/* As shoal_meaning_of, for a cell of that field. */
static inline shoal_meaning shoal_meaning_in(const shoal_plan *plan, int64_t field, shoal_cell cell,
                                             double *value) {
    const shoal_meaning meaning = shoal_meaning_of(cell, &plan->spelling, value);
    return meaning >= SHOAL_AMOUNT && plan->fields[field].has_unclear_amounts ? SHOAL_WORD
                                                                              : meaning;
}

/* Notes a failure if a column that the request names is not there. */
shoal_plan shoal_plan_fields(shoal_arena *arena, const char *path, const shoal_layout *layout,
                             const shoal_input_request *request);

/* Sets `columns` and `sources` from the fields and the target. */
void shoal_list_sources(shoal_plan *plan);

/* Whether the few words among a field's numbers are taken for mistakes. */
bool shoal_has_stray_words(shoal_tally tally, int64_t rows);

/* Fits the plan to the tallies of `rows` rows, and tells whether that changed it. */
bool shoal_revise_plan(shoal_plan *plan, const shoal_tally *tallies, int64_t rows);
