cmake_minimum_required(VERSION 3.25)
project(mcsim VERSION 0.1.0 LANGUAGES CXX)

option(MCSIM_CUDA "Build the CUDA back end if there is a toolkit" ON)
option(MCSIM_MPI "Build the MPI module if there is an MPI" ON)
option(MCSIM_TESTS "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cmake/targets.cmake)
include(cmake/cuda.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
if(MCSIM_TESTS)
  find_package(Catch2 REQUIRED)
  enable_testing()
endif()

# Each folder depends only on those before it.
foreach(folder rng models/syntax models/sbml models/read models/ir models/lower models/estimators engine/stats engine/cpu
               engine/cuda engine/run engine/study engine/cluster validation cli bench tests)
  add_subdirectory(${folder})
endforeach()

# Most of the code runs once for each model. Optimising it lightly, and only these fully, shortens the build.
set(MCSIM_HOT_FLAGS "" CACHE STRING "Further options for the code that runs for each path")
foreach(target mcsim_cpu mcsim_kernels_portable mcsim_kernels_avx2 mcsim_kernels_avx512)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE ${MCSIM_HOT_FLAGS})
  endif()
endforeach()
