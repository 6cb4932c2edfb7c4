mcsim_library(mcsim_api)
target_include_directories(mcsim_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(mcsim_api PRIVATE MCSIM_BUILDING_API)
target_link_libraries(mcsim_api PRIVATE mcsim_validation mcsim_study mcsim_read mcsim_report)

mcsim_test(api mcsim_api)
