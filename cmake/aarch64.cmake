# A toolchain for 64-bit Arm. CMAKE_SYSROOT is a folder of unpacked Debian packages, as ./run makes.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# Unpacking makes none of the links by which Debian chooses an MPI and a BLAS.
set(arm_libraries /usr/lib/aarch64-linux-gnu)
set(arm_blas ${arm_libraries}/openblas-pthread)
set(CMAKE_LIBRARY_PATH ${arm_libraries}/hdf5/openmpi ${arm_blas})
set(CMAKE_INCLUDE_PATH /usr/include/hdf5/openmpi /usr/include/aarch64-linux-gnu/openblas-pthread)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${CMAKE_SYSROOT}${arm_blas})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT} -E LD_LIBRARY_PATH=${arm_blas})

# This machine's compiler wrappers and pkg-config would name its own libraries.
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}${arm_libraries}/pkgconfig)
set(HDF5_C_COMPILER_EXECUTABLE OFF CACHE FILEPATH "")
set(MPI_SKIP_COMPILER_WRAPPER ON)
set(MPI_C_HEADER_DIR ${CMAKE_SYSROOT}${arm_libraries}/openmpi/include CACHE PATH "")
set(MPI_C_LIB_NAMES mpi CACHE STRING "")
set(MPI_mpi_LIBRARY ${CMAKE_SYSROOT}${arm_libraries}/openmpi/lib/libmpi.so CACHE FILEPATH "")
