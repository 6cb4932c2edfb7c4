mcsim_library(mcsim_api)
target_include_directories(mcsim_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mcsim_api PRIVATE MCSIM_BUILDING_API)
target_link_libraries(mcsim_api PRIVATE mcsim_driver mcsim_report)

mcsim_test(api mcsim_api)
if(MCSIM_TESTS)
  add_executable(api_example ${PROJECT_SOURCE_DIR}/tests/api/manual/example.cpp)
  target_link_libraries(api_example PRIVATE mcsim_api)
  add_test(NAME api/example COMMAND api_example)
  set_tests_properties(api/example PROPERTIES PASS_REGULAR_EXPRESSION "call (5\\.9|6\\.[01])") # exactly, 6.04
endif()
