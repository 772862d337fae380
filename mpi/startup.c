#include "mpi/startup.h"

#include "mpi/collectives.h"
#include "mpi/isa.h"
#include "mpi/memory_limit.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* Present only where the BLAS is OpenBLAS, which has read its variables before main starts. */
void openblas_set_num_threads(int threads) __attribute__((weak));
char *openblas_get_config(void) __attribute__((weak));
void *blas_memory_alloc(int position) __attribute__((weak));
void blas_memory_free(void *buffer) __attribute__((weak));

enum { OPENBLAS_BUFFER_MIB = 129 };

static int64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 10) : 0;
}

/* Where each kind of launcher says how many processes it started. */
static const char *const launcher_sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS"};

/* On one node, probing for networks and starting a daemon are most of Open MPI's start-up time. */
static void skip_network_probes(void) {
    const int64_t launched = number_in("OMPI_COMM_WORLD_SIZE");
    const bool is_alone =
        !launched && !getenv("PMIX_RANK") && !getenv("PMI_RANK") && !getenv("SLURM_STEP_NUM_TASKS");
    if (is_alone) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        /* One rank needs no session folder, and programs that start together race to make it. */
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
    if (is_alone || (launched && launched == number_in("OMPI_COMM_WORLD_LOCAL_SIZE")))
        setenv("OMPI_MCA_pml", "ob1", 0);
}

/* Open MPI backs shared file pointers, which HDF5 never uses, with a file beside each open one, and
 * a killed job would leave those. It insists on one method; this one makes no such files. */
static void skip_shared_file_pointers(void) {
    setenv("OMPI_MCA_sharedfp", "sm", 0);
}

static void use_one_thread(void) {
    const char *const variables[] = {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"};
    for (int i = 0; i < SHOAL_COUNT(variables); i++)
        setenv(variables[i], "1", 1);
    if (openblas_set_num_threads)
        openblas_set_num_threads(1);
}

/* OpenBLAS maps its buffer at first use and keeps it. If a ulimit refuses it then, it tries again
 * for ever. */
static void claim_blas_buffer(shoal_world *world) {
    if (!blas_memory_alloc || !shoal_has_ulimit())
        return;
    if (shoal_can_map((size_t)OPENBLAS_BUFFER_MIB << 20))
        blas_memory_free(blas_memory_alloc(0));
    else
        shoal_fail(world, "out of memory: the ulimit on rank %d leaves no %d MiB for OpenBLAS",
                   world->rank, OPENBLAS_BUFFER_MIB);
}

/* Another MPI's launcher starts separate one-rank programs, which would all write one output. */
static void check_launcher(shoal_world *world) {
    for (int i = 0; world->size == 1 && i < SHOAL_COUNT(launcher_sizes); i++) {
        const int64_t launched = number_in(launcher_sizes[i]);
        if (launched > 1 && number_in("PMI_RANK") > 0) { /* the first one speaks for them all */
            shoal_finish(world);
            exit(SHOAL_FAILED);
        }
        if (launched > 1)
            shoal_fail(world,
                       "the launcher started %" PRId64 " processes (%s), but MPI sees one rank: "
                       "it belongs to another MPI than shoal was built with. Use that MPI's "
                       "mpirun, or srun --mpi=pmix",
                       launched, launcher_sizes[i]);
        if (launched > 0)
            return;
    }
}

/* MPICH installs its own handler for USR1, which it takes for news that a rank has died. */
static void start_mpi_keeping_usr1(void) {
    struct sigaction handler;
    sigset_t usr1, mask;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, &mask);
    sigaction(SIGUSR1, NULL, &handler);
    MPI_Init(NULL, NULL);
    sigaction(SIGUSR1, &handler, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

shoal_status shoal_start(shoal_world *world) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* all text inside shoal is UTF-8 */
    skip_network_probes();
    skip_shared_file_pointers();
    use_one_thread();
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit becomes an ordinary write error */
    start_mpi_keeping_usr1();
    shoal_world_open(world, MPI_COMM_WORLD, (int)number_in("SHOAL_NODE_RANKS"));
    check_launcher(world);
    claim_blas_buffer(world);
    return shoal_choose_isa(world);
}

void shoal_finish(shoal_world *world) {
    shoal_world_close(world);
    MPI_Finalize();
}

shoal_status shoal_hosts(shoal_arena *arena, const char **hosts) {
    char name[MPI_MAX_PROCESSOR_NAME + 1];
    int length = 0;
    MPI_Get_processor_name(name, &length);
    name[length++] = ',';
    shoal_parcel all;
    TRY(shoal_concatenate(arena, name, arena->world->node_rank == 0 ? length : 0, 1, &all));
    ((char *)all.items)[all.count - 1] = '\0';
    *hosts = all.items;
    return SHOAL_OK;
}

const char *shoal_mpi_version(shoal_arena *arena) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    return shoal_format(arena, "%.*s", (int)strcspn(version, ",\n"), version);
}

const char *shoal_blas_version(void) {
    return openblas_get_config ? openblas_get_config() : NULL;
}

int64_t shoal_peak_memory(shoal_world *world) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    int64_t bytes = (int64_t)usage.ru_maxrss * 1024;
    SHOAL_ALLREDUCE(world, &bytes, 1, SHOAL_GREATEST);
    return bytes;
}
