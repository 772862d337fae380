#include "io/results.h"

#include "io/hdf5/writer.h"
#include "io/path.h"
#include "io/text/write.h"

bool shoal_names_text_file(const char *path) {
    static const char *const extensions[] = {".csv", ".tsv", ".txt", ".gz"};
    for (int64_t i = 0; i < SHOAL_COUNT(extensions); i++)
        if (shoal_has_extension(path, extensions[i]))
            return true;
    return false;
}

static void put_result(shoal_writer *writer, const shoal_partition *rows,
                       const shoal_result *result) {
    const shoal_array array = {.name = result->name,
                               .type = result->type,
                               .axes = result->width ? 2 : 1,
                               .shape = {rows->global, shoal_max(1, result->width)},
                               .values = result->values,
                               .rows = rows};
    if (result->labels)
        shoal_put_coded(writer, result->name, rows, result->values, result->labels);
    else
        shoal_put_array(writer, "", &array);
}

shoal_status shoal_write_results(const shoal_output *output, const shoal_results *results) {
    if (shoal_names_text_file(output->path))
        return shoal_write_delimited(output, results);
    SHOAL_SCRATCH(scratch, output->world);
    shoal_writer *writer = NULL;
    TRY(shoal_start_writing(scratch, output, results->format, results->algorithm, &writer));
    for (int64_t i = 0; i < results->count; i++)
        put_result(writer, &results->rows, &results->items[i]);
    if (results->classes.count)
        shoal_put_labels(writer, "", "classes", &results->classes);
    shoal_put_attributes(writer, "/run", results->run);
    return shoal_finish_writing(writer);
}
