add_executable(make_schema make_schema.cpp)
target_link_libraries(make_schema PRIVATE mcsim_schedule mcsim_read nlohmann_json::nlohmann_json)

# Building this target rewrites the committed schema. The test share/schema fails while that is out of date.
add_custom_target(schema COMMAND make_schema > ${CMAKE_CURRENT_SOURCE_DIR}/mcsim.schema.json)
