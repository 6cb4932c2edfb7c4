cmake_minimum_required(VERSION 3.25)
project(mcsim VERSION 0.2.0 DESCRIPTION "Monte Carlo simulation engine for CPUs and NVIDIA GPUs" LANGUAGES CXX)

option(MCSIM_CUDA "Build the CUDA back end if there is a toolkit" ON)
option(MCSIM_MPI "Build the MPI module if there is an MPI" ON)
option(MCSIM_TESTS "Build the tests, which need Catch2" OFF)
option(CMAKE_UNITY_BUILD "Compile each library as one translation unit, which makes a first build much shorter" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Every release build has this level, whether it comes from a preset, plain CMake, the wheel or the .deb. With GCC 12,
# -O2 builds in about the time of -O1, and takes 2% fewer instructions in a sweep of tiny points and 10% fewer in
# `mcsim validate`. The CPU's kernels take up to 5% more at -O2 than at -O3, so they get -O3 below.
add_compile_options($<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O2>)

include(cmake/targets.cmake)
include(cmake/cuda.cmake)

# The program and the shared libraries are linked from the same objects. Nothing replaces a function of ours at load
# time, so the compiler may inline as it would for a program.
include(CheckCXXCompilerFlag)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
check_cxx_compiler_flag(-fno-semantic-interposition MCSIM_HAVE_NO_INTERPOSITION)
if(MCSIM_HAVE_NO_INTERPOSITION)
  target_compile_options(mcsim_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endif()

# Once installed, a file still finds the libraries that lie outside the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# A conda environment's compiler goes with that environment's headers and libraries, never the system's.
if(DEFINED ENV{CONDA_PREFIX})
  set(conda_prefix $ENV{CONDA_PREFIX})
  cmake_path(IS_PREFIX conda_prefix ${CMAKE_CXX_COMPILER} is_conda_compiler)
  if(is_conda_compiler)
    list(APPEND CMAKE_PREFIX_PATH ${conda_prefix})
  endif()
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE) # keeps fmt::format in <fmt/core.h>
endif()
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
if(MCSIM_TESTS)
  find_package(Catch2 REQUIRED)
  enable_testing()
endif()

# Each folder depends only on those before it.
foreach(folder base rng models/syntax models/sbml models/read models/ir models/distributions models/lower
               models/estimators engine/stats engine/cpu engine/cuda engine/result engine/report/text engine/report/html
               engine/schedule engine/estimate engine/store engine/run engine/study engine/cluster validation driver api cli
               python bench tests)
  add_subdirectory(${folder})
endforeach()

# The code that runs for each path is the one exception to the level above.
foreach(target mcsim_cpu mcsim_kernels_portable mcsim_kernels_avx2 mcsim_kernels_avx512)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O3>)
  endif()
endforeach()

if(NOT SKBUILD) # a wheel has a layout of its own, in python/
  include(cmake/install.cmake)
endif()
if(MCSIM_TESTS)
  add_subdirectory(share)
  include(cmake/script_tests.cmake)
endif()
