# A Debian package, for a build against Debian's own libraries.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The shoal maintainers")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Trains and scores models from CSV and HDF5 files, on a laptop or under Slurm.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin) # no library depends on mpirun
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, hdf5-tools, slurm-client")
set(CPACK_STRIP_FILES ON)
include(CPack)
