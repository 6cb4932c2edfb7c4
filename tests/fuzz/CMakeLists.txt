# A project of its own, which scripts/fuzz builds with Clang: only the readers, under libFuzzer and the sanitizers.
cmake_minimum_required(VERSION 3.25)
project(mcsim_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(MCSIM_TESTS OFF)
get_filename_component(PROJECT_SOURCE_DIR ../.. ABSOLUTE)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

include(${PROJECT_SOURCE_DIR}/cmake/targets.cmake)
find_package(Boost CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
add_subdirectory(${PROJECT_SOURCE_DIR}/base base)
add_subdirectory(${PROJECT_SOURCE_DIR}/models/syntax syntax)
add_subdirectory(${PROJECT_SOURCE_DIR}/models/read read)

foreach(target scenario syntax csv npy)
  add_executable(fuzz_${target} fuzz_${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE mcsim_read)
endforeach()
