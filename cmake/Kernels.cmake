# A row meets different copies of a loop on different rank counts, so every copy must fuse a * b + c
# alike. `on` fuses by the expression, before any copying. GCC has it from version 14; older ones fuse
# afterwards, and unless told otherwise leave out lone sums, such as the last row of a tile.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 14)
  set(fuse_alike -ffp-contract=fast --param=avoid-fma-max-bits=0)
else()
  set(fuse_alike -ffp-contract=on)
endif()

# Compiles the kernels once for each instruction set. mpi/isa.c checks for the same features.
function(shoal_add_kernels library)
  set(baseline_bytes 16)
  set(avx2_bytes 32)
  set(avx512_bytes 64)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  if(SHOAL_EMULATE_AVX512)
    set(avx512_flags ${avx2_flags} -Wno-psabi)
  else()
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                     -mprefer-vector-width=512)
  endif()

  set(instruction_sets baseline)
  set(linted baseline) # clang-tidy reads a file once for each of its compile commands
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(linted avx2)
    list(APPEND instruction_sets avx2 avx512)
  endif()
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${fuse_alike}")
  # Scaled cells, exact distances and means have the same bits whichever instruction set finds them.
  set_source_files_properties(algorithms/kernels/columns/rescale.c
                              algorithms/kernels/distances/digit_sums.c
                              algorithms/kernels/distances/exact.c
                              algorithms/kernels/distances/kd_walk.c
                              algorithms/kernels/distances/pairs.c
                              PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
  foreach(isa IN LISTS instruction_sets)
    add_library(kernels_${isa} OBJECT ${ARGN})
    target_link_libraries(kernels_${isa} PRIVATE shoal_settings)
    target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags})
    target_compile_definitions(kernels_${isa} PRIVATE
      SHOAL_KERNEL_ISA=${isa} SHOAL_VECTOR_BYTES=${${isa}_bytes})
    if(NOT isa STREQUAL linted)
      set_target_properties(kernels_${isa} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
  endforeach()
endfunction()
