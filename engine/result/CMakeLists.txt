mcsim_library(mcsim_result mcsim_lower mcsim_stats nlohmann_json::nlohmann_json)
target_compile_definitions(mcsim_result PRIVATE MCSIM_VERSION="${PROJECT_VERSION}")
mcsim_test(engine/result mcsim_result)
