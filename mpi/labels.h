/* Lists of names: a column's categories, a target's classes, users' ids. Rows refer to them by
 * position. Every rank has the whole list. */
#pragma once

#include "mpi/collectives.h"
#include "mpi/spelling.h"

/* How a list is sorted and saved. Whichever it is, the labels are held as text. */
typedef enum shoal_label_kind {
    SHOAL_TEXT_LABELS,   /* UTF-8, in byte order */
    SHOAL_WHOLE_LABELS,  /* int64 as printf writes it, so "7" but not "007" or "+7" */
    SHOAL_NUMBER_LABELS, /* float64 as shoal_spell_number writes it */
} shoal_label_kind;

typedef struct shoal_labels {
    int64_t count;
    const char *const *text;
    shoal_label_kind kind;
} shoal_labels;

/* Local; they note a failure when memory runs out. Labels in the order given. */
shoal_labels shoal_labels_of_integers(shoal_arena *arena, const int64_t *values, int64_t count);
shoal_labels shoal_labels_of_unsigned(shoal_arena *arena, const uint64_t *values, int64_t count);
shoal_labels shoal_labels_of_numbers(shoal_arena *arena, const double *values, int64_t count);

/* Local. Each label composed (unicode.h), in the order given. `text` is the same array if none
 * changes, and after a noted failure. */
shoal_labels shoal_compose_labels(shoal_arena *arena, const shoal_labels *given);

/* Collective. The distinct labels of all ranks' `own` lists, composed and sorted: as whole numbers
 * if all are plain integers, else as text. */
SHOAL_CHECKED shoal_status shoal_unite_labels(shoal_arena *arena, const shoal_labels *own,
                                              shoal_labels *united);

/* Collective. Gives lists that differ by rank one kind: whole if all are plain integers, else
 * numbers if none is text. */
void shoal_agree_on_kind(shoal_world *world, shoal_labels *own);

/* Local. Byte order, for qsort on an array of texts. */
int shoal_compare_texts(const void *a, const void *b);

/* Local. Whether they rise, with no label twice. */
bool shoal_are_sorted(const shoal_labels *labels);

/* Local. The position of `text` in a sorted list, or -1. */
int64_t shoal_find_label(const shoal_labels *sorted, const char *text);

/* Local. The same for text that may not be composed yet. */
int64_t shoal_find_composed(shoal_world *world, const shoal_labels *sorted, const char *text);

/* Local; NULL with a noted failure when memory runs out. For each of `labels`, composed or not, its
 * position in `sorted`, or -1. */
int32_t *shoal_match_labels(shoal_arena *arena, const shoal_labels *labels,
                            const shoal_labels *sorted);
