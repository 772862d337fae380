/* An algorithm is one descriptor. Commands, model files and the conformance tests know nothing
 * else about it. To add one, write its files and list it in registry.c. */
#pragma once

#include "algorithms/checkpoint.h"
#include "algorithms/explanation.h"
#include "algorithms/field.h"
#include "algorithms/option.h"
#include "algorithms/record.h"

/* What a model gives for this rank's rows. It sets the arrays that apply and leaves the rest. */
typedef struct shoal_prediction {
    int32_t *labels;     /* a position among the classes, or a cluster */
    double *probability; /* rows x classes */
    double *numbers;
    bool are_preferences; /* the numbers aim at 1 for a positive target, and otherwise at 0 */
    double *embedding;    /* rows x components */
    int64_t components;

    /* Signed distances from a boundary, rows x decisions. With two classes there is one, positive
     * for the later class. */
    double *decision;
    int64_t decisions;
    const shoal_labels *decision_names; /* where there are several */

    bool wants_neighbors; /* set by the caller */
    int64_t *neighbors;   /* rows x neighbor_count: training rows, from 0, the nearest first */
    double *distances;
    int64_t neighbor_count;
} shoal_prediction;

/* Everything that one fit is given, and what it records. */
typedef struct shoal_fitting {
    const struct shoal_algorithm *algorithm;
    shoal_world *world;
    shoal_arena *arena; /* owns the model; it and `table` outlive the fit */
    void *settings;     /* `fit` replaces a word such as "auto" by what it chose */
    uint64_t seed;
    const shoal_table *table;          /* has at least one row and one column, and a profile */
    const shoal_table *validation;     /* NULL if there is none */
    const shoal_table *as_read;        /* set with SHOAL_PLACES: the raw rows, with any target */
    const struct shoal_schema *schema; /* how the tables were made from the input */
    shoal_record history;              /* a value per iteration */
    shoal_record metrics;              /* final scores */

    /* NULL unless SHOAL_READS_ONCE left the table without a profile. Nobody has then looked at its
     * values, which may be gaps or infinite, and rows have no weights. Before it uses `validation`,
     * `fit` writes here the mean of each column of numbers, which will fill gaps in later files.
     * Or, having changed no setting, it sets `wants_profile` on all ranks and returns SHOAL_OK; it
     * is then called afresh on a table that is checked, filled and profiled as usual. */
    double *means;
    bool wants_profile;

    shoal_checkpoints *checkpoints; /* may be NULL */
} shoal_fitting;

/* Candidate settings that differ only in the options that their algorithm lists as `swept`. */
typedef struct shoal_sweep {
    int64_t count;
    void *const *settings;

    /* Collective. Receives each candidate's predictions once, in any order. They last for the call
     * and must not be changed, as a later candidate's may be built on them. */
    shoal_status (*take)(void *context, int64_t candidate, const shoal_prediction *training,
                         const shoal_prediction *validation);
    void *context;
} shoal_sweep;

/* With none of the first three, an algorithm is unsupervised and its table has no target. */
typedef enum shoal_trait {
    SHOAL_CLASSIFIES = 1 << 0,
    SHOAL_REGRESSES = 1 << 1,
    SHOAL_LEARNS_RATINGS = 1 << 2,   /* a user or an item that it was not trained on is a gap */
    SHOAL_TAKES_GAPS = 1 << 3,       /* otherwise a gap is filled with its column's mean */
    SHOAL_TAKES_CATEGORIES = 1 << 4, /* otherwise each category becomes a column of 0 and 1 */
    SHOAL_WANTS_STANDARD = 1 << 5,   /* dense columns of numbers are standardised by default */
    SHOAL_FINDS_NEIGHBORS = 1 << 6,  /* and lists them for `predict --nearest` */
    SHOAL_READS_ONCE = 1 << 7,       /* plain columns get no pass for a profile; see `means` */
    SHOAL_PREDICTS_ALONE = 1 << 8,   /* `predict` needs no other rank, and is quick to start */
} shoal_trait;

static inline bool shoal_is_supervised(unsigned traits) {
    return traits & (SHOAL_CLASSIFIES | SHOAL_REGRESSES);
}

/* The struct that a model begins with, and what its parts mean. An algorithm that shares a form
 * gets that form's figures and commands. */
typedef enum shoal_form {
    SHOAL_PRIVATE_FORM,    /* only the algorithm reads it */
    SHOAL_AFFINE,          /* linear/affine.h, with an output for each class */
    SHOAL_PAIRWISE_AFFINE, /* the same, with one for each pair of classes */
    SHOAL_LIKELIHOODS,     /* bayes/bayes.h */
    SHOAL_AVERAGED_TREES,  /* trees/model/ensemble.h, where a leaf predicts, */
    SHOAL_VOTING_TREES,    /* or votes for a class, */
    SHOAL_ADDED_TREES,     /* or corrects the trees before it */
    SHOAL_CENTRES,         /* clusters/kmeans.h */
    SHOAL_COMPONENTS,      /* linear/pca/pca.h */
    SHOAL_PLACES,          /* embedding/embedding.h, for all training rows: none is held out */
    SHOAL_FACTORS,         /* ratings/als.h */
    SHOAL_FORMS
} shoal_form;

/* What `tune` does when it is given no --grid or --score. */
typedef struct shoal_usual_search {
    const char *grid, *grid_for_numbers; /* as for --grid; the second only where it differs */
    int64_t most_rows, most_sparse_rows; /* for `all`, where time grows with the rows' square */

    /* Optional. The --score that suits these settings, or NULL for the target's usual one. */
    const char *(*score)(const void *settings);
} shoal_usual_search;

typedef struct shoal_algorithm {
    const char *name;
    const char *summary; /* one line for --help */
    unsigned traits;
    shoal_form form;
    const char *step;          /* optional: its word for an iteration, such as "round" */
    shoal_usual_search search; /* optional */

    const shoal_option *options;
    size_t settings_bytes;
    const shoal_field *fields; /* the arrays of /model */
    size_t model_bytes;

    /* Collective. Fills a zeroed model. */
    shoal_status (*fit)(shoal_fitting *fitting, void *model);

    /* Collective, optional. A loaded model's shapes are sound; this fails unless its values are
     * safe to predict with too, as indices must be. `shape` has the columns and the target that
     * `predict` will get, and no rows. It may also fill members that are not fields. */
    shoal_status (*check)(shoal_arena *arena, const shoal_table *shape, void *model);

    /* Collective. A row's result depends on that row alone. */
    shoal_status (*predict)(shoal_arena *arena, const void *model, const shoal_table *table,
                            shoal_prediction *prediction);

    /* Collective, optional. Predicts `fitting->table` and `fitting->validation` for each candidate,
     * with the bits that `fit` then `predict` would give, but shares the work. It ignores
     * `fitting->settings`. */
    shoal_status (*sweep)(shoal_fitting *fitting, const shoal_sweep *sweep);
    const char *swept; /* the names of options, such as "depth|prune" */

    /* Collective, optional. Adds the algorithm's own measures of a prediction, such as inertia,
     * to the ones that any target has. */
    shoal_status (*score)(const void *model, const shoal_table *table,
                          const shoal_prediction *prediction, shoal_record *scores);

    /* Collective, optional. For an algorithm that takes the raw table's columns as they are. */
    shoal_status (*explain)(shoal_arena *arena, const void *model, const shoal_table *table,
                            shoal_explanation *explanation);

    /* Local, optional. Appends the model in words, as lines that hold users' text as it is. */
    void (*list_rules)(shoal_arena *arena, const struct shoal_schema *schema, const void *model,
                       shoal_list *lines);
} shoal_algorithm;

/* Collective. An iterative `fit` calls this after each iteration, with a model that `predict` can
 * use and its own history added. It reports progress and scores the validation rows. */
SHOAL_CHECKED shoal_status shoal_end_iteration(shoal_fitting *fitting, const void *model,
                                               int64_t done, int64_t most);

/* Collective. For a `fit` that keeps its prediction of the validation rows up to date itself, in
 * place of that call: adds the prediction's scores to the history. */
SHOAL_CHECKED shoal_status shoal_record_validation(shoal_fitting *fitting,
                                                   const shoal_prediction *prediction);

/* Ends with NULL. */
extern const shoal_algorithm *const shoal_algorithms[];

/* Local. NULL if there is none of that name. */
const shoal_algorithm *shoal_find_algorithm(const char *name);
