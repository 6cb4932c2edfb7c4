mcsim_library(mcsim_cpu mcsim_ir mcsim_stats fmt::fmt)

# mcsim_kernels(ISA OPTION...): the one kernel source, built for an instruction set.
function(mcsim_kernels isa)
  add_library(mcsim_kernels_${isa} OBJECT kernels/kernels.cpp)
  target_link_libraries(mcsim_kernels_${isa} PRIVATE mcsim_rng)
  target_compile_definitions(mcsim_kernels_${isa} PRIVATE MCSIM_ISA=${isa} MCSIM_KERNELS=${isa}_kernels)
  target_compile_options(mcsim_kernels_${isa} PRIVATE ${ARGN})
  set_target_properties(mcsim_kernels_${isa} PROPERTIES UNITY_BUILD OFF)
  target_sources(mcsim_cpu PRIVATE $<TARGET_OBJECTS:mcsim_kernels_${isa}>)
endfunction()

mcsim_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  mcsim_kernels(avx2 -mavx2 -mfma -mbmi -mbmi2)
  mcsim_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma -mbmi -mbmi2)
  target_compile_definitions(mcsim_cpu PRIVATE MCSIM_X86)
endif()

mcsim_test(engine/cpu mcsim_cpu mcsim_random_program)
mcsim_skippable_test(engine/cpu avx512)
