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
if(NOT CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.4)
  message(WARNING "The CUDA back end needs nvcc 12.4 or later, which ${CMAKE_CUDA_COMPILER} is not: building without it")
  return()
endif()

# Only the reductions are compiled ahead of time. Cards newer than these take the PTX of the first.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90-real)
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
