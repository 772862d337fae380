#include "mpi/memory_limit.h"

#include "mpi/types.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The number after `key` on the first line that has one, or -1. */
static int64_t number_in(const char *folder, const char *name, const char *key) {
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return -1;
    int64_t number = -1;
    while (number < 0 && fgets(text, sizeof text, file))
        if (strncmp(text, key, strlen(key)) == 0) {
            char *end = NULL;
            const int64_t read = strtoll(text + strlen(key), &end, 10);
            number = end > text + strlen(key) ? read : -1;
        }
    fclose(file);
    return number;
}

/* The two versions of control groups differ in their names. */
static const struct hierarchy {
    const char *mark, *mount, *limit, *usage, *reclaimable[3];
} hierarchies[] = {
    {.mark = "::",
     .mount = "",
     .limit = "memory.max",
     .usage = "memory.current",
     .reclaimable = {"active_file ", "inactive_file ", "slab_reclaimable "}},
    {.mark = ":memory:",
     .mount = "/memory",
     .limit = "memory.limit_in_bytes",
     .usage = "memory.usage_in_bytes",
     .reclaimable = {"total_active_file ", "total_inactive_file "}},
};

static int64_t left_in_group(const struct hierarchy *names, const char *folder) {
    const int64_t limit = number_in(folder, names->limit, "");
    if (limit < 0 || limit > INT64_MAX / 2)
        return INT64_MAX;
    int64_t left = limit - number_in(folder, names->usage, "");
    for (int i = 0; i < SHOAL_COUNT(names->reclaimable) && names->reclaimable[i]; i++)
        left += shoal_max(0, number_in(folder, "memory.stat", names->reclaimable[i]));
    return shoal_max(0, left);
}

/* A group is bound by the limits of those above it too. */
static int64_t left_in_lineage(const struct hierarchy *names, const char *root, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%.*s/", root, names->mount, (int)strcspn(group, "\n"),
             group);
    int64_t left = INT64_MAX;
    for (char *end; (end = strrchr(folder + strlen(root) + strlen(names->mount), '/'));) {
        *end = '\0';
        left = shoal_min(left, left_in_group(names, folder));
    }
    return left;
}

int64_t shoal_control_groups_left(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    int64_t left = INT64_MAX;
    if (!file)
        return left;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);)
        for (const struct hierarchy *names = hierarchies;
             names < hierarchies + SHOAL_COUNT(hierarchies); names++) {
            const char *mark = strstr(line, names->mark);
            if (mark)
                left = shoal_min(left, left_in_lineage(names, root, mark + strlen(names->mark)));
        }
    fclose(file);
    return left;
}

/* As Slurm writes sizes: "4G", or a bare number of MiB. Otherwise -1. */
static int64_t size_in(const char *text) {
    static const char units[] = "KMGT";
    char *end = NULL;
    const double number = strtod(text, &end);
    const char *unit = strchr(units, *end ? toupper((unsigned char)*end) : 'M');
    if (!unit || (*end && end[1]) || !(number > 0))
        return -1;
    const double bytes = number * (double)(INT64_C(1024) << 10 * (unit - units));
    return bytes < 0x1p62 ? (int64_t)bytes : INT64_C(1) << 62;
}

/* For the whole node; -1 where Slurm sets no limit. */
static int64_t granted_by_slurm(void) {
    const char *per_node = getenv("SLURM_MEM_PER_NODE"), *per_cpu = getenv("SLURM_MEM_PER_CPU");
    const char *cpus = getenv("SLURM_CPUS_ON_NODE");
    if (per_node)
        return size_in(per_node);
    int64_t bytes = -1;
    if (per_cpu && cpus &&
        __builtin_mul_overflow(size_in(per_cpu), strtoll(cpus, NULL, 10), &bytes))
        return -1;
    return bytes > 0 ? bytes : -1;
}

shoal_memory_limit shoal_node_limit(int64_t in_use) {
    const char *given = getenv("SHOAL_MEMORY");
    if (given && *given)
        return (shoal_memory_limit){size_in(given) - in_use,
                                    size_in(given) < 0 ? NULL : "SHOAL_MEMORY"};
    const int64_t slurm = granted_by_slurm();
    const int64_t available = number_in("/proc", "meminfo", "MemAvailable:");
    const shoal_memory_limit limits[] = {
        {available < 0 ? INT64_MAX : available * 1024, "the machine's free memory"},
        {slurm < 0 ? INT64_MAX : slurm - in_use, "Slurm's --mem or --mem-per-cpu"},
        {shoal_control_groups_left("/proc/self/cgroup", "/sys/fs/cgroup"),
         "the job's or the container's limit"}};
    shoal_memory_limit tightest = {INT64_C(1) << 62, "the address space"};
    for (int i = 0; i < SHOAL_COUNT(limits); i++)
        if (limits[i].left < tightest.left)
            tightest = limits[i];
    return tightest;
}

int64_t shoal_addresses_left(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur > INT64_MAX / 2)
        return INT64_MAX;
    const int64_t mapped = number_in("/proc/self", "status", "VmSize:") * 1024;
    return shoal_max(0, (int64_t)limit.rlim_cur - mapped - SHOAL_ULIMIT_RESERVE);
}

static bool is_limited(unsigned resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool shoal_has_ulimit(void) {
    return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA);
}

bool shoal_can_map(size_t bytes) {
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

int64_t shoal_private_resident(void) {
    return shoal_max(0, number_in("/proc/self", "status", "RssAnon:")) * 1024;
}
