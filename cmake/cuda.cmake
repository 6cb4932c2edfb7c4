# Looks for the CUDA toolkit. If there is one, enables the language, defines the CUDA:: targets and sets MCSIM_HAVE_CUDA.
set(MCSIM_HAVE_CUDA OFF)
if(NOT MCSIM_CUDA)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  find_program(MCSIM_NVCC NAMES $ENV{CUDACXX} nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(NOT MCSIM_NVCC)
    message(STATUS "No CUDA toolkit found: building without the CUDA back end")
    return()
  endif()
  set(CMAKE_CUDA_COMPILER ${MCSIM_NVCC})
endif()

# Asked first, because enabling the language with an old compiler may be a fatal error.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
string(REGEX MATCH "release ([0-9.]+)" nvcc_release "${nvcc_banner}")
set(nvcc_version "${CMAKE_MATCH_1}")
if(NOT nvcc_version VERSION_GREATER_EQUAL 12.4)
  message(WARNING "The CUDA back end needs nvcc 12.4 or later, which ${CMAKE_CUDA_COMPILER} is not: building without it")
  return()
endif()

# Only the reductions are compiled ahead of time. An image serves the later cards of its major version too, and newer
# ones take the PTX. Most of nvcc's time goes into making PTX, so two versions of it serve all the images.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(least 75)
  if(nvcc_version VERSION_LESS 13) # which dropped the V100
    set(least 70)
  endif()
  set(blackwell "")
  if(nvcc_version VERSION_GREATER_EQUAL 12.8)
    set(blackwell sm_100,sm_120,)
  endif()
  set(MCSIM_CUDA_IMAGES -Wno-deprecated-gpu-targets "--generate-code=arch=compute_${least},code=[sm_${least},sm_80]"
                        "--generate-code=arch=compute_90,code=[sm_90,${blackwell}compute_90]")
  set(CMAKE_CUDA_ARCHITECTURES ${least}-virtual 90-real) # for the tests and the benchmarks
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)

enable_language(CUDA)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake learnt this flag only in 3.25.2
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)

# After the language, so that the libraries are that compiler's own.
find_package(CUDAToolkit REQUIRED)
set(MCSIM_HAVE_CUDA ON)
