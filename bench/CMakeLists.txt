# The compiled baselines that this build can have, for bench/run.
add_custom_target(baselines)

if(MCSIM_HAVE_CUDA)
  # Not linked to mcsim_options: the baseline keeps the compiler's fused multiply-adds.
  add_executable(curand_baseline curand_baseline.cu)
  target_include_directories(curand_baseline PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(curand_baseline PRIVATE -O3 --fmad=true)
  # Machine code for Hopper. For any other card the driver compiles the PTX, before the clock starts.
  set_target_properties(curand_baseline PROPERTIES CUDA_ARCHITECTURES "75-virtual;90-real")
  add_dependencies(baselines curand_baseline)

  # Built only on request, since Thrust's algorithms take long to compile.
  add_executable(reductions EXCLUDE_FROM_ALL reductions.cu)
  target_link_libraries(reductions PRIVATE mcsim_cuda)
endif()
