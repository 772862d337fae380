cmake_minimum_required(VERSION 3.19)
project(shoal VERSION 0.1.0 LANGUAGES C DESCRIPTION "Classical machine learning for MPI clusters")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(SHOAL_STRICT "Treat compiler warnings as errors" OFF)
option(SHOAL_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(SHOAL_EMULATE_AVX512 "Test the 64-byte kernels on a CPU that has only AVX2" OFF)
include(CTest)
include(cmake/Dependencies.cmake)
include(cmake/Kernels.cmake)

add_library(shoal_settings INTERFACE)
target_include_directories(shoal_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(shoal_settings INTERFACE
  _GNU_SOURCE SHOAL_VERSION="${PROJECT_VERSION}"
  SHOAL_EMULATE_AVX512=$<BOOL:${SHOAL_EMULATE_AVX512}>)
# Outside the kernels a * b + c is never fused, so those results are the same on every CPU.
target_compile_options(shoal_settings INTERFACE
  -ffp-contract=off -fno-math-errno
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion
  $<$<C_COMPILER_ID:GNU>:-Wdouble-promotion> # Clang's also objects to NAN as a double
  $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed> # unrolling is only a wish
  -Wformat=2 -Wundef -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual -Wwrite-strings
  $<$<BOOL:${SHOAL_STRICT}>:-Werror>)
target_link_libraries(shoal_settings INTERFACE shoal_dependencies)
if(SHOAL_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(shoal_settings INTERFACE ${sanitizers} -O1)
  target_link_options(shoal_settings INTERFACE ${sanitizers})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS mpi/*.c algorithms/*.c io/*.c)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS algorithms/kernels/*.c)
list(REMOVE_ITEM sources ${kernels})
add_library(shoal_core STATIC ${sources})
target_link_libraries(shoal_core PUBLIC shoal_settings)
shoal_add_kernels(shoal_core ${kernels})

file(GLOB jobs CONFIGURE_DEPENDS jobs/*.c)
list(FILTER jobs EXCLUDE REGEX "/main\\.c$")
add_library(shoal_jobs OBJECT ${jobs})
target_link_libraries(shoal_jobs PUBLIC shoal_core)
add_executable(shoal jobs/main.c)
target_link_libraries(shoal PRIVATE shoal_jobs)

include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
