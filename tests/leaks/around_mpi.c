/* Linked into sanitized builds, to tell shoal's leaks from MPI's own. */
#include <mpi.h>

/* From sanitizer/lsan_interface.h, which does not come with clang-tidy. */
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_do_leak_check(void);
const char *__lsan_default_suppressions(void);

int MPI_Init(int *argc, char ***argv) {
    __lsan_disable();
    const int status = PMPI_Init(argc, argv);
    __lsan_enable();
    return status;
}

/* This takes the place of the check at exit, by when MPI has lost track of much that it held. */
int MPI_Finalize(void) {
    __lsan_do_leak_check();
    return PMPI_Finalize();
}

/* PMIx leaks on a thread of its own. It never calls shoal, so this hides nothing of shoal's. */
const char *__lsan_default_suppressions(void) {
    return "leak:libpmix.so";
}
