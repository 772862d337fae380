#include "io/text/write.h"

#include "io/path.h"
#include "io/text/number.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

typedef struct text {
    shoal_arena *arena;
    char separator;
    char *bytes;
    int64_t used, room;
} text;

/* Where `bytes` more may be written; NULL when memory runs out. */
static char *room_for(text *self, int64_t bytes) {
    if (self->used + bytes > self->room && !shoal_has_failed(self->arena->world)) {
        self->room = 2 * (self->used + bytes);
        self->bytes = SHOAL_RESIZE(self->arena, char, self->bytes, self->room);
    }
    return shoal_has_failed(self->arena->world) ? NULL : self->bytes + self->used;
}

static void end_cell(text *self, char *end) {
    *end = self->separator;
    self->used = end + 1 - self->bytes;
}

/* A spreadsheet would run it, unless an apostrophe comes first. */
static bool is_formula(const char *cell) {
    double number = 0;
    const char *start = cell + strspn(cell, " ");
    return *start && strchr("=+-@\t\r", *start) &&
           !shoal_read_number(start, strchr(start, '\0'), '.', &number);
}

static void add_text(text *self, const char *cell) {
    const size_t length = strlen(cell);
    char *at = room_for(self, 2 * (int64_t)length + 4);
    if (!at)
        return;
    const bool is_quoted =
        strpbrk(cell, ",;\t\"\r\n") || cell[0] == ' ' || (length && cell[length - 1] == ' ');
    if (is_quoted)
        *at++ = '"';
    if (is_formula(cell))
        *at++ = '\'';
    for (; *cell; *at++ = *cell++)
        if (*cell == '"')
            *at++ = '"';
    if (is_quoted)
        *at++ = '"';
    end_cell(self, at);
}

static void add_number(text *self, const shoal_result *result, int64_t index) {
    char *at = room_for(self, SHOAL_NUMBER_BYTES);
    if (!at)
        return;
    if (result->type == SHOAL_FLOAT64) {
        const double value = ((const double *)result->values)[index];
        *at = '\0';
        if (!isnan(value))
            shoal_spell_number(value, at);
    } else {
        snprintf(at, SHOAL_NUMBER_BYTES, "%" PRId64,
                 result->type == SHOAL_INT32 ? ((const int32_t *)result->values)[index]
                                             : ((const int64_t *)result->values)[index]);
    }
    end_cell(self, strchr(at, '\0'));
}

static void end_line(text *self) {
    if (self->bytes && !shoal_has_failed(self->arena->world))
        self->bytes[self->used - 1] = '\n';
}

static void add_header(text *self, const shoal_results *results) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    for (const shoal_result *item = results->items; item < results->items + results->count;
         item++) {
        if (item->width == 0)
            add_text(self, item->name);
        for (int64_t part = 0; part < item->width; part++)
            add_text(self,
                     item->parts
                         ? shoal_format(scratch, "%s_%s", item->heading, item->parts->text[part])
                         : shoal_format(scratch, "%s_%" PRId64, item->heading, part + 1));
    }
    end_line(self);
}

static void add_row(text *self, const shoal_results *results, int64_t row) {
    for (const shoal_result *item = results->items; item < results->items + results->count;
         item++) {
        const int64_t width = shoal_max(1, item->width);
        if (item->labels) {
            const int64_t code = item->values ? ((const int32_t *)item->values)[row] : row;
            add_text(self, code < 0 ? "" : item->labels->text[code]);
        }
        for (int64_t part = 0; !item->labels && part < width; part++)
            add_number(self, item, row * width + part);
    }
    end_line(self);
}

/* Gzip members laid end to end are one gzip file. */
static text packed(const text *plain) {
    enum { PIECE = 1 << 24, GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
    text result = {.arena = plain->arena};
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        shoal_fail(plain->arena->world, "out of memory on rank %d", plain->arena->world->rank);
    for (int64_t done = 0; done < plain->used; done += PIECE) {
        deflateReset(&stream);
        stream.next_in = (const Bytef *)plain->bytes + done;
        stream.avail_in = (uInt)shoal_min(PIECE, plain->used - done);
        stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
        if (!(stream.next_out = (Bytef *)room_for(&result, stream.avail_out)))
            break;
        deflate(&stream, Z_FINISH);
        result.used += (int64_t)stream.total_out;
    }
    deflateEnd(&stream);
    return result;
}

static void write_at(const shoal_output *output, const text *own, int64_t offset) {
    const int file = open(output->temporary, O_WRONLY);
    ssize_t written = file;
    for (int64_t done = 0; done < own->used && written >= 0; done += written)
        written = pwrite(file, own->bytes + done, (size_t)(own->used - done), offset + done);
    if (written < 0)
        shoal_fail_to_write(output, strerror(errno));
    if (file >= 0 && close(file) != 0)
        shoal_fail_to_write(output, strerror(errno));
}

shoal_status shoal_write_delimited(const shoal_output *output, const shoal_results *results) {
    shoal_world *world = output->world;
    SHOAL_SCRATCH(scratch, world);
    const bool has_tabs =
        shoal_has_extension(output->path, ".tsv") || shoal_has_extension(output->path, ".tsv.gz");
    text own = {.arena = scratch, .separator = has_tabs ? '\t' : ','};
    if (world->rank == 0)
        add_header(&own, results);
    for (int64_t row = 0; row < results->rows.local && !shoal_has_failed(world); row++)
        add_row(&own, results, row);
    if (shoal_has_extension(output->path, ".gz"))
        own = packed(&own);
    TRY(shoal_agree(world));
    int64_t offset = own.used;
    shoal_totals_before(world, &offset, 1);
    TRY(shoal_begin_output(output));
    write_at(output, &own, offset);
    return shoal_finish_output(output);
}
