#include "io/hdf5/library.h"

#include "io/files/path.h"
#include "io/saved/versions.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* HDF5 crashes when it shuts down after a close has failed, as on a full disk. Started ahead of
 * MPI and with no exit handler, it never shuts down; every file is closed by then anyway. */
__attribute__((constructor)) static void start_hdf5(void) {
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

const char *shoal_hdf5_version(shoal_arena *arena) {
    unsigned parts[3];
    H5get_libversion(&parts[0], &parts[1], &parts[2]);
    return shoal_format(arena, "%u.%u.%u", parts[0], parts[1], parts[2]);
}

static void close_id(void *item) {
    H5Idec_ref(*(hid_t *)item);
}

hid_t shoal_keep_id(shoal_arena *arena, hid_t id) {
    if (id < 0)
        return id;
    hid_t *kept = SHOAL_NEW_HANDLE(arena, hid_t, close_id);
    if (!kept) {
        close_id(&id);
        return H5I_INVALID_HID;
    }
    return *kept = id;
}

static herr_t take_innermost(unsigned depth, const H5E_error2_t *error, void *reason) {
    if (depth == 0)
        *(const char **)reason = error->desc;
    return 0;
}

const char *shoal_hdf5_reason(shoal_arena *arena) {
    const int cause = errno;
    const char *reason = "HDF5 gave no reason";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost, (void *)&reason);
    if (strstr(reason, "bad version number"))
        return shoal_format(arena, "it is damaged, or needs a later HDF5 than %s",
                            shoal_hdf5_version(arena));
    /* Where a system call failed, HDF5 buries its error in a page of internal values. */
    return shoal_format(arena, "%s", strstr(reason, "errno = ") ? strerror(cause) : reason);
}

hid_t shoal_hdf5_type(shoal_type type) {
    const hid_t types[] = {[SHOAL_UINT8] = H5T_NATIVE_UINT8,   [SHOAL_UINT16] = H5T_NATIVE_UINT16,
                           [SHOAL_INT32] = H5T_NATIVE_INT32,   [SHOAL_UINT32] = H5T_NATIVE_UINT32,
                           [SHOAL_INT64] = H5T_NATIVE_INT64,   [SHOAL_UINT64] = H5T_NATIVE_UINT64,
                           [SHOAL_FLOAT32] = H5T_NATIVE_FLOAT, [SHOAL_FLOAT64] = H5T_NATIVE_DOUBLE};
    return types[type];
}

hid_t shoal_hdf5_text_type(shoal_arena *arena, size_t bytes) {
    const hid_t type = shoal_keep_id(arena, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, bytes);
    H5Tset_cset(type, H5T_CSET_UTF8);
    if (bytes != H5T_VARIABLE)
        H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

hid_t shoal_hdf5_access(shoal_arena *arena) {
    const hid_t access = shoal_keep_id(arena, H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access, false, true);
    H5Pset_sieve_buf_size(access, 0); /* it would read and copy around every short run */
    return access;
}

static const char *find_missing_filter(shoal_arena *arena, hid_t creation) {
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char name[32] = "";
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return shoal_format(
                arena,
                "this HDF5 library lacks its filter %d (%s); compress it with gzip, "
                "or set HDF5_PLUGIN_PATH",
                filter, name);
    }
    return NULL;
}

/* HDF5 seeks a source by its name, and then beside the file that holds the virtual array. */
static bool is_source_there(shoal_arena *arena, const char *source, const char *file) {
    const char *relative = source[0] == '/' ? shoal_file_name(source) : source;
    return access(source, R_OK) == 0 ||
           access(shoal_format(arena, "%.*s%s", shoal_folder_length(file), file, relative), R_OK) ==
               0;
}

/* HDF5 gives the fill value, and no error, for the parts of a virtual array whose file is gone. */
static const char *find_missing_source(shoal_arena *arena, hid_t dataset, hid_t creation) {
    size_t count = 0;
    char file[PATH_MAX];
    if (H5Pget_layout(creation) != H5D_VIRTUAL || getenv("HDF5_VDS_PREFIX") ||
        H5Pget_virtual_count(creation, &count) < 0 || H5Fget_name(dataset, file, sizeof file) < 0)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        char source[PATH_MAX] = "";
        H5Pget_virtual_filename(creation, i, source, sizeof source);
        const bool is_pattern = strchr(source, '%');
        if (!is_pattern && !is_source_there(arena, source, file))
            return shoal_format(arena, "it is virtual, and its source %s cannot be read", source);
    }
    return NULL;
}

const char *shoal_hdf5_obstacle(shoal_arena *arena, hid_t dataset) {
    SHOAL_SCRATCH(scratch, arena->world);
    const hid_t creation = shoal_keep_id(scratch, H5Dget_create_plist(dataset));
    const char *obstacle = find_missing_filter(arena, creation);
    return obstacle ? obstacle : find_missing_source(arena, dataset, creation);
}

const char *shoal_transfer_rows(shoal_arena *arena, const shoal_transfer *transfer) {
    SHOAL_SCRATCH(scratch, arena->world);
    const hid_t in_file = shoal_keep_id(scratch, H5Dget_space(transfer->dataset));
    hsize_t shape[H5S_MAX_RANK] = {1, 1};
    const int axes = H5Sget_simple_extent_dims(in_file, shape, NULL);
    const int64_t row_bytes = (int64_t)(shape[1] * H5Tget_size(transfer->type));
    if (row_bytes == 0)
        return NULL;
    const int64_t bytes = shoal_min((int64_t)arena->world->piece_bytes,
                                    transfer->into ? INT64_MAX : SHOAL_MOST_WRITTEN_BYTES);
    const int64_t most = shoal_max(1, bytes / row_bytes);
    for (int64_t done = 0; done < transfer->count; done += most) {
        SHOAL_SCRATCH(piece, arena->world);
        const hsize_t start[] = {(hsize_t)(transfer->first + done), 0};
        shape[0] = (hsize_t)shoal_min(most, transfer->count - done);
        const hid_t in_memory = shoal_keep_id(piece, H5Screate_simple(axes, shape, NULL));
        herr_t status =
            axes ? H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, shape, NULL) : 0;
        if (status >= 0 && transfer->into)
            status = H5Dread(transfer->dataset, transfer->type, in_memory, in_file, H5P_DEFAULT,
                             (char *)transfer->into + done * row_bytes);
        else if (status >= 0)
            status = H5Dwrite(transfer->dataset, transfer->type, in_memory, in_file, H5P_DEFAULT,
                              (const char *)transfer->from + done * row_bytes);
        if (status < 0)
            return shoal_hdf5_reason(arena);
    }
    return NULL;
}
