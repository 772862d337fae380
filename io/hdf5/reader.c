#include "io/hdf5/reader.h"

#include "io/hdf5/filters.h"
#include "io/hdf5/text_heap.h"
#include "io/json.h"
#include "io/same_input.h"
#include "io/text/dictionary.h"
#include "mpi/spill.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Rows are read a block at a time, so a whole row of chunks must stay unpacked between reads. */
enum { CHUNK_CACHE_BYTES = 64 << 20, CHUNK_CACHE_SLOTS = 10007 };

enum { TEXT_PADDING = SHOAL_LOOK_UP_REACH };

static bool has_failed(const shoal_reader *reader) {
    return shoal_has_failed(reader->arena->world);
}

static void close_descriptor(void *item) {
    const shoal_reader *reader = item;
    if (reader->path && reader->descriptor >= 0)
        close(reader->descriptor);
}

shoal_status shoal_open_reader(shoal_arena *arena, const char *path, const shoal_reader **reader) {
    shoal_world *world = arena->world;
    shoal_reader *self = SHOAL_NEW_HANDLE(arena, shoal_reader, close_descriptor);
    TRY(shoal_agree(world));
    *self = (shoal_reader){
        .arena = arena, .path = path, .descriptor = shoal_open_same_input(world, path)};
    *reader = self;
    struct stat status = {0};
    if (self->descriptor < 0 || fstat(self->descriptor, &status) != 0)
        shoal_fail(world, "cannot read %s: %s", path, strerror(errno));
    else if (!S_ISREG(status.st_mode))
        shoal_fail(world, "cannot read %s: it is not a file", path);
    else if (!shoal_are_text_heaps_sound(self->descriptor))
        shoal_fail(world, "%s is truncated or damaged: its text cannot be read", path);
    self->bytes = status.st_size;
    TRY(shoal_agree(world)); /* MPI-IO would hang if only some ranks could open it */
    const hid_t access = shoal_hdf5_access(arena, world->nodes > 1);
    shoal_register_lzf();
    H5Pset_cache(access, 0, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1);
    self->file = shoal_keep_id(arena, H5Fopen(path, H5F_ACC_RDONLY, access));
    if (self->file < 0)
        shoal_fail(world, "cannot read %s as HDF5: %s", path, shoal_hdf5_reason(arena));
    return shoal_agree(world);
}

static void fail_to_read(const shoal_reader *reader, const char *path, const char *reason) {
    shoal_fail(reader->arena->world, "cannot read %s in %s: %s", path, reader->path, reason);
}

void shoal_fail_to_read(const shoal_dataset *dataset, const char *reason) {
    fail_to_read(dataset->reader, dataset->path, reason);
}

/* Negative where there is none. A name that is listed but cannot be opened is a fault. */
static hid_t open_object(shoal_arena *arena, const shoal_reader *reader, const char *path) {
    if (has_failed(reader) || H5Lexists(reader->file, path, H5P_DEFAULT) <= 0)
        return H5I_INVALID_HID;
    const hid_t object = shoal_keep_id(arena, H5Oopen(reader->file, path, H5P_DEFAULT));
    if (object < 0)
        fail_to_read(reader, path, shoal_hdf5_reason(arena));
    return object;
}

H5I_type_t shoal_object_at(const shoal_reader *reader, const char *path) {
    SHOAL_SCRATCH(scratch, reader->arena->world);
    return H5Iget_type(open_object(scratch, reader, path));
}

typedef struct listing {
    shoal_arena *arena;
    shoal_list names;
} listing;

static herr_t add_name(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)group, (void)link;
    listing *self = context;
    shoal_append(self->arena, &self->names, shoal_format(self->arena, "%s", name));
    return 0;
}

shoal_labels shoal_list_group(shoal_arena *arena, const shoal_reader *reader, const char *path) {
    SHOAL_SCRATCH(scratch, arena->world);
    const hid_t group = open_object(scratch, reader, path);
    listing found = {.arena = arena};
    if (H5Iget_type(group) == H5I_GROUP &&
        H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, &found) < 0)
        fail_to_read(reader, path, shoal_hdf5_reason(scratch));
    return (shoal_labels){.count = has_failed(reader) ? 0 : found.names.count,
                          .text = found.names.items};
}

/* The type that reads stored text as C strings: pointers, or one byte wider for a closing zero. */
static hid_t text_in_memory(shoal_arena *arena, hid_t stored) {
    const hid_t type = shoal_keep_id(arena, H5Tcopy(stored));
    if (H5Tis_variable_str(type) <= 0)
        H5Tset_size(type, H5Tget_size(stored) + 1);
    H5Tset_strpad(type, H5T_STR_NULLTERM);
    return type;
}

/* Points at `count` texts that were read into `items` as `type`. */
static const char **adopt_texts(shoal_arena *arena, hid_t type, void *items, int64_t count) {
    const bool is_variable = H5Tis_variable_str(type) > 0;
    const size_t width = H5Tget_size(type);
    char **loose = items;
    int64_t bytes = 0;
    for (int64_t i = 0; is_variable && i < count; i++)
        bytes += loose[i] ? (int64_t)strlen(loose[i]) + 1 : 1;
    const char **texts = SHOAL_NEW(arena, const char *, count);
    char *next = SHOAL_NEW(arena, char, bytes + TEXT_PADDING);
    for (int64_t i = 0; i < count; i++) {
        if (texts && next)
            texts[i] = is_variable ? next : (char *)items + (size_t)i * width;
        if (is_variable && next)
            next = stpcpy(next, loose[i] ? loose[i] : "") + 1;
        if (is_variable)
            H5free_memory(loose[i]);
    }
    return next ? texts : NULL;
}

typedef struct attribute_list {
    const shoal_reader *reader;
    json_t *object;
} attribute_list;

static herr_t add_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *context) {
    (void)info;
    const attribute_list *self = context;
    SHOAL_SCRATCH(scratch, self->reader->arena->world);
    const hid_t attribute = shoal_keep_id(scratch, H5Aopen(owner, name, H5P_DEFAULT));
    const hid_t stored = shoal_keep_id(scratch, H5Aget_type(attribute));
    const hssize_t count =
        H5Sget_simple_extent_npoints(shoal_keep_id(scratch, H5Aget_space(attribute)));
    json_int_t pair[2];
    if (count == 2 && H5Aread(attribute, H5T_NATIVE_LLONG, pair) >= 0)
        json_object_set_new(self->object, name, json_pack("[II]", pair[0], pair[1]));
    if (count != 1)
        return 0;
    int64_t whole = 0;
    double number = 0;
    if (H5Tget_class(stored) == H5T_STRING) {
        const hid_t type = text_in_memory(scratch, stored);
        void *item = shoal_allocate(scratch, 1, H5Tget_size(type));
        const char **text = item && H5Aread(attribute, type, item) >= 0
                                ? adopt_texts(scratch, type, item, 1)
                                : NULL;
        if (!text)
            return -1;
        shoal_set_text(self->object, name, *text);
    } else if (H5Tget_class(stored) == H5T_INTEGER) {
        if (H5Aread(attribute, H5T_NATIVE_INT64, &whole) < 0)
            return -1;
        shoal_set_whole(self->object, name, whole);
    } else if (H5Tget_class(stored) == H5T_FLOAT) {
        if (H5Aread(attribute, H5T_NATIVE_DOUBLE, &number) < 0)
            return -1;
        shoal_set_number(self->object, name, number);
    }
    return 0;
}

json_t *shoal_read_attributes(shoal_arena *arena, const shoal_reader *reader, const char *path) {
    SHOAL_SCRATCH(scratch, arena->world);
    attribute_list found = {reader, shoal_new_object(arena)};
    const hid_t owner = open_object(scratch, reader, path);
    if (owner >= 0 &&
        H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_INC, NULL, add_attribute, &found) < 0)
        fail_to_read(reader, path, "its attributes are damaged");
    return found.object;
}

const char *shoal_own_format(const shoal_reader *reader, const json_t *attributes) {
    const char *format = shoal_get_text(attributes, "format");
    const double version = json_number_value(json_object_get(attributes, "format_version"));
    if (!format || strncmp(format, "shoal-", 6) != 0)
        return NULL;
    if (version > SHOAL_FORMAT_VERSION)
        shoal_fail(reader->arena->world,
                   "%s has format version %g, from a newer shoal; this one reads up to version %d",
                   reader->path, version, SHOAL_FORMAT_VERSION);
    else if (version < 1)
        shoal_fail(reader->arena->world, "%s is damaged: it has no format_version", reader->path);
    return format;
}

shoal_dataset shoal_open_dataset(const shoal_reader *reader, const char *path) {
    shoal_arena *arena = reader->arena;
    shoal_dataset dataset = {.reader = reader, .path = shoal_format(arena, "%s", path)};
    dataset.id = open_object(arena, reader, path);
    if (H5Iget_type(dataset.id) != H5I_DATASET) {
        shoal_fail(arena->world, "%s has no array %s", reader->path, path);
        return dataset;
    }
    dataset.type = shoal_keep_id(arena, H5Dget_type(dataset.id));
    dataset.kind =
        H5Tget_class(dataset.type) == H5T_ENUM ? H5T_INTEGER : H5Tget_class(dataset.type);
    const hid_t space = shoal_keep_id(arena, H5Dget_space(dataset.id));
    hsize_t shape[H5S_MAX_RANK] = {H5Sget_simple_extent_type(space) != H5S_NULL, 1};
    const int axes = H5Sget_simple_extent_dims(space, shape, NULL);
    const char *obstacle = shoal_hdf5_obstacle(arena, dataset.id);
    if (obstacle)
        fail_to_read(reader, path, obstacle);
    else if (dataset.kind != H5T_INTEGER && dataset.kind != H5T_FLOAT && dataset.kind != H5T_STRING)
        fail_to_read(reader, path, "it holds neither numbers nor text");
    else if (axes < 0 || axes > 2)
        fail_to_read(reader, path, "it has more than two dimensions");
    else if ((double)shape[0] * (double)shape[1] > 0x1p56 || (shape[0] | shape[1]) >> 56)
        fail_to_read(reader, path, "its shape is beyond any size that can be read");
    if (has_failed(reader))
        return dataset;
    dataset.axes = axes;
    dataset.shape[0] = (int64_t)shape[0];
    dataset.shape[1] = (int64_t)shape[1];
    return dataset;
}

shoal_type shoal_exact_type(const shoal_dataset *dataset) {
    return H5Tget_size(dataset->type) <= (dataset->kind == H5T_FLOAT ? 4 : 2) ? SHOAL_FLOAT32
                                                                              : SHOAL_FLOAT64;
}

void shoal_require_written(const shoal_dataset *dataset) {
    SHOAL_SCRATCH(scratch, dataset->reader->arena->world);
    if (has_failed(dataset->reader) || dataset->shape[0] == 0)
        return;
    const hid_t creation = shoal_keep_id(scratch, H5Dget_create_plist(dataset->id));
    if (H5Pget_layout(creation) != H5D_VIRTUAL && H5Pget_external_count(creation) == 0 &&
        H5Dget_storage_size(dataset->id) == 0)
        shoal_fail_to_read(dataset, "its values were never written");
}

void shoal_require_stored(const shoal_dataset *dataset) {
    const double best_deflation = 1032;
    if (!has_failed(dataset->reader) &&
        (double)(dataset->shape[0] * dataset->shape[1]) * (double)H5Tget_size(dataset->type) >
            best_deflation * (double)dataset->reader->bytes)
        fail_to_read(dataset->reader, dataset->path, "it claims more values than the file holds");
}

static void read_as(const shoal_dataset *dataset, hid_t type, int64_t first, int64_t count,
                    void *values) {
    const shoal_reader *reader = dataset->reader;
    const shoal_transfer transfer = {dataset->id, type, first, count, .into = values};
    const char *reason = has_failed(reader) ? NULL : shoal_transfer_rows(reader->arena, &transfer);
    if (reason)
        fail_to_read(reader, dataset->path, reason);
}

void shoal_read_rows(const shoal_dataset *dataset, shoal_type type, int64_t first, int64_t count,
                     void *values) {
    if (dataset->kind == H5T_STRING)
        fail_to_read(dataset->reader, dataset->path, "it holds text where numbers are needed");
    read_as(dataset, shoal_hdf5_type(type), first, count, values);
}

/* A dataset behind an external link has its offset in another file. */
static bool is_in_own_file(const shoal_dataset *dataset) {
    SHOAL_SCRATCH(scratch, dataset->reader->arena->world);
    return shoal_keep_id(scratch, H5Iget_file_id(dataset->id)) == dataset->reader->file;
}

const void *shoal_map_rows(shoal_arena *arena, const shoal_dataset *dataset, shoal_type type,
                           int64_t first, int64_t count) {
    const shoal_reader *reader = dataset->reader;
    if (has_failed(reader) || arena->world->nodes > 1 ||
        H5Tequal(dataset->type, shoal_hdf5_type(type)) <= 0 || !is_in_own_file(dataset) ||
        H5Dget_offset(dataset->id) == HADDR_UNDEF || H5Dget_storage_size(dataset->id) == 0)
        return NULL;
    const haddr_t start = H5Dget_offset(dataset->id);
    const int64_t row_bytes = dataset->shape[1] * (int64_t)shoal_type_bytes(type);
    if (start > (haddr_t)reader->bytes || start % shoal_type_bytes(type) != 0 ||
        dataset->shape[0] * row_bytes > reader->bytes - (int64_t)start)
        return NULL;
    return shoal_map(arena, reader->descriptor, (int64_t)start + first * row_bytes,
                     (size_t)(count * row_bytes), false);
}

const void *shoal_load_rows(shoal_arena *arena, const shoal_dataset *dataset, shoal_type type,
                            int64_t first, int64_t count) {
    const size_t size = (size_t)dataset->shape[1] * shoal_type_bytes(type);
    const void *mapped = shoal_map_rows(arena, dataset, type, first, count);
    if (mapped) {
        shoal_spill_mapped(arena, mapped, (size_t)count * size);
        return mapped;
    }
    char *items = shoal_new_list(arena, count, size);
    int64_t done = 0;
    do { /* a rank without rows must find the same faults */
        const int64_t some = shoal_min(SHOAL_SPILL_ROWS, count - done);
        shoal_reach_row(arena->world, done);
        shoal_read_rows(dataset, type, first + done, some, items + (size_t)done * size);
        done += some;
    } while (done < count && !shoal_has_failed(arena->world));
    return items;
}

shoal_labels shoal_read_unchecked_labels(shoal_arena *arena, const shoal_dataset *dataset,
                                         int64_t first, int64_t count) {
    SHOAL_SCRATCH(scratch, arena->world);
    if (dataset->shape[1] != 1)
        fail_to_read(dataset->reader, dataset->path, "it is a matrix where a list is needed");
    if (has_failed(dataset->reader))
        return (shoal_labels){0};
    if (dataset->kind == H5T_STRING) {
        const hid_t type = text_in_memory(scratch, dataset->type);
        void *items = shoal_allocate(H5Tis_variable_str(type) > 0 ? scratch : arena,
                                     count + TEXT_PADDING, H5Tget_size(type));
        read_as(dataset, type, first, count, items);
        const char **texts = items ? adopt_texts(arena, type, items, count) : NULL;
        return (shoal_labels){.count = has_failed(dataset->reader) ? 0 : count, .text = texts};
    }
    const bool is_whole = dataset->kind == H5T_INTEGER;
    const bool is_unsigned = is_whole && H5Tget_sign(dataset->type) == H5T_SGN_NONE;
    const shoal_type type = is_unsigned ? SHOAL_UINT64 : is_whole ? SHOAL_INT64 : SHOAL_FLOAT64;
    const void *numbers = shoal_load_rows(scratch, dataset, type, first, count);
    if (has_failed(dataset->reader))
        return (shoal_labels){0};
    if (is_unsigned)
        return shoal_labels_of_unsigned(arena, numbers, count);
    return is_whole ? shoal_labels_of_integers(arena, numbers, count)
                    : shoal_labels_of_numbers(arena, numbers, count);
}

void shoal_require_text(const shoal_dataset *dataset, const char *text, int64_t row) {
    if (!shoal_is_text((shoal_cell){text, strchr(text, '\0')}))
        shoal_fail(dataset->reader->arena->world, "%s in %s is not UTF-8 text in row %" PRId64,
                   dataset->path, dataset->reader->path, row + 1);
}

shoal_labels shoal_read_labels(shoal_arena *arena, const shoal_dataset *dataset, int64_t first,
                               int64_t count) {
    const shoal_labels labels = shoal_read_unchecked_labels(arena, dataset, first, count);
    for (int64_t i = 0; dataset->kind == H5T_STRING && labels.text && i < labels.count; i++)
        shoal_require_text(dataset, labels.text[i], first + i);
    return labels;
}
