#include "io/hdf5/writer.h"

#include "io/files/transfer.h"
#include "io/hdf5/library.h"
#include "io/hdf5/stored_labels.h"
#include "mpi/file_hints.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ALIGNMENT = 64 }; /* so that a reader can map arrays in place */
enum { CODED_BYTES_AT_ONCE = 1 << 20 };

struct shoal_slot {
    shoal_slot *next;
    shoal_writer *writer;
    const char *path;
    hid_t type, dataset;
    int64_t offset, row_bytes; /* in the file */
    shoal_partition rows;      /* with `values`, for rows that the writer fills in itself */
    const void *values;
    shoal_labels labels;
    shoal_stored_labels stored; /* the same, once a code has needed them */
};

struct shoal_writer {
    shoal_arena *arena;
    shoal_arena open; /* what must be closed before the file is */
    const shoal_output *output;
    hid_t file, links;
    int descriptor; /* in place of `file` while one node fills the slots; otherwise -1 */
    shoal_slot *slots;
    bool has_open_slots;
};

static bool lays_out(const shoal_writer *self) {
    return self->arena->world->rank == 0 && !shoal_has_failed(self->arena->world);
}

static hid_t checked(const shoal_writer *self, hid_t result) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    if (result < 0)
        shoal_fail_to_write(self->output, shoal_hdf5_reason(scratch));
    return result;
}

static void close_file(void *item) {
    shoal_writer *self = item;
    shoal_arena_clear(&self->open);
    if (self->file > 0)
        checked(self, H5Fclose(self->file));
    if (self->descriptor >= 0 && close(self->descriptor) != 0)
        shoal_fail_to_write(self->output, strerror(errno));
    self->file = H5I_INVALID_HID;
    self->descriptor = -1;
}

static hid_t access_to_lay_out(shoal_arena *arena) {
    const hid_t access = shoal_hdf5_access(arena);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); /* checksums its metadata */
    H5Pset_alignment(access, 1, ALIGNMENT);
    return access;
}

shoal_status shoal_start_writing(shoal_arena *arena, const shoal_output *output, const char *format,
                                 const char *algorithm, shoal_writer **writer) {
    shoal_writer *self = *writer = SHOAL_NEW_HANDLE(arena, shoal_writer, close_file);
    if (!self)
        return shoal_agree(arena->world);
    *self = (shoal_writer){arena, .open.world = arena->world, .output = output, .descriptor = -1};
    TRY(shoal_agree(arena->world));
    TRY(shoal_begin_output(output));
    if (lays_out(self)) {
        const hid_t access = access_to_lay_out(arena);
        self->links = shoal_keep_id(arena, H5Pcreate(H5P_LINK_CREATE));
        H5Pset_create_intermediate_group(self->links, 1);
        self->file =
            checked(self, H5Fcreate(output->temporary, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    }
    json_t *marks = json_pack("{ss si ss*}", "format", format, "format_version",
                              SHOAL_FORMAT_VERSION, "algorithm", algorithm);
    shoal_put_attributes(self, "/", marks);
    json_decref(marks);
    return shoal_agree(arena->world);
}

shoal_world *shoal_writer_world(const shoal_writer *self) {
    return self->arena->world;
}

static hid_t create_dataset(shoal_writer *self, shoal_arena *arena, const char *path, hid_t type,
                            const shoal_array *shape) {
    const hsize_t extents[] = {(hsize_t)shape->shape[0], (hsize_t)shape->shape[1]};
    const hid_t space = shoal_keep_id(arena, H5Screate_simple(shape->axes, extents, NULL));
    const hid_t creation = shoal_keep_id(arena, H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    if (H5Tis_variable_str(type) <= 0)
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    const hid_t dataset =
        H5Dcreate2(self->file, path, type, space, self->links, creation, H5P_DEFAULT);
    return shoal_keep_id(arena, checked(self, dataset));
}

static void write_rows(const shoal_writer *self, shoal_transfer transfer) {
    const char *reason =
        shoal_has_failed(self->arena->world) ? NULL : shoal_transfer_rows(self->arena, &transfer);
    if (reason)
        shoal_fail_to_write(self->output, reason);
}

static void put_whole(shoal_writer *self, const char *group, hid_t type, const shoal_array *array) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    if (!lays_out(self))
        return;
    const char *path = shoal_format(scratch, "%s/%s", group, array->name);
    write_rows(self, (shoal_transfer){create_dataset(self, scratch, path, type, array), type,
                                      .count = array->shape[0], .from = array->values});
}

void shoal_put_labels(shoal_writer *self, const char *group, const char *name,
                      const shoal_labels *labels) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    if (!lays_out(self))
        return;
    const shoal_stored_labels stored = shoal_store_list(scratch, labels);
    put_whole(self, group, stored.type,
              &(shoal_array){name, .axes = 1, .shape = {labels->count, 1}, .values = stored.items});
}

static shoal_slot *new_slot(shoal_writer *self, const char *group, hid_t type,
                            const shoal_array *shape) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    shoal_slot *slot = SHOAL_NEW(self->arena, shoal_slot, 1);
    if (!slot)
        return NULL;
    *slot = (shoal_slot){.next = self->slots,
                         .writer = self,
                         .path = shoal_format(self->arena, "%s/%s", group, shape->name),
                         .type = type,
                         .row_bytes =
                             (shape->axes == 2 ? shape->shape[1] : 1) * (int64_t)H5Tget_size(type)};
    if (lays_out(self))
        slot->offset =
            (int64_t)H5Dget_offset(create_dataset(self, scratch, slot->path, type, shape));
    return self->slots = slot;
}

shoal_slot *shoal_reserve(shoal_writer *self, const char *group, const shoal_array *shape) {
    return new_slot(self, group, shoal_hdf5_type(shape->type), shape);
}

void shoal_put_array(shoal_writer *self, const char *group, const shoal_array *array) {
    if (array->labels) {
        shoal_put_labels(self, group, array->name, array->labels);
    } else if (!array->rows) {
        put_whole(self, group, shoal_hdf5_type(array->type), array);
    } else {
        shoal_slot *slot = shoal_reserve(self, group, array);
        if (slot) {
            slot->rows = *array->rows;
            slot->values = array->values;
        }
    }
}

shoal_slot *shoal_reserve_labels(shoal_writer *self, const char *name, int64_t rows,
                                 const shoal_labels *lists, int64_t count) {
    shoal_labels labels = lists[0];
    for (int64_t i = 1; i < count; i++)
        labels.kind = lists[i].kind == labels.kind ? labels.kind : SHOAL_TEXT_LABELS;
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        const shoal_labels list = {lists[i].count, lists[i].text, labels.kind};
        bytes = shoal_max(bytes, (int64_t)shoal_label_bytes(&list));
    }
    SHOAL_ALLREDUCE(self->arena->world, &bytes, 1, SHOAL_GREATEST);
    shoal_slot *slot = new_slot(self, "", shoal_label_type(self->arena, labels.kind, (size_t)bytes),
                                &(shoal_array){name, .axes = 1, .shape = {rows, 1}});
    if (slot)
        slot->labels = labels;
    return slot;
}

static void put_attribute(shoal_writer *self, hid_t owner, const char *name, const json_t *value) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    const char *text =
        json_is_boolean(value) ? json_is_true(value) ? "yes" : "no" : json_string_value(value);
    const bool is_pair = json_array_size(value) == 2 && json_is_integer(json_array_get(value, 0));
    const int64_t whole[] = {json_integer_value(is_pair ? json_array_get(value, 0) : value),
                             json_integer_value(json_array_get(value, 1))};
    const double number = json_real_value(value);
    if (!text && !is_pair && !json_is_number(value))
        return;
    const hid_t type = text ? shoal_hdf5_text_type(scratch, H5T_VARIABLE)
                            : shoal_hdf5_type(json_is_real(value) ? SHOAL_FLOAT64 : SHOAL_INT64);
    const void *bytes = json_is_real(value) ? (const void *)&number : whole;
    const hid_t space = shoal_keep_id(scratch, is_pair ? H5Screate_simple(1, &(hsize_t){2}, NULL)
                                                       : H5Screate(H5S_SCALAR));
    const hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (shoal_keep_id(scratch, checked(self, attribute)) >= 0)
        checked(self, H5Awrite(attribute, type, text ? (const void *)&text : bytes));
}

void shoal_put_attributes(shoal_writer *self, const char *path, json_t *attributes) {
    SHOAL_SCRATCH(scratch, self->arena->world);
    if (!lays_out(self))
        return;
    hid_t owner = H5Oopen(self->file, path, H5P_DEFAULT);
    if (owner < 0)
        owner = H5Gcreate2(self->file, path, self->links, H5P_DEFAULT, H5P_DEFAULT);
    shoal_keep_id(scratch, checked(self, owner));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(attributes, name, value) put_attribute(self, owner, name, value);
}

/* A full disk shows here, as one plain error, and not later inside MPI-IO. */
static void claim_space(const shoal_output *output) {
    const int file = open(output->temporary, O_WRONLY);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0 ||
        (fallocate(file, 0, 0, status.st_size) != 0 && errno != EOPNOTSUPP))
        shoal_fail_to_write(output, strerror(errno));
    if (file >= 0)
        close(file);
}

/* Ranks that share one cache of the file need nothing of MPI-IO, which is slow to start. */
static shoal_status open_on_one_node(shoal_writer *self) {
    shoal_world *world = self->arena->world;
    for (shoal_slot *slot = self->slots; slot; slot = slot->next)
        shoal_broadcast(world, &slot->offset, sizeof slot->offset, 0);
    self->descriptor = open(self->output->temporary, O_WRONLY);
    if (self->descriptor < 0)
        shoal_fail_to_write(self->output, strerror(errno));
    return shoal_agree(world);
}

static shoal_status open_across_nodes(shoal_writer *self) {
    shoal_world *world = self->arena->world;
    const hid_t access = shoal_hdf5_access(self->arena);
    MPI_Info hints = shoal_independent_file_hints(self->arena);
    TRY(shoal_agree(world));
    H5Pset_fapl_mpio(access, world->all, hints); /* collective, as it duplicates the communicator */
    self->file = checked(self, H5Fopen(self->output->temporary, H5F_ACC_RDWR, access));
    TRY(shoal_agree(world));
    for (shoal_slot *slot = self->slots; slot; slot = slot->next)
        slot->dataset = shoal_keep_id(&self->open,
                                      checked(self, H5Dopen2(self->file, slot->path, H5P_DEFAULT)));
    return shoal_agree(world);
}

shoal_status shoal_open_slots(shoal_writer *self) {
    shoal_world *world = self->arena->world;
    self->has_open_slots = true;
    close_file(self);
    if (self->slots && lays_out(self))
        claim_space(self->output);
    TRY(shoal_agree(world));
    if (!self->slots)
        return SHOAL_OK;
    return world->nodes == 1 ? open_on_one_node(self) : open_across_nodes(self);
}

static void write_in_place(const shoal_slot *slot, int64_t first, int64_t count,
                           const char *values) {
    const shoal_writer *self = slot->writer;
    const int64_t offset = slot->offset + first * slot->row_bytes, bytes = count * slot->row_bytes;
    for (int64_t done = 0; done < bytes && !shoal_has_failed(self->arena->world);
         done += SHOAL_MOST_WRITTEN_BYTES) {
        const int error = shoal_write_at(self->descriptor, offset + done, values + done,
                                         shoal_min(SHOAL_MOST_WRITTEN_BYTES, bytes - done));
        if (error)
            shoal_fail_to_write(self->output, strerror(error));
    }
}

void shoal_fill(const shoal_slot *slot, int64_t first, int64_t count, const void *values) {
    if (slot->writer->descriptor >= 0)
        write_in_place(slot, first, count, values);
    else
        write_rows(slot->writer,
                   (shoal_transfer){slot->dataset, slot->type, first, count, .from = values});
}

void shoal_fill_coded(shoal_slot *slot, int64_t first, int64_t count, const int32_t *codes) {
    shoal_arena *arena = slot->writer->arena;
    SHOAL_SCRATCH(scratch, arena->world);
    if (!slot->stored.bytes)
        slot->stored = shoal_store_labels(arena, &slot->labels, H5Tget_size(slot->type));
    const int64_t most = shoal_pieces(CODED_BYTES_AT_ONCE, (int64_t)slot->stored.bytes);
    char *items = shoal_allocate(scratch, shoal_min(most, count), slot->stored.bytes);
    for (int64_t done = 0; done < count && !shoal_has_failed(arena->world); done += most) {
        const int64_t some = shoal_min(most, count - done);
        shoal_decode_labels(&slot->stored, codes + done, some, items);
        shoal_fill(slot, first + done, some, items);
    }
}

void shoal_fill_cells(const shoal_slot *slot, int64_t first, const shoal_labels *cells) {
    const size_t bytes = H5Tget_size(slot->type);
    const int64_t most = shoal_pieces(CODED_BYTES_AT_ONCE, (int64_t)bytes);
    for (int64_t done = 0; done < cells->count; done += most) {
        SHOAL_SCRATCH(scratch, slot->writer->arena->world);
        const shoal_labels some = {shoal_min(most, cells->count - done), cells->text + done,
                                   slot->labels.kind};
        shoal_fill(slot, first + done, some.count, shoal_store_labels(scratch, &some, bytes).items);
    }
}

static shoal_status fill_and_close(shoal_writer *self) {
    if (!self->has_open_slots)
        TRY(shoal_open_slots(self));
    for (const shoal_slot *slot = self->slots; slot; slot = slot->next)
        if (slot->values)
            shoal_fill(slot, slot->rows.first, slot->rows.local, slot->values);
    close_file(self);
    return SHOAL_OK;
}

shoal_status shoal_write_so_far(shoal_writer *self) {
    TRY(fill_and_close(self));
    TRY(shoal_agree(self->arena->world));
    self->slots = NULL;
    self->has_open_slots = false;
    if (lays_out(self))
        self->file = checked(
            self, H5Fopen(self->output->temporary, H5F_ACC_RDWR, access_to_lay_out(self->arena)));
    return shoal_agree(self->arena->world);
}

shoal_status shoal_finish_writing(shoal_writer *self) {
    TRY(fill_and_close(self));
    return shoal_finish_output(self->output);
}
