#include "algorithms/record.h"

#include <math.h>
#include <string.h>

void shoal_record_add(shoal_record *record, const char *name, double value) {
    shoal_series **link = &record->first;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    shoal_series *series = *link ? *link : SHOAL_NEW(record->arena, shoal_series, 1);
    if (!series || !SHOAL_MAKE_ROOM(record->arena, series->values, series->room, series->count + 1))
        return;
    series->values[series->count++] = value;
    if (!*link) {
        series->name = shoal_format(record->arena, "%s", name);
        *link = series;
    }
}

const shoal_series *shoal_record_find(const shoal_record *record, const char *name) {
    const shoal_series *series = record->first;
    while (series && strcmp(series->name, name) != 0)
        series = series->next;
    return series;
}

double shoal_record_last(const shoal_record *record, const char *name) {
    const shoal_series *series = shoal_record_find(record, name);
    return series ? series->values[series->count - 1] : (double)NAN;
}
