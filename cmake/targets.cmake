# The options that every target shares. Equal bits on every machine need the compiler to fuse nothing by itself.
add_library(mcsim_options INTERFACE)
target_include_directories(mcsim_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(mcsim_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
if(CMAKE_UNITY_BUILD)
  # GCC takes an included .cpp file for a header, and warns of the types in its anonymous namespace.
  target_compile_options(mcsim_options INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
# GCC 12 sees overlapping copies in std::string where there are none (its bug 105329).
target_compile_options(mcsim_options INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)

# mcsim_library(NAME [WITH_SUBFOLDERS] DEPENDENCY...): a static library of the .cpp files in this folder.
function(mcsim_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library WITH_SUBFOLDERS "" "")
  set(glob GLOB)
  if(library_WITH_SUBFOLDERS)
    set(glob GLOB_RECURSE)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC mcsim_options ${library_UNPARSED_ARGUMENTS})
endfunction()

set(MCSIM_TEST_FILTER "" CACHE STRING "The Catch2 cases that ctest runs, such as ~[slow]; empty for all")

# mcsim_test(FOLDER DEPENDENCY...): the .cpp files in tests/FOLDER as one Catch2 program, test_<folder>.
function(mcsim_test folder)
  if(NOT MCSIM_TESTS)
    return()
  endif()
  string(MAKE_C_IDENTIFIER test_${folder} name)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE mcsim_options Catch2::Catch2WithMain ${ARGN})
  add_test(NAME ${folder} COMMAND ${name} ${MCSIM_TEST_FILTER} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
