mcsim_library(mcsim_run mcsim_estimators mcsim_cpu mcsim_cuda mcsim_stats fmt::fmt nlohmann_json::nlohmann_json
              Threads::Threads)
target_compile_definitions(mcsim_run PRIVATE MCSIM_VERSION="${PROJECT_VERSION}")
mcsim_test(engine/run mcsim_run mcsim_read)
