mcsim_library(mcsim_cluster mcsim_study)
mcsim_test(engine/cluster mcsim_cluster mcsim_read)

# mcsim_mpi.so lies beside the program, which loads it only under a launcher.
if(MCSIM_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(NOT MCSIM_MPI OR NOT MPI_CXX_FOUND)
  message(STATUS "This build has no MPI")
  return()
endif()
add_library(mcsim_mpi MODULE mpi/module.cpp)
target_link_libraries(mcsim_mpi PRIVATE mcsim_options MPI::MPI_CXX)
set_target_properties(mcsim_mpi PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS mcsim_mpi LIBRARY DESTINATION lib/mcsim)
add_dependencies(mcsim_cluster mcsim_mpi)
