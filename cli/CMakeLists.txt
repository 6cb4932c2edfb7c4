file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mcsim ${sources})
target_link_libraries(mcsim PRIVATE mcsim_validation mcsim_study mcsim_run mcsim_read Boost::program_options)

mcsim_test(cli nlohmann_json::nlohmann_json)
if(TARGET test_cli)
  target_compile_definitions(test_cli PRIVATE MCSIM_PROGRAM="$<TARGET_FILE:mcsim>")
  add_dependencies(test_cli mcsim)
endif()
