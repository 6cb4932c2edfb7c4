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
  set_target_properties(${name} PROPERTIES MCSIM_FILTER "~[.]${MCSIM_TEST_FILTER}")
  add_test(NAME ${folder} COMMAND ${name} $<TARGET_PROPERTY:${name},MCSIM_FILTER> WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# mcsim_skippable_test(FOLDER TAG...): moves the folder's cases with each tag to a test of their own, FOLDER/TAG. They need
# something that a machine may lack. ctest reports a skip if they print "skipped: ", or if the build has none of them.
function(mcsim_skippable_test folder)
  string(MAKE_C_IDENTIFIER test_${folder} name)
  if(NOT TARGET ${name})
    return()
  endif()
  foreach(tag ${ARGN})
    set_property(TARGET ${name} APPEND_STRING PROPERTY MCSIM_FILTER "~[${tag}]")
    add_test(NAME ${folder}/${tag} COMMAND ${name} "[${tag}]${MCSIM_TEST_FILTER}" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${folder}/${tag} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ;No test cases matched")
  endforeach()
endfunction()

# mcsim_skipped_test(NAME REASON): stands for a test that this build cannot have, so that ctest reports a skip.
function(mcsim_skipped_test name reason)
  if(MCSIM_TESTS)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ")
  endif()
endfunction()
