include(GNUInstallDirs)

# So that libraries from modules or conda are found when they are not loaded.
set_target_properties(shoal PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS shoal)

# These keep the checkout's layout, so the scripts find each other and the manual's links hold.
set(shared_folder ${CMAKE_INSTALL_DATADIR}/shoal)
install(DIRECTORY data docs examples slurm DESTINATION ${shared_folder} USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md DESTINATION ${shared_folder})

# The tables of options are read by a program, which must be able to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No CMAKE_CROSSCOMPILING_EMULATOR, so no man page and no bash completion")
  return()
endif()
file(GLOB manual_sources CONFIGURE_DEPENDS jobs/manual/*.c)
add_executable(print_manual ${manual_sources})
target_link_libraries(print_manual PRIVATE shoal_jobs)
set(completer ${PROJECT_SOURCE_DIR}/jobs/manual/complete.sh)
add_custom_command(OUTPUT shoal.1 shoal.bash
  COMMAND print_manual man > shoal.1
  COMMAND print_manual bash > shoal.bash
  COMMAND ${CMAKE_COMMAND} -E cat ${completer} >> shoal.bash
  DEPENDS print_manual ${completer} VERBATIM)
add_custom_target(manual DEPENDS shoal.1 shoal.bash)
add_dependencies(shoal manual) # building the program is enough to install
install(FILES ${PROJECT_BINARY_DIR}/shoal.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/shoal.bash RENAME shoal
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
