/* What the files that make a plan share. All calls are local. */
#pragma once

#include "io/text/plan/plan.h"

typedef struct shoal_planner {
    shoal_arena *arena;
    const char *path;
    const shoal_input_request *request;
    bool has_header;
    shoal_column *columns; /* the fields' names as written, for matching */
    shoal_plan plan;

    shoal_column *trained; /* the fields that `trained_on` was read from */
    int64_t trained_count;
} shoal_planner;

static inline void shoal_fix_kind(shoal_text_field *field, shoal_field_kind kind) {
    field->kind = kind;
    field->is_inferred = field->is_unnamed = false;
}

static inline void shoal_leave_out(shoal_text_field *field) {
    shoal_fix_kind(field, SHOAL_UNREAD_FIELD);
    field->is_left_out = true;
}

static inline void shoal_count_words_of(shoal_text_field *field) {
    shoal_fix_kind(field, SHOAL_TEXT_FIELD);
    field->word_prefix = field->name;
}

/* -1 if there is none, with a noted failure where the field `is_needed`. */
int64_t shoal_find_field(const shoal_planner *self, const char *name, bool is_needed);

/* In plan_ratings.c. */
void shoal_plan_ratings(shoal_planner *self);
void shoal_plan_matrix(shoal_planner *self);

/* In plan_trained.c. Gives the fields the kinds that they had in training. */
void shoal_follow_training(shoal_planner *self);

/* In sentences.c. Has the words counted in those features that the sample shows to be sentences. */
void shoal_find_sentences(shoal_planner *self, const shoal_layout *layout);
