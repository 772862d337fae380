/* Cross-validates candidates. Every function is collective unless it says otherwise. */
#pragma once

#include "algorithms/tuning/candidates.h"
#include "algorithms/tuning/folds.h"
#include "algorithms/tuning/measure.h"
#include "algorithms/tuning/pool.h"

typedef enum shoal_sharing {
    SHOAL_SHARE_BY_SIZE,
    SHOAL_SHARE_FITS, /* every rank copies the table, and groups of ranks take different fits */
    SHOAL_SHARE_ROWS  /* all ranks work on each fit */
} shoal_sharing;

/* One candidate on one fold. It is all zero until it is tried. */
typedef struct shoal_trial {
    double training, validation; /* NaN where the rows have no such score */
    double seconds;              /* summed over the ranks that worked on it */
    bool is_done;
    bool is_pooled;  /* it was run with its predictions kept */
    bool has_failed; /* in place of being done */
    char unused[5];  /* ranks combine all the bytes, so there is no padding */
} shoal_trial;

typedef struct shoal_failure {
    int64_t candidate, fold;
    shoal_status status;
    char message[256];
} shoal_failure;

typedef struct shoal_search {
    shoal_arena *arena;
    shoal_table table; /* raw, with its target settled */
    shoal_folds folds;
    shoal_candidates candidates;
    const shoal_measure *measure;
    shoal_decision decision;
    shoal_sharing sharing;
    shoal_checkpoints *checkpoints; /* may be NULL */

    /* The rest is set by shoal_run_search. Every rank has the same trials and failures. */
    /* By fold and then by candidate. Clusters have one more fold, which is fitted to all rows: its
     * `training` is their inertia, and its `validation` their silhouette. */
    shoal_trial *trials;
    shoal_failure *failures; /* by candidate: its earliest, or SHOAL_OK */
    shoal_pool *pool;
    int64_t *first_pooled; /* by candidate: its predictions are kept from this fold on */
    shoal_resumable work;
    /* The trial whose own steps are in the checkpoint, if any. */
    struct {
        int64_t exists, fold, candidate;
    } under_way;
    shoal_table copy; /* all rows, where fits are shared out */
    const int32_t *copied_folds;
} shoal_search;

/* Local. */
static inline shoal_trial *shoal_trial_of(const shoal_search *search, int64_t fold,
                                          int64_t candidate) {
    return &search->trials[fold * search->candidates.count + candidate];
}

/* Local. Whether a trial need not be run, or run again for its predictions. */
static inline bool shoal_is_trial_over(const shoal_search *search, int64_t fold,
                                       int64_t candidate) {
    const shoal_trial *trial = shoal_trial_of(search, fold, candidate);
    return trial->has_failed || trial->is_pooled ||
           (trial->is_done && fold < search->first_pooled[candidate]);
}

/* A candidate that cannot be fitted is noted in `failures`, and the others go on. */
SHOAL_CHECKED shoal_status shoal_run_search(shoal_search *search);

/* After that, fits a candidate to all rows. The model's validation scores are those of the
 * candidate's predictions on all folds together. */
SHOAL_CHECKED shoal_status shoal_refit(shoal_search *search, int64_t candidate, shoal_model *model);
