/* Named series of numbers, in the order first seen: a training history, or final scores with one
 * number each. All calls are local, and every rank makes the same ones. */
#pragma once

#include "mpi/arena.h"

typedef struct shoal_series {
    struct shoal_series *next;
    const char *name;
    double *values;
    int64_t count, room;
} shoal_series;

typedef struct shoal_record {
    shoal_arena *arena;
    shoal_series *first;
} shoal_record;

/* Appends to the series of that name. Notes a failure when memory runs out. */
void shoal_record_add(shoal_record *record, const char *name, double value);

/* NULL if there is none. */
const shoal_series *shoal_record_find(const shoal_record *record, const char *name);

/* The series' latest value, or NaN if there is none. */
double shoal_record_last(const shoal_record *record, const char *name);
