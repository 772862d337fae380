/* The names and categories of columns, as data files and models' schemas both hold them: `columns`
 * lists the names, and `categories/N` the sorted categories of column N, counted from 1. The
 * attribute `words` of `columns` says how many of the last ones count words. */
#pragma once

#include "io/hdf5/reader.h"
#include "io/hdf5/writer.h"

/* `group` is "" for the root. */
void shoal_put_columns(shoal_writer *writer, const char *group, const shoal_column *columns,
                       int64_t count);

/* Local; it notes a fault. Where the file has no names, they are NULL. */
shoal_column *shoal_read_columns(const shoal_reader *reader, const char *group, int64_t count);

/* Local; it notes a fault. Names the columns from the list at `path`. */
void shoal_read_names(const shoal_reader *reader, const char *path, shoal_column *columns,
                      int64_t count);

/* Local; it notes a fault. A list that must be sorted. */
shoal_labels shoal_read_categories(const shoal_reader *reader, const char *path);
