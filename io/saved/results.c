#include "io/saved/results.h"

#include "io/files/path.h"
#include "io/hdf5/writer.h"
#include "io/saved/json.h"
#include "io/text/write.h"
#include "mpi/startup.h"

#include <string.h>

bool shoal_names_text_file(const char *path) {
    static const char *const extensions[] = {".csv", ".tsv", ".txt", ".gz"};
    for (int64_t i = 0; i < SHOAL_COUNT(extensions); i++)
        if (shoal_has_extension(path, extensions[i]))
            return true;
    return false;
}

/* A user's column may have a name that HDF5 would take for a path. */
static const char *dataset_name(shoal_arena *arena, const char *name) {
    char *plain = SHOAL_NEW(arena, char, (int64_t)strlen(name) + 2);
    if (!plain)
        return "";
    stpcpy(plain, *name && strcmp(name, ".") != 0 ? name + (name[0] == '/' && name[1]) : "_");
    for (char *at = plain; (at = strchr(at, '/'));)
        *at = '_';
    return plain;
}

static void check_names(shoal_world *world, const shoal_results *results, bool is_text) {
    SHOAL_SCRATCH(scratch, world);
    shoal_list taken = {0};
    if (!is_text) {
        shoal_append(scratch, &taken, "run");
        shoal_append(scratch, &taken, "classes");
        if (results->columns.count)
            shoal_append(scratch, &taken, "columns");
    }
    for (int64_t i = 0; i < results->count; i++) {
        const char *name = dataset_name(scratch, results->items[i].name);
        for (int64_t other = 0; other < taken.count; other++)
            if (strcmp(name, taken.items[other]) == 0)
                shoal_misuse(world, "--keep would put '%s' in the output twice", name);
        shoal_append(scratch, &taken, name);
    }
}

static shoal_slot *reserve(shoal_arena *arena, shoal_writer *writer, const shoal_result *item,
                           int64_t rows) {
    const char *name = dataset_name(arena, item->name);
    if (item->labels)
        return shoal_reserve_labels(writer, name, rows, item->labels, 1);
    return shoal_reserve(writer, "",
                         &(shoal_array){name, item->type, .axes = item->width ? 2 : 1,
                                        .shape = {rows, shoal_max(1, item->width)}});
}

static void fill_values(const shoal_results *results, shoal_slot *const *slots, int64_t first,
                        int64_t count) {
    for (int64_t i = 0; i < results->count; i++) {
        const shoal_result *item = &results->items[i];
        if (item->values && item->labels)
            shoal_fill_coded(slots[i], first, count, item->values);
        else if (item->values)
            shoal_fill(slots[i], first, count, item->values);
    }
}

static void fill(const shoal_results *results, shoal_slot *const *slots) {
    int64_t first = results->rows.first;
    for (int64_t i = 0; results->rows.local && i < results->count; i++)
        if (results->items[i].labels && !results->items[i].values)
            shoal_fill_cells(slots[i], first, results->items[i].labels);
    if (results->next_piece)
        for (int64_t count; (count = results->next_piece(results->context)); first += count)
            fill_values(results, slots, first, count);
    else
        fill_values(results, slots, first, results->rows.local);
}

static shoal_status write_hdf5(const shoal_output *output, const shoal_results *results) {
    SHOAL_SCRATCH(scratch, output->world);
    shoal_slot **slots = SHOAL_NEW(scratch, shoal_slot *, results->count);
    shoal_writer *writer = NULL;
    TRY(shoal_start_writing(scratch, output, results->format, results->algorithm, &writer));
    for (int64_t i = 0; i < results->count; i++)
        slots[i] = reserve(scratch, writer, &results->items[i], results->rows.global);
    if (results->classes.count)
        shoal_put_labels(writer, "", "classes", &results->classes);
    if (results->columns.count)
        shoal_put_labels(writer, "", "columns", &results->columns);
    TRY(shoal_open_slots(writer));
    fill(results, slots);
    TRY(shoal_write_so_far(writer));
    if (results->next_piece) /* the work came after the run was described */
        shoal_set_whole(results->run, "peak_memory", shoal_peak_memory(output->world));
    shoal_put_attributes(writer, "/run", results->run);
    return shoal_finish_writing(writer);
}

shoal_status shoal_write_results(const shoal_output *output, const shoal_results *results) {
    const bool is_text = shoal_names_text_file(output->path);
    check_names(output->world, results, is_text);
    TRY(shoal_agree(output->world));
    return is_text ? shoal_write_delimited(output, results) : write_hdf5(output, results);
}
