# Finds the libraries as the target shoal_dependencies, or stops and says what to install.
set(missing "")
macro(shoal_need is_found what debian_package)
  if(NOT ${is_found})
    string(APPEND missing "\n  ${what} (Debian and Ubuntu: ${debian_package})")
  endif()
endmacro()

find_package(MPI COMPONENTS C)
shoal_need(MPI_C_FOUND "MPI" libopenmpi-dev)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 COMPONENTS C)
if(HDF5_FOUND)
  shoal_need(HDF5_IS_PARALLEL "parallel HDF5; the one in ${HDF5_INCLUDE_DIRS} is serial"
             libhdf5-openmpi-dev)
else()
  shoal_need(HDF5_FOUND "parallel HDF5" libhdf5-openmpi-dev)
endif()

find_package(LAPACK)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
shoal_need(LAPACK_FOUND "BLAS and LAPACK" libopenblas-dev)
shoal_need(CBLAS_INCLUDE_DIR "cblas.h" libopenblas-dev)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas)
shoal_need(LAPACKE_INCLUDE_DIR "LAPACKE" liblapacke-dev)

# By name, because Debian's CMake package for ScaLAPACK is broken.
find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack scalapack-mpich)
shoal_need(SCALAPACK_LIBRARY "ScaLAPACK" libscalapack-openmpi-dev)

find_package(ZLIB)
shoal_need(ZLIB_FOUND "zlib" zlib1g-dev)
find_library(JANSSON_LIBRARY jansson)
find_path(JANSSON_INCLUDE_DIR jansson.h)
shoal_need(JANSSON_INCLUDE_DIR "Jansson" libjansson-dev)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
shoal_need(RANDOM123_INCLUDE_DIR "Random123" librandom123-dev)

if(BUILD_TESTING)
  find_library(CMOCKA_LIBRARY cmocka)
  find_path(CMOCKA_INCLUDE_DIR cmocka.h)
  shoal_need(CMOCKA_INCLUDE_DIR "cmocka, for the tests" libcmocka-dev)
endif()

if(missing)
  message(FATAL_ERROR "shoal needs these libraries. Install them, or load their modules:${missing}")
endif()

add_library(shoal_dependencies INTERFACE)
target_include_directories(shoal_dependencies SYSTEM INTERFACE
  ${HDF5_INCLUDE_DIRS} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${JANSSON_INCLUDE_DIR}
  ${RANDOM123_INCLUDE_DIR})
target_link_libraries(shoal_dependencies INTERFACE
  ${HDF5_C_LIBRARIES} ${SCALAPACK_LIBRARY} ${LAPACKE_LIBRARY} LAPACK::LAPACK MPI::MPI_C
  ${JANSSON_LIBRARY} ZLIB::ZLIB m)
