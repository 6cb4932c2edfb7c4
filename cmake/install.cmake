# What cmake --install gives. The layout under the prefix is fixed, because the program and the library look for their
# modules in ../lib/mcsim; so an installation can be moved.
include(CMakePackageConfigHelpers)

# The API's objects and all that they need. Users link to none of our dependencies.
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
file(CONFIGURE OUTPUT no_source.cpp CONTENT "")
add_library(mcsim_shared SHARED ${PROJECT_BINARY_DIR}/no_source.cpp)
target_link_libraries(mcsim_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,mcsim_api>)
target_link_options(mcsim_shared PRIVATE LINKER:--version-script=${exports})
target_include_directories(mcsim_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(mcsim_shared INTERFACE cxx_std_17)
# A minor release may add a member to a struct of the API, which keeps source code working but not compiled code.
set_target_properties(mcsim_shared PROPERTIES OUTPUT_NAME mcsim EXPORT_NAME mcsim LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS mcsim RUNTIME DESTINATION bin)
install(TARGETS mcsim_shared EXPORT mcsim LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/mcsim DESTINATION include)
install(EXPORT mcsim NAMESPACE mcsim:: FILE mcsimConfig.cmake DESTINATION lib/cmake/mcsim)
write_basic_package_version_file(mcsimConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mcsimConfigVersion.cmake DESTINATION lib/cmake/mcsim)

install(DIRECTORY configs examples DESTINATION share/mcsim PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES share/mcsim.schema.json DESTINATION share/mcsim)
install(FILES README.md DESTINATION share/doc/mcsim)
install(DIRECTORY docs DESTINATION share/doc/mcsim)
install(FILES share/mcsim.1 DESTINATION share/man/man1)
install(FILES share/mcsim.bash DESTINATION share/bash-completion/completions RENAME mcsim)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT unknown CACHE STRING "The Maintainer field of the .deb")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION [[
Runs a stochastic model that is written in YAML, and reports each estimate with
its error bar. Has the mcsim command, the C++ library, examples and the manual.]])
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/deb_dependencies.cmake)
set(CPACK_MCSIM_BUILD ${PROJECT_BINARY_DIR})
if(MCSIM_HAVE_CUDA)
  # NVIDIA's name for the package, then Debian's.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "cuda-nvrtc-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR} | libnvrtc${CUDAToolkit_VERSION_MAJOR}")
endif()
include(CPack)
