/* What Linux, Slurm and the user say about memory, in bytes. All calls are local. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct shoal_memory_limit {
    int64_t left;       /* below 0 if more is in use already */
    const char *source; /* for a message */
} shoal_memory_limit;

/* The tightest limit on a node where the job has `in_use` already. SHOAL_MEMORY replaces them all.
 * `source` is NULL if that variable is not a size. */
shoal_memory_limit shoal_node_limit(int64_t in_use);

/* The same for the control groups that `membership` lists, as /proc/self/cgroup does, and that are
 * mounted under `root`. INT64_MAX where they set no limit. */
int64_t shoal_control_groups_left(const char *membership, const char *root);

/* A library may crash if its own malloc fails, as MPICH does, so the last of a ulimit is theirs. */
enum { SHOAL_ULIMIT_RESERVE = 8 << 20 };

/* What `ulimit -v` still lets this process map, less that reserve. */
int64_t shoal_addresses_left(void);

/* Whether `ulimit -v` or `-d` is set, and whether so many more bytes can be had now. */
bool shoal_has_ulimit(void);
bool shoal_can_map(size_t bytes);

/* The pages that this process has touched, and that no file backs. */
int64_t shoal_private_resident(void);
