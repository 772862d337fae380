# Each test_*.c is a cmocka program that runs under mpiexec; each test_*.sh drives the program.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_support PUBLIC shoal_core ${CMOCKA_LIBRARY})
target_compile_definitions(test_support PUBLIC SHOAL_SHIPPED_DATA="${PROJECT_SOURCE_DIR}/data")

file(STRINGS ${PROJECT_SOURCE_DIR}/cmake/launch.env launch_environment REGEX "^[A-Z]")
list(APPEND launch_environment OPENBLAS_NUM_THREADS=1)
if(SHOAL_SANITIZE) # a finding must not pass for the status 1 that a test expects
  list(APPEND launch_environment UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
       ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1:verify_asan_link_order=0
       LSAN_OPTIONS=print_suppressions=0)
endif()

function(shoal_add_test name environment)
  add_test(NAME ${name} COMMAND ${ARGN})
  # Launchers that start together race to create and remove Open MPI's one session folder.
  string(MAKE_C_IDENTIFIER ${name} session)
  list(APPEND environment OMPI_MCA_orte_tmpdir_base=${CMAKE_CURRENT_BINARY_DIR}/sessions/${session})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT "${launch_environment};${environment}")
endfunction()

# A number is that many ranks with the CPU's best kernels, and a name is 2 ranks with those kernels.
# Every program has the setting 2, so `-R ':2$'` runs each once.
function(shoal_settings_of name result)
  if(name MATCHES "^mpi/")
    set(settings 1 2 3 4 7)
  elseif(name MATCHES "_on_(tables|spam)$|/(als_files|model_file)$") # others vary the ranks
    set(settings 2)
  elseif(name MATCHES "/(conformance|resume|sweep)$") # slow, and they cover every algorithm
    set(settings 2 7 baseline)
  elseif(name MATCHES "/(als|forest|kmeans|linear|linear_svm)$") # slow, and they compare with 1 rank
    set(settings 2 3 baseline avx2)
  else()
    set(settings 1 2 3 4 7 baseline avx2)
  endif()
  set(${result} ${settings} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source IN LISTS programs)
  string(REGEX REPLACE "test_(.*)\\.c$" "\\1" name ${source})
  string(REPLACE "/" "_" program test_${name})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE test_support)
  set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
  if(name STREQUAL "mpi/startup") # it checks that shoal limits the threads itself
    list(PREPEND launch ${CMAKE_COMMAND} -E env --unset=OPENBLAS_NUM_THREADS)
  endif()
  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
  shoal_settings_of(${name} settings)
  foreach(setting IN LISTS settings)
    if(setting MATCHES "^[0-9]+$")
      shoal_add_test(${name}:${setting} "" ${launch} ${setting} ${command})
    else()
      shoal_add_test(${name}:${setting} SHOAL_ISA=${setting} ${launch} 2 ${command})
    endif()
  endforeach()
endforeach()

# GCC is choosiest about what it fuses when it tunes for Zen, so als:avx2 compares rank counts with
# products that were built that way.
if(TARGET kernels_avx2)
  add_library(zen_products OBJECT ../algorithms/kernels/linear/products.c)
  target_compile_options(zen_products PRIVATE
    $<TARGET_PROPERTY:kernels_avx2,COMPILE_OPTIONS> -mtune=znver2)
  target_compile_definitions(zen_products PRIVATE $<TARGET_PROPERTY:kernels_avx2,COMPILE_DEFINITIONS>)
  target_link_libraries(zen_products PRIVATE shoal_settings)
  set_target_properties(zen_products PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  set_source_files_properties(../algorithms/kernels/linear/products.c PROPERTIES
                              COMPILE_OPTIONS "${fuse_alike}")
  target_link_libraries(test_algorithms_als PRIVATE zen_products)
endif()

# Always a target, so that clang-tidy knows how to compile its files.
add_executable(planted_leak EXCLUDE_FROM_ALL leaks/planted.c leaks/around_mpi.c)
target_link_libraries(planted_leak PRIVATE shoal_core)
if(SHOAL_SANITIZE)
  target_sources(shoal_core PRIVATE leaks/around_mpi.c)
  set_target_properties(planted_leak PROPERTIES EXCLUDE_FROM_ALL OFF)
  shoal_add_test(mpi/planted_leak:2 "" ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
                 $<TARGET_FILE:planted_leak>)
  set_tests_properties(mpi/planted_leak:2 PROPERTIES PASS_REGULAR_EXPRESSION "Direct leak.*arena.c")
endif()

foreach(preload no_locks term_at_lock)
  add_library(${preload} MODULE preload/${preload}.c)
  target_compile_definitions(${preload} PRIVATE _GNU_SOURCE)
  target_link_libraries(${preload} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
set(script_environment
    SHOAL=$<TARGET_FILE:shoal> MPIEXEC=${MPIEXEC_EXECUTABLE} NO_LOCKS=$<TARGET_FILE:no_locks>
    TERM_AT_LOCK=$<TARGET_FILE:term_at_lock> BUILD=${PROJECT_BINARY_DIR})

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.sh)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "test_(.*)\\.sh$" "\\1" name ${script})
  shoal_add_test(${name} "${script_environment}" bash ${CMAKE_CURRENT_SOURCE_DIR}/${script})
endforeach()
set_tests_properties(jobs/kills PROPERTIES TIMEOUT 3600) # SHOAL_KILLS can make it long
