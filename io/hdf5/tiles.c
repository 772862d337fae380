#include "io/hdf5/tiles.h"

#include "io/hdf5/filters.h"
#include "mpi/stop.h"
#include "mpi/table.h"

#include <string.h>

enum { TILE_VALUES = 1 << 16, TRANSPOSED_LINES = 16, SHORT_PATTERNS = 1 << 16 };
enum { MOST_BAND_VALUES = 1 << 23 }; /* in a row of plain chunks that is read at once */

typedef struct box {
    int64_t start[2], count[2]; /* as stored */
} box;

struct shoal_tiles {
    shoal_dataset dataset;
    shoal_type type;
    bool is_transposed, is_packed;
    bool takes_whole_chunks;
    int64_t shape[2];
    hid_t stored, native; /* without an enum's names; and in this machine's byte order */
    shoal_inflater *inflater;
    uint32_t *meanings; /* for a type of two bytes, such as float16: each pattern as `type` */
    box held;
    char *values;
};

static void convert(const shoal_tiles *self, void *values, int64_t count) {
    if (H5Tconvert(self->stored, self->native, (size_t)count, values, NULL, H5P_DEFAULT) < 0 ||
        H5Tconvert(self->native, shoal_hdf5_type(self->type), (size_t)count, values, NULL,
                   H5P_DEFAULT) < 0)
        shoal_fail_to_read(&self->dataset, "its type of number is unknown");
}

static void list_meanings(shoal_arena *arena, shoal_tiles *self) {
    uint16_t *patterns = shoal_allocate(arena, SHORT_PATTERNS, sizeof(long double));
    if (!patterns)
        return;
    for (int pattern = 0; pattern < SHORT_PATTERNS; pattern++)
        patterns[pattern] = (uint16_t)pattern;
    convert(self, patterns, SHORT_PATTERNS);
    self->meanings = (void *)patterns;
}

static void choose_shape(shoal_tiles *self, hid_t creation) {
    const shoal_dataset *dataset = &self->dataset;
    hsize_t chunk[2] = {1, 1};
    const bool is_chunked = H5Pget_chunk(creation, 2, chunk) == dataset->axes;
    self->is_packed = is_chunked && H5Pget_nfilters(creation) > 0;
    if (self->is_packed || (is_chunked && chunk[0] * chunk[1] >= TILE_VALUES / 16)) {
        self->shape[0] = shoal_max(1, (int64_t)chunk[0]);
        self->shape[1] = shoal_max(1, (int64_t)chunk[1]);
        const int along = self->is_transposed;
        self->takes_whole_chunks =
            self->is_packed || dataset->shape[!along] <= MOST_BAND_VALUES / self->shape[along];
    } else {
        const int64_t widest = self->is_transposed ? TILE_VALUES / TRANSPOSED_LINES : TILE_VALUES;
        self->shape[1] = shoal_max(1, shoal_min(dataset->shape[1], widest));
        self->shape[0] = TILE_VALUES / self->shape[1];
    }
}

shoal_tiles *shoal_open_tiles(shoal_arena *arena, const shoal_dataset *dataset, shoal_type type,
                              bool is_transposed) {
    if (dataset->kind == H5T_STRING)
        shoal_fail_to_read(dataset, "it holds text where numbers are needed");
    shoal_tiles *self = SHOAL_NEW(arena, shoal_tiles, 1);
    if (shoal_has_failed(arena->world))
        return NULL;
    *self = (shoal_tiles){*dataset, type, is_transposed, .stored = dataset->type};
    if (H5Tget_class(dataset->type) == H5T_ENUM)
        self->stored = shoal_keep_id(arena, H5Tget_super(dataset->type));
    self->native = shoal_keep_id(arena, H5Tget_native_type(self->stored, H5T_DIR_ASCEND));
    const hid_t creation = shoal_keep_id(arena, H5Dget_create_plist(dataset->id));
    choose_shape(self, creation);
    const size_t bytes = H5Tget_size(self->stored);
    const int64_t count = self->shape[0] * self->shape[1];
    const int64_t widest = shoal_max((int64_t)bytes, (int64_t)H5Tget_size(self->native));
    self->values = shoal_allocate(arena, count, (size_t)shoal_max(widest, sizeof(double)));
    if (self->takes_whole_chunks)
        self->inflater = shoal_new_inflater(arena, dataset->id, creation, count, bytes);
    if (dataset->kind == H5T_FLOAT && bytes == sizeof(uint16_t) && type == SHOAL_FLOAT32)
        list_meanings(arena, self);
    return shoal_has_failed(arena->world) ? NULL : self;
}

int64_t shoal_band_rows(const shoal_tiles *self) {
    return self->takes_whole_chunks ? self->shape[self->is_transposed] : 0;
}

bool shoal_are_tiles_packed(const shoal_tiles *self) {
    return self->is_packed;
}

static void read_box(const shoal_tiles *self, const box *part) {
    SHOAL_SCRATCH(scratch, self->dataset.reader->arena->world);
    const hsize_t start[] = {(hsize_t)part->start[0], (hsize_t)part->start[1]};
    const hsize_t count[] = {(hsize_t)part->count[0], (hsize_t)part->count[1]};
    const hid_t in_file = shoal_keep_id(scratch, H5Dget_space(self->dataset.id));
    const hid_t in_memory =
        shoal_keep_id(scratch, H5Screate_simple(self->dataset.axes, count, NULL));
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(self->dataset.id, self->dataset.type, in_memory, in_file, H5P_DEFAULT,
                self->values) < 0)
        shoal_fail_to_read(&self->dataset, shoal_hdf5_reason(scratch));
}

/* Leaves `held` around `part`, which lies within one tile. */
static void hold(shoal_tiles *self, const box *part) {
    bool is_held = true;
    box tile;
    for (int axis = 0; axis < 2; axis++) {
        const int64_t offset = part->start[axis] - self->held.start[axis];
        is_held &= offset >= 0 && offset + part->count[axis] <= self->held.count[axis];
        tile.start[axis] = part->start[axis] / self->shape[axis] * self->shape[axis];
        tile.count[axis] = self->shape[axis];
    }
    if (is_held)
        return;
    const bool is_inflated =
        self->inflater && shoal_inflate_chunk(self->inflater, tile.start, self->values);
    self->held = is_inflated ? tile : *part;
    if (!is_inflated)
        read_box(self, part);
    const int64_t count = self->held.count[0] * self->held.count[1];
    if (!self->meanings)
        convert(self, self->values, count);
    for (int64_t at = count - 1; self->meanings && at >= 0; at--) { /* widens in place */
        uint16_t pattern = 0;
        memcpy(&pattern, self->values + 2 * at, sizeof pattern);
        memcpy(self->values + 4 * at, &self->meanings[pattern], sizeof *self->meanings);
    }
}

/* Steps are in values, and `counts` are those of `to`. */
static inline void transpose(char *to, int64_t to_step, const char *from, int64_t from_step,
                             const int64_t counts[2], int64_t bytes) {
    const int64_t rows = counts[0], columns = counts[1];
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            memcpy(to + (row * to_step + column) * bytes, from + (row + column * from_step) * bytes,
                   (size_t)bytes);
}

static void copy_part(const shoal_tiles *self, const box *part, int64_t first, char *values) {
    const int along = self->is_transposed;
    const int64_t bytes = (int64_t)shoal_type_bytes(self->type);
    const int64_t width = self->dataset.shape[!along];
    const box *held = &self->held;
    const char *from = self->values + bytes * ((part->start[0] - held->start[0]) * held->count[1] +
                                               part->start[1] - held->start[1]);
    char *to = values + bytes * ((part->start[along] - first) * width + part->start[!along]);
    const int64_t counts[] = {part->count[along], part->count[!along]};
    if (!along)
        shoal_copy_strided(to, width * bytes, from, held->count[1] * bytes, counts[0],
                           counts[1] * bytes);
    else if (bytes == sizeof(float)) /* a known size makes each copy one move */
        transpose(to, width, from, held->count[1], counts, sizeof(float));
    else
        transpose(to, width, from, held->count[1], counts, sizeof(double));
}

void shoal_read_tiles(shoal_tiles *self, int64_t first, int64_t count, void *values) {
    shoal_world *world = self->dataset.reader->arena->world;
    const int along = self->is_transposed;
    const int64_t height = self->shape[along], width = self->dataset.shape[!along];
    box part;
    for (int64_t row = first; row < first + count; row += part.count[along]) {
        part.start[along] = row;
        part.count[along] = shoal_min(first + count - row, height - row % height);
        for (int64_t column = 0; column < width; column += self->shape[!along]) {
            part.start[!along] = column;
            part.count[!along] = shoal_min(width - column, self->shape[!along]);
            if (shoal_should_give_up(world))
                return;
            hold(self, &part);
            copy_part(self, &part, first, values);
        }
    }
}
