# Finds the libraries as the target shoal_dependencies, or stops and says what to install.
# ./run installs the packages that the message names.
set(missing "")
# The further arguments name the variables that must all be true.
function(shoal_need what debian_package)
  foreach(is_found IN LISTS ARGN)
    if(NOT ${is_found})
      set(missing "${missing}\n  ${what} (Debian and Ubuntu: ${debian_package})" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

find_package(MPI COMPONENTS C)
shoal_need("MPI" libopenmpi-dev MPI_C_FOUND)

set(HDF5_PREFER_PARALLEL ON)
# HDF5's compiler wrapper splits a path at its spaces. CMake then searches, but not Debian's folders.
if(CMAKE_BINARY_DIR MATCHES " ")
  list(APPEND CMAKE_SYSTEM_INCLUDE_PATH /usr/include/hdf5/openmpi)
  list(APPEND CMAKE_SYSTEM_LIBRARY_PATH /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/hdf5/openmpi)
endif()
find_package(HDF5 COMPONENTS C)
if(HDF5_FOUND)
  shoal_need("parallel HDF5; the one in ${HDF5_INCLUDE_DIRS} is serial"
             libhdf5-openmpi-dev HDF5_IS_PARALLEL)
else()
  shoal_need("parallel HDF5" libhdf5-openmpi-dev HDF5_FOUND)
endif()

if(DEFINED ENV{BLA_VENDOR}) # remembered, because a build may configure again without it
  set(BLA_VENDOR "$ENV{BLA_VENDOR}" CACHE STRING "Which BLAS to take" FORCE)
endif()
find_package(LAPACK)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
shoal_need("CBLAS and LAPACK" libopenblas-dev LAPACK_FOUND CBLAS_INCLUDE_DIR)
# Other packages bring Debian's reference BLAS with them, and it would be taken in silence.
# The list is empty where the compiler links BLAS itself, as Cray's does.
if(LAPACK_FOUND AND BLAS_LIBRARIES AND NOT BLA_VENDOR STREQUAL "Generic")
  list(GET BLAS_LIBRARIES 0 blas_file)
  file(REAL_PATH "${blas_file}" blas_file)
  if(blas_file MATCHES "/blas/libblas\\.")
    shoal_need("a tuned BLAS; BLA_VENDOR=Generic accepts the slow ${blas_file}" libopenblas-dev OFF)
  endif()
endif()
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_library(LAPACKE_LIBRARY NAMES lapacke openblas)
shoal_need("LAPACKE" liblapacke-dev LAPACKE_INCLUDE_DIR LAPACKE_LIBRARY)

# By name, because Debian's CMake package for ScaLAPACK is broken.
find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack scalapack-mpich)
shoal_need("ScaLAPACK" libscalapack-openmpi-dev SCALAPACK_LIBRARY)

find_library(ISAL_LIBRARY isal)
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h)
shoal_need("ISA-L" libisal-dev ISAL_INCLUDE_DIR ISAL_LIBRARY)
find_library(LZF_LIBRARY lzf)
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf)
shoal_need("LibLZF" liblzf-dev LZF_INCLUDE_DIR LZF_LIBRARY)
find_library(JANSSON_LIBRARY jansson)
find_path(JANSSON_INCLUDE_DIR jansson.h)
shoal_need("Jansson" libjansson-dev JANSSON_INCLUDE_DIR JANSSON_LIBRARY)
find_library(UTF8PROC_LIBRARY utf8proc)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
shoal_need("utf8proc" libutf8proc-dev UTF8PROC_INCLUDE_DIR UTF8PROC_LIBRARY)

find_package(Iconv REQUIRED) # a library of its own under conda

if(BUILD_TESTING)
  find_library(CMOCKA_LIBRARY cmocka)
  find_path(CMOCKA_INCLUDE_DIR cmocka.h)
  shoal_need("cmocka, for the tests" libcmocka-dev CMOCKA_INCLUDE_DIR CMOCKA_LIBRARY)
endif()

if(missing)
  # Forget what was found, or a serial HDF5 would still be used once the parallel one is there.
  get_cmake_property(remembered CACHE_VARIABLES)
  list(FILTER remembered INCLUDE REGEX
       "^(HDF5|BLAS|LAPACK)_.*(LIBRARY|INCLUDE_DIR|COMPILER_EXECUTABLE|IS_PARALLEL)")
  foreach(variable IN LISTS remembered)
    unset(${variable} CACHE)
  endforeach()
  message(FATAL_ERROR "shoal needs these libraries. Install them, or load their modules:${missing}")
endif()

add_library(shoal_dependencies INTERFACE)
target_include_directories(shoal_dependencies SYSTEM INTERFACE
  ${HDF5_INCLUDE_DIRS} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${JANSSON_INCLUDE_DIR}
  ${ISAL_INCLUDE_DIR} ${LZF_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(shoal_dependencies INTERFACE
  ${HDF5_C_LIBRARIES} ${SCALAPACK_LIBRARY} ${LAPACKE_LIBRARY} LAPACK::LAPACK MPI::MPI_C
  ${JANSSON_LIBRARY} ${ISAL_LIBRARY} ${LZF_LIBRARY} ${UTF8PROC_LIBRARY} Iconv::Iconv m)
