mcsim_library(mcsim_cuda mcsim_base mcsim_ir mcsim_stats mcsim_rng fmt::fmt Threads::Threads)

if(MCSIM_HAVE_CUDA)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rng/*.hpp device/*.hpp)
  set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${embedded}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_headers.cmake
    DEPENDS ${headers} embed_headers.cmake
    VERBATIM)

  file(GLOB sources CONFIGURE_DEPENDS toolkit/*.cpp toolkit/*.cu)
  target_sources(mcsim_cuda PRIVATE ${sources} ${embedded})
  if(MCSIM_CUDA_IMAGES)
    set_target_properties(mcsim_cuda PROPERTIES CUDA_ARCHITECTURES OFF)
    target_compile_options(mcsim_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${MCSIM_CUDA_IMAGES}>")
  endif()
  target_link_libraries(mcsim_cuda PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  target_compile_definitions(mcsim_cuda PRIVATE MCSIM_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR}
                                                MCSIM_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(mcsim_cuda PRIVATE no_toolkit/no_toolkit.cpp)
endif()

mcsim_test(engine/cuda mcsim_cuda mcsim_random_program)
mcsim_skippable_test(engine/cuda nvrtc gpu curand)
if(TARGET test_engine_cuda AND MCSIM_HAVE_CUDA AND TARGET CUDA::curand)
  target_sources(test_engine_cuda PRIVATE ${PROJECT_SOURCE_DIR}/tests/engine/cuda/curand_words.cu)
  target_compile_definitions(test_engine_cuda PRIVATE MCSIM_HAVE_CURAND)
endif()
