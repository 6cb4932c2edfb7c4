# mcsim_sbml.so lies beside the programs, which load it when an SBML file is named.
find_path(SBML_INCLUDE_DIR sbml/SBMLTypes.h)
find_library(SBML_LIBRARY sbml)
if(NOT SBML_INCLUDE_DIR OR NOT SBML_LIBRARY)
  message(STATUS "libSBML was not found, so this build cannot read SBML")
  mcsim_skipped_test(models/sbml "no libSBML")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(mcsim_sbml MODULE ${sources} ../syntax/names.cpp ../../base/text.cpp)
target_include_directories(mcsim_sbml SYSTEM PRIVATE ${SBML_INCLUDE_DIR})
target_link_libraries(mcsim_sbml PRIVATE mcsim_options fmt::fmt Boost::headers ${SBML_LIBRARY})
# Always one translation unit, since libSBML's headers take most of the time.
set_target_properties(mcsim_sbml PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS mcsim_sbml LIBRARY DESTINATION lib/mcsim)

mcsim_test(models/sbml mcsim_study mcsim_read ${SBML_LIBRARY})
if(TARGET test_models_sbml)
  target_include_directories(test_models_sbml SYSTEM PRIVATE ${SBML_INCLUDE_DIR})
  if(NOT MCSIM_TEST_FILTER)
    add_test(NAME dsmts COMMAND test_models_sbml [dsmts] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(dsmts PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: no DSMTS")
  endif()
endif()
