#include "io/input.h"

#include "algorithms/columns/names.h"
#include "io/format.h"
#include "io/hdf5/table.h"
#include "io/text/delimited.h"
#include "mpi/messages.h"

const shoal_option shoal_input_options[] = {
    {SHOAL_OPTION(shoal_input_request, target), .takes = "COLUMN",
     .help = "what to predict; in HDF5 it is /y, or the path given here"},
    {SHOAL_OPTION(shoal_input_request, drop), .takes = "COLUMNS", .help = "leave these out"},
    {SHOAL_OPTION(shoal_input_request, categorical), .takes = "COLUMNS",
     .help = "take these as categories, even if they hold numbers"},
    {.member = "ratings",
     .offset = offsetof(shoal_input_request, is_ratings),
     .kind = SHOAL_FLAG_OPTION,
     .help = "the rows are a user, an item and a rating, as als always takes them"},
    {SHOAL_OPTION(shoal_input_request, user), .takes = "COLUMN", .help = "in ratings, who rated"},
    {SHOAL_OPTION(shoal_input_request, item), .takes = "COLUMN",
     .help = "in ratings, what was rated"},
    {SHOAL_OPTION(shoal_input_request, matrix),
     .help = "ratings in text have a row for each user and a column for each item"},
    {SHOAL_OPTION(shoal_input_request, header), .preset = "auto", .words = "auto|yes|no",
     .help = "whether the first line of text names the columns"},
    {SHOAL_OPTION(shoal_input_request, separator), .takes = "TEXT",
     .help = "what stands between cells, if it is not found by itself"},
    {SHOAL_OPTION(shoal_input_request, encoding), .takes = "NAME",
     .help = "the text's encoding if it is not UTF-8, such as latin1"},
    {SHOAL_OPTION(shoal_input_request, missing), .takes = "WORDS",
     .help = "what marks a missing value, in place of NA, ?, null and their like"},
    {SHOAL_OPTION(shoal_input_request, dates), .preset = "auto",
     .words = "auto|day-first|month-first", .help = "how to read a date such as 1/2/2024"},
    {0}};

shoal_status shoal_open_input(shoal_arena *arena, const char *path,
                              const shoal_input_request *request, shoal_table *table) {
    shoal_world *world = arena->world;
    const shoal_path parts = shoal_split_path(arena, path);
    shoal_file_format format = SHOAL_TEXT_FILE;
    TRY(shoal_find_format(world, parts.file, &format));
    if (format != SHOAL_HDF5_FILE && parts.inside)
        shoal_fail(world, "%s is not an HDF5 file, so it has no array %s", parts.file,
                   parts.inside);
    TRY(shoal_agree(world));
    if (format == SHOAL_TEXT_FILE)
        return shoal_read_delimited(arena, path, request, table);
    TRY(shoal_read_hdf5_table(arena, parts, request, table));
    if (request->target && !request->may_lack_target && !table->target.name)
        shoal_fail_no_column(world, path, table->column, table->columns, request->target);
    TRY(shoal_agree(world));
    shoal_note(world, "read %s: %" PRId64 " rows of %" PRId64 " columns", path, table->rows.global,
               table->columns);
    return SHOAL_OK;
}
